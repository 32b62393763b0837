"""How Slicer and its child talk: large things through files in a private folder, short messages on standard output.

The child does one job after another, each with a folder that Slicer names on standard input. It keeps the latest
job's volumes, so that they are sent once.

PythonSlicer is a launcher, and killing it leaves Python running. So the child ends itself when its job's `ALIVE` is
removed, or nobody reads its output any more.
"""

import base64
import os
import pickle
import shutil
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from mgrf_registration.base.errors import InputError
from mgrf_registration.geometry.volume import Volume
from MGRFRegistrationLib.worker import transfer

ALIVE, REQUEST, OUTCOME = "alive", "request", "outcome"
_MESSAGE_MARK = b"mgrf:"
_printing = threading.Lock()

prepared: dict[str, Any] = {}  # what jobs have made of the kept volumes, for later jobs; it goes when they do


def send(kind: str, *values: Any) -> None:
    """From the child, call the job's listener for `kind`."""
    _print(_MESSAGE_MARK + base64.b64encode(pickle.dumps((kind, values))))


def decode(line: bytes) -> tuple[str, tuple[Any, ...]] | None:
    """None for a line that `send` did not write."""
    return pickle.loads(base64.b64decode(line[len(_MESSAGE_MARK) :])) if line.startswith(_MESSAGE_MARK) else None


def job_line(folder: Path, kept_keys: list[int]) -> str:
    """Starts a job. Other volumes than these are dropped before its request is read."""
    return base64.b64encode(pickle.dumps((folder, kept_keys))).decode() + "\n"


class Server:
    def __init__(self) -> None:
        self._folder: Path | None = None  # of the latest job
        self._is_busy = False
        self._volumes: dict[int, Volume] = {}

    def serve(self) -> None:
        lines = iter(sys.stdin.readline, "")
        for number, line in enumerate(lines):
            self._folder, kept_keys = pickle.loads(base64.b64decode(line))
            self._is_busy = True
            if number == 0:
                threading.Thread(target=self._watch, daemon=True).start()
            if self._volumes.keys() - kept_keys:
                prepared.clear()
                self._volumes = {key: self._volumes[key] for key in kept_keys}
            ending = self._run(self._folder)
            self._is_busy = False
            send(*ending)
        self._end()

    def _run(self, folder: Path) -> tuple[Any, ...]:
        try:
            call, new_volumes = transfer.take(folder / REQUEST)
            self._volumes |= new_volumes
            function, arguments = transfer.with_volumes(call, self._volumes)
            list(transfer.write_in_steps(function(*arguments), folder / OUTCOME))
        except (InputError, OSError, MemoryError) as error:
            return "error", error
        except Exception:
            return "error", RuntimeError(f"A fault in MGRFRegistration stopped the work.\n{traceback.format_exc(-2)}")
        return ("done",)

    def _watch(self) -> None:
        with suppress(OSError):
            while not self._is_cancelled():
                with _printing:
                    os.write(sys.stdout.fileno(), b"\n")
                time.sleep(0.1)
        self._end()

    def _is_cancelled(self) -> bool:
        """Slicer also removes the folder of a job that is over, maybe while we look."""
        folder = self._folder
        return bool(folder and not (folder / ALIVE).exists() and self._is_busy and folder is self._folder)

    def _end(self) -> None:
        """Cleans up even if Slicer has died."""
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        os._exit(0)


def _print(line: bytes) -> None:
    with _printing, suppress(OSError):
        os.write(sys.stdout.fileno(), b"\n" + line + b"\n")
