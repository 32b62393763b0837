"""What a nodule has done over all its measurements."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.growth import Change, Growth, growth_between

type Measurement = tuple[date, Figures]


@dataclass(frozen=True)
class Fit:
    """An exponential through the volumes: least squares on their logarithms."""

    start: date
    start_mm3: float
    doubling_days: float

    def mm3_after(self, days: float) -> float:
        return self.start_mm3 * 2 ** (days / self.doubling_days)


@dataclass(frozen=True)
class Trend:
    change: Change
    since: date  # the first measurement or, if it shrank and then grew again, the one at its smallest
    until: date  # the last measurement
    fit: Fit | None  # from `since`; only if the whole nodule grew measurably

    @property
    def doubling_days(self) -> float | None:
        return self.fit.doubling_days if self.fit else None


def trend_of(measurements: Sequence[Measurement]) -> Trend | None:
    """`measurements` are in order of date. None if there are fewer than two.

    The last is compared with the first, which shows slow growth, and with the mean of the earlier ones, which shows
    late growth. Comparing every two would in time find growth in any nodule.
    """
    if len(measurements) < 2:
        return None
    start = 0
    for end in range(1, len(measurements) - 1):
        if any(one.change is Change.SMALLER for one in _comparisons(measurements[start : end + 1])):
            start = end
    until, whole = measurements[-1][0], _comparisons(measurements)
    run = measurements[start:]
    for part, found in ((run, _comparisons(run)), (measurements, whole[:1])):
        if any(one.change is Change.GROWTH for one in found):
            is_larger = any(round(one.volume_change_percent) > one.uncertainty_percent for one in found)
            return Trend(Change.GROWTH, part[0][0], until, _fitted(part) if is_larger else None)
    is_smaller = any(one.change is Change.SMALLER for one in (*whole, *_comparisons(run)))
    return Trend(Change.SMALLER if is_smaller else Change.NOT_MEASURABLE, measurements[0][0], until, None)


def _comparisons(measurements: Sequence[Measurement]) -> list[Growth]:
    """Of the last with the first, and with the previous one at the mean volume of all the earlier ones."""
    *earlier, last = (figures for _, figures in measurements)
    typical = replace(
        earlier[-1],
        volume_mm3=statistics.geometric_mean(one.volume_mm3 for one in earlier),
        slice_mm=statistics.fmean(one.slice_mm for one in earlier),
    )
    return [growth_between(reference, last, None) for reference in (earlier[0], typical)]


def _fitted(measurements: Sequence[Measurement]) -> Fit | None:
    start = measurements[0][0]
    days = [(day - start).days for day, _ in measurements]
    slope, intercept = statistics.linear_regression(days, [math.log2(one.volume_mm3) for _, one in measurements])
    return Fit(start, 2**intercept, 1 / slope) if slope > 0 else None
