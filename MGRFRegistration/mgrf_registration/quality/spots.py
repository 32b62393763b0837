"""Small misaligned spots, told from real change by fitting each again.

A dip in confidence the size of a nodule is as often a change in the lung as a misalignment. Only a misalignment is
mended by moving the follow-up, so each dip is refitted from the smooth motion around it.
"""

from dataclasses import replace

import numpy as np

from mgrf_registration.alignment.bspline.fit import fit_spline
from mgrf_registration.alignment.bspline.objective import SplineSimilarity
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.agreement import LEVEL_MM, WINDOW_MM, Agreement, DetailPair
from mgrf_registration.similarity.comparison import Comparison
from mgrf_registration.similarity.local_contrast import detail, robust_difference

# Chosen on sound benchmark results, where a refit gains at most 0.04, and on copies spoilt by bumps, where it gains 0.2
# to 0.8 and moves 3 to 6 mm.
_LEAST_GAIN, _LEAST_MENDED_CORRELATION, _LEAST_MOVE_MM = 0.17, 0.5, 2.5
_MOST_DIPS = 8
_DIP_BELOW_CONFIDENCE = 0.62
_LEAST_SUPPORT = 0.25
_APART_MM = 20
_REACH_MM = 24  # the radius that is refitted
_SMOOTH_MM = 15  # Gaussian sigma: leaves a quarter of a bump of sigma 10 mm
_STIFFNESS, _STEPS = 30, 12
_LEAST_VOXELS = 200


def misaligned_spot(
    pair: DetailPair, followup: PyramidLevel, transform: Transform, agreement: Agreement, confidence: Volume
) -> Array | None:
    """The baseline point of a dip in `confidence` that a refit mends, if there is one."""
    if transform.spline is None or not (dips := _dips(confidence, agreement)):
        return None
    moving = Volume(detail(followup), followup.grid)
    return next((dip for dip in dips if _is_mended(pair, moving, transform, dip)), None)


def _is_mended(pair: DetailPair, moving: Volume, transform: Transform, centre: Array) -> bool:
    assert transform.spline
    box = pair.grid.box_around(centre, _REACH_MM)
    grid, fixed, lungs = pair.grid.crop(box), pair.baseline[box], pair.baseline_lungs[box]
    distances = np.linalg.norm(grid.points() - centre, axis=-1)
    voxels = np.flatnonzero(lungs & (distances < _REACH_MM))
    if len(voxels) < _LEAST_VOXELS:
        return False
    found = transform.spline.near(pair.grid.crop(pair.grid.box_around(centre, _REACH_MM + _SMOOTH_MM)))
    start = Spline(found.knots, smooth(found.coefficients, _SMOOTH_MM / found.knots.spacing[0])).near(grid)
    comparison = Comparison(voxels, moving.array, robust_difference(fixed.take(voxels)))
    term = SplineSimilarity(comparison, grid, moving.grid, transform.affine, start.knots)
    mm3 = len(voxels) * grid.voxel_mm3
    refit = fit_spline([term], start, stiffness=_STIFFNESS, volume_mm3=mm3, voxel_mm=LEVEL_MM, steps=_STEPS)

    window = np.exp(-((distances / WINDOW_MM) ** 2) / 2) * lungs
    before, after = (
        _correlation(fixed, resample(moving, grid, replace(transform, spline=spline)).array, window)
        for spline in (found, refit)
    )
    moves = np.linalg.norm(refit.displacement_on(grid) - found.displacement_on(grid), axis=0)
    moved_mm = np.average(moves, weights=window)
    return bool(after > max(before + _LEAST_GAIN, _LEAST_MENDED_CORRELATION) and moved_mm > _LEAST_MOVE_MM)


def _dips(confidence: Volume, agreement: Agreement) -> list[Array]:
    """The least trusted places, worst first, and none near another."""
    low = agreement.judged & (agreement.support > _LEAST_SUPPORT) & (confidence.array < _DIP_BELOW_CONFIDENCE)
    points = confidence.grid.to_lps(np.argwhere(low))[np.argsort(confidence.array[low], kind="stable")]
    dips: list[Array] = []
    while len(points) and len(dips) < _MOST_DIPS:
        dips.append(points[0])
        points = points[np.linalg.norm(points - points[0], axis=1) > _APART_MM]
    return dips


def _correlation(first: Array, second: Array, weights: Array) -> float:
    shared, own, other = ((weights * values).sum() for values in (first * second, first * first, second * second))
    return float(shared / np.sqrt(own * other + 1e-10))
