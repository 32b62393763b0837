"""The rows of the Lung-RADS v2022 table (Christensen et al., J Am Coll Radiol 21:473, 2024) that we can apply.

Sizes are mean diameters, compared to the tenth of a mm. Lower bounds are included.
"""

from enum import Enum

from mgrf_registration.nodules.corrections import Category
from mgrf_registration.nodules.figures import Figures, Texture


class Row(Enum):
    NO_NODULE = "1", "no nodule"
    CALCIUM_OR_FAT = "1", "a nodule with fat or a benign pattern of calcium"
    JUXTAPLEURAL = "2", "juxtapleural, under 10 mm, solid, smooth, and oval, lentiform or triangular"
    PROVED_BENIGN = "2", "proved benign by work-up"
    SOLID_UNDER_6 = "2", "solid, under 6 mm at baseline"
    SOLID_FROM_6 = "3", "solid, 6 to under 8 mm at baseline"
    SOLID_FROM_8 = "4A", "solid, 8 to under 15 mm at baseline"
    SOLID_FROM_15 = "4B", "solid, 15 mm or more at baseline"
    NEW_SOLID_UNDER_4 = "2", "solid, new, under 4 mm"
    NEW_SOLID_FROM_4 = "3", "solid, new, 4 to under 6 mm"
    NEW_SOLID_FROM_6 = "4A", "solid, new, 6 to under 8 mm"
    NEW_SOLID_FROM_8 = "4B", "solid, new, 8 mm or more"
    GROWING_SOLID_UNDER_8 = "4A", "solid, growing, under 8 mm"
    GROWING_SOLID_FROM_8 = "4B", "solid, growing, 8 mm or more"
    PART_SOLID_UNDER_6 = "2", "part-solid, under 6 mm at baseline"
    SOLID_PART_UNDER_6 = "3", "part-solid, 6 mm or more, with a solid part under 6 mm at baseline"
    SOLID_PART_FROM_6 = "4A", "part-solid, with a solid part of 6 to under 8 mm at baseline"
    SOLID_PART_FROM_8 = "4B", "part-solid, with a solid part of 8 mm or more at baseline"
    NEW_PART_SOLID_UNDER_6 = "3", "part-solid, new, under 6 mm"
    GROWING_PART_UNDER_4 = "4A", "part-solid, with a new or growing solid part under 4 mm"
    GROWING_PART_FROM_4 = "4B", "part-solid, with a new or growing solid part of 4 mm or more"
    GLASS_UNDER_30 = "2", "ground glass, under 30 mm, at baseline, new or growing"
    GLASS_FROM_30 = "3", "ground glass, 30 mm or more, at baseline or new"
    STABLE_GLASS_FROM_30 = "2", "ground glass, 30 mm or more, stable or slowly growing"
    SLOW_GROWTH = "4B", "solid or part-solid, growing slowly over several screens"
    STABLE_3 = "2", "category 3, stable or smaller at 6 months"
    STABLE_4A = "3", "category 4A, stable or smaller at 3 months"

    def __init__(self, category: str, wording: str) -> None:
        self.category, self.wording = Category(category), wording


JUXTAPLEURAL_UNDER_MM = 10


def baseline_row(figures: Figures) -> Row:
    whole_mm = figures.mean_mm
    if figures.texture is Texture.GROUND_GLASS:
        return _by_size(whole_mm, {0: Row.GLASS_UNDER_30, 30: Row.GLASS_FROM_30})
    if figures.texture is Texture.SOLID:
        return _by_size(
            whole_mm, {0: Row.SOLID_UNDER_6, 6: Row.SOLID_FROM_6, 8: Row.SOLID_FROM_8, 15: Row.SOLID_FROM_15}
        )
    by_part = {0: Row.SOLID_PART_UNDER_6, 6: Row.SOLID_PART_FROM_6, 8: Row.SOLID_PART_FROM_8}
    return _by_size(whole_mm, {0: Row.PART_SOLID_UNDER_6, 6: _by_size(figures.solid_mm or 0, by_part)})


def new_row(figures: Figures) -> Row:
    if figures.texture is Texture.SOLID:
        rows = {0: Row.NEW_SOLID_UNDER_4, 4: Row.NEW_SOLID_FROM_4, 6: Row.NEW_SOLID_FROM_6, 8: Row.NEW_SOLID_FROM_8}
        return _by_size(figures.mean_mm, rows)
    if figures.texture is Texture.PART_SOLID:
        return _by_size(figures.mean_mm, {0: Row.NEW_PART_SOLID_UNDER_6, 6: solid_part_row(figures)})
    return baseline_row(figures)


def growing_row(figures: Figures) -> Row:
    """Ground glass of 30 mm or more has no row for growth, and gets that for its size."""
    if figures.texture is Texture.SOLID:
        return _by_size(figures.mean_mm, {0: Row.GROWING_SOLID_UNDER_8, 8: Row.GROWING_SOLID_FROM_8})
    return solid_part_row(figures) if figures.texture is Texture.PART_SOLID else baseline_row(figures)


def solid_part_row(figures: Figures) -> Row:
    return _by_size(figures.solid_mm or 0, {0: Row.GROWING_PART_UNDER_4, 4: Row.GROWING_PART_FROM_4})


def _by_size(mm: float, rows_from_mm: dict[int, Row]) -> Row:
    return rows_from_mm[max(bound for bound in rows_from_mm if bound <= round(mm, 1))]
