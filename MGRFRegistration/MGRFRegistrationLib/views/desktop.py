"""Every use of the layout manager, which is missing when Slicer runs without a main window."""

from collections.abc import Callable
from typing import Any

import slicer

from mgrf_registration.base.arrays import Array
from MGRFRegistrationLib.scene.coordinates import to_ras

# Slicer's "three over three" layout: the baseline above, and the follow-up in the view of the same plane below.
PARTNER_VIEWS = {"Red": "Red+", "Green": "Green+", "Yellow": "Yellow+"}


def slice_logics() -> dict[str, Any]:
    """By the view's name, also of views that the layout does not show now."""
    manager = slicer.app.layoutManager()
    logics = manager.mrmlSliceLogics() if manager else None
    found = [logics.GetItemAsObject(n) for n in range(logics.GetNumberOfItems())] if logics is not None else []
    return {
        logic.GetSliceNode().GetLayoutName(): logic
        for logic in found
        if logic.GetSliceNode() and logic.GetSliceCompositeNode()
    }


def side_of_view(name: str) -> str:
    """Which scan the view shows when they are side by side."""
    return "followup" if name in PARTNER_VIEWS.values() else "baseline"


def view_ids(*sides: str) -> list[str]:
    return [logic.GetSliceNode().GetID() for name, logic in slice_logics().items() if side_of_view(name) in sides]


def fit_views() -> None:
    for logic in slice_logics().values():
        logic.GetSliceCompositeNode().SetLabelVolumeID(None)  # a mask that was just loaded would cover the lungs
        logic.FitSliceToBackground()


def move_sagittal_views(lps: Array) -> None:
    """Of the baseline. They start on the midline, where there is no lung."""
    for name, logic in slice_logics().items():
        if side_of_view(name) == "baseline" and logic.GetSliceNode().GetOrientation() == "Sagittal":
            logic.GetSliceNode().JumpSliceByOffsetting(*to_ras(lps).tolist())


def let_mouse_window_foreground(view_name: str, is_allowed: bool) -> None:
    """If not, a window/level drag goes to the background."""
    if widget := slicer.app.layoutManager().sliceWidget(view_name):
        windowing = widget.sliceView().displayableManagerByClassName("vtkMRMLScalarBarDisplayableManager")
        windowing.SetAdjustForegroundWindowLevelEnabled(is_allowed)


def crosshair_node() -> Any:
    return slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")


def cursor_in_slice() -> tuple[str, list[float]] | None:
    """The name of the slice view under the mouse, and the RAS point there."""
    crosshair, ras = crosshair_node(), [0.0, 0.0, 0.0]
    view = crosshair.GetCursorPositionXYZ([0.0, 0.0, 0.0])
    return (view.GetLayoutName(), ras) if view and crosshair.GetCursorPositionRAS(ras) else None


class BorrowedLayout:
    """Switches to a layout and back, unless the user has chosen another meanwhile."""

    def __init__(self) -> None:
        self._borrowed: int | None = None
        self._own, self._is_asked_for = 0, False

    def insist(self) -> None:
        """The user has asked for the next layout, so it replaces one that they chose, or a maximised view."""
        self._is_asked_for = True

    def use(self, layout: int | None) -> None:
        manager = slicer.app.layoutManager()
        insists, self._is_asked_for = self._is_asked_for and layout is not None, False
        if not manager or (layout == self._borrowed and not insists):
            return
        if insists:
            manager.removeAllMaximizedViewNodes()
        if manager.layout != self._borrowed:
            self._own = manager.layout
        self._borrowed = layout
        manager.setLayout(self._own if layout is None else layout)


def follow_layout(listener: Callable[[], None], is_following: bool) -> None:
    if manager := slicer.app.layoutManager():
        (manager.connect if is_following else manager.disconnect)("layoutChanged(int)", listener)
