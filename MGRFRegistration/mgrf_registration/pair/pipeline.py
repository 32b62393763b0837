"""Two scans in, a judged result out. The widget, the command line and the batch all come here."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mgrf_registration.alignment.affine.stage import best_affine
from mgrf_registration.alignment.bspline.passes import SplineFitter
from mgrf_registration.alignment.bspline.stage import refine_spline
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Monitor, Progress
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.clearing import cleared
from mgrf_registration.chest.prepared import STANDARD_MM, PreparedChest, levels_of, prepare_chest
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.borrowing import as_scanned, best_rough_fit
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import Settings
from mgrf_registration.quality.identity import with_header_checks
from mgrf_registration.quality.verdict import judge, judge_affine
from mgrf_registration.similarity.gibbs.anchored import field_of, learn_level
from mgrf_registration.similarity.metrics import BY_NAME


def prepare_scan(scan: Scan, mask: Volume | None, name: str) -> PreparedChest:
    """All the work that does not depend on the other scan."""
    return cleared(prepare_chest(scan.volume, mask, name))


def register_scans(
    baseline: Scan,
    followup: Scan,
    *,
    baseline_mask: Volume | None = None,
    followup_mask: Volume | None = None,
    settings: Settings | None = None,
    guides: tuple[Array, Array] | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
    on_affine: Callable[[Transform], None] | None = None,
    prepared: Sequence[PreparedChest] | None = None,
) -> Result:
    """See `mgrf_registration.register`. `prepared` holds both scans from `prepare_scan`, if that was already run."""
    settings, monitor = settings or Settings(), Monitor(progress, cancelled)
    metric, guides = BY_NAME[settings.metric], _checked_guides(guides, baseline, followup)

    with monitor.phase("lungs", "Finding the lungs", 0.15):
        inputs = [(baseline, baseline_mask, "baseline"), (followup, followup_mask, "follow-up")]
        fixed, moving = prepared or parallel_map(lambda arguments: prepare_scan(*arguments), inputs)
    with monitor.phase("affine", "Aligning the lungs as a whole", 0.3):
        standard, _ = levels_of(fixed, moving, STANDARD_MM)
        model = learn_level(standard, field_of(standard))
        transform = best_affine(fixed, moving, metric, monitor, guides)
    if on_affine:
        on_affine(transform)
    fitter, scans = SplineFitter(fixed, moving, transform, metric, monitor, guides), (baseline.volume, followup.volume)
    if settings.stage == "deformable":
        with monitor.phase("deformable", "Aligning the vessels", 0.9):
            rough = best_rough_fit(fitter, *scans)
            transform = refine_spline(rough)
    with monitor.phase("quality", "Checking the result", 1.0):
        if not transform.spline:
            rough = best_rough_fit(replace(fitter, monitor=Monitor(cancelled=cancelled), guides=None), *scans)
        chests = as_scanned(rough.fitter.baseline), as_scanned(rough.fitter.followup)
        if transform.spline:
            quality = judge(*chests, transform, metric.values_correspond)
        else:
            quality = judge_affine(*chests, fitter.whole(rough.vessels), metric.values_correspond)
    return Result(
        transform=transform,
        quality=with_header_checks(quality, baseline.info, followup.info),
        baseline_lungs=fixed.lungs,
        followup_lungs=moving.lungs,
        model=model,
        convergence=monitor.convergence,
        settings=settings,
        timings=monitor.timings,
        baseline_info=baseline.info,
        followup_info=followup.info,
        guides=guides,
        baseline_scanned=fixed.scanned,
        followup_scanned=moving.scanned,
    )


def _checked_guides(guides: tuple[Array, Array] | None, baseline: Scan, followup: Scan) -> tuple[Array, Array] | None:
    if guides is None or not any(len(points) for points in guides):
        return None
    first, second = (np.asarray(points, float) for points in guides)
    if first.shape != second.shape or first.shape[1:] != (3,):
        raise InputError("Guides must be two lists of equal length, each of points with three coordinates.")
    for points, scan, name in ((first, baseline, "baseline"), (second, followup, "follow-up")):
        outside = np.flatnonzero(~scan.volume.grid.contains(points))
        if outside.size:
            raise InputError(f"Guide {outside[0] + 1} lies outside the {name} scan.")
    return first, second
