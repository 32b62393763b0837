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
from mgrf_registration.chest.prepared import PreparedChest, levels_of, noise_ceiling
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.metrics import Metric

# Chosen by landmark error on the benchmark cases.
_BLANKED_FROM_MM = 5.0  # coarser levels show nothing outside the lungs
_FINEST_PER_VOXEL = 0.75
_THIN_VOXEL_MM, _THICK_VOXEL_POWER = 2.0, 1.5  # stiffness grows by this power of the size of larger voxels
_COARSE_VOXEL_MM = 4.0  # larger voxels blur the pleura beyond the next voxel of a level
_NOISE_POWER = 3  # and by this power of one over the noise ceiling
_MATCH_STRENGTH_PER_MM, _MATCH_SLACK_MM = 0.3, 2.0
_GUIDE_SLACK_MM = 1.0  # about how well a point can be placed
_GUIDE_WORTH_MM3 = 20_000  # of lung: a guide outweighs the image around it


@dataclass(frozen=True, kw_only=True)
class Pass:
    spacing_mm: float  # of the pyramid level
    knot_mm: float
    stiffness: float  # the weight of bending against the similarity
    steps: int  # of the optimiser, at most
    voxels: int  # compared, at most


@dataclass(frozen=True)
class SplineFitter:
    baseline: PreparedChest
    followup: PreparedChest
    affine: Transform
    metric: Metric
    monitor: Monitor
    guides: tuple[Array, Array] | None = None

    @property
    def voxel_mm(self) -> float:
        return max(self.baseline.voxel_mm, self.followup.voxel_mm)

    @property
    def finest_mm(self) -> float:
        """The finest spacing worth fitting. Going much finer than the scans' own voxels only fits their noise."""
        return round(_FINEST_PER_VOXEL * self.voxel_mm, 1)

    def whole(self, spline: Spline | None) -> Transform:
        return replace(self.affine, spline=spline)

    def to_images(self, spline: Spline | None, step: Pass) -> Spline:
        """`spline` refitted to the two scans, on the knots and the pyramid level of `step`."""
        spacing_mm = max(step.spacing_mm, self.finest_mm)
        fixed, moving = levels_of(self.baseline, self.followup, spacing_mm)
        if spacing_mm >= _BLANKED_FROM_MM:
            fixed, moving = fixed.blanked(), moving.blanked()
        near_lungs = dilate(fixed.lungs, 2 if self.voxel_mm > max(spacing_mm, _COARSE_VOXEL_MM) else 1)
        voxels = np.flatnonzero(near_lungs & seen_in_both(fixed, self.followup.scanned, self.whole(spline)))
        spline = carried_to(spline, knots_over(self.baseline.image.grid, step.knot_mm))
        if len(voxels) < LEAST_VOXELS:
            return spline
        comparison = self.metric.spline(fixed, moving, voxels, step.voxels)
        # Large voxels hold less evidence per millilitre.
        thickness = max(1, self.voxel_mm / _THIN_VOXEL_MM) ** _THICK_VOXEL_POWER
        stiffness = step.stiffness * thickness / self.metric.spline_weight
        if spacing_mm < _BLANKED_FROM_MM:
            stiffness /= noise_ceiling(self.baseline, self.followup) ** _NOISE_POWER
        return self._fitted(
            spline,
            SplineSimilarity(comparison, fixed.grid, moving.grid, self.affine, spline.knots),
            replace(step, spacing_mm=spacing_mm, stiffness=stiffness),
            len(voxels) * fixed.grid.voxel_mm3,
            self.monitor.curve("deformable", spacing_mm),
        )

    def to_points(self, spline: Spline, points: Array, targets: Array, step: Pass) -> Spline:
        """`spline` refitted to take `points` to `targets`. The pull is constant, so a few wrong ones do little harm."""
        pull = Pull(points, targets, strength=_MATCH_STRENGTH_PER_MM / len(points), slack_mm=_MATCH_SLACK_MM)
        term = pull.on_spline(self.affine, spline.knots)
        return self._fitted(spline, term, step, 1000 * self.baseline.lung_ml, lambda _: self.monitor.check())

    def _fitted(
        self, spline: Spline, term: Objective, step: Pass, volume_mm3: float, on_step: Callable[[float], None]
    ) -> Spline:
        terms = [term, barrier(spline.knots, volume_mm3)]
        if self.guides:
            pull = Pull(*self.guides, strength=_GUIDE_WORTH_MM3 / volume_mm3, slack_mm=_GUIDE_SLACK_MM)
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
