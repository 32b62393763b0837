"""nodules.json and nodules.csv in a result folder."""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.tables import write_table
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.table import record_of, spreadsheet
from mgrf_registration.store.index import files_of_result
from mgrf_registration.store.nodule_fields import nodule_from_dict, nodule_to_dict
from mgrf_registration.store.versions import FORMAT_VERSION, check_format_version

NODULES_JSON, NODULES_CSV = "nodules.json", "nodules.csv"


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


def load_nodules(folder: Path) -> tuple[list[Nodule], float | None]:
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
        raise InputError(f"{path} is damaged ({error!s}). Measure the nodules again.") from error
