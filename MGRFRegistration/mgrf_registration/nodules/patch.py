"""Small pieces of a scan in HU. A whole scan is never converted or copied."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.hounsfield import LOWEST_HU, PADDING_BELOW_HU, hounsfield_offset, sparse_values
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.volume import AIR_HU, Volume

NOT_CT = "Nodules can be measured only on CT, and a scan's values are not CT numbers."
LUNG_BELOW_HU = -500.0
_HIGHEST_HU = 3071
_FAT_HU = -50  # even a small crop of a CT holds values under this
_CUBE_BLUR_VOXELS = 0.35  # as in training
_FLAT_STEPS = np.array([0, 2, 2])  # no scanned tissue is constant over this reach within a slice
_LEAST_TEXTURED_LUNG = 0.1  # of a piece. With less, flat air is a noise-free simulation's lung, and not padding.


@dataclass(frozen=True, eq=False)
class CtScan:
    stored: Volume  # upright, so that array axis 0 crosses the axial slices
    offset: float  # to subtract, for HU
    info: ScanInfo = field(default_factory=ScanInfo)

    @classmethod
    def of(cls, scan: Scan) -> CtScan:
        offset = hounsfield_offset(scan.volume)
        if offset is None and not (sparse_values(scan.volume.array) < _FAT_HU).any():
            raise InputError(NOT_CT)
        return cls(scan.volume.upright(), offset or 0, scan.info)

    @property
    def grid(self) -> Grid:
        return self.stored.grid

    def slice_mm(self, point: Array) -> float:
        """The scan's coarsest resolution at a point: its spacing, its slices' thickness or a gap between them."""
        known = (self.info.slice_thickness_mm, self.info.slice_gap_mm_at(point))
        return float(max(*self.grid.spacing, *(mm for mm in known if mm)))

    def around(self, points: Array, margin_mm: float, thinned_to_mm: float = 0) -> tuple[Volume, Array]:
        """The scan's own voxels in HU, and which of them are padding. Those finer than `thinned_to_mm` are thinned."""
        part = self.stored.crop(self.grid.box_around(points, margin_mm))
        part = part.crop(tuple(slice(None, None, max(1, int(thinned_to_mm / mm))) for mm in self.grid.spacing))
        hu = np.subtract(part.array, self.offset, dtype=np.float32, order="C")
        padding = ~np.isfinite(hu) | (hu < PADDING_BELOW_HU) | self._flat_padding(hu)
        hu[padding] = LOWEST_HU
        return part.with_array(np.clip(hu, LOWEST_HU, _HIGHEST_HU, out=hu)), padding

    def cube(self, centre: Array, side: int, pitch_mm: float) -> tuple[Volume, Array]:
        """Isotropic voxels round `centre`, and which of them were scanned."""
        steps = self.grid.directions * pitch_mm
        grid = Grid((side,) * 3, centre - (side - 1) / 2 * steps.sum(axis=0), steps)
        voxels, padding = self.around(grid.corners(), 0, pitch_mm / 3)
        if not padding.size:
            return Volume(np.full(grid.shape, AIR_HU, np.float32), grid), np.zeros(grid.shape, bool)
        positions = grid.positions_along(self.grid)
        assert positions is not None
        k, j, i = (np.abs(at - (n - 1) / 2) <= n / 2 for at, n in zip(positions, self.grid.shape, strict=True))
        scanned = k[:, None, None] & j[:, None] & i
        if padding.any():
            scanned &= regrid(voxels.with_array(padding), grid, _CUBE_BLUR_VOXELS).array < 0.5
        return regrid(voxels, grid, _CUBE_BLUR_VOXELS), scanned

    def _flat_padding(self, hu: Array) -> Array:
        """Padding that has a value of real tissue: flat areas of air, or of 0 if that fills the scan's corner."""
        suspect = hu <= AIR_HU
        if self.stored.array[0, 0, 0] == self.offset:
            suspect |= hu == 0
        if not suspect.any():
            return suspect
        suspect[:, 1:, 1:] &= (hu[:, 1:, 1:] == hu[:, :-1, 1:]) & (hu[:, 1:, 1:] == hu[:, 1:, :-1])
        flat = dilate(erode(suspect, _FLAT_STEPS), _FLAT_STEPS + _FLAT_STEPS // 2)
        return flat & (((hu < LUNG_BELOW_HU) & ~flat).mean() > _LEAST_TEXTURED_LUNG)
