"""From the network's shares to a mask on the scan's own slices, which a reader can check and edit."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.volume import Volume

_PIXELS_PER_VOXEL = 2  # of the network's cube
_SLICE_BLUR = 0.25  # of a slice's thickness: about the spread of a slab


def mask_mm3(mask: Volume) -> float:
    return int(np.count_nonzero(mask.array)) * mask.grid.voxel_mm3


def mask_centre(mask: Volume) -> Array:
    return mask.grid.to_lps(np.argwhere(mask.array).mean(axis=0))


def outline_grid(shares: Volume, scan: Grid) -> Grid:
    """The scan's slices round the nodule, with pixels that are split for a small one."""
    coarse = scan.crop(scan.box_around(shares.nonzero_corners()))
    factors = np.ceil(coarse.spacing * _PIXELS_PER_VOXEL / shares.grid.spacing).astype(int)
    factors[0] = 1
    return coarse.split(factors)


def mask_of(shares: Volume, grid: Grid, within: Volume | None = None) -> Volume:
    """The fullest voxels of `grid`, as many as hold the shares' total. So partial volume is counted."""
    fullness = regrid(shares, grid, _SLICE_BLUR, sharp=True).array
    if within:
        fullness = fullness * within.array
    count = round(float(shares.array.sum()) * shares.grid.voxel_mm3 / grid.voxel_mm3)
    count = min(count, int(np.count_nonzero(fullness > 0)))
    mask = np.zeros(grid.shape, bool)
    if count:
        mask.flat[np.argpartition(-fullness, count - 1, axis=None)[:count]] = True
    return Volume(mask, grid)
