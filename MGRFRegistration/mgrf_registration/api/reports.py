"""Writing the report, and its findings as plain text."""

from dataclasses import replace
from pathlib import Path

from mgrf_registration.api.changes import read_changes
from mgrf_registration.api.nodules import FollowedNodules, read_nodules
from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.results import REPORT_HTML, check_holds, read_landmark_errors
from mgrf_registration.api.sources import PathName
from mgrf_registration.formats.folders import write_text
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.pair.result import Result
from mgrf_registration.report.content import ReportContent
from mgrf_registration.report.dictation import dictation
from mgrf_registration.report.document import TEXT_ENDING, report_page, report_tables
from mgrf_registration.report.pair_findings import findings_of
from mgrf_registration.store.index import adding_to, path_in_result
from mgrf_registration.store.report_files import check_report_path, save_report_files

REPORT_TEXT = Path(REPORT_HTML).stem + TEXT_ENDING


def write_report(
    result: RegisteredPair,
    path: PathName,
    *,
    errors: LandmarkErrors | None = None,
    nodules: FollowedNodules | None = None,
    changes: FoundChanges | None = None,
    identify: bool = False,
) -> list[Path]:
    """Write one HTML page, and beside it the findings as text and each table as CSV. Returns the paths, in order.

    The patient's name and ID appear only with `identify`, and file paths never. Only an earlier report's own files
    are replaced: any other file in the way raises WouldOverwrite, and nothing is written.
    """
    check_report_path(Path(path))
    volumes = [scan.volume for scan in result.scans]
    content = replace(report_content(result, nodules, changes), errors=errors)
    findings = findings_of(content)
    page = report_page(content, findings, volumes, identify=identify)
    return save_report_files(Path(path), page, report_tables(content, findings))


def add_report(result: RegisteredPair, folder: PathName, *, identify: bool = False, remark: str = "") -> Path:
    """Write the report into the folder that holds `result`, with the errors, nodules and changes kept there."""
    with adding_to(folder) as staging:
        check_holds(folder, result)
        volumes = [scan.volume for scan in result.scans]
        content = report_content(result, read_nodules(folder), read_changes(folder))
        content = replace(content, errors=read_landmark_errors(folder), remark=remark)
        findings = findings_of(content)
        write_text(staging / REPORT_HTML, report_page(content, findings, volumes, identify=identify))
        write_text(staging / REPORT_TEXT, dictation(findings))
    return path_in_result(Path(folder), REPORT_HTML)


def dictation_text(
    result: Result, *, nodules: FollowedNodules | None = None, changes: FoundChanges | None = None
) -> str:
    """The report's findings as plain text. It reads no scan, and never names the patient."""
    return dictation(findings_of(report_content(result, nodules, changes)))


def report_content(result: Result, nodules: FollowedNodules | None, changes: FoundChanges | None) -> ReportContent:
    """Accepted changes count as nodules. Headers come from the scans if those have been read, else from the result."""
    infos = [result.baseline_info, result.followup_info]
    if isinstance(result, RegisteredPair):
        infos = [record.held.info if record.held else info for record, info in zip(result.records, infos, strict=True)]
    days = next((one.days for one in (nodules, changes) if one and one.days is not None), None)
    content = ReportContent(result, infos, nodules=nodules.nodules if nodules else (), days=days)
    if not changes:
        return content
    return replace(content, nodules=changes.joined_to(content.nodules), changes=changes.with_days(content.interval))
