"""DICOM files as slices with a place in the patient, from their headers alone."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid

from mgrf_registration.base.arrays import Array
from mgrf_registration.formats.dicom import starts_as_dicom
from mgrf_registration.formats.dicom.tags import tag_value

PIXEL_DATA = 0x7FE00010
_UNDEFINED_LENGTH = 0xFFFFFFFF
_DEFER_BYTES = 1024  # larger values, the pixels above all, stay on disk until they are used
_CT_CLASSES = (uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.LegacyConvertedEnhancedCTImageStorage)

warnings.filterwarnings("ignore", module="pydicom")  # its warnings quote header values, which may be personal


@dataclass(frozen=True, eq=False)
class Slice:
    path: Path
    header: Dataset
    frame: int
    position: tuple[float, ...]  # LPS of the first pixel
    orientation: tuple[float, ...]  # the direction along a row, then down a column
    pixel_spacing: tuple[float, ...]  # between rows, then between columns

    def tag(self, keyword: str) -> Any:
        return tag_value(self.header, keyword, self.frame)

    def tag_as_shown(self, keyword: str) -> Any:
        """As `tag`, but a frame's Instance Number is its number in the file, which is what viewers count."""
        if keyword == "InstanceNumber" and self.frame_count > 1:
            return self.frame + 1 + (self.tag("ConcatenationFrameOffsetNumber") or 0)
        return self.tag(keyword)

    @property
    def frame_count(self) -> int:
        return _frame_count(self.header)

    @cached_property
    def normal(self) -> Array:
        return np.cross(self.orientation[:3], self.orientation[3:])

    @property
    def is_cut_short(self) -> bool:
        pixels = self.header.get_item(PIXEL_DATA, keep_deferred=True)
        if not isinstance(pixels, pydicom.dataelem.RawDataElement):
            return pixels is None
        if self.header.file_meta.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian:
            return False
        return pixels.length != _UNDEFINED_LENGTH and pixels.value_tell + pixels.length > self.path.stat().st_size


@dataclass(frozen=True, eq=False)
class DicomFile:
    """A scout, a report or a colour picture has no slices. Nor has a damaged file."""

    path: Path
    header: Dataset
    slices: list[Slice]
    is_damaged: bool = False

    @property
    def sop_class(self) -> uid.UID:
        return _sop_class(self.header)

    @property
    def series_uid(self) -> str:
        return str(tag_value(self.header, "SeriesInstanceUID") or "")


def read_dicom_file(path: Path) -> DicomFile | None:
    """None for a file that is not DICOM."""
    if not starts_as_dicom(path):
        is_emptied = path.suffix.lower() == ".dcm" and path.stat().st_size == 0
        return DicomFile(path, Dataset(), [], is_damaged=True) if is_emptied else None
    header = Dataset()
    try:
        header = pydicom.dcmread(path, defer_size=_DEFER_BYTES, force=True)
        if not _is_grey_cross_section(header):
            return DicomFile(path, header, [])
        if "TransferSyntaxUID" not in header.file_meta:
            syntax = uid.ImplicitVRLittleEndian if header.original_encoding[0] else uid.ExplicitVRLittleEndian
            header.file_meta.TransferSyntaxUID = syntax
        return DicomFile(path, header, [_slice(path, header, frame) for frame in range(_frame_count(header))])
    except Exception:  # a damaged header fails in many ways, and so does a picture that has no position
        may_be_ct = _sop_class(header) in _CT_CLASSES or (path.suffix.lower() == ".dcm" and not _sop_class(header))
        is_picture = PIXEL_DATA in header and "SECONDARY" in str(tag_value(header, "ImageType"))
        return DicomFile(path, header, [], is_damaged=may_be_ct and not is_picture)


def _frame_count(header: Dataset) -> int:
    return len(header.get("PerFrameFunctionalGroupsSequence") or [None])


def _sop_class(header: Dataset) -> uid.UID:
    meta = getattr(header, "file_meta", Dataset())
    return uid.UID(str(tag_value(meta, "MediaStorageSOPClassUID") or tag_value(header, "SOPClassUID") or ""))


def _is_grey_cross_section(header: Dataset) -> bool:
    is_grey = header.get("SamplesPerPixel", 1) == 1 and header.get("PhotometricInterpretation") != "PALETTE COLOR"
    is_scout = "LOCALIZER" in (header.get("ImageType") or "")
    return is_grey and not is_scout and header.get("Modality") not in ("SEG", "RTDOSE")


def _slice(path: Path, header: Dataset, frame: int) -> Slice:
    position, orientation, spacing = (
        tuple(map(float, tag_value(header, keyword, frame)))
        for keyword in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
    )
    one = Slice(path, header, frame, position, orientation, spacing)
    is_whole = (len(position), len(spacing)) == (3, 2) and min(*spacing, header.Rows, header.Columns) > 0
    if not (is_whole and np.isfinite([*position, *spacing]).all() and abs(one.normal @ one.normal - 1) < 0.1):
        raise ValueError("the slice has no usable geometry")
    return one
