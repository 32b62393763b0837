"""The report's sections on the registration: checkerboards, maps and landmark errors."""

import numpy as np

from mgrf_registration.landmarks.errors import LandmarkErrors, statistics_table
from mgrf_registration.pair.maps import MAPS, ReviewMaps
from mgrf_registration.pair.result import Result
from mgrf_registration.report.page import Markup, picture, table, tag
from mgrf_registration.report.pictures import HEAT_COLOURS, Windowed, checkerboards, heat_map, lung_planes

# What each map says, and its colour range; None follows the map's own values.
_MAPS_SHOWN: dict[str, tuple[str, tuple[float, float] | None]] = {
    "baseline-energy": ("How well each place fits the appearance model learned from this lung.", None),
    "agreement": ("The follow-up among the baseline's neighbours. Under about 0.3, the scans disagree.", (0, 1)),
    "confidence": ("Do not rely on the alignment where this is under 0.5.", (0, 1)),
}
_MOST_PAIRS_LISTED = 12


def checkerboard_section(baseline: Windowed, followup: Windowed, result: Result) -> Markup:
    after = "The failed attempt: NOT aligned" if result.verdict == "failed" else "After registration"
    titles = {"before": "Before registration", "after": after}
    stages = [
        tag("div", tag("h3", titles[stage]), _row(*map(picture, planes.values(), planes)), class_="whole")
        for stage, planes in checkerboards(baseline, followup, result).items()
    ]
    reading = (
        "Grey tiles are the baseline and sepia tiles the follow-up. Where the lungs are aligned, vessels and "
        "fissures run on across the tiles' edges. Only the lungs are registered: the chest wall may not match."
    )
    return tag("section", tag("h2", "Checkerboards"), tag("p", reading, class_="small"), *stages, class_="whole")


def map_section(baseline: Windowed, followup: Windowed, result: Result) -> Markup:
    planes, maps = lung_planes(result.baseline_lungs), ReviewMaps(result, baseline.volume, followup.volume)
    gradient = ", ".join(f"rgb({red} {green} {blue})" for red, green, blue in HEAT_COLOURS)
    bar = tag("span", class_="bar", style=f"background: linear-gradient(to right, {gradient})")

    def shown(name: str) -> Markup:
        values, (meaning, limits) = maps.compute(name), _MAPS_SHOWN[name]
        known = values.array[np.isfinite(values.array)]
        low, high = limits or (0, max(0.1, float(np.quantile(known, 0.98))) if known.size else 1)
        pictures = (picture(heat_map(baseline, values, (low, high), points), plane) for plane, points in planes.items())
        legend = tag("p", f"{low:.2g}", bar, tag("span", f"{high:.2g}"), tag("span", meaning), class_="legend small")
        return tag("div", tag("h3", MAPS[name]), _row(*pictures), legend, class_="whole")

    return tag("section", tag("h2", "Energy and confidence"), *map(shown, _MAPS_SHOWN), class_="maps")


def landmark_section(errors: LandmarkErrors | None) -> Markup:
    heading = tag("h2", "Landmark errors")
    if errors is None or not errors.pairs:
        return tag("section", heading, tag("p", "No landmark pairs were given, so the accuracy was not measured."))
    header, *rows = statistics_table(errors.statistics_by_stage())
    counted, stages = errors.flags.count(""), list(errors.errors_mm)
    summary = f"Distances in mm at the {counted} of {len(errors.pairs)} pairs that count."
    parts = [tag("p", f"{summary} The tolerance is {errors.tolerance_mm:.3g} mm."), table(header, rows)]
    worst = np.argsort(-errors.errors_mm[stages[-1]], kind="stable")[:_MOST_PAIRS_LISTED]
    listed = [
        [errors.pairs[n].label, *(f"{errors.errors_mm[s][n]:.2f}".replace("nan", "-") for s in stages), errors.flags[n]]
        for n in worst
    ]
    title = "Each pair" if len(worst) == len(errors.pairs) else f"The {len(worst)} worst pairs (the CSV file has all)"
    parts += [tag("h3", title), table(["Pair", *map(str.capitalize, stages), "Not counted because"], listed)]
    return tag("section", heading, *parts, class_="whole")


def _row(*pictures: Markup) -> Markup:
    return tag("div", *pictures, class_="row")
