"""Study folders: writing one and reading it back."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mgrf_registration.api.results import check_holds
from mgrf_registration.api.sources import ImageSource, PathName
from mgrf_registration.api.study import Study, numbers_in, read_records, with_dates
from mgrf_registration.api.study_nodules import Histories
from mgrf_registration.api.study_reports import content_of
from mgrf_registration.base.errors import InputError, ScanNotFound
from mgrf_registration.formats.folders import write_text
from mgrf_registration.pair.result import Result
from mgrf_registration.report.dictation import dictation
from mgrf_registration.report.document import TEXT_ENDING
from mgrf_registration.report.study_page import study_page
from mgrf_registration.store.nodule_files import NODULES_JSON
from mgrf_registration.store.results import load_result
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.store.study_files import (
    STUDY_HTML,
    STUDY_JSON,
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
    identify: bool = False,
    remark: str = "",
    inputs: Iterable[Path] = (),
    notes: Json | None = None,
) -> dict[Pair, Path]:
    """Replace the study in `folder`, or raise and leave it whole. Returns the result folder of each pair.

    `inputs` are files that must stay where they are, and `notes` join study.json.
    """
    folder, histories = Path(folder), histories or Histories([])
    content = replace(content_of(study, histories), remark=remark)
    check_can_store_study(folder, inputs)
    page, before = study_page(content, identify=identify), pair_folders(folder)
    kept = {pair: stored_pair(study, pair, folder, before) for pair in study.results}
    paths = {pair: one.path for pair, one in kept.items()}
    with storing_study(folder, study, study.records, paths, histories.nodules, notes or {}) as staging:
        write_text(staging / STUDY_HTML, page)
        write_text(staging / (Path(STUDY_HTML).stem + TEXT_ENDING), dictation(content.findings))
    for pair, one in kept.items():
        one.point_at(list(study.pair(*pair).records))
        if (nodules := histories.between(*pair)).nodules and not one.has_readers(NODULES_JSON):
            with one.adding() as staging:
                nodules.write_files(staging)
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


def reusable_results(study: Study, folder: Path) -> dict[Pair, Result]:
    """Those under `folder` for two scans of `study`: made with its settings, or else by a reader."""
    results: dict[Pair, Result] = {}
    for one in pair_folders(folder):
        if (pair := _pair_in(study, one.records)) and pair not in results:
            with suppress(InputError):  # a damaged one is made again
                result = load_result(one.path)[0]
                if result.settings == study.settings or not one.is_by_study:
                    results[pair] = with_dates(result, *(study.dates[scan] for scan in pair))
    return results


def stored_pair(study: Study, pair: Pair, folder: Path, candidates: Sequence[PairFolder] = ()) -> PairFolder:
    """The one of `candidates` that holds the pair's result, or else a new folder with it."""
    result = study.pair(*pair)
    for one in candidates:
        is_dated_alike = one.has_dates(*(study.dates[scan] for scan in pair)) or not one.is_by_study
        if _pair_in(study, one.records) == pair and is_dated_alike:
            with suppress(InputError):
                check_holds(one.path, result)
                load_result(one.path)
                return one
    return PairFolder.written(folder, result, list(result.records))


def _pair_in(study: Study, records: Sequence[ScanRecord]) -> Pair | None:
    """The numbers of a result's two scans, if both are in the study and the baseline is the earlier."""
    numbers = numbers_in(study, records)
    return (numbers[0], numbers[1]) if len(numbers) == 2 and numbers[0] < numbers[1] else None


def _loaded(folder: Path) -> StoredStudy:
    if stored := load_study(folder):
        return stored
    raise InputError(f"{folder} is not a study folder: it has no {STUDY_JSON}.")
