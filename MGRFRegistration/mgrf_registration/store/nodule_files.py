"""nodules.json and nodules.csv in a result folder, or in a folder of one scan's measurements."""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mgrf_registration.base.errors import InputError, WouldOverwrite
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.formats.tables import write_table
from mgrf_registration.nodules.nodule import Nodule, Sighting
from mgrf_registration.nodules.table import Record, record_of, spreadsheet, spreadsheet_of
from mgrf_registration.store.folders import replacing_in
from mgrf_registration.store.index import check_spared, files_of_result, inputs_in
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


def write_measured(
    folder: Path, records: Sequence[Record], sightings: Sequence[Sighting], inputs: Sequence[Path]
) -> None:
    """Each outline is a label image of its own: 1 is the nodule, and 2 the solid part of a part-solid one."""
    if files_of_result(folder):
        raise WouldOverwrite(f"{folder} holds a registration, which keeps nodules of its own.")
    names = [f"nodule-{number}.nrrd" if sighting.outline else None for number, sighting in enumerate(sightings, 1)]
    check_spared(folder, inputs_in(folder, inputs), [NODULES_JSON, NODULES_CSV, *filter(None, names)])
    records = [record | {"outline": name} for record, name in zip(records, names, strict=True)]
    with replacing_in(folder, NODULES_JSON, {"nodules": records}) as staging:
        write_table(staging / NODULES_CSV, *spreadsheet_of(records))
        for name, sighting in zip(names, sightings, strict=True):
            if name and sighting.outline:
                labels = sighting.outline.array.astype(np.uint8) + (sighting.solid.array if sighting.solid else False)
                write_volume(sighting.outline.with_array(labels), staging / name)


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
