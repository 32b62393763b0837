"""A process for each pair, so that a crash or a lack of memory costs that pair alone, locally and on a cluster."""

import _thread
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from mgrf_registration.base.blas import ONE_BLAS_THREAD
from mgrf_registration.base.errors import InputError
from mgrf_registration.batch.case import earlier_outcome, process_case
from mgrf_registration.batch.outcome import Outcome
from mgrf_registration.batch.task import Task
from mgrf_registration.store.folders import check_writable
from mgrf_registration.store.json_values import from_json, to_json

_running: set["subprocess.Popen[bytes]"] = set()


def run_task(task: Task, threads: int) -> Outcome:
    """What an executor calls. Raises ChildProcessError if the pair's process dies."""
    if outcome := earlier_outcome(task):
        return outcome
    search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, **ONE_BLAS_THREAD, "PYTHONPATH": search_path}
    environment["MGRF_THREADS"] = environment.get("MGRF_THREADS", "").strip() or str(threads)
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with subprocess.Popen(
        command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
    ) as child:
        assert child.stdin
        assert child.stdout
        _running.add(child)
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(pickle.dumps(task))
            answer = child.stdout.read()
            child.wait()
        finally:
            _running.discard(child)
    if not answer:
        with suppress(OSError, InputError):
            check_writable(task.job.out)  # which clears away what it left unfinished
            task.job.out.rmdir()
        raise ChildProcessError(f"Its process died (exit code {child.returncode}), perhaps for lack of memory.")
    return from_json(Outcome, json.loads(answer))


def stop_children() -> None:
    for child in list(_running):
        assert child.stdin
        child.stdin.close()


def _serve() -> None:
    # The pipes move off the standard streams, which libraries print to and, on Windows, block on as they load.
    requests, answers = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "w")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    task = pickle.load(requests)

    def stop_with_parent() -> None:
        """The pipe closes however the parent ends. An interrupt lets unfinished files be cleared away."""
        requests.read()
        _thread.interrupt_main()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=stop_with_parent, daemon=True).start()
    with answers:
        json.dump(to_json(process_case(task)), answers)


if __name__ == "__main__":
    _serve()
