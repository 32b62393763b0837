"""The robust difference of locally normalised scans, which ignores how lung density changes with breathing."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.similarity.comparison import Comparison, Score

# Chosen by landmark error on the benchmark cases.
_SIGMA_VOXELS, _LEAST_SIGMA_MM = 1.5, 5.0  # of the window for the local mean and deviation
_ROOT_GAIN = 20  # one unit of gain * sqrt(HU above black) is one HU in lung of -930
_FLOOR = 25.0  # in those units: the least deviation, so that noise in clear lung is not amplified
_SOFTNESS = 1.0  # the squared difference of detail beyond which the cost grows only linearly
_OUTLINE = 1.0  # the detail given to everything outside the lungs
_VESSELS_RESOLVED_MM = 3.0
_BLACK_HU = -1030  # just under the lowest value of a prepared chest
_EDGE_SIGMA_VOXELS = 0.7  # over which the lung's inside fades out


def detail(level: PyramidLevel, outline: float = 0) -> Array:
    """The level less its local mean, over its local deviation.

    Where vessels are resolved only the lung's inside counts, and the rest is zero: then the lung may slide along the
    chest wall, and dense dependent lung is not taken for the pleura. `outline` raises the outside to that value, so
    that the pleura still counts for something.
    """
    sigma = max(_SIGMA_VOXELS, _LEAST_SIGMA_MM / level.spacing_mm)
    # The root keeps faint vessels from being drowned by their bright neighbours.
    image = _ROOT_GAIN * np.sqrt(np.maximum(level.image - _BLACK_HU, 0))
    if level.spacing_mm > _VESSELS_RESOLVED_MM:
        image -= smooth(image, sigma)
        return image / np.sqrt(smooth(image * image, sigma) + _FLOOR**2)
    weight = smooth(erode(level.lungs, 1), _EDGE_SIGMA_VOXELS)
    per_weight = 1 / (smooth(weight, sigma) + 1e-3)
    image -= smooth(weight * image, sigma) * per_weight
    weight *= image
    weight /= np.sqrt(smooth(weight * image, sigma) * per_weight + _FLOOR**2)
    return weight + outline * smooth(1 - level.lung_share, 1.0) if outline else weight


def steepest(image: Array, voxels: Array, count: int) -> Array:
    """About `count` of `voxels`, drawn by the square of the slope there: flat places say nothing of position."""
    if len(voxels) <= count:
        return voxels
    flat, slope = image.reshape(-1), np.zeros(len(voxels), np.float32)
    for stride in np.array(image.strides) // image.itemsize:
        slope += np.square(flat.take(voxels + stride, mode="clip") - flat.take(voxels - stride, mode="clip"))
    chance = slope * np.float32(count / max(slope.sum(dtype=float), 1e-30))
    return voxels[np.random.default_rng(0).random(len(voxels), np.float32) <= chance]


def local_contrast(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array, count: int) -> Comparison:
    baseline_detail, followup_detail = parallel_map(lambda level: detail(level, _OUTLINE), (baseline, followup))
    voxels = steepest(baseline_detail, voxels, count)
    return Comparison(voxels, followup_detail, robust_difference(baseline_detail.take(voxels)))


def robust_difference(targets: Array) -> Score:
    """Minus the mean distance from `targets`: squared while it is small, and linear beyond."""

    def score(values: Array) -> tuple[float, Array]:
        difference = targets - values
        distance = np.sqrt(difference * difference + _SOFTNESS)
        difference /= distance * len(values)
        return -float(distance.mean(dtype=float)), difference

    return score
