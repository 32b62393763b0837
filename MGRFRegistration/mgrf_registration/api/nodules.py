"""Following nodules from one scan to the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, Self

from mgrf_registration.api.dates import interval_days
from mgrf_registration.api.measuring import nodule_marks
from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.sources import PathName, PointSource
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import one_blas_thread, parallel_map
from mgrf_registration.base.sides import SIDE_TITLES, SIDES
from mgrf_registration.base.text import aligned_table
from mgrf_registration.nodules.corrections import index_of
from mgrf_registration.nodules.lung_rads import Suggestion, lung_rads_of, lung_rads_of_scan
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.notes import notes_on
from mgrf_registration.nodules.table import record_of, summary_table
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.store.nodule_files import load_nodules, write_nodules


@dataclass(frozen=True, eq=False, repr=False)
class FollowedNodules:
    nodules: Sequence[Nodule]
    days: float | None  # from baseline to follow-up

    def __repr__(self) -> str:
        """A table, and each note once with the nodules that it is about."""
        labels_by_note: dict[str, list[str]] = {}
        for nodule in self.nodules:
            for note in notes_on(nodule, self.days):
                labels_by_note.setdefault(note, []).append(nodule.label)
        notes = (f"{', '.join(labels)}: {note}" for note, labels in labels_by_note.items())
        return "\n".join([aligned_table(summary_table(self.nodules, self.days)), *notes])

    def records(self) -> list[dict[str, Any]]:
        """As in nodules.json."""
        return [record_of(nodule, self.days) for nodule in self.nodules]

    @property
    def lung_rads(self) -> Suggestion:
        """The category that these nodules suggest for the later scan."""
        return lung_rads_of_scan(lung_rads_of(nodule, self.days) for nodule in self.nodules)

    def corrected(self, nodule: str | int, **corrections: str | None) -> Self:
        """With the reader's `texture`, `benign` or `category` for a nodule, by label or index. None takes one back."""
        index = index_of(nodule, [one.label for one in self.nodules])
        nodules = list(self.nodules)
        nodules[index] = replace(nodules[index], corrections=nodules[index].corrections.changed(**corrections))
        return replace(self, nodules=nodules)

    def with_corrections_of(self, earlier: Self | None) -> Self:
        """Each nodule that was measured before keeps what the reader said about it."""
        known = earlier.nodules if earlier else []
        return replace(self, nodules=[reduce(Nodule.with_corrections_of, known, nodule) for nodule in self.nodules])

    def write_files(self, folder: Path) -> None:
        """For `add_to_result`, which makes them part of a result."""
        write_nodules(folder, self.nodules, self.days)


def follow_nodules(
    result: RegisteredPair,
    points: PointSource,
    *,
    days: float | None = None,
    marked_on: str = "baseline",
    convention: str | None = None,
) -> FollowedNodules:
    """Find the nodule at each point, and its partner in the other scan, and measure both.

    `points` are a landmark file, or an array [n, 3] in LPS mm. `days` are by default from the scans' dates.
    """
    if marked_on not in SIDES:
        raise InputError(f"There is no scan {marked_on!r}. Choose from: {', '.join(SIDES)}.")
    side = SIDES.index(marked_on)
    grid, info = result.grids[side], (result.baseline_info, result.followup_info)[side]
    marks = zip(*nodule_marks(points, grid, info, convention, f"the {SIDE_TITLES[marked_on]} scan"), strict=True)
    baseline, followup = result.scans
    days = interval_days(baseline.info, followup.info, days)
    tracker = NoduleTracker.of(result, baseline, followup)
    with one_blas_thread():
        return FollowedNodules(parallel_map(lambda mark: tracker.follow(mark[1], marked_on, mark[0]), marks), days)


def read_nodules(folder: PathName) -> FollowedNodules | None:
    """None if none were measured on the result that is now in `folder`."""
    nodules, days = load_nodules(Path(folder))
    return FollowedNodules(nodules, days) if nodules else None
