"""What stands out from the lung round a point, on a cube whose size and voxels follow the expected radius."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.nodules.patch import CtScan, voxels_from
from mgrf_registration.nodules.pleura import depth_in_lung, nearest_lung

SOFT_TISSUE_HU = 30.0
_AIRY_BELOW_HU = -400.0
_CUBE_RADII, _PLEURA_BALL_RADII = 3.6, 5.5
_LEAST_CONTRAST_HU, _LEAST_HAZE_CONTRAST_HU = 170.0, 70.0
_VISIBLE_HAZE_HU = 60.0  # above the lung. Ground glass fades out, so half its peak would cut off its faint parts.
_NOISE_BLUR_MM = 0.4


@dataclass(frozen=True, eq=False)
class Opacity:
    grid: Grid
    lung: Array
    airy: Array  # less dense than half way from the lung to the cube's middle, or not scanned
    depth_mm: Array  # the distance from the pleura, negative beyond it
    hazy: bool

    @cached_property
    def mask(self) -> Array:
        """What is inside the pleura and not airy, with its cavities."""
        labels = ndimage.label(np.pad(self.airy | (self.depth_mm <= 0), 1, constant_values=True))[0]
        return np.asarray(labels[1:-1, 1:-1, 1:-1] != labels[0, 0, 0])

    @cached_property
    def thickness_mm(self) -> Array:
        """The distance to the edge of the mask."""
        return self.grid.spacing[0] * (ndimage.distance_transform_edt(self.mask) - 0.3)


def opacity_at(
    scan: CtScan, centre: Array, radius_mm: float, *, voxels_per_radius: float, hazy: bool, slack_mm: float = 0
) -> Opacity | None:
    """None if there is only lung, or no lung. A `hazy` opacity is ground glass, which vessels may run through."""
    pitch = radius_mm / voxels_per_radius
    cube = scan.cube(centre, round(_CUBE_RADII * voxels_per_radius), pitch)
    values, scanned = smooth(cube.array, _NOISE_BLUR_MM / pitch), _scanned(scan.grid, cube.grid)
    lung = nearest_lung((values < _AIRY_BELOW_HU) & scanned)
    depth = pitch * depth_in_lung(lung, _PLEURA_BALL_RADII * voxels_per_radius)
    distance = pitch * voxels_from(np.array(values.shape) // 2, values.shape)
    inside, off_wall = (depth > 0) & scanned, depth > scan.blur_mm
    surroundings = lung & off_wall & (distance > 1.5 * radius_mm)
    middle = inside & (distance <= 0.6 * radius_mm + slack_mm)
    if surroundings.mean() < 0.01 or not middle.any():
        return None

    if hazy:
        values = _haze(values, off_wall, pitch, radius_mm)
    lung_hu = float(np.median(values[surroundings]))
    peak = float(np.quantile(values[middle], 0.98 if slack_mm else 0.75))
    contrast = min(peak, SOFT_TISSUE_HU) - lung_hu
    if contrast < (_LEAST_HAZE_CONTRAST_HU if hazy else _LEAST_CONTRAST_HU):
        return None
    airy = values < lung_hu + min(contrast / 2, _VISIBLE_HAZE_HU if hazy else np.inf)
    return Opacity(cube.grid, lung, airy | ~scanned, depth, hazy)


def _haze(values: Array, off_wall: Array, pitch: float, radius_mm: float) -> Array:
    """A local mean that leaves out the wall, anything solid and the blur round it, and tones down fine vessels."""
    near_solid = smooth(values > _AIRY_BELOW_HU + 100, 0.8 / pitch) > 0.06
    weights = (off_wall & ~near_solid).astype(np.float32) + np.float32(1e-3)
    sigma = np.clip(0.2 * radius_mm, 0.7, 1.6) / pitch
    total = smooth(weights, sigma)
    values = np.minimum(values, _AIRY_BELOW_HU)
    values = np.minimum(values, smooth(values * weights, sigma) / total + 40)
    return smooth(values * weights, sigma) / total


def _scanned(scan: Grid, cube: Grid) -> Array:
    positions = cube.positions_along(scan)
    assert positions is not None
    k, j, i = (np.abs(at - (n - 1) / 2) <= n / 2 for at, n in zip(positions, scan.shape, strict=True))
    return k[:, None, None] & j[:, None] & i
