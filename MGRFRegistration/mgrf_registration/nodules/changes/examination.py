"""From a spot in the matched scans to a proposal that is outlined and measured on the original ones."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.changes.proposal import Kind, Proposal
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting, other_scan
from mgrf_registration.nodules.outline.search import Pose, look
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.pair.difference.spots import Spot

# All of these are log odds, which add to a spot's evidence.
_LOOK_LIMITS = (-3.0, 1.0)  # from one look of the network
_CONFIRMED = 2.0  # the outlines show the change
_UNCONFIRMED = -2.0  # they neither show it nor rule it out
_CONTRADICTED = -7.0  # they show a nodule that did not change in that way
MOST_SUPPORT = _LOOK_LIMITS[1] + _CONFIRMED

_NEW_BELOW_SHARE = 0.4  # of a spot, that the other scan shows too
_NOTHING_BELOW_SHARE = 0.12
_MEASURABLE_RATIO = 1.25


@dataclass(frozen=True, eq=False)
class Examiner:
    tracker: NoduleTracker
    transform: Transform  # by which the spots were found
    unaligned: Volume  # there the difference means little, and only the outlines count
    least_odds: float

    def examine(self, spot: Spot) -> Proposal | None:
        """Its kind is from baseline to follow-up, and it has no label yet."""
        scan, places = "followup" if spot.sign > 0 else "baseline", (spot.centre, self.transform(spot.centre))
        point = places[SIDES.index(scan)]
        (seen,) = look([Pose.fitting(self.tracker.scans[scan], point, math.pi / 6 * max(spot.across_mm, 10) ** 3)])
        odds = spot.evidence + float(np.clip(special.logit(seen.chance), *_LOOK_LIMITS))
        if odds + _CONFIRMED < self.least_odds:
            return None
        is_at_spot = seen.is_nodule and seen.distance_to(point) < spot.across_mm / 2
        nodule = self.tracker.follow(seen.centre if is_at_spot else point, scan)
        nodule = _without_stray_partner(spot, nodule, scan, places[SIDES.index(other_scan(scan))])
        kind, support = _verdict(spot, nodule, scan)
        if odds + support < self.least_odds or (support < 0 and sample(self.unaligned, spot.centre, fill=0) > 0.5):
            return None
        sizes = [one.figures.mean_mm for one in (nodule.baseline, nodule.followup) if one.figures]
        baseline_lps, followup_lps = (_point(nodule, side, place) for side, place in zip(SIDES, places, strict=True))
        return Proposal(
            kind=kind if spot.sign > 0 else kind.opposite,
            baseline_lps=baseline_lps,
            followup_lps=followup_lps,
            across_mm=max(sizes, default=spot.across_mm),
            score=score_of(odds + support),
            nodule=nodule,
        )


def score_of(odds: float) -> float:
    """Flatter than a chance, so that strong proposals still differ in two decimals."""
    return float(special.expit(odds / 4))


def _without_stray_partner(spot: Spot, nodule: Nodule, scan: str, other_place: Array) -> Nodule:
    """An outline in the other scan is of a passing vessel, if that scan shows next to nothing at the spot."""
    there = nodule.on(other_scan(scan))
    if there.figures and spot.share_in_other < (_NEW_BELOW_SHARE if there.uncertain else _NOTHING_BELOW_SHARE):
        return nodule.with_sighting(other_scan(scan), Sighting(other_place, gap=Gap.UNCLEAR))
    return nodule


def _verdict(spot: Spot, nodule: Nodule, scan: str) -> tuple[Kind, float]:
    """New or larger in `scan`, and how far the outlines bear that out."""
    here, there = nodule.on(scan), nodule.on(other_scan(scan))
    guess = Kind.NEW if spot.share_in_other < _NEW_BELOW_SHARE else Kind.LARGER
    if here.figures and there.figures:
        growth = replace(nodule, baseline=there, followup=here).growth(None)
        if growth is None:
            return Kind.LARGER, _UNCONFIRMED
        ratio = 1 + growth.volume_change_percent / 100
        has_grown = growth.solid_grew or ratio > max(_MEASURABLE_RATIO, 1 + growth.uncertainty_percent / 100)
        return Kind.LARGER, _CONFIRMED if has_grown else _CONTRADICTED
    if here.figures and there.gap is Gap.ABSENT:
        return Kind.NEW, _CONFIRMED
    return guess, _UNCONFIRMED


def _point(nodule: Nodule, scan: str, otherwise: Array) -> Array:
    point = nodule.on(scan).point
    return otherwise if point is None else point
