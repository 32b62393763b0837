"""The Python interface."""

from collections.abc import Callable
from os import PathLike
from typing import TypeAlias

import SimpleITK as sitk

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.monitor import Progress
from mgrf_registration.base.parallel import one_blas_thread, parallel_map
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.pipeline import register_scans
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import Settings

Source: TypeAlias = str | PathLike[str] | sitk.Image | Volume


def register(
    baseline: Source,
    followup: Source,
    *,
    baseline_mask: Source | None = None,
    followup_mask: Source | None = None,
    stage: str = Settings.stage,
    metric: str = Settings.metric,
    guides: tuple[Array, Array] | None = None,
    baseline_series: str | None = None,
    followup_series: str | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
    on_affine: Callable[[Transform], None] | None = None,
) -> Result:
    """Align the lungs of two scans, each a file, a DICOM folder or a SimpleITK image. Nothing is written.

    Masks may lie on any grid; whatever is not zero is lung. `guides` are baseline points and their follow-up partners,
    each [n, 3] in LPS millimetres. `progress` gets the fraction done and a message, and `on_affine` the affine as
    soon as it is known.

    Raises InputError for input that cannot be used, and Cancelled soon after `cancelled` returns true.
    Check the result's `verdict`: a failed registration is returned too.
    """
    settings = Settings(stage=stage, metric=metric)
    sources = [(baseline, "baseline", baseline_series), (followup, "follow-up", followup_series)]
    baseline_scan, followup_scan = parallel_map(lambda arguments: _scan(*arguments), sources)
    with one_blas_thread():
        return register_scans(
            baseline_scan,
            followup_scan,
            baseline_mask=None if baseline_mask is None else _scan(baseline_mask, "baseline mask").volume,
            followup_mask=None if followup_mask is None else _scan(followup_mask, "follow-up mask").volume,
            settings=settings,
            guides=guides,
            progress=progress,
            cancelled=cancelled,
            on_affine=on_affine,
        )


def _scan(source: Source, name: str, series: str | None = None) -> Scan:
    if isinstance(source, Volume):
        return Scan(source)
    if isinstance(source, sitk.Image):
        return Scan(volume_from_image(source, f"The {name} image"))
    return read_scan(source, series=series)
