from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

from mgrf_registration.alignment.affine.fit import AffineProblem, fit_affine
from mgrf_registration.alignment.affine.translation import best_translation
from mgrf_registration.alignment.ascent import ascend
from mgrf_registration.alignment.bspline.block_search import search_shifts
from mgrf_registration.alignment.bspline.folding import barrier
from mgrf_registration.alignment.bspline.knots import knots_over
from mgrf_registration.alignment.bspline.objective import SplineSimilarity
from mgrf_registration.alignment.pull import Pull
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.agreement import DetailPair
from mgrf_registration.similarity.gibbs.anchored import anchored_gibbs
from mgrf_registration.similarity.local_contrast import detail, local_contrast
from references import assert_gradient, errors_mm, random_grid, textured_level

LEVEL = textured_level()
VOXELS = np.flatnonzero(LEVEL.lungs)
POINTS = LEVEL.grid.to_lps(np.argwhere(LEVEL.lungs))
CENTRE = POINTS.mean(axis=0)
MATRIX = np.array([[1.05, 0.08, 0], [-0.06, 0.95, 0.03], [0.02, -0.05, 1.02]])
POSE = Transform(MATRIX, CENTRE - MATRIX @ CENTRE + [2, -1.5, 1])
POSED = replace(LEVEL, grid=Grid(LEVEL.grid.shape, POSE(LEVEL.grid.origin), LEVEL.grid.steps @ MATRIX.T))
GUIDES = Pull(POINTS[::500], POINTS[::500] + np.array([3, 1, -2]), strength=0.01, slack_mm=2)


def test_ascent_climbs_rosenbrocks_ridge():
    def objective(x):
        return -optimize.rosen(x), -optimize.rosen_der(x)

    top = ascend(objective, np.array([-1.2, 1]), steps=500, length_of=np.linalg.norm, longest_step=0.5, tolerance=1e-9)
    np.testing.assert_allclose(top, 1, atol=1e-3)


def test_the_translation_search_finds_a_part_of_the_lung_far_away():
    box, shift = (slice(11, None), slice(None), slice(None)), np.array([400.0, -90, 33])
    grid = LEVEL.grid.crop(box)
    parts = {name: getattr(LEVEL, name)[box] for name in ("image", "lung_share", "scanned")}
    upper_half = replace(LEVEL, **parts, grid=replace(grid, origin=grid.origin + shift))
    np.testing.assert_allclose(best_translation(LEVEL.blanked(), upper_half.blanked()).offset, shift, atol=1e-6)


def test_the_anchored_energy_alone_recovers_an_affine():
    found = fit_affine(anchored_gibbs(LEVEL, POSED, VOXELS), LEVEL.grid, POSED.grid, Transform.identity())
    assert errors_mm(found, POINTS, POSE(POINTS)).mean() < 0.5 < 3 < errors_mm(POSE, POINTS, POINTS).mean()


@pytest.mark.parametrize("guides", [None, GUIDES])
def test_the_affine_gradient_equals_finite_differences(guides):
    problem = AffineProblem(anchored_gibbs(LEVEL, POSED, VOXELS), LEVEL.grid, POSED.grid, Transform.identity(), guides)
    assert_gradient(problem, np.random.default_rng(0).normal(0, 0.3, (3, 4)), 0.01)


def test_the_spline_gradients_equal_finite_differences():
    knots, rng = knots_over(LEVEL.grid, 16), np.random.default_rng(0)
    coefficients = rng.normal(0, 6, (3, *knots.shape)).astype(np.float32)
    comparison = local_contrast(LEVEL, POSED, VOXELS, 2000)
    assert_gradient(SplineSimilarity(comparison, LEVEL.grid, POSED.grid, POSE, knots), coefficients, 0.05)
    assert_gradient(GUIDES.on_spline(POSE, knots), coefficients, 0.05)
    assert_gradient(barrier(replace(knots, steps=4 * random_grid(rng).steps), 1e5), coefficients / 2, 0.01)


def test_the_block_search_finds_a_shift_beyond_any_gradient_and_only_where_asked():
    level = textured_level(shape=(40, 40, 60))
    image, lungs = detail(level), np.zeros(level.grid.shape, bool)
    lungs[8:32, 8:32, 8:52] = True
    pair = DetailPair(image, np.roll(image, (6, -4, 2), (0, 1, 2)), lungs, lungs, level.grid)
    doubtful = Volume(lungs & (np.arange(60) < 25), level.grid)
    points, shifts, searched = search_shifts(pair, doubtful)
    assert 0.3 < searched.mean() < 0.7
    assert level.grid.to_index(points[searched])[:, 2].max() < 33
    assert (shifts[searched] == np.array([6, -4, 2]) @ level.grid.steps).all()
    assert not shifts[~searched].any()
