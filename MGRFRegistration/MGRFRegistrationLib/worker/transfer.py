"""Large values pass between Slicer and its child as numbered files, each deleted as it is read: it is patient data.

One side reads while the other still writes, so a scan of any size needs little disk.
"""

import io
import pickle
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from mgrf_registration.geometry.volume import Volume

_BYTES_PER_FILE = 1 << 25
_WAIT_SECONDS = 0.002


def write_in_steps(value: Any, path: Path, most_unread: int | None = None) -> Iterator[None]:
    """Pickle without copying arrays, pausing after each file, and while `most_unread` files wait for the reader."""
    buffers: list[pickle.PickleBuffer] = []
    skeleton = pickle.dumps(value, 5, buffer_callback=buffers.append)
    views = [buffer.raw() for buffer in buffers]
    header = pickle.dumps((skeleton, [len(view) for view in views]))
    for number, part in enumerate([memoryview(header), *_parts(views)]):
        while most_unread and _file(path, number - most_unread).exists():
            yield
        partial = path.with_suffix(".partial")
        partial.write_bytes(part)
        partial.rename(_file(path, number))
        if len(part) == _BYTES_PER_FILE:
            yield


def take(path: Path) -> Any:
    """Read what `write_in_steps` writes, waiting for it where need be."""
    files = (_once_written(_file(path, number)) for number in count())
    header = next(files)
    skeleton, sizes = pickle.loads(header.read_bytes())
    header.unlink()
    buffers = [np.empty(size, np.uint8) for size in sizes]
    for part in _parts([buffer.data for buffer in buffers]):
        with (file := next(files)).open("rb") as stream:
            stream.readinto(part)
        file.unlink()
    return pickle.loads(skeleton, buffers=buffers)


def without_volumes(value: Any) -> tuple[bytes, dict[int, Volume]]:
    """A pickle that has only a key in the place of each volume, and the volumes by their keys."""
    stream, volumes = io.BytesIO(), dict[int, Volume]()

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return id(volumes.setdefault(id(part), part)) if isinstance(part, Volume) else None

    Pickler(stream, 5).dump(value)
    return stream.getvalue(), volumes


def with_volumes(pickled: bytes, volumes: dict[int, Volume]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: int) -> Volume:
            return volumes[key]

    return Unpickler(io.BytesIO(pickled)).load()


def _parts(views: list[memoryview]) -> list[memoryview]:
    return [view[start : start + _BYTES_PER_FILE] for view in views for start in range(0, len(view), _BYTES_PER_FILE)]


def _file(path: Path, number: int) -> Path:
    return path.with_suffix(f".{number}")


def _once_written(file: Path) -> Path:
    while not file.exists():
        time.sleep(_WAIT_SECONDS)
    return file
