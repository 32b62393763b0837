"""A scan and what is known about it."""

from dataclasses import dataclass, field
from datetime import date

from mgrf_registration.geometry.volume import Volume


@dataclass(frozen=True)
class ScanInfo:
    """The patient's name and ID are never written unless the user asks."""

    path: str | None = None
    series_uid: str | None = None
    scan_date: date | None = None
    patient_id: str | None = field(default=None, repr=False)
    patient_name: str | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Scan:
    """Values as stored: padding, an offset and values that are not finite are dealt with by what reads them."""

    volume: Volume
    info: ScanInfo = field(default_factory=ScanInfo)
