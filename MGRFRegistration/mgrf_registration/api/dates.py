"""The time between two scans."""

import math
import warnings

from mgrf_registration.base.errors import DaysConflict, InputError, Notice
from mgrf_registration.chest.scan import ScanInfo


def interval_days(baseline: ScanInfo, followup: ScanInfo, given: float | None = None) -> float | None:
    """From baseline to follow-up: `given`, or else by the scans' dates, or else None.

    Raises DaysConflict if the two disagree on which scan came first, since growth would then read as shrinking.
    """
    if given is not None and not math.isfinite(given):
        raise InputError(f"The days between the scans must be a number, not {given}.")
    if not (baseline.scan_date and followup.scan_date):
        return given
    dated = (followup.scan_date - baseline.scan_date).days
    if given is None:
        return dated
    dates = f"the follow-up is dated {abs(dated)} day(s) {'before' if dated < 0 else 'after'} the baseline"
    if given * dated < 0:
        raise DaysConflict(f"{given:g} days were given, but {dates}. Are the scans in the wrong order?")
    if abs(given - dated) > 1:
        warnings.warn(f"{given:g} days were given and are used, though {dates}.", Notice, stacklevel=2)
    return given
