"""Every pair of a cohort through an executor, with the summary kept up to date."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, Future, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mgrf_registration.base.messages import describe
from mgrf_registration.batch.child import run_task
from mgrf_registration.batch.outcome import Outcome, RowStatus
from mgrf_registration.batch.privacy import without_identifiers
from mgrf_registration.batch.summary import write_summary
from mgrf_registration.batch.task import Task
from mgrf_registration.store.folders import check_writable
from mgrf_registration.store.index import INDEX
from mgrf_registration.store.study_files import STUDY_JSON

_SECONDS_BETWEEN_SUMMARIES = 30


def run_cohort(
    tasks: Sequence[Task], out: Path, executor: Executor, threads: int, on_outcome: Callable[[Outcome, int], None]
) -> list[Outcome]:
    """`on_outcome` gets each outcome and the number finished. A pair whose process dies is tried once more, alone.

    Only `on_outcome` sees paths and UIDs in a problem: the summary and the returned outcomes have none.
    """
    check_writable(out)
    finished: dict[str, Outcome] = {}
    by_id = {task.id: task for task in tasks}
    summary_due = time.monotonic() + _SECONDS_BETWEEN_SUMMARIES

    def outcomes() -> list[Outcome]:
        found = (finished.get(task.id) or Outcome(task.id, RowStatus.NOT_RUN) for task in tasks)
        return [replace(outcome, own_cells=by_id[outcome.id].own_cells) for outcome in found]

    def submit(task: Task) -> Future[Outcome]:
        return executor.submit(run_task, replace(task, own_cells={}), threads)  # a cluster has no need of them

    def finish(outcome: Outcome) -> None:
        nonlocal summary_due
        if not outcome.folder and any(os.path.exists(by_id[outcome.id].job.out / name) for name in (INDEX, STUDY_JSON)):
            outcome = replace(outcome, problem=f"{outcome.problem}\nThe result in its folder is an earlier one.")
        finished[outcome.id] = replace(outcome, problem=without_identifiers(outcome.problem, by_id[outcome.id]))
        on_outcome(outcome, len(finished))
        if time.monotonic() > summary_due:
            with suppress(OSError):  # it may be open in a spreadsheet, and the pairs matter more
                write_summary(outcomes(), out)
            summary_due = time.monotonic() + _SECONDS_BETWEEN_SUMMARIES

    try:
        for future in as_completed([submit(task) for task in tasks]):
            if not future.exception():
                finish(future.result())
        for task in [task for task in tasks if task.id not in finished]:
            try:
                outcome = submit(task).result()
            except CancelledError:
                raise
            except Exception as error:
                outcome = Outcome(task.id, RowStatus.ERROR, describe(error))
            finish(outcome)
    except CancelledError as error:  # only a cluster does this
        raise OSError("The scheduler was lost. Run the same command again to resume.") from error
    finally:
        write_summary(outcomes(), out)
    return outcomes()
