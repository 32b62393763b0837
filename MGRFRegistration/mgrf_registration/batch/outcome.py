"""What became of a pair, and of all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from mgrf_registration.landmarks.errors import ERROR_STAGES, Statistics


class Status(StrEnum):
    """A pair's verdict, or why it has none. The worst comes first."""

    FAILED = "failed"
    ERROR = "error"  # a crash or a full disk
    REFUSED = "refused"  # bad input
    CHECK = "check"
    NOT_RUN = "not run"
    GOOD = "good"


@dataclass(frozen=True)
class Outcome:
    id: str
    status: Status
    problem: str = ""  # why there is no result, or why a part of it is missing
    folder: str = ""  # the result's, if there is one
    reasons: list[str] = field(default_factory=list)
    seconds: float | None = None
    errors_mm: dict[str, list[float]] = field(default_factory=dict)  # at the landmarks that count, by stage
    tolerance_mm: float = 0.0
    nodules: str = ""  # how many have each BTS flag or, lacking one, each status
    resumed: bool = False
    details: list[str] = field(default_factory=list)  # for the terminal, and never for the summary

    @property
    def final_errors_mm(self) -> list[float]:
        return next(reversed(self.errors_mm.values()), [])


def worst_first(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return sorted(
        outcomes, key=lambda o: (list(Status).index(o.status), not o.problem, -np.mean(o.final_errors_mm or 0))
    )


def status_counts(outcomes: Sequence[Outcome]) -> dict[Status, int]:
    counts = Counter(outcome.status for outcome in outcomes)
    return {status: counts[status] for status in Status if counts[status]}


def pooled_errors(outcomes: Sequence[Outcome]) -> dict[str, Statistics]:
    """Over every landmark of every result, failed ones too, each against its own scans' tolerance."""
    pooled = {}
    for stage in ERROR_STAGES:
        rows = [(error, outcome.tolerance_mm) for outcome in outcomes for error in outcome.errors_mm.get(stage, [])]
        if rows:
            pooled[stage] = Statistics.of(*np.transpose(rows))
    return pooled
