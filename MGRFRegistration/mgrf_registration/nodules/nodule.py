"""One nodule on both scans, and what may be said about it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.growth import Growth, growth_between

SCAN_TITLES = {"baseline": "baseline", "followup": "follow-up"}
# Why a scan has no outline.
GAPS = {
    "absent": "The {scan} shows no nodule at the matching place.",
    "erased": "The reader erased the {scan} outline.",
    "nothing": "No nodule was found at the point in the {scan}. Move the point, or draw the outline.",
    "unclear": "The {scan} shows something at the matching place that could not be outlined. Look at it.",
    "doubtful": "No partner was found in the {scan}, but the alignment is doubtful there. Look for it.",
    "unscanned": "The place lies outside the {scan} scan.",
    "failed": "The registration failed, so the nodule was not looked for in the {scan}.",
    "not sought": "",
}
_NOT_THERE = ("absent", "erased")
LOW_CONFIDENCE = 0.5
_NEAR_MM = 4.0
_THICK_SLICE_MM = 2.0
_UNEQUAL_SLICES = 1.4


def other_scan(scan: str) -> str:
    return "followup" if scan == "baseline" else "baseline"


def days_between(baseline: ScanInfo, followup: ScanInfo) -> int | None:
    return (followup.scan_date - baseline.scan_date).days if baseline.scan_date and followup.scan_date else None


@dataclass(frozen=True, eq=False)
class Sighting:
    """On one scan: an outline with its figures, or one of GAPS."""

    point: Array | None  # LPS: the nodule's centre, or the place that was searched; None if that is unknown
    outline: Volume | None = None
    figures: Figures | None = None
    gap: str | None = None
    clicked: bool = False  # the reader placed the point, not the registration
    edited: bool = False  # the reader changed the outline
    crowded: bool = False  # hard to tell from a vessel or the pleura

    def holds(self, point: Array | None) -> bool:
        return bool(self.outline and point is not None and sample(self.outline, point, fill=0) > 0.5)

    @property
    def is_settled(self) -> bool:
        """By the reader, so that no search may replace it."""
        return self.edited or (self.clicked and self.figures is not None)


@dataclass(frozen=True, eq=False)
class Nodule:
    """`days` below is from the baseline to the follow-up. If negative, change is still from earlier to later."""

    label: str
    baseline: Sighting
    followup: Sighting
    confidence: float | None = None  # of the registration there, from 0 to 1
    apart_mm: float | None = None  # the two centres, once aligned

    def on(self, scan: str) -> Sighting:
        return self.baseline if scan == "baseline" else self.followup

    def with_sighting(self, scan: str, sighting: Sighting) -> Nodule:
        return replace(self, baseline=sighting) if scan == "baseline" else replace(self, followup=sighting)

    def _in_time_order(self, days: float | None) -> tuple[Sighting, Sighting]:
        return (self.followup, self.baseline) if days and days < 0 else (self.baseline, self.followup)

    def status(self, days: float | None) -> str:
        earlier, later = self._in_time_order(days)
        if earlier.figures and later.figures:
            return "matched"
        if later.figures and earlier.gap in _NOT_THERE:
            return "new"
        if earlier.figures and later.gap in _NOT_THERE:
            return "resolved"
        return "unmatched" if earlier.figures or later.figures else "not found"

    def growth(self, days: float | None) -> Growth | None:
        earlier, later = (sighting.figures for sighting in self._in_time_order(days))
        if not earlier or not later or earlier.cut_off or later.cut_off:
            return None
        return growth_between(earlier, later, days and abs(days))

    def notes(self, days: float | None) -> list[str]:
        notes = []
        for scan, title in SCAN_TITLES.items():
            sighting = self.on(scan)
            notes.append(GAPS[sighting.gap].format(scan=title) if sighting.gap else "")
            if sighting.figures and sighting.figures.cut_off:
                notes.append(f"The edge of the {title} scan cuts the nodule, so no change is given.")
            if sighting.crowded:
                notes.append(f"Check the {title} outline: it is hard to tell from a vessel or the pleura.")
            if sighting.edited and sighting.figures:
                notes.append(f"The reader edited the {title} outline.")
        if days and days < 0:
            notes.append("The follow-up is dated before the baseline: change is from the earlier scan to the later.")
        if self.baseline.figures and self.followup.figures:
            notes += self._cautions(self.baseline.figures, self.followup.figures)
        return [note for note in notes if note]

    def _cautions(self, *both: Figures) -> list[str]:
        thin, thick = sorted(figures.slice_mm for figures in both)
        cautions = []
        if self.apart_mm and self.apart_mm > max(_NEAR_MM, *(figures.long_mm / 2 for figures in both)):
            cautions.append(f"The outlines lie {self.apart_mm:.0f} mm apart once aligned: check that they match.")
        elif self.confidence is not None and self.confidence < LOW_CONFIDENCE:
            cautions.append("The local confidence is low: check that both outlines are of the same nodule.")
        if thick > _UNEQUAL_SLICES * thin:
            cautions.append(f"Unequal slices ({thin:.3g} and {thick:.3g} mm) make the change uncertain.")
        elif thick > _THICK_SLICE_MM:
            cautions.append(f"Thick slices ({thick:.3g} mm) make the volumes uncertain.")
        return cautions
