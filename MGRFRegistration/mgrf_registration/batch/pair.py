"""All the work on one pair, and the record that shows it finished."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mgrf_registration.api.changes import find_changes, read_changes
from mgrf_registration.api.evaluation import evaluate
from mgrf_registration.api.job import run_job
from mgrf_registration.api.nodules import FollowedNodules, follow_nodules, read_nodules
from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.reports import add_report, report_content
from mgrf_registration.api.results import add_to_result, read_result
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.batch.advice import problem_of
from mgrf_registration.batch.case_findings import CaseFindings, case_findings
from mgrf_registration.batch.outcome import Outcome, RowStatus
from mgrf_registration.batch.task import Task
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.report.pair_findings import findings_of
from mgrf_registration.store.index import adding_to, files_of_result, read_index
from mgrf_registration.store.json_values import from_json, to_json

_RECORD = "batch-pair.json"


@dataclass(frozen=True, eq=False)
class _ReadersWork:
    """What a folder holds before its pair is redone. Its nodules, corrections and decisions pass to the new result."""

    fingerprints: list[str]
    nodules: FollowedNodules | None = None
    changes: FoundChanges | None = None


def recorded_pair(task: Task) -> Outcome | None:
    """The outcome of a whole result of the same inputs and settings. Refuses a folder that must be left alone."""
    folder = task.job.out
    if not (files := files_of_result(folder)):
        return None
    made_from = read_index(folder).get("batch_signature")
    if made_from is None:  # perhaps a reader's correction
        raise InputError(f"{folder} holds a result that no batch made. Move it to redo the pair.")
    if made_from != task.signature() or _RECORD not in files or not all((folder / name).exists() for name in files):
        return None
    with suppress(ValueError, TypeError, AttributeError):
        return from_json(Outcome, json.loads((folder / _RECORD).read_text("utf-8")))
    return None


def process_pair(task: Task) -> Outcome:
    start, folder = time.perf_counter(), task.job.out
    before = _readers_work(folder)
    result = run_job(task.job, notes={"batch_signature": task.signature()})
    if before.fingerprints != [record.fingerprint for record in result.records]:
        before = _ReadersWork([])
    outcome = Outcome(task.id, RowStatus(result.verdict), folder=folder.name, reasons=result.reasons)
    steps = {
        "Landmarks": task.landmarks and _with_errors,
        "Nodules": _with_nodules if task.nodules else before.nodules and _with_earlier_nodules,
        "Changes": (task.changes or before.changes) and _with_changes,
    }
    problems = []
    for title, step in steps.items():
        try:
            outcome = step(outcome, task, result, before) if callable(step) else outcome
        except InputError as error:  # a bad point file costs the pair that part alone
            problems.append(f"{title}: {problem_of(error)}")
    if task.report:
        add_report(result, folder)
    outcome = replace(outcome, problem="\n".join(problems), findings=findings_of_pair(folder, result))
    outcome = replace(outcome, seconds=round(time.perf_counter() - start, 1))
    with adding_to(folder) as staging:
        (staging / _RECORD).write_text(json.dumps(to_json(outcome)), "utf-8")
    return outcome


def findings_of_pair(folder: Path, result: RegisteredPair | None = None) -> CaseFindings:
    content = report_content(result or read_result(folder), read_nodules(folder), read_changes(folder))
    return case_findings(folder, findings_of(content))


def _readers_work(folder: Path) -> _ReadersWork:
    with suppress(InputError, KeyError):  # there is no result yet, or it is damaged
        index = read_index(folder)
        return _ReadersWork([index[side]["fingerprint"] for side in SIDES], read_nodules(folder), read_changes(folder))
    return _ReadersWork([])


def _with_errors(outcome: Outcome, task: Task, result: RegisteredPair, before: _ReadersWork) -> Outcome:
    assert task.landmarks
    errors = evaluate(result, *task.landmarks, convention=task.job.convention, pair_by=task.job.pair_by)
    add_to_result(result, task.job.out, errors=errors)
    by_stage = {stage: errors.counted(stage).tolist() for stage in errors.errors_mm}
    return replace(outcome, errors_mm=by_stage, tolerance_mm=errors.tolerance_mm)


def _with_nodules(outcome: Outcome, task: Task, result: RegisteredPair, before: _ReadersWork) -> Outcome:
    assert task.nodules
    found = follow_nodules(result, task.nodules, days=task.days, convention=task.job.convention)
    add_to_result(result, task.job.out, nodules=found.with_corrections_of(before.nodules))
    return outcome


def _with_earlier_nodules(outcome: Outcome, task: Task, result: RegisteredPair, before: _ReadersWork) -> Outcome:
    """Those that a reader marked in the folder, though the manifest lists none."""
    assert before.nodules
    tracker = NoduleTracker.of(result, *result.scans)
    found = replace(before.nodules, nodules=list(map(tracker.sought_again, before.nodules.nodules)))
    add_to_result(result, task.job.out, nodules=found)
    return outcome


def _with_changes(outcome: Outcome, task: Task, result: RegisteredPair, before: _ReadersWork) -> Outcome:
    folder = task.job.out
    add_to_result(result, folder, changes=find_changes(result, days=task.days).with_decisions_of(before.changes))
    if before.nodules and (nodules := read_nodules(folder)):  # with those that were accepted
        add_to_result(result, folder, nodules=nodules.with_corrections_of(before.nodules))
    return outcome
