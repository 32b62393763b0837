"""What the panel says of a nodule. Our own rule for a change leads; each guideline's flag follows under its name."""

from collections.abc import Callable

from slicer.i18n import tr as _

from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.growth import Change, Growth
from mgrf_registration.nodules.nodule import Gap, Nodule, Status
from mgrf_registration.nodules.table import change_texts
from MGRFRegistrationLib.panels.tables import Cell
from MGRFRegistrationLib.panels.tones import Tone

# No measurable change is not marked as good: slow growth can hide within the uncertainty.
CHANGE_TONES = {Change.GROWTH: Tone.ALARM, Change.NOT_MEASURABLE: Tone.PLAIN, Change.SMALLER: Tone.GOOD}
STATUS_TONES = {Status.NEW: Tone.ALARM, Status.RESOLVED: Tone.GOOD}
_GUIDELINES = ("BTS 2015", "Lung-RADS 2022")
_MISSING = "-"


def finding_of(nodule: Nodule, days: float | None) -> tuple[str, Tone]:
    status = nodule.status(days)
    if growth := nodule.growth(days):
        return growth.change, CHANGE_TONES[growth.change]
    if status is Status.MATCHED:
        return _("not comparable"), Tone.CAUTION
    if status is Status.UNMATCHED and _was_not_sought(nodule):
        return _("one scan only"), Tone.PLAIN
    return status, STATUS_TONES.get(status, Tone.CAUTION)


def list_row(nodule: Nodule, days: float | None) -> list[Cell]:
    (finding, tone), growth = finding_of(nodule, days), nodule.growth(days)
    volumes = [f"{figures.volume_mm3:.0f}" if (figures := nodule.on(side).figures) else _MISSING for side in SIDES]
    return [
        Cell(nodule.label, is_editable=True, is_name=True, swatch=tone),
        Cell(finding, tone=None if tone is Tone.PLAIN else tone),
        Cell(" \u2192 ".join(volumes), True),
        Cell(f"{growth.volume_change_percent:+z.0f} %" if growth else "", True),
    ]


def headline(nodule: Nodule, days: float | None, *, is_lone: bool) -> str:
    if growth := nodule.growth(days):
        return _growth_sentence(growth)
    status = nodule.status(days)
    if status is Status.UNMATCHED and _was_not_sought(nodule):
        advice = _("Choose a follow-up and register") if is_lone else _("Press Register")
        return _("Measured on one scan. {advice} to find it in the other.").format(advice=advice)
    return {Status.NEW: _("New since the earlier scan."), Status.RESOLVED: _("Gone in the later scan.")}.get(status, "")


def guideline_flags(nodule: Nodule, days: float | None) -> str:
    texts = change_texts(nodule, days)
    return "\n".join(f"{name}: {texts[name]}" for name in _GUIDELINES) if nodule.growth(days) else ""


def figure_rows(nodule: Nodule, days: float | None) -> list[list[Cell]]:
    """A title, each scan's figure, and the change."""
    growth, both = nodule.growth(days), [nodule.corrected(days).on(side).figures for side in SIDES]

    def row(title: str, text: Callable[[Figures], str], change_mm: float | None = None) -> list[Cell]:
        change = "" if change_mm is None else f"{change_mm:+z.1f}"
        return [Cell(title), *(Cell(text(each) if each else _MISSING, True) for each in both), Cell(change, True)]

    rows = [
        row(
            _("Mean diameter, mm"),
            lambda each: f"{each.mean_mm:.1f}",
            growth.mean_diameter_change_mm if growth else None,
        ),
        row(_("Long \u00d7 short, mm"), lambda each: f"{each.long_mm:.1f} \u00d7 {each.short_mm:.1f}"),
    ]
    if any(each and each.plane != "axial" for each in both):
        rows.append(row(_("In the plane"), lambda each: each.plane))
    if any(each and each.texture is not Texture.SOLID for each in both):
        rows.append(row(_("Solid part, mm"), _solid_text, growth.solid_change_mm if growth else None))
    return [*rows, row(_("Texture"), lambda each: each.texture), row(_("Mean HU"), lambda each: f"{each.mean_hu:z.0f}")]


def _growth_sentence(growth: Growth) -> str:
    volume = _("{percent:+z.0f} % in volume (uncertainty {uncertainty} %)").format(
        percent=growth.volume_change_percent, uncertainty=growth.uncertainty_percent
    )
    if growth.solid_grew:
        text = _("Growth of the solid part, by {mm:.1f} mm. The whole: {volume}.")
        return text.format(mm=growth.solid_change_mm, volume=volume)
    doubling = _(" Doubles in {days:.0f} days.").format(days=growth.doubling_days) if growth.doubling_days else ""
    return f"{growth.change.capitalize()}: {volume}.{doubling}"


def _solid_text(figures: Figures) -> str:
    return _("not known") if figures.solid_mm is None else f"{figures.solid_mm:.1f}" if figures.solid_mm else _("none")


def _was_not_sought(nodule: Nodule) -> bool:
    return Gap.NOT_SOUGHT in (nodule.baseline.gap, nodule.followup.gap)
