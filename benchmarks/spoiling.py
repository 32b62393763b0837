"""Sound transforms made wrong in a known place."""

from dataclasses import replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform


def with_bump(transform: Transform, centre: Array, shift: Array, sigma_mm: float, radius_mm: float = 0) -> Transform:
    """Off by `shift` within `radius_mm` of `centre`, and by a Gaussian share of it beyond."""
    assert transform.spline
    knots = transform.spline.knots
    beyond = np.maximum(0, np.linalg.norm(knots.points() - centre, axis=-1) - radius_mm)
    share = np.exp(-(beyond**2) / (2 * sigma_mm**2))
    share /= Spline(knots, np.stack([share] * 3)).displacement(centre)[0]
    bump = np.linalg.solve(transform.matrix, shift)[:, None, None, None] * share
    return replace(transform, spline=Spline(knots, (transform.spline.coefficients + bump).astype(np.float32)))
