"""The search for changes in a registered pair: match the scans, rank the spots, and examine the strongest."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mgrf_registration.base.monitor import Monitor
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.changes.coverage import coverage_of, nothing_searched
from mgrf_registration.nodules.changes.examination import MOST_SUPPORT, Examiner
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Proposal
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.pair.difference.matched import match_pair
from mgrf_registration.pair.difference.spots import find_spots
from mgrf_registration.pair.result import Result
from mgrf_registration.quality.assessment import Verdict

LEAST_ODDS = 0.0
MOST_SPOTS = 100
_MOST_WEAK_SPOTS = 8  # that only the network can lift into the list: each costs up to a third of a second
_SPOTS_PER_STEP = 8  # of the progress
_SAME_PLACE_MM = 4.0


def search_changes(
    result: Result, baseline: Scan, followup: Scan, monitor: Monitor, least_odds: float = LEAST_ODDS
) -> FoundChanges:
    """Kinds are from baseline to follow-up."""
    tracker = NoduleTracker.of(result, baseline, followup)
    if result.verdict == Verdict.FAILED:
        return FoundChanges((), nothing_searched(result))
    with monitor.phase("spots", "Comparing the scans", 0.5):
        volumes, lungs = (baseline.volume, followup.volume), (result.baseline_lungs, result.followup_lungs)
        fixed, moving = parallel_map(
            lambda job: prepare_chest(*job), zip(volumes, lungs, SIDE_TITLES.values(), strict=True)
        )
        monitor.advance(0.3)
        pair = match_pair(fixed, moving, result.transform)
        monitor.advance(0.6)
        coverage, unaligned = coverage_of(result, Volume(pair.scanned, pair.grid), fixed.scanned)
        spots = [spot for spot in find_spots(pair) if spot.evidence + MOST_SUPPORT > least_odds]
        strong = sum(spot.evidence > least_odds for spot in spots)
    with monitor.phase("examination", "Measuring what differs", 1.0):
        examiner = Examiner(tracker, pair.transform, unaligned, least_odds)
        first = spots[: min(MOST_SPOTS, strong + _MOST_WEAK_SPOTS)]
        examined: list[Proposal | None] = []
        for part in chunks(len(first), _SPOTS_PER_STEP):
            examined += parallel_map(examiner.examine, first[part])
            monitor.advance(part.stop / len(first))
    return FoundChanges(_ranked(filter(None, examined)), coverage, unexamined=max(0, strong - MOST_SPOTS))


def _ranked(proposals: Iterable[Proposal]) -> tuple[Proposal, ...]:
    """The most likely first, one for each nodule, and labelled."""
    kept: list[Proposal] = []
    for one in sorted(proposals, key=lambda one: -one.score):
        if not any(_is_same(one, other) for other in kept):
            kept.append(replace(one, nodule=replace(one.nodule, label=f"C{len(kept) + 1}")))
    return tuple(kept)


def _is_same(first: Proposal, second: Proposal) -> bool:
    if np.linalg.norm(first.baseline_lps - second.baseline_lps) < _SAME_PLACE_MM:
        return True
    pairs = ((first.nodule.on(scan), second.nodule.on(scan)) for scan in SIDES)
    return any(one.holds(other.point) or other.holds(one.point) for one, other in pairs)
