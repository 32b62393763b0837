"""Voxels with their geometry."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from mgrf_registration.base.arrays import Array, Box
from mgrf_registration.geometry.grid import Grid

AIR_HU = -1000.0


@dataclass(frozen=True, eq=False, repr=False)
class Volume:
    """A scan, a mask or a map: `array[k, j, i]` on `grid`."""

    array: Array
    grid: Grid

    def __repr__(self) -> str:
        spacing = " x ".join(f"{mm:.3g}" for mm in self.grid.spacing)
        return f"<Volume: {self.array.dtype} {self.array.shape}, voxels of {spacing} mm>"

    def crop(self, box: Box) -> Volume:
        return Volume(self.array[box], self.grid.crop(box))

    def with_array(self, array: Array) -> Volume:
        return Volume(array, self.grid)

    def upright(self) -> Volume:
        """A view whose axes run as nearly along +S, +P and +L as flips and swaps allow."""
        along_spl = self.grid.directions[:, ::-1]
        order = list(max(permutations(range(3)), key=lambda order: np.abs(along_spl[list(order)]).trace()))
        grid = Grid(tuple(self.grid.shape[axis] for axis in order), self.grid.origin, self.grid.steps[order])
        flips = tuple(slice(None, None, 1 if sign > 0 else -1) for sign in np.diag(along_spl[order]))
        return Volume(self.array.transpose(order), grid).crop(flips)

    def nonzero_corners(self) -> Array:
        """The LPS corners of the smallest box of voxels that holds everything non-zero."""
        spans = [np.flatnonzero(self.array.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
        return self.grid.crop(tuple(slice(span[0], span[-1] + 1) for span in spans)).corners()
