"""The inverse of a transform as a transform, for resampling whole volumes."""

import numpy as np
from scipy import ndimage

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform

_KNOTS_PER_FORWARD_KNOT = 2  # with 1, a deep breath comes back up to 1.7 mm off
_BORDER_KNOTS = 2  # the reach of a cubic spline


def inverse_on(transform: Transform, grid: Grid) -> Transform:
    """A spline through exact inverses on a lattice over `grid`, since solving for each voxel takes minutes."""
    matrix = np.linalg.inv(transform.matrix)
    affine = Transform(matrix, -matrix @ transform.offset)
    if transform.spline is None:
        return affine
    forward = transform.spline.knots
    lattice = grid.with_spacing(forward.spacing.min() / _KNOTS_PER_FORWARD_KNOT)
    shape = tuple(n + 2 * _BORDER_KNOTS for n in lattice.shape)
    lattice = Grid(shape, lattice.to_lps(np.full(3, -_BORDER_KNOTS)), lattice.steps)
    moved = lattice.box_around(transform.affine(forward.corners()), _BORDER_KNOTS * forward.spacing.max())
    knots = lattice.crop(moved)
    if not all(knots.shape):
        return affine
    points = knots.points()
    shifts = np.moveaxis(transform.affine(transform.inverse(points)) - points, -1, 0)
    if (missed := np.isnan(shifts[0])).any():  # at a fold, the nearest point that has an inverse stands in
        shifts = shifts[:, *ndimage.distance_transform_edt(missed, return_distances=False, return_indices=True)]
    coefficients = np.stack([ndimage.spline_filter(along, 3, np.float32) for along in shifts])
    return Transform(affine.matrix, affine.offset, Spline(knots, coefficients))
