"""The lung that two scans share under a transform, and the lung that only one of them shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.pyramid import nearest_on
from mgrf_registration.geometry.resample import resample, sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume

_SPACING_MM = 4.0
_THICK_RADIUS_VOXELS = 2  # masks of sound pairs differ only by thinner parts: at their edges, and in the airways
_SAMPLE_STRIDE = 3


@dataclass(frozen=True, eq=False)
class Sharing:
    """Masks on one coarse grid of the first scan, cut to where both scans reach."""

    first: Array
    second: Array
    grid: Grid

    @cached_property
    def only_first(self) -> Volume:
        """The thick parts of the first scan's lungs that are no lung in the second."""
        return Volume(_thick(self.first & ~self.second), self.grid)

    @cached_property
    def only_second(self) -> Volume:
        return Volume(_thick(self.second & ~self.first), self.grid)

    @cached_property
    def unshared(self) -> Volume:
        return Volume(self.only_first.array | self.only_second.array, self.grid)


def sharing_of(first: PreparedChest, second: PreparedChest, first_to_second: Transform) -> Sharing:
    """Each scan's own lungs, without any that it has borrowed."""
    box = first.lungs.grid.box_around(lung_corners(first, second, first_to_second), 2 * _SPACING_MM)
    grid = first.lungs.grid.crop(box).with_spacing(_SPACING_MM)
    # One lookup serves for both of the second scan's masks.
    codes = second.scanned.with_array(second.scanned.array * (1 + second.own_lungs.array.astype(np.uint8)))
    theirs = resample(codes, grid, first_to_second, fill=0).array
    seen = nearest_on(first.scanned, grid) & ~dilate(theirs < 1 / 2, 1)
    return Sharing(nearest_on(first.own_lungs, grid) & seen, (theirs > 3 / 2) & seen, grid)


def lung_corners(first: PreparedChest, second: PreparedChest, first_to_second: Transform) -> Array:
    """In the first scan, points whose box holds the lungs of both."""
    theirs = first_to_second.affine.inverse(_lung_points(second))
    return np.vstack([first.lungs.nonzero_corners(), theirs.min(axis=0), theirs.max(axis=0)])


def _lung_points(chest: PreparedChest) -> Array:
    lungs = chest.lungs.crop((slice(None, None, _SAMPLE_STRIDE),) * 3)
    return lungs.grid.to_lps(np.argwhere(lungs.array))


def covered_share(baseline: PreparedChest, followup: PreparedChest, transform: Transform) -> float:
    """The share of the follow-up's lungs that the baseline scanned, going by the affine."""
    points = transform.affine.inverse(_lung_points(followup))
    return float(sample(baseline.scanned, points, fill=0).sum() / max(1, len(points)))


def millilitres(mask: Volume) -> float:
    return np.count_nonzero(mask.array) * mask.grid.voxel_mm3 / 1000


def _thick(mask: Array) -> Array:
    cores = erode(np.pad(mask, 1), _THICK_RADIUS_VOXELS)[1:-1, 1:-1, 1:-1]
    return dilate(cores, _THICK_RADIUS_VOXELS + 1) & mask if cores.any() else cores
