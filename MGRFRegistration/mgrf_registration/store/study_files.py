"""study.json, with the table, the page and the text that are replaced together with it."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.version import VERSION
from mgrf_registration.formats.tables import write_table
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.folders import check_not_locked, check_writable, finish_commit, replacing_in
from mgrf_registration.store.index import check_spared, inputs_in, reading
from mgrf_registration.store.json_values import fields_to_json, from_json, to_json
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.store.study_fields import history_from_dict, history_to_dict
from mgrf_registration.store.study_pairs import PAIRS
from mgrf_registration.store.versions import Json, check_format_version
from mgrf_registration.study.history import History
from mgrf_registration.study.linked import LinkedScans
from mgrf_registration.study.links import Pair
from mgrf_registration.study.table import history_spreadsheet, record_of_history

STUDY_JSON, STUDY_CSV, STUDY_HTML, STUDY_TEXT = _OWN_FILES = (
    "study.json",
    "study.csv",
    "study.html",
    "study-findings.txt",
)


@dataclass(frozen=True, eq=False)
class StoredStudy:
    dates: list[date]
    records: list[ScanRecord]
    refusals: dict[int, str]
    settings: Settings
    folders: dict[Pair, Path]
    histories: list[History]
    remark: str


def check_can_store_study(folder: Path, inputs: Iterable[Path]) -> None:
    """To learn before the work, and not after it, that a study cannot be saved in `folder`."""
    check_spared(folder, inputs_in(folder, inputs), _OWN_FILES)
    check_writable(folder / PAIRS if folder.is_dir() else folder)
    for path in filter(Path.exists, (folder / name for name in _OWN_FILES)):
        check_not_locked(path)


@contextmanager
def storing_study(
    folder: Path,
    study: LinkedScans,
    records: Sequence[ScanRecord],
    folders: Mapping[Pair, Path],
    histories: Sequence[History],
    notes: Json,
) -> Iterator[Path]:
    """A folder in which to write further files. Then all replace the study's, or nothing changes."""
    problems = study.problems
    scans = [
        _scan_fields(record, folder) | {"problem": problems.get(scan), "refused": scan in study.refusals}
        for scan, record in enumerate(records)
    ]
    pairs = [
        {"scans": pair, "verdict": study.results[pair].verdict, "folder": path.relative_to(folder).as_posix()}
        for pair, path in sorted(folders.items())
    ]
    fields = {
        "software_version": VERSION,
        "verdict": study.verdict,
        "reasons": study.reasons,
        "settings": study.settings,
        "dates": list(study.dates),
        "scans": scans,
        "pairs": pairs,
        "nodules": list(map(record_of_history, histories)),
        "outlines": list(map(history_to_dict, histories)),
    }
    with replacing_in(folder, STUDY_JSON, to_json(fields | notes)) as staging:
        if histories:
            write_table(staging / STUDY_CSV, *history_spreadsheet(histories))
        yield staging


def load_study(folder: Path) -> StoredStudy | None:
    """None if `folder` holds no study."""
    finish_commit(folder)
    if not (folder / STUDY_JSON).exists():
        return None
    with reading(f"The study in {folder}"):
        stored = json.loads((folder / STUDY_JSON).read_text("utf-8-sig"))
        check_format_version(stored, f"The study in {folder}")
        try:
            histories = list(map(history_from_dict, stored["outlines"]))
        except zlib.error as error:
            raise InputError(f"The study in {folder} is incomplete or damaged ({error!s}).") from error
        return StoredStudy(
            dates=from_json(list[date], stored["dates"]),
            records=[ScanRecord.from_dict(scan["date"], scan, folder) for scan in stored["scans"]],
            refusals={number: scan["problem"] for number, scan in enumerate(stored["scans"]) if scan["refused"]},
            settings=from_json(Settings, stored["settings"]),
            folders={(pair["scans"][0], pair["scans"][1]): folder / pair["folder"] for pair in stored["pairs"]},
            histories=histories,
            remark=stored.get("remark", ""),
        )


def _scan_fields(record: ScanRecord, folder: Path) -> Json:
    """Never with the patient's name or ID."""
    info = record.scan().info
    return {"date": info.scan_date} | fields_to_json(info, without=["scan_date"]) | record.to_dict(folder)
