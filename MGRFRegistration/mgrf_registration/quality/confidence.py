"""How far to trust the alignment at each place in the lungs."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.agreement import DOUBTFUL_CORRELATION, Agreement

_FULL_TRUST_CORRELATION = 0.85
_FREE_STRAIN, _STRAIN_DISCOUNT = 0.3, 0.45
_BEYOND_LUNG_VOXELS = 2  # so that a nodule on the pleura has a value


def _discounted_for_strain(agreement: Agreement, transform: Transform) -> Array:
    """Where the spline shears or stretches hard, as along a sliding fissure, vessels can agree by force."""
    if transform.spline is None:
        return agreement.correlation
    spline = transform.spline.near(agreement.grid)
    squares = sum(np.square(spline.displacement_on(agreement.grid, axis)).sum(axis=0) for axis in range(3))
    excess = np.maximum(0, np.sqrt(squares) / np.float32(spline.knots.spacing[0]) - _FREE_STRAIN)
    return agreement.correlation - _STRAIN_DISCOUNT * excess


def confidence_of(agreement: Agreement, transform: Transform) -> Volume:
    """From 0 to 1; below a half is doubtful."""
    correlation = _discounted_for_strain(agreement, transform)
    trust = np.interp(correlation, [0.1, DOUBTFUL_CORRELATION, _FULL_TRUST_CORRELATION], [0, 0.5, 1])
    return Volume(trust.astype(np.float32) * dilate(agreement.judged, _BEYOND_LUNG_VOXELS), agreement.grid)
