"""Which row a nodule takes, on one scan or on the later of two."""

from collections.abc import Callable
from dataclasses import replace

from mgrf_registration.nodules.corrections import Benign, Category, Corrections
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.growth import Change, Growth
from mgrf_registration.nodules.lung_rads.rows import (
    JUXTAPLEURAL_UNDER_MM,
    Row,
    baseline_row,
    growing_row,
    new_row,
    solid_part_row,
)
from mgrf_registration.nodules.lung_rads.suggestion import Suggestion
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting, Status

GROWTH_MM = 1.5
YEAR_DAYS = 366
_STABLE_UNDER_PERCENT = 25
_STEP_DOWN = {Category.PROBABLY_BENIGN: (24, Row.STABLE_3), Category.SUSPICIOUS: (12, Row.STABLE_4A)}  # after weeks
_NOT_THERE = (Gap.ABSENT, Gap.ERASED)


def lung_rads_at_baseline(sighting: Sighting, corrections: Corrections | None = None) -> Suggestion:
    """On a scan with no other to compare."""
    return lung_rads_of(
        Nodule("", sighting, Sighting(None, gap=Gap.NOT_SOUGHT), corrections=corrections or Corrections()), None
    )


def lung_rads_of(nodule: Nodule, days: float | None) -> Suggestion:
    """On the later scan. `days` are from the baseline to the follow-up."""
    return with_readers_word(by_size_and_growth(nodule, days), nodule, days)


def by_size_and_growth(nodule: Nodule, days: float | None, previous: Suggestion | None = None) -> Suggestion:
    """`previous` is the category on the earlier scan. Without it, that scan counts as the baseline screen."""
    nodule = nodule.corrected(days)
    earlier, later = nodule.in_time_order(days)
    if earlier.figures and later.gap is Gap.NOT_SOUGHT:
        return _sized(baseline_row, earlier.figures)
    if not later.figures:
        return _without_a_size(earlier, later)
    if not nodule.scale_is_plausible:
        return Suggestion.withheld("A scan's voxel size seems wrong.", growing_row(later.figures).category)
    if nodule.status(days) is Status.NEW:
        return _new(later.figures)
    if earlier.gap is Gap.NOT_SOUGHT:
        return _sized(baseline_row, later.figures)
    growth = nodule.growth(days)
    if not (growth and earlier.figures):
        doubt = "It could not be compared with the earlier scan, so it may be new or growing."
        return _sized(baseline_row, later.figures).unless(_at_worst(growing_row, later.figures), doubt)
    return growing(nodule, days) or _not_growing(
        nodule, earlier.figures, later.figures, growth, days and abs(days), previous
    )


def with_readers_word(suggested: Suggestion, nodule: Nodule, days: float | None) -> Suggestion:
    corrections, said = nodule.corrections, []
    if corrections.texture:
        said.append(f"The reader set the texture to {corrections.texture}.")
    instead = f"Size and growth give: {suggested.text}."
    if corrections.category:
        return Suggestion(corrections.category, by_reader=(*said, f"The reader set the category. {instead}"))
    if corrections.benign:
        mark = f"The reader marked it as {corrections.benign.title_text}"
        if row := _benign_row(corrections.benign, nodule.corrected(days), days):
            return Suggestion(row.category, row, by_reader=(*said, f"{mark}. {instead}"))
        said.append(f"{mark}, but that row is for a solid nodule under {JUXTAPLEURAL_UNDER_MM} mm that has not grown.")
    return replace(suggested, by_reader=tuple(said))


def grew_mm(growth: Growth) -> float:
    """The larger of the increases in the whole nodule and in its solid part."""
    return max(growth.mean_diameter_change_mm, growth.solid_change_mm or 0)


def _benign_row(benign: Benign, nodule: Nodule, days: float | None) -> Row | None:
    if benign is not Benign.JUXTAPLEURAL:
        return Row.CALCIUM_OR_FAT if benign is Benign.CALCIUM_OR_FAT else Row.PROVED_BENIGN
    earlier, later = nodule.in_time_order(days)
    figures, growth = later.figures or earlier.figures, nodule.growth(days)
    if (
        not figures
        or figures.cut_off
        or figures.texture is not Texture.SOLID
        or (growth and grew_mm(growth) > GROWTH_MM)
    ):
        return None
    return Row.JUXTAPLEURAL if round(figures.mean_mm, 1) < JUXTAPLEURAL_UNDER_MM else None


def _sized(row_of: Callable[[Figures], Row], figures: Figures, *readings: str) -> Suggestion:
    """With a doubt if the size that decides is not known."""
    doubt = "The scan's edge cuts it, so it may be larger." if figures.cut_off else "Its solid part was not measured."
    return Suggestion.by_row(row_of(figures), *readings).unless(_at_worst(row_of, figures), doubt)


def _at_worst(row_of: Callable[[Figures], Row], figures: Figures) -> Category:
    if figures.cut_off:
        return Category.PROBABLY_BENIGN if figures.texture is Texture.GROUND_GLASS else Category.VERY_SUSPICIOUS
    return row_of(replace(figures, solid_mm=figures.mean_mm) if figures.solid_mm is None else figures).category


def _without_a_size(earlier: Sighting, later: Sighting) -> Suggestion:
    if later.gap in _NOT_THERE and (earlier.figures or earlier.gap in _NOT_THERE):
        return Suggestion.by_row(Row.NO_NODULE)
    if not earlier.figures:
        return Suggestion.withheld("Nothing was outlined at the mark.")
    doubt = "It was not measured on the later scan, and may have grown."
    return Suggestion.withheld(doubt, _at_worst(growing_row, earlier.figures))


def _new(figures: Figures) -> Suggestion:
    if new_row(figures) is Row.NEW_PART_SOLID_UNDER_6:
        return _sized(new_row, figures, "its solid part is new too, but the row for a new nodule is taken")
    return _sized(new_row, figures)


def growing(nodule: Nodule, days: float | None) -> Suggestion | None:
    """If it meets the guideline's definition of growth, and the change is beyond its uncertainty."""
    nodule = nodule.corrected(days)
    growth, (earlier, later) = nodule.growth(days), (one.figures for one in nodule.in_time_order(days))
    if not (growth and earlier and later):
        return None
    if earlier.texture is Texture.GROUND_GLASS and (growth.solid_grew or later.solid_mm is None):
        return _sized(solid_part_row, later)
    days, solid_grew = days and abs(days), growth.solid_grew and (growth.solid_change_mm or 0) > GROWTH_MM
    change_mm = (growth.solid_change_mm or 0) if solid_grew else growth.mean_diameter_change_mm
    has_row = solid_grew or later.texture is not Texture.PART_SOLID
    if not has_row or growth.change is not Change.GROWTH or change_mm <= GROWTH_MM:
        return None
    readings = []
    if days is None:
        readings.append("the interval is not known, and is taken to be within 12 months")
    elif days > YEAR_DAYS:
        if change_mm * YEAR_DAYS / days <= GROWTH_MM:
            return None
        readings.append(f"over more than 12 months, growth is over {GROWTH_MM} mm a year")
    row_of = solid_part_row if solid_grew else growing_row
    if row_of(later) is Row.GLASS_FROM_30:
        readings.append("growing ground glass of 30 mm or more has no row, and takes that for its size")
    return _sized(row_of, later, *readings)


def _not_growing(
    nodule: Nodule, earlier: Figures, later: Figures, growth: Growth, days: float | None, previous: Suggestion | None
) -> Suggestion:
    before, now = previous or _sized(baseline_row, earlier), _sized(baseline_row, later)
    size_step = baseline_row(later).category.concern - baseline_row(earlier).category.concern
    doubt = _sign_of_growth(earlier, later, growth, days)
    is_smaller = growth.change is Change.SMALLER and not doubt
    may_be_higher = size_step > 0 or (doubt and later.texture is not Texture.GROUND_GLASS)
    if may_be_higher and now.rank[1] > before.rank[1]:
        crossed = (
            "note 5 reclassifies a nodule that crosses a size threshold, and the baseline rows give the thresholds"
        )
        suggested = _sized(baseline_row, later, crossed)
    else:
        suggested = _kept_or_lowered(nodule, before, later, growth, days, may_lower=size_step <= 0 and not doubt)
        if is_smaller and now.rank < suggested.rank:
            suggested = _sized(baseline_row, later, "a measurably smaller nodule takes the row for its size now")
    if not doubt:
        return suggested.unless(now.could_be, now.doubts[0]) if now.doubts else suggested
    is_slow = grew_mm(growth) > GROWTH_MM and growth.change is Change.GROWTH and (days or 0) > YEAR_DAYS
    is_slow = is_slow and later.texture is not Texture.GROUND_GLASS
    return suggested.unless(Row.SLOW_GROWTH.category if is_slow else _at_worst(growing_row, later), doubt)


def _sign_of_growth(earlier: Figures, later: Figures, growth: Growth, days: float | None) -> str:
    """Why a nodule that does not meet a row for growth cannot be called stable either. Empty if it can."""
    if later.texture is Texture.GROUND_GLASS:
        is_fast = growth.mean_diameter_change_mm * YEAR_DAYS / max(days or 0, YEAR_DAYS) > GROWTH_MM
        return "Its diameter rose, but within the uncertainty of measuring." if is_fast else ""
    if growth.change is not Change.GROWTH:
        if grew_mm(growth) > GROWTH_MM:
            return f"Its diameter or solid part rose by over {GROWTH_MM} mm, but within the uncertainty of measuring."
        return "A small solid part may be new." if earlier.texture is Texture.GROUND_GLASS else ""
    if grew_mm(growth) <= GROWTH_MM:
        return f"It grew measurably, though not by the {GROWTH_MM} mm that the guideline calls growth."
    if (days or 0) > YEAR_DAYS:
        return "It grew slowly. Whether two scans show slow growth over several screens is for the reader."
    return "The whole nodule grew, but its solid part did not measurably. The table has no row for that."


def _kept_or_lowered(
    nodule: Nodule, before: Suggestion, later: Figures, growth: Growth, days: float | None, *, may_lower: bool
) -> Suggestion:
    assert before.category
    held_days, is_glass = before.held_days + (days or 0), later.texture is Texture.GROUND_GLASS
    if before.category.concern <= Category.BENIGN.concern:
        is_same_row = baseline_row(later).category is before.category
        return _sized(baseline_row, later) if is_same_row else replace(before, held_days=held_days)
    weeks, lowered = _STEP_DOWN.get(before.category, (0, None))
    is_stable = may_lower and (is_glass or round(growth.volume_change_percent) < _STABLE_UNDER_PERCENT)
    is_sure = before.is_settled and not (
        nodule.match_is_doubtful or nodule.baseline.uncertain or nodule.followup.uncertain
    )
    if lowered and is_stable and is_sure and held_days >= 7 * weeks:
        if before.row is Row.GLASS_FROM_30:
            return Suggestion.by_row(Row.STABLE_GLASS_FROM_30, f"stable or slow means no growth over {weeks} weeks")
        stable = f"stable means no measurable growth, and under {_STABLE_UNDER_PERCENT} % more volume, in {weeks} weeks"
        return Suggestion.by_row(lowered, f"{stable}; the earlier category is from size and growth too")
    keeps = "it keeps the category that it had on the earlier scan"
    if lowered:
        keeps += f" until it is clearly stable for {weeks} weeks"
    return replace(before, readings=(keeps,), held_days=held_days)
