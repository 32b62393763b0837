"""Exported files join a folder together or not at all, and replace nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mgrf_registration.base.errors import ExportInTheWay
from mgrf_registration.store.folders import staging_in


@contextmanager
def exporting_to(folder: Path, names: Iterable[str], written: list[Path]) -> Iterator[Path]:
    """A folder to fill. None of `names` may be in `folder` yet: an earlier export may have been sent on, or be of
    another patient. The final paths of the files are added to `written`."""
    with staging_in(folder) as staging:
        _check_free(folder, names)
        yield staging
        staged = sorted(staging.iterdir())
        _check_free(folder, [path.name for path in staged])
        files = sorted(path for path in staging.rglob("*") if path.is_file())
        for path in files:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        try:
            for path in staged:
                path.rename(folder / path.name)
        except BaseException:
            for path in staged:
                if not path.exists():
                    (folder / path.name).rename(path)
            raise
        written += [folder / path.relative_to(staging) for path in files]


def _check_free(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        if os.path.lexists(folder / name):
            raise ExportInTheWay(f"{folder / name} is already there, and an export replaces nothing.")
