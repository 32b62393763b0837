"""Long work in a child process: Slicer holds the GIL while it idles, so a thread would starve."""

import errno
import shutil
import tempfile
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.errors import Cancelled
from mgrf_registration.base.messages import describe
from MGRFRegistrationLib.scene.child import Child
from MGRFRegistrationLib.scene.events import make_timer
from MGRFRegistrationLib.worker import channel, transfer

_POLL_MS = 10


class Computation:
    """Runs `function(*arguments)`, which must not need Slicer, and hands its value to `on_done`.

    `on_end` is called last, however it ends; `error` is then set unless it succeeded. Other keywords name the
    listeners to the function's `channel.send`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        on_done: Callable[[Any], None],
        on_end: Callable[[], None],
        **listeners: Callable[..., None],
    ) -> None:
        self.is_running = True
        self.error: Exception | None = None
        self._on_done, self._on_end = on_done, on_end
        self._listeners: dict[str, Callable[..., None]] = listeners | {"done": self._succeed, "error": self._end}
        self._child: Child | None = None
        self._folder: Path | None = None
        self._steps = self._start((function, arguments))
        self._timer = make_timer(self._poll, repeat_ms=_POLL_MS)
        self._timer.start()
        slicer.app.connect("aboutToQuit()", self.cancel)

    def cancel(self) -> None:
        self._end(Cancelled(_("Cancelled.")))

    def wait(self) -> None:
        """Block until it ends, and raise what stopped it."""
        while self.is_running:
            self._poll()
            if self.is_running and self._child:
                self._child.has_stopped(within_ms=_POLL_MS)
        if self.error:
            raise self.error

    def _start(self, request: tuple[Any, ...]) -> Generator[None, None, None]:
        self._child = Child.free()
        self._folder = Path(tempfile.mkdtemp(prefix="MGRFRegistration-", dir=slicer.app.temporaryPath))
        (self._folder / channel.ALIVE).touch()
        yield from self._child.start(request, self._folder)

    def _poll(self) -> None:
        try:
            next(self._steps, None)
            assert self._child
            has_stopped = self._child.has_stopped()
            for kind, values in self._child.messages():
                if self.is_running:
                    self._listeners[kind](*values)
            if has_stopped and self.is_running:
                stopped = _("The computation stopped unexpectedly. The computer may have run out of memory.")
                self._end(RuntimeError(" ".join([stopped, *self._child.last_words()])))
        except (OSError, MemoryError) as error:
            self._end(error)
        except Exception as error:
            self._end(error)
            raise

    def _succeed(self) -> None:
        assert self._folder
        self._on_done(transfer.take(self._folder / channel.OUTCOME))
        self._end(None)

    def _end(self, error: Exception | None) -> None:
        if not self.is_running:
            return
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            full = _("The disk that holds {folder} is full. Free some space and try again.")
            error = OSError(full.format(folder=slicer.app.temporaryPath))
        elif isinstance(error, MemoryError):
            error = MemoryError(describe(error))
        self.is_running, self.error = False, error
        self._timer.stop()
        slicer.app.disconnect("aboutToQuit()", self.cancel)
        self._steps.close()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        if self._child and error:
            self._child.end()
        elif self._child:
            self._child.wait_for_next_job()
        self._on_end()


def is_running(computation: Computation | None) -> bool:
    return computation is not None and computation.is_running


def failure_of(computation: Computation | None) -> str:
    """The message of the error that stopped it. Being cancelled is no failure."""
    error = computation.error if computation else None
    return str(error) if error and not isinstance(error, Cancelled) else ""
