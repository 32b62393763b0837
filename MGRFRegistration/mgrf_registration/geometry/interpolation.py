"""Trilinear interpolation and its exact gradient: the hot loop of every stage."""

import numpy as np

from mgrf_registration.base.arrays import Array


def _corners(array: Array, indices: Array) -> tuple[list[Array], Array]:
    """The eight neighbours of each position, k slowest, and its place in their cell. Edges repeat outwards."""
    depth, height, width = array.shape
    last = np.array(array.shape, np.float32)[:, None] - 1
    fractions = np.clip(indices, 0, last).astype(np.float32, copy=False)
    cells = np.minimum(np.floor(fractions), np.maximum(last - 1, 0))
    fractions -= cells
    k, j, i = cells.astype(np.int32)
    first = ((k * height + j) * width + i).astype(np.intp)
    dk, dj, di = height * width * (depth > 1), width * (height > 1), int(width > 1)
    flat = array.reshape(-1)
    shifts = (0, di, dj, dj + di, dk, dk + di, dk + dj, dk + dj + di)
    return [flat[shift:].take(first, mode="wrap").astype(np.float32, copy=False) for shift in shifts], fractions


def _blend(low: Array, high: Array, fraction: Array) -> Array:
    """Overwrites `low` with the blend, which it returns, and `high` with the slope."""
    high -= low
    low += high * fraction
    return low


def interpolate(array: Array, indices: Array) -> Array:
    """Values of a C-contiguous array at `indices` [3, n], as float32."""
    values, fractions = _corners(array, indices)
    for fraction in fractions[::-1]:
        values = [_blend(low, high, fraction) for low, high in zip(values[::2], values[1::2], strict=True)]
    return values[0]


def interpolate_with_gradient(array: Array, indices: Array) -> tuple[Array, Array]:
    """As `interpolate`, with the gradient [3, n] per voxel. Beyond an edge it is zero across that edge."""
    corners, (fk, fj, fi) = _corners(array, indices)
    rows = [_blend(low, high, fi) for low, high in zip(corners[::2], corners[1::2], strict=True)]
    along_i = _blend(_blend(corners[1], corners[3], fj), _blend(corners[5], corners[7], fj), fk)
    near, far = _blend(rows[0], rows[1], fj), _blend(rows[2], rows[3], fj)
    values = _blend(near, far, fk)
    gradient = np.stack([far, _blend(rows[1], rows[3], fk), along_i])
    gradient *= (indices >= 0) & (indices <= np.array(array.shape, np.float32)[:, None] - 1)
    return values, gradient


def is_inside(shape: tuple[int, ...], indices: Array) -> Array:
    """Whether each of `indices` [3, n] falls in a voxel of an array of this shape."""
    within = (indices >= -0.5) & (indices <= np.array(shape, np.float32)[:, None] - 0.5)
    return within[0] & within[1] & within[2]
