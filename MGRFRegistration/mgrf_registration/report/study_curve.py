"""A nodule's volume over time, as inline SVG."""

import math

from mgrf_registration.nodules.growth import uncertainty_percent
from mgrf_registration.report.page import Markup, tag
from mgrf_registration.study.history import History
from mgrf_registration.study.table import volume_text

_LEFT, _TOP, _RIGHT_MARGIN, _BOTTOM_MARGIN = 52, 22, 36, 26  # round the plot
_PIXELS_PER_STEP = 50  # of the volume axis
_INK, _FAINT, _POINT, _FIT, _BAND = "#4b535c", "#e1e5e9", "#0b5cad", "#cf222e", "#e3eefa"
_DATE_WIDTH = 68
_FIT_STEPS = 24


def growth_curve(history: History) -> Markup:
    return tag("figure", growth_svg(history), tag("figcaption", curve_caption(history)))


def curve_caption(history: History) -> str:
    captions = ["Blue band: no measurable change from the first volume."] if _unchanged_band(history) else []
    if history.trend and history.trend.fit:
        captions.append(f"Red: the fit, which doubles in {history.trend.fit.doubling_days:.0f} days.")
    return " ".join(captions)


def growth_svg(history: History, width: int = 460, height: int = 250) -> Markup:
    """The volume axis starts at 0, so that the noise of an unchanged nodule does not look like growth."""
    entries, trend = history.entries, history.trend
    days = [history.days(0, scan) for scan in range(len(entries))]
    volumes = {scan: one.sighting.figures.volume_mm3 for scan, one in enumerate(entries) if one.sighting.figures}
    band, right, bottom = _unchanged_band(history), width - _RIGHT_MARGIN, height - _BOTTOM_MARGIN
    step = _round_step(max(*volumes.values(), *band, 1) / max(3, (bottom - _TOP) // _PIXELS_PER_STEP))
    steps = math.ceil(1.04 * max(*volumes.values(), *band, 1) / step)

    def x(day: float) -> float:
        return _LEFT + 14 + (right - _LEFT - 14) * day / days[-1]

    def y(mm3: float) -> float:
        return bottom - (bottom - _TOP) * mm3 / (steps * step)

    parts = [_text("mm³", _LEFT - 6, _TOP - 10, "end")]
    if band:
        left = x(days[history.compared[0]])
        parts.append(
            _shape("rect", x=left, y=y(band[1]), width=right - left, height=y(band[0]) - y(band[1]), fill=_BAND)
        )
    for mm3 in (number * step for number in range(steps + 1)):
        parts.append(_shape("line", x1=_LEFT, x2=right, y1=y(mm3), y2=y(mm3), stroke=_FAINT if mm3 else _INK))
        parts.append(_text(f"{mm3:.0f}", _LEFT - 6, y(mm3) + 4, "end"))
    if trend and trend.fit:
        start, span = (trend.since - entries[0].date).days, (trend.until - trend.since).days
        after = (span * number / _FIT_STEPS for number in range(_FIT_STEPS + 1))
        path = " ".join(f"{x(start + day):.1f},{y(trend.fit.mm3_after(day)):.1f}" for day in after)
        parts.append(_shape("polyline", points=path, fill="none", stroke=_FIT, stroke_width=1.5))
    labelled = -math.inf
    for scan, entry in enumerate(entries):
        at = x(days[scan])
        parts.append(_shape("line", x1=at, x2=at, y1=bottom, y2=bottom + 5, stroke=_INK))
        if scan == len(entries) - 1 or min(at - labelled, right - at) >= _DATE_WIDTH:
            parts.append(_text(str(entry.date), at, bottom + 19))
            labelled = at
        if scan in volumes or entry.is_absent:
            fill = _POINT if entry.comparable else "#fff"
            parts.append(_shape("circle", cx=at, cy=y(volumes.get(scan, 0)), r=4, fill=fill, stroke=_POINT))
        parts.append(_text(volume_text(entry), at, y(volumes.get(scan, 0)) - 9))
    title = f"Volume of {history.label} over time"
    return tag("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", aria_label=title, font_size="11")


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
