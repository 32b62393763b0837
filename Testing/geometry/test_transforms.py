import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from mgrf_registration.alignment.bspline.folding import unfolded
from mgrf_registration.alignment.bspline.knots import carried_to, faded_out, knots_over
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline
from references import random_grid, random_transform

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators)
def test_the_spline_is_scipys_unfiltered_cubic(rng):
    grid = random_grid(rng)
    spline = random_transform(rng, grid).spline
    points = grid.origin + rng.uniform(-120, 120, (200, 3))
    indices = spline.knots.to_index(points).T
    expected = [ndimage.map_coordinates(part, indices, order=3, prefilter=False) for part in spline.coefficients]
    np.testing.assert_allclose(spline.displacement(points).T, expected, atol=1e-5)


@given(generators)
def test_a_transform_and_its_inverse_round_trip(rng):
    grid = random_grid(rng)
    transform, points = random_transform(rng, grid, 3.5), grid.origin + rng.uniform(-100, 100, (200, 3))
    np.testing.assert_allclose(transform.inverse(transform(points)), points, atol=1e-3)


@settings(max_examples=10)
@given(generators)
def test_whole_grids_map_as_their_points_do(rng):
    grid = random_grid(rng)
    transform = random_transform(rng, grid)
    for source in (grid, Grid(grid.shape, grid.origin, random_grid(rng).steps)):
        points = source.points()
        indices = np.moveaxis(transform.indices_on(source, grid), 0, -1)
        np.testing.assert_allclose(indices, grid.to_index(transform(points)), atol=1e-3)
        slopes = [(transform(points + step) - transform(points - step)) / 2e-3 for step in 1e-3 * np.eye(3)]
        np.testing.assert_allclose(transform.jacobian_on(source), np.linalg.det(np.stack(slopes, -1)), atol=1e-3)


def test_a_field_survives_the_move_to_finer_knots():
    rng, grid = np.random.default_rng(0), Grid.axial((30, 30, 30), (4, 4, 4), np.zeros(3))
    knots = knots_over(grid, 32)
    coarse = Spline(knots, rng.uniform(-10, 10, (3, *knots.shape)).astype(np.float32))
    fine = carried_to(coarse, knots_over(grid, 12))
    np.testing.assert_allclose(fine.displacement_on(grid), coarse.displacement_on(grid), atol=0.15)


def test_large_motion_fades_out_without_a_tear_or_a_fold():
    grid = Grid.axial((20, 20, 20), (4, 4, 4), np.zeros(3))
    knots = knots_over(grid, 8)
    spline = faded_out(Spline(knots, np.full((3, *knots.shape), 30, np.float32)))
    np.testing.assert_allclose(spline.displacement_on(grid), 30, atol=1e-3)
    line = np.linspace([-250] * 3, [330] * 3, 581)
    moved = spline.displacement(line)
    assert np.abs(moved[[0, -1]]).max() == 0
    assert np.abs(np.diff(moved, axis=0)).max() < 0.8
    assert spline.jacobian_on(spline.knots).min() > 0


def test_a_fold_is_repaired_and_the_rest_left_alone():
    grid = Grid.axial((40, 40, 40), (4, 4, 4), np.zeros(3))
    knots = knots_over(grid, 8)
    coefficients = np.random.default_rng(0).uniform(-1, 1, (3, *knots.shape)).astype(np.float32)
    coefficients[0, 5:8, 5:8, 6] = 35
    folded, fine = Spline(knots, coefficients), grid.with_spacing(2.0)
    repaired = unfolded(folded)
    assert folded.jacobian_on(fine).min() < 0 < repaired.jacobian_on(fine).min()
    np.testing.assert_allclose(repaired.coefficients[:, 16:], coefficients[:, 16:], atol=1e-6)


def test_a_point_with_no_inverse_found_is_nan_and_not_a_wrong_place():
    rng = np.random.default_rng(0)
    grid = random_grid(rng)
    folded, points = random_transform(rng, grid, 60), grid.origin + rng.uniform(-30, 30, (300, 3))
    found = folded.inverse(points)
    lost = np.isnan(found).any(axis=1)
    assert 0 < lost.sum() < len(points)
    np.testing.assert_allclose(folded(found[~lost]), points[~lost], atol=0.1)
