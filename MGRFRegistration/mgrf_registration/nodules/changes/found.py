"""The proposals of one pair, with the reader's decisions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.base.text import aligned_table, first_few
from mgrf_registration.nodules.changes.coverage import Coverage
from mgrf_registration.nodules.changes.proposal import Decision, Proposal
from mgrf_registration.nodules.changes.wording import proposal_record, proposal_table, summary_of
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.table import Record

_SAME_PLACE_MM = 3.0


@dataclass(frozen=True, eq=False, repr=False)
class FoundChanges:
    proposals: tuple[Proposal, ...]  # the most likely first
    coverage: Coverage
    days: float | None = None  # from baseline to follow-up. If negative, kinds are still from earlier to later.
    unexamined: int = 0  # suspect places beyond the most that one search examines

    def __repr__(self) -> str:
        return "\n".join([*([aligned_table(self.table())] if self.proposals else []), *self.summary])

    @property
    def summary(self) -> list[str]:
        """Sentences on what was proposed, and what was and was not searched. Show them with any list."""
        return summary_of(self.proposals, self.coverage, self.days, self.unexamined)

    @property
    def accepted(self) -> list[Nodule]:
        return [one.nodule for one in self.proposals if one.decision is Decision.ACCEPTED]

    def table(self) -> list[list[str]]:
        """A header and a row for each proposal, as text."""
        return proposal_table(self.proposals, self.days)

    def records(self) -> list[Record]:
        """As in changes.json."""
        return [proposal_record(one, self.days) for one in self.proposals]

    def decided(self, label: str, decision: Decision | str) -> FoundChanges:
        labels = [one.label for one in self.proposals]
        if label not in labels:
            choices = f"Choose from: {first_few(labels)}." if labels else "None was made."
            raise InputError(f"There is no proposal {label!r}. {choices}")
        if decision not in list(Decision):
            raise InputError(f"There is no decision {decision!r}. Choose from: {', '.join(Decision)}.")
        proposals = (replace(one, decision=Decision(decision)) if one.label == label else one for one in self.proposals)
        return replace(self, proposals=tuple(proposals))

    def with_days(self, days: float | None) -> FoundChanges:
        """If that reverses the order of the scans, what was new is gone."""
        if ((days or 0) < 0) == ((self.days or 0) < 0):
            return replace(self, days=days)
        return replace(self, days=days, proposals=tuple(replace(one, kind=one.kind.opposite) for one in self.proposals))

    def with_decisions_of(self, earlier: FoundChanges | None) -> FoundChanges:
        """After a new search: what the reader decided keeps its label and its decision, even if not found again."""
        before = earlier.with_days(self.days).proposals if earlier else ()
        waiting = [one for one in before if one.decision is not Decision.OPEN]
        taken = {one.label for one in waiting}
        free = (label for number in count(1) if (label := f"C{number}") not in taken)
        proposals = []
        for one in self.proposals:
            twin = next((old for old in waiting if old.kind is one.kind and _is_at(old, one.nodule)), None)
            if twin:
                waiting.remove(twin)
            nodule = replace(one.nodule, label=twin.label if twin else next(free))
            decision = twin.decision if twin and one.decision is Decision.OPEN else one.decision
            proposals.append(replace(one, nodule=nodule, decision=decision))
        return replace(self, proposals=(*proposals, *waiting))

    def joined_to(self, nodules: Sequence[Nodule]) -> list[Nodule]:
        """`nodules` with the accepted proposals, and without those that are no longer accepted.

        A nodule that the reader marked or edited stays as it is, and is not added twice.
        """
        withdrawn = [one for one in self.proposals if one.decision is not Decision.ACCEPTED]
        joined = [nodule for nodule in nodules if not any(_came_from(one, nodule) for one in withdrawn)]
        for one in self.proposals:
            if one.decision is Decision.ACCEPTED and not any(_is_at(one, nodule) for nodule in joined):
                label = one.label
                while any(nodule.label == label for nodule in joined):
                    label += "+"
                joined.append(replace(one.nodule, label=label))
        return joined

    def source_of(self, nodule: Nodule) -> Proposal | None:
        """The accepted proposal that `nodule` came from."""
        named = (one for one in self.proposals if one.label == nodule.label.rstrip("+"))
        return next((one for one in named if one.decision is Decision.ACCEPTED and _is_at(one, nodule)), None)

    def unreviewed(self, nodules: Sequence[Nodule]) -> list[Proposal]:
        """The open proposals, but for those at one of `nodules`."""
        waiting = (one for one in self.proposals if one.decision is Decision.OPEN)
        return [one for one in waiting if not any(_is_at(one, nodule) for nodule in nodules)]


def _is_at(proposal: Proposal, nodule: Nodule) -> bool:
    for scan in SIDES:
        ours, theirs = proposal.nodule.on(scan), nodule.on(scan)
        if ours.point is None or theirs.point is None or (ours.figures and not theirs.figures):
            continue
        if np.linalg.norm(ours.point - theirs.point) < _SAME_PLACE_MM or theirs.holds(ours.point):
            return True
    return False


def _came_from(proposal: Proposal, nodule: Nodule) -> bool:
    is_edited = any(nodule.on(scan).edited for scan in SIDES)
    return nodule.label.rstrip("+") == proposal.label and not is_edited and _is_at(proposal, nodule)
