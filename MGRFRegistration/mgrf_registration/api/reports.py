"""Writing the report."""

from dataclasses import replace
from pathlib import Path

from mgrf_registration.api.nodules import FollowedNodules, read_nodules
from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.results import REPORT_HTML, check_holds, read_landmark_errors
from mgrf_registration.api.sources import PathName
from mgrf_registration.formats.folders import write_text
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.report.content import ReportContent
from mgrf_registration.report.document import report_page, report_tables
from mgrf_registration.store.index import adding_to, path_in_result
from mgrf_registration.store.report_files import check_report_path, save_report_files


def write_report(
    result: RegisteredPair,
    path: PathName,
    *,
    errors: LandmarkErrors | None = None,
    nodules: FollowedNodules | None = None,
    identify: bool = False,
) -> list[Path]:
    """Write one HTML page, and beside it a CSV file for each table that has rows. Returns the page's path, then theirs.

    The patient's name and ID appear only with `identify`, and file paths never. Only an earlier report's own files
    are replaced: any other file in the way raises WouldOverwrite, and nothing is written.
    """
    check_report_path(Path(path))
    content = _content(result, errors, nodules)
    return save_report_files(Path(path), report_page(content, identify=identify), report_tables(content))


def add_report(result: RegisteredPair, folder: PathName, *, identify: bool = False, remark: str = "") -> Path:
    """Write the report into the folder that holds `result`, with the landmark errors and nodules kept there."""
    with adding_to(folder) as staging:
        check_holds(folder, result)
        content = replace(_content(result, read_landmark_errors(folder), read_nodules(folder)), remark=remark)
        write_text(staging / REPORT_HTML, report_page(content, identify=identify))
    return path_in_result(Path(folder), REPORT_HTML)


def _content(result: RegisteredPair, errors: LandmarkErrors | None, nodules: FollowedNodules | None) -> ReportContent:
    content = ReportContent(result, *result.scans, errors)
    return replace(content, nodules=nodules.nodules, days=nodules.days) if nodules else content
