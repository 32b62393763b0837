"""A cubic B-spline displacement field, equal to ITK's and Slicer's."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.separable import apply_per_axis

_POINTS_PER_CHUNK = 8192
_VOXELS_PER_SLAB = 1 << 18


def cubic(distance: Array, *, derivative: bool = False) -> Array:
    """The cubic B-spline, or its slope, at `distance` knots from its centre."""
    outer, inner = np.maximum(0, 2 - np.abs(distance)), np.maximum(0, 1 - np.abs(distance))
    if derivative:
        return np.sign(distance) * (2 * inner**2 - outer**2 / 2)
    return (outer * outer * outer - 4 * inner * inner * inner) / 6


def basis(positions: Array, knot_count: int, *, derivative: bool = False) -> Array:
    """The weight of each knot at each position along one axis, [positions, knots]."""
    return cubic(positions[:, None] - np.arange(knot_count), derivative=derivative).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Spline:
    """`coefficients[axis, k, j, i]` are LPS millimetres at the knots. Beyond the knots they count as zero."""

    knots: Grid
    coefficients: Array

    def displacement(self, points: Array) -> Array:
        """At LPS points [..., 3]."""
        return self._at_points(points, None)

    def gradient(self, points: Array) -> Array:
        """d displacement[a] / d point[b] as [..., a, b]."""
        return np.stack([self._at_points(points, axis) for axis in range(3)], axis=-1) @ self.knots.index_per_mm.T

    def near(self, grid: Grid) -> Spline:
        """Only the knots that reach `grid`."""
        box = self.knots.box_around(grid.corners(), 2 * self.knots.spacing.max())
        part = Spline(self.knots.crop(box), self.coefficients[:, *box])
        return part if part.coefficients.size else self

    def displacement_on(self, grid: Grid, slope_axis: int | None = None) -> Array:
        """At every voxel of `grid`, [3, k, j, i]; or its slope per knot along one axis of the knots."""
        positions = grid.positions_along(self.knots)
        if positions is None:
            return np.moveaxis(self._at_points(grid.points(), slope_axis), -1, 0).astype(np.float32)
        matrices = [basis(positions[a], self.knots.shape[a], derivative=a == slope_axis) for a in range(3)]
        return apply_per_axis(self.coefficients.astype(np.float32, copy=False), matrices)

    def jacobian_on(self, grid: Grid) -> Array:
        """The volume ratio of x + displacement(x) at every voxel of `grid`."""
        steps = self.knots.steps.astype(np.float32)[:, :, None, None, None]

        def on_slab(planes: slice) -> Array:
            slab = grid.crop((planes, slice(None), slice(None)))
            near = self.near(slab)
            (a, b, c), (d, e, f), (g, h, i) = (near.displacement_on(slab, axis) + steps[axis] for axis in range(3))
            return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)

        slabs = chunks(grid.shape[0], _VOXELS_PER_SLAB // (grid.shape[1] * grid.shape[2]))
        return np.concatenate(parallel_map(on_slab, slabs)) / np.float32(np.linalg.det(self.knots.steps))

    @cached_property
    def _supports(self) -> Array:
        """For each cell, a view of the 4 x 4 x 4 coefficients that reach it, with a border of zeros."""
        padded = np.pad(np.moveaxis(self.coefficients, 0, -1).astype(float), [(4, 4)] * 3 + [(0, 0)])
        return np.lib.stride_tricks.sliding_window_view(padded, (4, 4, 4), axis=(0, 1, 2))

    def _at_points(self, points: Array, slope_axis: int | None) -> Array:
        indices = np.clip(self.knots.to_index(points).reshape(-1, 3), -3, np.array(self.knots.shape) + 1)
        result, supports = np.empty_like(indices), self._supports

        def evaluate(part: slice) -> None:
            first = np.floor(np.nan_to_num(indices[part])).astype(int) - 1
            distance = (indices[part] - first)[:, :, None] - np.arange(4)
            wk, wj, wi = (cubic(distance[:, axis], derivative=axis == slope_axis) for axis in range(3))
            weights = (wk[:, :, None, None] * wj[:, None, :, None] * wi[:, None, None, :]).reshape(-1, 64, 1)
            result[part] = (supports[tuple(first.T + 4)].reshape(-1, 3, 64) @ weights)[..., 0]

        parallel_map(evaluate, chunks(len(indices), _POINTS_PER_CHUNK))
        return result.reshape(np.shape(points))
