"""Writing a study's page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mgrf_registration.api.sources import PathName
from mgrf_registration.api.study import Study
from mgrf_registration.api.study_nodules import Histories
from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.tables import table_bytes
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.report.dictation import dictation
from mgrf_registration.report.document import TEXT_ENDING
from mgrf_registration.report.study_findings import study_findings
from mgrf_registration.report.study_page import StudyContent, study_page
from mgrf_registration.store.report_files import check_report_path, save_report_files
from mgrf_registration.study.linked import LinkedScans
from mgrf_registration.study.links import Pair
from mgrf_registration.study.table import history_spreadsheet


def write_study_report(
    study: Study,
    path: PathName,
    *,
    histories: Histories | None = None,
    changes: Mapping[Pair, FoundChanges] | None = None,
    identify: bool = False,
) -> list[Path]:
    """Write one HTML page, with the findings as text and the nodules as CSV, by the rules of `write_report`."""
    check_report_path(Path(path))
    content = replace(content_of(study, histories or Histories([])), changes=changes or {})
    tables = {TEXT_ENDING: dictation(content.findings).encode()}
    if content.histories:
        tables["-nodules.csv"] = table_bytes(*history_spreadsheet(content.histories))
    return save_report_files(Path(path), study_page(content, identify=identify), tables)


def study_dictation_text(
    study: LinkedScans, *, histories: Histories | None = None, changes: Mapping[Pair, FoundChanges] | None = None
) -> str:
    """The page's findings as plain text. It reads no scan, and never names the patient."""
    return dictation(study_findings(study, histories.nodules if histories else [], changes or {}))


def content_of(study: Study, histories: Histories) -> StudyContent:
    for history in histories.nodules:
        if [entry.date for entry in history.entries] != list(study.dates):
            raise InputError(f"Nodule {history.label} was followed through other scans than this study's.")
    return StudyContent(study, study.scans, histories.nodules)
