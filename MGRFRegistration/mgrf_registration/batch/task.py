"""One row of a manifest, and how to tell that its result is still current."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from mgrf_registration.api.job import Job
from mgrf_registration.base.version import VERSION


@dataclass(frozen=True)
class Task:
    id: str
    job: Job
    landmarks: tuple[Path, Path] | None = None
    nodules: Path | None = None
    days: float | None = None
    report: bool = False
    problem: str = ""  # what is wrong with the row itself

    def signature(self) -> str:
        """Of the settings, the release, and each input's place, size and time. A cohort may move as a whole."""
        job, nowhere = self.job, Path()
        options = replace(
            job, baseline=nowhere, followup=nowhere, out=nowhere, baseline_mask=None, followup_mask=None, guides=None
        )
        inputs = [job.baseline, job.followup, job.baseline_mask, job.followup_mask, self.nodules]
        inputs += [*(job.guides or (None, None)), *(self.landmarks or (None, None))]
        states = [path and _state(path, job.out) for path in inputs]
        return hashlib.sha256(ascii((VERSION, options, self.days, self.report, states)).encode()).hexdigest()


def files_of(path: Path) -> list[Path]:
    """All that a scan or list at `path` may be read from: a .mhd, .nhdr or .hdr keeps its voxels beside it."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*") if file.is_file() and not file.name.startswith("."))
    if path.suffix.lower() in (".mhd", ".nhdr", ".hdr", ".img"):
        return sorted(file for file in path.parent.glob("*") if file.name.startswith(f"{path.stem}."))
    return [path] if path.exists() else []


def _state(path: Path, out: Path) -> list[tuple[str, int, int]]:
    states = []
    for file in files_of(path):
        status = file.stat()
        place = os.path.relpath(file, out) if file.drive == out.drive else str(file)
        states.append((place, status.st_size, status.st_mtime_ns))
    return states
