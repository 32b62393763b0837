import numpy as np
import pytest
from scipy import stats

from mgrf_registration.similarity.gibbs.lcdg import fit_lcdg, fit_two_gaussians

AXIS = np.linspace(0, 30, 3001)


def mixture(low, high, share_high):
    rng = np.random.default_rng(0)
    count = round(100_000 * share_high)
    values = np.r_[low.rvs(100_000 - count, random_state=rng), high.rvs(count, random_state=rng)]
    densities = (1 - share_high) * low.pdf(AXIS), share_high * high.pdf(AXIS)
    return values, sum(densities), AXIS[(densities[1] > densities[0]) & (low.mean() < AXIS)][0]


def test_two_gaussians_are_split_at_their_crossing():
    values, density, crossing = mixture(stats.norm(8, 1.5), stats.norm(17, 3), 0.15)
    for fit in (fit_lcdg(values), fit_two_gaussians(values)):
        assert fit.threshold == pytest.approx(crossing, abs=0.4)
        assert fit.weights[fit.is_high].sum() == pytest.approx(0.15, abs=0.015)
        np.testing.assert_allclose(sum(fit.class_densities(AXIS)), density, atol=0.005)


def test_a_skewed_class_needs_negative_gaussians_and_is_fitted_better_than_by_plain_em():
    values, density, crossing = mixture(stats.gamma(3, loc=1, scale=1.4), stats.norm(21, 2), 0.2)
    lcdg, plain = fit_lcdg(values), fit_two_gaussians(values)
    assert lcdg.weights.min() < 0
    assert lcdg.weights.sum() == pytest.approx(1, abs=0.01)
    misfits = [np.abs(sum(fit.class_densities(AXIS)) - density).sum() for fit in (lcdg, plain)]
    assert misfits[0] < misfits[1] / 2
    assert abs(lcdg.threshold - crossing) < abs(plain.threshold - crossing)


def test_equal_values_give_a_finite_threshold():
    assert np.isfinite(fit_lcdg(np.ones(62)).threshold)
