"""Operators that act on one axis at a time, as matrix products."""

from collections.abc import Sequence

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks

_BAND_ROWS = 16
_LEAST_BANDED_COLUMNS = 64
_CACHED_ROWS = 1024  # so many stay in the cache from one band to the next


def apply_per_axis(array: Array, matrices: Sequence[Array]) -> Array:
    """Multiply the last three axes by one matrix [new length, old length] each."""
    steps = zip((_across_planes, _product, _along_rows), matrices, strict=True)
    # This order takes the fewest multiplications.
    for step, matrix in sorted(steps, key=lambda each: 1 / max(1, each[1].shape[1]) - 1 / max(1, len(each[1]))):
        array = step(matrix, array)
    return array


def _across_planes(matrix: Array, values: Array) -> Array:
    *lead, depth, height, width = values.shape
    return _product(matrix, values.reshape(*lead, depth, height * width)).reshape(*lead, len(matrix), height, width)


def _along_rows(matrix: Array, values: Array) -> Array:
    rows = values.reshape(-1, values.shape[-1])
    result = np.empty((len(rows), len(matrix)), np.result_type(matrix, values))
    bands = [(part, band, np.ascontiguousarray(matrix[part, band].T)) for part, band in _bands(matrix)]
    for block in chunks(len(rows), _CACHED_ROWS):
        for part, band, weights in bands:
            np.matmul(rows[block, band], weights, out=result[block, part])
    return result.reshape(*values.shape[:-1], len(matrix))


def _product(matrix: Array, values: Array) -> Array:
    result = np.empty((*values.shape[:-2], len(matrix), values.shape[-1]), np.result_type(matrix, values))
    for part, band in _bands(matrix):
        np.matmul(matrix[part, band], values[..., band, :], out=result[..., part, :])
    return result


def _bands(matrix: Array) -> list[tuple[slice, slice]]:
    """Blocks of rows, each with the columns it uses, so that a local operator costs no more than its reach."""
    if min(matrix.shape) < _LEAST_BANDED_COLUMNS:
        return [(slice(None), slice(None))]
    bands = []
    for first in range(0, len(matrix), _BAND_ROWS):
        used = np.flatnonzero(matrix[first : first + _BAND_ROWS].any(axis=0))
        bands.append((slice(first, first + _BAND_ROWS), slice(used[0], used[-1] + 1) if used.size else slice(1)))
    return bands


def gaussian_weights(positions: Array, length: int, sigma: float) -> Array:
    """A matrix that blurs `length` samples by `sigma` of them and interpolates linearly at `positions`."""
    samples = np.arange(length)
    distance = samples / max(sigma, 0.1)
    blur = (np.exp(-(np.minimum(distance, 5) ** 2) / 2) * (distance < 4))[np.abs(samples[:, None] - samples)]
    blur /= blur.sum(axis=1, keepdims=True)
    below, share = np.divmod(np.clip(positions, 0, length - 1), 1)
    low, high = blur[below.astype(int)], blur[np.minimum(below.astype(int) + 1, length - 1)]
    return (low + share[:, None] * (high - low)).astype(np.float32)


def cubic_weights(positions: Array, length: int) -> Array:
    """A matrix that interpolates `length` samples at `positions` with the Catmull-Rom cubic."""
    distance = np.abs(np.clip(positions, 0, length - 1)[:, None] - np.arange(length))
    near, far = (1.5 * distance - 2.5) * distance**2 + 1, (1 - distance) * np.minimum(distance - 2, 0) ** 2 / 2
    weights = np.where(distance < 1, near, far)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def smooth(array: Array, sigma: float) -> Array:
    """A Gaussian blur of the last three axes. On working grids this is several times faster than scipy's."""
    matrices = [gaussian_weights(np.arange(n), n, sigma) for n in array.shape[-3:]]
    return apply_per_axis(array.astype(np.float32, copy=False), matrices)
