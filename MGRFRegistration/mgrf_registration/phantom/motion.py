"""What changes between the two scans: the pose on the couch and the depth of the breath."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from mgrf_registration.base.arrays import Array

_BUMPS = 10
_BUMP_WIDTH_MM = 38.0


@dataclass(frozen=True, eq=False)
class Motion:
    """In closed form, and not a B-spline, so that the registration cannot represent it exactly."""

    rotation: Array
    shift: Array
    breath_mm: float
    bump_centres: Array
    bump_heights: Array

    @classmethod
    def random(cls, rng: np.random.Generator, breath_mm: float) -> Motion:
        axis = rng.normal(size=3) * [1, 1, 2]
        rotation = Rotation.from_rotvec(axis / np.linalg.norm(axis) * rng.uniform(4, 6), degrees=True).as_matrix()
        shift = rng.uniform([5, 4, 8], [10, 9, 16]) * rng.choice([-1, 1], 3)
        centres = rng.uniform(-1, 1, (_BUMPS, 3)) * [100, 60, 90]
        return cls(rotation, shift, breath_mm, centres, rng.normal(0, 0.14 * abs(breath_mm), (_BUMPS, 3)))

    def _breathing(self, points: Array) -> Array:
        left, back, up = np.moveaxis(points, -1, 0)
        towards_base = 0.5 - 0.5 * np.tanh((up + 10) / 70)
        lift = towards_base * (1 + 0.35 * np.tanh(back / 60) + 0.15 * np.tanh(left / 50))
        field = self.breath_mm * np.stack([-0.16 * np.tanh(left / 90), 0.2 - 0.2 * np.tanh(back / 70), lift], axis=-1)
        squared = (points**2).sum(axis=-1)[..., None] - 2 * points @ self.bump_centres.T
        squared += (self.bump_centres**2).sum(axis=1)
        return field + np.exp(squared / (-2 * _BUMP_WIDTH_MM**2)) @ self.bump_heights

    def followup_to_baseline(self, points: Array) -> Array:
        unposed = (points - self.shift) @ self.rotation
        return unposed + self._breathing(unposed)

    def baseline_to_followup(self, points: Array) -> Array:
        points = unposed = np.asarray(points, float)
        for _ in range(200):
            miss = points - unposed - self._breathing(unposed)
            unposed = unposed + miss
            if np.abs(miss).max() < 1e-3:
                return unposed @ self.rotation.T + self.shift
        raise ValueError(f"A breath of {self.breath_mm} mm folds the simulated lungs.")
