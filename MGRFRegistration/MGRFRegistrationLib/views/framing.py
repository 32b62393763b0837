"""Where the slice views look: their planes, pan and zoom."""

from dataclasses import dataclass
from typing import Any, Self

from mgrf_registration.base.arrays import Array
from MGRFRegistrationLib.scene.coordinates import to_lps, to_ras
from MGRFRegistrationLib.views import desktop

_LANDMARK_VIEW_MM = 80.0
_SMALLEST_NODULE_VIEW_MM = 50.0
_NODULE_VIEW_IN_DIAMETERS = 3.0


@dataclass(frozen=True)
class Pose:
    """Resizing a view changes none of it, for Slicer keeps the height of the field of view."""

    plane: tuple[float, ...]
    pan: tuple[float, ...]
    height_mm: float

    @classmethod
    def of(cls, slice_node: Any) -> Self:
        matrix = slice_node.GetSliceToRAS()
        plane = tuple(round(matrix.GetElement(row, column), 6) for row in range(4) for column in range(4))
        pan = tuple(round(each, 6) for each in slice_node.GetXYZOrigin())
        return cls(plane, pan, round(slice_node.GetFieldOfView()[1], 5))

    def apply(self, slice_node: Any) -> None:
        modifying = slice_node.StartModify()
        slice_node.GetSliceToRAS().DeepCopy(self.plane)
        slice_node.SetSliceOrigin(*self.pan)
        set_height(slice_node, self.height_mm)
        slice_node.UpdateMatrices()
        slice_node.EndModify(modifying)


def poses() -> dict[str, Pose]:
    return {name: Pose.of(logic.GetSliceNode()) for name, logic in desktop.slice_logics().items()}


def restore(earlier: dict[str, Pose]) -> None:
    for name, logic in desktop.slice_logics().items():
        if name in earlier:
            earlier[name].apply(logic.GetSliceNode())


def centre_of(slice_node: Any) -> Array:
    """In LPS."""
    width, height, _depth = slice_node.GetDimensions()
    return to_lps(slice_node.GetXYToRAS().MultiplyPoint((width / 2, height / 2, 0, 1))[:3])


def set_height(slice_node: Any, height_mm: float) -> None:
    columns, rows, _slices = slice_node.GetDimensions()
    slice_node.SetFieldOfView(height_mm * columns / max(1, rows), height_mm, slice_node.GetFieldOfView()[2])


def zoom_to(slice_node: Any, lps: Array, size_mm: float | None) -> None:
    """Close up on a thing of that size. For a mere point, a view that is closer already keeps its zoom."""
    columns, rows, _slices = slice_node.GetDimensions()
    tallness = max(1.0, rows / max(1, columns))
    if size_mm is None:
        height_mm = min(_LANDMARK_VIEW_MM * tallness, slice_node.GetFieldOfView()[1])
    else:
        height_mm = max(_SMALLEST_NODULE_VIEW_MM, _NODULE_VIEW_IN_DIAMETERS * size_mm) * tallness
    set_height(slice_node, height_mm)
    slice_node.JumpSliceByCentering(*to_ras(lps).tolist())


def zoom_out(slice_logic: Any) -> None:
    """To the whole scan, in the same slice."""
    centre = centre_of(slice_logic.GetSliceNode())
    slice_logic.FitSliceToBackground()
    slice_logic.GetSliceNode().JumpSliceByOffsetting(*to_ras(centre).tolist())


def bring_to_baseline(view_names: list[str]) -> None:
    """Views that were looking at something else. A lower one takes its partner's pose, and the rest are fitted."""
    logics = desktop.slice_logics()
    for name in view_names:
        logics[name].GetSliceCompositeNode().SetLabelVolumeID(None)  # a mask that was just loaded would cover the lungs
        logics[name].FitSliceToBackground()
    for above, below in desktop.PARTNER_VIEWS.items():
        if below in view_names and above in logics:
            Pose.of(logics[above].GetSliceNode()).apply(logics[below].GetSliceNode())


def move_sagittal_views(lps: Array, view_names: list[str]) -> None:
    """They start on the midline, where there is no lung."""
    for name, logic in desktop.slice_logics().items():
        if name in view_names and logic.GetSliceNode().GetOrientation() == "Sagittal":
            logic.GetSliceNode().JumpSliceByOffsetting(*to_ras(lps).tolist())
