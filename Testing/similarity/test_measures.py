from dataclasses import replace

import numpy as np
import pytest

from mgrf_registration.pair.settings import METRICS
from mgrf_registration.similarity import mutual_information as information
from mgrf_registration.similarity.metrics import BY_NAME
from mgrf_registration.similarity.parzen import adaptive_window
from references import assert_gradient, textured_level


def sparse_counts():
    rng = np.random.default_rng(0)
    return rng.poisson(np.geomspace(0.02, 60, 24)[:, None] * np.ones(24)).astype(float)


def test_every_metric_on_offer_has_its_measures():
    assert set(BY_NAME) == set(METRICS)


def test_information_has_its_known_values():
    assert information.mutual_information(50 * np.eye(8))[0] == pytest.approx(np.log(8))
    assert information.mutual_information(np.outer([1, 2, 5], [4, 1, 3.0]))[0] == pytest.approx(0, abs=1e-12)
    assert information.normalised_mi(50 * np.eye(8)[::-1])[0] == pytest.approx(2)


def test_a_value_between_two_bins_is_shared_between_them():
    counts, _ = information.joint_histogram(np.array([0, 2]), np.array([0.25, 2.0]), 3)
    assert counts.tolist() == [[0.75, 0.25, 0], [0, 0, 0], [0, 0, 1]]


def test_adaptive_windows_follow_the_papers_loop():
    counts = sparse_counts()
    expected, widths = np.zeros_like(counts), set()
    for r, f in np.ndindex(counts.shape):
        for width in (9, 7, 5, 3, 1):
            half = width // 2
            total = counts[max(0, r - half) : r + half + 1, max(0, f - half) : f + half + 1].sum()
            if total < 37:
                break
        expected[r, f] = total / width**2
        widths.add(width)
    assert widths == {1, 3, 5, 7, 9}
    np.testing.assert_allclose(adaptive_window(counts)[0], expected)


@pytest.mark.parametrize("name", ["mutual_information", "normalised_mi", "parzen_mi", "adaptive_parzen_mi"])
def test_gradients_by_counts_equal_finite_differences(name):
    counts = sparse_counts() + np.random.default_rng(0).uniform(0.05, 0.1, (24, 24))
    assert_gradient(getattr(information, name), counts, 1e-6, tolerance=1e-3)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("role", ["first_affine", "last_affine", "spline"])
def test_gradients_by_values_equal_finite_differences(name, role):
    baseline = textured_level()
    followup = replace(baseline, image=baseline.image + (textured_level(1).image + 700) / 2)
    arguments = (baseline, followup, np.flatnonzero(baseline.lungs), 2000)
    comparison = getattr(BY_NAME[name], role)(*arguments[: 4 if role == "spline" else 3])
    values = 0.9 * comparison.followup.take(comparison.voxels).astype(float) + 0.3123
    assert_gradient(comparison.score, values, 1e-6)
