"""What is new, gone, larger or smaller in each pair of a study."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from mgrf_registration.api.changes import find_changes
from mgrf_registration.api.study import Study
from mgrf_registration.api.study_nodules import Mark
from mgrf_registration.base.monitor import Progress
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision, Proposal
from mgrf_registration.study.history import History
from mgrf_registration.study.links import Pair, is_usable

type StudyChanges = Mapping[Pair, FoundChanges]


def find_study_changes(
    study: Study,
    *,
    known: StudyChanges | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> dict[Pair, FoundChanges]:
    """The proposals of each aligned pair, by the numbers of its scans. Those in `known` are not searched again."""
    found = dict(known or {})
    pairs = [pair for pair, result in sorted(study.results.items()) if is_usable(result) and pair not in found]

    def advance(pair: Pair, fraction: float, step: str) -> None:
        if progress:
            progress((pairs.index(pair) + fraction) / len(pairs), f"{study.title_of(pair)}: {step}")

    for pair in pairs:
        found[pair] = find_changes(study.pair(*pair), progress=partial(advance, pair), cancelled=cancelled)
    return dict(sorted(found.items()))


def accepted_marks(study: Study, changes: StudyChanges) -> list[Mark]:
    """A point in each accepted proposal, on the later of its scans that shows it."""
    marks = []
    for pair, found in changes.items():
        for one in found.proposals:
            if one.decision is Decision.ACCEPTED:
                point, scan = (
                    (one.followup_lps, pair[1]) if one.nodule.followup.figures else (one.baseline_lps, pair[0])
                )
                marks.append((_label(study, pair, one), point, scan))
    return marks


def without_withdrawn(histories: Sequence[History], study: Study, changes: StudyChanges) -> list[History]:
    """Without the nodules that came from a proposal which is no longer accepted, unless a reader worked on them."""
    labels = {
        _label(study, pair, one)
        for pair, found in changes.items()
        for one in found.proposals
        if one.decision is not Decision.ACCEPTED
    }
    return [
        one
        for one in histories
        if one.label not in labels or one.corrections or any(entry.sighting.edited for entry in one.entries)
    ]


def _label(study: Study, pair: Pair, proposal: Proposal) -> str:
    """Each pair numbers its proposals from 1."""
    return f"{proposal.label} of {study.title_of(pair)}"
