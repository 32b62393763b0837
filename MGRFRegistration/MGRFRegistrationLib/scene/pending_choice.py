"""Chooses scans only once they are resampled, so that the window answers meanwhile."""

from contextlib import suppress

from mgrf_registration.base.errors import InputError
from MGRFRegistrationLib.scene.events import make_timer
from MGRFRegistrationLib.scene.nodes import Node, is_in_scene
from MGRFRegistrationLib.scene.resampling import Resampling
from MGRFRegistrationLib.scene.review import Review


class PendingChoice:
    """Nothing is chosen while it waits. It gives way if something else chooses scans, or one of its own is deleted."""

    def __init__(self, review: Review) -> None:
        self._review, self._timer = review, make_timer(self._advance, repeat_ms=1)
        self._nodes: list[Node | None] = []
        review.closing.connect(self._timer.stop)

    @property
    def is_waiting(self) -> bool:
        return bool(self._timer.isActive())

    def choose(self, nodes: list[Node | None]) -> None:
        self._nodes = nodes
        if self._unfinished():
            self._timer.start()
            self._review.scans.choose(None, None)
        else:
            self._timer.stop()
            self._review.scans.choose(*nodes)

    def _advance(self) -> None:
        if any(self._review.scans.nodes) or not all(map(is_in_scene, filter(None, self._nodes))):
            with self._review.editing():
                self._timer.stop()
        elif resampling := self._unfinished():
            resampling.step()
        else:
            self.choose(self._nodes)

    def _unfinished(self) -> Resampling | None:
        for node in filter(None, self._nodes):
            with suppress(InputError):  # once it is chosen, the panel says what is wrong with it
                if (resampling := self._review.images.of(node).resampling) and not resampling.is_done:
                    return resampling
        return None
