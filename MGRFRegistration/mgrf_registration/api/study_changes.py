"""What is new, gone, larger or smaller in each pair of a study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from mgrf_registration.api.changes import find_changes
from mgrf_registration.api.study import Study
from mgrf_registration.base.monitor import Progress
from mgrf_registration.base.parallel import one_blas_thread
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision, Proposal
from mgrf_registration.study.history import History
from mgrf_registration.study.links import Pair, is_usable
from mgrf_registration.study.tracking import StudyTracker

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


def with_accepted(histories: Sequence[History], study: Study, changes: StudyChanges) -> list[History]:
    """With each accepted proposal that is not among them, followed through all the scans."""
    histories = list(histories)
    for pair, found in changes.items():
        for one in found.proposals:
            label, both = _label(study, pair, one), zip(pair, (one.nodule.baseline, one.nodule.followup), strict=True)
            shown = {scan: replace(sighting, clicked=True) for scan, sighting in both if sighting.outline}
            is_known = any(
                known.label == label or any(known.entries[scan].sighting.holds(at.point) for scan, at in shown.items())
                for known in histories
            )
            if one.decision is Decision.ACCEPTED and not is_known:
                with one_blas_thread():
                    histories.append(StudyTracker.of(study.scans, study.results).resumed(label, shown))
    return histories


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
