"""Landmark files for Slicer, spreadsheets and other registration tools."""

import csv
import io
import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.folders import write_text
from mgrf_registration.formats.points.conventions import BY_REGISTRATION_MARK, GUIDE_MARK, from_lps
from mgrf_registration.formats.tables import write_table
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.landmarks.landmark import Landmark

FORMATS = {
    ".mrk.json": "Slicer markups",
    ".fcsv": "Slicer fiducials",
    ".csv": "Table with the columns label, l, p, s",
    ".txt": "elastix points, or bare columns if a convention is stated",
}
# Slicer reads the format's version from this name. Nothing is fetched.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
_FCSV_HEADER = """# Markups fiducial file version = 5.12
# CoordinateSystem = LPS
# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID
"""


def write_landmarks(
    points: Sequence[Landmark], path: str | PathLike[str], *, convention: str | None = None, grid: Grid | None = None
) -> None:
    """In the format that the extension names; or, with a `convention`, as three bare columns."""
    path, suffix = Path(path), Path(path).suffix.lower()
    if suffix == ".json":
        write_text(path, _markups_json(points))
    elif suffix == ".fcsv":
        write_text(path, _fcsv(points))
    elif convention:
        write_text(path, _columns(points, convention, grid, "," if suffix == ".csv" else " "))
    elif suffix == ".csv":
        rows = [(p.label, *(p.lps or [None] * 3), int(p.lps is not None), _description(p)) for p in points]
        write_table(path, ("label", "l", "p", "s", "defined", "description"), rows)
    elif suffix == ".txt":
        write_text(path, f"point\n{len(points)}\n" + _columns(points, "lps", None, " "))
    else:
        raise InputError(f"{path.name} does not end in one of {', '.join(FORMATS)}.")


def _description(point: Landmark) -> str:
    return " ".join([GUIDE_MARK] * point.guide + [BY_REGISTRATION_MARK] * point.by_registration)


def _markups_json(points: Sequence[Landmark]) -> str:
    control_points = [
        {
            "id": str(number),
            "label": point.label,
            "description": _description(point),
            "position": [float(value) for value in point.lps or (0, 0, 0)],
            "positionStatus": "defined" if point.lps else "undefined",
        }
        for number, point in enumerate(points, 1)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": control_points}
    return json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=2, ensure_ascii=False) + "\n"


def _fcsv(points: Sequence[Landmark]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for number, point in enumerate(points, 1):
        label, status = " ".join(point.label.splitlines()), 2 if point.lps else 0
        orientation_and_flags = (0, 0, 0, 1, 1, 1, 0)
        position = point.lps or (0, 0, 0)
        writer.writerow((number, *position, *orientation_and_flags, label, _description(point), "", status, 0))
    return _FCSV_HEADER + text.getvalue()


def _columns(points: Sequence[Landmark], convention: str, grid: Grid | None, separator: str) -> str:
    for number, point in enumerate(points, 1):
        if point.lps is None or _description(point):
            what = "is not placed" if point.lps is None else f"is marked {_description(point)}"
            raise InputError(
                f"Point {point.label or number} {what}, and a file of plain numbers cannot say so. "
                "Save as .mrk.json, .fcsv or .csv."
            )
    numbers = from_lps(np.reshape([point.lps or () for point in points], (-1, 3)), convention, grid)
    return "".join(separator.join(f"{value:.6f}" for value in row) + "\n" for row in numbers)
