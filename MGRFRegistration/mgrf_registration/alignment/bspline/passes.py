"""One pass of the deformable stage: a spline fitted at one resolution."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mgrf_registration.alignment.ascent import Objective
from mgrf_registration.alignment.bspline.fit import fit_spline
from mgrf_registration.alignment.bspline.folding import barrier
from mgrf_registration.alignment.bspline.knots import carried_to, knots_over
from mgrf_registration.alignment.bspline.objective import SplineSimilarity
from mgrf_registration.alignment.pull import Pull
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.monitor import Monitor
from mgrf_registration.chest.overlap import LEAST_VOXELS, seen_in_both
from mgrf_registration.chest.prepared import Chest, levels_of
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.metrics import Metric

_BLANKED_FROM_MM = 5.0
_FINEST_PER_VOXEL = 0.75
_THIN_VOXEL_MM = 2.0
_GUIDE_WORTH_MM3 = 20_000  # of lung: a guide outweighs the image around it


@dataclass(frozen=True)
class Pass:
    spacing_mm: float
    knot_mm: float
    stiffness: float
    steps: int
    voxels: int


@dataclass(frozen=True)
class SplineFitter:
    baseline: Chest
    followup: Chest
    affine: Transform
    metric: Metric
    monitor: Monitor
    guides: tuple[Array, Array] | None = None

    @property
    def voxel_mm(self) -> float:
        return max(self.baseline.voxel_mm, self.followup.voxel_mm)

    @property
    def finest_mm(self) -> float:
        """Going much finer than the scans' own voxels only fits their noise."""
        return round(_FINEST_PER_VOXEL * self.voxel_mm, 1)

    def whole(self, spline: Spline | None) -> Transform:
        return replace(self.affine, spline=spline)

    def to_images(self, spline: Spline | None, step: Pass) -> Spline:
        spacing_mm = max(step.spacing_mm, self.finest_mm)
        fixed, moving = levels_of(self.baseline, self.followup, spacing_mm)
        if spacing_mm >= _BLANKED_FROM_MM:
            fixed, moving = fixed.blanked(), moving.blanked()
        voxels = np.flatnonzero(dilate(fixed.lungs, 1) & seen_in_both(fixed, self.followup.scanned, self.whole(spline)))
        spline = carried_to(spline, knots_over(self.baseline.image.grid, step.knot_mm))
        if len(voxels) < LEAST_VOXELS:
            return spline
        comparison = self.metric.spline(fixed, moving, voxels, step.voxels)
        # Large voxels hold less evidence per millilitre.
        stiffness = step.stiffness * max(1, self.voxel_mm / _THIN_VOXEL_MM) ** 1.5 / self.metric.spline_weight
        return self._fitted(
            spline,
            SplineSimilarity(comparison, fixed.grid, moving.grid, self.affine, spline.knots),
            replace(step, spacing_mm=spacing_mm, stiffness=stiffness),
            len(voxels) * fixed.grid.voxel_mm3,
            self.monitor.curve("deformable", spacing_mm),
        )

    def to_points(self, spline: Spline, points: Array, targets: Array, step: Pass) -> Spline:
        """The pull does not grow with distance, so a few wrong targets do little harm."""
        pull = Pull(points, targets, strength=0.3 / len(points), slack_mm=2.0).on_spline(self.affine, spline.knots)
        return self._fitted(spline, pull, step, 1000 * self.baseline.lung_ml, lambda _: self.monitor.check())

    def _fitted(
        self, spline: Spline, term: Objective, step: Pass, volume_mm3: float, on_step: Callable[[float], None]
    ) -> Spline:
        terms = [term, barrier(spline.knots, volume_mm3)]
        if self.guides:
            pull = Pull(*self.guides, strength=_GUIDE_WORTH_MM3 / volume_mm3, slack_mm=1.0)
            terms.append(pull.on_spline(self.affine, spline.knots))
        return fit_spline(
            terms,
            spline,
            stiffness=step.stiffness,
            volume_mm3=volume_mm3,
            voxel_mm=step.spacing_mm,
            steps=step.steps,
            on_step=on_step,
        )
