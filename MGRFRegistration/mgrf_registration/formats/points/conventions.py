"""What three numbers in a landmark file may mean, and how a point's marks are written."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.geometry.grid import Grid

CONVENTIONS = {
    "lps": "LPS millimetres (DICOM, ITK, elastix)",
    "ras": "RAS millimetres (Slicer's display, NIfTI)",
    "voxel0": "Voxels i, j, k counted from 0 (Learn2Reg)",
    "voxel1": "Voxels i, j, k counted from 1 (DIR-Lab)",
}
# These stand in a point's description, which Slicer keeps in all its formats.
GUIDE_MARK = "[guide]"
BY_REGISTRATION_MARK = "[placed by the registration]"

_FLIP_RAS = np.array([-1, -1, 1])


def numbers_to_lps(numbers: Array, convention: str, grid: Grid | None) -> Array:
    if convention in ("lps", "ras"):
        return numbers * _FLIP_RAS if convention == "ras" else numbers
    return _voxel_grid(convention, grid).to_lps(numbers[..., ::-1] - (convention == "voxel1"))


def from_lps(points: Array, convention: str, grid: Grid | None) -> Array:
    if convention in ("lps", "ras"):
        return numbers_to_lps(points, convention, grid)
    return _voxel_grid(convention, grid).to_index(points)[..., ::-1] + (convention == "voxel1")


def _voxel_grid(convention: str, grid: Grid | None) -> Grid:
    if convention not in CONVENTIONS:
        raise InputError(f"There is no convention {convention!r}. Choose from: {', '.join(CONVENTIONS)}.")
    if grid is None:
        raise InputError(
            "Points in voxels need the scan that they belong to, with evenly spaced slices. Give them in mm."
        )
    return grid
