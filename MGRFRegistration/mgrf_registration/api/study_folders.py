"""Study folders: writing one and reading it back."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.api.results import check_holds
from mgrf_registration.api.sources import ImageSource, PathName
from mgrf_registration.api.study import Study, numbers_in, read_records, with_dates
from mgrf_registration.api.study_changes import StudyChanges
from mgrf_registration.api.study_nodules import Histories
from mgrf_registration.api.study_reports import content_of
from mgrf_registration.base.errors import InputError, ScanNotFound
from mgrf_registration.formats.folders import write_text
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.pair.result import Result
from mgrf_registration.report.dictation import dictation
from mgrf_registration.report.study_page import study_page
from mgrf_registration.store.changes import load_changes, write_changes
from mgrf_registration.store.nodule_files import NODULES_CSV, NODULES_JSON
from mgrf_registration.store.results import load_result
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.store.study_files import (
    STUDY_HTML,
    STUDY_JSON,
    STUDY_TEXT,
    StoredStudy,
    check_can_store_study,
    load_study,
    storing_study,
)
from mgrf_registration.store.study_pairs import PairFolder, pair_folders
from mgrf_registration.store.versions import Json
from mgrf_registration.study.links import Pair


def write_study(
    study: Study,
    folder: PathName,
    *,
    histories: Histories | None = None,
    changes: StudyChanges | None = None,
    identify: bool = False,
    remark: str = "",
    inputs: Iterable[Path] = (),
    notes: Json | None = None,
) -> dict[Pair, Path]:
    """Replace the study in `folder`, or raise and leave it whole. Returns the result folder of each pair.

    The `changes` that a pair's folder has already stay, with their decisions. `inputs` are files that must
    stay where they are, and `notes` join study.json.
    """
    folder, histories = Path(folder), histories or Histories([])
    content = replace(content_of(study, histories), remark=remark)
    check_can_store_study(folder, inputs)
    before = pair_folders(folder)
    kept = {pair: stored_pair(study, pair, folder, before) for pair in study.results}
    paths = {pair: one.path for pair, one in kept.items()}
    searched = {pair: found for pair, path in paths.items() if (found := load_changes(path))}
    content = replace(content, changes=dict(sorted({**(changes or {}), **searched}.items())))
    notes = {"remark": remark, **(notes or {})}
    with storing_study(folder, study, study.records, paths, histories.nodules, notes) as staging:
        write_text(staging / STUDY_HTML, study_page(content, identify=identify))
        write_text(staging / STUDY_TEXT, dictation(content.findings))
    for pair, one in kept.items():
        one.point_at(list(study.pair(*pair).records))
        _add_findings(one, histories.between(*pair), None if pair in searched else content.changes.get(pair))
    for one in before:
        if one.path not in paths.values():
            one.remove_if_untouched()
    return paths


def read_study(folder: PathName, scans: Sequence[ImageSource] = ()) -> Study:
    """The scans are looked for when first needed. Give those that have moved, or were not read from files."""
    stored = _loaded(Path(folder))
    count = len(stored.dates)
    study = Study(
        dates=stored.dates,
        records=stored.records,
        order=range(count),
        masks=[None] * count,
        results={},
        refusals=stored.refusals,
        settings=stored.settings,
    )
    results = {}
    for pair, path in stored.folders.items():
        result, records = load_result(path)
        if _pair_in(study, records) != pair:
            raise InputError(f"{path} no longer holds the scans of {study.title_of(pair)}.")
        results[pair] = with_dates(result, *(study.dates[scan] for scan in pair))
    given, records = read_records(scans, None, [None] * len(scans)), list(study.records)
    numbers = numbers_in(study, given)
    for place, record in enumerate(given):
        if place not in numbers:
            raise ScanNotFound(f"{record.scan().info.path or f'Scan {place + 1}'} is not one of the study's scans.")
        scan, own = record.scan(), records[numbers[place]]
        dated = replace(scan, info=replace(scan.info, scan_date=study.dates[numbers[place]]))
        records[numbers[place]] = replace(own, places=record.places, held=dated)
    return replace(study, records=records, results=results)


def read_histories(folder: PathName) -> Histories:
    return Histories(_loaded(Path(folder)).histories)


def read_study_changes(folder: PathName) -> dict[Pair, FoundChanges]:
    """The proposals of each pair that has been searched, with the decisions on them."""
    return {pair: found for pair, path in _loaded(Path(folder)).folders.items() if (found := load_changes(path))}


def correct_study_nodule(folder: PathName, nodule: str | int, **corrections: str | None) -> Histories:
    """Set a nodule's `texture`, `benign` or `category`, as `Histories.corrected` does, and write the study anew."""
    histories = read_histories(folder).corrected(nodule, **corrections)
    write_study(read_study(folder), folder, histories=histories, remark=_loaded(Path(folder)).remark)
    return histories


def reusable_work(study: Study, folder: Path) -> tuple[dict[Pair, Result], dict[Pair, FoundChanges]]:
    """The results under `folder` for two scans of `study`: made with its settings, or else by a reader.

    With the changes of those that have been searched.
    """
    results: dict[Pair, Result] = {}
    changes = {}
    found = [(pair, one) for one in pair_folders(folder) if (pair := _pair_in(study, one.records))]
    for pair, one in sorted(found, key=lambda both: not _is_current(study, *both)):
        if pair not in results:
            with suppress(InputError):  # a damaged one is made again
                result = load_result(one.path)[0]
                if result.settings == study.settings or not one.is_by_study:
                    results[pair] = with_dates(result, *(study.dates[scan] for scan in pair))
            if pair in results and (searched := load_changes(one.path)):
                changes[pair] = searched.with_days((study.dates[pair[1]] - study.dates[pair[0]]).days)
    return results, changes


def stored_pair(study: Study, pair: Pair, folder: Path, candidates: Sequence[PairFolder] = ()) -> PairFolder:
    """The one of `candidates` that holds the pair's result, or else a new folder with it."""
    result = study.pair(*pair)
    for one in candidates:
        if _pair_in(study, one.records) == pair and _is_current(study, pair, one):
            with suppress(InputError):
                check_holds(one.path, result)
                load_result(one.path)
                return one
    return PairFolder.written(folder, result, list(result.records))


def _add_findings(pair: PairFolder, nodules: FollowedNodules, changes: FoundChanges | None) -> None:
    """Nodules that a reader measured or corrected in the pair's folder stay as they are."""
    is_ours = not pair.has_readers(NODULES_JSON)
    with pair.adding(dropped=[NODULES_JSON, NODULES_CSV] if is_ours else []) as staging:
        if is_ours and nodules.nodules:
            nodules.write_files(staging)
        if changes:
            write_changes(staging, changes)


def _is_current(study: Study, pair: Pair, folder: PairFolder) -> bool:
    """Not if the study wrote it before a date was corrected."""
    return folder.has_dates(*(study.dates[scan] for scan in pair)) or not folder.is_by_study


def _pair_in(study: Study, records: Sequence[ScanRecord]) -> Pair | None:
    """The numbers of a result's two scans, if both are in the study and the baseline is the earlier."""
    numbers = numbers_in(study, records)
    return (numbers[0], numbers[1]) if len(numbers) == 2 and numbers[0] < numbers[1] else None


def _loaded(folder: Path) -> StoredStudy:
    if stored := load_study(folder):
        return stored
    raise InputError(f"{folder} is not a study folder: it has no {STUDY_JSON}.")
