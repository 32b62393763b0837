"""The deformable stage: a B-spline from coarse to fine, with a discrete search wherever it gets stuck."""

from dataclasses import dataclass, replace

import numpy as np

from mgrf_registration.alignment.bspline.block_search import search_shifts
from mgrf_registration.alignment.bspline.fit import median_curvature
from mgrf_registration.alignment.bspline.folding import unfolded
from mgrf_registration.alignment.bspline.knots import faded_out
from mgrf_registration.alignment.bspline.passes import Pass, SplineFitter
from mgrf_registration.chest.prepared import noise_ceiling
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.agreement import (
    DOUBTFUL_CORRELATION,
    LEVEL_MM,
    Agreement,
    DetailPair,
    agreement_of,
    detail_pair,
)

# All of these were chosen by landmark error on the benchmark cases.
_OUTLINE_PASSES = (
    Pass(spacing_mm=11, knot_mm=48, stiffness=100, steps=20, voxels=50_000),
    Pass(spacing_mm=8, knot_mm=32, stiffness=100, steps=20, voxels=50_000),
    Pass(spacing_mm=5.5, knot_mm=22, stiffness=100, steps=20, voxels=50_000),
)
_VESSEL_PASSES = (
    Pass(spacing_mm=4, knot_mm=16, stiffness=50, steps=20, voxels=80_000),
    Pass(spacing_mm=LEVEL_MM, knot_mm=12, stiffness=15, steps=20, voxels=120_000),
)
_MATCHES_PASS = Pass(spacing_mm=8, knot_mm=12, stiffness=15, steps=30, voxels=0)
_FINE_PASSES = (
    Pass(spacing_mm=2, knot_mm=9, stiffness=12, steps=25, voxels=200_000),
    Pass(spacing_mm=1.5, knot_mm=7, stiffness=12, steps=15, voxels=400_000),
)

_TYPICAL_CURVATURE = 0.016  # per millimetre
_STIFFNESS_RANGE = (0.25, 4.0)  # times a fine pass's own
_SEARCHED_BELOW_CORRELATION = 0.5
_LEAST_DOUBTFUL_ML = 15  # to start a search
_FAR_PERCENTILE, _FAR_VOXELS = 99, 2
_MOST_SEARCHES = 3
_LEAST_GAIN = 0.015  # in mean correlation, to search again
_SAME_SPACING = 0.9  # a pass within this share of the finest spacing is the last


@dataclass(frozen=True, eq=False)
class RoughFit:
    fitter: SplineFitter
    outlines: Spline  # aligns the lungs' outlines
    vessels: Spline  # goes on to align the larger vessels
    agreement: Agreement  # under `vessels`


def rough_fit(fitter: SplineFitter) -> RoughFit:
    splines: list[Spline] = []
    for number, step in enumerate((*_OUTLINE_PASSES, *_VESSEL_PASSES)):
        fitter.monitor.advance(0.05 * number)
        splines.append(fitter.to_images(splines[-1] if splines else None, step))
    return RoughFit(fitter, splines[len(_OUTLINE_PASSES) - 1], splines[-1], agreement_of(_details(fitter, splines[-1])))


def refine_spline(rough: RoughFit) -> Transform:
    """The whole mapping, after the discrete search and the fine passes."""
    fitter, spline = rough.fitter, _searched(rough) if _moves_far(rough) else rough.vessels
    compared = Volume(rough.agreement.judged, rough.agreement.grid)
    for number, step in enumerate(_FINE_PASSES):
        fitter.monitor.advance(0.6 + 0.15 * number)
        spline = fitter.to_images(spline, replace(step, stiffness=step.stiffness * _stiffening(spline, compared)))
        if fitter.finest_mm > _SAME_SPACING * step.spacing_mm:
            break
    return fitter.whole(faded_out(unfolded(spline)))


def _details(fitter: SplineFitter, spline: Spline) -> DetailPair:
    return detail_pair(fitter.baseline, fitter.followup, fitter.whole(spline), fitter.metric.values_correspond)


def _moves_far(rough: RoughFit) -> bool:
    """Whether the motion is large for the scans' voxels. Less than that needs no search."""
    moves_mm = np.linalg.norm(rough.vessels.displacement_on(rough.agreement.grid)[:, rough.agreement.judged], axis=0)
    return bool(moves_mm.size and np.percentile(moves_mm, _FAR_PERCENTILE) > _FAR_VOXELS * rough.fitter.voxel_mm)


def _searched(rough: RoughFit) -> Spline:
    """The rough spline, improved by discrete searches where the vessels do not line up, for as long as that helps."""
    fitter, spline, agreement = rough.fitter, rough.vessels, rough.agreement
    ceiling = noise_ceiling(fitter.baseline, fitter.followup)
    # A wrong minimum bends the vessels out of shape, so the first search starts from before there was one.
    start, pair = rough.outlines, None
    for attempt in range(_MOST_SEARCHES):
        fitter.monitor.advance(0.3 + 0.3 * attempt / _MOST_SEARCHES)
        doubtful_ml = agreement.below(DOUBTFUL_CORRELATION * ceiling).sum() * agreement.grid.voxel_mm3 / 1000
        if doubtful_ml < _LEAST_DOUBTFUL_ML:
            break
        doubtful = Volume(agreement.below(_SEARCHED_BELOW_CORRELATION * ceiling, 0), agreement.grid)
        points, shifts, searched = search_shifts(pair or _details(fitter, start), doubtful)
        if not searched.any():
            break
        targets = np.where(searched[:, None], fitter.whole(start)(points + shifts), fitter.whole(spline)(points))
        start = fitter.to_images(fitter.to_points(spline, points, targets, _MATCHES_PASS), _VESSEL_PASSES[-1])
        pair = _details(fitter, start)
        found = agreement_of(pair)
        gain = found.mean - agreement.mean
        if gain > 0:
            spline, agreement = start, found
        if gain < _LEAST_GAIN:
            break
    return spline


def _stiffening(spline: Spline, lungs: Volume) -> float:
    """The factor on a fine pass's stiffness: high if the motion so far is smooth, so that noise does not bend it."""
    found = median_curvature(spline, lungs)
    return float(np.clip((_TYPICAL_CURVATURE / max(found, 1e-6)) ** 2, *_STIFFNESS_RANGE))
