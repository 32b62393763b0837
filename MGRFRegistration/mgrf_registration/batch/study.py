"""All the work on a manifest's row that lists a study, and the record that shows it finished."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mgrf_registration.api.reports import add_report
from mgrf_registration.api.study_folders import read_histories, read_study, read_study_changes
from mgrf_registration.api.study_job import run_study_job
from mgrf_registration.base.errors import InputError
from mgrf_registration.batch.case_findings import CaseFindings, case_findings
from mgrf_registration.batch.outcome import Outcome, RowStatus
from mgrf_registration.batch.task import Task
from mgrf_registration.formats.folders import write_text
from mgrf_registration.report.study_findings import study_findings
from mgrf_registration.store.index import reading
from mgrf_registration.store.json_values import from_json, to_json
from mgrf_registration.store.study_files import STUDY_JSON

_RECORD = "batch-study.json"
_MARK = "made_by_batch"  # in study.json, for a batch that was stopped before it wrote its record


def recorded_study(task: Task) -> Outcome | None:
    """As `recorded_pair`."""
    folder = task.job.out
    if not (folder / STUDY_JSON).exists():
        return None
    if not (folder / _RECORD).exists():
        with reading(f"The study in {folder}"):
            if _MARK in json.loads((folder / STUDY_JSON).read_text("utf-8-sig")):
                return None
        raise InputError(f"{folder} holds a study that no batch made. Move it to redo the study.")
    with suppress(ValueError, TypeError, LookupError, AttributeError):
        record = json.loads((folder / _RECORD).read_text("utf-8"))
        if record["signature"] == task.signature():
            return from_json(Outcome, record["outcome"])
    return None


def process_study(task: Task) -> Outcome:
    assert task.study
    start, folder = time.perf_counter(), task.job.out
    job = replace(task.study, changes=task.changes, other_inputs=task.job.other_inputs)
    done = run_study_job(job, notes={_MARK: True})
    study, refusals = done.study, list(done.study.refusals.values())
    for pair, path in done.folders.items() if task.report else ():
        add_report(study.pair(*pair), path)
    reasons = [reason for reason in study.reasons if reason not in refusals]
    outcome = Outcome(task.id, RowStatus(study.verdict), "\n".join(refusals), folder.name, reasons)
    outcome = replace(outcome, findings=findings_of_study(folder), seconds=round(time.perf_counter() - start, 1))
    write_text(folder / _RECORD, json.dumps({"signature": task.signature(), "outcome": to_json(outcome)}))
    return outcome


def findings_of_study(folder: Path) -> CaseFindings:
    findings = study_findings(read_study(folder), read_histories(folder).nodules, read_study_changes(folder))
    return case_findings(folder, findings)
