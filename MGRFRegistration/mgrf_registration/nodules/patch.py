"""Small pieces of a scan in HU. A whole scan is never converted or copied."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.hounsfield import LOWEST_HU, hounsfield_offset
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.volume import Volume

NOT_CT = "Nodules can be measured only on CT, and a scan's values are not CT numbers."
_HIGHEST_HU = 3071


def voxels_from(index: Array, shape: tuple[int, ...]) -> Array:
    return np.sqrt(sum((axis - at) ** 2 for axis, at in zip(np.indices(shape, sparse=True), index, strict=True)))


@dataclass(frozen=True, eq=False)
class CtScan:
    stored: Volume  # upright, so that array axis 0 crosses the axial slices
    offset: float

    @classmethod
    def of(cls, volume: Volume) -> CtScan:
        offset = hounsfield_offset(volume)
        if offset is None:
            raise InputError(NOT_CT)
        return cls(volume.upright(), offset)

    @property
    def grid(self) -> Grid:
        return self.stored.grid

    @property
    def blur_mm(self) -> float:
        """About how far an edge spreads, in the worst direction."""
        return 1 + 0.35 * float(self.grid.spacing.max())

    def around(self, points: Array, margin_mm: float, thinned_to_mm: float = 0) -> Volume:
        """The scan's own voxels. Where they are finer than `thinned_to_mm`, some are left out."""
        part = self.stored.crop(self.grid.box_around(points, margin_mm))
        part = part.crop(tuple(slice(None, None, max(1, int(thinned_to_mm / mm))) for mm in self.grid.spacing))
        values = np.subtract(part.array, self.offset, dtype=np.float32, order="C")
        values[~np.isfinite(values)] = LOWEST_HU
        return part.with_array(np.clip(values, LOWEST_HU, _HIGHEST_HU, out=values))

    def cube(self, centre: Array, half_width: int, pitch_mm: float) -> Volume:
        """Isotropic voxels, `half_width` of them on each side of the one at `centre`. The scan's edges repeat."""
        steps = self.grid.directions * pitch_mm
        grid = Grid((2 * half_width + 1,) * 3, centre - half_width * steps.sum(axis=0), steps)
        return regrid(self.around(grid.corners(), 0, pitch_mm / 2), grid, blur=0.35)
