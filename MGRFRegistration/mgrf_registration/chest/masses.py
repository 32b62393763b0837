"""Masses that reach the pleura. The lung mask leaves them out, since they look like the chest wall."""

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate, erode, steps_for
from mgrf_registration.geometry.volume import Volume

_WIDEST_MM = 70
_LEAST_RADIUS_MM = 5  # ribs and the heart dent the lungs by less than twice this


def with_pleural_masses(lungs: Volume) -> Volume:
    """An upright lung mask with the thick dents that have lung above, below and on two opposite sides."""
    spacing = lungs.grid.spacing
    above_and_below, *sides = (_between(lungs.array, axis, int(_WIDEST_MM / spacing[axis])) for axis in range(3))
    dents = above_and_below & (sides[0] | sides[1]) & ~lungs.array
    steps = np.maximum(1, steps_for(_LEAST_RADIUS_MM, spacing))
    return lungs.with_array(lungs.array | (dilate(erode(dents, steps), 2 * steps) & dents))


def _between(mask: Array, axis: int, longest: int) -> Array:
    """`mask` with its gaps along `axis` closed, up to `longest` voxels."""
    width = longest // 2 * 2 + 1
    padded = np.pad(mask, [(width // 2,) * 2 if each == axis else (0, 0) for each in range(3)])
    closed = ndimage.minimum_filter1d(ndimage.maximum_filter1d(padded, width, axis), width, axis)
    return closed.take(np.arange(mask.shape[axis]) + width // 2, axis)
