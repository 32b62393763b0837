"""The affine stage: a translation search, then coarse to fine ascent."""

import numpy as np

from mgrf_registration.alignment.affine.fit import fit_affine
from mgrf_registration.alignment.affine.translation import best_overlap, best_translation
from mgrf_registration.alignment.pull import Pull
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.monitor import Monitor
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.chest.overlap import LEAST_VOXELS, seen_in_both
from mgrf_registration.chest.prepared import STANDARD_MM, PreparedChest, levels_of
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.similarity.agreement import agreement_of, detail_pair
from mgrf_registration.similarity.comparison import Measure, some_of
from mgrf_registration.similarity.metrics import Metric

SEARCH_MM = 8.0
VOXELS = 40_000  # compared at each level: ample for twelve parameters
_PARTIAL_FROM_CUT_SHARE = 0.08  # of the lungs' surface: half a lung has about twice that, clipped tips less
# The deepest breaths of the benchmark cases give 1.4 and 1.17.
MOST_LUNG_STRETCH, _UNEXPLAINED_VOLUME_RATIO = 1.45, 1.22
_GUIDE_STRENGTH_PER_MM = 0.02
_GUIDE_SLACK_MM = 5.0  # about what an affine misses by anyway
# On equal grids every voxel would meet a voxel centre at once, where interpolation leaves a false peak.
_FOLLOWUP_SPACING_RATIO = 0.9


def level_pair(
    baseline: PreparedChest, followup: PreparedChest, spacing_mm: float
) -> tuple[PyramidLevel, PyramidLevel]:
    """Both scans at one spacing. Coarse levels are blanked outside the lungs, so that outlines meet first."""
    if spacing_mm <= STANDARD_MM:
        return baseline.level(spacing_mm), followup.level(spacing_mm)
    return baseline.level(spacing_mm).blanked(), followup.level(spacing_mm * _FOLLOWUP_SPACING_RATIO).blanked()


def search_translation(baseline: PreparedChest, followup: PreparedChest, metric: Metric) -> Transform:
    levels = level_pair(baseline, followup, SEARCH_MM)
    if not metric.values_correspond:
        return best_translation(*(level.outline() for level in levels))
    return best_translation(*levels)


def schedule(metric: Metric) -> list[tuple[float, Measure]]:
    """The spacing and measure of each fit. The coarsest runs twice, since a large move changes what overlaps."""
    first, last = metric.first_affine, metric.last_affine
    return [(SEARCH_MM, first), (SEARCH_MM, first), (4.0, first), (4.0, last), (STANDARD_MM, last)]


def align_affine(
    baseline: PreparedChest,
    followup: PreparedChest,
    metric: Metric,
    monitor: Monitor,
    *,
    start: Transform | None = None,
    guides: tuple[Array, Array] | None = None,
) -> Transform:
    """The affine, climbing from `start` if given, else from the translation that the guides or the search find."""
    pull = Pull(*guides, strength=_GUIDE_STRENGTH_PER_MM, slack_mm=_GUIDE_SLACK_MM) if guides else None
    if start is None and guides:
        start = Transform.translation(np.median(guides[1] - guides[0], axis=0))
    transform, levels = start or search_translation(baseline, followup, metric), schedule(metric)
    for number, (spacing_mm, measure) in enumerate(levels):
        monitor.advance(number / len(levels))
        fixed, moving = level_pair(baseline, followup, spacing_mm)
        voxels = some_of(np.flatnonzero(fixed.lungs & seen_in_both(fixed, followup.scanned, transform)), VOXELS)
        if len(voxels) < LEAST_VOXELS:
            continue
        record = monitor.curve("affine", spacing_mm)
        transform = fit_affine(
            measure(fixed, moving, voxels),
            fixed.grid,
            moving.grid,
            transform,
            guides=pull,
            on_step=lambda _, value, record=record: record(value),  # type: ignore[misc]
        )
    return transform


def best_affine(
    baseline: PreparedChest,
    followup: PreparedChest,
    metric: Metric,
    monitor: Monitor,
    guides: tuple[Array, Array] | None = None,
) -> Transform:
    """The affine stage. If one scan holds much less of the lungs, one climb can go astray, so others are tried too."""
    found = align_affine(baseline, followup, metric, monitor, guides=guides)
    if guides or metric.is_for_comparison or not _is_in_doubt(baseline, followup, found):
        return found
    start, quiet = best_overlap(*levels_of(baseline, followup, SEARCH_MM)), Monitor(cancelled=monitor.cancelled)
    others = [start, align_affine(baseline, followup, metric, quiet, start=start)]
    if followup.lung_ml < baseline.lung_ml:
        # Lung that the follow-up lacks drags the affine. From the follow-up's side there is none.
        back = align_affine(followup, baseline, metric, Monitor(cancelled=monitor.cancelled), start=inverted(start))
        others.append(inverted(back))
    best = max((found, *others), key=lambda affine: _merit(baseline, followup, metric, affine))
    if best is not found:
        monitor.convergence[:] = quiet.convergence
    return best


def inverted(affine: Transform) -> Transform:
    return Transform(np.linalg.inv(affine.matrix), affine.inverse(np.zeros(3)))


def _is_in_doubt(baseline: PreparedChest, followup: PreparedChest, affine: Transform) -> bool:
    """Whether a scan cuts the lungs, or `affine` does not account for their volumes, or stretches them too far."""
    unexplained = abs(np.linalg.det(affine.matrix)) * baseline.lung_ml / followup.lung_ml
    return bool(
        max(baseline.cut_share, followup.cut_share) > _PARTIAL_FROM_CUT_SHARE
        or not 1 / _UNEXPLAINED_VOLUME_RATIO < unexplained < _UNEXPLAINED_VOLUME_RATIO
        or _stretches(affine).max() > np.log(MOST_LUNG_STRETCH)
    )


def _stretches(affine: Transform) -> Array:
    """The absolute logarithm of the stretch along each principal axis."""
    return np.abs(np.log(np.linalg.svd(affine.matrix, compute_uv=False) + 1e-9))


def _merit(baseline: PreparedChest, followup: PreparedChest, metric: Metric, affine: Transform) -> float:
    """How well outlines and vessels meet, less any stretch beyond what breathing gives."""
    pair = detail_pair(baseline, followup, affine, metric.values_correspond)
    excess = np.maximum(0, _stretches(affine) - np.log(MOST_LUNG_STRETCH)).sum()
    return float(pair.overlap + agreement_of(pair).mean - excess - (np.linalg.det(affine.matrix) <= 0))
