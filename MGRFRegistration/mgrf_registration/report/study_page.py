"""A study's page: its nodules first, then its scans and how well they are aligned."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from mgrf_registration.base.version import VERSION
from mgrf_registration.chest.scan import Scan
from mgrf_registration.nodules.guidelines import RULES
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.report.page import Markup, bullets, page, table, tag
from mgrf_registration.report.pictures import Windowed
from mgrf_registration.report.sightings import sighting_picture
from mgrf_registration.report.study_curve import growth_curve
from mgrf_registration.study.history import Entry, History
from mgrf_registration.study.linked import LinkedScans
from mgrf_registration.study.notes import history_notes
from mgrf_registration.study.table import change_text, history_rows, status_text, summary_rows, volume_text

_TITLE = "Lung nodule history"
_HEADLINES = {
    Verdict.GOOD: "Good: all the scans are aligned",
    Verdict.CHECK: "Check: look before you rely on these alignments",
    Verdict.FAILED: "Failed in part: NOT all the scans are aligned",
}
_SMALLEST_VIEW_MM = 40.0
_VIEWS_IN_A_ROW = (4, 6)  # the fewest and the most
_BESIDE_THE_CURVE = 3  # scans, at most, for the table to fit there
_UNKNOWN = "not known"


@dataclass(frozen=True, eq=False)
class StudyContent:
    study: LinkedScans
    scans: Sequence[Scan]
    histories: Sequence[History]
    remark: str = ""


def study_page(content: StudyContent, *, identify: bool = False) -> str:
    """The patient's name and ID appear only with `identify`. File paths, which often hold them, never do."""
    study = content.study
    headline = tag("strong", _HEADLINES[study.verdict])
    parts = [
        tag("p", f"Research software, not a medical device. {content.remark}", class_="small"),
        tag("div", headline, bullets(study.reasons), class_=f"verdict {study.verdict}"),
        _nodule_section(content),
        _scan_section(content, identify),
        tag("p", f"MGRFRegistration {VERSION}. Written {datetime.now():%Y-%m-%d %H:%M}.", class_="small"),
    ]
    return page(_TITLE, parts)


def _nodule_section(content: StudyContent) -> Markup:
    heading = tag("h2", "Nodules")
    if not content.histories:
        return tag("section", heading, tag("p", "None were marked. That does not mean that there are none."))
    header, *rows = summary_rows(content.histories)
    method = (
        f"Each nodule is measured on the original scans. {RULES} The latest scan is compared with the first and with "
        "the mean of the earlier ones, and the doubling time is fitted over all. These are flags, not a diagnosis."
    )
    windowed = [Windowed.of(scan.volume) for scan in content.scans]
    details = (_detail(history, windowed) for history in content.histories)
    return tag("section", heading, table(header, rows), tag("p", method, class_="small"), *details)


def _detail(history: History, scans: Sequence[Windowed]) -> Markup:
    figures = [entry.sighting.figures for entry in history.entries]
    width_mm = max(_SMALLEST_VIEW_MM, *(2 * found.long_mm if found else 0 for found in figures))
    views = [
        sighting_picture(entry.sighting, scan, "Axial", width_mm, _caption(entry))
        for entry, scan in zip(history.entries, scans, strict=True)
    ]
    columns = min(max(len(views), _VIEWS_IN_A_ROW[0]), _VIEWS_IN_A_ROW[1])
    header, *rows = history_rows(history)
    sizes, curve = table(header, rows), growth_curve(history) if history.seen else Markup()
    if len(views) <= _BESIDE_THE_CURVE:
        figures_and_curve = tag("div", sizes, curve, class_="row apart")
    else:
        figures_and_curve = tag("div", sizes, tag("div", curve, style="width: 55%"))
    return tag(
        "div",
        tag("h3", f"{history.label}: {status_text(history)}{f', {change_text(history)}' if history.trend else ''}"),
        tag("div", *views, style=f"display: grid; gap: 6px; grid-template-columns: repeat({columns}, 1fr)"),
        figures_and_curve,
        tag(
            "p",
            tag("strong", f"Lung-RADS category {history.lung_rads.text}. "),
            " ".join(history.lung_rads.explanation),
        ),
        bullets(history_notes(history)),
        class_="whole",
    )


def _caption(entry: Entry) -> str:
    return str(entry.date) if entry.sighting.figures else f"{entry.date}, {volume_text(entry)}"


def _scan_section(content: StudyContent, identify: bool) -> Markup:
    study = content.study
    header = ["Date", *(["Patient", "Patient ID"] * identify), "Voxel, mm", "Slices, mm", "Kernel", "Contrast"]
    rows = []
    for scan in content.scans:
        info, spacing = scan.info, scan.volume.upright().grid.spacing
        patient = [(info.patient_name or _UNKNOWN).replace("^", " "), info.patient_id or _UNKNOWN]
        protocol = [
            " \N{MULTIPLICATION SIGN} ".join(f"{mm:.3g}" for mm in spacing[::-1]),
            f"{info.slice_thickness_mm:.3g}" if info.slice_thickness_mm else _UNKNOWN,
            info.kernel or _UNKNOWN,
            {True: "yes", False: "no", None: _UNKNOWN}[info.contrast],
        ]
        rows.append([str(info.scan_date), *(patient * identify), *protocol])
    links = [
        [study.title_of(pair), result.verdict, "{:.2f} and {:.2f}".format(*result.lung_litres)]
        for pair, result in sorted(study.results.items())
    ]
    tables = table(header, rows), table(["Registered", "Verdict", "Lungs, litres"], links)
    return tag("section", tag("h2", "Scans"), *tables, class_="whole")
