"""Which baseline voxels have a scanned place in the follow-up."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.interpolation import is_inside
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume

LEAST_VOXELS = 50  # in both scans, for a level to be worth fitting


def seen_in_both(baseline: PyramidLevel, followup_scanned: Volume, baseline_to_followup: Transform) -> Array:
    """The voxels of `baseline` that both scans cover. On fine levels, only every other voxel is looked up."""
    stride = 2 if baseline.spacing_mm < 4 else 1
    grid = baseline.grid.crop((slice(None, None, stride),) * 3)
    indices = baseline_to_followup.indices_on(grid, followup_scanned.grid).reshape(3, -1)
    nearest = np.ravel_multi_index(tuple(np.rint(indices).astype(np.intp)), followup_scanned.grid.shape, mode="clip")
    seen = (is_inside(followup_scanned.grid.shape, indices) & followup_scanned.array.take(nearest)).reshape(grid.shape)
    for axis, length in enumerate(baseline.grid.shape):
        seen = seen.take(np.arange(length) // stride, axis)
    return seen & baseline.scanned
