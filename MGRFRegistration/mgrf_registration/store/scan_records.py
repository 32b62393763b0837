"""What a result keeps of each scan, to find it again and to notice if it changed."""

import hashlib
import os
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.store.result_fields import Json, arrays_to_dict

_SAME_PLACE_MM = 0.01


def scan_record(scan: Volume | sitk.Image | None, info: ScanInfo, folder: Path) -> Json:
    path, relative = info.path, None
    if scan is not None:
        volume = scan if isinstance(scan, Volume) else volume_from_image(scan)
    elif path:
        volume = read_scan(path, series=info.series_uid).volume
    else:
        raise InputError("The scans were not read from files, so pass them with the result.")
    if path:
        with suppress(ValueError):  # on another Windows drive
            relative = Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    return {"relative_path": relative, "grid": arrays_to_dict(volume.grid), "fingerprint": _fingerprint(volume)}


def recorded_grid(record: Json) -> Grid:
    grid = record["grid"]
    return Grid(tuple(grid["shape"]), np.array(grid["origin"]), np.array(grid["steps"]))


def find_scan(name: str, record: Json, folder: Path, given: str | PathLike[str] | None) -> Scan:
    """Look where the scan was in relation to the result, for both may have moved, and then where it was."""
    places = [Path(given)] if given else [folder / record[key] for key in ("relative_path", "path") if record[key]]
    problem = f"is no longer at {record['path']}" if record["path"] else "was not read from a file"
    for place in dict.fromkeys(place.resolve() for place in places if given or place.exists()):
        try:
            scan = read_scan(place, series=record["series_uid"])
        except InputError as error:
            problem = f"cannot be read ({str(error).splitlines()[0].rstrip('.')})"
            continue
        if _is_recorded(scan.volume, record):
            return scan
        problem = f"at {place} has changed, or is not the one that was registered"
    raise InputError(f"The {name} scan {problem}. Say where the original is with --{name}, or register again.")


def _is_recorded(volume: Volume, record: Json) -> bool:
    grid = recorded_grid(record)
    is_in_place = np.allclose(volume.grid.corners(), grid.corners(), rtol=0, atol=_SAME_PLACE_MM)
    return is_in_place and volume.grid.shape == grid.shape and _fingerprint(volume) == record["fingerprint"]


def _fingerprint(volume: Volume) -> str:
    """A sum of all bytes, which any edit changes, and a sample, which reordering does. A hash of all is 20x slower."""
    stored = np.ascontiguousarray(volume.array).reshape(-1).view(np.uint8)
    whole_words = stored.size // 8 * 8
    total = stored[:whole_words].view(np.uint64).sum()
    sample = volume.array[::5, ::7, ::7]
    return hashlib.sha256(total.tobytes() + stored[whole_words:].tobytes() + sample.tobytes()).hexdigest()[:32]
