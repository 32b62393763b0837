"""The findings of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.wording import LIMITS, count_sentence
from mgrf_registration.nodules.growth import Change
from mgrf_registration.nodules.nodule import Status
from mgrf_registration.nodules.table import category_record, plain, record_of
from mgrf_registration.report.content import ReportContent
from mgrf_registration.report.findings import (
    NOT_SEARCHED,
    Exam,
    Finding,
    Findings,
    Origin,
    most_suspicious_first,
    place_record,
)
from mgrf_registration.report.pair_findings import STATUS_TEXTS, findings_of, growth_figures
from mgrf_registration.report.places import Lungs, best_place
from mgrf_registration.study.history import History
from mgrf_registration.study.linked import LinkedScans
from mgrf_registration.study.links import Pair
from mgrf_registration.study.notes import history_notes
from mgrf_registration.study.table import change_text, record_of_history, status_text

_OVER_ALL_SCANS = ("status", "change", "doubling_days", "bts", "notes")


def study_findings(
    study: LinkedScans,
    histories: Sequence[History],
    changes: Mapping[Pair, FoundChanges],
    infos: Sequence[ScanInfo] = (),
) -> Findings:
    """`infos` are the scans' headers. By default they are as the results keep them."""
    ends = {
        scan: (result, side) for pair, result in study.results.items() for scan, side in zip(pair, SIDES, strict=True)
    }
    kept = (getattr(ends[n][0], f"{ends[n][1]}_info") if n in ends else ScanInfo() for n in range(len(study.dates)))
    exams = [Exam(str(day), replace(info, scan_date=day)) for day, info in zip(study.dates, infos or kept, strict=True)]

    @cache
    def lungs(scan: int) -> Lungs:
        return Lungs.of(getattr(ends[scan][0], f"{ends[scan][1]}_lungs"))

    def finding(history: History) -> Finding:
        scans, last = [scan for scan in history.seen or ends if scan in ends], len(exams) - 1
        place = best_place([lungs(scan).place_of(history.entries[scan].sighting.point) for scan in scans])
        nodule, overall, trend = history.between(0, last), record_of_history(history), history.trend
        record = record_of(nodule, history.days(0, last)) | {name: overall[name] for name in _OVER_ALL_SCANS}
        record |= plain(category_record(history.lung_rads, history.corrections))
        return Finding(
            label=history.label,
            place=place,
            exams=exams,
            history=history,
            sightings=[history.between(scan, last).corrected(None).baseline for scan in range(last + 1)],
            change=_change(history),
            is_larger=history.status is Status.NEW or bool(trend and trend.change is Change.GROWTH),
            suggestion=history.lung_rads,
            cautions=history_notes(history),
            record=record | place_record(place, nodule, (exams[0], exams[-1])),
        )

    steps = {pair: _step(study, pair, exams, histories, found) for pair, found in sorted(changes.items())}
    shares = (result.quality.signals.get("judged_share") for result in study.results.values())
    accepted = [one for step in steps.values() for one in step.nodules if one.origin is Origin.ACCEPTED]
    return Findings(
        exams=exams,
        interval=f"The scans span {(study.dates[-1] - study.dates[0]).days} days.",
        nodules=most_suspicious_first([*map(finding, histories), *accepted]),
        proposals=most_suspicious_first([one for step in steps.values() for one in step.proposals]),
        rejected=[one for step in steps.values() for one in step.rejected],
        searched=_searched(study, changes, steps),
        verdict=study.verdict,
        reasons=study.reasons,
        judged_share=min(filter(None, shares), default=None),
    )


def _step(
    study: LinkedScans, pair: Pair, exams: Sequence[Exam], histories: Sequence[History], changes: FoundChanges
) -> Findings:
    """What was proposed between two scans, and is not one of the study's nodules already."""
    known = [history.between(*pair) for history in histories]
    infos, others = [exams[scan].info for scan in pair], changes.joined_to(known)
    step = findings_of(ReportContent(study.results[pair], infos, nodules=others, changes=changes))

    def dated(findings: Sequence[Finding]) -> list[Finding]:
        """Every pair has its own C1."""
        return [replace(one, label=f"{one.label} of {study.dates[pair[1]]}") for one in findings]

    unfollowed = [one for one in step.nodules if one.label not in {own.label for own in known}]
    return replace(step, nodules=dated(unfollowed), proposals=dated(step.proposals))


def _searched(study: LinkedScans, changes: Mapping[Pair, FoundChanges], steps: Mapping[Pair, Findings]) -> list[str]:
    """The proposals are counted once, and the lung that was searched is given for each pair."""
    if not steps:
        return [NOT_SEARCHED]
    sentences = [count_sentence([one for found in changes.values() for one in found.proposals])]
    said = {LIMITS, *(count_sentence(found.proposals) for found in changes.values())}
    for pair in sorted({*pairwise(range(len(study.dates))), *steps}):
        summary = steps[pair].searched if pair in steps else ["NOT searched."]
        sentences.append(f"{study.title_of(pair)}: {' '.join(one for one in summary if one not in said)}")
    return [*sentences, LIMITS]


def _change(history: History) -> str:
    trend, is_event = history.trend, history.status in (Status.NEW, Status.RESOLVED)
    if not trend:
        return status_text(history) if is_event else STATUS_TEXTS.get(history.status, "not compared")
    dates = [entry.date for entry in history.entries]
    first, last = dates.index(trend.since), dates.index(trend.until)
    growth = history.between(first, last).growth(history.days(first, last))
    figures = f": {growth_figures(replace(growth, doubling_days=trend.doubling_days))}" if growth else ""
    fitted = ", fitted over the scans" * bool(figures and trend.doubling_days and last - first > 1)
    return f"{status_text(history)}, then " * is_event + change_text(history) + figures + fitted
