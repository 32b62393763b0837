"""Box windows over a joint histogram, fixed or adaptive (Song, Fessler and Meyer, section III)."""

from collections.abc import Callable
from functools import cache

import numpy as np

from mgrf_registration.base.arrays import Array

WIDEST_WINDOW = 9  # bins; this and the threshold are the paper's
COUNT_THRESHOLD = 37
FIXED_WINDOW = 3

# The smoothed counts, and the map that takes a gradient with respect to them back to the raw counts.
Smoothed = tuple[Array, Callable[[Array], Array]]


@cache
def _averages(bins: int, widest: int) -> tuple[Array, Array]:
    """For each odd width up to `widest`: the symmetric matrix that averages that many bins, and the window's area."""
    widths = np.arange(1.0, widest + 1, 2)[:, None, None]
    return (np.abs(np.arange(bins)[:, None] - np.arange(bins)) < widths / 2) / widths, widths**2


def fixed_window(counts: Array, width: int = FIXED_WINDOW) -> Smoothed:
    average = _averages(len(counts), width)[0][-1]
    return average @ counts @ average, lambda gradient: average @ gradient @ average


def adaptive_window(counts: Array, widest: int = WIDEST_WINDOW, threshold: float = COUNT_THRESHOLD) -> Smoothed:
    """Each bin takes the widest window that holds fewer than `threshold` counts, else width 1.

    The widths are held fixed for the gradient.
    """
    bins = len(counts)
    averages, areas = _averages(bins, widest)
    stacked = averages.reshape(-1, bins)
    means = (stacked @ counts).reshape(averages.shape) @ averages
    chosen = means < (threshold - 1e-9) / areas  # the margin keeps rounding from deciding a tie
    chosen[0] = True
    chosen[:-1] ^= chosen[1:]
    smoothed = np.add.reduce(means, where=chosen)
    return smoothed, lambda gradient: stacked.T @ ((chosen * gradient) @ averages).reshape(-1, bins)
