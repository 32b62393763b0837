"""What each part of the default buys, and a spline driven by the learned model.

python -m benchmarks.ablation
"""

from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks.hardships import noisier
from benchmarks.papers.pairs import Pair, alone, load_pair
from benchmarks.tables import print_table
from benchmarks.verdicts import scans_of
from mgrf_registration.alignment.affine.stage import SEARCH_MM
from mgrf_registration.alignment.affine.translation import best_overlap
from mgrf_registration.alignment.bspline import stage
from mgrf_registration.alignment.bspline.passes import SplineFitter
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.monitor import Monitor
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.chest.prepared import levels_of, prepare_chest
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.comparison import Comparison
from mgrf_registration.similarity.gibbs.anchored import field_of, learn_level
from mgrf_registration.similarity.local_contrast import detail, robust_difference, steepest
from mgrf_registration.similarity.metrics import BY_NAME, Metric

NOISY, NOISE_HU = "spread, noisy", 100
CASES = ("spread", NOISY, "copd2")
DEFAULT = BY_NAME["gibbs"]


def learned_departure(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array, count: int) -> Comparison:
    """Each scan's detail less what its characteristic neighbours predict, each weighted by its learned energy."""
    model = learn_level(baseline, field_of(baseline))
    weights = model.energies[model.energies >= model.fit.threshold]

    def departure(level: PyramidLevel) -> Array:
        values = detail(level)
        predicted = np.zeros_like(values)
        for offset, weight in zip(model.neighbours, weights / (2 * weights.sum()), strict=True):
            predicted += np.float32(weight) * (np.roll(values, offset, (0, 1, 2)) + np.roll(values, -offset, (0, 1, 2)))
        # Smoothed and scaled back, so that the default's outline and stiffness suit it.
        left = smooth(values - predicted, 0.5)
        return left * (values.std() / left.std()) + detail(level, 1) - values

    first, second = departure(baseline), departure(followup)
    voxels = steepest(first, voxels, count)
    return Comparison(voxels, second, robust_difference(first.take(voxels)))


@cache
def pair_of(name: str) -> Pair:
    if name != NOISY:
        return load_pair(name)
    scans = [noisier(scan, NOISE_HU, seed) for seed, scan in enumerate(scans_of("spread"))]
    baseline, followup = (prepare_chest(scan, None, name) for scan in scans)
    return replace(load_pair("spread"), baseline=baseline, followup=followup)


@cache
def default_affine(pair: Pair) -> Transform:
    return pair.align(DEFAULT)


def error(pair: Pair, affine: Transform | None = None, metric: Metric = DEFAULT) -> float:
    fitter = SplineFitter(pair.baseline, pair.followup, affine or default_affine(pair), metric, Monitor())
    return pair.error(stage.refine_spline(stage.rough_fit(fitter)))


def without_model(pair: Pair) -> float:
    start = best_overlap(*levels_of(pair.baseline, pair.followup, SEARCH_MM))
    return error(pair, pair.align(alone(BY_NAME["mi"].first_affine), start))


def without_search(pair: Pair) -> float:
    with patch.object(stage, "_MOST_SEARCHES", 0):
        return error(pair)


VARIANTS = {
    "The default": error,
    "No Gibbs model: the masks' overlap, then an MI affine": without_model,
    "No discrete search": without_search,
    "Spline by MI, in place of local contrast": lambda pair: error(
        pair, metric=replace(BY_NAME["mi"], values_correspond=True)
    ),
    "Spline by the learned model": lambda pair: error(pair, metric=replace(DEFAULT, spline=learned_departure)),
}

if __name__ == "__main__":
    rows = ([name, *(f"{run(pair_of(case)):.2f}" for case in CASES)] for name, run in VARIANTS.items())
    print_table(["Mean landmark error, mm", *CASES], rows)
