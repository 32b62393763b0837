import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.suggestions import suggest_landmarks


def test_branch_points_are_found_and_plain_vessels_bends_and_nodules_are_not():
    grid, rng = Grid.axial((70, 70, 70), (1.4, 1.4, 1.4), np.zeros(3)), np.random.default_rng(0)
    points, distance = grid.points(), np.full(grid.shape, np.inf)
    arms = np.array([[-1, 0, 0], [0.6, 0.8, 0], [0.6, -0.8, 0]])
    forks = np.array([[28.0, 28, 28], [70, 70, 28], [28, 70, 70]])
    others = [([70, 28, 70], arms[:2]), ([70, 28, 28], [arms[1], -arms[1]]), ([28, 28, 70], [np.zeros(3)])]
    for centre, directions in [*((fork, arms) for fork in forks), *others]:
        for direction in directions:
            along = np.clip((points - centre) @ direction, 0, 14)[..., None]
            distance = np.minimum(distance, np.linalg.norm(points - centre - along * direction, axis=-1))
    values = -870 + 900 * np.clip(2.2 - distance, 0, 1) + rng.normal(0, 15, grid.shape)
    values[:4] = values[-4:] = 40
    found = suggest_landmarks(Volume(values, grid), 3, lungs=Volume(np.ones(grid.shape, bool), grid))
    assert cdist(forks, found).min(axis=1) == pytest.approx(0, abs=2)


def test_suggestions_are_on_vessels_spread_over_both_lungs_and_away_from_existing_points(phantom):
    first = suggest_landmarks(phantom.baseline, 12)
    assert len(first) == 12
    assert np.median(sample(phantom.baseline, first)) > -600
    assert pdist(first).min() > 25
    assert 3 <= (first[:, 0] > phantom.baseline_points[:, 0].mean()).sum() <= 9
    assert cdist(first, suggest_landmarks(phantom.baseline, 5, avoid=first)).min() >= 12
