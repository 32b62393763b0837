"""What a result keeps of each scan, to find it again and to notice if it changed."""

from __future__ import annotations

import hashlib
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np

from mgrf_registration.base.errors import InputError, Notice, ScanNotFound
from mgrf_registration.base.sides import SIDE_TITLES
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.store.json_values import from_json, to_json
from mgrf_registration.store.versions import Json

_SAME_PLACE_MM = 0.01
_FORMAT_1_DOUBT = (
    " If the scan has not changed, release 0.1.0 misread it when it made this result. The stored transform, landmarks "
    "and nodules are intact, but their sizes and distances may be wrong."
)


@dataclass(eq=False)
class ScanRecord:
    side: str  # or, in a study, the scan's date
    grid: Grid
    fingerprint: str
    places: list[Path]  # where to look, in order
    series: str | None
    held: Scan | None = field(default=None, repr=False)
    given_date: date | None = None  # by the user, in place of any that the scan's header has
    read_in_format_1: bool = False  # by release 0.1.0, whose readers differ

    @classmethod
    def of(cls, side: str, scan: Scan) -> ScanRecord:
        places = [Path(scan.info.path)] if scan.info.path else []
        return cls(side, scan.volume.grid, _fingerprint(scan.volume), places, scan.info.series_uid, scan)

    @classmethod
    def from_dict(cls, side: str, stored: Json, folder: Path) -> ScanRecord:
        """The place in relation to the result comes first, since the two often move together."""
        places = [folder.resolve() / stored[key] for key in ("relative_path", "path") if stored[key]]
        grid, given_date = from_json(Grid, stored["grid"]), from_json(date, stored.get("given_date"))
        record = cls(side, grid, stored["fingerprint"], places, stored["series_uid"], given_date=given_date)
        return replace(record, read_in_format_1=stored.get("read_in_format_1", False))

    def to_dict(self, folder: Path) -> Json:
        relative = None
        if self.places:
            place = next((place for place in self.places if os.path.exists(place)), self.places[-1])
            with suppress(ValueError):  # on another Windows drive
                relative = Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix()
        stored: Json = {"relative_path": relative, "grid": to_json(self.grid), "fingerprint": self.fingerprint}
        stored |= {"read_in_format_1": True} if self.read_in_format_1 else {}
        return stored | {"given_date": to_json(self.given_date)} if self.given_date else stored

    @property
    def identity(self) -> tuple[str, bytes]:
        """Equal for two records of the same voxels in the same place."""
        return self.fingerprint, (self.grid.corners().round(1) + 0.0).tobytes()

    def scan(self) -> Scan:
        """Read at the first call, and then held. Raises ScanNotFound."""
        self.held = self.held or self._find()
        return self.held

    def describes(self, volume: Volume) -> bool:
        return self._is_in_place(volume.grid) and self._has_voxels_of(volume)

    def _is_in_place(self, grid: Grid) -> bool:
        is_near = np.allclose(grid.corners(), self.grid.corners(), rtol=0, atol=_SAME_PLACE_MM)
        return is_near and grid.shape == self.grid.shape

    def _has_voxels_of(self, volume: Volume) -> bool:
        if _fingerprint(volume) == self.fingerprint:
            return True
        if not self.read_in_format_1 or volume.array.dtype.kind != "f":
            return False
        # A NIfTI file's values that are not finite were read as 0.
        return _fingerprint(volume.with_array(np.nan_to_num(volume.array, posinf=0, neginf=0))) == self.fingerprint

    def _find(self) -> Scan:
        title = f"The {SIDE_TITLES.get(self.side, self.side)} scan"
        problem = f"is no longer at {self.places[-1]}." if self.places else "was not read from a file."
        doubt = _FORMAT_1_DOUBT if self.read_in_format_1 else ""
        for place in dict.fromkeys(place.resolve() for place in self.places if os.path.exists(place)):
            try:
                scan = read_scan(place, series=self.series)
            except InputError as error:
                problem = f"cannot be used ({str(error).splitlines()[0].rstrip('.')}).{doubt}"
                continue
            if self.describes(scan.volume) or self._was_rescaled_otherwise(scan, title):
                return replace(scan, info=replace(scan.info, scan_date=self.given_date or scan.info.scan_date))
            if self._has_voxels_of(scan.volume):
                problem = f"at {place} has changed: it does not have the voxel size or position that it had.{doubt}"
            else:
                problem = f"at {place} has changed, or is not the one that was registered.{doubt}"
        raise ScanNotFound(f"{title} {problem}", self.side)

    def _was_rescaled_otherwise(self, scan: Scan, title: str) -> bool:
        """Whether it is the DICOM scan that release 0.1.0 registered, with one rescale a file and no padding."""
        if not (self.read_in_format_1 and scan.info.path and scan.info.series_uid):
            return False
        from mgrf_registration.formats.dicom.volume import voxels_as_in_format_1  # pydicom is slow to import

        is_same = self._is_in_place(scan.volume.grid) and any(
            self._has_voxels_of(scan.volume.with_array(voxels))
            for voxels in voxels_as_in_format_1(Path(scan.info.path), self.series)
        )
        if is_same:
            message = "is now read with its true CT numbers. Release 0.1.0, which made this result, read it otherwise"
            warnings.warn(f"{title} {message}: register and measure again to be sure of it.", Notice, stacklevel=1)
        return is_same


def _fingerprint(volume: Volume) -> str:
    """A sum of all bytes, which any edit changes, and a sample, which reordering does. A hash of all is 20x slower."""
    stored = np.ascontiguousarray(volume.array).reshape(-1).view(np.uint8)
    whole_words = stored.size // 8 * 8
    total = stored[:whole_words].view(np.uint64).sum()
    sample = volume.array[::5, ::7, ::7]
    return hashlib.sha256(total.tobytes() + stored[whole_words:].tobytes() + sample.tobytes()).hexdigest()[:32]
