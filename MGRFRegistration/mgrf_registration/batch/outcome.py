"""What became of a pair, and of all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from mgrf_registration.batch.case_findings import CaseFindings
from mgrf_registration.landmarks.errors import ERROR_STAGES, Statistics


class RowStatus(StrEnum):
    """A pair's verdict, or why it has none. The worst comes first."""

    FAILED = "failed"
    ERROR = "error"  # a crash or a full disk
    REFUSED = "refused"  # bad input
    CHECK = "check"
    NOT_RUN = "not run"
    GOOD = "good"


UNALIGNED = (RowStatus.FAILED, RowStatus.ERROR, RowStatus.REFUSED)


@dataclass(frozen=True)
class Outcome:
    id: str
    status: RowStatus
    problem: str = ""  # why there is no result, or why a part of it is missing
    folder: str = ""  # the result's, if there is one
    reasons: list[str] = field(default_factory=list)
    seconds: float | None = None
    errors_mm: dict[str, list[float]] = field(default_factory=dict)  # at the landmarks that count, by stage
    tolerance_mm: float = 0.0
    findings: CaseFindings = field(default_factory=CaseFindings)
    own_cells: dict[str, str] = field(default_factory=dict)  # of the manifest's extra columns, by title
    resumed: bool = False
    details: list[str] = field(default_factory=list)  # for the terminal, and never for the summary

    @property
    def final_errors_mm(self) -> list[float]:
        return next(reversed(self.errors_mm.values()), [])


def most_urgent_first(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Suspicious nodules, then the pairs with no alignment, then suspicious proposals, and the rest by verdict."""

    def urgency(outcome: Outcome) -> tuple[object, ...]:
        found, status = outcome.findings, list(RowStatus).index(outcome.status)
        groups = (found.has_suspicious_nodule, outcome.status in UNALIGNED, found.has_suspicious_proposal, True)
        group = groups.index(True)
        is_by_finding = group in (0, 2)
        errors_mm = np.mean(outcome.final_errors_mm or 0)
        return -group, found.rank if is_by_finding else [], -status, bool(outcome.problem), found.rank, errors_mm

    return sorted(outcomes, key=urgency, reverse=True)


def status_counts(outcomes: Sequence[Outcome]) -> dict[RowStatus, int]:
    counts = Counter(outcome.status for outcome in outcomes)
    return {status: counts[status] for status in RowStatus if counts[status]}


def pooled_errors(outcomes: Sequence[Outcome]) -> dict[str, Statistics]:
    """Over every landmark of every result, failed ones too, each against its own scans' tolerance."""
    pooled = {}
    for stage in ERROR_STAGES:
        rows = [(error, outcome.tolerance_mm) for outcome in outcomes for error in outcome.errors_mm.get(stage, [])]
        if rows:
            pooled[stage] = Statistics.of(*np.transpose(rows))
    return pooled
