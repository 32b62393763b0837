"""How large input may be."""

import math

from mgrf_registration.base.errors import InputError

MOST_VOXELS = 2**31
MOST_TEXT_BYTES = 50_000_000


def check_voxel_count(shape: tuple[int, ...], name: str) -> None:
    if math.prod(shape) > MOST_VOXELS:
        size = " x ".join(map(str, shape[::-1]))
        raise InputError(f"{name} has {size} voxels. The limit is 2^31 ({MOST_VOXELS:,}): crop or resample it.")
