"""From DICOM tags to what is known about a scan. The command and Slicer both come here, so they agree."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from mgrf_registration.chest.scan import ImageNumbers, ScanInfo

if TYPE_CHECKING:
    from pydicom import Dataset

# A series may be reconstructed days after it was scanned, so its own date comes last.
_DATE_TAGS = ("AcquisitionDate", "AcquisitionDateTime", "StudyDate", "SeriesDate")
_PLACEHOLDER_DATES = (date(1970, 1, 1), date(2000, 1, 1))  # anonymisers' defaults, beside those before 1902
_FIRST_CT_YEAR = 1972
_SHIFTED_YEARS = range(1902, 2300)
_NO_AGENT = re.compile(r"(no|none|n/?a|n|nil|0|-+|native?|(no|non|without|w/o)[ -]?(iv )?contrast|without)?", re.I)
_PER_FRAME_GROUPS = 0x52009230
# Where an enhanced multi-frame file keeps a tag (PS3.3 C.7.6.16). One converted from slices keeps the rest unassigned.
_FUNCTIONAL_GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "SliceThickness": "PixelMeasuresSequence",
    "ConvolutionKernel": "CTReconstructionSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "FrameAcquisitionNumber": "FrameContentSequence",
    "TemporalPositionIndex": "FrameContentSequence",
    "StackID": "FrameContentSequence",
    "NominalPercentageOfCardiacPhase": "CardiacSynchronizationSequence",
    "NominalPercentageOfRespiratoryPhase": "RespiratorySynchronizationSequence",
}


def scan_info_from_tags(tags: Dataset | Callable[[str], Any]) -> ScanInfo:
    """`tags` is one slice's dataset, or a function from a keyword such as "StudyDate" to its value, text or None."""

    def value(keyword: str) -> Any:
        return tags(keyword) if callable(tags) else tag_value(tags, keyword)

    def text(keyword: str) -> str:
        found = value(keyword)
        is_several = isinstance(found, Sequence) and not isinstance(found, str | bytes)
        return "\\".join(map(str, found)) if is_several else "" if found is None else str(found).strip(" \0")

    scan_date = _scan_date(text)
    thickness, kernel = _positive_number(text("SliceThickness")), text("ConvolutionKernel").replace("\\", "/")
    has_contrast = bool(value("ContrastBolusAgentSequence")) or _names_contrast(text)
    return ScanInfo(
        series_uid=text("SeriesInstanceUID") or None,
        scan_date=scan_date,
        patient_id=text("PatientID") or None,
        patient_name=text("PatientName") or None,
        series_number=text("SeriesNumber") or None,
        series_description=text("SeriesDescription") or None,
        slice_thickness_mm=thickness,
        kernel=kernel or None,
        # Scanners leave the contrast tags out if none was given, so their absence counts only in a full header.
        contrast=has_contrast if has_contrast or thickness or kernel else None,
        date_was_removed=scan_date is None and (_dates_mark(text) == "REMOVED" or any(map(text, _DATE_TAGS))),
    )


def image_numbers_from_tags(slices: Iterable[Callable[[str], Any]]) -> ImageNumbers | None:
    """For each slice, in any order, a function from a keyword to its value or its text, with backslashes between
    numbers. None unless every slice has a place, and a number of its own."""

    def numbers(value: Any) -> list[float]:
        return [float(part) for part in (value.split("\\") if isinstance(value, str) else value)]

    try:
        slices = list(slices)
        normal = np.cross(*np.reshape(numbers(slices[0]("ImageOrientationPatient")), (2, 3)))
        places = [(normal @ numbers(tag("ImagePositionPatient")), int(tag("InstanceNumber"))) for tag in slices]
    except (TypeError, ValueError, IndexError):
        return None
    by_height = {round(float(height), 3): number for height, number in sorted(places)}
    if not 1 < len(by_height) == len(set(by_height.values())):
        return None
    return ImageNumbers(tuple(normal.tolist()), tuple(by_height), tuple(by_height.values()))


def tag_value(header: Dataset, keyword: str, frame: int = 0) -> Any:
    """The frame's own value, else the one shared by all frames, else the file's. None if it is absent or garbled."""
    try:
        return _looked_up(header, keyword, frame)
    except Exception:  # pydicom parses a value when it is first used, and fails in many ways
        return None


def _looked_up(header: Dataset, keyword: str, frame: int) -> Any:
    if _PER_FRAME_GROUPS in header:
        group = _FUNCTIONAL_GROUPS.get(keyword, "UnassignedPerFrameConvertedAttributesSequence")
        own, shared = header[_PER_FRAME_GROUPS].value[frame : frame + 1], header.get("SharedFunctionalGroupsSequence")
        for holder in (*own, *(shared or ())):
            for item in holder.get(group) or holder.get("UnassignedSharedConvertedAttributesSequence") or ():
                if keyword in item:
                    return item[keyword].value
    return header.get(keyword)


def _dates_mark(text: Callable[[str], str]) -> str:
    return text("LongitudinalTemporalInformationModified").upper()


def _scan_date(text: Callable[[str], str]) -> date | None:
    """The first date that a scan can have. Dates marked as shifted keep their intervals, so their year may be odd."""
    if _dates_mark(text) == "REMOVED":
        return None
    dates = []
    for keyword in _DATE_TAGS:
        with suppress(ValueError):
            dates.append(date.fromisoformat(re.sub(r"[.-]", "", text(keyword))[:8]))
    usable = [d for d in dates if _FIRST_CT_YEAR <= d.year <= date.today().year + 1 and d not in _PLACEHOLDER_DATES]
    if _dates_mark(text) == "MODIFIED":
        usable += [d for d in dates if d.year in _SHIFTED_YEARS]
    return usable[0] if usable else None


def _names_contrast(text: Callable[[str], str]) -> bool:
    agent, route = text("ContrastBolusAgent"), text("ContrastBolusRoute").lower()
    if route in ("oral", "po"):
        return False
    return not _NO_AGENT.fullmatch(agent) or _positive_number(text("ContrastBolusVolume")) is not None


def _positive_number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text) if 0 < float(text) < math.inf else None
    return None
