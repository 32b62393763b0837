"""The time between the scans: from typed dates, else as an opened result had it, else from DICOM."""

from dataclasses import replace
from datetime import date

from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan
from mgrf_registration.nodules.nodule import days_between
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.state import Field, PairState
from MGRFRegistrationLib.scene.store import SIDES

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
    state = DateState(review.scans)
    with review.editing():
        setattr(state, side, typed)
        state.given_days = None


def days_apart(review: Review) -> float | None:
    given = DateState(review.scans).given_days
    return days_between(*(dated_scan(review, side).info for side in SIDES)) if given is None else float(given)
