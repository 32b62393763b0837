"""Choosing the two scans and, if wanted, their lung masks."""

from datetime import date

import qt
import slicer
from slicer.i18n import tr as _

from MGRFRegistrationLib.panels.section import Section, failure_of, is_running
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.exchange import add_sample, open_folder
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.registration import Registration
from MGRFRegistrationLib.scene.scan_info import scan_info_of
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.worker import tasks

_NODE_CHOSEN = "nodeActivated(vtkMRMLNode*)"  # by the user: a selector also moves by itself when its node is deleted


class ScansSection(Section):
    UI = "Scans"

    def setup(self) -> None:
        self._job: Computation | None = None
        self._folder, self._masks = "", Registration(self.review).mask_nodes
        self._was_offered: list[int] = []
        for side in SIDES:
            self._connect_side(side)
        self.on(self.ui.sampleButton, "clicked()", self.load_sample)
        self.on(self.ui.openButton, "clicked()", self._choose_folder)
        self.on(self.ui.locateButton, "clicked()", self._locate_scans)

    def refresh(self) -> None:
        self._offer_only_pair()
        for side in SIDES:
            scans, masks = getattr(self.ui, f"{side}Selector"), getattr(self.ui, f"{side}MaskSelector")
            if list(scans.sortFilterProxyModel().hiddenNodeIDs) != self.views.scratch_volume_ids():
                scans.sortFilterProxyModel().hiddenNodeIDs = self.views.scratch_volume_ids()
            for selector, node in ((scans, self.review.scans.node(side)), (masks, self._masks[side])):
                if selector.currentNode() is not node:  # setting it would close its list under the user's hand
                    selector.setCurrentNode(node)
            self.enable(masks, self.review.scans.why_unusable())
        busy = _("Loading the scans...") if is_running(self._job) else ""
        self.enable(self.ui.sampleButton, busy)
        self.enable(self.ui.openButton, busy)
        is_lost = self._job is not None and isinstance(self._job.error, tasks.ScansNotFound)
        self.ui.locateButton.visible = is_lost
        self.say(self.ui.scansStatus, busy or failure_of(self._job))
        self.say(self.ui.datesNote, self._dates())

    def load_sample(self) -> None:
        with self.review.editing():
            self._job = self.review.computations.start(
                tasks.sample_scans, on_done=lambda scans: add_sample(self.review, scans)
            )

    def _connect_side(self, side: str) -> None:
        def choose_scan(node: Node | None) -> None:
            self._job = self._job if is_running(self._job) else None
            self.review.scans.choose(*(node if each == side else self.review.scans.node(each) for each in SIDES))

        scans, masks = getattr(self.ui, f"{side}Selector"), getattr(self.ui, f"{side}MaskSelector")
        scans.setMRMLScene(slicer.mrmlScene)
        masks.setMRMLScene(slicer.mrmlScene)
        self.on(scans, _NODE_CHOSEN, choose_scan)
        self.on(masks, _NODE_CHOSEN, lambda node: self._masks.__setitem__(side, node))

    def _offer_only_pair(self) -> None:
        """If nothing is chosen and the scene holds just two scans, choose them, the earlier as the baseline."""
        if any(self.review.scans.nodes) or not self.views.is_open or is_running(self._job):
            return
        volumes = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
        scans = [node for node in volumes if node.GetClassName() == "vtkMRMLScalarVolumeNode" and node.GetImageData()]
        if len(scans) == 2 and [node.GetImageData().GetMTime() for node in scans] != self._was_offered:
            self._was_offered = [node.GetImageData().GetMTime() for node in scans]
            days = _dates_of(scans)
            self.review.scans.choose(*(scans[::-1] if days and days[1] < days[0] else scans))

    def _dates(self) -> str:
        days = _dates_of(self.review.scans.nodes)
        if not days:
            return ""
        first, second = days
        if second < first:
            text = _("The follow-up ({second}) is dated before the baseline ({first}). Are they swapped?")
        else:
            text = _("{first} to {second}: {days} days.")
        return text.format(first=first, second=second, days=(second - first).days)

    def _choose_folder(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, _("Open a result folder"), self._folder):
            self._folder = folder
            self._open([None, None])

    def _locate_scans(self) -> None:
        paths: list[str | None] = []
        for title in (_("The baseline scan, or one of its DICOM files"), _("The follow-up, or one of its DICOM files")):
            paths.append(qt.QFileDialog.getOpenFileName(self.widget, title, self._folder))
            if not paths[-1]:
                return
        self._open(paths)

    def _open(self, paths: list[str | None]) -> None:
        with self.review.editing():
            self._job = open_folder(self.review, self._folder, paths)


def _dates_of(scans: list[Node | None]) -> list[date]:
    """Of both, or of neither."""
    days = [day for scan in scans if scan and (day := scan_info_of(scan).scan_date)]
    return days if len(days) == 2 else []
