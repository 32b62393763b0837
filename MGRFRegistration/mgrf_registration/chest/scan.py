"""A scan and what is known about it."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mgrf_registration.geometry.volume import Volume

_SAME_THICKNESS_RATIO = 1.25  # 1 and 1.25 mm are two vendors' forms of one protocol


@dataclass(frozen=True)
class CoarsePart:
    """Where a series' slices lay further apart than the grid they were resampled to, so that voxels are estimates."""

    normal: tuple[float, ...]  # of the slices, in LPS
    from_mm: float  # along the normal
    to_mm: float
    gap_mm: float


@dataclass(frozen=True, repr=False)
class ImageNumbers:
    """The number that a DICOM viewer shows for each slice: its Instance Number, or its frame in a multi-frame file."""

    normal: tuple[float, ...]  # of the slices, in LPS
    heights_mm: tuple[float, ...]  # along the normal, rising
    numbers: tuple[int, ...]

    def __repr__(self) -> str:
        return f"<ImageNumbers: {self.numbers[0]} to {self.numbers[-1]}>"

    def at(self, lps_point: ArrayLike) -> int | None:
        """Of the nearest slice. None beyond the ends of the series."""
        heights, height = self.heights_mm, float(np.dot(self.normal, lps_point))
        is_scanned = 1.5 * heights[0] - heights[1] / 2 <= height <= 1.5 * heights[-1] - heights[-2] / 2
        return self.numbers[np.abs(np.subtract(heights, height)).argmin()] if is_scanned else None


@dataclass(frozen=True)
class ScanInfo:
    """None means not known. The patient's name and ID are never written unless the user asks."""

    path: str | None = None
    series_uid: str | None = None
    scan_date: date | None = None
    patient_id: str | None = field(default=None, repr=False)
    patient_name: str | None = field(default=None, repr=False)
    series_number: str | None = None
    series_description: str | None = None
    slice_thickness_mm: float | None = None
    kernel: str | None = None
    contrast: bool | None = None  # intravenous
    date_was_removed: bool = False  # there is no date, because the header's is a placeholder or is marked as removed
    coarse_parts: tuple[CoarsePart, ...] = ()
    image_numbers: ImageNumbers | None = None

    def image_number_at(self, lps_point: ArrayLike) -> int | None:
        return self.image_numbers.at(lps_point) if self.image_numbers else None

    def slice_gap_mm_at(self, lps_point: ArrayLike) -> float | None:
        """The distance between the scanned slices, if the point is in a coarse part of an uneven series."""
        gaps = [p.gap_mm for p in self.coarse_parts if p.from_mm <= np.dot(p.normal, lps_point) <= p.to_mm]
        return max(gaps, default=None)


@dataclass(frozen=True, eq=False)
class Scan:
    """Values as stored: padding, an offset and values that are not finite are dealt with by what reads them."""

    volume: Volume
    info: ScanInfo = field(default_factory=ScanInfo)


@dataclass(frozen=True)
class ProtocolDifference:
    """A field of `ScanInfo` that is known for both scans and differs, with its two values."""

    name: Literal["slice_thickness_mm", "kernel", "contrast"]
    baseline: float | str | bool
    followup: float | str | bool


def protocol_differences(baseline: ScanInfo, followup: ScanInfo) -> list[ProtocolDifference]:
    """The differences in how two scans were made that change a nodule's measured size."""
    found = []
    thick_a, thick_b = baseline.slice_thickness_mm, followup.slice_thickness_mm
    if thick_a and thick_b and max(thick_a, thick_b) > _SAME_THICKNESS_RATIO * min(thick_a, thick_b):
        found.append(ProtocolDifference("slice_thickness_mm", thick_a, thick_b))
    if baseline.kernel and followup.kernel and baseline.kernel.casefold() != followup.kernel.casefold():
        found.append(ProtocolDifference("kernel", baseline.kernel, followup.kernel))
    if baseline.contrast is not None and followup.contrast is not None and baseline.contrast != followup.contrast:
        found.append(ProtocolDifference("contrast", baseline.contrast, followup.contrast))
    return found
