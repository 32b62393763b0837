"""The interface between a measure and the optimisers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import Level

# From the follow-up's values at the compared voxels to their similarity (higher is better) and its gradient.
Score = Callable[[Array], tuple[float, Array]]


@dataclass(frozen=True, eq=False)
class Comparison:
    voxels: Array  # ascending flat indices into the baseline level
    followup: Array  # the follow-up level, in the units that `score` takes
    score: Score


# Sets up the comparison of a baseline and a follow-up level at the baseline voxels given.
Measure = Callable[[Level, Level, Array], Comparison]
# The same, at about so many of those voxels, of its own choosing.
SamplingMeasure = Callable[[Level, Level, Array, int], Comparison]


def some_of(voxels: Array, count: int) -> Array:
    """At most about `count` of them, always the same ones, in order."""
    if len(voxels) <= count:
        return voxels
    return voxels[np.random.default_rng(0).random(len(voxels), np.float32) < count / len(voxels)]


def at_random_voxels(measure: Measure) -> SamplingMeasure:
    return lambda baseline, followup, voxels, count: measure(baseline, followup, some_of(voxels, count))


def split_levels(values: Array, levels: int) -> tuple[Array, Array]:
    """The discrete level below each continuous one, and the share that goes to the level above."""
    below = np.clip(np.floor(values), 0, levels - 2)
    return below.astype(np.intp), values - below
