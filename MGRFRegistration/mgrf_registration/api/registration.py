"""Registering a pair of scans."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike

from mgrf_registration.api.evaluation import read_point_pairs
from mgrf_registration.api.registered import RegisteredPair, with_records
from mgrf_registration.api.sources import ImageSource, PointSource, as_mask, as_scan, voxel_grid
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Progress
from mgrf_registration.base.parallel import one_blas_thread
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.landmarks.errors import guide_points
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.scan_records import ScanRecord


def register(
    baseline: ImageSource,
    followup: ImageSource,
    *,
    baseline_mask: ImageSource | None = None,
    followup_mask: ImageSource | None = None,
    stage: str = Settings.stage,
    metric: str = Settings.metric,
    guides: tuple[PointSource, PointSource] | None = None,
    convention: str | None = None,
    pair_by: str | None = None,
    baseline_series: str | None = None,
    followup_series: str | None = None,
    keep_scans: bool = False,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
    on_affine: Callable[[Transform], None] | None = None,
) -> RegisteredPair:
    """Align the lungs of two scans, each a file, a DICOM folder or a SimpleITK image. Nothing is written.

    Masks may lie on any grid. `guides` are baseline points and their follow-up partners: two arrays [n, 3] in LPS
    millimetres, or two landmark files. `keep_scans` holds scans from files in memory for the next step. `progress`
    gets the fraction done and a message, and `on_affine` the affine as soon as it is known.

    Raises InputError for input that cannot be used, and Cancelled soon after `cancelled` returns true.
    Check the result's `verdict`: a failed registration is returned too.
    """
    settings = Settings(stage=stage, metric=metric)
    with ThreadPoolExecutor(2) as readers:
        reading = [
            readers.submit(as_scan, baseline, "baseline", baseline_series),
            readers.submit(as_scan, followup, "follow-up", followup_series),
        ]
        masks = [
            readers.submit(as_mask, baseline_mask, "baseline mask"),
            readers.submit(as_mask, followup_mask, "follow-up mask"),
        ]
        # The pipeline takes about as long to import as the scans take to read.
        from mgrf_registration.pair.pipeline import register_scans
    first, second = (scan.result() for scan in reading)
    grids = [voxel_grid(scan.volume.grid, scan.info) for scan in (first, second)]
    with one_blas_thread():
        result = register_scans(
            first,
            second,
            baseline_mask=masks[0].result(),
            followup_mask=masks[1].result(),
            settings=settings,
            guides=_guide_arrays(guides, grids, convention, pair_by),
            progress=progress,
            cancelled=cancelled,
            on_affine=on_affine,
        )
    records = list(map(ScanRecord.of, SIDES, (first, second)))
    for record, source in zip(records, (baseline, followup), strict=True):
        if isinstance(source, str | PathLike) and not keep_scans:
            record.held = None
    return with_records(result, records)


def _guide_arrays(
    guides: tuple[PointSource, PointSource] | None, grids: list[Grid | None], convention: str | None, by: str | None
) -> tuple[Array, Array] | None:
    """The pairs marked as guides or, if none is, all."""
    if guides is None:
        return None
    if len(guides) != 2:
        raise InputError("Guides must be two lists: the baseline points, and their follow-up partners.")
    pairs = read_point_pairs(guides, grids, convention, by)
    chosen = [pair for pair in pairs if pair.guide] or pairs
    for pair in chosen:
        if not pair.is_complete:
            raise InputError(f"Guide {pair.label} has a point in only one of the scans.")
    return guide_points([replace(pair, guide=True) for pair in chosen])
