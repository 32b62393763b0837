"""A live checkerboard: a stencil, the size of the view, on the blend of a slice view's layers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.grid import Grid
from MGRFRegistrationLib.scene.coordinates import to_lps
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.scene.landmarks import COLOURS

# A tile's mark is a bracket in its top left corner, in pixels: lines along the edges would hide what runs across them.
_BRACKET = np.array([[1, -6, 0], [1, -1, 0], [1, -1, 0], [6, -1, 0]])
_SMALLEST_MARKED_TILE_PIXELS = 14


@dataclass(frozen=True)
class Tiles:
    size_mm: float
    shift: float  # in tiles, along both axes
    swapped: bool
    marked_within: Grid | None  # None for no marks


class Checkerboard:
    """Tiles are fixed to the patient, so they move with pan and zoom."""

    def __init__(self, slice_logic: Any, renderer: Any) -> None:
        self._logic, self._renderer, self._tiles = slice_logic, renderer, Tiles(1, 0, False, None)
        self._drawn: tuple[Any, ...] = ()
        self._mask = vtk.vtkImageData()  # 1 in the follow-up's tiles
        self._followup_tiles, self._shown_part = vtk.vtkImageToImageStencil(), vtk.vtkImageToImageStencil()
        self._followup_tiles.ThresholdByUpper(1)
        self._followup_tiles.SetInputData(self._mask)
        self._marks, self._marks_actor = vtk.vtkPolyData(), vtk.vtkActor2D()
        self._marks_actor.SetMapper(vtk.vtkPolyDataMapper2D())
        self._marks_actor.GetMapper().SetInputData(self._marks)
        self._marks_actor.GetProperty().SetOpacity(0.8)
        self._observations = Observations()
        self._observations.add(slice_logic.GetSliceNode(), [vtk.vtkCommand.ModifiedEvent], self._draw)
        self._draw(slice_logic.GetSliceNode())
        slice_logic.GetBlend().SetStencilConnection(self._followup_tiles.GetOutputPort())
        renderer.AddViewProp(self._marks_actor)

    def set_tiles(self, tiles: Tiles) -> None:
        if tiles != self._tiles:
            self._tiles = tiles
            self._draw(self._logic.GetSliceNode())

    def shown_part(self, followup_field: Any) -> Any:
        """From the port of a stencil of the follow-up's field, one of all but the tiles' parts that it leaves empty."""
        if not self._shown_part.GetNumberOfInputConnections(0):
            unfilled = vtk.vtkImageStencil()
            unfilled.SetInputData(self._mask)
            unfilled.SetStencilConnection(followup_field)
            unfilled.ReverseStencilOn()
            unfilled.SetBackgroundValue(0)
            self._shown_part.ThresholdByLower(0)
            self._shown_part.SetInputConnection(unfilled.GetOutputPort())
        return self._shown_part.GetOutputPort()

    def remove(self) -> None:
        self._observations.clear()
        self._logic.GetBlend().SetStencilConnection(None)
        self._renderer.RemoveViewProp(self._marks_actor)

    def _draw(self, slice_node: Any) -> None:
        axes = _pixel_axes(slice_node)
        if (self._tiles, axes) != self._drawn:
            self._drawn = (self._tiles, axes)
            self._draw_mask(axes)
        within = self._tiles.marked_within
        has_marks = within is not None and self._tiles.size_mm >= _SMALLEST_MARKED_TILE_PIXELS * abs(axes[0][1])
        self._marks_actor.SetVisibility(has_marks)
        if within is not None and has_marks:
            mask = vtk_to_numpy(self._mask.GetPointData().GetScalars()).reshape(axes[1][0], axes[0][0])
            self._marks.ShallowCopy(_marks_of(mask, slice_node, within))

    def _draw_mask(self, axes: list[tuple[int, float, float]]) -> None:
        tiles = self._tiles
        x, y = (
            (np.floor((np.arange(pixels) * step + first) / tiles.size_mm - tiles.shift) % 2).astype(np.uint8)
            for pixels, step, first in axes
        )
        mask = y[:, None] ^ (x ^ tiles.swapped)
        self._mask.SetDimensions(len(x), len(y), 1)
        self._mask.GetPointData().SetScalars(numpy_to_vtk(mask.ravel(), deep=True))
        self._mask.Modified()


def _pixel_axes(slice_node: Any) -> list[tuple[int, float, float]]:
    """Along x and y: the number of pixels, their size, and the first one's place in the patient's plane."""
    to_slice, to_ras = slice_node.GetXYToSlice(), slice_node.GetSliceToRAS()
    axes = []
    for axis, pixels in enumerate(slice_node.GetDimensions()[:2]):
        plane_origin = sum(to_ras.GetElement(row, axis) * to_ras.GetElement(row, 3) for row in range(3))
        axes.append((pixels, to_slice.GetElement(axis, axis), round(to_slice.GetElement(axis, 3) + plane_origin, 6)))
    return axes


def _marks_of(mask: Array, slice_node: Any, within: Grid) -> Any:
    """A bracket for each tile, in the colour of its scan."""
    lefts, tops = np.flatnonzero(np.diff(mask[0])) + 1, np.flatnonzero(np.diff(mask[:, 0]))
    x, y = (each.ravel() for each in np.meshgrid(lefts, tops))
    xy_to_ras = slicer.util.arrayFromVTKMatrix(slice_node.GetXYToRAS())[:3]
    is_inside = within.contains(to_lps(np.column_stack([x, y, 0 * x, 0 * x + 1]) @ xy_to_ras.T))
    x, y = x[is_inside], y[is_inside]
    ends = (np.column_stack([x, y, 0 * x])[:, None] + _BRACKET + 0.5).reshape(-1, 3)
    colours = (255 * np.array([COLOURS[side] for side in SIDES])).astype(np.uint8)[mask[y, x]]
    points, cells, marks = vtk.vtkPoints(), vtk.vtkCellArray(), vtk.vtkPolyData()
    points.SetData(numpy_to_vtk(ends, deep=True))
    cells.SetData(2, numpy_to_vtk(np.arange(len(ends)), deep=True, array_type=vtk.VTK_ID_TYPE))
    marks.SetPoints(points)
    marks.SetLines(cells)
    marks.GetPointData().SetScalars(numpy_to_vtk(np.repeat(colours, len(_BRACKET), axis=0), deep=True))
    return marks
