"""The changes that are proposed for a pair, and the reader's decisions on them."""

from typing import Any

from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision, Proposal
from mgrf_registration.store.changes import changes_from_dict, changes_to_dict
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.computations import Computations
from MGRFRegistrationLib.scene.dates import days_apart
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.review import PairReview
from MGRFRegistrationLib.scene.state import Field, PairState
from MGRFRegistrationLib.worker import tasks


class ChangeState(PairState):
    stored = Field[dict[str, Any]]("changes", {})  # as `changes_to_dict` gives them
    run_id = Field("changesResult", "")  # of the registration that was searched


class Changes:
    def __init__(self, review: PairReview, nodules: Nodules) -> None:
        self._review, self._nodules, self._state = review, nodules, ChangeState(review.scans)
        self._parsed: tuple[object, FoundChanges | None] = (None, None)

    @property
    def found(self) -> FoundChanges | None:
        """None unless the current result has been searched."""
        alignment = self._review.alignment
        return self._latest() if alignment.result and self._state.run_id == alignment.run_id else None

    def require_found(self) -> FoundChanges:
        if (found := self.found) is None:
            raise InputError(_("Search for changes first."))
        return found

    def why_not_searchable(self) -> str:
        return self._review.alignment.why_not_aligned() or self._nodules.why_not_measurable()

    def search(self, computations: Computations) -> Computation:
        """Decisions on an earlier search are kept."""
        if reason := self.why_not_searchable():
            raise InputError(reason)
        review, run_id = self._review, self._review.alignment.run_id

        def on_done(found: FoundChanges) -> None:
            if run_id == review.alignment.run_id and not review.scans.why_unusable():
                self.keep(found.with_days(days_apart(review)).with_decisions_of(self._latest()))

        pair = review.alignment.packed_pair()
        return computations.start(tasks.search_for_changes, pair, on_done=on_done)

    def keep(self, found: FoundChanges) -> None:
        """They were found with the current result."""
        with self._review.editing():
            self._state.stored, self._state.run_id = changes_to_dict(found), self._review.alignment.run_id

    def decide(self, label: str, decision: Decision | str) -> None:
        """An accepted proposal joins the nodules, and leaves them if the decision is changed."""
        found, listed = self.require_found().decided(label, decision), self._nodules.by_key()
        joined = found.joined_to(list(listed.values()))
        with self._review.editing():
            self.keep(found)
            for key in [key for key, nodule in listed.items() if nodule not in joined]:
                self._nodules.remove(key)
            self._nodules.add([nodule for nodule in joined if nodule not in listed.values()])

    def nodule_key(self, proposal: Proposal) -> int | None:
        """Of the listed nodule that is this proposal."""
        named = (key for key, nodule in self._nodules.by_key().items() if nodule.label == proposal.label)
        return self._nodules.key_of(proposal.nodule) or next(named, None)

    def _latest(self) -> FoundChanges | None:
        """An accepted proposal whose nodule was deleted counts as rejected."""
        stored = self._state.stored
        if stored != self._parsed[0]:
            self._parsed = stored, changes_from_dict(stored) if stored else None
        if (found := self._parsed[1]) is None:
            return None
        for proposal in found.proposals:
            if proposal.decision is Decision.ACCEPTED and not self.nodule_key(proposal):
                found = found.decided(proposal.label, Decision.REJECTED)
        return found.with_days(days_apart(self._review))
