"""A text file replaced all at once or not at all."""

import os
from pathlib import Path

UNFINISHED = ".mgrf-unfinished-"


def unfinished_name() -> str:
    return UNFINISHED + os.urandom(6).hex()


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    """An earlier file at `path` stays whole until the new one is."""
    partial = path.with_name(unfinished_name())
    try:
        partial.write_text(text, encoding, newline="")
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
