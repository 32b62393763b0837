"""The landmark cases, ready for the affine stage, and the measures that the first paper compares on them."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.cases import load_case
from benchmarks.papers.rivals.sift import least_squares_affine
from mgrf_registration.alignment.affine.stage import align_affine
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.monitor import Monitor
from mgrf_registration.chest.prepared import PreparedChest, prepare_chest
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.comparison import Measure
from mgrf_registration.similarity.gibbs.anchored import anchored_gibbs
from mgrf_registration.similarity.metrics import BY_NAME, Metric


def alone(measure: Measure) -> Metric:
    """`measure` at every level of the affine stage."""
    return replace(BY_NAME["gibbs"], first_affine=measure, last_affine=measure)


DEFAULT, ANCHORED, PRINTED = "Gibbs, default", "Gibbs, anchored only", "Gibbs, as printed"
METRICS = {
    DEFAULT: BY_NAME["gibbs"],
    ANCHORED: alone(anchored_gibbs),
    PRINTED: BY_NAME["gibbs-published"],
    "MI": BY_NAME["mi"],
    "NMI": BY_NAME["nmi"],
    "Adaptive Parzen MI": BY_NAME["apw-mi"],
}


@dataclass(frozen=True, eq=False)
class Pair:
    baseline: PreparedChest
    followup: PreparedChest
    baseline_points: Array
    followup_points: Array

    def errors(self, transform: Transform) -> Array:
        return np.linalg.norm(transform(self.baseline_points) - self.followup_points, axis=1)

    def error(self, transform: Transform) -> float:
        return float(self.errors(transform).mean())

    @property
    def landmark_affine(self) -> Transform:
        return least_squares_affine(self.baseline_points, self.followup_points)

    def align(self, metric: Metric, start: Transform | None = None) -> Transform:
        return align_affine(self.baseline, self.followup, metric, Monitor(), start=start)


@cache
def load_pair(name: str) -> Pair:
    """With the engine's own lung masks."""
    case = load_case(name)
    assert case.baseline_points is not None
    assert case.followup_points is not None
    baseline, followup = (prepare_chest(read_scan(path).volume, None, name) for path in (case.baseline, case.followup))
    return Pair(baseline, followup, case.baseline_points, case.followup_points)


def repositioning(pair: Pair, degrees: float, mm: float, seed: int) -> Transform:
    """A turn of the follow-up about a random axis through its lungs, and a shift in a random direction."""
    axis, direction = (vector / np.linalg.norm(vector) for vector in np.random.default_rng(seed).normal(size=(2, 3)))
    matrix, centre = Rotation.from_rotvec(axis * degrees, degrees=True).as_matrix(), pair.followup_points.mean(axis=0)
    return Transform(matrix, centre - matrix @ centre + mm * direction)


def after(second: Transform, first: Transform) -> Transform:
    return Transform(second.matrix @ first.matrix, second(first.offset))
