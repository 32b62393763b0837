"""One place that seems to have changed, and the reader's decision on it."""

from dataclasses import dataclass
from enum import StrEnum

from mgrf_registration.base.arrays import Array
from mgrf_registration.nodules.nodule import Nodule


class Kind(StrEnum):
    NEW = "new"
    GONE = "gone"
    LARGER = "larger"
    SMALLER = "smaller"

    @property
    def opposite(self) -> "Kind":
        return {Kind.NEW: Kind.GONE, Kind.GONE: Kind.NEW, Kind.LARGER: Kind.SMALLER, Kind.SMALLER: Kind.LARGER}[self]


class Decision(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


@dataclass(frozen=True, eq=False, kw_only=True)
class Proposal:
    """No finding until a reader accepts it."""

    kind: Kind  # from the earlier scan to the later
    baseline_lps: Array  # the nodule's centre, or its place in a scan that does not show it
    followup_lps: Array
    across_mm: float  # where it is larger
    score: float  # from 0 to 1. It ranks the proposals, and is no probability.
    nodule: Nodule  # outlined and measured on the original scans
    decision: Decision = Decision.OPEN

    @property
    def label(self) -> str:
        return self.nodule.label
