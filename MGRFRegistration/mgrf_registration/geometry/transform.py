"""Mappings of LPS points: an affine, alone or after a spline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline

_INVERSE_TOLERANCE_MM = 1e-4
_INVERSE_STEPS = 60
_INVERSE_MOST_MISS_MM = 0.05  # far less than any voxel


@dataclass(frozen=True, eq=False, repr=False)
class Transform:
    """x -> matrix (x + spline(x)) + offset, which is ITK's composite of an affine and then a B-spline."""

    matrix: Array
    offset: Array
    spline: Spline | None = None

    @classmethod
    def translation(cls, offset: Array) -> Transform:
        return cls(np.eye(3), np.asarray(offset, float))

    @classmethod
    def identity(cls) -> Transform:
        return cls.translation(np.zeros(3))

    def __repr__(self) -> str:
        spline = f" after a B-spline with knots {self.spline.knots.spacing.min():.3g} mm apart" if self.spline else ""
        return f"<Transform: an affine{spline}>"

    @property
    def affine(self) -> Transform:
        return Transform(self.matrix, self.offset)

    def __call__(self, points: Array) -> Array:
        """Map points [..., 3]."""
        points = np.asarray(points, float)
        if self.spline:
            points = points + self.spline.displacement(points)
        return points @ self.matrix.T + self.offset

    def inverse(self, points: Array) -> Array:
        """The points that map to `points`; NaN where none is found, as can happen where the mapping folds.

        Newton steps are halved while they do not help.
        """
        targets = (np.asarray(points, float).reshape(-1, 3) - self.offset) @ np.linalg.inv(self.matrix).T
        if not self.spline:
            return targets.reshape(np.shape(points))
        found, damping = targets.copy(), np.ones((len(targets), 1))
        miss = self.spline.displacement(found)
        for _ in range(_INVERSE_STEPS):
            rows = np.flatnonzero(np.linalg.norm(miss, axis=1) > _INVERSE_TOLERANCE_MM)
            if not rows.size:
                break
            slope = np.eye(3) + self.spline.gradient(found[rows])
            trial = found[rows] - damping[rows] * np.linalg.solve(slope, miss[rows, :, None])[..., 0]
            trial_miss = trial + self.spline.displacement(trial) - targets[rows]
            better = np.linalg.norm(trial_miss, axis=1) < np.linalg.norm(miss[rows], axis=1)
            found[rows[better]], miss[rows[better]] = trial[better], trial_miss[better]
            damping[rows] = np.where(better[:, None], 1, damping[rows] / 2)
        found[np.linalg.norm(miss, axis=1) > _INVERSE_MOST_MISS_MM] = np.nan
        return found.reshape(np.shape(points))

    def jacobian_on(self, grid: Grid) -> Array:
        """Volume after over volume before, at every voxel of `grid`. Zero or less is a fold."""
        local = self.spline.jacobian_on(grid) if self.spline else np.ones(grid.shape, np.float32)
        return local * np.float32(np.linalg.det(self.matrix))

    def indices_on(self, grid: Grid, target: Grid) -> Array:
        """Where every voxel of `grid` lands, as float32 indices [3, k, j, i] of `target`."""
        per_mm = self.matrix.T @ target.index_per_mm
        first, per_voxel = target.to_index(self.affine(grid.origin)), grid.steps @ per_mm
        k, j, i = (per_voxel[axis][:, None] * np.arange(n) for axis, n in enumerate(grid.shape))
        plane = (j[:, :, None] + i[:, None, :]).astype(np.float32)
        indices = (k + first[:, None]).astype(np.float32)[:, :, None, None] + plane[:, None]
        if self.spline:
            spline = self.spline.near(grid)
            in_voxels = np.einsum("ab,akji->bkji", per_mm.astype(np.float32), spline.coefficients)
            indices += Spline(spline.knots, in_voxels).displacement_on(grid)
        return indices
