"""From one click to the nodule on both scans. The transform only says where to look: nothing is measured warped."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import measure_outline
from mgrf_registration.nodules.finding import THICK_NECK, click_slack_mm, find_nodule
from mgrf_registration.nodules.nodule import LOW_CONFIDENCE, Nodule, Sighting, other_scan
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.pleura import spread_directions
from mgrf_registration.nodules.volumetry import SOLID_FROM_HU, Segment
from mgrf_registration.pair.result import Result

_MOST_MISALIGNMENT_MM = 6.0  # searched where the confidence is 0
_SURROUNDINGS_MM = 8.0
_DIRECTIONS = spread_directions(60)
_SMALL_SHIFTS_MM = 1.5 * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
_STILL_THERE, _FAINT_TRACE = 0.45, 0.33  # of the nodule's contrast, at its place in the other scan


@dataclass(frozen=True, eq=False)
class NoduleTracker:
    """Scans are named "baseline" and "followup"."""

    result: Result
    scans: dict[str, CtScan]

    @classmethod
    def of(cls, result: Result, baseline: Volume, followup: Volume) -> NoduleTracker:
        return cls(result, {"baseline": CtScan.of(baseline), "followup": CtScan.of(followup)})

    def follow(self, point: Array, scan: str = "baseline", label: str = "") -> Nodule:
        point = np.asarray(point, float)
        source = find_nodule(self.scans[scan], point)
        here = replace(self._sighting(scan, point, source), clicked=True)
        sightings = {scan: here, other_scan(scan): self._partner(scan, source.centre if source else point, source)}
        return self._placed(Nodule(label, sightings["baseline"], sightings["followup"]))

    def moved(self, nodule: Nodule, scan: str, point: Array) -> Nodule:
        """With the reader's point on one scan. The other is searched anew, unless the reader settled it too."""
        point, before = np.asarray(point, float), nodule.on(scan)
        if before.edited and before.holds(point):
            return nodule
        if not nodule.on(other_scan(scan)).is_settled:
            return self.follow(point, scan, nodule.label)
        here = replace(self._sighting(scan, point, find_nodule(self.scans[scan], point)), clicked=True)
        return self._placed(nodule.with_sighting(scan, here))

    def outlined(self, nodule: Nodule, scan: str, outline: Volume | None) -> Nodule:
        """With the reader's outline on one scan. An empty one says that the nodule is not there."""
        figures = outline and measure_outline(self.scans[scan], outline)
        if not outline or not figures:
            drawn = Sighting(nodule.on(scan).point, gap="erased")
        else:
            drawn = Sighting(outline.grid.to_lps(np.argwhere(outline.array).mean(axis=0)), outline, figures)
        return self._with_own(nodule, scan, replace(drawn, clicked=nodule.on(scan).clicked, edited=True))

    def sought_again(self, nodule: Nodule) -> Nodule:
        """After a new registration: what the reader settled stays, and what the old one found is found anew."""
        for scan in self.scans:
            start, other = nodule.on(scan), nodule.on(other_scan(scan))
            if start.clicked and start.point is not None and not other.is_settled:
                return self._with_own(self.follow(start.point, scan, nodule.label), scan, start)
        return self._placed(nodule)

    def _with_own(self, nodule: Nodule, scan: str, own: Sighting) -> Nodule:
        """What the reader drew where we found nothing still gets its partner looked for."""
        other = other_scan(scan)
        if own.figures and own.point is not None and nodule.on(other).gap == "not sought":
            expected = self._across(scan, own.point)
            found = find_nodule(self.scans[other], expected)
            nodule = nodule.with_sighting(other, self._sighting(other, expected, found))
        return self._placed(nodule.with_sighting(scan, own))

    def _placed(self, nodule: Nodule) -> Nodule:
        """With what the registration says about its place."""
        start, end = nodule.baseline.point, nodule.followup.point
        if self.result.verdict == "failed" or start is None or end is None:
            return replace(nodule, confidence=None, apart_mm=None)
        size_mm = max(
            sighting.figures.long_mm if sighting.figures else 0 for sighting in (nodule.baseline, nodule.followup)
        )
        apart_mm = float(np.linalg.norm(self.result.transform(start) - end))
        return replace(nodule, confidence=self._confidence(start, size_mm / 2), apart_mm=apart_mm)

    def _across(self, scan: str, points: Array) -> Array:
        """From `scan` to the other."""
        return self.result.transform(points) if scan == "baseline" else self.result.transform.inverse(points)

    def _confidence(self, baseline_point: Array, radius_mm: float) -> float:
        """A nodule that changed lowers the confidence where it lies, so the lung just round it is asked."""
        ring = baseline_point + _DIRECTIONS * (radius_mm + _SURROUNDINGS_MM)
        in_lung = ring[sample(self.result.baseline_lungs, ring, fill=0) > 0.5]
        return float(np.median(self.result.quality.confidence_at(in_lung))) if len(in_lung) else 0.0

    def _sighting(self, scan: str, point: Array, found: Segment | None) -> Sighting:
        if not found:
            return Sighting(point, gap="nothing" if self.scans[scan].grid.contains(point) else "unscanned")
        figures = measure_outline(self.scans[scan], found.outline)
        return Sighting(found.centre, found.outline, figures, crowded=found.crowded)

    def _partner(self, scan: str, point: Array, source: Segment | None) -> Sighting:
        if self.result.verdict == "failed":
            return Sighting(None, gap="failed")
        other, expected = self.scans[other_scan(scan)], self._across(scan, point)
        if not other.grid.contains(expected):
            return Sighting(None, gap="unscanned")
        if source is None:
            return Sighting(expected, gap="not sought")
        around = self._confidence(point if scan == "baseline" else expected, source.shape.radius_mm)
        partner = find_nodule(
            other,
            expected,
            click_slack_mm(other) + 1 + (1 - around) * _MOST_MISALIGNMENT_MM,
            accept=lambda candidate: self._is_partner(scan, source, expected, candidate),
            prefer_hazy=source.shape.opacity.hazy,
        )
        if partner:
            return self._sighting(other_scan(scan), expected, partner)
        return Sighting(expected, gap=self._why_no_partner(scan, source, around))

    def _why_no_partner(self, scan: str, source: Segment, confidence: float) -> str:
        """To call a nodule new or resolved takes mostly lung at its place, and trust in that place."""
        other, body = self.scans[other_scan(scan)], _some(source.shape.points)
        place = self._across(scan, body)
        if other.grid.contains(place).mean() < 0.9:
            return "unscanned"
        # On thick slices a small nodule can fade to a smudge, so there even a faint trace nearby counts.
        may_fade = source.shape.radius_mm < other.grid.spacing.max() and not source.shape.on_pleura
        shifts, least = (_SMALL_SHIFTS_MM, _FAINT_TRACE) if may_fade else (np.zeros((1, 3)), _STILL_THERE)
        remaining = max(_contrast(other, place + shift, source) for shift in shifts)
        if remaining > least * _contrast(self.scans[scan], body, source):
            return "unclear"
        return "absent" if confidence >= LOW_CONFIDENCE else "doubtful"

    def _is_partner(self, scan: str, source: Segment, expected: Array, candidate: Segment) -> bool:
        """The less it is like the clicked nodule, in size and in place, the less like a vessel it must be."""
        shape, ratio = candidate.shape, candidate.volume_mm3 / source.volume_mm3
        is_clean = shape.neck <= 0.4 and shape.reach < (2.6 if shape.on_pleura else 1.8)
        is_clean &= shape.free_surface > (0.5 if shape.on_pleura else 0.9)
        if shape.opacity.hazy and source.density_hu > SOLID_FROM_HU and not is_clean:
            return False  # the blur of the vessels that a solid nodule sat on
        counterpart = self._across(other_scan(scan), candidate.centre)
        if source.shape.distance_to(counterpart) == 0 or shape.distance_to(expected) == 0:
            # A candidate is not yet cut finely at the pleura, so there its volume is only rough.
            is_rough = shape.on_pleura and source.shape.on_pleura
            least = 0.6 if shape.neck >= THICK_NECK else 0.2 if is_rough else 0.45
            return is_clean or least < ratio < (6 if is_rough else 4)
        # Off the mark: either the alignment errs, or this is a neighbour that the clicked scan shows as well.
        place = self._across(other_scan(scan), _some(shape.points))
        beside = place[[source.shape.distance_to(point) > 1 for point in place]]
        is_neighbour = len(beside) > 0 and _contrast(self.scans[scan], beside, candidate) > _STILL_THERE
        return not is_neighbour and (0.15 < ratio < 7 if is_clean else 0.6 < ratio < 1.7)


def _some(points: Array) -> Array:
    return points[:: 1 + len(points) // 150]


def _contrast(scan: CtScan, points: Array, like: Segment) -> float:
    """How much of the contrast of `like` the scan typically shows at `points`."""
    voxels = scan.around(points, 1)
    if not voxels.array.size:
        return 0.0
    return float(np.median(sample(voxels, points)) - like.lung_hu) / (like.density_hu - like.lung_hu)
