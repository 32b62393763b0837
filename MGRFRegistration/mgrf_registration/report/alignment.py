"""The report's sections on the registration: checkerboards, maps and landmark errors."""

import numpy as np

from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.landmarks.errors import LandmarkErrors, statistics_table
from mgrf_registration.pair.map_styles import MAP_STYLES, MapStyle
from mgrf_registration.pair.maps import ReviewMaps
from mgrf_registration.pair.result import Result
from mgrf_registration.report.page import Markup, picture, table, tag
from mgrf_registration.report.pictures import (
    STAGES_SHOWN,
    Windowed,
    checkerboard_title,
    checkerboards,
    heat_map,
    lung_planes,
)

_MAPS_SHOWN = ("agreement", "confidence", "baseline-energy")
_MOST_PAIRS_LISTED = 12


def checkerboard_section(baseline: Windowed, followup: Windowed, result: Result) -> Markup:
    stages = []
    for stage in STAGES_SHOWN:
        planes = checkerboards(baseline, followup, result, stage)
        pictures = _row(*map(picture, planes.values(), planes))
        stages.append(tag("div", tag("h3", checkerboard_title(result, stage)), pictures, class_="whole"))
    reading = (
        "Grey tiles are the baseline and sepia tiles the follow-up. Where the lungs are aligned, vessels and "
        "fissures run on across the tiles' edges. Only the lungs are registered: the chest wall may not match. "
        f"The registered follow-up is warped. {WARPED_CAUTION}"
    )
    facts = [
        *result.reasons,
        "The lungs hold {:.2f} litres at baseline and {:.2f} at follow-up.".format(*result.lung_litres),
    ]
    verdict = tag("p", tag("strong", f"Verdict: {result.verdict}. "), " ".join(facts))
    return tag("section", tag("h2", "Alignment"), verdict, tag("p", reading, class_="small"), *stages, class_="whole")


def map_section(baseline: Windowed, followup: Windowed, result: Result) -> Markup:
    planes, maps = lung_planes(result.baseline_lungs), ReviewMaps(result, baseline.volume, followup.volume)

    def shown(name: str) -> Markup:
        values, style = maps.compute(name), MAP_STYLES[name]
        pictures = (picture(heat_map(baseline, values, style, points), plane) for plane, points in planes.items())
        meaning = tag("p", style.meaning, class_="small")
        return tag("div", tag("h3", style.title), _row(*pictures), _legend(style), meaning, class_="whole")

    return tag("section", tag("h2", "Energy and confidence"), *map(shown, _MAPS_SHOWN), class_="maps")


def landmark_section(errors: LandmarkErrors | None) -> Markup:
    heading = tag("h2", "Landmark errors")
    if errors is None or not errors.pairs:
        return tag("section", heading, tag("p", "No landmark pairs were given, so the accuracy was not measured."))
    header, *rows = statistics_table(errors.statistics_by_stage())
    counted, stages = errors.flags.count(None), list(errors.errors_mm)
    summary = f"Distances in mm at the {counted} of {len(errors.pairs)} pairs that count."
    parts = [tag("p", f"{summary} The tolerance is {errors.tolerance_mm:.3g} mm."), table(header, rows)]
    worst = np.argsort(-errors.errors_mm[stages[-1]], kind="stable")[:_MOST_PAIRS_LISTED]
    listed = [
        [
            errors.pairs[n].label,
            *(f"{errors.errors_mm[s][n]:.2f}".replace("nan", "-") for s in stages),
            errors.flags[n] or "",
        ]
        for n in worst
    ]
    title = "Each pair" if len(worst) == len(errors.pairs) else f"The {len(worst)} worst pairs (the CSV file has all)"
    parts += [tag("h3", title), table(["Pair", *map(str.capitalize, stages), "Not counted because"], listed)]
    return tag("section", heading, *parts, class_="whole")


def _row(*pictures: Markup) -> Markup:
    return tag("div", *pictures, class_="row")


def _legend(style: MapStyle) -> Markup:
    stops = ", ".join(f"rgb({red} {green} {blue} / {alpha / 255:.2f})" for red, green, blue, alpha in style.colours)
    bar = tag("span", class_="bar", style=f"background: linear-gradient(to right, {stops}), #333")
    low, high = (tag("span", f"{limit:g} ({end})") for limit, end in zip(style.limits, style.ends, strict=True))
    return tag("p", tag("strong", style.legend), low, bar, high, class_="legend small")
