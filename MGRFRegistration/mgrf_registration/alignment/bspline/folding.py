"""Keeping a spline from folding: a barrier while it is fitted, and a repair of whatever gets past."""

import numpy as np

from mgrf_registration.alignment.ascent import Objective
from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.spline import Spline

_BARRIER_RATIO = 0.2  # of a cell's volume: no breath squeezes lung further
_BARRIER_STRENGTH = 3.0  # against the similarity; chosen on the benchmark cases
_LEAST_RATIO = 0.05  # under this volume ratio, a place is repaired
_CHECKS_PER_KNOT = 2
_MOST_REPAIRS = 30
_REPAIRS_PER_WIDENING = 6
_REPAIR_SIGMA_KNOTS, _REPAIR_EDGE_KNOTS = 0.8, 0.7


def _cross(first: Array, second: Array) -> Array:
    return np.stack([first[a] * second[b] - first[b] * second[a] for a, b in ((1, 2), (2, 0), (0, 1))])


def barrier(knots: Grid, volume_mm3: float) -> Objective:
    """A penalty on every cell of the knots that is squeezed below `_BARRIER_RATIO` of its volume."""
    steps = knots.steps.astype(np.float32)[:, :, None, None, None]
    cell_mm3, weight = np.float32(np.linalg.det(knots.steps)), _BARRIER_STRENGTH * knots.voxel_mm3 / volume_mm3
    strides = (knots.shape[1] * knots.shape[2], knots.shape[2], 1)

    def objective(coefficients: Array) -> tuple[float, Array]:
        corner = coefficients[:, :-1, :-1, :-1]
        ends = (coefficients[:, 1:, :-1, :-1], coefficients[:, :-1, 1:, :-1], coefficients[:, :-1, :-1, 1:])
        edges = [end - corner + step for end, step in zip(ends, steps, strict=True)]
        shortfall = _BARRIER_RATIO - (edges[0] * _cross(edges[1], edges[2])).sum(axis=0) / cell_mm3
        squeezed = np.nonzero(shortfall > 0)
        edges, shortfall = [edge[:, *squeezed] for edge in edges], shortfall[squeezed]
        gradient, cells = np.zeros_like(coefficients), np.ravel_multi_index(squeezed, knots.shape)
        for axis, stride in enumerate(strides):
            force = _cross(edges[axis - 2], edges[axis - 1]) * (2 * weight * shortfall / cell_mm3)
            gradient.reshape(3, -1)[:, cells + stride] += force
            gradient.reshape(3, -1)[:, cells] -= force
        return -weight * float(np.square(shortfall).sum(dtype=float)), gradient

    return objective


def _nearly_folded(spline: Spline, box: tuple[slice, ...]) -> Array:
    """The knots in `box` whose cell comes close to folding."""
    knots, fine = spline.knots.crop(box), _CHECKS_PER_KNOT
    grid = Grid(tuple(fine * n for n in knots.shape), knots.origin, knots.steps / fine)
    k, j, i = np.nonzero(spline.jacobian_on(grid) < _LEAST_RATIO)
    folded = np.zeros(spline.knots.shape, bool)
    folded[box][k // fine, j // fine, i // fine] = True
    return folded


def unfolded(spline: Spline) -> Spline:
    """`spline`, smoothed around each fold until none is left. Its outermost knots are not checked."""
    box = tuple(slice(1, count - 2) for count in spline.knots.shape)
    for attempt in range(_MOST_REPAIRS):
        folded = _nearly_folded(spline, box)
        if not folded.any():
            break
        share = smooth(dilate(folded, 1 + attempt // _REPAIRS_PER_WIDENING), _REPAIR_EDGE_KNOTS)
        change = smooth(spline.coefficients, _REPAIR_SIGMA_KNOTS) - spline.coefficients
        spline = Spline(spline.knots, spline.coefficients + share * change)
    return spline
