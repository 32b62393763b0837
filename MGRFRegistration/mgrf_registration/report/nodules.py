"""The report's section on nodules: a summary, then each nodule on both original scans."""

from collections.abc import Sequence

from mgrf_registration.base.sides import SIDE_TITLES
from mgrf_registration.nodules.guidelines import RULES
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.notes import notes_on
from mgrf_registration.nodules.table import change_texts, figure_texts, summary_table
from mgrf_registration.report.page import Markup, bullets, table, tag
from mgrf_registration.report.pictures import Windowed
from mgrf_registration.report.sightings import sighting_picture

_SMALLEST_VIEW_MM = 40.0


def nodule_section(nodules: Sequence[Nodule], days: float | None, scans: dict[str, Windowed]) -> Markup:
    heading = tag("h2", "Nodules")
    if not nodules:
        return tag("section", heading, tag("p", "None were marked. This software does not search for nodules."))
    header, *rows = summary_table(nodules, days)
    method = f"Each nodule is measured on the original scans. {RULES} These are flags, not a diagnosis."
    details = (_detail(nodule, days, scans) for nodule in nodules)
    return tag("section", heading, table(header, rows), tag("p", method, class_="small"), *details)


def _detail(nodule: Nodule, days: float | None, scans: dict[str, Windowed]) -> Markup:
    figures = [nodule.on(scan).figures for scan in SIDE_TITLES]
    width_mm = max(_SMALLEST_VIEW_MM, *(2 * found.long_mm if found else 0 for found in figures))
    planes = ("Axial", "Sagittal" if any(found and found.plane == "sagittal" for found in figures) else "Coronal")
    views = [
        sighting_picture(nodule.on(scan), scans[scan], plane, width_mm, f"{title.capitalize()}, {plane.lower()}")
        for plane in planes
        for scan, title in SIDE_TITLES.items()
    ]
    first, second = map(figure_texts, figures)
    sizes = table(["", "Baseline", "Follow-up"], ([title, first[title], second[title]] for title in first))
    return tag(
        "div",
        tag("h3", nodule.label),
        tag("div", *views, class_="row"),
        tag("div", sizes, table([], change_texts(nodule, days).items()), class_="row apart"),
        bullets(notes_on(nodule, days)),
        class_="whole",
    )
