"""The child processes. One waits after its job, with the scans, so that the next job starts at once."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import qt
import slicer
from slicer.i18n import tr as _

from mgrf_registration.geometry.volume import Volume
from MGRFRegistrationLib.scene.events import make_timer
from MGRFRegistrationLib.worker import channel, launch, transfer

_MOST_UNREAD_FILES = 4
_LONGEST_WAIT_MS = 5 * 60_000  # then its memory is given back


class Child:
    _waiting: ClassVar[list["Child"]] = []

    def __init__(self) -> None:
        python = shutil.which("PythonSlicer")
        if not python:
            raise OSError(_("PythonSlicer, which comes with Slicer, is not on the search path."))
        self._process, self._unread = qt.QProcess(), b""
        self._process.start(python, [launch.__file__])
        self._volumes = WeakValueDictionary[int, Volume]()  # that it holds, by key
        self._patience = make_timer(self.end, repeat_ms=_LONGEST_WAIT_MS)
        slicer.app.connect("aboutToQuit()", self.end)

    @classmethod
    def free(cls) -> "Child":
        """The one that waits, or else a new one."""
        if cls._waiting and not cls._waiting[0].has_stopped():
            cls._waiting[0]._patience.stop()
            return cls._waiting.pop()
        cls.end_waiting()
        return cls()

    @classmethod
    def end_waiting(cls) -> None:
        for child in list(cls._waiting):
            child.end()

    def start(self, call: tuple[Any, ...], folder: Path) -> Iterator[None]:
        """Hand it a function and its arguments, in steps. A job that brings no new volume leaves it all that it has."""
        pickled, volumes = transfer.without_volumes(call)
        new = {key: volume for key, volume in volumes.items() if key not in self._volumes}
        kept = {key: volume for key, volume in self._volumes.items() if key in volumes or not new}
        self._volumes = WeakValueDictionary(kept | new)
        self._process.write(qt.QByteArray(channel.job_line(folder, list(kept)).encode()))
        self._process.waitForBytesWritten(1000)
        return transfer.write_in_steps((pickled, new), folder / channel.REQUEST, _MOST_UNREAD_FILES)

    def messages(self) -> list[tuple[str, tuple[Any, ...]]]:
        """Those that came since the last call."""
        *lines, self._unread = (self._unread + self._process.readAllStandardOutput().data()).split(b"\n")
        return list(filter(None, map(channel.decode, lines)))

    def has_stopped(self, within_ms: int = 0) -> bool:
        self._process.waitForFinished(within_ms)
        return bool(self._process.state() == qt.QProcess.NotRunning)

    def last_words(self) -> list[str]:
        return list(self._process.readAllStandardError().data().decode(errors="replace").splitlines()[-1:])

    def wait_for_next_job(self) -> None:
        self.end_waiting()
        self._waiting.append(self)
        self._patience.start()

    def end(self) -> None:
        if self in self._waiting:
            self._waiting.remove(self)
        self._patience.stop()
        slicer.app.disconnect("aboutToQuit()", self.end)
        self._process.closeWriteChannel()
        self._process.kill()
        self._process.waitForFinished(1000)
