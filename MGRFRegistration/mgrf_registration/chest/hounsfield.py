"""From values as stored to CT numbers."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume

LOWEST_HU = -1024
PADDING_BELOW_HU = -1400  # well under air, however noisy
_COMMON_OFFSETS = (0, 1024, 1000, 2048, 8192, 32768)
_SAMPLE_SIZE = 200_000


def sparse_values(array: Array) -> Array:
    """The finite values on a lattice that is enough for a histogram."""
    stride = max(1, round((array.size / _SAMPLE_SIZE) ** (1 / 3)))
    values = array[::stride, ::stride, ::stride].astype(np.float32).ravel()
    return values[np.isfinite(values)]


def hounsfield_offset(volume: Volume) -> float | None:
    """What to subtract from the values to get HU; None if no offset makes them air or lung, and soft tissue."""
    values = sparse_values(volume.array)

    def share(low: float, high: float) -> float:
        return np.count_nonzero((values >= low) & (values < high)) / max(1, values.size)

    for offset in _COMMON_OFFSETS:
        airy, soft = share(offset - 1100, offset - 500), share(offset - 200, offset + 200)
        if airy > 0.02 and soft > 0.02 and share(offset + 600, np.inf) < soft / 3:
            return float(offset)
    return None
