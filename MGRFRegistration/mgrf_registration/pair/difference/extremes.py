"""Local maxima and minima of grey images by shifted slices, which is many times faster than scipy's filters."""

import numpy as np

from mgrf_registration.base.arrays import Array

_FAT_HU = -100  # denser tissue is all alike, so that the chest wall has no spots of its own
_OPENING_STEPS = 4


def peaks(image: Array, where: Array) -> Array:
    """The indices [n, 3] of the voxels in `where` that none of their 26 neighbours exceeds."""
    flat = np.flatnonzero(where & (image == _spread(image, np.maximum, is_cube=True)))
    return np.column_stack(np.unravel_index(flat, image.shape))


def standing_out(hu: Array) -> Array:
    """The white top-hat: what is under nine voxels across. Vessels and nodules stay, and the chest wall goes."""
    opened = image = np.minimum(hu, _FAT_HU).astype(np.int16)
    for pick in (np.minimum, np.maximum):
        for step in range(_OPENING_STEPS):  # diamonds and a cube make a near-round shape
            opened = _spread(opened, pick, is_cube=step == 1)
    return (image - opened).astype(np.float32)


def _spread(image: Array, pick: np.ufunc, *, is_cube: bool) -> Array:
    result = image.copy()
    for axis in range(3):
        source = result.copy() if is_cube and axis else image
        before, after = ((slice(None),) * axis + (part,) for part in (slice(None, -1), slice(1, None)))
        pick(result[before], source[after], out=result[before])
        pick(result[after], source[before], out=result[after])
    return result
