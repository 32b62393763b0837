"""What all exported objects share: their patient, study and maker, and the forms that DICOM gives to values."""

import copy
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import highdicom as hd
from pydicom import Dataset, uid
from pydicom.sr.coding import Code
from pydicom.valuerep import format_number_as_ds

from mgrf_registration.base.version import VERSION
from mgrf_registration.formats.dicom.writing.source import Source

MAKER = "MGRFRegistration"
RESEARCH_NOTICE = "Research software, not a medical device."
_LONG_STRING_BYTES = 64
_LAST_STUDY_GROUP = 0x0040  # of the tags about a patient or a study
_MAY_BE_EMPTY = (
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
)


def new_series(number: int, description: str) -> dict[str, Any]:
    """Arguments that all of highdicom's classes take."""
    return {
        "series_instance_uid": new_uid(),
        "series_number": number,
        "series_description": short_text(description),
        "sop_instance_uid": new_uid(),
        "instance_number": 1,
        "manufacturer": MAKER,
        "manufacturer_model_name": "mgrf (research software)",
        "software_versions": VERSION,
        "device_serial_number": "none",
        "transfer_syntax_uid": uid.ExplicitVRLittleEndian,
    }


def new_uid() -> uid.UID:
    return uid.generate_uid(prefix=None)


def lasting_uid(*facts: object) -> str:
    """The same whenever the facts are."""
    return uid.generate_uid(entropy_srcs=[repr(facts)])


def stand_in(source: Source, header: Dataset) -> Dataset:
    """An instance for highdicom to refer to, without the patient: it refuses values that scanners do write."""
    plain = Dataset()
    for keyword in _MAY_BE_EMPTY:
        setattr(plain, keyword, None)
    plain.SOPClassUID, plain.SOPInstanceUID, plain.Modality = header.SOPClassUID, header.SOPInstanceUID, "CT"
    plain.StudyInstanceUID, plain.SeriesInstanceUID = source.text("StudyInstanceUID"), header.SeriesInstanceUID
    return plain


def file_under(made: hd.SOPClass, source: Source) -> None:
    """Give `made` the patient and the study of `source`, as they are there but in UTF-8."""
    header, readable = source.stack.middle.header, Dataset()
    for tag in header.keys():  # noqa: SIM118 - iterating over a dataset parses every element, the pixels too
        if tag.group <= _LAST_STUDY_GROUP and not tag.is_private:
            with suppress(Exception):  # a garbled element is left out, however pydicom fails on it
                readable.add(copy.deepcopy(header[tag]))
    readable.decode()
    readable.SOPClassUID = uid.CTImageStorage
    made.SpecificCharacterSet = "ISO_IR 192"
    made.copy_patient_and_study_information(readable)
    made.remove_private_tags()
    if made.get("Modality") != "SR":
        made.BodyPartExamined = "CHEST"
    made.SeriesDate, made.SeriesTime = made.InstanceCreationDate, made.InstanceCreationTime
    if mark := source.text("LongitudinalTemporalInformationModified"):
        made.LongitudinalTemporalInformationModified = mark


def save(made: Dataset, path: Path) -> Path:
    made.save_as(path, enforce_file_format=True)
    return path


def coded(code: Code) -> list[Dataset]:
    return [hd.sr.CodedConcept.from_code(code)]


def decimals(values: Iterable[float]) -> list[str]:
    return [format_number_as_ds(round(float(value), 8)) for value in values]


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def short_text(text: str, ending: str = "") -> str:
    """As a Long String, in which a backslash would start another value. The ending is never cut."""
    cut = one_line(text).replace("\\", "/").encode()[: _LONG_STRING_BYTES - len(ending)]
    return cut.decode(errors="ignore").rstrip() + ending
