"""Searches for changes that start by themselves, one at a time: in the chosen pair, then between a study's scans."""

from MGRFRegistrationLib.scene.changes import Changes
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.review import PairReview, Review
from MGRFRegistrationLib.scene.study import SceneStudy


class ChangeSearches:
    def __init__(self, review: Review, study: SceneStudy) -> None:
        self._review, self._study = review, study
        self._by_run: dict[str, Computation] = {}  # by the ID of the result that was searched
        self._is_wanted = False
        review.changed.connect(self._start_next)
        review.closing.connect(self._forget)

    @property
    def is_running(self) -> bool:
        """For the chosen pair, even if another must finish first."""
        is_waiting = self._is_wanted and self._is_due(self._review)
        return is_waiting or is_running(self._by_run.get(self._review.alignment.run_id))

    @property
    def failure(self) -> str:
        return failure_of(self._by_run.get(self._review.alignment.run_id))

    def start(self, *, again: bool = False) -> None:
        """Each result is tried once. `again` retries the chosen pair's."""
        if again and not self.is_running:
            self._by_run.pop(self._review.alignment.run_id, None)
        self._is_wanted = True
        self._start_next()

    def _start_next(self) -> None:
        if not self._is_wanted or any(map(is_running, self._by_run.values())):
            return
        pairs = self._study.registered_pairs().items() if self._study.record else []
        due = filter(self._is_due, [self._review, *(pair for (earlier, later), pair in pairs if later == earlier + 1)])
        self._is_wanted = False
        if pair := next(due, None):
            fixed = self._review.pair(*pair.scans.nodes)
            self._by_run[pair.alignment.run_id] = Changes(fixed, Nodules(fixed)).search(self._review.computations)
            self._is_wanted = True

    def _is_due(self, pair: PairReview) -> bool:
        changes = Changes(pair, Nodules(pair))
        return (
            pair.alignment.run_id not in self._by_run and not changes.was_searched and not changes.why_not_searchable()
        )

    def _forget(self) -> None:
        self._by_run, self._is_wanted = {}, False
