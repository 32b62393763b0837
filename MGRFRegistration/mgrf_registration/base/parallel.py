"""Threads over chunks. numpy releases the GIL, and chunks never depend on the core count, so neither do results."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib.util import find_spec

from mgrf_registration.base.errors import InputError

_THREAD_NAME = "mgrf-chunk"


def core_count() -> int:
    """Threads to use: MGRF_THREADS if set, else the cores this process may run on."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    text = os.environ.get("MGRF_THREADS", "").strip()
    try:
        return max(1, int(text or available))
    except ValueError:
        raise InputError(f"MGRF_THREADS is {text!r}. Set it to a whole number, or unset it.") from None


@cache
def _pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    """Keyed by process too, since a forked child inherits the pool without its threads."""
    return ThreadPoolExecutor(threads, _THREAD_NAME)


def parallel_map[Item, Output](function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """`function` of each item, in order. A call from inside another runs in place, so that it cannot deadlock."""
    work, threads = list(items), core_count()
    if len(work) < 2 or threads == 1 or threading.current_thread().name.startswith(_THREAD_NAME):
        return [function(item) for item in work]
    return list(_pool(threads, os.getpid()).map(function, work))


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS threads would compete with ours, and their number changes how sums round.

    Slicer does not bundle threadpoolctl; its child process, like the command line, sets the same in its environment.
    """
    if find_spec("threadpoolctl") is None:
        return nullcontext()
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def chunks(length: int, size: int) -> list[slice]:
    """Near-equal slices of at most `size` that cover `length`."""
    count = -(-length // max(1, size))
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]
