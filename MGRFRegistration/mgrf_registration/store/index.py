"""`result.json` lists the files that belong to a result. All others in its folder are the user's."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from mgrf_registration.base.errors import InputError, NotAResult, WouldOverwrite
from mgrf_registration.store.folders import commit, digest, finish_commit, staging_in
from mgrf_registration.store.versions import Json, migrate_result

INDEX = "result.json"
_BESIDE_AN_INPUT = "mgrf-"
OUTLINES_ENDING = "-nodules.seg.nrrd"


def read_index(folder: str | PathLike[str]) -> Json:
    """The contents of result.json, in the current format."""
    folder = Path(folder)
    for _ in range(2):  # it is absent for a moment while another process commits
        finish_commit(folder)
        with reading(f"The result in {folder}"), suppress(FileNotFoundError, NotADirectoryError):
            stored = migrate_result(json.loads((folder / INDEX).read_text("utf-8-sig")), f"The result in {folder}")
            return stored | {"files": dict(stored["files"])}
    if (folder / "study.json").exists():
        raise InputError(f"{folder} is a study. Name one of its results, which are in {folder / 'pairs'}.")
    raise NotAResult(f"{folder} is not a result folder: it has no {INDEX}.")


def files_of_result(folder: Path) -> dict[str, str]:
    """The digest of each file that a result in `folder` owns, by name. Nothing if there is no result we can read."""
    try:
        return read_index(folder)["files"] | {INDEX: digest(folder / INDEX)}
    except InputError:
        return {}


def path_in_result(folder: Path, name: str) -> Path:
    """Where the result keeps `name`: under another name if one of the user's inputs has that one."""
    return folder / (_BESIDE_AN_INPUT + name if _BESIDE_AN_INPUT + name in files_of_result(folder) else name)


@contextmanager
def adding_to(folder: str | PathLike[str], inputs: Iterable[Path] = (), dropped: Iterable[str] = ()) -> Iterator[Path]:
    """A folder in which to write files made from the result. They join it together, and go when it is replaced.

    The files named in `dropped`, which is read at the end, leave the result in the same step.
    """
    folder = Path(folder)
    made_from = _identity(read_index(folder))
    with staging_in(folder) as staging:
        yield staging
        stored = read_index(folder)
        if _identity(stored) != made_from:
            raise InputError(f"The result in {folder} was replaced meanwhile. Try again.")
        for name in dropped:
            stored["files"].pop(name, None)
        if (staging / "nodules.json").exists():  # outlines that were exported from the earlier nodules go with them
            stored["files"] = {name: sha for name, sha in stored["files"].items() if not name.endswith(OUTLINES_ENDING)}
        commit_result(staging, stored, inputs)


def commit_result(staging: Path, stored: Json, inputs: Iterable[Path], needed: Iterable[str] = ()) -> None:
    """Make the staged files, with those that `stored` lists, the result in the folder above.

    `inputs`, and those of earlier commands, stay where they are. A staged file of the same name gives way, unless it
    is `needed` or JSON: those are read back by name.
    """
    folder, earlier = staging.parent, files_of_result(staging.parent)
    spared = inputs_in(folder, inputs)
    check_spared(folder, spared, [INDEX, *needed, *(path.name for path in staging.glob("*.json"))])
    for path in sorted(staging.iterdir()):
        while any(is_same_file(folder / path.name, folder / name) for name in spared):
            path = path.rename(path.with_name(_BESIDE_AN_INPUT + path.name))
    stored["files"] |= {path.name: digest(path) for path in sorted(staging.iterdir())}
    (staging / INDEX).write_text(json.dumps(stored | {"inputs": spared}, indent=1) + "\n", "utf-8")
    commit(staging, index=INDEX, ours=earlier, remove=earlier.keys() - stored["files"].keys() - set(spared))


def inputs_in(folder: Path, inputs: Iterable[Path]) -> list[str]:
    """The names in `folder` that are `inputs`, or were those of an earlier command."""
    known = list(inputs)
    with suppress(InputError):
        known += [folder / name for name in read_index(folder).get("inputs", [])]
    present = folder.iterdir() if known and folder.is_dir() else []
    return sorted(path.name for path in present if any(is_same_file(path, other) for other in known))


def check_spared(folder: Path, spared: Iterable[str], names: Iterable[str]) -> None:
    wanted = [folder / name for name in names]
    for name in spared:
        if any(is_same_file(folder / name, path) for path in wanted):
            raise WouldOverwrite(f"{folder / name} is an input, and the result needs its name for a file of its own.")


def is_same_file(first: Path, second: Path) -> bool:
    """Also through links, and where the file system ignores case."""
    try:
        return os.path.samefile(first, second)
    except (OSError, ValueError):
        return False


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turns whatever a damaged file makes go wrong into one message."""
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{what} may not be read: {error.filename} is locked or protected.") from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{what} is incomplete or damaged ({error!s}).") from error


def _identity(stored: Json) -> list[str | None]:
    """Equal for a repeat of the same registration. transform.h5 is left out, because it holds the time of writing."""
    return [stored["files"].get(name) for name in ("affine.tfm", "model.json", "confidence.nrrd")]
