"""The running computations. Each belongs to the scans that were chosen when it began."""

from collections.abc import Callable
from typing import Any

from MGRFRegistrationLib.scene.child import Child
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.store import chosen_scans
from MGRFRegistrationLib.scene.watcher import SceneWatcher


class Computations:
    def __init__(self, watcher: SceneWatcher) -> None:
        self._editing = watcher.editing
        self._scans: dict[Computation, list[Node | None]] = {}
        watcher.changed.connect(self._cancel_outdated)
        watcher.closing.connect(self._cancel_all)
        watcher.closing.connect(Child.end_waiting)

    def start(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        on_done: Callable[[Any], None],
        on_end: Callable[[], None] = lambda: None,
        **listeners: Callable[..., None],
    ) -> Computation:
        """Start a `Computation` that is cancelled if either scan is deleted or another is chosen."""

        def finish(value: Any) -> None:
            if self._scans.pop(computation) == chosen_scans():
                on_done(value)
            else:
                computation.cancel()

        def end() -> None:
            self._scans.pop(computation, None)
            with self._editing():
                on_end()

        computation = Computation(function, arguments, finish, end, **listeners)
        self._scans[computation] = chosen_scans()
        return computation

    def _cancel_outdated(self) -> None:
        for computation, scans in list(self._scans.items()):
            if scans != chosen_scans():
                computation.cancel()

    def _cancel_all(self) -> None:
        for computation in list(self._scans):
            computation.cancel()
