"""Maps of the current result, computed in the child process and kept until the result changes."""

from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.worker import tasks

_SAME_AT_EVERY_STAGE = ("baseline-energy", "confidence")


class Maps:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._result: Result | None = None
        self._found: dict[tuple[str, str], Volume | Computation] = {}
        review.changed.connect(self._forget_if_outdated)

    def get(self, name: str) -> Volume | Computation:
        """The map at the current stage; or else the job that is making it, or that could not. Needs a result."""
        review, key = self._review, (name, "" if name in _SAME_AT_EVERY_STAGE else self._review.alignment.stage)
        self._forget_if_outdated()
        if key not in self._found:
            self.retry()  # the reader has moved on, and jobs must not pile up
            is_final, found = review.alignment.stage == list(review.alignment.transforms)[-1], self._found
            self._found[key] = review.computations.start(
                tasks.compute_map,
                *(name, review.alignment.packed, *(review.scans.image(side).volume for side in SIDES)),
                None if is_final else review.alignment.transforms[review.alignment.stage],
                on_done=lambda volume: found.update({key: volume}),
            )
        return self._found[key]

    def retry(self) -> None:
        """Drop the jobs that are running or have failed."""
        for key, job in list(self._found.items()):
            if isinstance(job, Computation):
                del self._found[key]
                job.cancel()

    def _forget_if_outdated(self) -> None:
        if self._result is not self._review.alignment.result:
            self._result = self._review.alignment.result
            self.retry()
            self._found = {}
