from datetime import date

import pytest
from pydicom import Dataset

from mgrf_registration.chest.scan import CoarsePart, ProtocolDifference, ScanInfo, protocol_differences
from mgrf_registration.formats.dicom.tags import scan_info_from_tags

MARK = "LongitudinalTemporalInformationModified"


def test_a_dataset_and_its_tags_as_text_give_the_same():
    tags = {
        "SeriesNumber": "4",
        "SeriesDescription": "LUNG",
        "SliceThickness": "1.250000",
        "ConvolutionKernel": "I70f\\2",
        "ContrastBolusAgent": "Omnipaque",
        "StudyDate": "20240331",
        "PatientName": "Phantom^A",
    }
    header = Dataset()
    header.update(tags)
    info = scan_info_from_tags(header)
    assert info == scan_info_from_tags(tags.get)
    assert (info.series_number, info.series_description, info.patient_name) == ("4", "LUNG", "Phantom^A")
    assert (info.slice_thickness_mm, info.kernel, info.contrast) == (1.25, "I70f/2", True)
    assert scan_info_from_tags({}.get) == ScanInfo()


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"AcquisitionDate": "20240330", "StudyDate": "20240329", "SeriesDate": "20240402"}, date(2024, 3, 30)),
        ({"AcquisitionDateTime": "20240330101500.25+0100", "SeriesDate": "20240402"}, date(2024, 3, 30)),
        ({"StudyDate": "1998.03.29"}, date(1998, 3, 29)),
        *[
            ({"AcquisitionDate": placeholder, "StudyDate": "20240331"}, date(2024, 3, 31))
            for placeholder in ("19000101", "00010101", "11111111", "19700101", "20000101", "99991231", "00000000")
        ],
        ({"StudyDate": "19000101"}, None),
        ({"StudyDate": "19000101", MARK: "MODIFIED"}, None),
        ({"StudyDate": "19591231", MARK: "MODIFIED"}, date(1959, 12, 31)),
        ({"StudyDate": "20240331", MARK: "REMOVED"}, None),
    ],
)
def test_only_a_real_date_is_a_date(tags, expected):
    info = scan_info_from_tags(tags.get)
    assert (info.scan_date, info.date_was_removed) == (expected, expected is None)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, False),
        ({"ContrastBolusAgent": "NONE"}, False),
        ({"ContrastBolusAgent": "NON IONIC"}, True),
        ({"ContrastBolusAgent": "", "ContrastBolusVolume": "80"}, True),
        ({"ContrastBolusAgent": "Barium", "ContrastBolusRoute": "Oral"}, False),
        ({"ContrastBolusAgent": "OMNI", "ContrastBolusRoute": "Oral & IV"}, True),
    ],
)
def test_contrast_means_intravenous_contrast(tags, expected):
    assert scan_info_from_tags({"SliceThickness": "1", **tags}.get).contrast is expected


def test_protocols_differ_only_in_what_both_state():
    thin = ScanInfo(slice_thickness_mm=1, kernel="B70f", contrast=False)
    assert protocol_differences(thin, ScanInfo()) == []
    assert protocol_differences(thin, ScanInfo(slice_thickness_mm=1.25, kernel="B70F", contrast=False)) == []
    assert protocol_differences(thin, ScanInfo(slice_thickness_mm=3, kernel="B30f", contrast=True)) == [
        ProtocolDifference("slice_thickness_mm", 1, 3),
        ProtocolDifference("kernel", "B70f", "B30f"),
        ProtocolDifference("contrast", False, True),
    ]


def test_the_slice_gap_is_given_only_in_a_coarse_part():
    info = ScanInfo(coarse_parts=(CoarsePart((0, 0, 1), -300, -250, 5),))
    assert info.slice_gap_mm_at([10, 20, -260]) == 5
    assert info.slice_gap_mm_at([10, 20, -240]) is None
