"""Result folders. `result.json` lists the files that belong to the result; all others there are the user's."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.folders import commit, digest, finish_commit, staging_in
from mgrf_registration.formats.itk import itk_file_name, transform_from_itk, transform_to_itk
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result
from mgrf_registration.store.result_fields import Json, check_format_version, result_from_dict, result_to_dict
from mgrf_registration.store.scan_records import find_scan, recorded_grid, scan_record

INDEX = "result.json"
SCANS = ("baseline", "followup")
_VOLUME_FILES = {
    "baseline_lungs": "baseline-lungs.nrrd",
    "followup_lungs": "followup-lungs.nrrd",
    "confidence": "confidence.nrrd",
}


def write_result(
    result: Result,
    folder: str | PathLike[str],
    baseline: Volume | sitk.Image | None = None,
    followup: Volume | sitk.Image | None = None,
    *,
    guides: tuple[Array, Array] | None = None,
    notes: Json | None = None,
    write_more: Callable[[Path], None] | None = None,
) -> None:
    """Replace the result in `folder`, and all that was made from it, or raise OSError and change nothing.

    The scans are recorded for later commands; those not given are read from their files again.
    `write_more` writes further files of this result into the folder that it is given. `notes` join result.json.
    """
    folder, stored = Path(folder), result_to_dict(result) | (notes or {})
    for name, scan, info in zip(SCANS, (baseline, followup), (result.baseline_info, result.followup_info), strict=True):
        stored[name] |= scan_record(scan, info, folder)
    stored["guides"] = [] if guides is None else np.stack(guides, axis=1).tolist()
    with staging_in(folder) as staging:
        model = {name: stored.pop(name) for name in ("model", "convergence")}
        (staging / "model.json").write_text(json.dumps(model), "utf-8")
        _write_transform(result.affine, staging / "affine.tfm")
        _write_transform(result.transform, staging / "transform.h5")
        volumes = (result.baseline_lungs, result.followup_lungs, result.quality.confidence)
        files = dict(zip(_VOLUME_FILES.values(), volumes, strict=True))
        parallel_map(lambda name: write_volume(files[name], staging / name), files)
        if write_more:
            write_more(staging)
        _commit(staging, stored | {"files": {}})


@contextmanager
def adding_to(folder: str | PathLike[str]) -> Iterator[Path]:
    """A folder in which to write files made from the result. They join it together, and go when it is replaced."""
    folder = Path(folder)
    made_from = _identity(read_index(folder))
    with staging_in(folder) as staging:
        yield staging
        stored = read_index(folder)
        if _identity(stored) != made_from:
            raise InputError(f"The result in {folder} was replaced meanwhile. Run the command again.")
        _commit(staging, stored)


def read_index(folder: str | PathLike[str]) -> Json:
    """The contents of result.json."""
    folder = Path(folder)
    for _ in range(2):  # it is absent for a moment while another process commits
        finish_commit(folder)
        with _reading(folder), suppress(FileNotFoundError, NotADirectoryError):
            stored = json.loads((folder / INDEX).read_text("utf-8-sig"))
            check_format_version(stored, f"The result in {folder}")
            return dict(stored)
    raise InputError(f"{folder} is not a result folder: it has no {INDEX}. `mgrf register` makes one.")


def read_result(folder: str | PathLike[str]) -> Result:
    folder, stored = Path(folder), read_index(folder)
    with _reading(folder):
        stored |= json.loads(_unchanged(folder / "model.json", stored).read_text("utf-8"))
        volumes = {field: read_scan(_unchanged(folder / name, stored)).volume for field, name in _VOLUME_FILES.items()}
        return result_from_dict(stored, transform=read_transform(folder), **volumes)


def read_transform(folder: str | PathLike[str]) -> Transform:
    folder, stored = Path(folder), read_index(folder)
    with _reading(folder):
        return transform_from_itk(sitk.ReadTransform(itk_file_name(_unchanged(folder / "transform.h5", stored))))


def read_scan_grids(folder: str | PathLike[str]) -> tuple[Grid, Grid]:
    """Of the baseline and the follow-up, without reading either."""
    stored = read_index(folder)
    return recorded_grid(stored["baseline"]), recorded_grid(stored["followup"])


def read_result_scans(
    folder: str | PathLike[str],
    baseline_path: str | PathLike[str] | None = None,
    followup_path: str | PathLike[str] | None = None,
) -> tuple[Scan, Scan]:
    """The two scans, from where they were or from the paths given. Refuses a scan that is not the one registered."""
    stored, paths = read_index(folder), {"baseline": baseline_path, "followup": followup_path}
    baseline, followup = parallel_map(lambda name: find_scan(name, stored[name], Path(folder), paths[name]), SCANS)
    return baseline, followup


def files_of_result(folder: Path) -> dict[str, str]:
    """The digest of each file that a result in `folder` owns, by name. Nothing if there is no result we can read."""
    try:
        return dict(read_index(folder)["files"]) | {INDEX: digest(folder / INDEX)}
    except (InputError, KeyError):
        return {}


def _identity(stored: Json) -> list[str]:
    """The same for a repeat of the same registration, as transform.h5 is not: it holds the time of writing."""
    return [stored["files"][name] for name in ("affine.tfm", "model.json", "confidence.nrrd")]


def _commit(staging: Path, stored: Json) -> None:
    earlier = files_of_result(staging.parent)
    stored["files"] |= {path.name: digest(path) for path in sorted(staging.iterdir())}
    (staging / INDEX).write_text(json.dumps(stored, indent=1) + "\n", "utf-8")
    commit(staging, index=INDEX, ours=earlier, remove=earlier.keys() - stored["files"].keys())


def _write_transform(transform: Transform, path: Path) -> None:
    written, name = transform_to_itk(transform), itk_file_name(path)
    with suppress(RuntimeError):
        sitk.WriteTransform(written, name)
        # ITK does not notice a full disk when it writes text.
        if path.suffix != ".tfm" or (
            path.read_bytes().endswith(b"\n") and sitk.ReadTransform(name).GetParameters() == written.GetParameters()
        ):
            return
    raise OSError(f"{path.name} could not be written. Is the disk full?")


def _unchanged(path: Path, stored: Json) -> Path:
    if digest(path) != stored["files"][path.name]:
        raise InputError(f"{path} was changed or damaged after the registration, so the verdict is not about it.")
    return path


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The result in {folder} is incomplete or damaged ({error!s}).") from error
