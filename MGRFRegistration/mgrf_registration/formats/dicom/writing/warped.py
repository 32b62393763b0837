"""Images made by warping the follow-up, as derived CT series on the baseline's slices."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.formats.dicom.stacks import WARPED_TYPE
from mgrf_registration.formats.dicom.tags import image_numbers_from_tags
from mgrf_registration.formats.dicom.writing import header
from mgrf_registration.formats.dicom.writing.source import Source, references_to
from mgrf_registration.geometry.transform import Transform

_PADDING = -3024
_TRACED_MM = 15  # between the points of a slice that are traced to the follow-up's slices


@dataclass(frozen=True)
class DerivedKind:
    number: int
    title: str
    about: str
    derivations: tuple[Code, ...]
    window: tuple[int, int]  # centre and width


KINDS = {
    "registered": DerivedKind(
        9003,
        "{followup}",
        "The {followup} scan, warped onto the {baseline} scan.",
        (codes.DCM.SpatialResampling,),
        (-600, 1500),
    ),
    "subtraction": DerivedKind(
        9004,
        "subtraction",
        "The warped {followup} scan minus the {baseline} scan, in HU. Only the lungs are aligned.",
        (codes.DCM.SpatialResampling, codes.DCM.PixelByPixelSubtraction),
        (0, 1000),
    ),
}


def warped_series(
    name: str, planes: Iterator[Array], baseline: Source, followup: Source, transform: Transform, doubt: str
) -> Iterator[Dataset]:
    """One slice for each plane of the baseline's grid, which is in HU and NaN where it is padding. Each slice is the
    same object, changed. The series joins the follow-up's study, so that no viewer dates its content as the baseline.
    """
    made, grid = _first_slice(KINDS[name], baseline, followup, doubt), baseline.grid
    own = image_numbers_from_tags(one.tag_as_shown for one in baseline.stack.slices)
    numbers = own.numbers if own and len(own.numbers) == grid.shape[0] else range(1, grid.shape[0] + 1)
    for k, values in enumerate(planes):
        position, nearest, _ = baseline.plane_of(grid, k)
        made.SOPInstanceUID = made.file_meta.MediaStorageSOPInstanceUID = header.new_uid()
        made.InstanceNumber = numbers[k]
        made.ImagePositionPatient = header.decimals(position)
        traced = transform(grid.crop((slice(k, k + 1), *_coarse(baseline))).points().reshape(-1, 3))
        sources = references_to(followup.slices_at(traced)) + (
            references_to([nearest]) if name == "subtraction" else []
        )
        for reference in sources:
            reference.PurposeOfReferenceCodeSequence = header.coded(codes.DCM.SourceImageForImageProcessingOperation)
        made.SourceImageSequence = sources
        stored = np.nan_to_num(np.clip(np.rint(values), _PADDING, 2**15 - 1), nan=_PADDING)
        made.PixelData = stored.astype("<i2").tobytes()
        yield made


def _coarse(source: Source) -> list[slice]:
    return [slice(None, None, max(1, int(_TRACED_MM / mm))) for mm in source.grid.spacing[1:]]


def _first_slice(kind: DerivedKind, baseline: Source, followup: Source, doubt: str) -> hd.SOPClass:
    titles = {"baseline": baseline.dated_title, "followup": followup.dated_title}
    description = f"WARPED, not for measuring: {kind.title.format(**titles)}{' (CHECK)' if doubt else ''}"
    made = hd.SOPClass(
        followup.text("StudyInstanceUID"),
        sop_class_uid=uid.CTImageStorage,
        modality="CT",
        **header.new_series(kind.number, description),
    )
    header.file_under(made, followup)
    first, grid = baseline.stack.slices[0], baseline.grid
    about = " ".join(filter(None, [kind.about.format(**titles), WARPED_CAUTION, header.RESEARCH_NOTICE]))
    step = header.decimals([grid.steps[0] @ first.normal])[0]
    values: dict[str, Any] = {
        "ImageType": ["DERIVED", "SECONDARY", "AXIAL", WARPED_TYPE],
        "DerivationDescription": about,
        "DerivationCodeSequence": [item for code in kind.derivations for item in header.coded(code)],
        "ImageComments": header.one_line(f"WARPED, not for measuring. {about} {doubt}"),
        "FrameOfReferenceUID": baseline.frame_of_reference,
        "PositionReferenceIndicator": first.tag("PositionReferenceIndicator"),
        "PatientPosition": first.tag("PatientPosition"),
        "ImageOrientationPatient": header.decimals(first.orientation),
        "PixelSpacing": header.decimals(first.pixel_spacing),
        "SliceThickness": step,
        "SpacingBetweenSlices": step,
        "KVP": None,
        "AcquisitionNumber": None,
        "Rows": grid.shape[1],
        "Columns": grid.shape[2],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
        "RescaleIntercept": 0,
        "RescaleSlope": 1,
        "RescaleType": "HU",
        "WindowCenter": kind.window[0],
        "WindowWidth": kind.window[1],
    }
    for keyword, value in values.items():
        setattr(made, keyword, value)
    made.add_new("PixelPaddingValue", "SS", _PADDING)
    made.add_new("PixelData", "OW", b"")
    if followup.info.scan_date:
        made.AcquisitionDate = followup.info.scan_date
    return made
