"""A study from files to its folder, as the command line and the batch run it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce
from itertools import count
from pathlib import Path

from mgrf_registration.api.study import (
    MOST_SCANS,
    Study,
    check_scan_count,
    completed,
    given_for_each,
    in_order,
    read_records,
)
from mgrf_registration.api.study_changes import find_study_changes, with_accepted, without_withdrawn
from mgrf_registration.api.study_folders import reusable_work, stored_pair, write_study
from mgrf_registration.api.study_nodules import Histories, carried_over, followed, marks_on
from mgrf_registration.base.errors import InputError, OtherStudy
from mgrf_registration.base.monitor import Monitor, Progress
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.index import is_same_file
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.store.study_files import StoredStudy, check_can_store_study, load_study
from mgrf_registration.store.versions import Json
from mgrf_registration.study.dates import GivenDate, as_date
from mgrf_registration.study.history import History
from mgrf_registration.study.links import Pair

_READING_ENDS, _REGISTERING_ENDS, _SEARCHING_ENDS, _FOLLOWING_ENDS = 0.1, 0.55, 0.85, 0.95  # on the progress bar

type ScanName = int | date | str | Path  # its number from 0 in order of date, its date, or its place


@dataclass(frozen=True)
class StudyJob:
    """`scans` become the study. With `add`, or with fewer than two, they join those that `out` has already."""

    scans: tuple[Path, ...]
    out: Path
    dates: tuple[GivenDate, ...] = ()
    series: tuple[str | None, ...] = ()
    nodules: Path | None = None  # in place of the study's nodules or, with `add`, beside them
    marked_on: ScanName = 0
    convention: str | None = None
    settings: Settings | None = None  # by default those of the study in `out`
    add: bool = False
    pairs: tuple[tuple[ScanName, ScanName], ...] = ()  # to register besides those that link the scans
    changes: bool = True  # search each pair for what is new, gone, larger or smaller
    identify: bool = False
    remark: str = ""
    other_inputs: tuple[Path, ...] = ()  # of other jobs: they too must stay where they are

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (*self.scans, self.nodules, *self.other_inputs) if path]


@dataclass(frozen=True, eq=False)
class StudyOutcome:
    study: Study
    histories: Histories
    folders: dict[Pair, Path]  # of each result
    reused: list[Pair]
    changes: dict[Pair, FoundChanges]


def run_study_job(
    job: StudyJob, *, progress: Progress = lambda fraction, step: None, notes: Json | None = None
) -> StudyOutcome:
    """Each pair is saved as soon as it is registered, so that a job that was stopped goes on from there."""
    stored = load_study(job.out)
    if not stored or len(job.scans) > MOST_SCANS:
        check_scan_count(job.scans)
    check_can_store_study(job.out, job.inputs)
    progress(0, "Reading the scans")
    study = in_order(_records(job, stored), job.settings or (stored.settings if stored else Settings()))
    marks = marks_on(study, job.nodules, _named(study, job.marked_on), job.convention) if job.nodules else []
    asked_for = [study.numbers_of(*(_named(study, name) for name in pair)) for pair in job.pairs]
    reused, changes = reusable_work(study, job.out)

    def save(so_far: Study, pair: Pair) -> None:
        stored_pair(so_far, pair, job.out)

    def between(start: float, end: float) -> Progress:
        return lambda fraction, step: progress(start + fraction * (end - start), step)

    study = completed(replace(study, results=reused), Monitor(between(_READING_ENDS, _REGISTERING_ENDS)), save)
    study = completed(study, Monitor(between(_REGISTERING_ENDS, _REGISTERING_ENDS)), save, asked_for)
    if job.changes:
        changes = find_study_changes(study, known=changes, progress=between(_REGISTERING_ENDS, _SEARCHING_ENDS))
    progress(_SEARCHING_ENDS, "Following the nodules")
    known = without_withdrawn(stored.histories, study, changes) if stored else []
    kept = carried_over(known, stored.records, study) if stored and (job.add or not marks) else []
    found = with_accepted(_joined(kept, followed(study, marks)), study, changes)
    histories = Histories(found if kept else [reduce(History.with_corrections_of, known, one) for one in found])
    progress(_FOLLOWING_ENDS, "Writing the study")
    remark = job.remark or (stored.remark if stored else "")
    folders = write_study(
        study,
        job.out,
        histories=histories,
        changes=changes,
        identify=job.identify,
        remark=remark,
        inputs=job.inputs,
        notes=notes,
    )
    return StudyOutcome(study, histories, folders, sorted(reused), changes)


def _records(job: StudyJob, stored: StoredStudy | None) -> list[ScanRecord]:
    """A scan that the study has already keeps the date that it was given then, unless it is given another."""
    dates = list(map(as_date, given_for_each(job.scans, job.dates, "dates")))
    given = read_records(job.scans, job.series, dates)
    if not stored:
        return given
    earlier = {record.identity: record for record in stored.records}
    is_adding = job.add or len(given) < 2
    if not is_adding and not any(record.identity in earlier for record in given):
        raise OtherStudy(f"{job.out} holds a study of other scans.")
    for record in given:
        if same := earlier.pop(record.identity, None):
            record.given_date = record.given_date or same.given_date
    return [*given, *earlier.values()] if is_adding else given


def _named(study: Study, name: ScanName) -> int | date | str:
    if not isinstance(name, Path):
        return name
    found = [scan for scan, record in enumerate(study.records) if any(is_same_file(name, at) for at in record.places)]
    if len(found) != 1:
        raise InputError(f"{name} is not one scan of the study. Its scans are of {', '.join(map(str, study.dates))}.")
    return found[0]


def _joined(kept: Sequence[History], new: Sequence[History]) -> list[History]:
    """A nodule that is there already is passed over, and a label that is taken gets a number."""
    histories = list(kept)
    for history in new:
        if not any(map(history.is_same_nodule, kept)):
            taken = {one.label for one in histories} if kept else set()
            labels = (history.label if number == 1 else f"{history.label} ({number})" for number in count(1))
            histories.append(replace(history, label=next(label for label in labels if label not in taken)))
    return histories
