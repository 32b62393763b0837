"""What a result keeps of each scan, to find it again and to notice if it changed."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np

from mgrf_registration.base.errors import InputError, ScanNotFound
from mgrf_registration.base.sides import SIDE_TITLES
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.store.json_values import from_json, to_json
from mgrf_registration.store.versions import Json

_SAME_PLACE_MM = 0.01


@dataclass(eq=False)
class ScanRecord:
    side: str  # or, in a study, the scan's date
    grid: Grid
    fingerprint: str
    places: list[Path]  # where to look, in order
    series: str | None
    held: Scan | None = field(default=None, repr=False)
    given_date: date | None = None  # by the user, in place of any that the scan's header has

    @classmethod
    def of(cls, side: str, scan: Scan) -> ScanRecord:
        places = [Path(scan.info.path)] if scan.info.path else []
        return cls(side, scan.volume.grid, _fingerprint(scan.volume), places, scan.info.series_uid, scan)

    @classmethod
    def from_dict(cls, side: str, stored: Json, folder: Path) -> ScanRecord:
        """The place in relation to the result comes first, since the two often move together."""
        places = [folder.resolve() / stored[key] for key in ("relative_path", "path") if stored[key]]
        grid, given_date = from_json(Grid, stored["grid"]), from_json(date, stored.get("given_date"))
        return cls(side, grid, stored["fingerprint"], places, stored["series_uid"], given_date=given_date)

    def to_dict(self, folder: Path) -> Json:
        relative = None
        if self.places:
            place = next((place for place in self.places if os.path.exists(place)), self.places[-1])
            with suppress(ValueError):  # on another Windows drive
                relative = Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix()
        stored = {"relative_path": relative, "grid": to_json(self.grid), "fingerprint": self.fingerprint}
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
        is_in_place = np.allclose(volume.grid.corners(), self.grid.corners(), rtol=0, atol=_SAME_PLACE_MM)
        if not is_in_place or volume.grid.shape != self.grid.shape:
            return False
        if _fingerprint(volume) == self.fingerprint:
            return True
        # In format 1, a NIfTI file's values that are not finite were read as 0.
        is_float = volume.array.dtype.kind == "f"
        return (
            is_float
            and _fingerprint(volume.with_array(np.nan_to_num(volume.array, posinf=0, neginf=0))) == self.fingerprint
        )

    def _find(self) -> Scan:
        problem = f"is no longer at {self.places[-1]}" if self.places else "was not read from a file"
        for place in dict.fromkeys(place.resolve() for place in self.places if os.path.exists(place)):
            try:
                scan = read_scan(place, series=self.series)
            except InputError as error:
                problem = f"cannot be read ({str(error).splitlines()[0].rstrip('.')})"
                continue
            if self.describes(scan.volume):
                return replace(scan, info=replace(scan.info, scan_date=self.given_date or scan.info.scan_date))
            problem = f"at {place} has changed, or is not the one that was registered"
        raise ScanNotFound(f"The {SIDE_TITLES.get(self.side, self.side)} scan {problem}.", self.side)


def _fingerprint(volume: Volume) -> str:
    """A sum of all bytes, which any edit changes, and a sample, which reordering does. A hash of all is 20x slower."""
    stored = np.ascontiguousarray(volume.array).reshape(-1).view(np.uint8)
    whole_words = stored.size // 8 * 8
    total = stored[:whole_words].view(np.uint64).sum()
    sample = volume.array[::5, ::7, ::7]
    return hashlib.sha256(total.tobytes() + stored[whole_words:].tobytes() + sample.tobytes()).hexdigest()[:32]
