"""Pairs of points that draw a transform towards them: the reader's guides, or matched keypoints."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.alignment.ascent import Objective
from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import cubic
from mgrf_registration.geometry.transform import Transform


@dataclass(frozen=True, eq=False)
class Pull:
    baseline_points: Array
    followup_points: Array
    strength: float  # per millimetre of each pair's distance
    slack_mm: float  # within this the pull fades, since no point is placed exactly

    def closeness(self, mapped: Array) -> tuple[float, Array]:
        """Higher as the mapped baseline points near their partners; with its gradient [n, 3]."""
        misses = self.followup_points - mapped
        distances = np.sqrt(np.square(misses).sum(axis=1, keepdims=True) + self.slack_mm**2)
        return -self.strength * float(distances.sum()), self.strength * misses / distances

    def on_spline(self, affine: Transform, knots: Grid) -> Objective:
        """`closeness` as a function of a spline's coefficients."""
        positions = knots.to_index(self.baseline_points)
        near = np.floor(positions).astype(int)[:, :, None] + np.arange(-1, 3)
        wk, wj, wi = np.moveaxis(cubic(positions[:, :, None] - near), 1, 0)
        k, j, i = np.moveaxis(near, 1, 0)
        weights = (wk[:, :, None, None] * wj[:, None, :, None] * wi[:, None, None, :]).reshape(-1, 64)
        supports = (k[:, :, None, None], j[:, None, :, None], i[:, None, None, :])
        flat = np.ravel_multi_index(supports, knots.shape, mode="clip").reshape(-1, 64)

        def objective(coefficients: Array) -> tuple[float, Array]:
            moved = np.einsum("anc,nc->na", coefficients.reshape(3, -1).take(flat, axis=1), weights)
            value, forces = self.closeness(affine(self.baseline_points + moved))
            gradient = [
                np.bincount(flat.ravel(), (weights * force[:, None]).ravel(), coefficients[0].size)
                for force in (forces @ affine.matrix).T
            ]
            return value, np.array(gradient, np.float32).reshape(coefficients.shape)

        return objective
