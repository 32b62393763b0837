"""nodules.json and nodules.csv in a result folder."""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.tables import write_table
from mgrf_registration.landmarks.landmark import Landmark
from mgrf_registration.nodules.nodule import SCAN_TITLES, Nodule, days_between
from mgrf_registration.nodules.table import record_of, spreadsheet
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.pair.result import Result
from mgrf_registration.store.nodule_fields import nodule_from_dict, nodule_to_dict
from mgrf_registration.store.result_fields import FORMAT_VERSION, check_format_version
from mgrf_registration.store.results import files_of_result

NODULES_JSON, NODULES_CSV = "nodules.json", "nodules.csv"
MOST_NODULES = 200


def measure_into(
    folder: Path,
    result: Result,
    baseline: Scan,
    followup: Scan,
    points: Sequence[Landmark],
    days: float | None = None,
    marked_on: str = "baseline",
) -> tuple[list[Nodule], float | None]:
    """Follow each point and write both files. Returns the nodules and the days, by default from the scans' dates."""
    check_points(points)
    tracker = NoduleTracker.of(result, baseline.volume, followup.volume)
    if not tracker.scans[marked_on].grid.contains(np.array([point.lps for point in points])).any():
        raise InputError(
            f"No nodule point lies inside the {SCAN_TITLES[marked_on]} scan. "
            "Check which scan the points were marked on, and their coordinate convention."
        )
    days = days_between(baseline.info, followup.info) if days is None else days
    labelled = [(point.label or f"N{number}", np.array(point.lps)) for number, point in enumerate(points, 1)]
    nodules = parallel_map(lambda mark: tracker.follow(mark[1], marked_on, mark[0]), labelled)
    write_nodules(folder, nodules, days)
    return nodules, days


def check_points(points: Sequence[Landmark]) -> None:
    if not points or len(points) > MOST_NODULES:
        raise InputError(f"There are {len(points)} nodule points. Give from 1 to {MOST_NODULES}.")
    for number, point in enumerate(points, 1):
        if point.lps is None:
            raise InputError(f"Nodule point {number} ({point.label}) was never placed. Place it, or delete it.")


def write_nodules(folder: Path, nodules: Sequence[Nodule], days: float | None) -> None:
    """`nodules` is for other programs to read. `outlines`, in the same order, is what they are restored from."""
    stored = {
        "format_version": FORMAT_VERSION,
        "days": days,
        "nodules": [record_of(nodule, days) for nodule in nodules],
        "outlines": [nodule_to_dict(nodule) for nodule in nodules],
    }
    (folder / NODULES_JSON).write_text(json.dumps(stored, indent=1) + "\n", "utf-8")
    write_table(folder / NODULES_CSV, *spreadsheet(nodules, days))


def read_nodules(folder: Path) -> tuple[list[Nodule], float | None]:
    """No nodules if none were measured on the result that is now in `folder`."""
    if NODULES_JSON not in files_of_result(folder):
        return [], None
    path = folder / NODULES_JSON
    try:
        stored = json.loads(path.read_text("utf-8-sig"))
        check_format_version(stored, str(path))
        return [nodule_from_dict(entry) for entry in stored["outlines"]], stored["days"]
    except FileNotFoundError:
        return [], None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(f"{path} is damaged ({error!s}). Run `mgrf nodules` again.") from error
