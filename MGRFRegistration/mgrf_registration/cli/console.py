"""What every command shows: figures on standard output; messages and progress on standard error."""

import faulthandler
import os
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from typing import TextIO

from mgrf_registration.base.errors import Notice
from mgrf_registration.base.text import aligned_table

DONE, REFUSED, FAILED, INTERRUPTED = 0, 2, 3, 130


def say(message: str) -> None:
    _print(message, sys.stderr)


def show(text: str) -> None:
    _print(text, sys.stdout)


def show_verdict(verdict: str, reasons: Sequence[str]) -> None:
    headline = "failed. The scans are NOT aligned." if verdict == "failed" else verdict
    show("\n".join([f"Verdict: {headline}", *(f"  - {reason}" for reason in reasons)]))


def show_doubts(verdict: str, reasons: Sequence[str]) -> None:
    if verdict != "good":
        show_verdict(verdict, reasons)


def show_table(rows: Sequence[Sequence[str]]) -> None:
    show(aligned_table(rows))


def exit_code(verdict: str) -> int:
    return FAILED if verdict == "failed" else DONE


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A callback for (fraction done, step). It draws only in a terminal, so that logs stay clean."""
    if not sys.stderr.isatty():
        yield lambda fraction, step: None
        return
    from tqdm import tqdm

    with tqdm(total=1.0, leave=False, bar_format="{percentage:3.0f}%|{bar:30}| {elapsed} {desc}") as bar:

        def advance(fraction: float, step: str) -> None:
            bar.n = min(1.0, fraction)
            bar.set_description_str(step)

        yield advance


@contextmanager
def notices_said() -> Iterator[None]:
    """The engine's notices as plain messages. Libraries' warnings are dropped: they may quote a patient's header."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", Notice)
        warnings.showwarning = lambda message, *details: say(f"mgrf: {message}")
        yield


@contextmanager
def libraries_muted() -> Iterator[None]:
    """ITK's C libraries print pages about a damaged file or a full disk, of which our own message tells."""
    original = sys.__stderr__
    if original is None or sys.stderr is not original:
        yield
        return
    with open(os.dup(2), "w", 1, original.encoding, original.errors) as ours, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            with redirect_stderr(ours):
                faulthandler.enable(ours)  # a crash still shows
                yield
        finally:
            os.dup2(ours.fileno(), 2)
            faulthandler.disable()


def _print(text: str, stream: TextIO) -> None:
    """A label or path that the terminal cannot show is escaped, and does not end the command."""
    encoding = stream.encoding or "utf-8"
    if stream.isatty() and "tqdm" in sys.modules:
        stream.write("\r" + " " * (shutil.get_terminal_size().columns - 1) + "\r")  # a progress bar may be there
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
