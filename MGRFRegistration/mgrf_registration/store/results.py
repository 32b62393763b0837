"""The files that hold a result itself: its transforms, volumes and model."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import SimpleITK as sitk

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.base.sides import SIDES
from mgrf_registration.formats.itk import transform_from_itk, transform_to_itk
from mgrf_registration.formats.itk_paths import readable_by_itk, writable_by_itk
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.pair.result import Result
from mgrf_registration.store.folders import check_not_locked, digest, staging_in
from mgrf_registration.store.index import (
    INDEX,
    check_spared,
    commit_result,
    files_of_result,
    inputs_in,
    read_index,
    reading,
)
from mgrf_registration.store.result_fields import VOLUMES, result_from_dict, result_to_dict, volumes_of
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.store.versions import Json

_VOLUME_FILES = {name: name.replace("_", "-") + ".nrrd" for name in VOLUMES}
_OWN_FILES = (INDEX, "model.json", "affine.tfm", "transform.h5", *_VOLUME_FILES.values())


def check_can_store(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """To learn before the work, and not after it, that a result cannot be saved in `folder`."""
    check_spared(folder, inputs_in(folder, inputs), _OWN_FILES)
    for name in files_of_result(folder).keys() & {path.name for path in folder.glob("*")}:
        check_not_locked(folder / name)
    with staging_in(folder) as staging:
        _write_transform(Transform.identity(), staging / "affine.tfm")


@contextmanager
def storing_result(
    result: Result, records: Sequence[ScanRecord], folder: Path, inputs: Iterable[Path] = (), notes: Json | None = None
) -> Iterator[Path]:
    """A folder in which to write further files. Then all replace the result in `folder`, or nothing changes.

    `notes` join result.json.
    """
    stored = result_to_dict(result) | (notes or {})
    for record in records:
        stored[record.side] |= record.to_dict(folder)
    with staging_in(folder) as staging:
        model = {name: stored.pop(name) for name in ("model", "convergence")}
        (staging / "model.json").write_text(json.dumps(model), "utf-8")
        _write_transform(result.affine, staging / "affine.tfm")
        _write_transform(result.transform, staging / "transform.h5")
        volumes = volumes_of(result)
        parallel_map(lambda name: write_volume(volumes[name], staging / _VOLUME_FILES[name]), volumes)
        yield staging
        scans = [place for record in records for place in record.places]
        commit_result(staging, stored | {"files": {}}, [*inputs, *scans], _OWN_FILES)


def load_result(folder: Path) -> tuple[Result, list[ScanRecord]]:
    stored = read_index(folder)
    with reading(f"The result in {folder}"):
        stored |= json.loads(_unchanged(folder / "model.json", stored).read_text("utf-8"))
        files = {name: folder / file for name, file in _VOLUME_FILES.items() if file in stored["files"]}
        volumes = {name: read_scan(_unchanged(path, stored)).volume for name, path in files.items()}
        records = [ScanRecord.from_dict(side, stored[side], folder) for side in SIDES]
        return result_from_dict(stored, load_transform(folder), volumes), records


def load_transform(folder: str | PathLike[str]) -> Transform:
    path, stored = Path(folder) / "transform.h5", read_index(folder)
    with reading(f"The result in {folder}"):
        try:
            with readable_by_itk(_unchanged(path, stored)) as name:
                return transform_from_itk(sitk.ReadTransform(name))
        except RuntimeError as error:
            raise InputError(f"{path} is whole, but ITK cannot open it.{_path_hint(path)}") from error


def _write_transform(transform: Transform, path: Path) -> None:
    written = transform_to_itk(transform)
    with suppress(RuntimeError, FileNotFoundError), writable_by_itk(path) as name:
        sitk.WriteTransform(written, name)
        # ITK does not notice a full disk when it writes text.
        if path.suffix != ".tfm" or (
            Path(name).read_bytes().endswith(b"\n")
            and sitk.ReadTransform(name).GetParameters() == written.GetParameters()
        ):
            return
    raise OSError(f"{path.parents[1] / path.name} could not be written. Is the disk full?{_path_hint(path)}")


def _path_hint(path: Path) -> str:
    return "" if str(path.absolute()).isascii() else " On Windows, ITK may need a path of only ASCII characters."


def _unchanged(path: Path, stored: Json) -> Path:
    if digest(path) != stored["files"][path.name]:
        raise InputError(f"{path} was changed or damaged after the registration, so the verdict is not about it.")
    return path
