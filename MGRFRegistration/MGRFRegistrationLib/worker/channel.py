"""How Slicer and its child talk: large things through files in a private folder, short messages on standard output.

PythonSlicer is a launcher, and killing it leaves Python running. So the child ends itself when `ALIVE` is removed or
nobody reads its output any more.
"""

import base64
import os
import pickle
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mgrf_registration.base.errors import InputError

ALIVE, REQUEST, OUTCOME = "alive", "request", "outcome"
_MESSAGE_MARK = b"mgrf:"
_BYTES_PER_WRITE = 1 << 25
_printing = threading.Lock()


def write_in_steps(value: Any, path: Path) -> Iterator[None]:
    """Pickle without copying arrays, pausing often. The file gets its name when it is whole."""
    buffers: list[pickle.PickleBuffer] = []
    skeleton = pickle.dumps(value, 5, buffer_callback=buffers.append)
    views, partial = [buffer.raw() for buffer in buffers], path.with_suffix(".partial")
    with partial.open("wb") as file:
        pickle.dump((skeleton, [len(view) for view in views]), file)
        for view in views:
            for start in range(0, len(view), _BYTES_PER_WRITE):
                file.write(view[start : start + _BYTES_PER_WRITE])
                yield
    partial.rename(path)


def take(path: Path) -> Any:
    """Read what `write_in_steps` wrote, and delete it at once: it is patient data."""
    with path.open("rb") as file:
        skeleton, sizes = pickle.load(file)
        buffers = [np.fromfile(file, np.uint8, size) for size in sizes]
    path.unlink()
    return pickle.loads(skeleton, buffers=buffers)


def send(kind: str, *values: Any) -> None:
    """From the child, call the job's listener for `kind`."""
    _print(_MESSAGE_MARK + base64.b64encode(pickle.dumps((kind, values))))


def decode(line: bytes) -> tuple[str, tuple[Any, ...]] | None:
    """None for a line that `send` did not write."""
    return pickle.loads(base64.b64decode(line[len(_MESSAGE_MARK) :])) if line.startswith(_MESSAGE_MARK) else None


def serve(folder: Path) -> None:
    threading.Thread(target=_watch, args=(folder,), daemon=True).start()
    try:
        while not (folder / REQUEST).exists():
            time.sleep(0.01)
        function, arguments = take(folder / REQUEST)
        list(write_in_steps(function(*arguments), folder / OUTCOME))
        send("done")
    except (InputError, OSError, MemoryError) as error:
        send("error", error)
    except Exception:
        send("error", RuntimeError(f"A fault in MGRFRegistration stopped the work.\n{traceback.format_exc(-2)}"))
    threading.Event().wait()  # the watcher ends the process, and cleans up even if Slicer dies first


def _print(line: bytes) -> None:
    with _printing, suppress(OSError):
        os.write(sys.stdout.fileno(), b"\n" + line + b"\n")


def _watch(folder: Path) -> None:
    with suppress(OSError):
        while (folder / ALIVE).exists():
            with _printing:
                os.write(sys.stdout.fileno(), b"\n")
            time.sleep(0.1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
