"""The ordinary result folders under a study's `pairs`. A record in each tells the study's files from a reader's."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.pair.result import Result
from mgrf_registration.store.folders import digest, staging_in
from mgrf_registration.store.index import INDEX, adding_to, commit_result, read_index, reading
from mgrf_registration.store.results import storing_result
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.store.versions import Json

PAIRS = "pairs"
_RECORD = "study-pair.json"


@dataclass(frozen=True, eq=False)
class PairFolder:
    path: Path
    index: Json
    records: list[ScanRecord]

    @classmethod
    def read(cls, path: Path) -> PairFolder:
        index = read_index(path)
        with reading(f"The result in {path}"):
            return cls(path, index, [ScanRecord.from_dict(side, index[side], path) for side in SIDES])

    @classmethod
    def written(cls, study: Path, result: Result, records: list[ScanRecord]) -> PairFolder:
        """In a new folder, so that the study's index stays true until it is replaced."""
        name = f"{result.baseline_info.scan_date}_{result.followup_info.scan_date}"
        paths = (study / PAIRS / (name if number == 1 else f"{name}_{number}") for number in count(1))
        path = next(path for path in paths if not (path / INDEX).exists() and not path.is_file())
        with storing_result(result, records, path) as staging:
            _write_record(staging, {})
        return cls.read(path)

    @property
    def is_by_study(self) -> bool:
        """If not, a reader registered the pair here."""
        return _RECORD in self.index["files"]

    def has_dates(self, baseline: date, followup: date) -> bool:
        return [self.index[side]["date"] for side in SIDES] == [str(baseline), str(followup)]

    def has_readers(self, name: str) -> bool:
        """Whether the result has a file of this name that the study did not write."""
        return name in self.index["files"] and self.index["files"][name] != self._own_files().get(name)

    @contextmanager
    def adding(self, dropped: Collection[str]) -> Iterator[Path]:
        with adding_to(self.path, dropped=dropped) as staging:
            yield staging
            _write_record(staging, {name: sha for name, sha in self._own_files().items() if name not in dropped})

    def point_at(self, records: list[ScanRecord]) -> None:
        """Tells the result where its scans are now, and their given dates."""
        stored = read_index(self.path)
        known = {
            one.side: stored[one.side] | one.to_dict(self.path) | {"path": str(one.held.info.path)}
            for one in records
            if one.held and one.held.info.path
        }
        if any(stored[side] != fields for side, fields in known.items()):
            with staging_in(self.path) as staging:
                commit_result(staging, stored | known, [])

    def remove_if_untouched(self) -> None:
        own = self._own_files()
        with suppress(OSError):
            found = {path.name: digest(path) for path in self.path.iterdir() if path.name not in (INDEX, _RECORD)}
            if own and found == own:
                for name in (INDEX, _RECORD, *own):
                    (self.path / name).unlink()
                self.path.rmdir()

    def _own_files(self) -> dict[str, str]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            return dict(json.loads((self.path / _RECORD).read_text("utf-8"))["files"])
        return {}


def pair_folders(study: Path) -> list[PairFolder]:
    """Those that can be read, a reader's own first and then those with the most files."""
    found = []
    for path in sorted((study / PAIRS).glob("*")):
        with suppress(InputError):
            found.append(PairFolder.read(path))
    return sorted(found, key=lambda folder: (folder.is_by_study, -len(folder.index["files"])))


def _write_record(staging: Path, earlier: dict[str, str]) -> None:
    files = earlier | {path.name: digest(path) for path in sorted(staging.iterdir())}
    (staging / _RECORD).write_text(json.dumps({"files": files}, indent=1) + "\n", "utf-8")
