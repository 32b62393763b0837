"""Where pairs run. Each choice gives a standard executor, and the threads that one pair may use."""

import logging
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import core_count
from mgrf_registration.batch.child import stop_children
from mgrf_registration.batch.memory import memory_bytes
from mgrf_registration.batch.task import Task
from mgrf_registration.formats.scans import estimated_voxel_count

_CONNECT_SECONDS = 10
_PAIRS_SAMPLED = 25  # whose headers are read, so that a large cohort starts at once
_BYTES_FOR_ANY_PAIR = 600e6  # the libraries and the working grids
_BYTES_PER_VOXEL = 5  # a 16-bit scan, and the copies made while it is read
_MEMORY_SHARE = 0.75  # the rest is for the system, and for pairs larger than those sampled


@contextmanager
def local_executor(tasks: Sequence[Task], workers: float | None) -> Iterator[tuple[Executor, int]]:
    count = min(math.ceil(workers or workers_that_fit(tasks, core_count(), memory_bytes())), len(tasks))
    executor = ThreadPoolExecutor(count)
    try:
        yield executor, max(1, core_count() // count)
    finally:
        closing = threading.Thread(target=executor.shutdown)
        executor.shutdown(wait=False, cancel_futures=True)
        closing.start()
        while closing.is_alive():  # repeated, since a child may be just starting
            stop_children()
            closing.join(0.05)


@contextmanager
def dask_executor(address: str, say: Callable[[str], None]) -> Iterator[tuple[Executor, int]]:
    """A pair takes one of a worker's threads. No voxels pass through the scheduler."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install "mgrf-registration[dask]"') from error
    for name in ("distributed.client", "distributed.utils"):  # they log pages about a scheduler that went away
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client:
        if not client.nthreads():
            say("The scheduler has no workers yet. Waiting for one.")
        yield client.get_executor(pure=False), 1


def workers_that_fit(tasks: Sequence[Task], cores: int, available_bytes: float) -> int:
    """By the largest of a sample. A still larger pair that runs out of memory is tried again alone."""
    usable = [task for task in tasks if not task.problem]
    sample = usable[:: max(1, len(usable) // _PAIRS_SAMPLED)]
    voxels = max((sum(map(estimated_voxel_count, task.scans)) for task in sample), default=0)
    return max(1, min(cores, int(_MEMORY_SHARE * available_bytes / (_BYTES_FOR_ANY_PAIR + _BYTES_PER_VOXEL * voxels))))
