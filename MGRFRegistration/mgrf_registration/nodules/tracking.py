"""From one click to the nodule on both scans. The transform only says where to look: nothing is measured warped."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mgrf_registration.base.arrays import Array, PointMapping
from mgrf_registration.chest.scan import Scan, protocol_differences
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting, other_scan
from mgrf_registration.nodules.outline.search import Look, find_nodule, settle
from mgrf_registration.nodules.partner import PartnerSearch, drawn_look
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.sightings import drawn_sighting, nothing_at, sightings_of
from mgrf_registration.pair.result import Result

_SURROUNDINGS_MM = 8.0
_NEIGHBOURS = np.array([step for step in np.ndindex(3, 3, 3) if step != (1, 1, 1)]) - 1
_DIRECTIONS = _NEIGHBOURS / np.linalg.norm(_NEIGHBOURS, axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class NoduleTracker:
    """Scans are named "baseline" and "followup". Without a result, a nodule is measured on its own scan alone."""

    result: Result | None
    scans: dict[str, CtScan]

    @classmethod
    def of(cls, result: Result | None, baseline: Scan, followup: Scan) -> NoduleTracker:
        return cls(result, {"baseline": CtScan.of(baseline), "followup": CtScan.of(followup)})

    def follow(self, point: Array, scan: str = "baseline", label: str = "") -> Nodule:
        point = np.asarray(point, float)
        source = find_nodule(self.scans[scan], point)
        here, there = self._with_partner(scan, source) if source else self._nothing_at(scan, point)
        sightings = {scan: replace(here, clicked=True), other_scan(scan): there}
        return self._placed(Nodule(label, sightings["baseline"], sightings["followup"]))

    def moved(self, nodule: Nodule, scan: str, point: Array) -> Nodule:
        """With the reader's point on one scan. The other is searched anew, unless the reader settled it too."""
        point, before, other = np.asarray(point, float), nodule.on(scan), other_scan(scan)
        if before.edited and before.holds(point):
            return nodule
        kept = nodule.on(other)
        if not kept.is_settled:
            return self.follow(point, scan, nodule.label).with_corrections_of(nodule)
        found = find_nodule(self.scans[scan], point)
        here = sightings_of([found])[0] if found else nothing_at(self.scans[scan], point)
        if found and kept.outline and not kept.edited:
            both = settle([found.next_pose, self._look_at(other, kept).next_pose])
            if all(one.is_nodule for one in both):
                here, kept = sightings_of(both)
                nodule = nodule.with_sighting(other, replace(kept, clicked=True))
        return self._placed(nodule.with_sighting(scan, replace(here, clicked=True)))

    def outlined(self, nodule: Nodule, scan: str, outline: Volume | None, solid: Volume | None = None) -> Nodule:
        """With the reader's outline on one scan, and solid part if drawn. An empty outline says that none is there."""
        before = nodule.on(scan)
        drawn = (outline and drawn_sighting(self.scans[scan], outline, solid)) or Sighting(before.point, gap=Gap.ERASED)
        nodule = nodule.with_sighting(scan, replace(drawn, clicked=before.clicked, edited=True))
        other = nodule.on(other_scan(scan))
        return self._placed(nodule if other.is_settled or other.figures else self._partnered(nodule, scan))

    def sought_again(self, nodule: Nodule) -> Nodule:
        """After a new registration: what the reader settled stays, and what the old one found is found anew."""
        for scan in self.scans:
            start, other = nodule.on(scan), nodule.on(other_scan(scan))
            if other.is_settled or start.point is None:
                continue
            if start.edited:
                return self._placed(self._partnered(nodule, scan))
            if start.clicked:
                again = replace(self.follow(start.point, scan, nodule.label), corrections=nodule.corrections)
                is_lost = start.figures and not again.on(scan).figures
                return self._placed(self._partnered(nodule, scan)) if is_lost else again
        return self._placed(nodule)

    def _partnered(self, nodule: Nodule, scan: str) -> Nodule:
        """With the partner of the outline that `scan` has, which stays as it is."""
        if not nodule.on(scan).outline:
            return nodule
        return nodule.with_sighting(other_scan(scan), self._with_partner(scan, self._look_at(scan, nodule.on(scan)))[1])

    def _look_at(self, scan: str, sighting: Sighting) -> Look:
        assert sighting.outline
        return drawn_look(self.scans[scan], sighting.outline)

    def _with_partner(self, scan: str, source: Look) -> tuple[Sighting, Sighting]:
        there = self._matching_place(scan, source.centre)
        if self.result and there.point is not None:
            centre = source.centre if scan == "baseline" else there.point
            forth, back = self._across(scan), self._across(other_scan(scan))
            confidence = confidence_round(self.result, centre, source.across_mm)
            search = PartnerSearch(source, self.scans[other_scan(scan)], forth, back, confidence)
            if both := search.find():
                here, there = sightings_of(both)
                return here, there
            there = replace(there, gap=search.gap())
        return sightings_of([source])[0], there

    def _nothing_at(self, scan: str, point: Array) -> tuple[Sighting, Sighting]:
        return nothing_at(self.scans[scan], point), self._matching_place(scan, point)

    def _matching_place(self, scan: str, point: Array) -> Sighting:
        """In the other scan, before anything is looked for there."""
        if self.result is None:
            return Sighting(None, gap=Gap.NOT_SOUGHT)
        if self.result.verdict == "failed":
            return Sighting(None, gap=Gap.FAILED)
        expected = self._across(scan)(point)
        if not np.isfinite(expected).all():
            return Sighting(None, gap=Gap.DOUBTFUL)
        is_scanned = self.scans[other_scan(scan)].grid.contains(expected)
        return Sighting(expected, gap=Gap.NOT_SOUGHT) if is_scanned else Sighting(None, gap=Gap.UNSCANNED)

    def _placed(self, nodule: Nodule) -> Nodule:
        """With what the registration and the headers say about it."""
        result, start, end = self.result, nodule.baseline.point, nodule.followup.point
        if result is None:
            return replace(nodule, confidence=None, apart_mm=None)
        differences = tuple(one.name for one in protocol_differences(*(scan.info for scan in self.scans.values())))
        nodule = replace(nodule, differences=differences, scale_is_plausible=result.quality.scale_is_plausible)
        if result.verdict == "failed" or start is None or end is None:
            return replace(nodule, confidence=None, apart_mm=None)
        size_mm = max(one.figures.long_mm if one.figures else 0 for one in (nodule.baseline, nodule.followup))
        apart_mm = float(np.linalg.norm(result.transform(start) - end))
        return replace(nodule, confidence=confidence_round(result, start, size_mm), apart_mm=apart_mm)

    def _across(self, scan: str) -> PointMapping:
        """From `scan` to the other."""
        assert self.result
        return self.result.transform if scan == "baseline" else self.result.transform.inverse


def confidence_round(result: Result, baseline_point: Array, across_mm: float) -> float:
    """A nodule that changed lowers the confidence where it lies, so the lung just round it is asked."""
    ring = baseline_point + _DIRECTIONS * (across_mm / 2 + _SURROUNDINGS_MM)
    in_lung = ring[sample(result.baseline_lungs, ring, fill=0) > 0.5]
    return float(np.median(result.quality.confidence_at(in_lung))) if len(in_lung) else 0.0
