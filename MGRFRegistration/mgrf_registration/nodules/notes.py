"""A nodule's gaps and cautions, in a reader's words."""

from mgrf_registration.base.sides import SIDE_TITLES
from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting

_GAPS = {
    Gap.ABSENT: "The {scan} shows clear lung at the matching place.",
    Gap.ERASED: "The reader erased the {scan} outline.",
    Gap.NOTHING: "No nodule was found at the point in the {scan}. Move the point, or draw the outline.",
    Gap.UNCLEAR: "The {scan} shows something at the matching place that could not be outlined. Look at it.",
    Gap.DOUBTFUL: "No partner was found in the {scan}, but the alignment is doubtful there. Look for it.",
    Gap.UNSCANNED: "The place lies outside the {scan}.",
    Gap.FAILED: "The registration failed, so the nodule was not looked for in the {scan}.",
}
_DIFFERENCES = {
    "kernel": "The scans were reconstructed with different kernels.",
    "contrast": "Only one scan has contrast, which can make a nodule read larger there.",
}
_THICK_SLICE_MM = 2.0
_UNEQUAL_SLICES = 1.4


def notes_on(nodule: Nodule, days: float | None) -> list[str]:
    notes = [note for scan, title in SIDE_TITLES.items() for note in sighting_notes(nodule.on(scan), title)]
    if days and days < 0:
        notes.append("The follow-up is dated before the baseline: change is from the earlier scan to the later.")
    return notes + comparison_notes(nodule)


def comparison_notes(nodule: Nodule) -> list[str]:
    """What makes the change between the two outlines uncertain."""
    first, second = nodule.baseline.figures, nodule.followup.figures
    return _cautions(nodule, first, second) if first and second else []


def sighting_notes(sighting: Sighting, title: str) -> list[str]:
    """`title` names the scan."""
    notes = [_GAPS[sighting.gap].format(scan=title)] if sighting.gap in _GAPS else []
    if sighting.figures and sighting.figures.cut_off:
        notes.append(f"The edge of the {title} or of its field of view cuts the nodule, so no change is given.")
    if sighting.uncertain:
        notes.append(f"Check the {title} outline: it is hard to tell from a vessel or the pleura.")
    if sighting.edited and sighting.figures:
        notes.append(f"The reader edited the {title} outline.")
    return notes


def slice_notes(*figures: Figures) -> list[str]:
    thin, thick = min(one.slice_mm for one in figures), max(one.slice_mm for one in figures)
    if thick > _UNEQUAL_SLICES * thin:
        return [f"Unequal slices ({thin:.3g} and {thick:.3g} mm) make the change uncertain."]
    return [f"Thick slices ({thick:.3g} mm) make volumes uncertain."] if thick > _THICK_SLICE_MM else []


def _cautions(nodule: Nodule, *both: Figures) -> list[str]:
    cautions = []
    if not nodule.scale_is_plausible:
        cautions.append("One scan's voxel size seems wrong, so no change is given.")
    if nodule.outlines_lie_apart:
        cautions.append(f"The outlines lie {nodule.apart_mm:.0f} mm apart once aligned: check that they match.")
    elif nodule.match_is_doubtful:
        cautions.append("The local confidence is low: check that both outlines are of the same nodule.")
    return cautions + slice_notes(*both) + [note for name, note in _DIFFERENCES.items() if name in nodule.differences]
