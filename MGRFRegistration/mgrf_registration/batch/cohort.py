"""Every pair of a cohort through an executor, with the summary kept up to date."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, as_completed
from dataclasses import replace
from pathlib import Path

from mgrf_registration.base.messages import describe
from mgrf_registration.batch.child import run_task
from mgrf_registration.batch.outcome import Outcome
from mgrf_registration.batch.summary import write_summary
from mgrf_registration.batch.task import Task
from mgrf_registration.formats.folders import check_writable
from mgrf_registration.store.results import INDEX

_SECONDS_BETWEEN_SUMMARIES = 30


def run_cohort(
    tasks: Sequence[Task], out: Path, executor: Executor, threads: int, on_outcome: Callable[[Outcome, int], None]
) -> list[Outcome]:
    """`on_outcome` gets each outcome and the number finished. A pair whose process dies is tried once more, alone."""
    check_writable(out)
    finished: dict[str, Outcome] = {}
    folders = {task.id: task.job.out for task in tasks}
    summary_due = time.monotonic() + _SECONDS_BETWEEN_SUMMARIES

    def outcomes() -> list[Outcome]:
        return [finished.get(task.id) or Outcome(task.id, "not run") for task in tasks]

    def finish(outcome: Outcome) -> None:
        nonlocal summary_due
        if not outcome.folder and (folders[outcome.id] / INDEX).exists():
            outcome = replace(outcome, problem=f"{outcome.problem}\nThe result in its folder is an earlier one.")
        finished[outcome.id] = outcome
        on_outcome(outcome, len(finished))
        if time.monotonic() > summary_due:
            write_summary(outcomes(), out)
            summary_due = time.monotonic() + _SECONDS_BETWEEN_SUMMARIES

    try:
        for future in as_completed([executor.submit(run_task, task, threads) for task in tasks]):
            if not future.exception():
                finish(future.result())
        for task in [task for task in tasks if task.id not in finished]:
            try:
                outcome = executor.submit(run_task, task, threads).result()
            except CancelledError:
                raise
            except Exception as error:
                outcome = Outcome(task.id, "error", describe(error))
            finish(outcome)
    except CancelledError as error:  # only a cluster does this
        raise OSError("The scheduler was lost. Run the same command again to resume.") from error
    finally:
        write_summary(outcomes(), out)
    return outcomes()
