"""Grey values as ranks among the lung's own, so that monotone differences between scans do not matter."""

import numpy as np

from mgrf_registration.base.arrays import Array

_TABLE_SIZE = 2048  # about half a Hounsfield unit per entry


def equalise(image: Array, reference: Array, greys: int) -> Array:
    """Continuous greys from 0 to `greys` - 1, by the cumulative distribution of the `reference` values.

    Rounding gives the discrete grey. Values that tie share the middle of their ranks.
    """
    low, high = float(reference.min()), float(reference.max())
    scale = (_TABLE_SIZE - 3) / max(high - low, 1e-6)

    def entries(values: Array) -> Array:
        return np.clip((values - low) * scale + 1.5, 0, _TABLE_SIZE - 1).astype(np.int16)

    counts = np.bincount(entries(reference).ravel(), minlength=_TABLE_SIZE)
    ranks = (np.cumsum(counts) - counts / 2) / reference.size
    return np.clip(ranks * greys - 0.5, 0, greys - 1).astype(np.float32).take(entries(image))
