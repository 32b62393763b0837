"""From one click to the nodule on every scan of a study. Nothing is measured warped."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import Gap, Sighting
from mgrf_registration.nodules.outline.search import Look, find_nodule
from mgrf_registration.nodules.partner import drawn_look
from mgrf_registration.nodules.patch import NOT_CT, CtScan
from mgrf_registration.nodules.sightings import drawn_sighting, nothing_at
from mgrf_registration.study.history import Entry, History
from mgrf_registration.study.links import Results, misscaled_scans
from mgrf_registration.study.routes import route_between
from mgrf_registration.study.search import StudySearch, is_sure


@dataclass(frozen=True, eq=False)
class StudyTracker:
    """Scans are numbered from 0 in order of date."""

    infos: Sequence[ScanInfo]
    scans: Sequence[CtScan | None]  # None if a scan is not CT
    results: Results

    @classmethod
    def of(cls, scans: Sequence[Scan], results: Results) -> StudyTracker:
        """`scans` are dated, and in order."""
        return cls([scan.info for scan in scans], list(map(_as_ct, scans)), results)

    def follow(self, point: Array, scan: int = 0, label: str = "") -> History:
        """`point` may also be the place of a nodule that `scan` does not show yet, or no longer shows."""
        return self.resumed(label, {scan: Sighting(np.asarray(point, float), clicked=True)})

    def moved(self, history: History, scan: int, point: Array) -> History:
        """With the reader's point on one scan. Those that the reader has not settled are searched anew."""
        point, before = np.asarray(point, float), history.entries[scan].sighting
        if before.edited and before.holds(point):
            return history
        settled = {other: entry.sighting for other, entry in enumerate(history.entries) if entry.sighting.is_settled}
        click = Sighting(point, gap=Gap.NOTHING, clicked=True)
        return self.resumed(history.label, settled | {scan: click}).with_corrections_of(history)

    def outlined(self, history: History, scan: int, outline: Volume | None, solid: Volume | None = None) -> History:
        """With the reader's outline on one scan. An empty one says that none is there. Other outlines stay."""
        sightings = {other: entry.sighting for other, entry in enumerate(history.entries)}
        before = sightings[scan]
        drawn = (outline and drawn_sighting(self._ct(scan), outline, solid)) or Sighting(before.point, gap=Gap.ERASED)
        sightings[scan] = replace(drawn, clicked=before.clicked, edited=True)
        if drawn.outline:
            fixed = {other: one for other, one in sightings.items() if one.outline or one.edited}
            sightings = self._search(fixed).sightings() | fixed
        return replace(self._history(history.label, sightings), corrections=history.corrections)

    def sought_again(self, history: History, numbers: Mapping[int, int] | None = None) -> History:
        """After a scan was added or a pair redone. `numbers` maps its scans to these; by default their dates do."""
        if numbers is None:
            dates = [info.scan_date for info in self.infos]
            numbers = {old: dates.index(one.date) for old, one in enumerate(history.entries) if one.date in dates}
        again = self.resumed(history.label, {new: history.entries[old].sighting for old, new in numbers.items()})
        return again.inheriting(history)

    def resumed(self, label: str, sightings: Mapping[int, Sighting]) -> History:
        """From the sightings on some of the scans. The reader's points and outlines stay; the rest is found anew."""
        fixed = {scan: one for scan, one in sightings.items() if one.edited}
        clicks = {
            scan: one.point
            for scan, one in sightings.items()
            if one.clicked and not one.edited and one.point is not None
        }
        looks = {scan: look for scan, point in clicks.items() if (look := find_nodule(self._ct(scan), point))}
        fixed |= {scan: sightings[scan] for scan in clicks.keys() - looks.keys() if sightings[scan].outline}
        if looks or any(one.outline for one in fixed.values()):
            misses = (scan for scan in clicks.keys() - looks.keys() if sightings[scan].gap is Gap.NOTHING)
            fixed |= {scan: nothing_at(self._ct(scan), clicks[scan]) for scan in misses}
        elif not clicks:  # the reader's own scan was erased, or has left the study
            fixed |= {scan: one for scan, one in sightings.items() if one.outline}
        search = self._search(fixed)
        search.looks |= looks
        if clicks and not any(map(is_sure, search.looks.values())):
            search.looks |= self._found_before(sightings, without=[*fixed, *looks])
        if clicks and not any(map(is_sure, search.looks.values())):
            scan, point = next(iter(clicks.items()))
            search.start_elsewhere(scan, point)
            if not search.looks:
                fixed[scan] = nothing_at(self._ct(scan), point)
        found = search.sightings() | fixed
        return self._history(label, found | {scan: replace(found[scan], clicked=True) for scan in clicks})

    def _found_before(self, sightings: Mapping[int, Sighting], without: Collection[int]) -> dict[int, Look]:
        """The sure ones among earlier outlines: a doubtful speck at the reader's point may not lead to them again."""
        points = {scan: one.point for scan, one in sightings.items() if one.outline and not one.uncertain}
        return {
            scan: look
            for scan, point in points.items()
            if scan not in without and point is not None and (look := find_nodule(self._ct(scan), point))
        }

    def _search(self, fixed: Mapping[int, Sighting]) -> StudySearch:
        looks = {scan: drawn_look(self._ct(scan), one.outline) for scan, one in fixed.items() if one.outline}
        return StudySearch(self.scans, self.results, set(fixed), looks)

    def _history(self, label: str, sightings: Mapping[int, Sighting]) -> History:
        """With what the registrations and the headers say about each sighting."""
        entries, misscaled, previous = [], misscaled_scans(len(self.scans), self.results), None
        for scan, info in enumerate(self.infos):
            assert info.scan_date
            sighting = sightings[scan]
            protocol = ScanInfo(slice_thickness_mm=info.slice_thickness_mm, kernel=info.kernel, contrast=info.contrast)
            entry = Entry(info.scan_date, sighting, protocol, misscaled=scan in misscaled)
            if sighting.point is not None:
                if previous and previous[1].point is not None:
                    size_mm = max(one.figures.long_mm if one.figures else 0 for one in (previous[1], sighting))
                    route = route_between(self.results, previous[0], scan, previous[1].point, size_mm)
                    if route and np.isfinite(route.point).all():
                        apart_mm = float(np.linalg.norm(route.point - sighting.point))
                        entry = replace(entry, confidence=route.confidence, apart_mm=apart_mm)
                previous = (scan, sighting)
            entries.append(entry)
        return History(label, tuple(entries))

    def _ct(self, scan: int) -> CtScan:
        if found := self.scans[scan]:
            return found
        raise InputError(NOT_CT)


def _as_ct(scan: Scan) -> CtScan | None:
    try:
        return CtScan.of(scan)
    except InputError:
        return None
