"""Measures of one joint histogram."""

from collections.abc import Callable

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.similarity.comparison import Comparison, Measure, Score, split_greys
from mgrf_registration.similarity.gibbs.equalisation import equalise
from mgrf_registration.similarity.parzen import Smoothed, adaptive_window, fixed_window

BINS = 32
_EMPTY = 1e-3  # of a count: keeps the slope into an empty bin finite

# From counts [baseline grey, follow-up grey] to a similarity and its gradient with respect to the counts.
HistogramMeasure = Callable[[Array], tuple[float, Array]]


def joint_histogram(baseline_greys: Array, values: Array, bins: int) -> tuple[Array, Array]:
    """The counts, with each follow-up value shared between two bins, and the flat index of its lower bin."""
    below, share = split_greys(values, bins)
    cells = baseline_greys * bins + below
    upper = np.bincount(cells, share, bins * bins)
    counts = np.bincount(cells, minlength=bins * bins) - upper
    counts[1:] += upper[:-1]
    return counts.reshape(bins, bins), cells


def entropies(counts: Array) -> list[tuple[float, Array]]:
    """Of the baseline, the follow-up and the pair, each with its gradient with respect to the counts."""
    total, found = counts.sum(), []
    for part in (counts.sum(axis=1, keepdims=True), counts.sum(axis=0, keepdims=True), counts):
        surprise = np.log(total / np.maximum(part, _EMPTY))
        entropy = float((part * surprise).sum() / total)
        found.append((entropy, (surprise - entropy) / total))
    return found


def mutual_information(counts: Array) -> tuple[float, Array]:
    (first, first_slope), (second, second_slope), (joint, joint_slope) = entropies(counts)
    return first + second - joint, first_slope + second_slope - joint_slope


def normalised_mi(counts: Array) -> tuple[float, Array]:
    """Studholme's (H(A) + H(B)) / H(A, B)."""
    (first, first_slope), (second, second_slope), (joint, joint_slope) = entropies(counts)
    ratio = (first + second) / joint
    return ratio, (first_slope + second_slope - ratio * joint_slope) / joint


def _smoothed_mi(smoothed: Smoothed) -> tuple[float, Array]:
    counts, to_raw = smoothed
    value, gradient = mutual_information(counts)
    return value, to_raw(gradient)


def parzen_mi(counts: Array) -> tuple[float, Array]:
    return _smoothed_mi(fixed_window(counts))


def adaptive_parzen_mi(counts: Array) -> tuple[float, Array]:
    return _smoothed_mi(adaptive_window(counts))


def histogram_score(measure: HistogramMeasure, baseline_greys: Array, bins: int) -> Score:
    rows = np.rint(baseline_greys).astype(np.intp)

    def score(values: Array) -> tuple[float, Array]:
        counts, cells = joint_histogram(rows, values, bins)
        value, gradient = measure(counts)
        return value, np.diff(gradient.ravel()).astype(np.float32).take(cells)

    return score


def histogram_measure(measure: HistogramMeasure) -> Measure:
    def compare(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array) -> Comparison:
        baseline_greys = equalise(baseline.image.take(voxels), baseline.image[baseline.lungs], BINS)
        followup_greys = equalise(followup.image, followup.image[followup.lungs], BINS)
        return Comparison(voxels, followup_greys, histogram_score(measure, baseline_greys, BINS))

    return compare
