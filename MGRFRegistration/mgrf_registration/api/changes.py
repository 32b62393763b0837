"""Finding what is new, gone, larger or smaller, and keeping the reader's decisions on it."""

from collections.abc import Callable, Collection
from pathlib import Path

from mgrf_registration.api.dates import interval_days
from mgrf_registration.api.nodules import FollowedNodules, read_nodules
from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.sources import PathName
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Monitor, Progress
from mgrf_registration.base.parallel import one_blas_thread
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision
from mgrf_registration.nodules.changes.search import search_changes
from mgrf_registration.store.changes import load_changes, write_changes
from mgrf_registration.store.index import adding_to, read_index
from mgrf_registration.store.nodule_files import NODULES_CSV, NODULES_JSON


def find_changes(
    result: RegisteredPair,
    *,
    days: float | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> FoundChanges:
    """Proposals, most likely first, each outlined and measured. `days` are by default from the scans' dates."""
    baseline, followup = result.scans
    days = interval_days(baseline.info, followup.info, days)
    with one_blas_thread():
        return search_changes(result, baseline, followup, Monitor(progress, cancelled)).with_days(days)


def read_changes(folder: PathName) -> FoundChanges | None:
    """None if the result that is now in `folder` has not been searched."""
    read_index(folder)
    return load_changes(Path(folder))


def decide_changes(
    folder: PathName, *, accept: Collection[str] = (), reject: Collection[str] = (), reopen: Collection[str] = ()
) -> FoundChanges:
    """Save decisions, by the proposals' labels. The accepted ones are among the folder's nodules, and no others."""
    given = {Decision.ACCEPTED: accept, Decision.REJECTED: reject, Decision.OPEN: reopen}
    decisions: dict[str, Decision] = {}
    for decision, labels in given.items():
        for label in [labels] if isinstance(labels, str) else labels:
            if decisions.setdefault(label, decision) is not decision:
                raise InputError(f"{label} was given two decisions.")
    dropped: list[str] = []
    with adding_to(folder, dropped=dropped) as staging:
        if (found := load_changes(Path(folder))) is None:
            raise InputError(f"The result in {folder} has not been searched for changes yet.")
        for label, decision in decisions.items():
            found = found.decided(label, decision)
        dropped += _stage(staging, read_nodules(folder), found, has_new_nodules=False)
    return found


def stage_findings(staging: Path, nodules: FollowedNodules | None, changes: FoundChanges | None) -> list[str]:
    """For `add_to_result`: write what is given, in step with what its folder holds. Returns the files that must go."""
    stored = load_changes(staging.parent)
    found = changes.with_decisions_of(stored) if changes else stored
    if found:
        return _stage(staging, nodules or read_nodules(staging.parent), found, has_new_nodules=bool(nodules))
    if nodules:
        nodules.write_files(staging)
    return []


def _stage(staging: Path, followed: FollowedNodules | None, found: FoundChanges, *, has_new_nodules: bool) -> list[str]:
    """Whichever of the two knows the days between the scans tells the other."""
    nodules, days = (list(followed.nodules), followed.days) if followed else ([], None)
    found = found.with_days(days) if found.days is None else found
    write_changes(staging, found)
    joined = found.joined_to(nodules)
    if joined and (has_new_nodules or joined != nodules):
        FollowedNodules(joined, found.days if days is None else days).write_files(staging)
    return [] if joined else [NODULES_JSON, NODULES_CSV]
