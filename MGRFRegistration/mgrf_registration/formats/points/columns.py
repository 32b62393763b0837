"""Which columns of a table hold a point's coordinates and its label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.tables import TableRow

_AXES = {"lps": "lps", "ras": "ras", "xyz": None, "ijk": None}  # and the convention that the letters state
# Words that may stand beside an axis' letter, as in "coordX", "X point" or "x_lps".
_AFFIX = "(?:coord(?:inate)?s?|pos(?:ition)?|point|cent(?:er|re|roid)|loc(?:ation)?|world|voxel|vox|index|lps|ras)*"
_COORDINATE = re.compile(rf"({_AFFIX})([lrxi])({_AFFIX})")
_SCAN_COLUMNS = ("seriesuid", "seriesinstanceuid")
_LABEL = re.compile(r"(nodule|lesion|landmark|point|finding|marker|fiducial|target)?(label|name|id|no|nr|number)?")
_NOT_A_LABEL = re.compile(
    r"defined|selected|visible|locked|desc(ription)?|(note|comment|remark|unit)s?|type|texture|lobe|side|reader"
    r"|(patient|subject|case|scan|series|study).*|.*(date|uid)"
)
_NUMBER = re.compile(r"[-+\u2212]?[\d.,\s]+([eE][-+]?\d+)?\s*(mm|%)?")


@dataclass(frozen=True)
class Coordinates:
    columns: tuple[str, ...]
    convention: str | None  # if the names state it
    are_voxels: bool


def coordinates_in(header: set[str]) -> list[Coordinates]:
    """Every three columns that are named as the axes of a point, the plainest names first."""
    found = []
    for axes, convention in _AXES.items():
        for first in sorted(header, key=lambda column: (len(column), column)):
            if (match := _COORDINATE.fullmatch(first)) and match[2] == axes[0]:
                columns, words = tuple(match[1] + axis + match[3] for axis in axes), match[1] + match[3]
                stated = convention or next((system for system in ("lps", "ras") if system in words), None)
                if columns[0] == "coordx" and "seriesuid" in header:  # LUNA16, whose points are in ITK's space
                    stated = "lps"
                if header.issuperset(columns):
                    found.append(Coordinates(columns, stated, axes == "ijk" or bool(re.search("vox|index", words))))
    return found


def choose_coordinates(header: set[str], convention: str | None) -> Coordinates:
    """Columns that state their convention, else those that suit the one given."""
    wants_voxels = convention in ("voxel0", "voxel1")
    return min(coordinates_in(header), key=lambda one: (one.convention is None, one.are_voxels != wants_voxels))


def labels_of(rows: list[TableRow], name: str) -> list[str]:
    """From the columns `label` and `name`, else from the one column that is named as a label or holds text."""
    if any(row["label"] or row["name"] for row in rows):
        return [row["label"] or row["name"] or row["id"] for row in rows]
    header = list(dict.fromkeys(column for row in rows for column in row.cells))
    used = {column for found in coordinates_in(set(header)) for column in found.columns}
    cells = {column: [row[column] for row in rows if row[column]] for column in header if column not in used}

    def is_named(column: str) -> bool:
        return bool(column and _LABEL.fullmatch(column))

    def is_text(column: str) -> bool:
        return not all(map(_NUMBER.fullmatch, cells[column]))

    def is_unique(column: str) -> bool:
        return len(set(cells[column])) == len(cells[column])

    columns = [c for c in cells if cells[c] and (is_named(c) or is_text(c)) and not _NOT_A_LABEL.fullmatch(c)]
    if len(columns) > 1:
        columns = [column for column in columns if is_named(column) or is_unique(column)]
    for is_better in (is_named, is_unique, is_text):
        columns = [column for column in columns if is_better(column)] or columns
    if len(columns) > 1:
        choices = " or ".join(map(repr, columns))
        raise InputError(f"{name}: the points' labels may be in the column {choices}. Name that column 'label'.")
    return [row[columns[0]] if columns else "" for row in rows]


def check_one_scan(rows: Sequence[TableRow], name: str) -> None:
    """A data set's table, such as LUNA16's, lists the points of many scans."""
    for column in _SCAN_COLUMNS:
        if (count := len({row[column] for row in rows} - {""})) > 1:
            raise InputError(f"{name} holds points of {count} scans (column {column!r}). Keep the rows of one.")
