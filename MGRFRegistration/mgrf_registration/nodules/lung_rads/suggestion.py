"""A category with its grounds, for a nodule or a whole scan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from mgrf_registration.nodules.corrections import Category
from mgrf_registration.nodules.lung_rads.rows import Row

READERS_PART = (
    "Only a reader can judge: whether this is a screening CT; nodules that were not marked; calcium and fat; a "
    "juxtapleural shape; airway nodules and cysts; infection (0); further suspicious signs such as spiculation (4X); "
    "other findings (S); and the category that an earlier screen was given."
)


class CategorySource(StrEnum):
    TABLE = "Lung-RADS v2022 table"
    OURS = "this software's reading"  # of a point that the table leaves open
    READER = "reader"


@dataclass(frozen=True)
class Suggestion:
    category: Category | None  # None if none can be given
    row: Row | None = None  # None if the reader set the category, or there is none
    could_be: Category | None = None  # a higher one, if a doubt turns out badly
    doubts: tuple[str, ...] = ()
    readings: tuple[str, ...] = ()  # our own rules that it rests on
    by_reader: tuple[str, ...] = ()
    held_days: float = 0  # since the scan on which it got this category

    @classmethod
    def by_row(cls, row: Row, *readings: str) -> Suggestion:
        return cls(row.category, row, readings=readings)

    @classmethod
    def withheld(cls, doubt: str, could_be: Category | None = None) -> Suggestion:
        return cls(None, doubts=(doubt,)).unless(could_be, doubt)

    def unless(self, category: Category | None, doubt: str) -> Suggestion:
        """With a doubt that would lead to `category`. A doubt that could not raise it is left out."""
        if category is None or category.concern <= (self.category or Category.INCOMPLETE).concern:
            return self
        highest = max(category, self.could_be or category, key=lambda one: one.concern)
        return replace(self, could_be=highest, doubts=tuple(dict.fromkeys((*self.doubts, doubt))))

    @property
    def is_settled(self) -> bool:
        return self.category is not None and self.could_be is None

    @property
    def rank(self) -> tuple[int, int]:
        """Higher is more suspicious. A nodule without a category ranks as an incomplete screen."""
        category = self.category or Category.INCOMPLETE
        return (self.could_be or category).concern, category.concern

    @property
    def is_suspicious(self) -> bool:
        """It is, or could be, a category 4."""
        return self.rank[0] >= Category.SUSPICIOUS.concern

    @property
    def is_negative(self) -> bool:
        return self.rank[0] <= Category.BENIGN.concern

    @property
    def source(self) -> CategorySource | None:
        if self.category is None:
            return None
        return (
            CategorySource.READER if self.by_reader else CategorySource.OURS if self.readings else CategorySource.TABLE
        )

    @property
    def text(self) -> str:
        """Such as "4A", "2, could be 4A" or "not assigned"."""
        return (self.category or "not assigned") + (f", could be {self.could_be}" if self.could_be else "")

    @property
    def explanation(self) -> list[str]:
        row = [f"Lung-RADS v2022 row: {self.row.wording}."] if self.row else []
        ours = (f"This software's reading, not the guideline's: {reading}." for reading in self.readings)
        return [*row, *self.by_reader, *ours, *self.doubts]


def lung_rads_of_scan(suggestions: Iterable[Suggestion], proposed: Iterable[Suggestion] = ()) -> Suggestion:
    """That of the most suspicious nodule. `proposed` are of changes that no reader has looked at yet.

    A scan is not called negative while a nodule has no category, or when none was marked.
    """
    nodules = list(suggestions)
    assigned = [one for one in nodules if one.category]
    scan = max(assigned, key=lambda one: one.rank[::-1], default=None)
    if not nodules:
        scan = Suggestion.withheld("No nodule was marked, which does not show that there is none.")
    elif scan is None or (len(assigned) < len(nodules) and scan.rank[1] <= Category.BENIGN.concern):
        scan = Suggestion.withheld("A marked nodule has no category.")
    for one in nodules:
        if not (scan.could_be and one.could_be is scan.could_be):
            scan = scan.unless(one.could_be, "The category of a nodule is in doubt.")
    for one in proposed:
        scan = scan.unless(one.could_be or one.category, "A proposed change has not been reviewed.")
    return scan
