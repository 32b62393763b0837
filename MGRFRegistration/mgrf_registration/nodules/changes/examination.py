"""From a spot in the matched scans to a proposal that is outlined and measured on the original ones."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.changes.isolation import isolation
from mgrf_registration.nodules.changes.proposal import Kind, Proposal
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting, other_scan
from mgrf_registration.nodules.outline.layers import START_PITCHES_MM
from mgrf_registration.nodules.outline.search import Look, Pose, look
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.pair.difference.spots import Spot

LEAST_SCORE = 0.5

# Log odds that add to a spot's evidence, chosen on the planted nodules that the ranking's weights were fitted on.
_UNLIKELY_LOOK = -2.0  # at most, where the network sees no nodule
_BY_ISOLATION = ((0.27, 0.9), (-0.7, 1.2))  # from one to the other
_CONFIRMED = 1.5  # the outlines show the change
_OUTLINED = 0.9  # there is one outline, and they neither show the change nor rule it out
_NOT_OUTLINED = -1.0
_CONTRADICTED = {"difference": -2.0, "growth": -8.0}  # they show a nodule that did not change in that way
MOST_SUPPORT = _BY_ISOLATION[1][1] + _CONFIRMED

_FIRST_LOOK_MM3 = 520  # a 10 mm nodule
_WHOLE_RATIO = 4.0
_MEASURABLE_RATIO = 1.25
# Shares of a spot that the other scan shows too.
_NOTHING_THERE, _LITTLE_THERE = 0.2, 0.55
_STRAY_RATIO, _STRAY_ISOLATION, _WALL_ISOLATION = 3.0, 0.6, 0.2


def score_of(odds: float) -> float:
    """Flatter than a chance, so that strong proposals still differ in two decimals."""
    return float(special.expit(odds / 4))


@dataclass(frozen=True, eq=False)
class Examiner:
    tracker: NoduleTracker
    transform: Transform  # by which the spots were found
    unaligned: Volume  # there the difference means little, and only the outlines count
    least_score: float

    def examine(self, spot: Spot) -> Proposal | None:
        """Its kind is from baseline to follow-up, and it has no label yet."""
        scan, places = "followup" if spot.sign > 0 else "baseline", self.places_of(spot)
        volume_mm3 = max(math.pi / 6 * spot.across_mm**3, _FIRST_LOOK_MM3)
        (seen,) = look([Pose.fitting(self.tracker.scans[scan], places[scan], volume_mm3)])
        is_at_spot = seen.is_nodule and seen.distance_to(places[scan]) < spot.across_mm / 2
        odds = spot.evidence + _first_impression(seen, is_at_spot)
        if score_of(odds + _CONFIRMED) < self.least_score:
            return None
        nodule = self.tracker.follow(seen.centre if is_at_spot else places[scan], scan)
        if self._has_stray_partner(spot, nodule, scan):
            nodule = nodule.with_sighting(other_scan(scan), Sighting(places[other_scan(scan)], gap=Gap.UNCLEAR))
        kind, support = _verdict(spot, nodule, scan)
        if kind is Kind.LARGER:
            nodule = self._whole_of(nodule, scan)
            kind, support = _verdict(spot, nodule, scan)
        is_trusted = support >= _CONFIRMED or sample(self.unaligned, spot.centre, fill=0) < 0.5
        if score_of(odds + support) < self.least_score or not is_trusted:
            return None
        points = {side: place if (own := nodule.on(side).point) is None else own for side, place in places.items()}
        sizes = [one.figures.mean_mm for one in (nodule.baseline, nodule.followup) if one.figures]
        return Proposal(
            kind=kind if spot.sign > 0 else kind.opposite,
            baseline_lps=points["baseline"],
            followup_lps=points["followup"],
            across_mm=max(sizes, default=spot.across_mm),
            score=score_of(odds + support),
            nodule=nodule,
        )

    def places_of(self, spot: Spot) -> dict[str, Array]:
        return {"baseline": spot.centre, "followup": self.transform(spot.centre)}

    def _whole_of(self, nodule: Nodule, scan: str) -> Nodule:
        """A mass that grows shows most at a lobule, which the network then outlines alone."""
        piece, own = nodule.on(scan), self.tracker.scans[scan]
        if not piece.figures or piece.point is None:
            return nodule
        (whole,) = look([Pose(own, piece.point, START_PITCHES_MM[1])])
        is_larger = whole.is_nodule and whole.volume_mm3 > _WHOLE_RATIO * piece.figures.volume_mm3
        if not is_larger or whole.distance_to(piece.point) > 0:
            return nodule
        is_mass = isolation(own, whole.centre, whole.volume_mm3) > _STRAY_ISOLATION
        return self.tracker.follow(whole.centre, scan) if is_mass else nodule

    def _has_stray_partner(self, spot: Spot, nodule: Nodule, scan: str) -> bool:
        """Where the other scan shows little at the spot, its outline may be of a passing vessel or of the wall."""
        here, there = nodule.on(scan), nodule.on(other_scan(scan))
        if not (here.figures and there.figures) or there.point is None or spot.share_in_other > _LITTLE_THERE:
            return False
        ratio = here.figures.volume_mm3 / there.figures.volume_mm3
        alone = isolation(self.tracker.scans[other_scan(scan)], there.point, there.figures.volume_mm3)
        is_doubtful = spot.share_in_other < _NOTHING_THERE or not 1 / _STRAY_RATIO < ratio < _STRAY_RATIO
        return alone < (_STRAY_ISOLATION if is_doubtful else _WALL_ISOLATION)


def _first_impression(seen: Look, is_at_spot: bool) -> float:
    if not is_at_spot:
        return float(np.clip(special.logit(seen.chance), _UNLIKELY_LOOK, 0))
    return float(np.interp(isolation(seen.pose.scan, seen.centre, seen.volume_mm3), *_BY_ISOLATION))


def _verdict(spot: Spot, nodule: Nodule, scan: str) -> tuple[Kind, float]:
    """New or larger in `scan`, and how far the outlines bear that out."""
    here, there = nodule.on(scan), nodule.on(other_scan(scan))
    if here.figures and there.figures:
        growth = replace(nodule, baseline=there, followup=here).growth(None)
        if growth is None:
            return Kind.LARGER, _NOT_OUTLINED
        ratio = 1 + growth.volume_change_percent / 100
        has_grown = growth.solid_grew or ratio > max(_MEASURABLE_RATIO, 1 + growth.uncertainty_percent / 100)
        return Kind.LARGER, _CONFIRMED if has_grown else _CONTRADICTED[spot.cue]
    if here.figures and there.gap is Gap.ABSENT:
        return Kind.NEW, _CONFIRMED
    if spot.share_in_other < _LITTLE_THERE:
        return Kind.NEW, _OUTLINED if here.figures else _NOT_OUTLINED
    return Kind.LARGER, _NOT_OUTLINED
