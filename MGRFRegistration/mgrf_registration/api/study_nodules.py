"""Following nodules through all the scans of a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

from mgrf_registration.api.measuring import nodule_marks
from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.api.sources import PointSource
from mgrf_registration.api.study import Study, numbers_in
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import one_blas_thread, parallel_map
from mgrf_registration.base.text import aligned_table
from mgrf_registration.nodules.corrections import index_of
from mgrf_registration.nodules.lung_rads import Suggestion, lung_rads_of_scan
from mgrf_registration.store.scan_records import ScanRecord
from mgrf_registration.study.dates import scan_number
from mgrf_registration.study.history import History
from mgrf_registration.study.notes import history_notes
from mgrf_registration.study.table import record_of_history, summary_rows
from mgrf_registration.study.tracking import StudyTracker

type Mark = tuple[str, Array, int]  # a label, an LPS point, and the number of its scan


@dataclass(frozen=True, eq=False, repr=False)
class Histories:
    nodules: Sequence[History]

    def __repr__(self) -> str:
        """A table, and each note once with the nodules that it is about."""
        if not self.nodules:
            return "No nodules were marked."
        labels_by_note: dict[str, list[str]] = {}
        for history in self.nodules:
            for note in history_notes(history):
                labels_by_note.setdefault(note, []).append(history.label)
        notes = (f"{', '.join(labels)}: {note}" for note, labels in labels_by_note.items())
        return "\n".join([aligned_table(summary_rows(self.nodules)), *notes])

    def records(self) -> list[dict[str, Any]]:
        """As in study.json."""
        return list(map(record_of_history, self.nodules))

    @property
    def lung_rads(self) -> Suggestion:
        """The category that these nodules suggest for the latest scan."""
        return lung_rads_of_scan(history.lung_rads for history in self.nodules)

    def corrected(self, nodule: str | int, **corrections: str | None) -> Self:
        """With the reader's `texture`, `benign` or `category` for a nodule, by label or index. None takes one back."""
        index, nodules = index_of(nodule, [one.label for one in self.nodules]), list(self.nodules)
        nodules[index] = replace(nodules[index], corrections=nodules[index].corrections.changed(**corrections))
        return replace(self, nodules=nodules)

    def between(self, baseline: int, followup: int) -> FollowedNodules:
        """As the nodules of two scans alone, leaving out those that neither shows."""
        shown = [history for history in self.nodules if {baseline, followup} & set(history.seen)]
        days = self.nodules[0].days(baseline, followup) if self.nodules else None
        return FollowedNodules([history.between(baseline, followup) for history in shown], days)


def follow_through_study(
    study: Study, points: PointSource, *, marked_on: int | date | str = 0, convention: str | None = None
) -> Histories:
    """Find the nodule at each point in every scan, and measure it there.

    `points` are a landmark file, or an array [n, 3] in LPS mm, in the scan `marked_on`. A point may also mark the
    place of a nodule that only other scans show.
    """
    return Histories(followed(study, marks_on(study, points, marked_on, convention)))


def marks_on(study: Study, points: PointSource, marked_on: int | date | str, convention: str | None) -> list[Mark]:
    scan = scan_number(study.dates, marked_on)
    grid, info = study.records[scan].grid, study.records[scan].scan().info
    labels, places = nodule_marks(points, grid, info, convention, f"the {study.dates[scan]} scan")
    return [(label, place, scan) for label, place in zip(labels, places, strict=True)]


def followed(study: Study, marks: Sequence[Mark]) -> list[History]:
    if not marks:
        return []
    tracker = StudyTracker.of(study.scans, study.results)
    with one_blas_thread():
        return parallel_map(lambda mark: tracker.follow(mark[1], mark[2], mark[0]), marks)


def carried_over(histories: Sequence[History], records: Sequence[ScanRecord], study: Study) -> list[History]:
    """`histories` over the scans `records`, followed through those of `study`."""
    tracker, now = StudyTracker.of(study.scans, study.results), numbers_in(study, records)
    with one_blas_thread():
        return parallel_map(lambda history: tracker.sought_again(history, now), histories)
