"""A nodule's volume over time, as inline SVG."""

import math

from mgrf_registration.nodules.growth import uncertainty_percent
from mgrf_registration.report.page import Markup, tag
from mgrf_registration.study.history import History
from mgrf_registration.study.table import volume_text

_WIDTH, _HEIGHT = 460, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 424, 26, 214  # of the plot
_INK, _FAINT, _POINT, _FIT, _BAND = "#4b535c", "#e1e5e9", "#0b5cad", "#cf222e", "#e3eefa"
_DATE_WIDTH = 68
_FIT_STEPS = 24


def growth_curve(history: History) -> Markup:
    """The volume axis starts at 0, so that the noise of an unchanged nodule does not look like growth."""
    entries, trend = history.entries, history.trend
    days = [history.days(0, scan) for scan in range(len(entries))]
    volumes = {scan: one.sighting.figures.volume_mm3 for scan, one in enumerate(entries) if one.sighting.figures}
    band = _unchanged_band(history)
    step = _round_step(max(*volumes.values(), *band, 1) / 4)
    steps = math.ceil(1.04 * max(*volumes.values(), *band, 1) / step)

    def x(day: float) -> float:
        return _LEFT + 14 + (_RIGHT - _LEFT - 14) * day / days[-1]

    def y(mm3: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * mm3 / (steps * step)

    parts, captions = [_text("mm³", _LEFT - 6, _TOP - 12, "end")], []
    if band:
        left = x(days[history.compared[0]])
        parts.append(
            _shape("rect", x=left, y=y(band[1]), width=_RIGHT - left, height=y(band[0]) - y(band[1]), fill=_BAND)
        )
        captions.append("Blue band: no measurable change from the first volume.")
    for mm3 in (number * step for number in range(steps + 1)):
        parts.append(_shape("line", x1=_LEFT, x2=_RIGHT, y1=y(mm3), y2=y(mm3), stroke=_FAINT if mm3 else _INK))
        parts.append(_text(f"{mm3:.0f}", _LEFT - 6, y(mm3) + 4, "end"))
    if trend and trend.fit:
        start, span = (trend.since - entries[0].date).days, (trend.until - trend.since).days
        after = (span * number / _FIT_STEPS for number in range(_FIT_STEPS + 1))
        path = " ".join(f"{x(start + day):.1f},{y(trend.fit.mm3_after(day)):.1f}" for day in after)
        parts.append(_shape("polyline", points=path, fill="none", stroke=_FIT, stroke_width=1.5))
        captions.append(f"Red: the fit, which doubles in {trend.fit.doubling_days:.0f} days.")
    labelled = -math.inf
    for scan, entry in enumerate(entries):
        at = x(days[scan])
        parts.append(_shape("line", x1=at, x2=at, y1=_BOTTOM, y2=_BOTTOM + 5, stroke=_INK))
        if scan == len(entries) - 1 or min(at - labelled, _RIGHT - at) >= _DATE_WIDTH:
            parts.append(_text(str(entry.date), at, _BOTTOM + 19))
            labelled = at
        if scan in volumes or entry.is_absent:
            fill = _POINT if entry.comparable else "#fff"
            parts.append(_shape("circle", cx=at, cy=y(volumes.get(scan, 0)), r=4, fill=fill, stroke=_POINT))
        parts.append(_text(volume_text(entry), at, y(volumes.get(scan, 0)) - 9))
    title = f"Volume of {history.label} over time"
    svg = tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title, font_size="11")
    return tag("figure", svg, tag("figcaption", " ".join(captions)))


def _unchanged_band(history: History) -> list[float]:
    """The lowest and the highest volume that the last scan could show without a measurable change from the first."""
    compared = [entry.comparable for entry in history.entries if entry.comparable]
    if len(compared) < 2:
        return []
    share = uncertainty_percent(compared[0], compared[-1]) / 100
    return [compared[0].volume_mm3 * max(0, 1 - share), compared[0].volume_mm3 * (1 + share)]


def _round_step(least: float) -> float:
    power = 10 ** max(0, math.floor(math.log10(least)))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _shape(name: str, *children: str, **attributes: float | str) -> Markup:
    texts = {key: value if isinstance(value, str) else f"{value:.1f}" for key, value in attributes.items()}
    return tag(name, *children, **texts)


def _text(words: str, x: float, y: float, anchor: str = "middle") -> Markup:
    return _shape("text", words, x=x, y=y, text_anchor=anchor, fill=_INK)
