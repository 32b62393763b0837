"""The second paper's rival measures. docs/papers.md says where each definition comes from."""

from collections.abc import Callable

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.similarity.comparison import Score
from mgrf_registration.similarity.mutual_information import HistogramMeasure, histogram_score, mutual_information


def non_overlap_mi(baseline_counts: Array, followup_counts: Array) -> HistogramMeasure:
    """After August and Kanade: a pixel outside the overlap is paired with a random pixel of the other image.

    The arguments are the histograms of the two whole images.
    """
    baseline_shares, followup_shares = (counts / counts.sum() for counts in (baseline_counts, followup_counts))

    def measure(counts: Array) -> tuple[float, Array]:
        lone_baseline, to_rows = _unpaired(baseline_counts, counts.sum(axis=1))
        lone_followup, to_columns = _unpaired(followup_counts, counts.sum(axis=0))
        value, gradient = mutual_information(
            counts + np.outer(lone_baseline, followup_shares) + np.outer(baseline_shares, lone_followup)
        )
        return value, gradient + to_rows(gradient @ followup_shares)[:, None] + to_columns(baseline_shares @ gradient)

    return measure


def _unpaired(whole: Array, paired: Array) -> tuple[Array, Callable[[Array], Array]]:
    """The histogram of the pixels outside the overlap, and the map that takes its gradient back to `paired`.

    Interpolation moves pixels between levels, so the difference is scaled to the number really left over.
    """
    missing, count = np.maximum(whole - paired, 0), whole.sum() - paired.sum()
    if count < 0.5:
        return np.zeros_like(missing), np.zeros_like
    shares, scale = missing / missing.sum(), count / missing.sum()
    return count * shares, lambda slope: -slope @ shares - scale * (missing > 0) * (slope - slope @ shares)


def modified_mi(background: tuple[int, int], pixel_count: int) -> HistogramMeasure:
    """After Cahill et al.: pairs of the two `background` levels fill the overlap up to `pixel_count`.

    So the value does not depend on how much background the overlap holds.
    """

    def measure(counts: Array) -> tuple[float, Array]:
        filled = counts.astype(float)
        filled[background] += pixel_count - counts.sum()
        value, gradient = mutual_information(filled)
        return value, gradient - gradient[background]

    return measure


def conditional_score(regions: Array, baseline_levels: Array, bins: int) -> Score:
    """After Loeckx et al.: mutual information given the pixel's region, which is its mean over the regions."""
    members = [np.flatnonzero(regions == region) for region in np.flatnonzero(np.bincount(regions))]
    scores = [histogram_score(mutual_information, baseline_levels[pixels], bins) for pixels in members]

    def score(values: Array) -> tuple[float, Array]:
        total, gradient = 0.0, np.empty(len(values), np.float32)
        for pixels, region_score in zip(members, scores, strict=True):
            value, slopes = region_score(values[pixels])
            share = len(pixels) / len(values)
            total += share * value
            gradient[pixels] = share * slopes
        return total, gradient

    return score
