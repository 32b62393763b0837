"""One nodule on every scan of a study."""

from __future__ import annotations

import datetime
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property

from mgrf_registration.base.errors import Notice
from mgrf_registration.chest.scan import ScanInfo, protocol_differences
from mgrf_registration.nodules.corrections import Corrections
from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.lung_rads import Suggestion, lung_rads_over_time
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting, Status
from mgrf_registration.study.trend import Trend, trend_of


@dataclass(frozen=True, eq=False)
class Entry:
    """The nodule on one scan."""

    date: datetime.date
    sighting: Sighting
    protocol: ScanInfo  # only the slice thickness, the kernel and the contrast
    confidence: float | None = None  # of the alignment there, with the last earlier scan that has a place for it
    apart_mm: float | None = None  # from that place, once aligned
    misscaled: bool = False  # the scan's voxel size disagrees with the others'

    @property
    def comparable(self) -> Figures | None:
        """Its figures, if they can be compared with another scan's."""
        figures = self.sighting.figures
        return figures if figures and not figures.cut_off and not self.misscaled else None

    @property
    def is_absent(self) -> bool:
        return self.sighting.gap in (Gap.ABSENT, Gap.ERASED)


@dataclass(frozen=True, eq=False)
class History:
    """Scans are numbered from 0 in order of date, as `entries` are."""

    label: str
    entries: tuple[Entry, ...]
    corrections: Corrections = field(default_factory=Corrections)

    @cached_property
    def corrected_entries(self) -> list[Entry]:
        """With the reader's texture, as each would have it in a pair with the last scan that shows the nodule."""
        seen = self.seen
        return [
            replace(entry, sighting=self.between(scan, seen[-1]).corrected(None).baseline) if scan in seen else entry
            for scan, entry in enumerate(self.entries)
        ]

    def is_same_nodule(self, other: History) -> bool:
        theirs = {entry.date: entry.sighting for entry in other.entries}
        both = ((theirs[entry.date], entry.sighting) for entry in self.entries if entry.date in theirs)
        return any(first.holds(second.point) or second.holds(first.point) for first, second in both)

    def with_corrections_of(self, earlier: History) -> History:
        """Only if the two are the same nodule: a mark of benign must never pass to another."""
        return self.inheriting(earlier) if earlier.corrections and self.is_same_nodule(earlier) else self

    def inheriting(self, earlier: History) -> History:
        """With the corrections of `earlier`, but for those that lapse when a later scan has joined."""
        corrections = earlier.corrections
        if self.entries[-1].date not in [entry.date for entry in earlier.entries]:
            corrections = corrections.for_a_later_scan()
        if corrections != earlier.corrections:
            message = f"{self.label}: the reader's category or texture was for earlier scans. Judge it again."
            warnings.warn(message, Notice, stacklevel=2)
        return replace(self, corrections=corrections)

    @property
    def seen(self) -> list[int]:
        """The scans on which it is outlined."""
        return [scan for scan, entry in enumerate(self.entries) if entry.sighting.figures]

    @property
    def compared(self) -> list[int]:
        """The scans whose figures count towards its change."""
        return [scan for scan, entry in enumerate(self.entries) if entry.comparable]

    @property
    def status(self) -> Status:
        """A nodule that came and went is resolved. One that came, or came back, is new."""
        if not (seen := self.seen):
            return Status.NOT_FOUND
        absent = [scan for scan, entry in enumerate(self.entries) if entry.is_absent]
        if absent and absent[-1] > seen[-1]:
            return Status.RESOLVED
        if absent and absent[0] < seen[0]:
            return Status.NEW
        return Status.MATCHED if len(seen) > 1 else Status.UNMATCHED

    @cached_property
    def trend(self) -> Trend | None:
        """None if it has resolved, or was measured on fewer than two scans."""
        measurements = [(entry.date, entry.comparable) for entry in self.corrected_entries if entry.comparable]
        return None if self.status is Status.RESOLVED else trend_of(measurements)

    @cached_property
    def lung_rads(self) -> Suggestion:
        """The category that its whole history suggests for the latest scan."""
        return lung_rads_over_time(self.between, [self.days(0, scan) for scan in range(len(self.entries))])

    def days(self, first: int, second: int) -> int:
        return (self.entries[second].date - self.entries[first].date).days

    def between(self, baseline: int, followup: int) -> Nodule:
        """As a nodule of those two scans alone."""
        first, second = self.entries[baseline], self.entries[followup]
        crossed = self.entries[min(baseline, followup) + 1 : max(baseline, followup) + 1]
        return Nodule(
            self.label,
            first.sighting,
            second.sighting,
            confidence=min((entry.confidence for entry in crossed if entry.confidence is not None), default=None),
            apart_mm=max((entry.apart_mm for entry in crossed if entry.apart_mm is not None), default=None),
            differences=tuple(one.name for one in protocol_differences(first.protocol, second.protocol)),
            scale_is_plausible=not (first.misscaled or second.misscaled),
            corrections=self.corrections,
        )

    def references(self, scan: int) -> tuple[int, int] | None:
        """The previous and the first scan that `scan` is compared with. None if it is compared with none."""
        earlier = [other for other in self.compared if other < scan]
        return (earlier[-1], earlier[0]) if earlier and self.entries[scan].comparable else None
