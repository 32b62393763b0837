"""Histories as rows: every figure for files, and a short wording for people."""

from collections.abc import Sequence
from dataclasses import replace

from mgrf_registration.nodules.growth import growth_between
from mgrf_registration.nodules.guidelines import bts_flag
from mgrf_registration.nodules.nodule import Gap, Status
from mgrf_registration.nodules.table import (
    FIGURES,
    Record,
    category_record,
    figure_texts,
    plain,
    record_of,
    spreadsheet_of,
)
from mgrf_registration.study.history import Entry, History
from mgrf_registration.study.notes import history_notes

_STEPS = {"from_previous": "From the previous scan", "from_first": "From the first scan"}
_OF_A_STEP = (
    *("days", "volume_change_percent", "uncertainty_percent", "change", "mean_diameter_change_mm"),
    *("solid_change_mm", "doubling_days", "bts", "lung_rads"),
)
_OVERALL = ("status", "change", "doubling_days", "bts", "lung_rads_category", "lung_rads_could_be")
_GAP_TEXTS = {
    Gap.ABSENT: "absent",
    Gap.ERASED: "erased",
    Gap.NOTHING: "not found",
    Gap.UNCLEAR: "unclear",
    Gap.DOUBTFUL: "not found",
    Gap.UNSCANNED: "not covered",
    Gap.FAILED: "not aligned",
}
_MISSING = "-"


def record_of_history(history: History) -> Record:
    """As in study.json, with None wherever there is no figure."""
    trend, scans = history.trend, [_scan_record(history, scan) for scan in range(len(history.entries))]
    overall = {
        "label": history.label,
        "status": history.status,
        "volumes_mm3": [one["volume_mm3"] for one in scans],
        "change": trend and trend.change,
        "doubling_days": trend and trend.doubling_days,
        "since": trend and str(trend.since),
        "until": trend and str(trend.until),
        "bts": _bts(history),
    }
    category = category_record(history.lung_rads, history.corrections)
    return plain(overall | category | {"notes": history_notes(history), "scans": scans})


def history_spreadsheet(histories: Sequence[History]) -> tuple[list[str], list[list[object]]]:
    """A row for each nodule and scan. There must be a history."""
    rows = []
    for record in map(record_of_history, histories):
        overall = {f"overall_{name}": record[name] for name in _OVERALL}
        for scan in record["scans"]:
            own = {name: value for name, value in scan.items() if name not in _STEPS}
            steps = {f"{step}_{name}": (scan[step] or {}).get(name) for step in _STEPS for name in _OF_A_STEP}
            rows.append({"label": record["label"]} | own | steps | overall | {"notes": record["notes"]})
    return spreadsheet_of(rows)


def summary_rows(histories: Sequence[History]) -> list[list[str]]:
    """A header and a row for each nodule, as text. There must be a history."""
    dates = [f"{entry.date}, mm³" for entry in histories[0].entries]
    rows = [["Nodule", "Status", *dates, "Change", "Doubling time", "BTS 2015", "Lung-RADS category"]]
    for history in histories:
        doubling = history.trend and history.trend.doubling_days
        overall = [change_text(history), f"{doubling:.0f} days" if doubling else _MISSING, _bts(history) or _MISSING]
        rows.append(
            [history.label, status_text(history), *map(volume_text, history.entries), *overall, history.lung_rads.text]
        )
    return rows


def history_rows(history: History) -> list[list[str]]:
    """One nodule as text: a header of dates, and a row for each figure."""
    columns = []
    for scan, entry in enumerate(history.corrected_entries):
        texts, record = figure_texts(entry.sighting.figures), _scan_record(history, scan)
        texts[FIGURES["volume_mm3"][0]] = volume_text(entry)
        columns.append(texts | {title: _step_text(record[step]) for step, title in _STEPS.items()})
    rows = [[title, *(column[title] for column in columns)] for title in columns[0]]
    return [["", *(str(entry.date) for entry in history.entries)], *rows]


def volume_text(entry: Entry) -> str:
    """The volume, or why there is none."""
    figures, gap = entry.sighting.figures, entry.sighting.gap
    return f"{figures.volume_mm3:.0f}" if figures else _GAP_TEXTS.get(gap or Gap.NOT_SOUGHT, _MISSING)


def status_text(history: History) -> str:
    seen = history.seen
    if history.status is Status.NEW:
        return f"new by {history.entries[seen[0]].date}"
    if history.status is Status.RESOLVED:
        return f"resolved by {next(entry.date for entry in history.entries[seen[-1] :] if entry.is_absent)}"
    return str(history.status)


def change_text(history: History) -> str:
    """It names the dates unless they are those of the first measurement and the latest scan."""
    if not (trend := history.trend):
        return _MISSING
    since = "" if trend.since == history.entries[history.compared[0]].date else f" since {trend.since}"
    return f"{trend.change}{since}{'' if trend.until == history.entries[-1].date else f' up to {trend.until}'}"


def _scan_record(history: History, scan: int) -> Record:
    entry = history.corrected_entries[scan]
    sighting, references = entry.sighting, history.references(scan)
    record: Record = {"date": str(entry.date), "gap": sighting.gap}
    record["lps"] = None if sighting.point is None else sighting.point.round(3).tolist()
    record |= {name: sighting.figures and getattr(sighting.figures, name) for name in FIGURES}
    steps = {step: references and _step_record(history, references[n], scan) for n, step in enumerate(_STEPS)}
    return plain(record | {"confidence": entry.confidence} | steps)


def _step_record(history: History, earlier: int, later: int) -> Record:
    record = record_of(history.between(earlier, later), history.days(earlier, later))
    return {"date": str(history.entries[earlier].date)} | {name: record[name] for name in _OF_A_STEP}


def _step_text(step: Record | None) -> str:
    return f"{step['volume_change_percent']:+z.0f} %, {step['change']}" if step else _MISSING


def _bts(history: History) -> str | None:
    """Over the whole trend, with its fitted doubling time."""
    if not (trend := history.trend):
        return None
    dates = [entry.date for entry in history.entries]
    first, last = dates.index(trend.since), dates.index(trend.until)
    earlier, later = (history.corrected_entries[scan].comparable for scan in (first, last))
    if not (earlier and later):
        return None
    growth = replace(growth_between(earlier, later, None), doubling_days=trend.doubling_days)
    return str(bts_flag(earlier, later, growth))
