"""From a rough shape to an outline whose volume accounts for partial volume.

A voxel on the border is part nodule and part lung, in proportion to its value. Those parts add up to the true volume
whatever the slice thickness and the blur. The outline gives each slice that much area, on pixels finer than the scan's.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.separable import apply_per_axis
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.isolation import Shape
from mgrf_registration.nodules.opacity import SOFT_TISSUE_HU
from mgrf_registration.nodules.patch import CtScan

SOLID_FROM_HU = -300.0
_SCANNER_BLUR_MM = 0.55
_PIXELS_PER_RADIUS = 14
_SHARE_BANDS = (0.004, 0.03, 0.1, 0.25, 0.5, 0.75, 0.97)
_OUTLIER_SPREADS = 2.0
_LEAST_CONTRAST_HU = 50.0


@dataclass(frozen=True, eq=False)
class Segment:
    shape: Shape
    outline: Volume  # bool
    centre: Array
    density_hu: float  # of the nodule's own tissue, without partial volume
    lung_hu: float
    crowded: bool = False  # hard to tell from a vessel or the pleura

    @property
    def volume_mm3(self) -> float:
        return mask_mm3(self.outline)


def mask_mm3(mask: Volume) -> float:
    return int(np.count_nonzero(mask.array)) * mask.grid.voxel_mm3


def _as_scanned(mask: Volume, grid: Grid, blur_mm: float = _SCANNER_BLUR_MM) -> Array:
    """The share of each voxel of `grid` that a scanner would see `mask` fill."""
    positions, pitch = grid.positions_along(mask.grid), mask.grid.spacing[0]
    assert positions is not None
    matrices = []
    for centres, length, width in zip(positions, mask.grid.shape, grid.spacing, strict=True):
        offsets = (np.arange(length) - centres[:, None]) * pitch
        low, high = (special.ndtr((offsets + side * width / 2) / max(blur_mm, pitch / 2)) for side in (-1, 1))
        matrices.append(((high - low) * pitch / width).astype(np.float32))
    return apply_per_axis(mask.array.astype(np.float32), matrices)


def segment(scan: CtScan, shape: Shape) -> Segment | None:
    voxels = scan.around(shape.body.nonzero_corners(), 4 + float(scan.grid.spacing.max()) / 2)
    values, grid, body = voxels.array, voxels.grid, shape.body
    expected = _as_scanned(body, grid)
    vessels = ~shape.opacity.airy & ~dilate(body.array, 1)
    clear = _as_scanned(body.with_array(vessels | (shape.opacity.depth_mm < 0)), grid, 0.8) < 0.03
    surroundings = values[(expected < _SHARE_BANDS[0]) & (_as_scanned(body, grid, 2.0) > _SHARE_BANDS[0]) & clear]
    if len(surroundings) < 8:
        return None
    lung_hu = float(np.median(surroundings))
    density = _density(values, expected, lung_hu, shape)
    if density - lung_hu < _LEAST_CONTRAST_HU:
        return None
    shares = _shares((values - lung_hu) / (density - lung_hu), expected, clear)
    # Against the wall there is no border to blur: the cut is the outline.
    on_wall = np.clip(4 * _as_scanned(body.with_array(shape.opacity.depth_mm < 0), grid), 0, 1)
    shares += on_wall * (expected - shares)
    outline = _outline(voxels.with_array(shares), expected, shape.radius_mm)
    if not outline.array.any():
        return None
    centre = grid.to_lps(np.array(ndimage.center_of_mass(np.clip(shares, 0, 1) * (expected > 0.05))))
    return Segment(shape, outline, centre, density, lung_hu)


def _density(values: Array, expected: Array, lung_hu: float, shape: Shape) -> float:
    interior = expected > 0.995
    if np.count_nonzero(interior) > 30:
        # Ground glass is uneven, and it is its outer layer that border voxels mix with lung.
        return float(np.median(values[interior & ~erode(interior, 2) if shape.opacity.hazy else interior]))
    # No voxel is wholly nodule. Undo the dilution roughly; if that leaves it solid, soft tissue is the better estimate.
    inner = expected > 0.85 * expected.max()
    undiluted = lung_hu + float((values[inner] - lung_hu).sum() / expected[inner].sum())
    return max(SOFT_TISSUE_HU, float(np.median(values[inner]))) if undiluted > SOLID_FROM_HU else undiluted


def _shares(measured: Array, expected: Array, clear: Array) -> Array:
    """Each border voxel's measured share, held near that of its peers: a vessel or the wall adds to only a few."""
    bands = np.digitize(expected, _SHARE_BANDS)
    shares = np.where(bands == len(_SHARE_BANDS), expected, 0)
    for band in range(1, len(_SHARE_BANDS)):
        members = bands == band
        excess, trusted = (measured - expected)[members], clear[members]
        typical, limit = 0.0, 0.0
        if trusted.any():
            low, typical = np.quantile(excess[trusted], [0.16, 0.5])
            limit = _OUTLIER_SPREADS * (typical - low)
        held = np.clip(excess, typical - limit, typical + limit)
        shares[members] = expected[members] + np.where(trusted, held, typical)
    return shares


def _outline(shares: Volume, expected: Array, radius_mm: float) -> Volume:
    grid = shares.grid
    factors = np.ceil(grid.spacing * _PIXELS_PER_RADIUS / radius_mm).astype(int)
    factors[0] = 1
    first = grid.to_lps((1 / factors - 1) / 2)
    fine = Grid(tuple((grid.shape * factors).tolist()), first, grid.steps / factors[:, None])
    # Smoothed in proportion, or the stub of a vessel would set a mass's long diameter.
    blended = ndimage.gaussian_filter(
        shares.array + expected, (0, *np.maximum(0.6, 0.11 * radius_mm / grid.spacing[1:]))
    )
    likeness = regrid(shares.with_array(blended), fine).array.reshape(len(expected), -1)
    areas = np.maximum(shares.array.sum(axis=(1, 2)), 0)
    # A slice that holds only a faint blur gets no outline: its part goes to the others.
    shown = np.where(areas > 0.04 * areas.max(), areas, 0)
    counts = np.rint(shown * shares.array.sum() / max(shown.sum(), 1e-9) * factors.prod()).astype(int)
    outline = np.zeros(likeness.shape, bool)
    for plane, likely, count in zip(outline, likeness, counts, strict=True):
        if count > 0:
            plane[np.argpartition(-likely, min(count, len(likely)) - 1)[:count]] = True
    return Volume(outline.reshape(fine.shape), fine)
