"""One row of a manifest, a pair or a study: whether it is done already, and doing it."""

import warnings
from dataclasses import replace

from mgrf_registration.base.errors import InputError, Notice, SeriesNeeded
from mgrf_registration.batch.advice import problem_of
from mgrf_registration.batch.case_findings import CaseFindings, digests_in
from mgrf_registration.batch.outcome import Outcome, RowStatus
from mgrf_registration.batch.pair import findings_of_pair, process_pair, recorded_pair
from mgrf_registration.batch.study import findings_of_study, process_study, recorded_study
from mgrf_registration.batch.task import Task


def earlier_outcome(task: Task) -> Outcome | None:
    """The outcome if no work is needed. Its findings take in what a reader has corrected or decided since."""
    if task.problem:
        return Outcome(task.id, RowStatus.REFUSED, task.problem)
    try:
        outcome = recorded_study(task) if task.study else recorded_pair(task)
    except InputError as error:
        return Outcome(task.id, RowStatus.REFUSED, str(error))
    if outcome and outcome.findings.made_from != digests_in(task.job.out):
        try:
            outcome = replace(outcome, findings=(findings_of_study if task.study else findings_of_pair)(task.job.out))
        except InputError as error:
            outcome = replace(outcome, findings=CaseFindings(), problem=f"{outcome.problem}\n{error}".strip())
    return outcome and replace(outcome, resumed=True)


def process_case(task: Task) -> Outcome:
    """Never raises: whatever goes wrong is in the outcome."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = process_study(task) if task.study else process_pair(task)
        except Exception as error:
            status = RowStatus.REFUSED if isinstance(error, InputError) else RowStatus.ERROR
            choices = error.choices if isinstance(error, SeriesNeeded) else []
            outcome = Outcome(task.id, status, problem_of(error), details=choices)
    notices = [str(warning.message) for warning in caught if warning.category is Notice]
    return replace(outcome, details=outcome.details + list(dict.fromkeys(notices)))
