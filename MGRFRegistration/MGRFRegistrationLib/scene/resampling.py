"""Resamples a volume that lies under a non-linear transform, a few slices at a time."""

from typing import Any

import vtk
from vtk.util.numpy_support import vtk_to_numpy

_LATTICE = (6, 6, 1)  # every slice, since the correction for a missing one has a kink there
_VOXELS_PER_STEP = 1 << 20  # about a twentieth of a second


class Resampling:
    """`to_stored` leads from the new voxels' indices to the stored ones'. `dimensions` are VTK's: x first."""

    def __init__(self, stored: Any, to_stored: Any, dimensions: list[int], *, is_mask: bool) -> None:
        self._to_stored, self._dimensions, self._slices_done = to_stored, dimensions, 0
        self._image = vtk.vtkImageData()
        self._image.SetDimensions(dimensions)
        self._image.AllocateScalars(stored.GetScalarType(), 1)
        self._reslice = vtk.vtkImageReslice()
        self._reslice.SetInputData(stored)
        self._reslice.SetInterpolationMode(vtk.VTK_RESLICE_NEAREST if is_mask else vtk.VTK_RESLICE_LINEAR)
        self._reslice.SetBackgroundLevel(0 if is_mask else stored.GetScalarRange()[0])
        self._reslice.SetOutputOrigin(0, 0, 0)
        self._reslice.SetOutputSpacing(1, 1, 1)

    @property
    def is_done(self) -> bool:
        return self._slices_done == self._dimensions[2]

    def step(self) -> None:
        (columns, rows, slices), first = self._dimensions, self._slices_done
        end = min(slices, first + max(1, _VOXELS_PER_STEP // (columns * rows)))
        self._reslice.SetResliceTransform(self._tabulated(first, end))
        self._reslice.SetOutputExtent(0, columns - 1, 0, rows - 1, first, end - 1)
        self._reslice.UpdateWholeExtent()
        voxels = vtk_to_numpy(self._image.GetPointData().GetScalars()).reshape(slices, -1)
        voxels[first:end] = vtk_to_numpy(self._reslice.GetOutput().GetPointData().GetScalars()).reshape(end - first, -1)
        self._slices_done = end

    def finish(self) -> Any:
        """The vtkImageData."""
        while not self.is_done:
            self.step()
        return self._image

    def _tabulated(self, first: int, end: int) -> Any:
        """A displacement grid close to the transform, which may have to be inverted at every point that it is asked."""
        columns, rows = (size // step + 1 for size, step in zip(self._dimensions[:2], _LATTICE[:2], strict=True))
        table, grid = vtk.vtkTransformToGrid(), vtk.vtkGridTransform()
        table.SetInput(self._to_stored)
        table.SetGridSpacing(_LATTICE)
        table.SetGridOrigin(0, 0, first)
        table.SetGridExtent(0, columns, 0, rows, 0, end - first - 1)
        table.Update()
        grid.SetDisplacementGridData(table.GetOutput())
        return grid
