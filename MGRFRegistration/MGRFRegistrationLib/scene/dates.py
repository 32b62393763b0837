"""Each scan's date, typed or from DICOM, and the time between two scans."""

from dataclasses import replace
from datetime import date

from slicer.i18n import tr as _

from mgrf_registration.api.dates import interval_days
from mgrf_registration.base.errors import DaysConflict
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.study.dates import as_date
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.review import PairReview
from MGRFRegistrationLib.scene.scan_info import scan_info_of
from MGRFRegistrationLib.scene.state import Field, PairState

_TYPED_ATTRIBUTE = "MGRFRegistration.TypedDate"


class DateState(PairState):
    # Format 1 kept typed dates with the pair. They are now kept with the scan, and those come first.
    baseline = Field[date | None]("baselineDate", None, load=date.fromisoformat, dump=date.isoformat)
    followup = Field[date | None]("followupDate", None, load=date.fromisoformat, dump=date.isoformat)
    given_days = Field[float | None]("noduleDays", None)  # of an opened result folder


def typed_date(node: Node) -> date | None:
    return as_date(node.GetAttribute(_TYPED_ATTRIBUTE))


def set_typed_date(node: Node, day: date | None) -> None:
    node.SetAttribute(_TYPED_ATTRIBUTE, day and day.isoformat())


def dated_info(node: Node) -> ScanInfo:
    info = scan_info_of(node)
    return replace(info, scan_date=typed_date(node) or info.scan_date)


def dated_scan(review: PairReview, side: str) -> Scan:
    scan = review.scans.scan(side)
    typed = typed_date(review.scans.node(side)) or getattr(DateState(review.scans), side)
    return replace(scan, info=replace(scan.info, scan_date=typed)) if typed else scan


def type_date(review: PairReview, side: str, text: str) -> None:
    """Empty text goes back to the DICOM date."""
    typed, state = as_date(text), DateState(review.scans)
    dates = [typed if each == side else dated_scan(review, each).info.scan_date for each in SIDES]
    if _hides_a_swap(review, *dates):
        raise DaysConflict(_("The scans' own dates put the follow-up before the baseline. Swap the scans instead."))
    with review.editing():
        set_typed_date(review.scans.node(side), typed)
        setattr(state, side, None)
        state.given_days = None


def days_apart(review: PairReview) -> float | None:
    """Negative if the scans seem swapped. Days that were given count only if the dates do not contradict them."""
    if review.scans.why_unusable():
        return None
    baseline, followup = (dated_scan(review, side).info for side in SIDES)
    if _hides_a_swap(review, baseline.scan_date, followup.scan_date):  # typed while paired with another scan
        return _own_days(review)
    dated, given = interval_days(baseline, followup), DateState(review.scans).given_days
    return dated if given is None or (dated is not None and given * dated < 0) else given


def _hides_a_swap(review: PairReview, baseline: date | None, followup: date | None) -> bool:
    """Growth would then read as shrinking."""
    return bool(baseline and followup and baseline <= followup and (_own_days(review) or 0) < 0)


def _own_days(review: PairReview) -> float | None:
    baseline, followup = map(scan_info_of, review.scans.nodes)
    return interval_days(baseline, followup)
