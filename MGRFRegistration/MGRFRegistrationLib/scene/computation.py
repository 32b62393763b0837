"""Long work in a child process: Slicer holds the GIL while it idles, so a thread would starve."""

import errno
import shutil
import tempfile
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.errors import Cancelled
from mgrf_registration.base.messages import describe
from MGRFRegistrationLib.scene.events import make_timer
from MGRFRegistrationLib.worker import channel, launch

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
        self._process, self._unread = qt.QProcess(), b""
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
            if self.is_running:
                self._process.waitForFinished(_POLL_MS)
        if self.error:
            raise self.error

    def _start(self, request: tuple[Any, ...]) -> Generator[None, None, None]:
        python = shutil.which("PythonSlicer")
        if not python:
            raise OSError(_("PythonSlicer, which comes with Slicer, is not on the search path."))
        self._folder = Path(tempfile.mkdtemp(prefix="MGRFRegistration-", dir=slicer.app.temporaryPath))
        (self._folder / channel.ALIVE).touch()
        self._process.start(python, [launch.__file__, str(self._folder)])
        for _step in channel.write_in_steps(request, self._folder / channel.REQUEST):
            yield

    def _poll(self) -> None:
        try:
            next(self._steps, None)
            has_stopped = self._process.state() == qt.QProcess.NotRunning
            *lines, self._unread = (self._unread + self._process.readAllStandardOutput().data()).split(b"\n")
            for kind, values in filter(None, map(channel.decode, lines)):
                if self.is_running:
                    self._listeners[kind](*values)
            if has_stopped and self.is_running:
                last_words = self._process.readAllStandardError().data().decode(errors="replace").splitlines()[-1:]
                stopped = _("The computation stopped unexpectedly. The computer may have run out of memory.")
                self._end(RuntimeError(" ".join([stopped, *last_words])))
        except (OSError, MemoryError) as error:
            self._end(error)
        except Exception as error:
            self._end(error)
            raise

    def _succeed(self) -> None:
        assert self._folder
        self._on_done(channel.take(self._folder / channel.OUTCOME))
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
        with suppress(OSError):  # closing flushes, which fails on a full disk
            self._steps.close()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        self._process.kill()
        self._process.waitForFinished(1000)
        self._on_end()


def is_running(computation: Computation | None) -> bool:
    return computation is not None and computation.is_running


def failure_of(computation: Computation | None) -> str:
    """The message of the error that stopped it. Being cancelled is no failure."""
    error = computation.error if computation else None
    return str(error) if error and not isinstance(error, Cancelled) else ""
