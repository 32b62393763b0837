"""One row of a manifest, and how to tell that its result is still current."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mgrf_registration.api.job import FolderJob
from mgrf_registration.api.study_job import StudyJob
from mgrf_registration.base.sides import SIDES
from mgrf_registration.base.version import VERSION
from mgrf_registration.store.index import files_of_result
from mgrf_registration.store.versions import FORMAT_VERSION


@dataclass(frozen=True)
class Task:
    id: str
    job: FolderJob
    landmarks: tuple[Path, Path] | None = None
    nodules: Path | None = None
    days: float | None = None
    report: bool = False
    changes: bool = False
    study: StudyJob | None = None  # if the row lists one. `job` then has only its folder and options.
    own_cells: dict[str, str] = field(default_factory=dict)
    problem: str = ""  # what is wrong with the row itself

    @property
    def inputs(self) -> dict[str, Path]:
        """By the manifest's column. A bad row has none."""
        job = self.job
        if self.study:
            scans = {f"scan {number}": path for number, path in enumerate(self.study.scans, 1)}
            return scans | ({"nodules": self.nodules} if self.nodules else {})
        by_scan = {
            "": (job.baseline, job.followup),
            "_mask": (job.baseline_mask, job.followup_mask),
            "_guides": job.guides or (None, None),
            "_points": self.landmarks or (None, None),
        }
        paths = {side + kind: path for kind, both in by_scan.items() for side, path in zip(SIDES, both, strict=True)}
        return {
            column: path for column, path in (paths | {"nodules": self.nodules}).items() if path and not self.problem
        }

    @property
    def scans(self) -> Sequence[Path]:
        return self.study.scans if self.study else (self.job.baseline, self.job.followup)

    def signature(self) -> str:
        """Of the settings, the release, and each input's place, size and time. A cohort may move as a whole."""
        job = self.job
        options = (job.baseline_series, job.followup_series, job.convention, job.pair_by, job.settings, job.write)
        states = {column: _state(path, job.out) for column, path in self.inputs.items()}
        study = self.study and (self.study.dates, self.study.series)
        described = ascii((VERSION, FORMAT_VERSION, options, self.days, self.report, self.changes, study, states))
        return hashlib.sha256(described.encode()).hexdigest()


def files_of(path: Path) -> list[Path]:
    """All that a scan or list at `path` may be read from: a .mhd, .nhdr or .hdr keeps its voxels beside it."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*") if file.is_file() and not file.name.startswith("."))
    if path.suffix.lower() in (".mhd", ".nhdr", ".hdr", ".img"):
        return sorted(file for file in path.parent.glob("*") if file.name.startswith(f"{path.stem}."))
    return [path] if path.exists() else []


def _state(path: Path, out: Path) -> list[tuple[str, int, int]]:
    """A result may lie in its own scan's folder, and its files are then no part of the scan."""
    states, results = [], {out / name for name in files_of_result(out)} if path.is_dir() else set()
    for file in (file for file in files_of(path) if file not in results):
        status = file.stat()
        place = os.path.relpath(file, out) if file.drive == out.drive else str(file)
        states.append((place, status.st_size, status.st_mtime_ns))
    return states
