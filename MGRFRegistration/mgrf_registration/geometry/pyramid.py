"""Coarser copies of a volume."""

from collections.abc import Callable

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.separable import apply_per_axis, cubic_weights, gaussian_weights
from mgrf_registration.geometry.volume import Volume

_VOXELS_PER_SLAB = 1 << 20
_ROUNDS_UP_BY = 0.3  # less than a half, since a block that is too large loses detail for good


def shrink(volume: Volume, spacing_mm: float, convert: Callable[[Array], Array] = np.asarray) -> Volume:
    """Float32 means of whole blocks of voxels, about `spacing_mm` wide.

    `convert` is applied first, a slab at a time, so that a full scan is never copied.
    """
    grid = volume.grid
    factors = np.clip(
        (spacing_mm / grid.spacing + _ROUNDS_UP_BY).astype(int), 1, np.maximum(1, np.array(grid.shape) // 2)
    )
    shape = np.array(grid.shape) // factors
    # What does not fill a block is dropped evenly from both ends.
    first = (np.array(grid.shape) - shape * factors) // 2
    source = volume.array[tuple(slice(a, b) for a, b in zip(first, first + shape * factors, strict=True))]
    result = np.empty(shape, np.float32)

    def shrink_slab(planes: slice) -> None:
        block = convert(source[planes.start * factors[0] : planes.stop * factors[0]]).astype(np.float32, copy=False)
        for axis, factor in enumerate(factors):
            parts = [block[(slice(None),) * axis + (slice(n, None, factor),)] for n in range(factor)]
            block = sum(parts[1:], parts[0])
        np.multiply(block, 1 / int(factors.prod()), out=result[planes])

    parallel_map(shrink_slab, chunks(shape[0], _VOXELS_PER_SLAB // int(factors[0] * source[0].size)))
    return Volume(result, Grid(result.shape, grid.to_lps(first + (factors - 1) / 2), grid.steps * factors[:, None]))


def regrid(volume: Volume, grid: Grid, blur: float = 0.5, *, sharp: bool = False) -> Volume:
    """`volume` on a grid with parallel axes, its blur raised to `blur` new voxels where those are larger.

    Where they are smaller, `sharp` interpolates with a cubic, which does not draw detail towards the slice centres.
    """
    positions = grid.positions_along(volume.grid)
    assert positions is not None
    sigmas = blur * np.sqrt(np.maximum(0, (grid.spacing / volume.grid.spacing) ** 2 - 1))
    matrices = [
        cubic_weights(at, length) if sharp and not sigma else gaussian_weights(at, length, sigma)
        for at, length, sigma in zip(positions, volume.grid.shape, sigmas, strict=True)
    ]
    return Volume(apply_per_axis(volume.array.astype(np.float32, copy=False), matrices), grid)


def nearest_on(volume: Volume, grid: Grid) -> Array:
    """The nearest voxels' values, on a grid with parallel axes."""
    positions = grid.positions_along(volume.grid)
    assert positions is not None
    k, j, i = (np.clip(np.rint(at), 0, n - 1).astype(int) for at, n in zip(positions, volume.grid.shape, strict=True))
    return volume.array[k[:, None], j].take(i, axis=2)
