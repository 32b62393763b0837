"""File names that SimpleITK can open. On Windows, several of its readers and writers take only ASCII."""

import glob
import locale
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mgrf_registration.formats.itk import itk_file_name

_ASCII_ONLY = sys.platform == "win32" and locale.getencoding().lower() not in ("cp65001", "utf-8")
_DETACHED_HEADERS = (".mhd", ".nhdr", ".hdr")


@contextmanager
def readable_by_itk(path: Path) -> Iterator[str]:
    """The file's name, or that of a copy which is deleted afterwards."""
    if not _needs_stand_in(path):
        yield itk_file_name(path)
        return
    with tempfile.TemporaryDirectory(prefix="mgrf-") as folder:
        if path.suffix.lower() in _DETACHED_HEADERS:
            for data in path.parent.glob(f"{glob.escape(path.stem)}.*"):
                shutil.copyfile(data, Path(folder, data.name))
        yield str(shutil.copyfile(path, Path(folder, _ascii_name(path))))


@contextmanager
def writable_by_itk(path: Path) -> Iterator[str]:
    """The file's name, or one whose file is then moved into place."""
    if not _needs_stand_in(path):
        yield itk_file_name(path)
        return
    with tempfile.TemporaryDirectory(prefix="mgrf-") as folder:
        stand_in = Path(folder, _ascii_name(path))
        yield str(stand_in)
        for written in Path(folder).iterdir():
            shutil.move(written, path if written == stand_in else path.with_name(written.name))


def _needs_stand_in(path: Path) -> bool:
    return _ASCII_ONLY and not str(path).isascii()


def _ascii_name(path: Path) -> str:
    return "".join(letter if letter.isascii() else f"u{ord(letter):x}" for letter in path.name)
