"""A slice warped by a thin-plate spline through a grid of control points. Everything is in pixels, [row, column]."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from scipy.interpolate import RBFInterpolator

from mgrf_registration.alignment.ascent import Objective, ascend
from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.interpolation import interpolate_with_gradient, is_inside
from mgrf_registration.similarity.comparison import Score

# From a flat mask of the reference pixels that land inside the floating image, to the score of their values there.
OverlapScore = Callable[[Array], Score]

_INVERSION_STEPS = 12


class ThinPlate:
    """A control point sits at the centre of each of `side` x `side` equal cells. `moves` [2, points] displace them."""

    def __init__(self, shape: tuple[int, int], side: int = 4) -> None:
        self.shape, self.pixels = shape, np.indices(shape, np.float32).reshape(2, -1)
        cell = np.array(shape)[:, None] / side
        self.controls = (np.indices((side, side)).reshape(2, -1) + 0.5) * cell - 0.5
        self.cells = np.ravel_multi_index(tuple((self.pixels // cell).astype(int)), (side, side))
        # The spline is linear in the moves, so one interpolation of the identity serves for all of them.
        spline = RBFInterpolator(self.controls.T, np.eye(side * side), kernel="thin_plate_spline")
        self.basis = np.ascontiguousarray(spline(self.pixels.T).T, np.float32)

    def displacement(self, moves: Array) -> Array:
        return moves.astype(np.float32) @ self.basis

    def floating_image(self, reference: Array, moves: Array) -> Array:
        """The image in which each reference pixel lies at its displaced place."""
        field, sources = self.displacement(moves).reshape(2, *self.shape), self.pixels
        for _ in range(_INVERSION_STEPS):
            sources = self.pixels - [ndimage.map_coordinates(part, sources, order=1, mode="nearest") for part in field]
        return ndimage.map_coordinates(reference, sources, float, mode="nearest").reshape(self.shape)

    def look_up(self, floating: Array, moves: Array) -> tuple[Array, Array, Array]:
        """For each reference pixel: the floating image's value, its gradient, and whether it lands inside."""
        volume = floating[None]
        indices = np.vstack([np.zeros_like(self.pixels[:1]), self.pixels + self.displacement(moves)])
        values, slopes = interpolate_with_gradient(volume, indices)
        return values, slopes[1:], is_inside(volume.shape, indices)

    def similarity(self, floating: Array, score_of: OverlapScore) -> Objective:
        def objective(moves: Array) -> tuple[float, Array]:
            values, slopes, inside = self.look_up(floating, moves)
            value_slopes = np.zeros_like(values)
            value, value_slopes[inside] = score_of(inside)(values[inside])
            return value, (slopes * value_slopes) @ self.basis.T

        return objective

    def fit(self, floating: Array, score_of: OverlapScore) -> Array:
        """The moves that the engine's optimiser reaches from a slight warp, always the same one.

        With none, all pixels would be interpolated alike, which leaves a false peak in the measures without a window.
        """
        return ascend(
            self.similarity(floating, score_of),
            np.random.default_rng(0).uniform(-1.5, 1.5, self.controls.shape),
            steps=100,
            length_of=lambda step: float(np.abs(step).max()),
            longest_step=2.0,
            tolerance=0.01,
        )
