"""The two lists in which the baseline and the follow-up are chosen."""

from collections import Counter

import slicer
import vtk
from slicer.i18n import tr as _

from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import ScanInfo
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.events import Observations, make_timer
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.pending_choice import PendingChoice
from MGRFRegistrationLib.scene.scan_list import ListedScan, listed_scans, pair_to_offer

_SEPARATOR = " \u00b7 "


class ScanChoiceSection(Section):
    UI = "ScanChoice"

    def setup(self) -> None:
        self._boxes = {"baseline": self.ui.baselineSelector, "followup": self.ui.followupSelector}
        self._entries: dict[str, str] | None = None  # each scan's text, by its node's ID
        self._offered: list[int] = []
        self._choice = PendingChoice(self.review)
        self._renames, self._soon = Observations(), make_timer(self.update)
        for side, box in self._boxes.items():
            self.on(box, "activated(int)", lambda index, side=side: self._choose(side, index))

    def refresh(self) -> None:
        scans = listed_scans()
        self._offer_pair(scans)
        self._renames.clear()
        for scan in scans:
            self._renames.add(scan.node, [vtk.vtkCommand.ModifiedEvent], self._on_scan_modified)
        entries = dict(zip((scan.node.GetID() for scan in scans), scan_texts(scans), strict=True))
        for node in filter(None, self.review.scans.nodes):  # a script may choose what is not listed
            entries.setdefault(node.GetID(), node.GetName())
        if self._entries is None or list(entries.items()) != list(self._entries.items()):
            self._fill(entries)  # only then, since it closes a list under the user's hand
        busy = _("Resampling a scan under its transform...") if self._choice.is_waiting else ""
        prompts = (_("Choose the earlier scan"), _("Choose the later scan"))
        for (side, box), prompt in zip(self._boxes.items(), prompts, strict=True):
            node = self.review.scans.node(side)
            box.setItemText(0, busy or prompt)
            self.enable(box, busy)
            box.currentIndex = 1 + list(entries).index(node.GetID()) if node else 0

    def _fill(self, entries: dict[str, str]) -> None:
        self._entries = entries
        for box in self._boxes.values():
            box.clear()
            box.addItem("", "")
            for node_id, text in entries.items():
                box.addItem(text, node_id)
            box.view().minimumWidth = box.view().sizeHintForColumn(0)

    def _choose(self, side: str, index: int) -> None:
        node_id = self._boxes[side].itemData(index)
        node = slicer.mrmlScene.GetNodeByID(node_id) if node_id else None
        self._choice.choose([node if each == side else self.review.scans.node(each) for each in SIDES])

    def _offer_pair(self, scans: list[ListedScan]) -> None:
        """If nothing is chosen. The same pair is not offered twice, so that the user can clear the choice."""
        if any(self.review.scans.nodes) or self._choice.is_waiting or not self.views.is_open:
            return
        nodes = [scan.node for scan in pair_to_offer(scans)]
        stamps = [node.GetImageData().GetMTime() for node in nodes]
        if nodes and stamps != self._offered:
            self._offered = stamps
            self._choice.choose(nodes)

    def _on_scan_modified(self, _node: Node) -> None:
        self._soon.start()


def scan_texts(scans: list[ListedScan]) -> list[str]:
    """Date, thickness, kernel and series. The patient or the node's name is added where it tells scans apart."""
    has_patients = len({scan.info.patient_id for scan in scans} - {None}) > 1
    texts = [_scan_text(scan, has_patients) for scan in scans]
    counts = Counter(texts)
    return [
        text if counts[text] == 1 or text.endswith(scan.node.GetName()) else text + _SEPARATOR + scan.node.GetName()
        for text, scan in zip(texts, scans, strict=True)
    ]


def series_text(info: ScanInfo, node_name: str) -> str:
    number = f"#{info.series_number} " if info.series_number else ""
    series = info.series_description and number + info.series_description
    return _joined(info.slice_thickness_mm and f"{info.slice_thickness_mm:.3g} mm", info.kernel, series or node_name)


def _scan_text(scan: ListedScan, with_patient: bool) -> str:
    info = scan.info
    return _joined(with_patient and info.patient_id, info.scan_date, series_text(info, scan.node.GetName()))


def _joined(*parts: object) -> str:
    return _SEPARATOR.join(str(part) for part in parts if part)
