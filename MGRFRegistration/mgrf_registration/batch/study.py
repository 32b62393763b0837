"""All the work on a manifest's row that lists a study, and the record that shows it finished."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mgrf_registration.api.changes import find_changes, read_changes
from mgrf_registration.api.reports import add_report
from mgrf_registration.api.results import add_to_result
from mgrf_registration.api.study_folders import read_histories, read_study
from mgrf_registration.api.study_job import run_study_job
from mgrf_registration.base.errors import InputError
from mgrf_registration.batch.advice import problem_of
from mgrf_registration.batch.case_findings import CaseFindings, case_findings
from mgrf_registration.batch.outcome import Outcome, Status
from mgrf_registration.batch.task import STUDY_RECORD, Task
from mgrf_registration.formats.folders import write_text
from mgrf_registration.report.study_findings import study_findings
from mgrf_registration.store.json_values import from_json, to_json
from mgrf_registration.store.study_files import STUDY_JSON, load_study


def recorded_study(task: Task) -> Outcome | None:
    """As `recorded_pair`."""
    folder = task.job.out
    if not (folder / STUDY_JSON).exists():
        return None
    if not (folder / STUDY_RECORD).exists():
        raise InputError(f"{folder} holds a study that no batch made. Move it to redo the study.")
    with suppress(ValueError, TypeError, LookupError, AttributeError):
        record = json.loads((folder / STUDY_RECORD).read_text("utf-8"))
        if record["signature"] == task.signature():
            return from_json(Outcome, record["outcome"])
    return None


def process_study(task: Task) -> Outcome:
    assert task.study
    start, folder = time.perf_counter(), task.job.out
    if (folder / STUDY_RECORD).exists():
        write_text(folder / STUDY_RECORD, "{}")
    done = run_study_job(replace(task.study, other_inputs=task.job.other_inputs))
    write_text(folder / STUDY_RECORD, "{}")  # a batch made it, and has not finished it
    study, problems = done.study, []
    for pair, path in done.folders.items():
        result = study.pair(*pair)
        try:
            if task.changes and result.verdict != "failed":
                add_to_result(result, path, changes=find_changes(result))
        except InputError as error:
            problems.append(f"Changes: {problem_of(error)}")
        if task.report:
            add_report(result, path)
    problem = "\n".join(dict.fromkeys([*study.refusals.values(), *problems]))
    reasons = [reason for reason in study.reasons if reason not in study.refusals.values()]  # those may hold paths
    outcome = Outcome(task.id, Status(study.verdict), problem, folder.name, reasons)
    outcome = replace(outcome, findings=findings_of_study(folder), seconds=round(time.perf_counter() - start, 1))
    write_text(folder / STUDY_RECORD, json.dumps({"signature": task.signature(), "outcome": to_json(outcome)}))
    return outcome


def findings_of_study(folder: Path) -> CaseFindings:
    study, stored = read_study(folder), load_study(folder)
    assert stored
    changes = {pair: found for pair, path in stored.folders.items() if (found := read_changes(path))}
    return case_findings(folder, study_findings(study, read_histories(folder).nodules, changes))
