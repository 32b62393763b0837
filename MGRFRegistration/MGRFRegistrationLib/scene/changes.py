"""The changes that are proposed for a pair, and the reader's decisions on them."""

from typing import Any

from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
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
    nodule_keys = Field[dict[str, int]]("acceptedNodules", {})  # by a proposal's label: the nodule that it became


class Changes:
    def __init__(self, review: PairReview, nodules: Nodules) -> None:
        self._review, self._nodules, self._state = review, nodules, ChangeState(review.scans)
        self._parsed: tuple[object, FoundChanges | None] = (None, None)

    @property
    def found(self) -> FoundChanges | None:
        """None unless the current result has been searched."""
        return self._latest() if self.was_searched else None

    @property
    def was_searched(self) -> bool:
        alignment = self._review.alignment
        return bool(alignment.result) and self._state.run_id == alignment.run_id

    def unreviewed(self) -> list[Proposal]:
        """Those with no decision, unless they are among the nodules already."""
        return found.unreviewed(list(self._nodules.by_key().values())) if (found := self.found) else []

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
        review = self._review

        def on_done(found: FoundChanges) -> None:
            self.keep(found.with_days(days_apart(review)).with_decisions_of(self._latest()))

        def searched_run() -> str | None:
            return review.alignment.run_id if review.alignment.result else None

        pair = review.alignment.packed_pair()
        return computations.start(tasks.search_for_changes, pair, on_done=on_done, subject=searched_run)

    def keep(self, found: FoundChanges) -> None:
        """They were found with the current result."""
        with self._review.editing():
            self._state.stored, self._state.run_id = changes_to_dict(found), self._review.alignment.run_id
            accepted = [one.label for one in found.proposals if one.decision is Decision.ACCEPTED]
            self._state.nodule_keys = {
                label: key for label, key in self._state.nodule_keys.items() if label in accepted
            }

    def decide(self, label: str, decision: Decision | str) -> None:
        """An accepted proposal joins the nodules. If the decision is changed it leaves them, unless it was edited."""
        found, listed = self.require_found().decided(label, decision), self._nodules.by_key()
        (proposal,) = (one for one in found.proposals if one.label == label)
        with self._review.editing():
            if proposal.decision is Decision.ACCEPTED:
                if not self.nodule_key(proposal):
                    self._state.nodule_keys |= {label: self._nodules.add([proposal.nodule])[0]}
            elif (key := self._own_key(proposal)) and not any(listed[key].on(side).edited for side in SIDES):
                self._nodules.remove(key)
            self.keep(found)

    def nodule_key(self, proposal: Proposal) -> int | None:
        """Of the listed nodule that is this proposal, whether it was accepted or marked."""
        return self._own_key(proposal) or self._nodules.key_of(proposal.nodule)

    def _own_key(self, proposal: Proposal) -> int | None:
        """One that was accepted in a result folder is known by its label and place."""
        listed, key = self._nodules.by_key(), self._state.nodule_keys.get(proposal.label)
        if key is None and (key := self._nodules.key_of(proposal.nodule)) and listed[key].label != proposal.label:
            return None
        return key if key in listed else None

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
