"""The landmark errors that a result folder keeps."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import numpy as np

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.points import read_pairs
from mgrf_registration.formats.tables import write_table
from mgrf_registration.landmarks.errors import LandmarkErrors, measure_errors
from mgrf_registration.landmarks.landmark import LandmarkPair
from mgrf_registration.store.result_fields import FORMAT_VERSION, check_format_version
from mgrf_registration.store.results import SCANS, read_index, read_scan_grids, read_transform

_PAIRS_FILE = "landmarks.json"


def evaluate_files(
    folder: Path,
    paths: tuple[Path, Path],
    *,
    convention: str | None = None,
    pair_by: str | None = None,
    tolerance_mm: float | None = None,
) -> LandmarkErrors:
    """Refuses lists in which no pair counts."""
    errors = _measure(
        folder, read_pairs(paths, read_scan_grids(folder), convention=convention, by=pair_by), tolerance_mm
    )
    if all(errors.flags):
        flags = sorted(set(errors.flags))
        hint = " Are the files in the right order and convention?" if any("outside" in flag for flag in flags) else ""
        raise InputError(f"None of the {len(errors.pairs)} pairs counts towards accuracy ({'; '.join(flags)}).{hint}")
    return errors


def write_evaluation(errors: LandmarkErrors, folder: Path) -> None:
    stored = {
        "format_version": FORMAT_VERSION,
        "tolerance_mm": errors.tolerance_mm,
        "statistics_mm": {stage: found.to_dict() for stage, found in errors.statistics_by_stage().items()},
        "pairs": [asdict(pair) for pair in errors.pairs],
    }
    (folder / _PAIRS_FILE).write_text(json.dumps(stored, indent=1) + "\n", "utf-8")
    write_table(folder / "landmark-errors.csv", *errors.table())


def read_evaluation(folder: str | PathLike[str]) -> LandmarkErrors | None:
    """None if this result has not been evaluated."""
    folder = Path(folder)
    if _PAIRS_FILE not in read_index(folder)["files"] or not (folder / _PAIRS_FILE).exists():
        return None
    stored = json.loads((folder / _PAIRS_FILE).read_text("utf-8"))
    check_format_version(stored, str(folder / _PAIRS_FILE))
    pairs = [
        LandmarkPair(**pair | {scan: pair[scan] and tuple(pair[scan]) for scan in SCANS}) for pair in stored["pairs"]
    ]
    return _measure(folder, pairs, stored["tolerance_mm"])


def _measure(folder: Path, pairs: list[LandmarkPair], tolerance_mm: float | None) -> LandmarkErrors:
    used_guides = np.reshape(read_index(folder)["guides"], (-1, 2, 3))[:, 0]
    grids = read_scan_grids(folder)
    return measure_errors(pairs, read_transform(folder), *grids, tolerance_mm=tolerance_mm, used_guides=used_guides)
