"""A volume's values at other places."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.interpolation import interpolate, is_inside
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume

POINTS_PER_CHUNK = 1 << 15
_VOXELS_PER_SLAB = 1 << 20


def _values_at(array: Array, indices: Array, fill: float | None, nearest: bool = False) -> Array:
    if nearest:
        values = array.take(np.ravel_multi_index(tuple(np.rint(indices).astype(np.intp)), array.shape, mode="clip"))
    else:
        values = interpolate(array, indices)
    if fill is not None:
        values[~is_inside(array.shape, indices)] = fill
    return values


def sample(volume: Volume, points: Array, *, fill: float | None = None) -> Array:
    """Trilinear values at LPS points [..., 3]. Outside the volume: `fill`, or the nearest edge if that is None."""
    indices = volume.grid.to_index(points).reshape(-1, 3).T
    return _values_at(np.ascontiguousarray(volume.array), indices, fill).reshape(np.shape(points)[:-1])


def resample(
    volume: Volume,
    grid: Grid,
    grid_to_volume: Transform | None = None,
    *,
    fill: float | None = None,
    dtype: type | np.dtype = np.float32,
    nearest: bool = False,
) -> Volume:
    """`volume` on `grid`, as `sample` gives it. An integer or bool `dtype` rounds, so bool resamples a mask.

    With `nearest`, each voxel takes the nearest value, as labels need.
    """
    transform, source = grid_to_volume or Transform.identity(), np.ascontiguousarray(volume.array)
    result = np.empty(grid.shape, dtype)

    def fill_slab(planes: slice) -> None:
        indices = transform.indices_on(grid.crop((planes, slice(None), slice(None))), volume.grid).reshape(3, -1)
        flat = result[planes].reshape(-1)
        for part in chunks(flat.size, POINTS_PER_CHUNK):
            values = _values_at(source, indices[:, part], fill, nearest)
            flat[part] = values if nearest or result.dtype.kind == "f" else np.rint(values)

    parallel_map(fill_slab, chunks(grid.shape[0], _VOXELS_PER_SLAB // (grid.shape[1] * grid.shape[2])))
    return Volume(result, grid)
