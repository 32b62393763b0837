"""The files of a folder, replaced all at once or not at all."""

import hashlib
import json
import os
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from mgrf_registration.base.errors import InputError, Notice
from mgrf_registration.formats.folders import UNFINISHED, unfinished_name
from mgrf_registration.store.versions import FORMAT_VERSION, Json

_READY = ".mgrf-ready"
_PLAN = ".plan.json"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
    """An empty hidden folder to fill and `commit`. On any way out it is gone, as is `folder` if new and unused."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a folder is needed.")
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    staging = folder / unfinished_name()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _turn_in(folder):
            _move_ready_files(folder)
            for abandoned in folder.glob(UNFINISHED + "*"):
                # Renamed first: without a lock its writer may be alive, and must fail rather than commit a part.
                with suppress(OSError):
                    shutil.rmtree(abandoned.rename(folder / unfinished_name()))
            staging.mkdir()
            yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):
            for path in created:
                path.rmdir()


def check_writable(folder: Path) -> None:
    """Also clears away what a dead process left unfinished."""
    with staging_in(folder):
        pass


def check_not_locked(path: Path) -> None:
    """Windows lets nobody replace a file that a spreadsheet has open. Renaming it to its own name finds that out."""
    try:
        os.rename(path, path)
    except PermissionError as error:
        message = "It is open in another program, or protected. Close it and try again"
        raise PermissionError(error.errno, message, str(path)) from error


def commit(staging: Path, *, index: str, ours: dict[str, str], remove: Iterable[str] = ()) -> None:
    """Move the staged files up into their folder, `index` last, and delete the names in `remove`.

    `ours` holds the digests of what we wrote there before. Any other file in the way is the user's, and is renamed.
    One rename decides the commit: whoever comes next finishes it if this process dies.
    """
    folder, staged = staging.parent, {path.name for path in staging.iterdir()}
    obsolete = {path.name for path in folder.iterdir()} & set(remove) - staged
    (staging / _PLAN).write_text(json.dumps({"index": index, "remove": sorted(obsolete)}), "utf-8")
    for path in staging.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    # By name, not from a listing: where the file system ignores case, Report.HTML is in the way of report.html.
    in_the_way = [folder / name for name in sorted(staged | obsolete) if os.path.lexists(folder / name)]
    for path in in_the_way:
        check_not_locked(path)
    for path in in_the_way:
        found = path.is_file() and digest(path)
        if found != ours.get(path.name) and not (path.name in staged and found == digest(staging / path.name)):
            kept = next(kept for n in count(1) if not os.path.lexists(kept := folder / f"kept-{n}-{path.name}"))
            path.rename(kept)
            warnings.warn(f"Your {path} was in the way, and is now {kept.name}.", Notice, stacklevel=1)
    try:
        staging.rename(folder / _READY)
        _move_ready_files(folder)
    except KeyboardInterrupt:
        _move_ready_files(folder)
        raise


def finish_commit(folder: Path) -> None:
    """For readers: complete a commit whose process died."""
    if (folder / _READY).is_dir():
        with _turn_in(folder):
            _move_ready_files(folder)


@contextmanager
def _turn_in(folder: Path) -> Iterator[None]:
    """Wait for other writers, where the system can lock a folder. The lock ends with the process."""
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            handle = os.open(folder, os.O_RDONLY)
            held.callback(os.close, handle)
            with suppress(OSError):  # some network file systems cannot
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def _move_ready_files(folder: Path) -> None:
    """While files of both states are there, the index is not."""
    ready = folder / _READY
    with suppress(FileNotFoundError):  # nothing to do, or another process is doing it
        plan = json.loads((ready / _PLAN).read_text("utf-8"))
        index = ready / plan["index"]
        if index.exists():
            for path in [path for path in folder.iterdir() if path.name in (index.name, *plan["remove"])]:
                path.unlink()
            for path in sorted(set(ready.iterdir()) - {ready / _PLAN}, key=lambda path: path == index):
                path.replace(folder / path.name)
        (ready / _PLAN).unlink()
    with suppress(OSError):
        ready.rmdir()


@contextmanager
def replacing_in(folder: Path, index: str, fields: Json) -> Iterator[Path]:
    """A folder in which to write files. They replace those that `index` lists, and it then holds `fields` too."""
    with staging_in(folder) as staging:
        yield staging
        ours = {}
        with suppress(OSError, ValueError, LookupError, TypeError):
            ours = json.loads((folder / index).read_text("utf-8"))["files"] | {index: digest(folder / index)}
        files = {path.name: digest(path) for path in sorted(staging.iterdir())}
        stored = {"format_version": FORMAT_VERSION, **fields, "files": files}
        (staging / index).write_text(json.dumps(stored, indent=1) + "\n", "utf-8")
        commit(staging, index=index, ours=ours, remove=ours)
