"""What BTS 2015 and Lung-RADS v2022 call a change. Flags, not a diagnosis."""

from enum import StrEnum

from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.growth import Change, Growth

_BTS_PERCENT, _BTS_FROM_MM3 = 25, 80
_BTS_FAST_DAYS, _BTS_SLOW_DAYS = 400, 600
_LUNG_RADS_MM = 1.5
_YEAR_DAYS = 366
RULES = (
    f"BTS 2015 calls {_BTS_PERCENT} % more volume growth, in a solid nodule from {_BTS_FROM_MM3} mm³. Lung-RADS 2022 "
    f"calls over {_LUNG_RADS_MM} mm more mean diameter within 12 months growth. They may disagree. “Change” is this "
    "software's own rule: a change in volume beyond its uncertainty, or a new or larger solid part."
)


class Bts(StrEnum):
    SUBSOLID = "not applicable: subsolid"
    TOO_SMALL = f"not applicable: under {_BTS_FROM_MM3} mm³"
    NO_GROWTH = "no growth"
    NOT_MEASURABLE = "no measurable change"
    GROWTH = "growth"
    FAST = f"growth, doubling under {_BTS_FAST_DAYS} days"
    MIDDLING = f"growth, doubling in {_BTS_FAST_DAYS} to {_BTS_SLOW_DAYS} days"
    SLOW = f"growth, doubling over {_BTS_SLOW_DAYS} days"


class LungRads(StrEnum):
    NO_GROWTH = "no growth"
    NOT_MEASURABLE = "no measurable change"
    GROWTH = "growth"
    SOLID_GROWTH = "growth of the solid part"
    NEW_SOLID_PART = "growth: a new solid part"
    UNDATED = f"over {_LUNG_RADS_MM} mm, interval unknown"
    OVER_A_YEAR = f"over {_LUNG_RADS_MM} mm, but in more than 12 months"


def bts_flag(earlier: Figures, later: Figures, growth: Growth) -> Bts:
    if not earlier.texture is later.texture is Texture.SOLID:
        return Bts.SUBSOLID
    if round(earlier.volume_mm3) < _BTS_FROM_MM3:
        return Bts.TOO_SMALL
    if round(growth.volume_change_percent) < _BTS_PERCENT:
        return Bts.NO_GROWTH
    if growth.change is not Change.GROWTH:
        return Bts.NOT_MEASURABLE
    if growth.doubling_days is None:
        return Bts.GROWTH
    days = round(growth.doubling_days)
    return Bts.FAST if days < _BTS_FAST_DAYS else Bts.MIDDLING if days <= _BTS_SLOW_DAYS else Bts.SLOW


def lung_rads_flag(earlier: Figures, growth: Growth, days: float | None) -> LungRads:
    if growth.solid_grew and not earlier.solid_mm3:
        return LungRads.NEW_SOLID_PART
    solid_grew = growth.solid_grew and (growth.solid_change_mm or 0) > _LUNG_RADS_MM
    if not solid_grew and growth.mean_diameter_change_mm <= _LUNG_RADS_MM:
        return LungRads.NO_GROWTH
    if growth.change is not Change.GROWTH:
        return LungRads.NOT_MEASURABLE
    if days is None:
        return LungRads.UNDATED
    if days > _YEAR_DAYS:
        return LungRads.OVER_A_YEAR
    return LungRads.SOLID_GROWTH if solid_grew else LungRads.GROWTH
