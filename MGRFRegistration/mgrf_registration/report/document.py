"""The report's sections in order, and the tables that go with it."""

from collections.abc import Sequence
from datetime import datetime

from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from mgrf_registration.base.version import VERSION
from mgrf_registration.formats.tables import table_bytes
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.table import spreadsheet, spreadsheet_of
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import METRICS
from mgrf_registration.report.alignment import checkerboard_section, landmark_section, map_section
from mgrf_registration.report.content import ReportContent
from mgrf_registration.report.dictation import dictation
from mgrf_registration.report.findings import Findings
from mgrf_registration.report.first_screen import dictation_block, first_screen
from mgrf_registration.report.nodules import nodule_section
from mgrf_registration.report.page import Markup, page, table, tag
from mgrf_registration.report.pictures import Windowed
from mgrf_registration.report.scans import scan_table

TITLE = "Lung registration report"
TABLE_ENDINGS = TEXT_ENDING, _NODULES, _CHANGES, _LANDMARKS = (
    "-findings.txt",
    "-nodules.csv",
    "-changes.csv",
    "-landmarks.csv",
)


def report_page(content: ReportContent, findings: Findings, volumes: Sequence[Volume], *, identify: bool) -> str:
    """`volumes` are the baseline and the follow-up.

    The patient's name and ID appear only with `identify`. File paths, which often hold them, never do.
    """
    result, sides = content.result, content.sides_in_time_order
    scans = dict(zip(SIDES, map(Windowed.of, volumes), strict=True))
    baseline, followup = scans.values()
    protocols = scan_table(findings.exams, [scans[s].volume for s in sides], [SIDE_TITLES[s] for s in sides], identify)
    parts = [
        *first_screen(findings, identify=identify),
        tag("section", tag("h2", "Scans"), protocols, class_="whole"),
        dictation_block(findings),
        nodule_section(findings, [scans[side] for side in sides]),
        checkerboard_section(baseline, followup, result),
        landmark_section(content.errors),
        map_section(baseline, followup, result),
        _settings_section(result),
    ]
    return page(TITLE, parts)


def report_tables(content: ReportContent, findings: Findings) -> dict[str, bytes]:
    """The plain text, and a CSV file for each table that has rows, by the ending of its name."""
    tables = {TEXT_ENDING: dictation(findings).encode()}
    if content.nodules:
        tables[_NODULES] = table_bytes(*spreadsheet(content.nodules, content.interval))
    if content.changes and content.changes.proposals:
        tables[_CHANGES] = table_bytes(*spreadsheet_of(content.changes.records()))
    if content.errors and content.errors.pairs:
        tables[_LANDMARKS] = table_bytes(*content.errors.table())
    return tables


def _settings_section(result: Result) -> Markup:
    rows = [
        ["Last stage", result.settings.stage],
        ["Measure", f"{result.settings.metric}: {METRICS[result.settings.metric]}"],
        ["Model", f"{len(result.model.neighbours)} of {len(result.model.candidates)} candidate neighbour pairs kept"],
        [
            "Signals",
            ", ".join(f"{name.replace('_', ' ')} {value:.3g}" for name, value in result.quality.signals.items()),
        ],
        ["Software", f"MGRFRegistration {VERSION}"],
        ["Written", f"{datetime.now():%Y-%m-%d %H:%M}"],
    ]
    return tag("section", tag("h2", "Settings"), table([], rows), class_="whole")
