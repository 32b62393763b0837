"""The search for changes in a registered pair: match the scans, rank the spots, and examine the strongest."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mgrf_registration.base.monitor import Monitor
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.changes.coverage import coverage_of, nothing_searched
from mgrf_registration.nodules.changes.examination import LEAST_SCORE, MOST_SUPPORT, Examiner, score_of
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Proposal
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.pair.difference.matched import match_pair
from mgrf_registration.pair.difference.spots import Spot, find_spots
from mgrf_registration.pair.result import Result
from mgrf_registration.quality.assessment import Verdict

MOST_SPOTS = 120  # that one search examines
_MOST_FRUITLESS = 10  # of the weak spots, which only their outlines can lift into the list
_SPOTS_PER_STEP = 4
_SAME_PLACE_MM = 4.0


def search_changes(
    result: Result, baseline: Scan, followup: Scan, monitor: Monitor, least_score: float = LEAST_SCORE
) -> FoundChanges:
    """Kinds are from baseline to follow-up."""
    tracker = NoduleTracker.of(result, baseline, followup)
    if result.verdict == Verdict.FAILED:
        return FoundChanges((), nothing_searched(result))
    with monitor.phase("spots", "Comparing the scans", 0.5):
        volumes, lungs = (baseline.volume, followup.volume), (result.baseline_lungs, result.followup_lungs)
        jobs = zip(volumes, lungs, SIDE_TITLES.values(), strict=True)
        fixed, moving = parallel_map(lambda job: prepare_chest(*job), jobs)
        monitor.advance(0.3)
        pair = match_pair(fixed, moving, result.transform)
        monitor.advance(0.6)
        coverage, unaligned = coverage_of(result, Volume(pair.scanned, pair.grid), fixed.scanned)
        spots = [spot for spot in find_spots(pair) if score_of(spot.evidence + MOST_SUPPORT) > least_score]
    with monitor.phase("examination", "Measuring what differs", 1.0):
        proposals, left = _examined(spots, Examiner(tracker, pair.transform, unaligned, least_score), monitor)
    return FoundChanges(_ranked(proposals), coverage, unexamined=sum(_is_strong(spot, least_score) for spot in left))


def _examined(spots: list[Spot], examiner: Examiner, monitor: Monitor) -> tuple[list[Proposal], list[Spot]]:
    """The proposals, and the spots that were left. A spot inside a proposal's outline is part of it."""
    proposals: list[Proposal] = []
    left, done, fruitless = spots, 0, 0
    while left and done < MOST_SPOTS and fruitless < _MOST_FRUITLESS:
        step, left = left[:_SPOTS_PER_STEP], left[_SPOTS_PER_STEP:]
        for spot, proposal in zip(step, parallel_map(examiner.examine, step), strict=True):
            if proposal:
                proposals.append(proposal)
                left = [other for other in left if not _is_part_of(other, proposal, examiner)]
            else:
                fruitless += not _is_strong(spot, examiner.least_score)
        done += len(step)
        monitor.advance(min(1, max(1 - len(left) / len(spots), fruitless / _MOST_FRUITLESS)))
    return proposals, left


def _is_strong(spot: Spot, least_score: float) -> bool:
    return score_of(spot.evidence) > least_score


def _is_part_of(spot: Spot, proposal: Proposal, examiner: Examiner) -> bool:
    is_near = np.linalg.norm(spot.centre - proposal.baseline_lps) < proposal.across_mm
    return bool(is_near) and any(proposal.nodule.on(scan).holds(at) for scan, at in examiner.places_of(spot).items())


def _ranked(proposals: Iterable[Proposal]) -> tuple[Proposal, ...]:
    """The most likely first, and labelled. Of a nodule and a piece of it, the whole stays, with the higher score."""
    kept: list[Proposal] = []
    for one in sorted(proposals, key=lambda one: -one.score):
        twin = next((number for number, other in enumerate(kept) if _is_same(one, other)), None)
        if twin is None:
            kept.append(one)
        elif _volume_mm3(one) > 2 * _volume_mm3(kept[twin]):
            kept[twin] = replace(one, score=kept[twin].score)
    return tuple(replace(one, nodule=replace(one.nodule, label=f"C{n}")) for n, one in enumerate(kept, 1))


def _volume_mm3(proposal: Proposal) -> float:
    return max((figures.volume_mm3 for scan in SIDES if (figures := proposal.nodule.on(scan).figures)), default=0)


def _is_same(first: Proposal, second: Proposal) -> bool:
    if np.linalg.norm(first.baseline_lps - second.baseline_lps) < _SAME_PLACE_MM:
        return True
    pairs = ((first.nodule.on(scan), second.nodule.on(scan)) for scan in SIDES)
    return any(one.holds(other.point) or other.holds(one.point) for one, other in pairs)
