"""How far to trust the alignment at each place in the lungs."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.agreement import DOUBTFUL_CORRELATION, Agreement

_NO_TRUST_CORRELATION, _FULL_TRUST_CORRELATION = 0.1, 0.85  # chance, and the median of a sound real pair
_FREE_STRAIN, _STRAIN_DISCOUNT = 0.3, 0.45  # chosen on the landmarks of the deepest benchmark breath
_SPOT_TRUST, _SPOT_RADIUS_MM = 0.25, 12
_BEYOND_LUNG_VOXELS = 2  # so that a nodule on the pleura has a value


def _discounted_for_strain(agreement: Agreement, transform: Transform) -> Array:
    """The correlation, lowered where the spline shears or stretches hard: there, vessels can be forced to agree."""
    if transform.spline is None:
        return agreement.correlation
    spline = transform.spline.near(agreement.grid)
    squares = sum(np.square(spline.displacement_on(agreement.grid, axis)).sum(axis=0) for axis in range(3))
    excess = np.maximum(0, np.sqrt(squares) / np.float32(spline.knots.spacing[0]) - _FREE_STRAIN)
    return agreement.correlation - _STRAIN_DISCOUNT * excess


def confidence_of(agreement: Agreement, transform: Transform) -> Volume:
    """The confidence at each place, from 0 to 1; below a half is doubtful."""
    correlation = _discounted_for_strain(agreement, transform)
    trust = np.interp(correlation, [_NO_TRUST_CORRELATION, DOUBTFUL_CORRELATION, _FULL_TRUST_CORRELATION], [0, 0.5, 1])
    return Volume(trust.astype(np.float32) * dilate(agreement.judged, _BEYOND_LUNG_VOXELS), agreement.grid)


def doubted_around(confidence: Volume, spot: Array) -> Volume:
    """`confidence`, lowered around a baseline point that is known to be misaligned."""
    is_near = np.linalg.norm(confidence.grid.points() - spot, axis=-1) < _SPOT_RADIUS_MM
    return confidence.with_array(np.where(is_near, np.minimum(confidence.array, _SPOT_TRUST), confidence.array))
