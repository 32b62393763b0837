"""Looks for one nodule in every scan of a study, each time starting from the nearest scan that shows it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.nodules.nodule import Gap, Sighting
from mgrf_registration.nodules.outline.search import Look, click_slack_mm, find_nodule, settle
from mgrf_registration.nodules.partner import PartnerSearch
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.sightings import sightings_of
from mgrf_registration.study.links import Results, groups, is_usable
from mgrf_registration.study.routes import Route, route_between


@dataclass(eq=False)
class StudySearch:
    scans: Sequence[CtScan | None]  # None if a scan is not CT
    results: Results
    fixed: Collection[int]  # the scans whose outline, or lack of one, must stay
    looks: dict[int, Look]  # at first, those that the reader gave
    gaps: dict[int, Sighting] = field(default_factory=dict)

    def start_elsewhere(self, scan: int, point: Array) -> None:
        """For a point with no sure nodule, which may mark where one has been or will be: takes the nearest in time."""
        places = {}
        for other in sorted(self._open_scans(), key=lambda other: abs(other - scan)):
            place, ct = self._place(route_between(self.results, scan, other, point, 0)), self.scans[other]
            found = find_nodule(ct, place.point) if other != scan and ct and place.point is not None else None
            if found and (is_sure(found) or not self.looks):
                self.looks[other] = found
                if is_sure(found):
                    return
            places[other] = place
        self.gaps = {} if self.looks else places

    def sightings(self) -> dict[int, Sighting]:
        """For each scan that is not fixed."""
        linked = groups(len(self.scans), self.results, is_usable)
        while steps := [(a, b) for a in self.looks for b in self._open_scans() if linked[a] == linked[b]]:
            self._seek(*min(steps, key=lambda step: abs(step[0] - step[1])))
        looks = self._outlined_together({scan: one for scan, one in self.looks.items() if scan not in self.fixed})
        found = dict(zip(looks, sightings_of(list(looks.values())), strict=True)) if looks else {}
        return {scan: Sighting(None, gap=Gap.FAILED) for scan in self._open_scans()} | self.gaps | found

    def _open_scans(self) -> list[int]:
        return [scan for scan in range(len(self.scans)) if scan not in (*self.fixed, *self.looks, *self.gaps)]

    def _seek(self, start: int, end: int) -> None:
        source, other = self.looks[start], self.scans[end]
        route = route_between(self.results, start, end, source.centre, source.across_mm)
        place = self._place(route)
        if route is None or other is None or place.point is None:
            self.gaps[end] = place
            return
        search = PartnerSearch(source, other, route.forth, route.back, route.confidence)
        if both := search.find():
            self.looks |= {end: both[1]} if start in self.fixed else {start: both[0], end: both[1]}
        else:
            self.gaps[end] = Sighting(place.point, gap=search.gap())

    def _place(self, route: Route | None) -> Sighting:
        """At the route's end, before anything is looked for there."""
        if route is None or (scan := self.scans[route.end]) is None:
            return Sighting(None, gap=Gap.FAILED)
        if not np.isfinite(route.point).all():
            return Sighting(None, gap=Gap.DOUBTFUL)
        is_scanned = scan.grid.contains(route.point)
        return Sighting(route.point, gap=Gap.NOT_SOUGHT) if is_scanned else Sighting(None, gap=Gap.UNSCANNED)

    @staticmethod
    def _outlined_together(looks: dict[int, Look]) -> dict[int, Look]:
        """So that a vessel is taken in or left out on all scans alike. If one is then lost, they stay as they were."""
        if len(looks) < 2:
            return looks
        together = dict(zip(looks, settle([one.next_pose for one in looks.values()]), strict=True))
        is_sound = all(
            one.is_nodule and np.linalg.norm(one.centre - looks[scan].centre) <= _reach_mm(looks[scan])
            for scan, one in together.items()
        )
        return together if is_sound else looks


def is_sure(look: Look) -> bool:
    return not sightings_of([look])[0].uncertain


def _reach_mm(look: Look) -> float:
    return look.across_mm / 2 + click_slack_mm(look.pose.scan)
