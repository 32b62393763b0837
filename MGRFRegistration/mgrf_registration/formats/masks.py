"""From a mask as people store it to true and false."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.geometry.volume import Volume

_MOST_PROBABILITY = 1.5  # resampling overshoots 1
_LEAST_FLAT_SHARE = 0.4  # of a label's voxels match their neighbours; on a soft edge, few do
_LEAST_BACKGROUND_SHARE = 0.01
_MOST_LABELS = 32
_SAMPLE_STRIDE = 3


def binary_mask(mask: Volume, name: str = "The lung mask") -> Volume:
    """Labels count wherever they are not zero. A soft mask, such as probabilities or a resampled mask, is cut at half
    its height. Values that are not finite are outside."""
    if mask.array.dtype == bool:
        return mask
    if mask.array.dtype.kind == "u" and mask.array.max() <= 2:
        return mask.with_array(mask.array != 0)
    sample, *neighbours = (_finite(part) for part in _sample_with_neighbours(mask.array))
    if sample.sum(dtype=float) < 0:  # such as CT numbers kept inside the lungs only
        if np.mean(sample == 0) < _LEAST_BACKGROUND_SHARE:
            raise InputError(f"{name} is no mask: it is mostly negative, as a scan or logits are, and nowhere 0.")
        return mask.with_array((mask.array != 0) & np.isfinite(mask.array))
    inside = mask.array >= _level(sample, neighbours)
    return mask.with_array(inside & np.isfinite(mask.array) if mask.array.dtype.kind == "f" else inside)


def _sample_with_neighbours(array: Array) -> list[Array]:
    """A lattice of voxels, and the same lattice one voxel further along each axis."""
    shifts = np.vstack([np.zeros(3, int), np.eye(3, dtype=int)]) * (np.array(array.shape) > 1)
    ends = np.maximum(np.array(array.shape) - 1, 1)
    return [
        array[tuple(slice(s, s + end, _SAMPLE_STRIDE) for s, end in zip(shift, ends, strict=True))] for shift in shifts
    ]


def _finite(values: Array) -> Array:
    return np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)


def _level(sample: Array, neighbours: list[Array]) -> float:
    """The least value that is inside."""
    highest = float(sample.max())
    if highest <= _MOST_PROBABILITY:
        low_labels = _labels_below(0.5, sample, neighbours)
        return float(low_labels[0]) / 2 if low_labels.size else 0.5
    if highest <= _MOST_LABELS:  # soft masks reach 1, 100 or 255
        return 0.5
    half = float(np.median(sample[sample > highest / 2])) / 2
    # Rounding brings back the labels of a label map that was resampled as if it were a scan.
    return 0.5 if _labels_below(half, np.rint(sample), list(map(np.rint, neighbours))).size else half


def _labels_below(level: float, sample: Array, neighbours: list[Array]) -> Array:
    """The values between 0 and `level`, if they are labels: few, and each filling a region, unlike a soft edge."""
    is_low = (sample > 0) & (sample < level)
    values = np.unique(sample[is_low])
    if not 0 < values.size <= _MOST_LABELS or np.mean(sample <= 0) < _LEAST_BACKGROUND_SHARE:
        return values[:0]
    is_flat = np.all([neighbour[is_low] == sample[is_low] for neighbour in neighbours], axis=0)
    return values if is_flat.mean() >= _LEAST_FLAT_SHARE else values[:0]
