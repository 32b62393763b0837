"""Laying out a spline's knots, and carrying a field from one layout to another."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.separable import apply_per_axis
from mgrf_registration.geometry.spline import Spline, basis

_LEAST_FADE_MM = 40
_FADE_PER_MM_OF_MOTION = 4
_ZERO_LAYERS = 3  # ITK and VTK treat the outer knots differently; with zeros there they agree


def knots_over(grid: Grid, spacing_mm: float) -> Grid:
    """Knots whose splines sum to one everywhere on `grid`."""
    ratio = spacing_mm / grid.spacing
    shape = np.ceil(np.array(grid.shape) / ratio).astype(int) + 3
    first = (np.array(grid.shape) - 1 - (shape - 1) * ratio) / 2
    return Grid(tuple(shape.tolist()), grid.to_lps(first), grid.steps * ratio[:, None])


def carried_to(spline: Spline | None, knots: Grid) -> Spline:
    """The nearest field on other, parallel knots, by least squares; beyond the old ones it stays constant."""
    if spline is None:
        return Spline(knots, np.zeros((3, *knots.shape), np.float32))
    positions = knots.positions_along(spline.knots)
    assert positions is not None
    matrices = []
    for old_positions, old_count in zip(positions, spline.knots.shape, strict=True):
        count = len(old_positions)
        samples = np.linspace(0, count - 1, 4 * count)
        old = _clamped_basis(np.interp(samples, np.arange(count), old_positions), old_count)
        matrices.append(np.linalg.lstsq(_clamped_basis(samples, count), old)[0].astype(np.float32))
    return Spline(knots, apply_per_axis(spline.coefficients, matrices))


def _clamped_basis(positions: Array, count: int) -> Array:
    weights = basis(np.clip(positions, 0, count - 1), count).astype(float)
    return weights / weights.sum(axis=1, keepdims=True)


def faded_out(spline: Spline) -> Spline:
    """`spline` with more knots on every side, over which the motion dies away too slowly to tear or fold."""
    spacing = float(spline.knots.spacing[0])
    fade_mm = max(_LEAST_FADE_MM, _FADE_PER_MM_OF_MOTION * float(np.abs(spline.coefficients).max()))
    fading = int(np.ceil(fade_mm / spacing))
    margin = fading + _ZERO_LAYERS - 1
    matrices = []
    for count in spline.knots.shape:
        positions = np.arange(-margin, count + margin)
        nearest = np.clip(positions, 0, count - 1)
        weight = np.maximum(0, 1 - np.abs(positions - nearest) / fading)
        matrices.append((np.eye(count)[nearest] * weight[:, None]).astype(np.float32))
    coefficients = apply_per_axis(spline.coefficients, matrices)
    origin = spline.knots.to_lps(np.full(3, -margin))
    return Spline(Grid(coefficients.shape[1:], origin, spline.knots.steps), coefficients)
