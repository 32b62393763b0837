"""Lung that is aerated but dense, as with ground glass, oedema or fibrosis."""

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.lungs import LEAST_LUNG_ML, filled, floor_of
from mgrf_registration.geometry.morphology import dilate, erode, steps_for
from mgrf_registration.geometry.pyramid import nearest_on
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume

AERATED_BELOW_HU = -160  # fat is no lower than about -140, at 80 kV
_HAZY_FROM_HU = -700  # anything darker is clear lung or gas
_MOST_MEDIAN_HU = -200
_CORE_MM = 4  # blur between air and tissue makes layers of such values up to twice this thick
_LEAST_CORE_ML = 3
_LEAST_CONTACT_SHARE = 0.03  # of a part's voxels, in touch with clear lung
_DENOISING_VOXELS = 0.6


def with_hazy_lung(lungs: Volume, hounsfield: Volume) -> Volume:
    """`lungs`, the clear lung of a scan, with its hazy lung too.

    That is thick tissue between air and fat in density, which either adjoins the lungs broadly, or is a lung's size
    and does not lie below them as the contents of the bowel do.
    """
    grid, hu = lungs.grid, nearest_on(hounsfield, lungs.grid)
    steps, voxels_per_ml = np.maximum(1, steps_for(_CORE_MM, grid.spacing)), 1000 / grid.voxel_mm3
    hazy = (hu > _HAZY_FROM_HU) & (hu < AERATED_BELOW_HU) & ~lungs.array
    if np.count_nonzero(erode(hazy, 1)) < _LEAST_CORE_ML * voxels_per_ml:
        return lungs
    hu = smooth(hu, _DENOISING_VOXELS)
    hazy = (hu > _HAZY_FROM_HU) & (hu < AERATED_BELOW_HU)
    cores = erode(hazy, steps) & ~lungs.array
    parts, _ = ndimage.label(dilate(cores, steps) & hazy)
    sizes = np.bincount(parts[cores], minlength=1) / voxels_per_ml
    beside, floor = dilate(lungs.array, 1), floor_of(lungs.array) if lungs.array.any() else 0

    def is_lung(part: Array) -> bool:
        if np.median(hu[part]) > _MOST_MEDIAN_HU:
            return False
        if beside[part].mean() > _LEAST_CONTACT_SHARE:
            return True
        is_large = np.count_nonzero(part) > LEAST_LUNG_ML * voxels_per_ml
        return bool(is_large and np.median(np.nonzero(part)[0]) >= floor)

    chosen = [number for number in np.flatnonzero(sizes > _LEAST_CORE_ML) if is_lung(parts == number)]
    if not chosen:
        return lungs
    return lungs.with_array(filled(lungs.array | np.isin(parts, chosen), grid.spacing))
