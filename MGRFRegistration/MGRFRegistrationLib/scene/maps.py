"""Maps of the current result, computed in the child process and kept until the result changes."""

from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.map_styles import MAP_STYLES
from mgrf_registration.pair.result import Result
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.worker import tasks


class Maps:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._result: Result | None = None
        self._found: dict[tuple[str, str], Volume | Computation] = {}
        review.changed.connect(self._forget_if_outdated)

    def get(self, name: str) -> Volume | Computation:
        """The map at the current stage; or else the computation that is making it, or that failed. Needs a result."""
        alignment = self._review.alignment
        stage = alignment.stage if MAP_STYLES[name].follows_transform else list(alignment.transforms)[-1]
        self._forget_if_outdated()
        if (name, stage) not in self._found:
            self.retry()  # the reader has moved on, and computations must not pile up
            is_final, found = stage == list(alignment.transforms)[-1], self._found
            found[name, stage] = self._review.computations.start(
                tasks.compute_maps,
                alignment.packed_pair(),
                [name],
                None if is_final else alignment.transforms[stage],
                on_done=lambda maps: found.update({(name, stage): maps[name]}),
            )
        return self._found[name, stage]

    def retry(self) -> None:
        """Drop the computations that are running or have failed."""
        for key, computation in list(self._found.items()):
            if isinstance(computation, Computation):
                del self._found[key]
                computation.cancel()

    def _forget_if_outdated(self) -> None:
        if self._result is not self._review.alignment.result:
            self._result = self._review.alignment.result
            self.retry()
            self._found = {}
