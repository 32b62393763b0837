"""A registration from files to a result folder, as the command line and the batch run it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.registration import register
from mgrf_registration.api.results import write_result
from mgrf_registration.base.errors import WouldOverwrite
from mgrf_registration.base.monitor import Progress
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.index import files_of_result, is_same_file
from mgrf_registration.store.results import check_can_store
from mgrf_registration.store.versions import Json

_READING_ENDS, _WRITING_STARTS = 0.1, 0.95  # on the progress bar


@dataclass(frozen=True)
class FolderJob:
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
    other_inputs: tuple[Path, ...] = ()  # of later steps or other jobs: they too must stay where they are

    @property
    def inputs(self) -> list[Path]:
        paths = (self.baseline, self.followup, self.baseline_mask, self.followup_mask, *(self.guides or ()))
        return [path for path in (*paths, *self.other_inputs) if path]


def run_job(
    job: FolderJob, *, progress: Progress = lambda fraction, step: None, notes: Json | None = None
) -> RegisteredPair:
    """Register and write the folder. What would stop the writing is found out first."""
    for name in files_of_result(job.out):
        if any(is_same_file(job.out / name, path) for path in job.inputs):
            raise WouldOverwrite(f"{job.out / name} is an input, and part of the result that this one would replace.")
    check_can_store(job.out, job.inputs)
    progress(0, "Reading the scans")
    result = register(
        job.baseline,
        job.followup,
        baseline_mask=job.baseline_mask,
        followup_mask=job.followup_mask,
        baseline_series=job.baseline_series,
        followup_series=job.followup_series,
        guides=job.guides,
        convention=job.convention,
        pair_by=job.pair_by,
        keep_scans=True,
        progress=lambda fraction, step: progress(_READING_ENDS + fraction * (_WRITING_STARTS - _READING_ENDS), step),
        **asdict(job.settings),
    )
    progress(_WRITING_STARTS, "Writing the result")
    write_result(result, job.out, write=job.write, inputs=job.inputs, notes=notes)
    return result
