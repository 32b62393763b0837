"""Growing and shrinking masks by shifted slices, which is many times faster than scipy's general routines."""

import numpy as np

from mgrf_registration.base.arrays import Array


def dilate(mask: Array, steps: int | Array) -> Array:
    """Grow by `steps` voxels, which may differ by axis. Diamonds and cubes alternate, for a near-round shape."""
    per_axis = np.broadcast_to(steps, 3)
    for step in range(per_axis.max()):
        grown = mask.copy()
        for axis in np.flatnonzero(per_axis > step):
            source = grown.copy() if step % 3 == 1 else mask
            before, after = ((slice(None),) * axis + (part,) for part in (slice(None, -1), slice(1, None)))
            grown[before] |= source[after]
            grown[after] |= source[before]
        mask = grown
    return mask


def erode(mask: Array, steps: int | Array) -> Array:
    """The array's edge does not eat into the mask."""
    return ~dilate(~mask, steps)


def steps_for(distance_mm: float, spacing: Array) -> Array:
    return np.rint(distance_mm / spacing).astype(int)
