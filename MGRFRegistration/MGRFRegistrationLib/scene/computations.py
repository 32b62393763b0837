"""The running computations. Each belongs to the scans that it began with."""

from collections.abc import Callable
from typing import Any

from MGRFRegistrationLib.scene.child import Child
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.store import chosen_scans
from MGRFRegistrationLib.scene.watcher import SceneWatcher


class Computations:
    def __init__(self, watcher: SceneWatcher) -> None:
        self._editing = watcher.editing
        self._is_current: dict[Computation, Callable[[], bool]] = {}
        watcher.changed.connect(self._cancel_outdated)
        watcher.closing.connect(self._cancel_all)
        watcher.closing.connect(Child.end_waiting)

    def start(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        on_done: Callable[[Any], None],
        on_end: Callable[[], None] = lambda: None,
        subject: Callable[[], object] = chosen_scans,
        **listeners: Callable[..., None],
    ) -> Computation:
        """Start a `Computation` that is cancelled once `subject` returns something else."""
        first = subject()

        def finish(value: Any) -> None:
            if self._is_current.pop(computation)():
                on_done(value)
            else:
                computation.cancel()

        def end() -> None:
            self._is_current.pop(computation, None)
            with self._editing():
                on_end()

        computation = Computation(function, arguments, finish, end, **listeners)
        self._is_current[computation] = lambda: subject() == first
        return computation

    def _cancel_outdated(self) -> None:
        for computation, is_current in list(self._is_current.items()):
            if not is_current():
                computation.cancel()

    def _cancel_all(self) -> None:
        for computation in list(self._is_current):
            computation.cancel()
