"""What a report is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.nodule import Nodule, days_between
from mgrf_registration.pair.result import Result


@dataclass(frozen=True, eq=False)
class ReportContent:
    """All but the voxels, which only the pictures need."""

    result: Result
    infos: Sequence[ScanInfo]  # of the baseline and the follow-up
    errors: LandmarkErrors | None = None
    nodules: Sequence[Nodule] = ()
    changes: FoundChanges | None = None
    days: float | None = None  # by default from the scans' dates
    remark: str = ""

    @property
    def dated_days(self) -> int | None:
        return days_between(*self.infos)

    @property
    def interval(self) -> float | None:
        return self.dated_days if self.days is None else self.days

    @property
    def sides_in_time_order(self) -> Sequence[str]:
        return SIDES[::-1] if (self.interval or 0) < 0 else SIDES
