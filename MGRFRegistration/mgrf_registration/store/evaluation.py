"""The landmark pairs and errors that a result folder keeps."""

import json
from pathlib import Path

from mgrf_registration.formats.tables import write_table
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.landmarks.landmark import LandmarkPair
from mgrf_registration.store.index import read_index, reading
from mgrf_registration.store.json_values import from_json, to_json
from mgrf_registration.store.versions import FORMAT_VERSION, check_format_version

_PAIRS_FILE = "landmarks.json"


def write_evaluation(errors: LandmarkErrors, folder: Path) -> None:
    stored = {
        "format_version": FORMAT_VERSION,
        "tolerance_mm": errors.tolerance_mm,
        "statistics_mm": errors.statistics_by_stage(),
        "pairs": list(errors.pairs),
    }
    (folder / _PAIRS_FILE).write_text(json.dumps(to_json(stored), indent=1) + "\n", "utf-8")
    write_table(folder / "landmark-errors.csv", *errors.table())


def load_pairs(folder: Path) -> tuple[list[LandmarkPair], float | None]:
    """With the tolerance in mm. No pairs if this result has not been evaluated."""
    path = folder / _PAIRS_FILE
    if _PAIRS_FILE not in read_index(folder)["files"] or not path.exists():
        return [], None
    with reading(str(path)):
        stored = json.loads(path.read_text("utf-8-sig"))
        check_format_version(stored, str(path))
        pairs = from_json(list[LandmarkPair], stored["pairs"])
        if any(len([float(mm) for mm in point]) != 3 for p in pairs for point in (p.baseline, p.followup) if point):
            raise ValueError("a point needs three numbers")
        return pairs, float(stored["tolerance_mm"])
