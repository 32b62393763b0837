"""What the report holds, in which order, and its files."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mgrf_registration.base.version import VERSION
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.folders import write_text
from mgrf_registration.formats.tables import write_table
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.nodules.nodule import Nodule, days_between
from mgrf_registration.nodules.table import spreadsheet
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import METRICS
from mgrf_registration.report.alignment import checkerboard_section, landmark_section, map_section
from mgrf_registration.report.nodules import nodule_section
from mgrf_registration.report.page import Markup, bullets, page, table, tag
from mgrf_registration.report.pictures import Windowed

REPORT_HTML = "report.html"
_HEADLINES = {
    "good": "Good: the lungs are aligned",
    "check": "Check: look before you rely on this alignment",
    "failed": "Failed: the scans are NOT aligned",
}
_UNKNOWN = "not known"


@dataclass(frozen=True, eq=False)
class ReportContent:
    result: Result
    baseline: Scan
    followup: Scan
    errors: LandmarkErrors | None = None
    nodules: Sequence[Nodule] = ()
    days: float | None = None  # by default from the scans' dates
    remark: str = ""

    @property
    def interval(self) -> float | None:
        return days_between(self.baseline.info, self.followup.info) if self.days is None else self.days


def write_report(path: Path, content: ReportContent, *, identify: bool = False) -> None:
    """The patient's name and ID appear only with `identify`. File paths, which often hold them, never do."""
    result = content.result
    baseline, followup = Windowed.of(content.baseline.volume), Windowed.of(content.followup.volume)
    days = content.interval
    headline = tag("strong", _HEADLINES[result.verdict])
    parts = [
        tag("p", f"Research software, not a medical device. {content.remark}", class_="small"),
        tag("div", headline, bullets(result.reasons), class_=f"verdict {result.verdict}"),
        _scan_table(content, days, identify),
        checkerboard_section(baseline, followup, result),
        nodule_section(content.nodules, days, {"baseline": baseline, "followup": followup}),
        landmark_section(content.errors),
        map_section(baseline, followup, result),
        _settings_section(result),
    ]
    write_text(path, page("Lung registration report", parts))


def export_report(path: Path, content: ReportContent, *, identify: bool = False) -> list[Path]:
    """The page, and beside it a CSV file for each table that has rows."""
    write_report(path, content, identify=identify)
    written = [path]
    if content.nodules:
        written.append(path.with_name(f"{path.stem}-nodules.csv"))
        write_table(written[-1], *spreadsheet(content.nodules, content.interval))
    if content.errors and content.errors.pairs:
        written.append(path.with_name(f"{path.stem}-landmarks.csv"))
        write_table(written[-1], *content.errors.table())
    return written


def _scan_table(content: ReportContent, days: float | None, identify: bool) -> Markup:
    infos = (content.baseline.info, content.followup.info)
    grids = [scan.volume.upright().grid for scan in (content.baseline, content.followup)]
    lungs = (content.result.baseline_lungs, content.result.followup_lungs)
    rows = [
        ["Patient", *((info.patient_name or _UNKNOWN).replace("^", " ") for info in infos)],
        ["Patient ID", *(info.patient_id or _UNKNOWN for info in infos)],
    ] * identify
    dates = [str(info.scan_date or _UNKNOWN) for info in infos]
    if days is not None:
        dates[1] += f" ({abs(days):g} days {'EARLIER' if days < 0 else 'later'})"
    rows += [
        ["Date", *dates],
        ["Voxel, mm", *(" \N{MULTIPLICATION SIGN} ".join(f"{mm:.3g}" for mm in grid.spacing[::-1]) for grid in grids)],
        ["Lungs, litres", *(f"{mask.array.sum() * mask.grid.voxel_mm3 / 1e6:.2f}" for mask in lungs)],
    ]
    return table(["", "Baseline", "Follow-up"], rows)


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
