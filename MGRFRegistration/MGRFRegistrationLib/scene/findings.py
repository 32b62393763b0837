"""All that a review has found, in the one set of objects that the panel and the logic share."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.api.study_nodules import Histories
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Proposal
from mgrf_registration.nodules.corrections import Corrections
from mgrf_registration.nodules.lung_rads import Suggestion, lung_rads_of, lung_rads_of_scan
from mgrf_registration.nodules.nodule import Nodule, Sighting
from mgrf_registration.report.places import Lungs, best_place
from mgrf_registration.study.links import Pair
from MGRFRegistrationLib.scene.change_searches import ChangeSearches
from MGRFRegistrationLib.scene.changes import Changes
from MGRFRegistrationLib.scene.dates import days_apart
from MGRFRegistrationLib.scene.histories import StudyHistories
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.state import Field, SceneState
from MGRFRegistrationLib.scene.study import SceneStudy


class Rated(NamedTuple):
    """A nodule of the chosen pair or of the study, with its Lung-RADS category."""

    label: str
    place: str
    suggestion: Suggestion
    corrections: Corrections
    key: int | None  # in the chosen pair
    history_id: str | None = None


class ReportOptions(SceneState):
    covers_study = Field("coversStudy", True)


class ReviewFindings:
    def __init__(self, review: Review) -> None:
        self._review, self.options = review, ReportOptions(review.scans)
        self.nodules, self.study = Nodules(review), SceneStudy(review)
        self._lungs: WeakKeyDictionary[Volume, Lungs] = WeakKeyDictionary()  # by a result's mask
        self.changes = Changes(review, self.nodules)
        self.searches = ChangeSearches(review, self.study)
        self.histories = StudyHistories(review, self.study, self.nodules)

    def followed(self) -> FollowedNodules:
        """The chosen pair's nodules, up to date, as the engine's API takes them."""
        if reason := self.nodules.why_outdated():
            raise InputError(reason)
        self.histories.catch_up()
        return FollowedNodules(list(self.nodules.by_key().values()), days_apart(self._review))

    def followed_through_study(self) -> Histories:
        if reason := self.study.why_incomplete() or self.nodules.why_outdated():
            raise InputError(reason)
        self.histories.catch_up()
        return Histories(list(self.histories.by_id().values()))

    @property
    def has_long_study(self) -> bool:
        return bool(self.study.record) and len(self.study.nodes) > len(SIDES) and not self.study.why_incomplete()

    @property
    def covers_study(self) -> bool:
        """Whether categories and outputs are of all the study's scans, and not of the chosen two."""
        return self.options.covers_study and self.has_long_study

    def place_of(self, nodule: Nodule) -> str:
        """Its side and zone. Empty without a result, which is what has the lungs."""
        result = self._review.alignment.result
        seen = [(getattr(result, f"{side}_lungs"), nodule.on(side)) for side in SIDES if result]
        return self._place([(mask, one) for mask, one in seen if one.figures])

    def study_changes(self) -> dict[Pair, FoundChanges]:
        """For each of the study's pairs that has been searched."""
        pairs = self.study.registered_pairs().items()
        return {numbers: found for numbers, pair in pairs if (found := Changes(pair, Nodules(pair)).found)}

    def unreviewed_in_study(self) -> dict[Pair, list[Suggestion]]:
        """The category that each proposal would have, for those that are neither decided nor among the nodules."""
        histories = self.histories.by_id().values()
        return {
            pair: _categories(found.unreviewed([one.between(*pair) for one in histories]), found.days)
            for pair, found in self.study_changes().items()
        }

    def rated(self) -> list[Rated]:
        """The most suspicious first."""
        rated = self._rated_histories() if self.covers_study else self._rated_nodules()
        return sorted(rated, key=lambda one: one.suggestion.rank, reverse=True)

    def scan_category(self, rated: list[Rated]) -> Suggestion:
        """As the report gives it: proposals that nobody has reviewed leave it open."""
        if self.covers_study:
            proposed = [one for of_pair in self.unreviewed_in_study().values() for one in of_pair]
        else:
            proposed = _categories(self.changes.unreviewed(), days_apart(self._review))
        return lung_rads_of_scan([one.suggestion for one in rated], proposed)

    def correct(self, rated: Rated, corrections: Corrections) -> None:
        if rated.history_id:
            self.histories.correct(rated.history_id, corrections)
        elif rated.key:
            self.nodules.correct(rated.key, corrections)

    def _rated_nodules(self) -> list[Rated]:
        days, listed = days_apart(self._review), self.nodules.by_key() if self._review.scans.usable_sides else {}
        return [
            Rated(one.label, self.place_of(one), lung_rads_of(one, days), one.corrections, key)
            for key, one in listed.items()
        ]

    def _rated_histories(self) -> list[Rated]:
        masks, rated = dict[int, Volume](), []
        for (earlier, later), result in self.study.linked().results.items():
            masks |= {earlier: result.baseline_lungs, later: result.followup_lungs}
        for history_id, one in self.histories.by_id().items():
            place = self._place([(masks[scan], one.entries[scan].sighting) for scan in one.seen if scan in masks])
            key = self.histories.key_of(history_id)
            rated.append(Rated(one.label, place, one.lung_rads, one.corrections, key, history_id))
        return rated

    def _place(self, seen: list[tuple[Volume, Sighting]]) -> str:
        """From each scan's lung mask and the nodule there."""
        for mask, _sighting in seen:
            self._lungs[mask] = self._lungs.get(mask) or Lungs.of(mask)
        return str(best_place([self._lungs[mask].place_of(sighting.point) for mask, sighting in seen])) if seen else ""


def _categories(proposals: list[Proposal], days: float | None) -> list[Suggestion]:
    return [lung_rads_of(one.nodule, days) for one in proposals]
