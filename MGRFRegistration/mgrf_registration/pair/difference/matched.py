"""Both scans on one baseline grid, equally sharp, and with the same density of lung."""

from dataclasses import dataclass, replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.pyramid import nearest_on, regrid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.difference.sharpness import equally_sharp

SPACING_MM = 2.0
SOFT_TISSUE_HU = 30.0
_WARPED_FROM_MM = 1.5  # finer than the grid, or interpolation would blur some places more than others
_BLUR_MM = 0.8
_STIFF_SIGMA_MM = 10.0
_BREATH_GRID_MM, _BREATH_SIGMA_MM = 6.0, 14.0
_EXPANSION_LIMITS = (0.4, 2.5)
_AERATED_BELOW_HU = -500
_LESION_HU = 60  # a difference beyond this, breathing aside, does not count towards the lung's density


@dataclass(frozen=True, eq=False)
class MatchedPair:
    baseline: Array  # HU, cut off at soft tissue: bone and contrast agent are no change in the lung
    followup: Array
    lungs: Array  # the baseline's
    either_lungs: Array  # a mass on the pleura is outside the lungs of the scan that has it
    scanned: Array  # twice
    grid: Grid
    expansion: Volume  # of the lung, as follow-up over baseline volume
    transform: Transform  # that the follow-up was warped by


def match_pair(baseline: PreparedChest, followup: PreparedChest, transform: Transform) -> MatchedPair:
    grid = baseline.image.grid.with_spacing(SPACING_MM)
    grids = (grid, followup.image.grid.with_spacing(_WARPED_FROM_MM))
    fixed, moving = parallel_map(lambda job: _softened(*job), zip((baseline, followup), grids, strict=True))
    transform = _stiffened(transform)
    warped = resample(moving, grid, transform, fill=np.nan).array

    # 0 not scanned, 1 scanned, 2 lung
    parts = followup.lungs.with_array(followup.scanned.array * (1 + followup.lungs.array.astype(np.uint8)))
    coarse = grid.with_spacing(2 * SPACING_MM)
    there = nearest_on(resample(parts, coarse, transform, fill=0, dtype=np.uint8, nearest=True), grid)
    scanned = (there > 0) & np.isfinite(warped) & nearest_on(baseline.scanned, grid)
    lungs = regrid(baseline.lungs, grid).array > 0.5
    warped = np.where(scanned, warped, fixed.array)

    inner = erode(lungs & (there == 2) & scanned, 1)
    first, second, _ = equally_sharp(fixed.array, warped, inner)
    second = second - scanned * _breathing(first, second, inner, grid)
    lattice = grid.with_spacing(_BREATH_GRID_MM)
    expansion = Volume(np.clip(transform.jacobian_on(lattice), *_EXPANSION_LIMITS), lattice)
    return MatchedPair(first, second, lungs, lungs | (there == 2), scanned, grid, expansion, transform)


def _stiffened(transform: Transform) -> Transform:
    """Without its finest bends, by which a spline squeezes a grown nodule back to its old size."""
    if transform.spline is None:
        return transform
    knots, coefficients = transform.spline.knots, transform.spline.coefficients
    sigma = _STIFF_SIGMA_MM / float(knots.spacing.mean())
    broad = smooth(coefficients, sigma)
    broad += smooth(coefficients - broad, sigma)  # gives back what the first blur took of the broad bends
    return replace(transform, spline=replace(transform.spline, coefficients=broad))


def _softened(chest: PreparedChest, grid: Grid) -> Volume:
    image = chest.image.with_array(np.minimum(chest.image.array, SOFT_TISSUE_HU))
    return regrid(image, grid, _BLUR_MM / float(grid.spacing[0]), sharp=True)


def _breathing(first: Array, second: Array, lungs: Array, grid: Grid) -> Array:
    """What the depth of the breath adds to `second`: most to aerated lung, and nothing to soft tissue."""
    coarse = grid.with_spacing(_BREATH_GRID_MM)
    air, difference = SOFT_TISSUE_HU - second, second - first
    counted, gain = lungs & (np.maximum(first, second) < _AERATED_BELOW_HU), np.zeros_like(air)
    for is_rough in (True, False):
        weights = counted if is_rough else counted & (np.abs(difference - gain * air) < _LESION_HU)
        sums = [regrid(Volume(values * weights, grid), coarse).array for values in (difference, air)]
        added, total = smooth(np.stack(sums), _BREATH_SIGMA_MM / _BREATH_GRID_MM)
        gain = regrid(Volume(added / (total + 1e-3), coarse), grid).array
    return gain * air
