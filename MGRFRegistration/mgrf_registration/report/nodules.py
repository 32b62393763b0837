"""The report's section on each nodule: its pictures on both original scans, its figures, category and cautions."""

from collections.abc import Sequence

from mgrf_registration.nodules.guidelines import RULES, Bts
from mgrf_registration.nodules.table import figure_texts
from mgrf_registration.report.findings import Finding, Findings, Origin
from mgrf_registration.report.first_screen import anchor_of, category_badge
from mgrf_registration.report.page import Markup, bullets, table, tag
from mgrf_registration.report.pictures import Windowed
from mgrf_registration.report.sightings import sighting_picture
from mgrf_registration.report.study_curve import growth_curve
from mgrf_registration.study.table import history_rows

_SMALLEST_VIEW_MM = 40.0
_MOST_IN_A_ROW = 6


def nodule_section(findings: Findings, scans: Sequence[Windowed]) -> Markup:
    """`scans` are those of the exams."""
    by_name = {exam.name: scan for exam, scan in zip(findings.exams, scans, strict=True)}
    details = [
        _detail(findings, one, [by_name[exam.name] for exam in one.exams])
        for one in (*findings.nodules, *findings.proposals)
    ]
    if not details:
        return Markup()
    key = "On the original scans. Green is the outline, orange a solid part, and blue the calipers."
    method = f"{RULES} These are flags, not a diagnosis."
    if any(one.history for one in findings.nodules):
        method += " The latest scan is compared with the first, and with the mean of the earlier ones."
    first = tag(
        "div", tag("h2", "Each nodule"), tag("p", f"{key} {method}", class_="small"), details[0], class_="whole"
    )
    return tag("section", first, *details[1:], class_="details")


def _detail(findings: Findings, finding: Finding, scans: Sequence[Windowed]) -> Markup:
    title = f"{finding.label}{', proposed and not reviewed' * (finding.origin is Origin.OPEN)}: {finding.place} "
    heading = tag("h3", title, category_badge(finding), id=anchor_of(findings, finding))
    words = [
        tag("p", tag("strong", "Change. "), f"{finding.change[0].upper()}{finding.change[1:]}. {finding.origin_text}"),
        _bts(finding),
        tag("p", tag("strong", "Category. "), " ".join(finding.suggestion.explanation)),
        tag("div", tag("strong", "Cautions"), bullets(finding.cautions)) if finding.cautions else "",
    ]
    sizes, history = _sizes(finding), finding.history
    if history and history.seen:
        below = [sizes, tag("div", growth_curve(history), tag("div", *words), class_="row apart")]
    else:
        below = [tag("div", sizes, tag("div", *words), class_="beside")]
    return tag("div", heading, _pictures(finding, scans), *below, class_="whole")


def _bts(finding: Finding) -> Markup:
    """What is ours in the flag is said to be."""
    if not (flag := finding.record["bts"]):
        return Markup()
    words = f"{flag.capitalize()}."
    if flag == Bts.NOT_MEASURABLE:
        words = "Its threshold for growth is met, but within the uncertainty that this software estimates."
    elif finding.history and finding.record["doubling_days"]:
        words += " The fit of the doubling time is this software's."
    return tag("p", tag("strong", "BTS 2015. "), words)


def _pictures(finding: Finding, scans: Sequence[Windowed]) -> Markup:
    """At one scale: the axial plane, and any other in which calipers lie. A pair always gets two planes."""
    figures = [one.figures for one in finding.sightings]
    width_mm = max(_SMALLEST_VIEW_MM, *(2 * found.long_mm if found else 0 for found in figures))
    others = sorted({found.plane.capitalize() for found in figures if found} - {"Axial"})
    views = [
        sighting_picture(sighting, scan, plane, width_mm, f"{exam.name.capitalize()}, {plane.lower()}")
        for plane in ("Axial", *(others or ["Coronal"] * (len(scans) == 2)))
        for sighting, scan, exam in zip(finding.sightings, scans, finding.exams, strict=True)
    ]
    columns = min(len(scans), _MOST_IN_A_ROW) if len(scans) > 2 else 4
    style = f"grid-template-columns: repeat({columns}, 1fr); max-width: {25 * columns}%"
    return tag("div", *views, class_="views", style=style)


def _sizes(finding: Finding) -> Markup:
    steps = history_rows(finding.history)[1:] if finding.history else []
    columns = [figure_texts(sighting.figures) for sighting in finding.sightings]
    rows = [[title, *(column[title] for column in columns)] for title in columns[0]]
    images = [exam.image_of(sighting) for exam, sighting in zip(finding.exams, finding.sightings, strict=True)]
    if any(images):
        rows.insert(0, ["Image", *(image or "-" for image in images)])
    rows += [row for row in steps if row[0] not in columns[0]]
    rows.insert(0, ["", *(exam.name.capitalize() for exam in finding.exams)])
    starts = range(1, len(rows[0]), _MOST_IN_A_ROW)
    parts = ([[row[0], *row[start : start + _MOST_IN_A_ROW]] for row in rows] for start in starts)
    return tag("div", *(table(header, body) for header, *body in parts))
