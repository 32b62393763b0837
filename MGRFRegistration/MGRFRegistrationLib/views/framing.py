"""Where the slice views look: their planes, pan and zoom."""

from dataclasses import dataclass
from typing import Any, Self

import vtk

from mgrf_registration.base.arrays import Array
from MGRFRegistrationLib.scene.coordinates import to_lps, to_ras
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.views import desktop

_LANDMARK_VIEW_MM = 80.0
_SMALLEST_NODULE_VIEW_MM = 50.0
_NODULE_VIEW_IN_DIAMETERS = 3.0


@dataclass(frozen=True)
class ViewPose:
    """With `ZoomKeeper` at work, resizing a view changes none of it."""

    plane: tuple[float, ...]
    pan: tuple[float, ...]
    span_mm: float  # of the view's shorter side

    @classmethod
    def of(cls, slice_node: Any) -> Self:
        matrix = slice_node.GetSliceToRAS()
        plane = tuple(round(matrix.GetElement(row, column), 6) for row in range(4) for column in range(4))
        pan = tuple(round(each, 6) for each in slice_node.GetXYZOrigin())
        return cls(plane, pan, round(span_of(slice_node), 3))

    def apply(self, slice_node: Any) -> None:
        modifying = slice_node.StartModify()
        slice_node.GetSliceToRAS().DeepCopy(self.plane)
        slice_node.SetSliceOrigin(*self.pan)
        set_span(slice_node, self.span_mm)
        slice_node.UpdateMatrices()
        slice_node.EndModify(modifying)


class ZoomKeeper:
    """Keeps the span of a view's shorter side as the view is resized.

    Slicer keeps the height, which cuts off the lungs when a layout makes a view narrower.
    """

    def __init__(self) -> None:
        self._observations = Observations()
        self._latest: dict[Any, tuple[tuple[int, ...], float]] = {}  # by slice node: its pixels and its span

    def start(self) -> None:
        """Or go on, with any new views."""
        for logic in desktop.slice_logics().values():
            if (node := logic.GetSliceNode()) not in self._latest:
                self._latest[node] = (node.GetDimensions(), span_of(node))
                self._observations.add(node, [vtk.vtkCommand.ModifiedEvent], self._on_modified)

    def stop(self) -> None:
        self._observations.clear()
        self._latest = {}

    def _on_modified(self, node: Any) -> None:
        pixels, span_mm = self._latest[node]
        self._latest[node] = (node.GetDimensions(), span_of(node))
        if pixels != node.GetDimensions():
            set_span(node, span_mm)


def poses() -> dict[str, ViewPose]:
    return {name: ViewPose.of(logic.GetSliceNode()) for name, logic in desktop.slice_logics().items()}


def restore(earlier: dict[str, ViewPose]) -> None:
    for name, logic in desktop.slice_logics().items():
        if name in earlier:
            earlier[name].apply(logic.GetSliceNode())


def centre_of(slice_node: Any) -> Array:
    """In LPS."""
    width, height, _depth = slice_node.GetDimensions()
    return to_lps(slice_node.GetXYToRAS().MultiplyPoint((width / 2, height / 2, 0, 1))[:3])


def span_of(slice_node: Any) -> float:
    return float(min(slice_node.GetFieldOfView()[:2]))


def set_span(slice_node: Any, span_mm: float) -> None:
    columns, rows = (max(1, pixels) for pixels in slice_node.GetDimensions()[:2])
    pixel_mm = span_mm / min(columns, rows)
    slice_node.SetFieldOfView(columns * pixel_mm, rows * pixel_mm, slice_node.GetFieldOfView()[2])


def zoom_to(slice_node: Any, lps: Array, size_mm: float | None) -> None:
    """Close up on a thing of that size. For a mere point, a view that is closer already keeps its zoom."""
    if size_mm is None:
        set_span(slice_node, min(_LANDMARK_VIEW_MM, span_of(slice_node)))
    else:
        set_span(slice_node, max(_SMALLEST_NODULE_VIEW_MM, _NODULE_VIEW_IN_DIAMETERS * size_mm))
    slice_node.JumpSliceByCentering(*to_ras(lps).tolist())


def fit(slice_logic: Any) -> None:
    """The middle of the background, all of it in sight whatever shape the view takes later."""
    if scan := slice_logic.GetBackgroundLayer().GetVolumeNode():
        bounds = [0.0] * 6
        slice_logic.FitSliceToBackground()
        slice_logic.GetVolumeSliceBounds(scan, bounds)
        set_span(slice_logic.GetSliceNode(), max(bounds[1] - bounds[0], bounds[3] - bounds[2]))


def zoom_out(slice_logic: Any) -> None:
    """To the whole scan, in the same slice."""
    centre = centre_of(slice_logic.GetSliceNode())
    fit(slice_logic)
    slice_logic.GetSliceNode().JumpSliceByOffsetting(*to_ras(centre).tolist())


def bring_to_baseline(view_names: list[str]) -> None:
    """Views that were looking at something else. A lower one takes its partner's pose, and the rest are fitted."""
    logics = desktop.slice_logics()
    for name in view_names:
        logics[name].GetSliceCompositeNode().SetLabelVolumeID(None)  # a mask that was just loaded would cover the lungs
        fit(logics[name])
    for above, below in desktop.PARTNER_VIEWS.items():
        if below in view_names and above in logics:
            ViewPose.of(logics[above].GetSliceNode()).apply(logics[below].GetSliceNode())


def move_sagittal_views(lps: Array, view_names: list[str]) -> None:
    """They start on the midline, where there is no lung."""
    for name, logic in desktop.slice_logics().items():
        if name in view_names and logic.GetSliceNode().GetOrientation() == "Sagittal":
            logic.GetSliceNode().JumpSliceByOffsetting(*to_ras(lps).tolist())
