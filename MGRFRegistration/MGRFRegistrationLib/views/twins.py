"""The volume nodes that views show. The user's own are never moved or recoloured: twins share their voxels."""

from typing import Any

import slicer
import vtk
from slicer.i18n import tr as _

from mgrf_registration.base.sides import SIDES
from mgrf_registration.report.pictures import LUNG_WINDOW_HU
from MGRFRegistrationLib.scene.alignment import Alignment
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.scene.nodes import Node, ScratchNodes
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.transforms import RESULT_ATTRIBUTE, is_under_result, vtk_transform_of
from MGRFRegistrationLib.scene.volumes import set_window

GREY = "vtkMRMLColorTableNodeGrey"
_VOLUME = "vtkMRMLScalarVolumeNode"
_WINDOWS_HU = {"lung": LUNG_WINDOW_HU, "soft-tissue": (-160.0, 240.0)}


def stage_title(alignment: Alignment) -> str:
    """Says how the follow-up is shown when it lies over the baseline."""
    if alignment.preview:
        return _("affine, not yet judged")
    if alignment.stage == "before":
        return _("not registered")
    stage = _("affine") if alignment.stage == "affine" else _("deformable")
    has_failed = alignment.result and alignment.result.verdict == "failed"
    return (_("FAILED {stage}") if has_failed else _("{stage}: warped, not for measuring")).format(stage=stage)


class Twins:
    """All of them and both scans share one window: a change to any is passed on."""

    def __init__(self, review: Review) -> None:
        self._review, self._nodes = review, ScratchNodes()
        self._source: object = None  # what `_by_stage` was made from
        self._by_stage: dict[str, object] = {}
        self._windows, self._is_sharing = Observations(), False
        self._colours: dict[str, str] = {}  # by role
        self._frames: dict[str, Node] = {}  # by role: the scan in whose coordinates the twin lies

    def unwarped(self, side: str, colours: str = GREY) -> Node:
        scan = self._review.scans.node(side)
        if colours == GREY and not is_under_result(scan):
            return scan
        return self._twin(side, side, self._review.scans.name(side), colours)

    def aligned(self, colours: str = GREY) -> Node:
        """The follow-up at the current stage."""
        review, stage = self._review, self._review.alignment.stage
        name = f"{review.scans.name('followup')} ({stage_title(review.alignment)})"
        twin = self._twin("aligned", "followup", name, colours)
        mover = self._nodes.get("MGRF stage", "vtkMRMLTransformNode")
        if self._source is not (source := review.alignment.preview or review.alignment.result):
            self._source, self._by_stage = source, {}
        if stage not in self._by_stage:
            self._by_stage[stage] = vtk_transform_of(review.alignment.transforms[stage], for_display=True)
        mover.SetAttribute(RESULT_ATTRIBUTE, "view")
        mover.SetAndObserveTransformFromParent(self._by_stage[stage])
        twin.SetAndObserveTransformNodeID(mover.GetID())
        return twin

    def scan_in_view(self, slice_logic: Any) -> Node | None:
        """The scan in whose coordinates the view's background lies. None for a scan that the user has warped."""
        background = slicer.mrmlScene.GetNodeByID(slice_logic.GetSliceCompositeNode().GetBackgroundVolumeID() or "")
        for role, scan in self._frames.items():
            if background is not None and background is self._nodes.find(role):
                return scan
        return None if background is None or is_under_result(background) else background

    def keep_up_unattended(self) -> None:
        """While the module is closed, the aligned follow-up lasts only as long as its result holds."""
        if self._review.alignment.why_not_aligned():
            self.remove()
        elif self.ids():
            self.aligned()

    def remove_if_of_other_scans(self) -> None:
        if self._review.scans.usable_sides != SIDES or any(
            scan is not self._frame_of(role) for role, scan in self._frames.items()
        ):
            self.remove()

    def ids(self) -> list[str]:
        return [node.GetID() for role in (*SIDES, "aligned") if (node := self._nodes.find(role))]

    def share_window(self) -> None:
        self._windows.clear()
        for scan in filter(None, self._review.scans.nodes):
            scan.CreateDefaultDisplayNodes()
        displays = [node.GetDisplayNode() for _side, node in self._windowed()]
        for display in displays:
            self._windows.add(display, [vtk.vtkCommand.ModifiedEvent], self._pass_window_on)
            self._windows.add(display, [vtk.vtkCommand.ModifiedEvent], self._keep_colours)
        for display in displays[: len(SIDES)]:
            self._pass_window_on(display)

    def use_window(self, name: str) -> None:
        """Either "lung" or "soft-tissue". A scan that is not CT has the one window that fits its values."""
        for side in self._review.scans.usable_sides:
            image = self._review.scans.image(side)
            offset = image.hounsfield_offset
            window = image.window if offset is None else (limit + offset for limit in _WINDOWS_HU[name])
            set_window(self._review.scans.node(side), *window)

    def release(self) -> None:
        self._windows.clear()

    def remove(self) -> None:
        self.release()
        self._nodes.remove()
        self._source, self._by_stage, self._frames = None, {}, {}

    def _frame_of(self, role: str) -> Node:
        return self._review.scans.node("followup" if role == "followup" else "baseline")

    def _twin(self, role: str, side: str, name: str, colours: str) -> Node:
        twin = self._nodes.get(role, _VOLUME, hidden=False)
        self._colours[role], self._frames[role] = colours, self._frame_of(role)
        twin.GetDisplayNode().SetAutoWindowLevel(False)
        twin.GetDisplayNode().SetAndObserveColorNodeID(colours)
        twin.SetName(name)
        self._review.scans.image(side).show_in(twin)
        return twin

    def _keep_colours(self, display: Node) -> None:
        """Slicer's window presets also set grey, which would turn a difference into a blend."""
        for role, colours in self._colours.items():
            twin = self._nodes.find(role)
            if twin and twin.GetDisplayNode() is display and display.GetColorNodeID() != colours:
                display.SetAndObserveColorNodeID(colours)

    def _windowed(self) -> list[tuple[str, Node]]:
        twins = [
            (side, self._nodes.find(role)) for role, side in (*zip(SIDES, SIDES, strict=True), ("aligned", SIDES[1]))
        ]
        scans = zip(SIDES, self._review.scans.nodes, strict=True)
        return [(side, node) for side, node in (*scans, *twins) if node and node.GetDisplayNode()]

    def _pass_window_on(self, display: Node) -> None:
        """Between the scans only if both are CT, allowing for values stored with an offset."""
        sides = [side for side, node in self._windowed() if node.GetDisplayNode() is display]
        if self._is_sharing or not sides or not self._review.scans.usable_sides:
            return
        self._is_sharing = True
        try:
            own = self._review.scans.image(sides[0]).hounsfield_offset
            for side, node in self._windowed():
                other = self._review.scans.image(side).hounsfield_offset
                shift = None if own is None or other is None else other - own
                if node.GetDisplayNode() is not display and (shift is not None or side == sides[0]):
                    set_window(
                        node, display.GetWindowLevelMin() + (shift or 0), display.GetWindowLevelMax() + (shift or 0)
                    )
        finally:
            self._is_sharing = False
