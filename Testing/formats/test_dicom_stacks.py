"""Series that hold more, or less, than one even volume."""

import os
import shutil

import numpy as np
import pytest
from pydicom import uid
from pydicom.fileset import FileSet

from mgrf_registration.base.errors import InputError, SeriesNeeded
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from sample_files import dicom_slices, multi_frame, noise_volume, write_dicom

VOLUME = noise_volume((16, 8, 10))
OTHER = VOLUME.with_array(VOLUME.array // 2)
EVERY = slice(None)


def series(volume=VOLUME, part=EVERY, first_number=1, **tags):
    slices = dicom_slices(volume, SeriesInstanceUID="2.25.2", **tags)
    for number, one in enumerate(slices, first_number):
        one.InstanceNumber = number
    return slices[part]


def assert_reads(path, volume=VOLUME, part=EVERY, **options):
    read, expected = read_scan(path, **options).volume, volume.crop((part, EVERY, EVERY))
    assert np.array_equal(read.array, expected.array)
    assert read.grid.corners() == pytest.approx(expected.grid.corners(), abs=1e-3)


def assert_both_can_be_chosen(path, first=EVERY, second=EVERY):
    with pytest.raises(SeriesNeeded, match="holds 2 volumes") as refusal:
        read_scan(path)
    assert [choice.split()[0] for choice in refusal.value.choices] == ["2:1:", "2:2:"]
    assert_reads(path, VOLUME, first, series="2:1")
    assert_reads(path, OTHER, second, series="2.25.2:2")


@pytest.mark.parametrize(
    ("first", "second"),
    [(slice(0, None, 2), slice(1, None, 2)), (EVERY, slice(4, 10)), (slice(0, 5), EVERY), (slice(0, 12), slice(4, 16))],
)
@pytest.mark.parametrize(
    ("tag", "values"),
    [("AcquisitionNumber", (9, 10)), ("AcquisitionTime", ("101500", "101530.5")), ("ConvolutionKernel", "AB")],
)
def test_acquisitions_that_overlap_are_listed_and_never_merged(tmp_path, first, second, tag, values):
    write_dicom(series(VOLUME, first, **{tag: values[0]}) + series(OTHER, second, **{tag: values[1]}), tmp_path)
    assert_both_can_be_chosen(tmp_path, first, second)


@pytest.mark.parametrize("order", ["in turn", "one after the other"])
def test_phases_with_an_acquisition_for_each_table_step_are_told_apart(tmp_path, order):
    phases = [series(VOLUME), series(OTHER)]
    for phase, slices in enumerate(phases):
        for k, one in enumerate(slices):
            one.AcquisitionNumber = 2 * (k // 2) + phase if order == "in turn" else k // 2 + 100 * phase
    write_dicom(phases[0] + phases[1], tmp_path)
    assert_both_can_be_chosen(tmp_path)


def test_acquisitions_that_keep_taking_turns_are_two_breaths(tmp_path):
    slices = series()
    for k, one in enumerate(slices):
        one.AcquisitionNumber = k // 2 % 2
    write_dicom(slices, tmp_path)
    with pytest.raises(SeriesNeeded, match="holds 2 volumes"):
        read_scan(tmp_path)


@pytest.mark.parametrize(
    ("first", "second"), [(EVERY, EVERY), (slice(0, None, 2), slice(1, None, 2)), (slice(4, 10), EVERY)]
)
def test_passes_that_only_their_numbering_tells_apart_are_listed(tmp_path, first, second):
    write_dicom(series(VOLUME, first) + series(OTHER, second, first_number=17), tmp_path)
    assert_both_can_be_chosen(tmp_path, first, second)


@pytest.mark.parametrize("order", [range(39, -1, -1), sorted(range(40), key=str), [*range(20, 40), *range(20)]])
def test_one_pass_is_one_scan_however_an_export_numbered_it(tmp_path, order):
    slices = series(volume := noise_volume((40, 4, 4)))
    for number, k in enumerate(order, 1):
        slices[k].InstanceNumber = number
    write_dicom(slices, tmp_path)
    assert_reads(tmp_path, volume)


def test_phases_that_nothing_tells_apart_are_refused(tmp_path):
    write_dicom(series(VOLUME) + series(OTHER), tmp_path)
    with pytest.raises(InputError, match="several slices at"):
        read_scan(tmp_path)


@pytest.mark.parametrize("is_indexed", [False, True])
def test_phases_in_one_multi_frame_file_are_listed(tmp_path, is_indexed):
    tags = [{"TemporalPositionIndex": n} if is_indexed else {} for n in (1, 2)]
    (path,) = write_dicom([multi_frame(series(VOLUME, **tags[0]) + series(OTHER, **tags[1]))], tmp_path)
    assert_both_can_be_chosen(path)


@pytest.mark.parametrize(
    "numbers",
    [
        [1] * 8 + [2] * 8,
        range(16),
        np.repeat([7, 3, 9, 1], 4).tolist(),
        [1] * 5 + [2] * 5 + [1] * 6,
        [1] * 8 + [2] + [1] * 7,
    ],
)
def test_adjoining_acquisitions_are_one_scan(tmp_path, numbers):
    slices = series()
    for k, (one, number) in enumerate(zip(slices, numbers, strict=True)):
        one.AcquisitionNumber, one.AcquisitionTime = number, "235950" if k < 4 else f"00{k // 4:02}00"
    write_dicom(slices, tmp_path)
    assert_reads(tmp_path)


def test_acquisitions_that_share_a_slice_at_their_junction_are_one_scan(tmp_path):
    write_dicom(series(part=slice(9), AcquisitionNumber=1) + series(part=slice(8, 16), AcquisitionNumber=2), tmp_path)
    assert_reads(tmp_path)


def test_adjoining_acquisitions_with_different_centres_are_listed(tmp_path):
    moved = Volume(OTHER.array, Grid(OTHER.grid.shape, OTHER.grid.origin + np.array([9, 0, 0]), OTHER.grid.steps))
    write_dicom(series(part=slice(8), AcquisitionNumber=1) + series(moved, slice(8, 16), AcquisitionNumber=2), tmp_path)
    assert_reads(tmp_path, moved, slice(8, 16), series="2:2")


@pytest.mark.parametrize("form", ["one slice", "all slices", "compressed", "cut short", "another acquisition"])
def test_slices_exported_twice_are_read_once(tmp_path, form):
    copies = series(part=EVERY if form == "all slices" else slice(5, 6), AcquisitionNumber=int("another" in form))
    if form == "compressed":
        copies[0].compress(uid.RLELossless)
    paths = write_dicom(copies + series(AcquisitionNumber=0), tmp_path)
    if form == "cut short":
        os.truncate(paths[0], paths[0].stat().st_size - 20)
    assert_reads(tmp_path)


def ramp_at(heights, **tags):
    """Slices whose value is ten times their height."""
    values = np.rint(10 * np.array(heights))[:, None, None] * np.ones((8, 10))
    slices = series(VOLUME.with_array(values), **tags)
    for one, height in zip(slices, heights, strict=True):
        one.ImagePositionPatient = [0, 0, round(height, 4)]
    return slices


@pytest.mark.parametrize(("step", "decimals"), [(0.625, 1), (0.45, 1), (2.5, 0)])
def test_rounded_positions_leave_the_slices_as_they_are(tmp_path, step, decimals):
    write_dicom(ramp_at(heights := np.round(0.04 + step * np.arange(30), decimals)), tmp_path)
    scan = read_scan(tmp_path)
    assert scan.volume.array[:, 0, 0] == pytest.approx(10 * heights)
    assert scan.volume.grid.spacing[0] == pytest.approx(step, rel=0.01)
    assert scan.info.coarse_parts == ()


@pytest.mark.parametrize(
    ("heights", "step", "gap_at_12"),
    [
        ([0, 5, 10, 15, 20, 22.5, 25, 27.5, 30], 2.5, 5),
        ([0, 1, 2, 3, 4, 7, 10, 13, 16, 19, 22], 1, 3),
        ([0.3, 5.3, 10.3, 11, 12, 13, 14, 15, 20, 25], 1, None),
        ([0, 2, 4, 6, 8, 10, 13.2, 15.2, 17.2], 2, 3.2),
        ([0, 2, 4, 6, 8, 10, 10.6, 12.6, 14.6], 2, None),
    ],
)
def test_uneven_slices_are_resampled_in_their_true_places(tmp_path, heights, step, gap_at_12):
    slices = ramp_at(heights)
    for one, thickness in zip(slices, np.gradient(heights), strict=True):
        one.SliceThickness = round(thickness, 1)
    write_dicom(slices, tmp_path)
    scan = read_scan(tmp_path)
    read_heights = scan.volume.grid.points()[:, 0, 0, 2]
    assert np.diff(read_heights) == pytest.approx(step)
    assert read_heights[[0, -1]] == pytest.approx([heights[0], heights[-1]], abs=step)
    assert scan.volume.array[:, 0, 0] == pytest.approx(10 * read_heights, abs=1)
    assert scan.info.slice_gap_mm_at([0, 0, 12]) == gap_at_12


@pytest.mark.parametrize("missing", [[1], [7], [14], [6, 7, 8], [3, 9]])
@pytest.mark.parametrize("step", [0.5, 1, 5])
def test_missing_slices_are_not_taken_for_rounding_or_uneven_spacing(tmp_path, missing, step):
    slices = ramp_at(step * np.arange(16))
    for one in slices:
        one.AcquisitionNumber = one.InstanceNumber
    write_dicom([one for k, one in enumerate(slices) if k not in missing], tmp_path)
    with pytest.raises(InputError, match="a slice is missing"):
        read_scan(tmp_path)


@pytest.mark.parametrize("tag", ["ImagesInAcquisition", "NumberOfSeriesRelatedInstances"])
def test_a_missing_end_slice_is_noticed_if_the_headers_count_the_slices(tmp_path, tag):
    paths = write_dicom(series(**{tag: 16}), tmp_path)
    assert_reads(tmp_path)
    paths[-1].unlink()
    with pytest.raises(InputError, match="15 of the 16 slices"):
        read_scan(tmp_path)
    assert_reads(tmp_path, part=slice(15), series="2.25.2")


@pytest.mark.parametrize("kept_bytes", [0, 140, 300, 550, 750])
def test_a_damaged_end_slice_is_named(tmp_path, kept_bytes):
    first = write_dicom(series(), tmp_path)[0].rename(tmp_path / "first.dcm")
    os.truncate(first, kept_bytes)
    with pytest.raises(InputError, match=r"first\.dcm"):
        read_scan(tmp_path)


@pytest.mark.parametrize(
    "tags", [{"ImageType": ["DERIVED", "SECONDARY", "AXIAL", "CT_SOM5 MIP"]}, {"SeriesDescription": "Ax MIP10"}]
)
def test_a_projection_is_passed_over_and_alone_is_refused(tmp_path, tags):
    write_dicom(dicom_slices(OTHER, SeriesNumber=7, **tags), tmp_path)
    with pytest.raises(InputError, match="MIP"):
        read_scan(tmp_path)
    write_dicom(series(SeriesDescription="Semiprone"), tmp_path)
    assert_reads(tmp_path)


def test_a_dose_picture_in_the_series_is_no_damaged_slice(tmp_path):
    (picture,) = series(part=slice(1), ImageType=["DERIVED", "SECONDARY", "SCREEN SAVE"])
    del picture.ImagePositionPatient
    write_dicom([picture, *series()], tmp_path)
    assert_reads(tmp_path)


def test_two_patients_in_one_series_are_refused_without_naming_them(tmp_path):
    write_dicom(series(part=slice(8), PatientID="P-one") + series(part=slice(8, 16), PatientID="P-two"), tmp_path)
    with pytest.raises(InputError, match="more than one patient ID") as refusal:
        read_scan(tmp_path)
    assert "P-" not in str(refusal.value)


def test_one_file_stands_for_its_series_and_its_phase(tmp_path):
    paths = write_dicom(series(AcquisitionNumber=1) + series(OTHER, AcquisitionNumber=2), tmp_path)
    write_dicom(dicom_slices(VOLUME), tmp_path)
    assert_reads(paths[3])
    assert_reads(paths[20], OTHER)
    assert_reads(paths[3], OTHER, series=read_scan(paths[20]).info.series_uid)
    (tmp_path / "alone").mkdir()
    with pytest.raises(InputError, match="single slice"):
        read_scan(shutil.copy(paths[0], tmp_path / "alone"))


def test_a_dicomdir_stands_for_its_folder_and_counts_its_slices(tmp_path):
    disc = FileSet()
    for one in series(PatientID="P", PatientName="A", StudyID="1", StudyTime="10", StudyInstanceUID="2.25.1"):
        disc.add(one)
    disc.write(tmp_path)
    assert_reads(tmp_path / "DICOMDIR")
    max(tmp_path.rglob("IM*")).unlink()
    with pytest.raises(InputError, match="15 of the 16 slices"):
        read_scan(tmp_path)


@pytest.mark.parametrize(
    ("sop_class", "modality", "cause"),
    [
        (uid.RTStructureSetStorage, "RTSTRUCT", "an RTSTRUCT"),
        (uid.SegmentationStorage, "SEG", "a DICOM SEG"),
        (uid.BasicTextSRStorage, "SR", "Basic Text SR"),
    ],
)
def test_dicom_that_is_no_scan_is_refused_by_its_name(tmp_path, sop_class, modality, cause):
    (one,) = series(part=slice(1), SOPClassUID=sop_class, Modality=modality)
    del one.ImagePositionPatient
    with pytest.raises(InputError, match=cause):
        read_scan(write_dicom([one], tmp_path)[0])
    with pytest.raises(InputError, match=sop_class.name.removesuffix(" Storage")):
        read_scan(tmp_path)
