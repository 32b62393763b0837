"""The report's sections in order, and the tables that go with it."""

from datetime import datetime

from mgrf_registration.base.version import VERSION
from mgrf_registration.formats.tables import table_bytes
from mgrf_registration.nodules.table import spreadsheet
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import METRICS
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.report.alignment import checkerboard_section, landmark_section, map_section
from mgrf_registration.report.content import ReportContent
from mgrf_registration.report.nodules import nodule_section
from mgrf_registration.report.page import Markup, bullets, page, table, tag
from mgrf_registration.report.pictures import Windowed
from mgrf_registration.report.scans import scan_section

TITLE = "Lung registration report"
TABLE_ENDINGS = _NODULES, _LANDMARKS = "-nodules.csv", "-landmarks.csv"
_HEADLINES = {
    Verdict.GOOD: "Good: the lungs are aligned",
    Verdict.CHECK: "Check: look before you rely on this alignment",
    Verdict.FAILED: "Failed: the scans are NOT aligned",
}


def report_page(content: ReportContent, *, identify: bool = False) -> str:
    """The patient's name and ID appear only with `identify`. File paths, which often hold them, never do."""
    result = content.result
    baseline, followup = Windowed.of(content.baseline.volume), Windowed.of(content.followup.volume)
    headline = tag("strong", _HEADLINES[result.verdict])
    parts = [
        tag("p", f"Research software, not a medical device. {content.remark}", class_="small"),
        tag("div", headline, bullets(result.reasons), class_=f"verdict {result.verdict}"),
        scan_section(content, identify),
        checkerboard_section(baseline, followup, result),
        nodule_section(content.nodules, content.interval, {"baseline": baseline, "followup": followup}),
        landmark_section(content.errors),
        map_section(baseline, followup, result),
        _settings_section(result),
    ]
    return page(TITLE, parts)


def report_tables(content: ReportContent) -> dict[str, bytes]:
    """A CSV file for each table that has rows, by the ending of its name."""
    tables = {}
    if content.nodules:
        tables[_NODULES] = table_bytes(*spreadsheet(content.nodules, content.interval))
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
