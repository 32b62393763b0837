"""A registration from files to a result folder, as the command line and the batch run it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.folders import check_writable
from mgrf_registration.formats.points import read_pairs
from mgrf_registration.formats.scans import read_mask, read_scan
from mgrf_registration.landmarks.errors import guide_points
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.outputs import write_outputs
from mgrf_registration.store.result_fields import Json
from mgrf_registration.store.results import files_of_result, write_result

_READING_ENDS, _WRITING_STARTS = 0.1, 0.95  # on the progress bar


@dataclass(frozen=True)
class Job:
    baseline: Path
    followup: Path
    out: Path
    baseline_mask: Path | None = None
    followup_mask: Path | None = None
    baseline_series: str | None = None
    followup_series: str | None = None
    guides: tuple[Path, Path] | None = None
    convention: str | None = None
    pair_by: str | None = None
    settings: Settings = field(default_factory=Settings)
    write: tuple[str, ...] = ()

    @property
    def inputs(self) -> list[Path]:
        paths = (self.baseline, self.followup, self.baseline_mask, self.followup_mask, *(self.guides or ()))
        return [path for path in paths if path]


def run_job(
    job: Job, *, progress: Callable[[float, str], None] = lambda fraction, step: None, notes: Json | None = None
) -> tuple[Result, Scan, Scan]:
    _check_folder(job)
    progress(0, "Reading the scans")
    with ThreadPoolExecutor(2) as readers:
        sources = [(job.baseline, job.baseline_series), (job.followup, job.followup_series)]
        scans = [readers.submit(read_scan, path, series=series) for path, series in sources]
        masks = [path and readers.submit(read_mask, path) for path in (job.baseline_mask, job.followup_mask)]
        # The engine takes about as long to import as the scans take to read.
        from mgrf_registration.pair.pipeline import register_scans
    baseline, followup = (scan.result() for scan in scans)
    baseline_mask, followup_mask = (mask.result() if mask else None for mask in masks)
    guides = _read_guides(job, baseline, followup)
    result = register_scans(
        baseline,
        followup,
        baseline_mask=baseline_mask,
        followup_mask=followup_mask,
        settings=job.settings,
        guides=guides,
        progress=lambda fraction, step: progress(_READING_ENDS + fraction * (_WRITING_STARTS - _READING_ENDS), step),
    )
    progress(_WRITING_STARTS, "Writing the result")
    outputs = partial(write_outputs, job.write, result, baseline.volume, followup.volume)
    write_result(result, job.out, baseline.volume, followup.volume, guides=guides, notes=notes, write_more=outputs)
    return result, baseline, followup


def _check_folder(job: Job) -> None:
    replaced = {job.out.resolve() / name for name in files_of_result(job.out)}
    for path in job.inputs:
        if path.resolve() in replaced:
            raise InputError(f"{path} is part of the result that this one would replace. Choose another --out folder.")
    check_writable(job.out)


def _read_guides(job: Job, baseline: Scan, followup: Scan) -> tuple[Array, Array] | None:
    """The pairs marked as guides or, if none is, all."""
    if not job.guides:
        return None
    grids = (baseline.volume.grid, followup.volume.grid)
    pairs = read_pairs(job.guides, grids, convention=job.convention, by=job.pair_by)
    guides = [pair for pair in pairs if pair.guide] or pairs
    for pair in guides:
        if not pair.is_complete:
            raise InputError(f"Guide {pair.label} has a point in only one of the scans.")
    return guide_points([replace(pair, guide=True) for pair in guides])
