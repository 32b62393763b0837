"""CT numbers as single bytes: steps of 8 HU up to soft tissue, and coarser ones in bone."""

import numpy as np

from mgrf_registration.base.arrays import Array

_CODES, _HU = (0, 166, 247), (-1024, 304, 2000)


def encode_hu(hu: Array) -> Array:
    return np.rint(np.interp(hu, _HU, _CODES)).astype(np.uint8)


def decode_hu(codes: Array) -> Array:
    return np.interp(np.arange(256), _CODES, _HU).astype(np.float32)[codes]
