"""Landmark files, told apart by their contents. No convention is ever guessed."""

import io
import json
import re
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike

import numpy as np

from mgrf_registration.base.errors import ConventionNeeded, InputError
from mgrf_registration.formats.points.columns import check_one_scan, choose_coordinates, coordinates_in, labels_of
from mgrf_registration.formats.points.conventions import BY_REGISTRATION_MARK, GUIDE_MARK, numbers_to_lps
from mgrf_registration.formats.tables import parse_numbers, parse_records, parse_table, read_text
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.landmarks.landmark import Landmark

_SLICER_SYSTEMS = {"0": "ras", "RAS": "ras", "1": "lps", "LPS": "lps"}
_IS_PLACED = {"defined": True, "undefined": False, "preview": False, "missing": False}
_MM_PER_UNIT = {"mm": 1.0, "um": 0.001}
_COMMENT = re.compile(r"sep=.$|#(?![A-Z/0]+[!?]|N/A|##+[,;])")  # but not a spreadsheet's error, such as #DIV/0!
_FCSV_COLUMNS = 14
_FARTHEST_MM = 1e5


@dataclass(frozen=True)
class _Entry:
    place: str  # such as "line 3"
    numbers: list[str] | None  # None if the point is not placed
    label: str = ""
    description: str = ""


_Parsed = tuple[list[_Entry], str | None]  # and the convention, if the file states it


def read_landmarks(
    path: str | PathLike[str], *, convention: str | None = None, grid: Grid | None = None
) -> list[Landmark]:
    """`convention` serves only files that state none. Points in voxels need their scan's `grid`."""
    text, name = read_text(path), str(path)
    table = partial(_table, convention=convention)
    readers = (_markups_json, _fcsv, _elastix_input, _transformix_output, table, _bare_columns)
    entries, stated = next(parsed for reader in readers if (parsed := reader(text, name)) is not None)
    if not entries:
        raise InputError(f"{name} holds no points.")
    for entry in entries:
        if entry.numbers is not None and len(entry.numbers) != 3:
            raise InputError(f"{name}, {entry.place}: a point needs 3 numbers, and there are {len(entry.numbers)}.")
    numbers = parse_numbers([(entry.place, cell) for entry in entries for cell in entry.numbers or []], name)
    if not (convention := stated or convention):
        raise ConventionNeeded(f"{name} does not say what its numbers mean: LPS or RAS millimetres, or voxels.")
    points = numbers_to_lps(np.reshape(numbers, (-1, 3)), convention, grid)
    if np.abs(points).max(initial=0) > _FARTHEST_MM:
        raise InputError(f"{name} has a coordinate of {np.abs(points).max():g} mm. Is a decimal mark missing?")
    placed = (tuple(point) for point in points.tolist())
    return [
        Landmark(
            entry.label,
            None if entry.numbers is None else next(placed),
            GUIDE_MARK in entry.description.lower(),
            BY_REGISTRATION_MARK in entry.description.lower(),
        )
        for entry in entries
    ]


def _markups_json(text: str, name: str) -> _Parsed | None:
    if not text.lstrip().startswith("{"):
        return None
    try:
        markups = json.loads(text)["markups"]
        if len(markups) != 1:
            raise InputError(f"{name} holds {len(markups)} point lists. Save the one to use in a file of its own.")
        units = markups[0].get("coordinateUnits", "mm")
        scale, entries = _MM_PER_UNIT[units if isinstance(units, str) else units[0]], []
        for number, point in enumerate(markups[0].get("controlPoints", []), 1):
            is_placed = _IS_PLACED[point.get("positionStatus", "defined")] and point.get("position")
            numbers = [f"{float(value) * scale:.12f}" for value in point["position"]] if is_placed else None
            entries.append(
                _Entry(f"point {number}", numbers, str(point.get("label") or ""), str(point.get("description")))
            )
        return entries, _SLICER_SYSTEMS[markups[0].get("coordinateSystem", "LPS")]
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{name} is not a Slicer markups file: {error} is missing or unknown.") from error
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{name} is not a whole Slicer markups file ({error}).") from error


def _fcsv(text: str, name: str) -> _Parsed | None:
    """Slicer ignores the line that names the columns: their order is fixed."""
    if not re.search(r"^\W*Markups fiducial file version", text, re.MULTILINE):
        return None
    system = re.search(r"CoordinateSystem\s*=\s*(\w+)", text)
    # Old files may have a carriage return inside a row, so it ends a line only where there is no line feed.
    lines = io.StringIO(text.replace("\r", "" if "\n" in text else "\n")).readlines()
    first_row = next((line for line in lines if re.match(r'\s*"?[^#"\s,;]', line)), "")
    entries = []
    for line, cells in parse_records(lines, 0, max(",;\t", key=first_row.count), _FCSV_COLUMNS, name):
        if any(cells) and not cells[0].startswith("#"):
            label, description, _, status = [*cells, *[""] * 15][11:15]
            entries.append(_Entry(f"line {line}", cells[1:4] if status in ("", "2") else None, label, description))
    return entries, _SLICER_SYSTEMS.get(system[1].upper()) if system else None


def _elastix_input(text: str, name: str) -> _Parsed | None:
    """`point` or `index`, a count, then the points."""
    lines = _content_lines(text)
    if len(lines) < 2 or (kind := lines[0][1].lower()) not in ("point", "index"):
        return None
    if lines[1][1] != str(len(lines) - 2):
        raise InputError(f"{name} announces {lines[1][1]} points, but has {len(lines) - 2}.")
    return [
        _Entry(f"line {number}", line.split()) for number, line in lines[2:]
    ], "lps" if kind == "point" else "voxel0"


def _transformix_output(text: str, name: str) -> _Parsed | None:
    """The OutputPoint of each line. Another program placed these, so they do not get our registration's mark."""
    if "OutputPoint" not in text or "InputPoint" not in text:
        return None
    found = [(number, re.search(r"OutputPoint = \[(.*?)\]", line)) for number, line in _content_lines(text)]
    return [_Entry(f"line {number}", match[1].split() if match else []) for number, match in found], "lps"


def _table(text: str, name: str, convention: str | None) -> _Parsed | None:
    rows = parse_table(text, name, lambda header: bool(coordinates_in(header)))
    if not rows:
        return None if rows is None else ([], None)
    coordinates = choose_coordinates(set(rows[0].cells), convention)
    entries = []
    for row, label in zip(rows, labels_of(rows, name), strict=True):
        if label.lower() in ("total", "sum", "mean", "average"):
            raise InputError(f"{name}, line {row.line}: {label!r} looks like a summary row. Delete or rename it.")
        numbers = [row[column] for column in coordinates.columns if row[column]]
        is_unplaced = row["defined"].lower() in ("0", "false", "no")
        entries.append(_Entry(f"line {row.line}", None if is_unplaced else numbers, label, row["description"]))
    check_one_scan([row for row, entry in zip(rows, entries, strict=True) if entry.numbers], name)
    return _with_unplaced_points(entries, name), coordinates.convention


def _with_unplaced_points(entries: list[_Entry], name: str) -> list[_Entry]:
    """A row without numbers is an unplaced point if its label is numbered like another's. It may else be a note."""
    stems = {re.sub(r"\d+", "0", entry.label) for entry in entries if entry.numbers and entry.label}
    for entry in entries:
        if entry.numbers == [] and re.sub(r"\d+", "0", entry.label) not in stems:
            raise InputError(
                f"{name}, {entry.place}: this row has text but no coordinates. Delete it, or, if it is a point "
                "that is not placed, give it 0 in a column 'defined'."
            )
    return [replace(entry, numbers=entry.numbers or None) for entry in entries]


def _bare_columns(text: str, name: str) -> _Parsed:
    entries = []
    for number, line in _content_lines(text):
        cells = [re.split(separator, line.replace('"', "").strip(",;")) for separator in (r"\s*;\s*", r",?\s+", ",")]
        entries.append(
            _Entry(f"line {number}", next((three for three in cells if len(three) == 3), max(cells, key=len)))
        )
    if entries and not re.fullmatch(r"[\W\deE]+", "".join(entries[0].numbers or [])):
        raise InputError(
            f"{name} is not a landmark file. A table needs the columns l, p, s (or r, a, s); "
            "the other formats are .mrk.json, .fcsv, elastix points and three bare columns of numbers."
        )
    return entries, None


def _content_lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    return [(number, line) for number, line in lines if line.strip(",;") and not _COMMENT.match(line)]
