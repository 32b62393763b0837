"""The slice views of Slicer's window. There are none when Slicer runs without a main window."""

from typing import Any

import slicer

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


def let_mouse_window_foreground(view_name: str, is_allowed: bool) -> None:
    """If not, a window/level drag goes to the background."""
    if windowing := _windowing_manager(view_name):
        windowing.SetAdjustForegroundWindowLevelEnabled(is_allowed)


def set_gain(view_name: str, gain: float) -> None:
    view = slicer.app.layoutManager().sliceWidget(view_name).sliceView()
    view.colorWindow, view.colorLevel = 255 / gain, 127.5 / gain


def renderer_of(view_name: str) -> Any:
    """None for a view that has no widget."""
    manager = _windowing_manager(view_name)
    return manager and manager.GetRenderer()


def latest_loaded_ids() -> tuple[str | None, str | None]:
    """The volume and the label map that Slicer last put in all views by itself, as it does when it loads one."""
    selection = slicer.app.applicationLogic().GetSelectionNode()
    return selection.GetActiveVolumeID(), selection.GetActiveLabelVolumeID()


def crosshair_node() -> Any:
    return slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")


def cursor_in_slice() -> tuple[str, list[float]] | None:
    """The name of the slice view under the mouse, and the RAS point there."""
    crosshair, ras = crosshair_node(), [0.0, 0.0, 0.0]
    view = crosshair.GetCursorPositionXYZ([0.0, 0.0, 0.0])
    return (view.GetLayoutName(), ras) if view and crosshair.GetCursorPositionRAS(ras) else None


def _windowing_manager(view_name: str) -> Any:
    widget = slicer.app.layoutManager().sliceWidget(view_name)
    return widget and widget.sliceView().displayableManagerByClassName("vtkMRMLScalarBarDisplayableManager")
