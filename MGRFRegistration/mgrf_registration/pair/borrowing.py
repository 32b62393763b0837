"""Aligning lung that is solid in one scan, with the outline that the other scan gives it.

Left alone, the outline passes would squeeze a whole lung into what is still aerated. That is right for an effusion or
a deep breath, and wrong for consolidation, so both readings are tried and the vessels decide.
"""

from dataclasses import replace

import numpy as np

from mgrf_registration.alignment.affine.stage import inverted
from mgrf_registration.alignment.bspline.passes import SplineFitter
from mgrf_registration.alignment.bspline.stage import RoughFit, rough_fit
from mgrf_registration.base.monitor import Monitor
from mgrf_registration.chest.clearing import cleared
from mgrf_registration.chest.lungs import filled
from mgrf_registration.chest.prepared import PreparedChest, prepare_chest
from mgrf_registration.chest.sharing import millilitres, sharing_of
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.pyramid import nearest_on
from mgrf_registration.geometry.resample import resample, sample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume

_LEAST_ML = 30  # smaller parts hardly move the outline passes
_NEAR_VOXELS, _AROUND_VOXELS = 2, 8  # of 4 mm
_SETTLED_CORRELATION = 0.4  # the deep breaths of the benchmark cases reach 0.55, simulated consolidation 0.35
_HANDICAP = 0.08  # what the edge of a cleared part costs the correlation around it
_SOLID_FROM_HU = -40  # too little air is left to show vessels


def best_rough_fit(fitter: SplineFitter, baseline: Volume, followup: Volume) -> RoughFit:
    """The rough fit of `fitter`, or a better one with borrowed lung. `baseline` and `followup` are the whole scans."""
    plain, affine = rough_fit(fitter), fitter.affine
    if fitter.metric.is_for_comparison:
        return plain
    sharing = sharing_of(fitter.baseline, fitter.followup, affine)
    unshared = sharing.unshared
    if millilitres(unshared) < _LEAST_ML or _is_settled(plain, unshared):
        return plain
    other = rough_fit(
        replace(
            fitter,
            baseline=_completed(fitter.baseline, baseline, fitter.followup, affine, "baseline"),
            followup=_completed(fitter.followup, followup, fitter.baseline, inverted(affine), "follow-up"),
            monitor=Monitor(cancelled=fitter.monitor.cancelled),
        )
    )
    around = dilate(unshared.array, _AROUND_VOXELS) & ~dilate(unshared.array, _NEAR_VOXELS) & sharing.first
    around_mask = Volume(around & sharing.second, sharing.grid)
    if _correlation(other, around_mask) < _correlation(plain, around_mask) - _HANDICAP:
        return plain
    curves = other.fitter.monitor.convergence
    fitter.monitor.convergence[-len(curves) :] = curves
    return replace(other, fitter=replace(other.fitter, monitor=fitter.monitor))


def _is_settled(fit: RoughFit, unshared: Volume) -> bool:
    """Whether `fit` has closed the gap that the affine left, with the vessels there in line, as for a deep breath."""
    near = dilate(unshared.array, _NEAR_VOXELS) & resample(fit.fitter.baseline.lungs, unshared.grid, dtype=bool).array
    if _correlation(fit, unshared.with_array(near)) < _SETTLED_CORRELATION:
        return False
    fitter = fit.fitter
    return millilitres(sharing_of(fitter.baseline, fitter.followup, fitter.whole(fit.vessels)).unshared) < _LEAST_ML


def _correlation(fit: RoughFit, where: Volume) -> float:
    points = where.grid.to_lps(np.argwhere(where.array))
    values = sample(Volume(fit.agreement.correlation, fit.agreement.grid), points)
    return float(values.sum() / max(1, len(values)))


def _completed(
    chest: PreparedChest, scan: Volume, other: PreparedChest, to_other: Transform, name: str
) -> PreparedChest:
    """`chest` with the thick lung that only `other` shows added to its own, and made to look aerated."""
    lacking = sharing_of(chest, other, to_other).only_second
    if not lacking.array.any():
        return chest
    grid = chest.lungs.grid
    near = resample(lacking.with_array(dilate(lacking.array, _NEAR_VOXELS)), grid, fill=0, dtype=bool).array
    theirs = resample(other.lungs, grid, to_other, fill=0, dtype=bool).array
    lungs = chest.lungs.with_array(filled(chest.lungs.array | (near & theirs), grid.spacing))
    whole = prepare_chest(scan, lungs, name)
    own = resample(chest.lungs, whole.lungs.grid, fill=0, dtype=bool).array
    borrowed = whole.lungs.array & ~own
    # Solid lung gives the outline, but is not compared: the motion there follows the lung around it.
    is_solid = smooth(nearest_on(whole.image, whole.lungs.grid) * borrowed, 2) > _SOLID_FROM_HU * smooth(borrowed, 2)
    scanned = whole.scanned.with_array(whole.scanned.array & ~(borrowed & is_solid))
    return cleared(replace(whole, borrowed=borrowed, scanned=scanned))


def as_scanned(chest: PreparedChest) -> PreparedChest:
    """`chest` with its solid lung counted as scanned again, for the verdict."""
    if chest.borrowed is None:
        return chest
    return replace(chest, scanned=chest.scanned.with_array(chest.scanned.array | chest.borrowed))
