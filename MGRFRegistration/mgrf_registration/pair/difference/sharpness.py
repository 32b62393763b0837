"""Blurs the sharper of two aligned images until both are equally sharp, since other kernels or slices are no change."""

import numpy as np
from scipy import special

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.separable import apply_per_axis

_ROUNDS = 3
_MOST_SAMPLES = 100_000
_LEAST_SAMPLES = 500
_MOST_VARIANCE = 4.0  # in squared voxels
_SETTLED_VARIANCE = 0.03


def blurred(image: Array, variances: Array) -> Array:
    """By the discrete Gaussian, whose variance along each axis is exact even when it is far under a squared voxel."""
    if not np.any(variances):
        return image
    matrices = []
    for length, variance in zip(image.shape, variances, strict=True):
        taps = special.ive(np.arange(length), variance)
        matrix = (taps * (taps > 1e-4))[np.abs(np.arange(length)[:, None] - np.arange(length))]
        matrices.append((matrix / matrix.sum(axis=1, keepdims=True)).astype(np.float32))
    return apply_per_axis(image, matrices)


def equally_sharp(first: Array, second: Array, region: Array) -> tuple[Array, Array, Array]:
    """Both images, and by how much the second was the blurrier along each axis, as a variance in squared voxels.

    Each axis is matched alone: a scan with thick slices may have the sharper kernel.
    """
    inner = np.zeros_like(region)
    inner[1:-1, 1:-1, 1:-1] = region[1:-1, 1:-1, 1:-1]
    voxels, excess, matched = np.flatnonzero(inner), np.zeros(3), (first, second)
    if len(voxels) >= _LEAST_SAMPLES:
        voxels = voxels[:: len(voxels) // _MOST_SAMPLES + 1]
        for _ in range(_ROUNDS):
            step = _excess_blur(*matched, voxels)
            if np.abs(step).max() < _SETTLED_VARIANCE:
                break
            excess = np.clip(excess + step, -_MOST_VARIANCE, _MOST_VARIANCE)
            matched = blurred(first, np.maximum(excess, 0)), blurred(second, np.maximum(-excess, 0))
    return *matched, excess


def _excess_blur(first: Array, second: Array, voxels: Array) -> Array:
    """A small blur adds half its variance times the second derivative, so the difference is regressed on those.

    They are taken of the mean image, which keeps misalignment from passing for blur.
    """
    a, b = first.reshape(-1), second.reshape(-1)
    strides, mean = (first.shape[1] * first.shape[2], first.shape[2], 1), (a[voxels] + b[voxels]) / 2
    bends = [sum(x[voxels + side] for x in (a, b) for side in (-step, step)) / 2 - 2 * mean for step in strides]
    terms = np.column_stack([*bends, mean, np.ones(len(voxels))])  # the last two stand for the depth of the breath
    return 2 * np.linalg.lstsq(terms, b[voxels] - a[voxels])[0][:3]
