"""Slow and obvious references that the engine's tests share."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mgrf_registration.alignment.bspline.knots import faded_out, knots_over
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform


def random_grid(rng, shape=(9, 11, 13)):
    steps = Rotation.random(rng=rng).as_matrix() * rng.uniform(1, 4, (3, 1))
    return Grid(shape, rng.uniform(-500, 500, 3), steps * rng.choice([-1, 1], (3, 1)))


def random_transform(rng, grid, motion_mm=1.5):
    knots = knots_over(grid, 10)
    spline = Spline(knots, rng.uniform(-motion_mm, motion_mm, (3, *knots.shape)).astype(np.float32))
    matrix, centre = np.eye(3) + rng.normal(0, 0.05, (3, 3)), grid.corners().mean(axis=0)
    return Transform(matrix, centre - matrix @ centre + rng.normal(0, 1, 3), faded_out(spline))


def textured_level(seed=0, shape=(22, 24, 26)):
    """Smooth noise inside a ball of "lung"."""
    image = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    radius = np.linalg.norm(np.moveaxis(np.indices(shape), 0, -1) - np.array(shape) / 2, axis=-1)
    grid = Grid.axial(shape, (4, 4, 4), np.array([-20.0, 10, 100]))
    values = (-700 + 100 * image / image.std()).astype(np.float32)
    return PyramidLevel(values, (radius < 9).astype(np.float32), np.ones(shape, bool), grid)


def assert_gradient(objective, position, step, tolerance=0.02):
    """Central differences along the gradient, and along directions partly across it."""
    gradient, rng = objective(position)[1], np.random.default_rng(1)
    assert np.abs(gradient).max() > 0
    for across in (0, 1, 1):
        direction = gradient / np.abs(gradient).max() * (1 + across * rng.normal(size=gradient.shape))
        direction = (direction + across * 0.05 * rng.normal(size=gradient.shape)).astype(position.dtype)
        measured = (objective(position + step * direction)[0] - objective(position - step * direction)[0]) / (2 * step)
        assert measured == pytest.approx((gradient * direction).sum(), rel=tolerance)


def errors_mm(transform, baseline_points, followup_points):
    return np.linalg.norm(transform(baseline_points) - followup_points, axis=1)
