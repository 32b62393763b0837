"""The time between the scans: from typed dates, else as an opened result had it, else from DICOM."""

from dataclasses import replace
from datetime import date

from slicer.i18n import tr as _

from mgrf_registration.api.dates import interval_days
from mgrf_registration.base.errors import DaysConflict, InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import Scan
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.state import Field, PairState

_YEARS = range(1970, 2200)


class DateState(PairState):
    baseline = Field[date | None]("baselineDate", None, load=date.fromisoformat, dump=date.isoformat)
    followup = Field[date | None]("followupDate", None, load=date.fromisoformat, dump=date.isoformat)
    given_days = Field[float | None]("noduleDays", None)  # of an opened result folder


def dated_scan(review: Review, side: str) -> Scan:
    scan, typed = review.scans.scan(side), getattr(DateState(review.scans), side)
    return replace(scan, info=replace(scan.info, scan_date=typed)) if typed else scan


def type_date(review: Review, side: str, text: str) -> None:
    """Only year-month-day, since 01/02/2024 is two different days. Empty goes back to the DICOM date."""
    typed = None
    if text.strip():
        try:
            year, month, day = map(int, text.replace("/", "-").replace(".", "-").split("-"))
            typed = date(year, month, day) if year in _YEARS else None
        except (ValueError, OverflowError):
            pass
        if typed is None:
            raise InputError(_("Type the date as year-month-day, such as 2024-03-31."))
        _check_order(review, side, typed)
    state = DateState(review.scans)
    with review.editing():
        setattr(state, side, typed)
        state.given_days = None


def _check_order(review: Review, side: str, typed: date) -> None:
    """Typed dates must not hide that the scans are swapped: growth would then read as shrinking."""
    own = interval_days(review.scans.scan("baseline").info, review.scans.scan("followup").info)
    first, second = (typed if each == side else dated_scan(review, each).info.scan_date for each in SIDES)
    if own is not None and own < 0 and first and second and first <= second:
        raise DaysConflict(_("The scans' own dates put the follow-up before the baseline. Swap the scans instead."))


def days_apart(review: Review) -> float | None:
    """Negative if the scans seem swapped. Days that were given count only if the dates do not contradict them."""
    if review.scans.why_unusable():
        return None
    baseline, followup = (dated_scan(review, side).info for side in SIDES)
    dated, given = interval_days(baseline, followup), DateState(review.scans).given_days
    return dated if given is None or (dated is not None and given * dated < 0) else given
