"""The one place where Slicer's RAS and [i, j, k] meet the engine's LPS and [k, j, i]."""

import numpy as np
from numpy.typing import ArrayLike

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid

_FLIP = np.array([-1.0, -1.0, 1.0])


def to_ras(lps: ArrayLike) -> Array:
    return np.asarray(lps, float) * _FLIP


def to_lps(ras: ArrayLike) -> Array:
    return to_ras(ras)


def grid_of(shape: tuple[int, ...], ijk_to_ras: Array) -> Grid:
    return Grid(tuple(shape), to_lps(ijk_to_ras[:3, 3]), to_lps(ijk_to_ras[:3, 2::-1].T))


def ijk_to_ras_of(grid: Grid) -> Array:
    return homogeneous(to_ras(grid.steps[::-1]).T, to_ras(grid.origin))


def ras_matrix_of(lps_matrix: Array, lps_offset: Array) -> Array:
    return homogeneous(lps_matrix * np.outer(_FLIP, _FLIP), to_ras(lps_offset))


def homogeneous(matrix: Array, offset: Array) -> Array:
    return np.vstack([np.column_stack([matrix, offset]), [0, 0, 0, 1]])
