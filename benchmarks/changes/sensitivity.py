"""Sensitivity against false proposals, by kind, size, place and pair. Every change is simulated."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.changes.planted import FALSE, SCENARIOS, Plant, Run
from benchmarks.tables import print_table
from mgrf_registration.base.monitor import Monitor
from mgrf_registration.nodules.changes.examination import LEAST_SCORE
from mgrf_registration.nodules.changes.proposal import Proposal
from mgrf_registration.nodules.changes.search import search_changes

_SCORES = (0.45, LEAST_SCORE, 0.6, 0.7)
_SIZES_MM = {"Under 6 mm": (0, 6), "6 to 8 mm": (6, 8), "8 to 12 mm": (8, 12), "From 12 mm": (12, np.inf)}
_CHANGES = [scenario for scenario in SCENARIOS if scenario.kind]


@dataclass(frozen=True)
class Outcome:
    pair: str
    plants: list[tuple[Plant, Proposal | None]]  # each with its best proposal
    false: list[Proposal]


def outcome_of(run: Run) -> Outcome:
    proposals = search_changes(run.result, *run.result.scans, Monitor(), least_score=min(_SCORES)).proposals
    signs = np.array([1 if one.kind in ("new", "larger") else -1 for one in proposals])
    points = np.reshape([(one.baseline_lps, one.followup_lps) for one in proposals], (-1, 2, 3))
    truth = run.truth_at(points[:, 0], signs, points[:, 1]).tolist()
    plants = [(plant, proposals[truth.index(n)] if n in truth else None) for n, plant in enumerate(run.plants)]
    return Outcome(run.name, plants, [one for one, hit in zip(proposals, truth, strict=True) if hit == FALSE])


def print_sensitivity(outcomes: Sequence[Outcome]) -> None:
    planted = [one for one in outcomes if one.plants]
    titles = [scenario.title for scenario in _CHANGES]

    def cells(chosen: Iterable[Outcome], keep: Callable[[Plant], bool] = bool, least: float = LEAST_SCORE) -> list[str]:
        plants = [(plant, found) for one in chosen for plant, found in one.plants if keep(plant)]
        hits = ([_counts(found, least) for plant, found in plants if plant.scenario == one] for one in _CHANGES)
        return [f"{sum(some)} of {len(some)}" if some else "" for some in hits]

    def false(chosen: Sequence[Outcome], least: float = LEAST_SCORE) -> str:
        return f"{np.mean([sum(_counts(found, least) for found in one.false) for one in chosen]):.1f}"

    print_table(
        ["Score from", "False a pair", *titles],
        ([least, false(planted, least), *cells(planted, least=least)] for least in _SCORES),
    )
    groups: dict[str, Callable[[Plant], bool]] = {
        **{title: lambda plant, mm=mm: mm[0] <= plant.across_mm < mm[1] for title, mm in _SIZES_MM.items()},
        **{place.title(): lambda plant, place=place: plant.place == place for place in ("lung", "vessel", "pleura")},
    }
    print_table(["Nodules", *titles], ([title, *cells(planted, keep)] for title, keep in groups.items()))
    rows = []
    for name in dict.fromkeys(one.pair for one in planted):
        own, bare = ([one for one in outcomes if one.pair == name and bool(one.plants) == has] for has in (True, False))
        rows.append([name, len(own), *cells(own), false(own), false(bare) if bare else ""])
    print_table(["Pair", "Runs", *titles, "False a run", "False, none planted"], rows)
    _print_details(planted)


def _print_details(planted: Sequence[Outcome]) -> None:
    found = [(plant, one) for outcome in planted for plant, one in outcome.plants if one and _counts(one)]
    counts = Counter(
        {
            "found": len(found),
            "of the right kind": sum(one.kind == plant.scenario.kind for plant, one in found),
            "outlined": sum(bool(one.nodule.baseline.figures or one.nodule.followup.figures) for _, one in found),
        }
    )
    for outcome in planted:
        for plant, _ in outcome.plants:
            if not plant.sign:
                near = (
                    one
                    for one in outcome.false
                    if np.linalg.norm(one.baseline_lps - plant.baseline_lps) < plant.across_mm
                )
                counts.update({"unchanged": 1, "unchanged, but proposed": any(map(_counts, near))})
    print_table(["Planted nodules", "Number"], counts.items())


def _counts(proposal: Proposal | None, least_score: float = LEAST_SCORE) -> bool:
    return proposal is not None and proposal.score >= least_score
