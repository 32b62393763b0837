"""The paper's own energy, V.F: the follow-up's own co-occurrences under the baseline's potentials."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.similarity.comparison import Comparison, Score, some_of, split_greys
from mgrf_registration.similarity.gibbs.anchored import equalised, field_of, learn_level
from mgrf_registration.similarity.gibbs.appearance import AppearanceModel

_MOST_CLIQUES = 150_000  # per evaluation, which then costs about as much as the other measures


def published_score(model: AppearanceModel, lungs: Array, voxels: Array) -> tuple[Array, Score]:
    """The score of all cliques in `lungs` that start at `voxels`, and the voxels whose values it takes."""
    starts = np.stack(np.unravel_index(voxels, lungs.shape), axis=1)
    ends = starts + model.neighbours[:, None]
    end_voxels = np.ravel_multi_index(tuple(np.moveaxis(ends, -1, 0)), lungs.shape, mode="clip")
    family, start = np.nonzero(((ends >= 0) & (ends < lungs.shape)).all(axis=-1) & lungs.take(end_voxels))
    needed, pairs = np.unique([voxels[start], end_voxels[family, start]], return_inverse=True)
    first, second = pairs.reshape(2, -1)
    greys = model.potentials.shape[1]
    # rho F is a count over the number of sites.
    flat, tables = model.potentials.ravel() / len(voxels), family * greys * greys

    def score(values: Array) -> tuple[float, Array]:
        below, share = split_greys(values, greys)
        cell, here, there = tables + below[first] * greys + below[second], share[first], share[second]
        low_low, low_high, high_low, high_high = (flat[shift:].take(cell) for shift in (0, 1, greys, greys + 1))
        low, high = low_low + there * (low_high - low_low), high_low + there * (high_high - high_low)
        slope_there = (1 - here) * (low_high - low_low) + here * (high_high - high_low)
        gradient = np.bincount(first, high - low, len(values)) + np.bincount(second, slope_there, len(values))
        return float((low + here * (high - low)).sum(dtype=float)), gradient.astype(np.float32)

    return needed, score


def published_gibbs(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array) -> Comparison:
    model = learn_level(baseline, field_of(baseline))
    needed, score = published_score(model, baseline.lungs, some_of(voxels, _MOST_CLIQUES // len(model.potentials)))
    return Comparison(needed, equalised(followup), score)
