"""Making dense lung look like clear lung, so that its vessels are compared and its edge is not taken for pleura."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from mgrf_registration.chest.haze import AERATED_BELOW_HU
from mgrf_registration.chest.hounsfield import LOWEST_HU
from mgrf_registration.chest.level import TISSUE_HU
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.pyramid import nearest_on, regrid
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume

_BLOOD_HU = 30
_CLEAR_HU = -850  # typical lung at full inspiration
_DENSE_FROM_HU = -600  # clear lung is darker, even at the back after breathing out
_LEAST_CORE_ML = 20
_MOST_GAIN = 4.0  # in nearly solid lung there is only noise to amplify
_WIDEST_VESSEL_VOXELS = 5  # of the lungs' grid: 13 mm


def cleared(chest: PreparedChest) -> PreparedChest:
    """`chest` with the air put back into hazy lung, and into lung borrowed from the other scan, if it has either."""
    if chest.body is None:
        return chest
    grid = chest.lungs.grid.crop(box := chest.lungs.grid.box_around(chest.image.grid.corners()))
    lungs, hu = chest.lungs.array[box], nearest_on(chest.image, grid)
    dense = erode(lungs & (hu > _DENSE_FROM_HU) & (hu < AERATED_BELOW_HU), 1)
    if chest.borrowed is not None:
        dense |= chest.borrowed[box]
    elif np.count_nonzero(dense) * grid.voxel_mm3 < 1000 * _LEAST_CORE_ML:
        return chest
    # An opening removes the vessels, and keeps the sharp edge that disease has at a fissure.
    background = ndimage.grey_opening(regrid(chest.image, grid, sharp=True).array, _WIDEST_VESSEL_VOXELS)
    share = smooth(dilate(dense, 3) & lungs, 0.7)
    background = _CLEAR_HU + share * np.maximum(0, smooth(background, 0.5) - _CLEAR_HU)
    background = regrid(Volume(background, grid), chest.image.grid).array
    gain = (_BLOOD_HU - _CLEAR_HU) / np.maximum(_BLOOD_HU - background, (_BLOOD_HU - _CLEAR_HU) / _MOST_GAIN)
    image = np.clip(_CLEAR_HU + gain * (chest.image.array - background), LOWEST_HU, TISSUE_HU)
    return replace(chest, image=chest.image.with_array(image))
