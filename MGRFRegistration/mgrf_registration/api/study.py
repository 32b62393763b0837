"""Registering two or more scans of one patient."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import combinations
from os import PathLike

from mgrf_registration.api.registered import RegisteredPair, with_records
from mgrf_registration.api.sources import ImageSource, as_mask, as_scan
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Monitor, Progress
from mgrf_registration.base.parallel import one_blas_thread, parallel_map
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.study.dates import GivenDate, as_date, dates_of, scan_number
from mgrf_registration.study.linked import LinkedScans
from mgrf_registration.study.links import Pair, Results

MOST_SCANS = 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(LinkedScans):
    """A scan is named by its date or by its number, from 0 in order of date."""

    records: Sequence[ScanRecord]
    order: Sequence[int]  # where each scan stood in the list that was given
    masks: Sequence[Volume | None]

    @property
    def scans(self) -> list[Scan]:
        """With their dates. Raises ScanNotFound if a file has moved or changed."""
        return parallel_map(ScanRecord.scan, self.records)

    def pair(self, first: int | date | str, second: int | date | str) -> RegisteredPair:
        """Any two scans as an ordinary result, whose baseline is the earlier. They are registered now if need be."""
        pair = self.numbers_of(first, second)
        study = self if pair in self.results else completed(self, only=[pair])
        if pair not in study.results:
            raise InputError(" ".join(study.refusals[scan] for scan in pair if scan in study.refusals))
        records = [replace(self.records[scan], side=side) for scan, side in zip(pair, SIDES, strict=True)]
        return with_records(study.results[pair], records)

    def numbers_of(self, first: int | date | str, second: int | date | str) -> Pair:
        earlier, later = sorted(scan_number(self.dates, which) for which in (first, second))
        if earlier == later:
            raise InputError(f"A pair needs two scans, and both are that of {self.dates[earlier]}.")
        return earlier, later


def register_study(
    scans: Sequence[ImageSource],
    *,
    dates: Sequence[GivenDate] | None = None,
    series: Sequence[str | None] | None = None,
    masks: Sequence[ImageSource | None] | None = None,
    stage: str = Settings.stage,
    metric: str = Settings.metric,
    earlier: Study | None = None,
    known: Mapping[Pair, Result] | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Study:
    """Sort the scans by date, and align each with the one before. Nothing is written.

    `dates`, `series` and `masks` have an entry for each scan, which may be None. Results are reused from an `earlier`
    study with the same settings, and from `known`, whose keys are the places in `scans` of a baseline and a follow-up.

    Raises DatesNeeded if a date is missing or leaves the order in doubt. Check the study's `verdict`: a scan that
    cannot be aligned stays in it.
    """
    settings = Settings(stage=stage, metric=metric)
    check_scan_count(scans)
    given_dates, given_masks = given_for_each(scans, dates, "dates"), given_for_each(scans, masks, "masks")
    study = in_order(read_records(scans, series, list(map(as_date, given_dates))), settings)
    number_of = {place: number for number, place in enumerate(study.order)}
    results = {(number_of[a], number_of[b]): one for (a, b), one in (known or {}).items()}
    results = {(a, b): with_dates(one, study.dates[a], study.dates[b]) for (a, b), one in results.items() if a < b}
    if earlier and earlier.settings == settings:
        results = _shared_results(earlier, study) | results
    read_masks = [
        as_mask(given_masks[place], f"{day} mask") for place, day in zip(study.order, study.dates, strict=True)
    ]
    return completed(replace(study, results=results, masks=read_masks), Monitor(progress, cancelled))


def study_of(scans: Sequence[Scan], results: Results) -> Study:
    """A study from dated scans in order, and results by their numbers. Nothing is registered."""
    settings = next((result.settings for result in results.values()), Settings())
    return replace(in_order([ScanRecord.of("", scan) for scan in scans], settings), results=results)


def check_scan_count(scans: Sequence[object]) -> None:
    if isinstance(scans, str | PathLike) or not isinstance(scans, Sequence):
        raise InputError("A study needs a list of scans.")
    if not 2 <= len(scans) <= MOST_SCANS:
        raise InputError(f"A study takes from 2 to {MOST_SCANS} scans, not {len(scans)}.")


def given_for_each[Value](scans: Sequence[object], values: Sequence[Value] | None, name: str) -> Sequence[Value | None]:
    if values is None or not len(values):
        return [None] * len(scans)
    if len(values) != len(scans):
        raise InputError(f"There are {len(scans)} scan(s) and {len(values)} {name}. Give one for each, in that order.")
    return list(values)


def read_records(
    scans: Sequence[ImageSource], series: Sequence[str | None] | None, dates: Sequence[date | None]
) -> list[ScanRecord]:
    """In the order given, each holding its scan."""

    def read(place: int) -> ScanRecord:
        scan = as_scan(scans[place], f"scan {place + 1}", chosen[place] or None)
        return replace(ScanRecord.of("", scan), given_date=dates[place])

    chosen = given_for_each(scans, series, "series")
    return parallel_map(read, range(len(scans)))


def in_order(records: Sequence[ScanRecord], settings: Settings) -> Study:
    """A study of these scans, with no results yet."""
    check_scan_count(records)
    scans = parallel_map(ScanRecord.scan, records)
    names = [scan.info.path or f"scan {place}" for place, scan in enumerate(scans, 1)]
    for a, b in combinations(range(len(records)), 2):
        if records[a].identity == records[b].identity:
            raise InputError(f"{names[a]} and {names[b]} are the same scan. Give it once.")
    dates = dates_of(names, [scan.info.scan_date for scan in scans], [record.given_date for record in records])
    order = sorted(range(len(dates)), key=dates.__getitem__)
    dated = [replace(scan, info=replace(scan.info, scan_date=day)) for scan, day in zip(scans, dates, strict=True)]
    return Study(
        dates=sorted(dates),
        records=[replace(records[place], side=str(dates[place]), held=dated[place]) for place in order],
        order=order,
        masks=[None] * len(order),
        results={},
        refusals={},
        settings=settings,
    )


def completed(
    study: Study,
    monitor: Monitor | None = None,
    on_result: Callable[[Study, Pair], None] = lambda study, pair: None,
    only: Sequence[Pair] | None = None,
) -> Study:
    """With the results that link its scans, or else with those of `only`. `on_result` gets the study so far."""
    from mgrf_registration.study.registering import StudyRegistration  # reading a study does not wait for it

    work = StudyRegistration(study.scans, study.masks, study.settings, monitor or Monitor(), dict(study.results))
    with one_blas_thread():
        for pair in work.run(only):
            on_result(replace(study, results=work.results), pair)
    return replace(study, results=work.results, refusals={**study.refusals, **work.refusals})


def with_dates(result: Result, baseline: date, followup: date) -> Result:
    return replace(
        result,
        baseline_info=replace(result.baseline_info, scan_date=baseline),
        followup_info=replace(result.followup_info, scan_date=followup),
    )


def numbers_in(study: Study, records: Sequence[ScanRecord]) -> dict[int, int]:
    """For each of `records` that is a scan of `study`: its number there."""
    numbers = {record.identity: number for number, record in enumerate(study.records)}
    return {place: numbers[record.identity] for place, record in enumerate(records) if record.identity in numbers}


def _shared_results(earlier: Study, study: Study) -> dict[Pair, Result]:
    now, dates = numbers_in(study, earlier.records), study.dates
    moved = {(now[a], now[b]): one for (a, b), one in earlier.results.items() if a in now and b in now}
    return {(a, b): with_dates(one, dates[a], dates[b]) for (a, b), one in moved.items() if a < b}
