"""One evaluation of adaptive Parzen MI over one of plain MI: value and gradient, as the engine's optimisers ask."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.papers.pairs import Pair, load_pair
from benchmarks.papers.report import Report, timed
from mgrf_registration.alignment.affine.fit import AffineProblem
from mgrf_registration.alignment.affine.stage import VOXELS, level_pair
from mgrf_registration.alignment.bspline.knots import carried_to, knots_over
from mgrf_registration.alignment.bspline.objective import SplineSimilarity
from mgrf_registration.similarity.comparison import Measure, some_of
from mgrf_registration.similarity.metrics import BY_NAME

CASES = ("spread", "sim-thin")  # the smallest lungs and the largest scan
_ROUNDS = 40
_SPLINE_VOXELS = 150_000
_KNOTS_IN_VOXELS = 4

Evaluation = Callable[[], object]


def _affine(pair: Pair, spacing_mm: float, measure: Measure) -> tuple[Evaluation, int]:
    fixed, moving = level_pair(pair.baseline, pair.followup, spacing_mm)
    voxels = some_of(np.flatnonzero(fixed.lungs), VOXELS)
    problem = AffineProblem(measure(fixed, moving, voxels), fixed.grid, moving.grid, pair.landmark_affine)
    return partial(problem, np.zeros((3, 4))), len(voxels)


def _spline(pair: Pair, spacing_mm: float, measure: Measure) -> tuple[Evaluation, int]:
    fixed, moving = pair.baseline.level(spacing_mm), pair.followup.level(spacing_mm)
    voxels = some_of(np.flatnonzero(fixed.lungs), _SPLINE_VOXELS)
    spline = carried_to(None, knots_over(fixed.grid, _KNOTS_IN_VOXELS * spacing_mm))
    comparison = measure(fixed, moving, voxels)
    similarity = SplineSimilarity(comparison, fixed.grid, moving.grid, pair.landmark_affine, spline.knots)
    return partial(similarity, spline.coefficients), len(voxels)


def run(report: Report) -> None:
    rows = []
    for case in CASES:
        for stage, set_up in (("affine", _affine), ("deformable", _spline)):
            for spacing_mm in (8.0, 4.0, 2.0):
                (adaptive, count), (plain, _) = (
                    set_up(load_pair(case), spacing_mm, BY_NAME[name].last_affine) for name in ("apw-mi", "mi")
                )
                # In turns, so that whatever else the machine does falls on both alike.
                seconds = np.median([(timed(adaptive)[1], timed(plain)[1]) for _ in range(_ROUNDS)], axis=0)
                rows.append([case, stage, f"{spacing_mm:g} mm", count, seconds[0] / seconds[1]])
    report.table(
        f"Median CPU time of {_ROUNDS} evaluations. The target is at most 1.3.",
        ["Case", "Stage", "Level", "Voxels", "apw-mi / mi"],
        rows,
    )
