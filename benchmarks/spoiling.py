"""Sound transforms made wrong in a known place."""

from dataclasses import replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform


def with_bump(transform: Transform, centre: Array, shift: Array, sigma_mm: float) -> Transform:
    """Off by `shift` at `centre`, and by a Gaussian share of it around."""
    assert transform.spline
    knots = transform.spline.knots
    distances = np.linalg.norm(knots.points() - centre, axis=-1)
    share = np.exp(-(distances**2) / (2 * sigma_mm**2))
    share /= Spline(knots, np.stack([share] * 3)).displacement(centre)[0]
    bump = np.linalg.solve(transform.matrix, shift)[:, None, None, None] * share
    return replace(transform, spline=Spline(knots, (transform.spline.coefficients + bump).astype(np.float32)))
