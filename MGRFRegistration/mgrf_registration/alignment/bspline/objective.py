"""A measure as a function of a B-spline's coefficients."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.interpolation import interpolate_with_gradient
from mgrf_registration.geometry.separable import apply_per_axis
from mgrf_registration.geometry.spline import basis
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.comparison import Comparison

_POINTS_PER_SLAB = 30_000


@dataclass(frozen=True, eq=False)
class _Slab:
    """The compared voxels of a few planes, and the spline's weights on the box that holds them."""

    part: slice
    knot_box: tuple[slice, ...]
    weights: list[Array]
    voxels: Array  # flat, in the box
    affine_indices: Array


class SplineSimilarity:
    """The similarity as a function of the coefficients [3, k, j, i], with its gradient."""

    def __init__(self, comparison: Comparison, baseline: Grid, followup: Grid, affine: Transform, knots: Grid) -> None:
        self._comparison = comparison
        self._voxels_per_mm = (affine.matrix.T @ followup.index_per_mm).astype(np.float32)
        positions = baseline.positions_along(knots)
        assert positions is not None
        weights = [basis(along, count) for along, count in zip(positions, knots.shape, strict=True)]
        to_followup = affine.indices_on(Grid((1, 1, 1), baseline.origin, baseline.steps), followup).reshape(3, 1)
        per_voxel = (baseline.steps @ self._voxels_per_mm).T.astype(np.float32)

        def slab(part: slice) -> _Slab:
            indices = np.array(np.unravel_index(comparison.voxels[part], baseline.shape))
            low, high = indices.min(axis=1), indices.max(axis=1) + 1
            rows = [matrix[a:b] for matrix, a, b in zip(weights, low, high, strict=True)]
            reached = [np.flatnonzero(matrix.any(axis=0)) for matrix in rows]
            box = tuple(slice(used[0], used[-1] + 1) for used in reached)
            return _Slab(
                part,
                (slice(None), *box),
                [np.ascontiguousarray(matrix[:, used]) for matrix, used in zip(rows, box, strict=True)],
                np.ravel_multi_index(tuple(indices - low[:, None]), tuple(high - low)),
                to_followup + per_voxel @ indices.astype(np.float32),
            )

        self._slabs = parallel_map(slab, chunks(len(comparison.voxels), _POINTS_PER_SLAB))

    def __call__(self, coefficients: Array) -> tuple[float, Array]:
        in_voxels = (self._voxels_per_mm.T @ coefficients.reshape(3, -1)).reshape(coefficients.shape)
        values = np.empty(len(self._comparison.voxels), np.float32)

        def look_up(slab: _Slab) -> Array:
            indices = apply_per_axis(in_voxels[slab.knot_box], slab.weights).reshape(3, -1).take(slab.voxels, axis=1)
            indices += slab.affine_indices
            values[slab.part], slopes = interpolate_with_gradient(self._comparison.followup, indices)
            return slopes

        def spread_back(item: tuple[_Slab, Array]) -> Array:
            slab, slopes = item
            slopes *= value_slopes[slab.part]
            forces = np.zeros((3, *(len(matrix) for matrix in slab.weights)), np.float32)
            for force, slope in zip(forces, slopes, strict=True):
                force.reshape(-1)[slab.voxels] = slope
            return apply_per_axis(forces, [matrix.T for matrix in slab.weights])

        all_slopes = parallel_map(look_up, self._slabs)
        similarity, value_slopes = self._comparison.score(values)
        gradient = np.zeros_like(coefficients)
        parts = parallel_map(spread_back, zip(self._slabs, all_slopes, strict=True))
        for slab, part in zip(self._slabs, parts, strict=True):
            gradient[slab.knot_box] += part
        return similarity, (self._voxels_per_mm @ gradient.reshape(3, -1)).reshape(coefficients.shape)
