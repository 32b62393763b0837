"""Gradient ascent on the twelve parameters of an affine."""

from collections.abc import Callable

import numpy as np

from mgrf_registration.alignment.ascent import ascend
from mgrf_registration.alignment.pull import Pull
from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.interpolation import interpolate_with_gradient
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.comparison import Comparison

_MOST_CLIMBS = 4
_STEP_TOLERANCE_VOXELS = 1 / 200
_CLIMB_TOLERANCE_VOXELS = 1 / 20


class AffineProblem:
    """The similarity and its gradient as a function of twelve parameters [3, 4].

    They are scaled by the lungs' extent, so that a unit of any of them moves the lungs by about a millimetre.
    """

    def __init__(
        self, comparison: Comparison, baseline: Grid, followup: Grid, start: Transform, guides: Pull | None = None
    ) -> None:
        self._comparison, self._followup, self._start, self._guides = comparison, followup, start, guides
        points = baseline.to_lps(np.stack(np.unravel_index(comparison.voxels, baseline.shape), axis=1))
        self._centre = points.mean(axis=0)
        centred = points - self._centre
        variances, axes = np.linalg.eigh(np.einsum("na,nb->ab", centred, centred) / len(points))
        self._whiten = axes / np.sqrt(variances + baseline.spacing[0] ** 2) @ axes.T
        self._coordinates = np.vstack([self._whiten @ centred.T, np.ones(len(points))]).astype(np.float32, order="C")
        self._indices = followup.to_index(start(points)).T.astype(np.float32, order="C")

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        per_mm = self._followup.index_per_mm
        indices = self._indices + (per_mm.T @ parameters).astype(np.float32) @ self._coordinates
        values, slopes = interpolate_with_gradient(self._comparison.followup, indices)
        similarity, value_slopes = self._comparison.score(values)
        gradient = per_mm @ np.einsum("an,bn->ab", slopes * value_slopes, self._coordinates)
        if self._guides:
            points = self._guides.baseline_points
            closeness, forces = self._guides.closeness(self.transform(parameters)(points))
            similarity += closeness
            gradient += forces.T @ np.column_stack([(points - self._centre) @ self._whiten, np.ones(len(points))])
        return similarity, gradient

    def transform(self, parameters: Array) -> Transform:
        change = parameters[:, :3] @ self._whiten
        return Transform(self._start.matrix + change, self._start.offset + parameters[:, 3] - change @ self._centre)


def fit_affine(
    comparison: Comparison,
    baseline: Grid,
    followup: Grid,
    start: Transform,
    *,
    steps: int = 60,
    guides: Pull | None = None,
    on_step: Callable[[Transform, float], None] | None = None,
) -> Transform:
    problem, spacing = AffineProblem(comparison, baseline, followup, start, guides), float(baseline.spacing[0])
    parameters = np.zeros((3, 4))
    # A kink in the measure can shrink the steps far from the top, so climb afresh until that gets no further.
    for _ in range(_MOST_CLIMBS):
        before = parameters
        parameters = ascend(
            problem,
            before,
            steps=steps,
            length_of=lambda step: float(np.linalg.norm(step)),
            longest_step=spacing,
            tolerance=spacing * _STEP_TOLERANCE_VOXELS,
            on_step=(lambda position, value: on_step(problem.transform(position), value)) if on_step else None,
        )
        if np.linalg.norm(parameters - before) < spacing * _CLIMB_TOLERANCE_VOXELS:
            break
    return problem.transform(parameters)
