"""What an image must be, and how large input may be."""

import math
from collections.abc import Sequence

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.geometry.grid import Grid

MOST_VOXELS = 2**31
MOST_TEXT_BYTES = 50_000_000


def check_voxel_count(shape: tuple[int, ...], name: str) -> None:
    if math.prod(shape) > MOST_VOXELS:
        size = " x ".join(map(str, shape[::-1]))
        raise InputError(f"{name} has {size} voxels. The limit is 2^31 ({MOST_VOXELS:,}): crop or resample it.")


def check_one_volume(size: Sequence[int], is_grey: bool, name: str) -> None:
    """`size` runs i, j, k and on."""
    if not is_grey:
        raise InputError(f"{name} is a colour, vector or 4D image: it has several values per voxel, and one is needed.")
    if (volumes := math.prod(size[3:])) > 1:
        raise InputError(f"{name} is a {len(size)}D image of {volumes} volumes. Give one 3D volume.")
    if len(size) < 3 or min(size[:3]) < 2:
        raise InputError(f"{name} is a single slice. Give a 3D scan, or the folder that holds all its DICOM files.")


def usable_grid(shape: tuple[int, ...], origin: Array, steps: Array, name: str) -> Grid:
    if not (np.isfinite(steps).all() and np.isfinite(origin).all()) or abs(np.linalg.det(steps)) < 1e-12:
        raise InputError(f"{name} has no usable geometry: its spacing, axes or origin are zero or not numbers.")
    return Grid(shape, origin, steps)
