"""How much noise alone lowers the correlation of two scans."""

import numpy as np

from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.separable import smooth

NOISE_LEVEL_MM = 2.8
_SOFT_TISSUE_ABOVE_HU = -250
_LEAST_VOXELS = 500
_DEVIATIONS_PER_QUARTILE = 3.14  # of a Gaussian's absolute values
# Deviations of fine detail at that level, fitted to the benchmark cases with 0 to 350 HU of added noise.
_ANATOMY_HU = 15.5  # what soft tissue has in scans of ordinary dose
_VESSELS_HU = 22.0  # so much further noise in both scans halves their correlation


def signal_share(level: PyramidLevel) -> float:
    """The share of the lungs' detail that is not noise, beyond an ordinary scan's.

    Noise is measured in the tissue around the lungs, where there is little else.
    """
    tissue = erode((level.image > _SOFT_TISSUE_ABOVE_HU) & ~level.lungs & level.scanned, 2)
    if np.count_nonzero(tissue) < _LEAST_VOXELS:
        return 1.0
    fine = np.abs(level.image - smooth(level.image, 1))[tissue]
    deviation = _DEVIATIONS_PER_QUARTILE * np.percentile(fine[::5], 25)
    return float(1 / (1 + max(0, deviation**2 - _ANATOMY_HU**2) / _VESSELS_HU**2))
