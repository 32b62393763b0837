"""Change between two measurements, and whether it is more than measuring can cause."""

import math
from dataclasses import dataclass
from enum import StrEnum

from mgrf_registration.nodules.figures import Figures, Texture

# The uncertainty of a change in volume, in per cent: a base, plus a part for the slices' thickness over the nodule's
# diameter. `python -m benchmarks.nodules` measures how often unchanged nodules pass it.
_BASE_PERCENT = {Texture.SOLID: 10, Texture.PART_SOLID: 16, Texture.GROUND_GLASS: 16}
_PERCENT_PER_SLICE_SHARE = 30
_UNEQUAL_SLICES_WEIGHT = 0.5  # of the difference in thickness, added to the thicker
_LEAST_PERCENT = 15  # same-day rescans of solid nodules from 8 mm differ by 13 to 17 % (de Hoop et al., 2009)
_SOLID_PART_MM = 1.0  # the least change in a solid part's mean diameter that counts
_NEW_SOLID_PART_MM = 3.0


class Change(StrEnum):
    GROWTH = "growth"
    NOT_MEASURABLE = "no measurable change"
    SMALLER = "smaller"


@dataclass(frozen=True)
class Growth:
    """Every flag is decided on figures rounded as they are shown: to whole per cents, and tenths of a mm."""

    volume_change_percent: float
    uncertainty_percent: int
    mean_diameter_change_mm: float
    solid_change_mm: float | None  # None if both are solid, or it is not known
    doubling_days: float | None
    change: Change
    solid_grew: bool  # a solid part is new, or measurably larger


def growth_between(earlier: Figures, later: Figures, days: float | None) -> Growth:
    """`days` is not negative."""
    ratio = later.volume_mm3 / earlier.volume_mm3
    percent, uncertainty = round(100 * (ratio - 1), 2), uncertainty_percent(earlier, later)
    whole = None if abs(round(percent)) <= uncertainty else Change.GROWTH if percent > 0 else Change.SMALLER
    solid_change_mm = _solid_change_mm(earlier, later)
    solid_grew = solid_change_mm is not None and _solid_grew(earlier, later, solid_change_mm)
    return Growth(
        volume_change_percent=percent,
        uncertainty_percent=uncertainty,
        mean_diameter_change_mm=_tenths_between(earlier.mean_mm, later.mean_mm),
        solid_change_mm=solid_change_mm,
        doubling_days=days * math.log(2) / math.log(ratio) if days and whole is Change.GROWTH else None,
        change=Change.GROWTH if solid_grew else whole or Change.NOT_MEASURABLE,
        solid_grew=solid_grew,
    )


def uncertainty_percent(*both: Figures, of_solid_part: bool = False) -> int:
    """The change in volume that an unchanged nodule of this size, texture and protocol rarely shows."""
    thin, thick = sorted(figures.slice_mm for figures in both)
    across_mm = min((figures.solid_mm or 0) if of_solid_part else figures.mean_mm for figures in both)
    slice_share = (thick + _UNEQUAL_SLICES_WEIGHT * (thick - thin)) / across_mm
    base = max(_BASE_PERCENT[figures.texture] for figures in both)
    return max(_LEAST_PERCENT, round(base + _PERCENT_PER_SLICE_SHARE * slice_share))


def _solid_change_mm(earlier: Figures, later: Figures) -> float | None:
    if earlier.solid_mm is None or later.solid_mm is None or earlier.texture is later.texture is Texture.SOLID:
        return None
    return _tenths_between(earlier.solid_mm, later.solid_mm)


def _solid_grew(earlier: Figures, later: Figures, change_mm: float) -> bool:
    if not earlier.solid_mm3 or not later.solid_mm3:
        return change_mm >= _NEW_SOLID_PART_MM
    percent = 100 * (later.solid_mm3 / earlier.solid_mm3 - 1)
    return change_mm >= _SOLID_PART_MM and percent > uncertainty_percent(earlier, later, of_solid_part=True)


def _tenths_between(earlier_mm: float, later_mm: float) -> float:
    return round(round(later_mm, 1) - round(earlier_mm, 1), 1)
