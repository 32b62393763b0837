"""All the work on one pair, and the record that shows it finished."""

import json
import time
from collections import Counter
from dataclasses import asdict, replace
from typing import Any

from mgrf_registration.api.job import run_job
from mgrf_registration.base.errors import InputError
from mgrf_registration.batch.outcome import Outcome
from mgrf_registration.batch.task import Task
from mgrf_registration.formats.points import read_landmarks
from mgrf_registration.store.evaluation import evaluate_files, write_evaluation
from mgrf_registration.store.results import adding_to, files_of_result, read_index

_RECORD = "batch-pair.json"


def earlier_outcome(task: Task) -> Outcome | None:
    """What needs no work: a bad row, or a whole result of the same inputs and settings."""
    if task.problem:
        return Outcome(task.id, "refused", task.problem)
    folder = task.job.out
    if not (files := files_of_result(folder)):
        return None
    made_from = read_index(folder).get("batch_signature")
    if made_from is None:  # perhaps a reader's correction
        return Outcome(task.id, "refused", f"{folder} holds a result that no batch made. Move it to redo the pair.")
    if made_from != task.signature() or _RECORD not in files or not all((folder / name).exists() for name in files):
        return None
    try:
        return replace(Outcome(**json.loads((folder / _RECORD).read_text("utf-8"))), resumed=True)
    except (ValueError, TypeError):
        return None


def process_pair(task: Task) -> Outcome:
    """A bad landmark or nodule file costs the pair that part alone."""
    start, job, problems = time.perf_counter(), task.job, []
    result, baseline, followup = run_job(job, notes={"batch_signature": task.signature()})
    errors, nodules, days = None, list[Any](), task.days
    with adding_to(job.out) as staging:
        try:
            if task.landmarks:
                errors = evaluate_files(job.out, task.landmarks, convention=job.convention, pair_by=job.pair_by)
                write_evaluation(errors, staging)
        except InputError as error:
            problems.append(f"Landmarks: {error}")
        try:
            if task.nodules:
                from mgrf_registration.store.nodule_files import (
                    measure_into,  # each pair's process pays for its imports
                )

                points = read_landmarks(task.nodules, convention=job.convention, grid=baseline.volume.grid)
                nodules, days = measure_into(staging, result, baseline, followup, points, days)
        except InputError as error:
            problems.append(f"Nodules: {error}")
        if task.report:
            from mgrf_registration.report import REPORT_HTML, ReportContent, write_report

            write_report(staging / REPORT_HTML, ReportContent(result, baseline, followup, errors, nodules, days))
        statuses = Counter(growth.bts if (growth := n.growth(days)) else n.status(days) for n in nodules)
        outcome = Outcome(
            task.id,
            result.verdict,
            problem="\n".join(problems),
            folder=job.out.name,
            reasons=result.reasons,
            seconds=round(time.perf_counter() - start, 1),
            errors_mm={stage: errors.counted(stage).tolist() for stage in errors.errors_mm} if errors else {},
            tolerance_mm=errors.tolerance_mm if errors else 0.0,
            nodules="; ".join(f"{count} {status}" for status, count in statuses.items()),
        )
        (staging / _RECORD).write_text(json.dumps(asdict(outcome)), "utf-8")
    return outcome
