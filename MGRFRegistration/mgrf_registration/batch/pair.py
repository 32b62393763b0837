"""All the work on one pair, and the record that shows it finished."""

import json
import time
import warnings
from collections import Counter
from dataclasses import replace

from mgrf_registration.api.evaluation import evaluate
from mgrf_registration.api.job import run_job
from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.results import add_to_result
from mgrf_registration.base.errors import InputError, Notice, SeriesNeeded
from mgrf_registration.batch.advice import problem_of
from mgrf_registration.batch.outcome import Outcome, Status
from mgrf_registration.batch.task import Task
from mgrf_registration.store.index import adding_to, files_of_result, read_index
from mgrf_registration.store.json_values import from_json, to_json

_RECORD = "batch-pair.json"


def earlier_outcome(task: Task) -> Outcome | None:
    """The outcome if no work is needed: for a bad row, or a whole result of the same inputs and settings."""
    if task.problem:
        return Outcome(task.id, Status.REFUSED, task.problem)
    folder = task.job.out
    if not (files := files_of_result(folder)):
        return None
    made_from = read_index(folder).get("batch_signature")
    if made_from is None:  # perhaps a reader's correction
        return Outcome(
            task.id, Status.REFUSED, f"{folder} holds a result that no batch made. Move it to redo the pair."
        )
    if made_from != task.signature() or _RECORD not in files or not all((folder / name).exists() for name in files):
        return None
    try:
        return replace(from_json(Outcome, json.loads((folder / _RECORD).read_text("utf-8"))), resumed=True)
    except (ValueError, TypeError, AttributeError):
        return None


def process_pair(task: Task) -> Outcome:
    """Never raises: whatever goes wrong is in the outcome."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = _process(task)
        except Exception as error:
            status = Status.REFUSED if isinstance(error, InputError) else Status.ERROR
            choices = error.choices if isinstance(error, SeriesNeeded) else []
            outcome = Outcome(task.id, status, problem_of(error), details=choices)
    notices = [str(warning.message) for warning in caught if warning.category is Notice]
    return replace(outcome, details=outcome.details + notices)


def _process(task: Task) -> Outcome:
    start = time.perf_counter()
    result = run_job(task.job, notes={"batch_signature": task.signature()})
    outcome = Outcome(task.id, Status(result.verdict), folder=task.job.out.name, reasons=result.reasons)
    problems = []
    for title, step, points in (("Landmarks", _with_errors, task.landmarks), ("Nodules", _with_nodules, task.nodules)):
        try:
            outcome = step(outcome, task, result) if points else outcome
        except InputError as error:  # a bad point file costs the pair that part alone
            problems.append(f"{title}: {problem_of(error)}")
    if task.report:
        from mgrf_registration.api.reports import add_report  # each pair's process pays for its imports

        add_report(result, task.job.out)
    outcome = replace(outcome, problem="\n".join(problems), seconds=round(time.perf_counter() - start, 1))
    with adding_to(task.job.out) as staging:
        (staging / _RECORD).write_text(json.dumps(to_json(outcome)), "utf-8")
    return outcome


def _with_errors(outcome: Outcome, task: Task, result: RegisteredPair) -> Outcome:
    assert task.landmarks
    errors = evaluate(result, *task.landmarks, convention=task.job.convention, pair_by=task.job.pair_by)
    add_to_result(result, task.job.out, errors=errors)
    by_stage = {stage: errors.counted(stage).tolist() for stage in errors.errors_mm}
    return replace(outcome, errors_mm=by_stage, tolerance_mm=errors.tolerance_mm)


def _with_nodules(outcome: Outcome, task: Task, result: RegisteredPair) -> Outcome:
    from mgrf_registration.api.nodules import follow_nodules

    assert task.nodules
    found = follow_nodules(result, task.nodules, days=task.days, convention=task.job.convention)
    add_to_result(result, task.job.out, nodules=found)
    flags = Counter(record["change"] or record["status"] for record in found.records())
    return replace(outcome, nodules="; ".join(f"{count} {flag}" for flag, count in flags.items()))
