"""The interface between a measure and the optimisers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel

# From the follow-up's values at the compared voxels to their similarity (higher is better) and its gradient.
Score = Callable[[Array], tuple[float, Array]]


@dataclass(frozen=True, eq=False)
class Comparison:
    voxels: Array  # ascending flat indices into the baseline level
    followup: Array  # the follow-up level, in the units that `score` takes
    score: Score


# Sets up the comparison of a baseline and a follow-up level at the baseline voxels given.
Measure = Callable[[PyramidLevel, PyramidLevel, Array], Comparison]
# The same, but the measure picks about the given number of those voxels.
SamplingMeasure = Callable[[PyramidLevel, PyramidLevel, Array, int], Comparison]


def some_of(voxels: Array, count: int) -> Array:
    """A repeatable random sample of about `count` of `voxels`, in their order."""
    if len(voxels) <= count:
        return voxels
    return voxels[np.random.default_rng(0).random(len(voxels), np.float32) < count / len(voxels)]


def at_random_voxels(measure: Measure) -> SamplingMeasure:
    return lambda baseline, followup, voxels, count: measure(baseline, followup, some_of(voxels, count))


def split_greys(values: Array, greys: int) -> tuple[Array, Array]:
    """The whole grey below each value, and the share of the value that goes to the grey above."""
    below = np.clip(np.floor(values), 0, greys - 2)
    return below.astype(np.intp), values - below
