"""The report's section on each nodule: its pictures on both original scans, its figures, category and cautions."""

from collections.abc import Sequence

from mgrf_registration.nodules.guidelines import RULES
from mgrf_registration.nodules.lung_rads import READERS_PART
from mgrf_registration.nodules.table import figure_texts
from mgrf_registration.report.findings import Finding, Findings
from mgrf_registration.report.first_screen import anchor_of, category_badge
from mgrf_registration.report.page import Markup, bullets, table, tag
from mgrf_registration.report.pictures import Windowed
from mgrf_registration.report.sightings import sighting_picture

_SMALLEST_VIEW_MM = 40.0


def nodule_section(findings: Findings, scans: Sequence[Windowed]) -> Markup:
    """`scans` are those of the exams."""
    details = [_detail(findings, one, scans) for one in (*findings.nodules, *findings.proposals)]
    if not details:
        return Markup()
    key = "On the original scans. Green is the outline, orange a solid part, and blue the calipers."
    first = tag("div", tag("h2", "Each nodule"), tag("p", key, class_="small"), details[0], class_="whole")
    method = f"The category is a suggestion by size and growth, not a diagnosis. {READERS_PART} {RULES}"
    return tag("section", first, *details[1:], tag("p", method, class_="small"))


def finding_heading(findings: Findings, finding: Finding) -> Markup:
    title = f"{finding.label}{', proposed and not reviewed' * (finding in findings.proposals)}: {finding.place} "
    return tag("h3", title, category_badge(finding.suggestion), id=anchor_of(findings, finding))


def _detail(findings: Findings, finding: Finding, scans: Sequence[Windowed]) -> Markup:
    figures = [one.figures for one in finding.sightings]
    width_mm = max(_SMALLEST_VIEW_MM, *(2 * found.long_mm if found else 0 for found in figures))
    others = sorted({found.plane.capitalize() for found in figures if found} - {"Axial"}) or ["Coronal"]
    names = [exam.name.capitalize() for exam in findings.exams]
    views = [
        sighting_picture(sighting, scan, plane, width_mm, f"{name}, {plane.lower()}")
        for plane in ("Axial", *others)
        for sighting, scan, name in zip(finding.sightings, scans, names, strict=True)
    ]
    columns = [
        {"Image": exam.image_of(sighting) or "-"} | figure_texts(sighting.figures)
        for exam, sighting in zip(findings.exams, finding.sightings, strict=True)
    ]
    sizes = table(["", *names], ([title, *(column[title] for column in columns)] for title in columns[0]))
    words = [
        tag("p", tag("strong", "Change. "), f"{finding.change[0].upper()}{finding.change[1:]}. {finding.origin}"),
        tag("p", tag("strong", "BTS 2015. "), finding.bts) if finding.bts else "",
        tag("p", tag("strong", "Category. "), " ".join(finding.suggestion.explanation)),
        tag("div", tag("strong", "Cautions"), bullets(finding.cautions)) if finding.cautions else "",
    ]
    return tag(
        "div",
        finding_heading(findings, finding),
        tag("div", *views, class_="row"),
        tag("div", sizes, tag("div", *words), class_="row apart"),
        class_="whole",
    )
