"""Proposals as rows and sentences. No wording lets a proposal pass for a finding, or an empty list for clear lungs."""

import math
from collections import Counter
from collections.abc import Sequence

from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.changes.coverage import Coverage
from mgrf_registration.nodules.changes.proposal import Decision, Proposal
from mgrf_registration.nodules.table import Record, change_texts, figure_texts, record_of

DECISION_TITLES = {Decision.OPEN: "not reviewed", Decision.ACCEPTED: "accepted", Decision.REJECTED: "rejected"}
LIMITS = (
    "This is a search for change in the lungs, not for nodules: an unchanged nodule is not listed, "
    "and a small, faint or slight change can be missed. It does not replace reading the scans."
)
_MOST_GAPS = 4


def proposal_record(proposal: Proposal, days: float | None) -> Record:
    """The proposal's own fields, and then its nodule's."""
    own = {
        "label": proposal.label,
        "kind": str(proposal.kind),
        "decision": str(proposal.decision),
        "score": round(proposal.score, 3),
        "baseline_lps": proposal.baseline_lps.round(3).tolist(),
        "followup_lps": proposal.followup_lps.round(3).tolist(),
    }
    return own | {key: value for key, value in record_of(proposal.nodule, days).items() if key not in own}


def proposal_table(proposals: Sequence[Proposal], days: float | None) -> list[list[str]]:
    rows = [["Proposal", "Kind", "Size, mm", "Baseline mm³", "Follow-up mm³", "Volume change", "Score", "Decision"]]
    for one in proposals:
        volumes = [figure_texts(one.nodule.on(scan).figures)["Volume, mm³"] for scan in SIDES]
        measures = [f"{one.across_mm:.1f}", *volumes, change_texts(one.nodule, days)["Volume change"]]
        rows.append([one.label, str(one.kind), *measures, f"{one.score:.2f}", DECISION_TITLES[one.decision]])
    return rows


def summary_of(proposals: Sequence[Proposal], coverage: Coverage, days: float | None, unexamined: int) -> list[str]:
    if not (coverage.searched_ml or proposals):
        return ["The scans are not aligned, so the lungs were NOT searched for changes."]
    sentences = [count_sentence(proposals), *_covered(coverage)]
    if unexamined:
        sentences.append(f"The list is incomplete: {unexamined} more place(s) differ, and were NOT examined.")
    if days and days < 0:
        sentences.append("The follow-up is dated before the baseline: change is from the earlier scan to the later.")
    return [*sentences, LIMITS]


def count_sentence(proposals: Sequence[Proposal]) -> str:
    if not proposals:
        return "No change is proposed. That does not mean that there are no nodules."
    counts = Counter(one.decision for one in proposals)
    decisions = ", ".join(
        f"{counts[decision]} {DECISION_TITLES[decision]}" for decision in Decision if counts[decision]
    )
    number = "1 change is" if len(proposals) == 1 else f"{len(proposals)} changes are"
    return f"{number} proposed ({decisions}). A proposal is no finding until a reader accepts it."


def _covered(coverage: Coverage) -> list[str]:
    sentences = [f"{math.floor(100 * coverage.searched_share)} % of the lung in the two scans was searched."]
    sentences += [
        f"NOT searched: {gap.ml:.0f} ml in {gap.place}, as {gap.reason}." for gap in coverage.gaps[:_MOST_GAPS]
    ]
    if others := coverage.gaps[_MOST_GAPS:]:
        sentences.append(f"NOT searched: {sum(gap.ml for gap in others):.0f} ml in {len(others)} more place(s).")
    return sentences
