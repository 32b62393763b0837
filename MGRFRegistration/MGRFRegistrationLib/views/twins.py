"""The volume nodes that views show. The user's own are never moved or recoloured: twins share their voxels."""

import vtk
from slicer.i18n import tr as _

from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.scene.nodes import Node, ScratchNodes
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.scene.transforms import RESULT_ATTRIBUTE, is_under_result, vtk_transform_of
from MGRFRegistrationLib.scene.volumes import set_window

GREY = "vtkMRMLColorTableNodeGrey"
_VOLUME = "vtkMRMLScalarVolumeNode"


class Twins:
    """All of them and both scans share one window: a change to any is passed on."""

    def __init__(self, review: Review) -> None:
        self._review, self._nodes = review, ScratchNodes()
        self._source: object = None  # what `_by_stage` was made from
        self._by_stage: dict[str, object] = {}
        self._windows, self._is_sharing = Observations(), False
        self._colours: dict[str, str] = {}  # by role

    def unwarped(self, side: str, colours: str = GREY) -> Node:
        scan = self._review.scans.node(side)
        if colours == GREY and not is_under_result(scan):
            return scan
        return self._twin(side, side, self._review.scans.name(side), colours)

    def aligned(self, colours: str = GREY) -> Node:
        """The follow-up at the current stage."""
        review, stage = self._review, self._review.alignment.stage
        title = {"before": _("not registered"), "affine": _("affine"), "deformable": _("deformable")}[stage]
        if review.alignment.preview:
            title = _("affine, not yet judged")
        elif stage != "before" and review.alignment.result and review.alignment.result.verdict == "failed":
            title = _("FAILED {stage}").format(stage=title)
        twin = self._twin("aligned", "followup", f"{review.scans.name('followup')} ({title})", colours)
        mover = self._nodes.get("MGRF stage", "vtkMRMLTransformNode")
        if self._source is not (source := review.alignment.preview or review.alignment.result):
            self._source, self._by_stage = source, {}
        if stage not in self._by_stage:
            self._by_stage[stage] = vtk_transform_of(review.alignment.transforms[stage], for_display=True)
        mover.SetAttribute(RESULT_ATTRIBUTE, "view")
        mover.SetAndObserveTransformFromParent(self._by_stage[stage])
        twin.SetAndObserveTransformNodeID(mover.GetID())
        return twin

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

    def use_lung_window(self) -> None:
        for side in SIDES:
            set_window(self._review.scans.node(side), *self._review.scans.image(side).window)

    def release(self) -> None:
        self._windows.clear()

    def remove(self) -> None:
        self.release()
        self._nodes.remove()
        self._source, self._by_stage = None, {}

    def _twin(self, role: str, side: str, name: str, colours: str) -> Node:
        twin = self._nodes.get(role, _VOLUME, hidden=False)
        self._colours[role] = colours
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
        if self._is_sharing or not sides or self._review.scans.why_unusable():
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
