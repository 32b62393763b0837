"""One nodule on both scans, and what may be said about it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import StrEnum

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.corrections import Corrections, with_texture
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.growth import Growth, growth_between

LOW_CONFIDENCE = 0.5
_NEAR_MM = 4.0


class Gap(StrEnum):
    """Why a scan has no outline."""

    ABSENT = "absent"  # the matching place is clear lung
    ERASED = "erased"
    NOTHING = "nothing"  # at the reader's point
    UNCLEAR = "unclear"  # the matching place is not clear lung
    DOUBTFUL = "doubtful"  # the alignment is, at that place
    UNSCANNED = "unscanned"
    FAILED = "failed"  # the registration
    NOT_SOUGHT = "not sought"


class Status(StrEnum):
    MATCHED = "matched"
    NEW = "new"
    RESOLVED = "resolved"
    UNMATCHED = "unmatched"
    NOT_FOUND = "not found"


def other_scan(scan: str) -> str:
    return "followup" if scan == "baseline" else "baseline"


def days_between(baseline: ScanInfo, followup: ScanInfo) -> int | None:
    return (followup.scan_date - baseline.scan_date).days if baseline.scan_date and followup.scan_date else None


@dataclass(frozen=True, eq=False)
class Sighting:
    """On one scan: an outline with its figures, or a gap."""

    point: Array | None  # LPS: the nodule's centre, or the place that was searched; None if that is unknown
    outline: Volume | None = None
    figures: Figures | None = None
    solid: Volume | None = None  # a part-solid nodule's solid part, on the outline's grid
    gap: Gap | None = None
    clicked: bool = False  # the reader placed the point, not the registration
    edited: bool = False  # the reader changed the outline
    uncertain: bool = False  # hard to tell from a vessel or the pleura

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
    differences: tuple[str, ...] = ()  # in the scans' protocols: fields of ScanInfo
    scale_is_plausible: bool = True  # if not, a scan's voxel size is wrong
    corrections: Corrections = field(default_factory=Corrections)

    @property
    def outlines_lie_apart(self) -> bool:
        reaches_mm = (one.figures.long_mm / 2 for one in (self.baseline, self.followup) if one.figures)
        return (self.apart_mm or 0) > max([_NEAR_MM, *reaches_mm])

    @property
    def match_is_doubtful(self) -> bool:
        return self.outlines_lie_apart or (self.confidence is not None and self.confidence < LOW_CONFIDENCE)

    def corrected(self, days: float | None) -> Nodule:
        """With the reader's texture on both scans. Ground glass that has since gained a solid part stays as it was."""
        texture, (earlier, later) = self.corrections.texture, self.in_time_order(days)
        was_glass, is_glass = (one.figures and one.figures.texture is Texture.GROUND_GLASS for one in (earlier, later))
        kept = earlier if was_glass and later.figures and not is_glass else None
        baseline, followup = (
            replace(one, figures=with_texture(one.figures, texture))
            if texture and one.figures and one is not kept
            else one
            for one in (self.baseline, self.followup)
        )
        return replace(self, baseline=baseline, followup=followup)

    def with_corrections_of(self, earlier: Nodule) -> Nodule:
        """Only if the two are the same nodule: a mark of benign must never pass to another."""
        is_same = any(
            earlier.on(scan).holds(self.on(scan).point) or self.on(scan).holds(earlier.on(scan).point) for scan in SIDES
        )
        return replace(self, corrections=earlier.corrections) if is_same and earlier.corrections else self

    def on(self, scan: str) -> Sighting:
        return self.baseline if scan == "baseline" else self.followup

    def with_sighting(self, scan: str, sighting: Sighting) -> Nodule:
        return replace(self, baseline=sighting) if scan == "baseline" else replace(self, followup=sighting)

    def in_time_order(self, days: float | None) -> tuple[Sighting, Sighting]:
        return (self.followup, self.baseline) if days and days < 0 else (self.baseline, self.followup)

    def status(self, days: float | None) -> Status:
        earlier, later = self.in_time_order(days)
        if earlier.figures and later.figures:
            return Status.MATCHED
        if later.figures and earlier.gap in (Gap.ABSENT, Gap.ERASED):
            return Status.NEW
        if earlier.figures and later.gap in (Gap.ABSENT, Gap.ERASED):
            return Status.RESOLVED
        return Status.UNMATCHED if earlier.figures or later.figures else Status.NOT_FOUND

    def growth(self, days: float | None) -> Growth | None:
        earlier, later = (sighting.figures for sighting in self.corrected(days).in_time_order(days))
        if not earlier or not later or earlier.cut_off or later.cut_off or not self.scale_is_plausible:
            return None
        return growth_between(earlier, later, days and abs(days))
