"""The border of ground glass, where the network tends to take in some clear lung."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.nodules.patch import LUNG_BELOW_HU

_NOISE_BLUR_VOXELS = 0.5
_BORDER_VOXELS, _LUNG_VOXELS = 2, 4
_FULL_SHARE = 0.75  # of the haze's contrast. Real ground glass fades out, so less than all of it fills a voxel.
_LEAST_CONTRAST_HU = 50.0


def trimmed_to_haze(shares: Array, hu: Array) -> Array:
    """No voxel of the border gets a larger share than its value allows, between the lung's and the haze's."""
    inside, hu = shares > 0.5, smooth(hu, _NOISE_BLUR_VOXELS)
    inner = erode(inside, _BORDER_VOXELS)
    haze = hu[erode(inside, 1) & ~inner]
    lung = hu[dilate(inside, _LUNG_VOXELS) & ~dilate(inside, 1) & (hu < LUNG_BELOW_HU)]
    if not (haze.size and lung.size) or (contrast := np.median(haze) - np.median(lung)) < _LEAST_CONTRAST_HU:
        return shares
    allowed = np.clip((hu - np.median(lung)) / (_FULL_SHARE * contrast), 0, 1)
    return np.where(inner, shares, np.minimum(shares, allowed))
