"""A live checkerboard: a stencil, the size of the view, on the blend of a slice view's layers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from MGRFRegistrationLib.scene.events import Observations


@dataclass(frozen=True)
class Tiles:
    size_mm: float
    shift: float  # in tiles, along both axes
    swapped: bool


class Checkerboard:
    """Tiles are fixed to the patient, so they move with pan and zoom. Scrolling costs nothing."""

    def __init__(self, slice_logic: Any) -> None:
        self._logic, self._tiles = slice_logic, Tiles(1, 0, False)
        self._drawn: tuple[Any, ...] = ()
        self._mask, self._stencil = vtk.vtkImageData(), vtk.vtkImageToImageStencil()
        self._stencil.ThresholdByUpper(1)
        self._stencil.SetInputData(self._mask)
        self._observations = Observations()
        self._observations.add(slice_logic.GetSliceNode(), [vtk.vtkCommand.ModifiedEvent], self._draw)
        self._draw(slice_logic.GetSliceNode())
        slice_logic.GetBlend().SetStencilConnection(self._stencil.GetOutputPort())

    def set_tiles(self, tiles: Tiles) -> None:
        if tiles != self._tiles:
            self._tiles = tiles
            self._draw(self._logic.GetSliceNode())
            self._logic.Modified()  # which makes the view render

    def remove(self) -> None:
        self._observations.clear()
        self._logic.GetBlend().SetStencilConnection(None)
        self._logic.Modified()

    def _draw(self, slice_node: Any) -> None:
        to_slice, to_ras = slice_node.GetXYToSlice(), slice_node.GetSliceToRAS()
        axes = []
        for axis, pixels in enumerate(slice_node.GetDimensions()[:2]):
            plane_origin = sum(to_ras.GetElement(row, axis) * to_ras.GetElement(row, 3) for row in range(3))
            axes.append(
                (pixels, to_slice.GetElement(axis, axis), round(to_slice.GetElement(axis, 3) + plane_origin, 6))
            )
        if (self._tiles, axes) == self._drawn:
            return
        self._drawn = (self._tiles, axes)
        x, y = (
            (np.floor((np.arange(pixels) * step + first) / self._tiles.size_mm - self._tiles.shift) % 2).astype(
                np.uint8
            )
            for pixels, step, first in axes
        )
        self._mask.SetDimensions(len(x), len(y), 1)
        self._mask.GetPointData().SetScalars(numpy_to_vtk((y[:, None] ^ (x ^ self._tiles.swapped)).ravel(), deep=True))
        self._mask.Modified()
