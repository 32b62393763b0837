"""The category on the last of several scans, which depends on those before it."""

from collections.abc import Callable, Sequence

from mgrf_registration.nodules.figures import Texture
from mgrf_registration.nodules.growth import Change
from mgrf_registration.nodules.lung_rads.rows import Row, growing_row
from mgrf_registration.nodules.lung_rads.rules import GROWTH_MM, by_size_and_growth, grew_mm, growing, with_readers_word
from mgrf_registration.nodules.lung_rads.suggestion import Suggestion
from mgrf_registration.nodules.nodule import Gap, Nodule

_SEVERAL_SCREENS = 3
type Between = Callable[[int, int], Nodule]


def lung_rads_over_time(between: Between, days: Sequence[float]) -> Suggestion:
    """`between(i, j)` is the nodule on two scans, numbered by date. `days` has each scan's day, for two or more."""
    known, previous = 0, None  # the last scan that told whether it is there, and its category on that scan
    quiet = [0] if _is_measured(between(0, 1), "baseline") else []  # the scans since it last met a row for growth
    for scan in range(1, len(days)):
        nodule, interval = between(known, scan), days[scan] - days[known]
        suggested = by_size_and_growth(nodule, interval, previous)
        if _is_measured(nodule, "followup"):
            quiet = [scan] if growing(nodule, interval) else [*quiet, scan]
            if (over_all := _growth_over(quiet, between, days)) and over_all.rank >= suggested.rank:
                suggested, quiet = over_all, [scan]
            known, previous = scan, suggested if suggested.category else None
        elif nodule.followup.gap in (Gap.ABSENT, Gap.ERASED):
            known, previous, quiet = scan, None, []
    if len(quiet) >= _SEVERAL_SCREENS and quiet[-1] == scan:
        suggested = _with_creep(suggested, between(quiet[0], scan), days[scan] - days[quiet[0]])
    return with_readers_word(suggested, nodule, interval)


def _with_creep(suggested: Suggestion, nodule: Nodule, days: float) -> Suggestion:
    """Steps that are each too small to measure may add up."""
    growth, figures = nodule.growth(days), nodule.corrected(days).followup.figures
    if not (growth and figures and growth.change is Change.GROWTH):
        return suggested
    doubt = f"Over several scans it grew measurably, though not by the {GROWTH_MM} mm that the guideline calls growth."
    return suggested.unless(growing_row(figures).category, doubt)


def _is_measured(nodule: Nodule, scan: str) -> bool:
    figures = nodule.on(scan).figures
    return bool(figures and not figures.cut_off and nodule.scale_is_plausible)


def _growth_over(scans: list[int], between: Between, days: Sequence[float]) -> Suggestion | None:
    """Growth up to the last of `scans` that no step between neighbours showed."""
    last = scans[-1]
    spans = [(between(first, last), days[last] - days[first]) for first in scans[: 1 - _SEVERAL_SCREENS]]
    for nodule, interval in spans:
        if grown := growing(nodule, interval):
            return grown
    for nodule, interval in spans:
        growth, figures = nodule.growth(interval), nodule.corrected(interval).followup.figures
        grew = growth and growth.change is Change.GROWTH and grew_mm(growth) > GROWTH_MM
        if grew and figures and figures.texture is not Texture.GROUND_GLASS:
            slow = f"slow growth is a measurable rise of over {GROWTH_MM} mm across {_SEVERAL_SCREENS} or more scans"
            return Suggestion.by_row(Row.SLOW_GROWTH, slow)
    return None
