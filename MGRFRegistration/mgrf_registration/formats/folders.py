"""Files replaced all at once or not at all."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from mgrf_registration.base.errors import InputError

_UNFINISHED = ".mgrf-unfinished-"
_READY = ".mgrf-ready"
_PLAN = ".plan.json"


def _unfinished_name() -> str:
    return _UNFINISHED + os.urandom(6).hex()


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    """An earlier file at `path` stays whole until the new one is."""
    partial = path.with_name(_unfinished_name())
    try:
        partial.write_text(text, encoding, newline="")
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
    """An empty hidden folder to fill and `commit`. On any way out it is gone, as is `folder` if new and unused."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    staging = folder / _unfinished_name()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _turn_in(folder):
            _move_ready_files(folder)
            for abandoned in folder.glob(_UNFINISHED + "*"):
                # Renamed first: without a lock its writer may be alive, and must fail rather than commit a part.
                with suppress(OSError):
                    shutil.rmtree(abandoned.rename(folder / _unfinished_name()))
            staging.mkdir()
            yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):
            for path in created:
                path.rmdir()


def check_writable(folder: Path) -> None:
    """To learn before the work, and not after it, that nothing can be saved."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a folder is needed.")
    with staging_in(folder):
        pass


def commit(staging: Path, *, index: str, ours: dict[str, str], remove: Iterable[str] = ()) -> None:
    """Move the staged files up into their folder, `index` last, and delete the names in `remove`.

    `ours` holds the digests of what we wrote there before. Any other file in the way is the user's, and is renamed.
    One rename decides the commit: whoever comes next finishes it if this process dies.
    """
    folder, staged = staging.parent, {path.name for path in staging.iterdir()}
    obsolete = set(remove) - staged
    (staging / _PLAN).write_text(json.dumps({"index": index, "remove": sorted(obsolete)}), "utf-8")
    for path in staging.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    for path in [path for path in folder.iterdir() if path.name in staged | obsolete]:
        if not path.is_file() or digest(path) != ours.get(path.name):
            path.rename(next(kept for n in count(1) if not (kept := folder / f"kept-{n}-{path.name}").exists()))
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
