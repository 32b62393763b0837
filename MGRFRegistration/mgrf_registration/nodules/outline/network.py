"""Runs the trained network in numpy. `training/` made its weights from LIDC-IDRI (CC BY 3.0)."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from mgrf_registration.base.arrays import Array
from mgrf_registration.nodules.outline.layers import CONVOLUTIONS, NEARNESS, forward

_WEIGHTS_FILE = Path(__file__).with_name("network.npz")
_BORDER_LOGIT = 0.2  # without it, simulated balls and a phantom's spheres read about 5 % small


def predict(hu: Array, seen: Array, sizes_mm: Array) -> tuple[Array, Array, Array]:
    """For cubes [n, k, j, i] of one nodule: each voxel's shares [n, k, j, i, 2] of the whole nodule and of its solid
    part, the chance [n] that there is a nodule, and the chances [n, 3] of ground glass, part-solid and solid.
    """
    log_sizes = np.log(sizes_mm, dtype=np.float32)
    outlines, classes = forward(_layer, _relu, _mean_over_scans, hu, seen, log_sizes, NEARNESS)
    return (
        special.expit(outlines + _BORDER_LOGIT),
        special.expit(classes[:, 0]),
        special.softmax(classes[:, 1:], axis=1),
    )


def predict_both_ways(hu: Array, seen: Array, sizes_mm: Array) -> tuple[Array, Array, Array]:
    """The mean of `predict` for the cubes and for their mirror images, which errs less than either."""
    axes = (1, 2, 3)
    shares, chances, textures = predict(hu, seen, sizes_mm)
    mirrored = predict(np.flip(hu, axes), np.flip(seen, axes), sizes_mm)
    return (shares + np.flip(mirrored[0], axes)) / 2, (chances + mirrored[1]) / 2, (textures + mirrored[2]) / 2


@cache
def _weights() -> dict[str, Array]:
    with np.load(_WEIGHTS_FILE) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def _relu(x: Array) -> Array:
    return np.maximum(x, 0, out=x)


def _mean_over_scans(x: Array) -> Array:
    return x.mean(axis=0, keepdims=True)


def _layer(name: str, x: Array) -> Array:
    weights = _weights()[name]
    if name in CONVOLUTIONS:
        result = np.stack([convolve(cube, weights) for cube in x])
    else:
        result = (x.reshape(-1, x.shape[-1]) @ weights).reshape(*x.shape[:-1], -1)
    result += _weights()[f"{name}_bias"]
    return result


def convolve(cube: Array, kernel: Array) -> Array:
    """`cube` [k, j, i, in] under `kernel` [3 x 3 x 3 x in, out], with zeros round it, as three matrix products."""
    side = len(cube)
    padded = np.zeros((side + 2,) * 3 + cube.shape[-1:], np.float32)
    padded[1:-1, 1:-1, 1:-1] = cube
    windows = sliding_window_view(padded, (3, 3), (1, 2)).transpose(0, 1, 2, 4, 5, 3)
    rows, planes = windows.reshape((side + 2) * side**2, -1), kernel.reshape(3, -1, kernel.shape[-1])
    total = rows[: side**3] @ planes[0]
    for k in (1, 2):
        total += rows[k * side**2 : k * side**2 + side**3] @ planes[k]
    return total.reshape(side, side, side, -1)
