"""A history's gaps and cautions, in a reader's words."""

from itertools import pairwise

from mgrf_registration.nodules.growth import Change
from mgrf_registration.nodules.nodule import Gap
from mgrf_registration.nodules.notes import comparison_notes, sighting_notes
from mgrf_registration.study.history import History

_MUCH_FASTER = 0.5  # of the fitted doubling time


def history_notes(history: History) -> list[str]:
    notes = _trend_notes(history)
    for entry in history.entries:
        if entry.sighting.gap is not Gap.ABSENT:  # the table says so
            notes += sighting_notes(entry.sighting, f"{entry.date} scan")
        if entry.misscaled and entry.sighting.figures:
            notes.append(f"The voxel size of the {entry.date} scan disagrees with the others, so it is not compared.")
    seen, dates = history.seen, [entry.date for entry in history.entries]
    if seen and (missing := [str(entry.date) for entry in history.entries[seen[0] : seen[-1]] if entry.is_absent]):
        notes.append(f"It is absent on {', '.join(missing)}, but there before and after: check that it is one nodule.")
    steps_by_note: dict[str, list[str]] = {}
    for earlier, later in pairwise(history.compared):
        for note in comparison_notes(history.between(earlier, later)):
            steps_by_note.setdefault(note, []).append(f"{dates[earlier]} to {dates[later]}")
    for note, steps in steps_by_note.items():
        notes.append(note if len(steps) == len(dates) - 1 else f"{', '.join(steps)}: {note}")
    return notes


def _trend_notes(history: History) -> list[str]:
    if not (trend := history.trend):
        return []
    notes, (*_, previous, last) = [], history.compared
    if trend.until != history.entries[-1].date:
        notes.append(f"Change is known only up to {trend.until}. Look at the nodule in the latest scan.")
    if trend.since != history.entries[history.compared[0]].date:
        notes.append(f"It shrank until {trend.since}. Its growth and doubling time are counted from then.")
    step = history.between(previous, last).growth(history.days(previous, last))
    assert step
    if step.change not in (trend.change, Change.NOT_MEASURABLE):
        notes.append(f"The last step alone reads “{step.change}”, by {step.volume_change_percent:+.0f} %.")
    elif step.doubling_days and trend.doubling_days and step.doubling_days < _MUCH_FASTER * trend.doubling_days:
        notes.append(f"Growth has sped up: the last step alone doubles in {step.doubling_days:.0f} days.")
    return notes
