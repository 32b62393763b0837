"""A result together with its scans, which is what every workflow takes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path

from mgrf_registration.api.sources import ImageSource, as_scan, voxel_grid
from mgrf_registration.base.errors import ScanNotFound
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.pair.result import Result
from mgrf_registration.store.scan_records import ScanRecord


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegisteredPair(Result):
    """Scans that came from files are read again when first needed, so that many results fit in memory."""

    records: Sequence[ScanRecord]

    @property
    def scans(self) -> tuple[Scan, Scan]:
        """The baseline and the follow-up. Raises ScanNotFound if a file has moved or changed."""
        baseline, followup = parallel_map(ScanRecord.scan, self.records)
        return baseline, followup

    @property
    def grids(self) -> tuple[Grid, Grid]:
        """Of the baseline and the follow-up, without reading either."""
        return self.records[0].grid, self.records[1].grid

    @property
    def voxel_grids(self) -> list[Grid | None]:
        """For points given in voxels."""
        return list(map(voxel_grid, self.grids, (self.baseline_info, self.followup_info)))

    def _repr_html_(self) -> str | None:
        """For notebooks. Without the scans they fall back on the plain text."""
        from mgrf_registration.report.notebook import notebook_html

        with suppress(ScanNotFound):
            return notebook_html(self, *self.scans)
        return None


def with_records(result: Result, records: Sequence[ScanRecord]) -> RegisteredPair:
    return RegisteredPair(**{field.name: getattr(result, field.name) for field in fields(Result)}, records=records)


def with_scans(result: Result, baseline: ImageSource | None, followup: ImageSource | None) -> RegisteredPair:
    """`result` with these as its scans. If it knows its own, None keeps that one, and any other scan is refused."""
    given = (baseline, followup)
    if isinstance(result, RegisteredPair):
        return with_records(result, list(map(_pointed_at, result.records, given)))
    records = []
    for side, source, info in zip(SIDES, given, (result.baseline_info, result.followup_info), strict=True):
        source = info.path if source is None else source
        if source is None:
            raise ScanNotFound(f"The {SIDE_TITLES[side]} scan was not read from a file.", side)
        records.append(ScanRecord.of(side, as_scan(source, SIDE_TITLES[side], info.series_uid)))
    return with_records(result, records)


def _pointed_at(record: ScanRecord, source: ImageSource | None) -> ScanRecord:
    if source is None:
        return record
    if isinstance(source, str | PathLike):
        return replace(record, places=[Path(source).absolute()], held=None)
    scan = as_scan(source, SIDE_TITLES[record.side])
    if not record.describes(scan.volume):
        raise ScanNotFound(f"The {SIDE_TITLES[record.side]} image is not the one that was registered.", record.side)
    return replace(record, held=scan)
