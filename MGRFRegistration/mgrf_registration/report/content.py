"""What a report is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from mgrf_registration.chest.scan import Scan
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.nodules.nodule import Nodule, days_between
from mgrf_registration.pair.result import Result


@dataclass(frozen=True, eq=False)
class ReportContent:
    result: Result
    baseline: Scan
    followup: Scan
    errors: LandmarkErrors | None = None
    nodules: Sequence[Nodule] = ()
    days: float | None = None  # by default from the scans' dates
    remark: str = ""

    @property
    def dated_days(self) -> int | None:
        return days_between(self.baseline.info, self.followup.info)

    @property
    def interval(self) -> float | None:
        return self.dated_days if self.days is None else self.days
