"""Nodules as rows: every figure for files, and a short wording for people."""

from collections.abc import Iterable, Sequence
from typing import Any

from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.corrections import Corrections
from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.guidelines import bts_flag, lung_rads_flag
from mgrf_registration.nodules.lung_rads import Suggestion, lung_rads_of
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.notes import notes_on

type Record = dict[str, Any]

# Each figure's name in `Figures`, with its title and format.
FIGURES = {
    "volume_mm3": ("Volume, mm³", ".0f"),
    "long_mm": ("Long diameter, mm", ".1f"),
    "short_mm": ("Short diameter, mm", ".1f"),
    "mean_mm": ("Mean diameter, mm", ".1f"),
    "mean_hu": ("Mean HU", "z.0f"),
    "texture": ("Texture", ""),
    "solid_mm": ("Solid part, mm", ".1f"),
    "plane": ("Diameters' plane", ""),
}
_CHANGES = (
    *("volume_change_percent", "mean_diameter_change_mm", "doubling_days"),
    *("change", "uncertainty_percent", "solid_change_mm"),
)
_MISSING = "-"


def record_of(nodule: Nodule, days: float | None) -> Record:
    """Flat, and None wherever there is no figure."""
    category, nodule = category_record(lung_rads_of(nodule, days), nodule.corrections), nodule.corrected(days)
    record: Record = {"label": nodule.label, "status": nodule.status(days)}
    for scan in SIDES:
        sighting = nodule.on(scan)
        record[f"{scan}_lps"] = None if sighting.point is None else sighting.point.round(3).tolist()
        for name in FIGURES:
            record[f"{scan}_{name.removeprefix('volume_')}"] = sighting.figures and getattr(sighting.figures, name)
    growth, (earlier, later) = nodule.growth(days), (one.figures for one in nodule.in_time_order(days))
    record |= {name: growth and getattr(growth, name) for name in _CHANGES} | {"bts": None, "lung_rads": None}
    if growth and earlier and later:
        record["bts"] = bts_flag(earlier, later, growth)
        record["lung_rads"] = lung_rads_flag(earlier, growth, days and abs(days))
    return plain(
        record | {"days": days, "confidence": nodule.confidence} | category | {"notes": notes_on(nodule, days)}
    )


def category_record(suggestion: Suggestion, corrections: Corrections) -> Record:
    return {
        "lung_rads_category": suggestion.category,
        "lung_rads_could_be": suggestion.could_be,
        "lung_rads_source": suggestion.source,
        "lung_rads_basis": " ".join(suggestion.explanation),
    } | {f"reader_{name}": value for name, value in vars(corrections).items()}


def plain(record: Record) -> Record:
    """With numbers to two decimals, and enums as their text."""
    return {
        key: round(value, 2) if isinstance(value, float) else str(value) if isinstance(value, str) else value
        for key, value in record.items()
    }


def spreadsheet(nodules: Sequence[Nodule], days: float | None) -> tuple[list[str], list[list[object]]]:
    return spreadsheet_of(record_of(nodule, days) for nodule in nodules)


def spreadsheet_of(records: Iterable[Record]) -> tuple[list[str], list[list[object]]]:
    """A header and rows for `write_table`, with three columns for a point. There must be a record."""
    rows = []
    for record in records:
        row: dict[str, object] = {}
        for key, value in record.items():
            if key.endswith("lps"):
                row |= {key[:-3] + axis: value and value[n] for n, axis in enumerate("lps")}
            else:
                row[key] = " ".join(value) if key == "notes" else value
        rows.append(row)
    return list(rows[0]), [list(row.values()) for row in rows]


def figure_texts(figures: Figures | None) -> dict[str, str]:
    """By title."""
    return {title: _text(figures and getattr(figures, name), form) for name, (title, form) in FIGURES.items()}


def change_texts(nodule: Nodule, days: float | None) -> dict[str, str]:
    """By title. "Change" is our own rule; each guideline's flag has its name, since they disagree at times."""
    record = record_of(nodule, days)
    return {
        "Status": record["status"],
        "Change": _text(record["change"]),
        "Volume change": _text(record["volume_change_percent"], "+z.0f", " %"),
        "Uncertainty": _text(record["uncertainty_percent"], "d", " %"),
        "Mean diameter change": _text(record["mean_diameter_change_mm"], "+z.1f", " mm"),
        "Solid part change": _text(record["solid_change_mm"], "+z.1f", " mm"),
        "Doubling time": _text(record["doubling_days"], ".0f", " days"),
        "BTS 2015": _text(record["bts"]),
        "Lung-RADS 2022": _text(record["lung_rads"]),
        "Lung-RADS category": lung_rads_of(nodule, days).text,
        "Local confidence": _text(record["confidence"], ".2f"),
    }


def summary_table(nodules: Sequence[Nodule], days: float | None) -> list[list[str]]:
    """A header and a row for each nodule, as text."""
    changes = ("Volume change", "Change", "Doubling time", "BTS 2015", "Lung-RADS category")
    rows = [["Nodule", "Status", "Baseline mm³", "Follow-up mm³", *changes]]
    for nodule in nodules:
        volumes = [figure_texts(nodule.on(scan).figures)["Volume, mm³"] for scan in SIDES]
        texts = change_texts(nodule, days)
        rows.append([nodule.label, texts["Status"], *volumes, *(texts[title] for title in changes)])
    return rows


def _text(value: object, form: str = "", unit: str = "") -> str:
    return _MISSING if value is None else format(value, form) + unit
