"""A linear combination of positive and negative Gaussians (LCDG), fitted to split values into two classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array

BINS = 64  # of the histogram that is fitted
_EM_STEPS = 60
_MOST_EXTRA_GAUSSIANS = 4  # of each sign


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians with signed weights that sum to one, each in the low or the high class."""

    weights: Array
    means: Array
    sigmas: Array
    is_high: Array
    threshold: float

    def class_densities(self, values: Array) -> tuple[Array, Array]:
        """The low and the high class at `values`, each scaled by its prior: their sum is the whole fit."""
        parts = _components(np.stack([self.weights, self.means, self.sigmas]), values)
        return parts[~self.is_high].sum(axis=0), parts[self.is_high].sum(axis=0)


def fit_two_gaussians(values: Array) -> Mixture:
    """Plain EM, which the paper contrasts with LCDG."""
    histogram = _Histogram.of(values)
    return _classify(_dominant_pair(histogram), histogram)


def fit_lcdg(values: Array) -> Mixture:
    """Two dominant Gaussians, more of either sign for what they miss, then EM on all of them together."""
    histogram = _Histogram.of(values)
    dominant = _dominant_pair(histogram)
    deviation = histogram.frequencies - histogram.predicted(dominant)
    extra = [_fit_deviation(histogram, np.maximum(sign * deviation, 0)) * [[sign], [1], [1]] for sign in (1, -1)]
    gaussians = np.hstack([dominant, *extra])
    gaussians[0] /= gaussians[0].sum()
    return _classify(_refine(gaussians, histogram), histogram)


# Below, a set of Gaussians is an array with the rows weight, mean and sigma.


@dataclass(frozen=True, eq=False)
class _Histogram:
    centres: Array
    frequencies: Array
    width: float

    @classmethod
    def of(cls, values: Array) -> _Histogram:
        counts, edges = np.histogram(np.asarray(values, float), BINS)
        return cls((edges[1:] + edges[:-1]) / 2, counts / counts.sum(), float(edges[1] - edges[0]))

    def predicted(self, gaussians: Array) -> Array:
        return _components(gaussians, self.centres).sum(axis=0) * self.width


def _components(gaussians: Array, values: Array) -> Array:
    weights, means, sigmas = gaussians[:, :, None]
    return weights * np.exp(-(((values - means) / sigmas) ** 2) / 2) / (sigmas * np.sqrt(2 * np.pi))


def _from_shares(shares: Array, histogram: _Histogram) -> Array:
    """The Gaussians that own `shares` [gaussian, bin] of the histogram. None is narrower than half a bin."""
    weights = shares.sum(axis=1)
    divisor = np.where(np.abs(weights) > 1e-12, weights, 1)
    means = shares @ histogram.centres / divisor
    variances = (shares * (histogram.centres - means[:, None]) ** 2).sum(axis=1) / divisor
    return np.stack([weights, means, np.sqrt(np.maximum(variances, histogram.width**2 / 4))])


def _em_step(gaussians: Array, histogram: _Histogram, frequencies: Array) -> Array:
    parts = _components(gaussians, histogram.centres)
    total = parts.sum(axis=0)
    return _from_shares(parts * np.divide(frequencies, total, np.zeros_like(total), where=total > 1e-300), histogram)


def _fit_em(histogram: _Histogram, frequencies: Array, groups: Array) -> Array:
    """EM from one Gaussian for each group of bins."""
    gaussians = _from_shares(frequencies * (groups == np.unique(groups)[:, None]), histogram)
    for _ in range(_EM_STEPS):
        gaussians, before = _em_step(gaussians, histogram, frequencies), gaussians
        if np.abs(gaussians - before)[1:].max() < 0.01 * histogram.width:
            break
    return gaussians


def _dominant_pair(histogram: _Histogram) -> Array:
    mean = histogram.frequencies @ histogram.centres
    pair = _fit_em(histogram, histogram.frequencies, histogram.centres > min(mean, histogram.centres[-2]))
    return pair[:, np.argsort(pair[1])]


def _fit_deviation(histogram: _Histogram, deviation: Array) -> Array:
    """Add Gaussians while the error falls."""
    best, least_error = np.zeros((3, 0)), deviation.sum()
    if least_error < 1e-6:
        return best
    quantiles = (np.cumsum(deviation) - deviation / 2) / deviation.sum()
    for count in range(1, _MOST_EXTRA_GAUSSIANS + 1):
        gaussians = _fit_em(histogram, deviation, np.minimum((quantiles * count).astype(int), count - 1))
        error = np.abs(deviation - histogram.predicted(gaussians)).sum()
        if count > 1 and error >= least_error:
            break
        best, least_error = gaussians, error
    return best


def _refine(gaussians: Array, histogram: _Histogram) -> Array:
    """EM with signed weights can diverge, so keep the step that fitted best."""
    steps = [gaussians]
    for _ in range(_EM_STEPS):
        steps.append(_em_step(steps[-1], histogram, histogram.frequencies))
    return min(steps, key=lambda step: float(np.abs(histogram.frequencies - histogram.predicted(step)).sum()))


def _classify(gaussians: Array, histogram: _Histogram) -> Mixture:
    """The first two Gaussians lead the classes. Split the rest by mean, where least is misclassified."""
    weights, means, sigmas = gaussians
    values = np.linspace(means[:2].min(), means[:2].max(), 4 * BINS)
    reach = np.linspace(histogram.centres[0], histogram.centres[-1], 4 * BINS)
    parts, between = _components(gaussians, reach), _components(gaussians, values)
    splits = []
    for cut in values[::8]:
        is_high = means > cut
        is_high[:2] = means[:2] == means[:2].max()
        low, high = parts[~is_high].sum(axis=0), parts[is_high].sum(axis=0)
        # Misclassification is least where the running difference of the classes peaks: their crossing.
        crossing = values[np.cumsum(between[~is_high].sum(axis=0) - between[is_high].sum(axis=0)).argmax()]
        error = np.abs(low[reach >= crossing]).sum() + np.abs(high[reach < crossing]).sum()
        splits.append((error, crossing, is_high))
    _, threshold, is_high = min(splits, key=lambda split: split[0])
    return Mixture(weights, means, sigmas, is_high, float(threshold))
