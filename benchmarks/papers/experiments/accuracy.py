"""The first paper's table 1: landmark error and time of the affine, for each measure."""

from collections import defaultdict
from functools import partial

import numpy as np

from benchmarks.cases import LANDMARK_CASES
from benchmarks.papers.pairs import DEFAULT, METRICS, PRINTED, Pair, load_pair
from benchmarks.papers.report import Report, timed
from benchmarks.papers.rivals.printed_energy import lung_only_gibbs
from benchmarks.papers.rivals.sift import consensus_affine, find_features, match
from mgrf_registration.alignment.affine.fit import fit_affine
from mgrf_registration.alignment.affine.stage import VOXELS, level_pair, schedule, search_translation
from mgrf_registration.chest.prepared import STANDARD_MM
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.comparison import some_of

_STARTS, _NUDGE_MM = 5, 0.5
_LUNG_ONLY = f"{PRINTED}, lung voxels only, one level"
_BEST = "Least squares on the landmarks"


def _lung_only(pair: Pair, start: Transform) -> Transform:
    """The kindest reading of the printed energy that we found: the paper has no coarse levels to run away on."""
    fixed, moving = level_pair(pair.baseline, pair.followup, STANDARD_MM)
    comparison = lung_only_gibbs(fixed, moving, some_of(np.flatnonzero(fixed.lungs), VOXELS))
    return fit_affine(comparison, fixed.grid, moving.grid, start)


def _sift(pair: Pair) -> Transform:
    return consensus_affine(*match(*map(find_features, level_pair(pair.baseline, pair.followup, STANDARD_MM))))


def _runs(pair: Pair, start: Transform) -> dict[str, list[tuple[Transform, float]]]:
    """Each method's affines and seconds. Where an ascent stops can turn on rounding, so it gets several starts."""
    nudges = np.random.default_rng(0).uniform(-_NUDGE_MM, _NUDGE_MM, (_STARTS, 3))
    starts = [Transform.translation(start.offset + nudge) for nudge in nudges]
    ascents = {name: partial(pair.align, metric) for name, metric in METRICS.items()}
    ascents[_LUNG_ONLY] = partial(_lung_only, pair)
    runs = {name: [timed(ascent, nudged) for nudged in starts] for name, ascent in ascents.items()}
    return runs | {"3D SIFT": [timed(_sift, pair)]}


def run(report: Report) -> None:
    errors, worst, volumes, seconds = defaultdict(list), defaultdict(list), defaultdict(list), defaultdict(float)
    for pair in map(load_pair, LANDMARK_CASES):
        for spacing_mm, _ in schedule(METRICS[DEFAULT]):  # built here, so that no method is charged for them
            level_pair(pair.baseline, pair.followup, spacing_mm)
        start = search_translation(pair.baseline, pair.followup, METRICS[DEFAULT])
        found = {
            "Lung centres alone": Transform.translation(pair.followup.lung_centre - pair.baseline.lung_centre),
            "Translation search alone": start,
        }
        for name, runs in _runs(pair, start).items():
            ranked = sorted((transform for transform, _ in runs), key=pair.error)
            found[name] = ranked[len(ranked) // 2]
            worst[name].append(pair.error(ranked[-1]))
            seconds[name] += float(np.mean([spent for _, spent in runs]))
        for name, transform in (found | {_BEST: pair.landmark_affine}).items():
            errors[name].append(pair.errors(transform))
            volumes[name].append(float(np.linalg.det(transform.matrix)))

    report.table(
        f"Landmark error of the affine in mm, mean ± SD. The median of {_STARTS} ascents, "
        f"which start within {_NUDGE_MM:g} mm an axis of the translation search's answer.",
        ["Method", *LANDMARK_CASES, "Time / MI's"],
        [
            [
                name,
                *(f"{case.mean():.2f} ± {case.std(ddof=1):.1f}" for case in cases),
                seconds[name] / seconds["MI"] if name in seconds else "",
            ]
            for name, cases in errors.items()
        ],
    )
    report.table(
        "Mean landmark error in mm of the worst ascent.",
        ["Method", *LANDMARK_CASES],
        [[name, *worst[name]] for name in METRICS],
    )
    report.table(
        "Volume after over volume before, under the affine.",
        ["Method", *LANDMARK_CASES],
        [[name, *volumes[name]] for name in (_BEST, DEFAULT, PRINTED, _LUNG_ONLY)],
    )
