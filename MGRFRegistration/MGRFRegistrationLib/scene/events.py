"""Ways to be told that something happened."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any

import qt


class Signal:
    """Calls its listeners in order. If one of them emits it again, they all run again afterwards, never nested."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[], None]] = []
        self._is_due = self._is_running = False

    def connect(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    def disconnect_all(self) -> None:
        self._listeners = []

    def emit(self) -> None:
        self._is_due = True
        if self._is_running:
            return
        self._is_running = True
        try:
            while self._is_due:
                self._is_due = False
                for listener in self._listeners:
                    listener()
        finally:
            self._is_running = False


class Observations:
    """VTK observers that go together. They do not keep their owner alive, and go when it does."""

    def __init__(self) -> None:
        self._tags: list[tuple[Any, int]] = []
        weakref.finalize(self, _remove, self._tags).atexit = False

    def add(self, subject: Any, events: Iterable[int], method: Callable[[Any], None], *, priority: float = 0) -> None:
        """`method`, a bound one, is given the subject. Observers of a higher priority are called first."""
        weak_method = weakref.WeakMethod(method)

        def relay(caller: Any, _event: str) -> None:
            if alive := weak_method():
                alive(caller)

        self._tags += [(subject, subject.AddObserver(event, relay, priority)) for event in events]

    def clear(self) -> None:
        _remove(self._tags)


def _remove(tags: list[tuple[Any, int]]) -> None:
    while tags:
        subject, tag = tags.pop()
        subject.RemoveObserver(tag)


def make_timer(method: Callable[[], None], *, repeat_ms: int | None = None) -> Any:
    """Once started, it calls a bound method on the next turn of the event loop, or else every `repeat_ms`."""
    weak_method = weakref.WeakMethod(method)

    def relay() -> None:
        if alive := weak_method():
            alive()

    timer = qt.QTimer()
    timer.setSingleShot(repeat_ms is None)
    timer.setInterval(repeat_ms or 0)
    timer.connect("timeout()", relay)
    return timer
