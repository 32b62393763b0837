import os
import shutil
import tarfile
from contextlib import suppress
from datetime import date

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from sample_files import dicom_slices, multi_frame, noise_volume, write_dicom

VOLUME = noise_volume((8, 32, 40))


def assert_same(scan, volume=VOLUME):
    assert np.array_equal(scan.volume.array, volume.array)
    assert scan.volume.grid.corners() == pytest.approx(volume.grid.corners(), abs=1e-3)


def compress_with_gdcm(path, compressor):
    writer = sitk.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    writer.SetImageIO("GDCMImageIO")
    image = sitk.ReadImage(path, sitk.sitkInt16)
    writer.SetFileName(str(path))
    writer.UseCompressionOn()
    writer.SetCompressor(compressor)
    writer.Execute(image)


def test_a_series_is_read_in_hounsfield_with_its_date_and_patient(tmp_path):
    write_dicom(dicom_slices(VOLUME, PatientID="P7", PatientName="Phantom^A"), tmp_path / "study" / "series")
    scan = read_scan(tmp_path)
    assert_same(scan)
    files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "study" / "series"))
    assert_same(scan, volume_from_image(sitk.ReadImage(files)))  # GDCM reads the oblong pixels as we do
    assert scan.volume.array.dtype == np.int16
    assert (scan.info.scan_date, scan.info.patient_id, scan.info.patient_name) == (date(2020, 1, 31), "P7", "Phantom^A")


def test_a_tilted_gantry_gives_every_voxel_its_true_place(tmp_path):
    steps = VOLUME.grid.steps.copy()
    steps[1] = 0.75 * np.array([0, np.cos(0.3), -np.sin(0.3)])
    tilted = Volume(VOLUME.array, Grid(VOLUME.grid.shape, VOLUME.grid.origin, steps))
    write_dicom(dicom_slices(tilted), tmp_path)
    assert_same(read_scan(tmp_path), tilted)


def test_each_slice_has_its_own_rescale(tmp_path):
    slices = dicom_slices(VOLUME)
    slices[3].RescaleSlope, slices[3].RescaleIntercept = 0.5, -100.25
    write_dicom(slices, tmp_path)
    expected = VOLUME.array.astype(float)
    expected[3] = (expected[3] + 1024) / 2 - 100.25
    assert_same(read_scan(tmp_path), VOLUME.with_array(expected))


@pytest.mark.parametrize("encoding", ["RLE", "JPEG", "JPEG2000", "deflated", "implicit without preamble"])
def test_every_encoding_gives_the_same_scan(tmp_path, encoding):
    slices = dicom_slices(VOLUME)
    for one in slices:
        if encoding == "RLE":
            one.compress(uid.RLELossless)
        elif encoding == "deflated":
            one.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    for one, path in zip(slices, write_dicom(slices, tmp_path), strict=True):
        if encoding.startswith("JPEG"):
            compress_with_gdcm(path, encoding)
            assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
        elif encoding.startswith("implicit"):
            del one.file_meta
            one.save_as(path, implicit_vr=True)
    assert_same(read_scan(tmp_path))


@pytest.mark.parametrize("compressor", ["JPEG", "JPEG2000"])
def test_compressed_pixels_are_read_from_a_header_that_itk_refuses(tmp_path, compressor):
    for path in write_dicom(dicom_slices(VOLUME), tmp_path):
        compress_with_gdcm(path, compressor)
        one = pydicom.dcmread(path)
        one.SpacingBetweenSlices = 0
        one.save_as(path)
    assert_same(read_scan(tmp_path))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(place=st.floats(0, 1, exclude_max=True), byte=st.sampled_from(b"\0\xff,\\0"), is_enhanced=st.booleans())
def test_a_garbled_header_is_read_or_refused_and_never_crashes(tmp_path_factory, place, byte, is_enhanced):
    slices = dicom_slices(noise_volume((4, 2, 2)), SliceThickness=2, InstanceNumber=1, AcquisitionNumber=1)
    path = write_dicom([multi_frame(slices)] if is_enhanced else slices, tmp_path_factory.mktemp("garbled"))[0]
    stored = bytearray(path.read_bytes())
    stored[int(place * len(stored))] = byte
    path.write_bytes(stored)
    with suppress(InputError):
        assert np.isfinite(read_scan(path.parent).volume.grid.corners()).all()


def test_scouts_reports_copies_and_other_files_are_passed_over(tmp_path):
    slices = dicom_slices(VOLUME)
    paths = write_dicom(slices, tmp_path)
    shutil.copy(paths[2], tmp_path / "copy.dcm")
    coronal = {"ImageOrientationPatient": [1, 0, 0, 0, 0, -1]}
    write_dicom(dicom_slices(VOLUME, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"], **coronal), tmp_path)
    write_dicom(dicom_slices(VOLUME, SeriesInstanceUID=slices[0].SeriesInstanceUID, **coronal)[:1], tmp_path)
    write_dicom(dicom_slices(VOLUME, Modality="PT", SeriesNumber=9), tmp_path)
    report = dicom_slices(VOLUME, Modality="SR", SOPClassUID=uid.BasicTextSRStorage)[0]
    del report.PixelData, report.Rows, report.ImagePositionPatient
    write_dicom([report], tmp_path)
    (tmp_path / "README.txt").write_text("Exported scans")
    assert_same(read_scan(tmp_path))


def test_several_volumes_are_listed_and_one_can_be_chosen(tmp_path):
    other = VOLUME.with_array(VOLUME.array // 2)
    write_dicom(dicom_slices(VOLUME, SeriesDescription="LUNG 1.25"), tmp_path)
    write_dicom(second := dicom_slices(other, SeriesNumber=3, SeriesDescription="SOFT 5"), tmp_path)
    with pytest.raises(InputError, match="holds 2 volumes") as refusal:
        read_scan(tmp_path)
    assert "2: 8 slices, LUNG 1.25" in str(refusal.value)
    assert "3: 8 slices, SOFT 5" in str(refusal.value)
    assert_same(read_scan(tmp_path, series="2"))
    assert_same(read_scan(tmp_path, series=second[0].SeriesInstanceUID), other)
    with pytest.raises(InputError, match="no series 4"):
        read_scan(tmp_path, series="4")


def test_phases_in_one_series_are_told_apart(tmp_path):
    other, series = VOLUME.with_array(VOLUME.array // 2), uid.generate_uid()
    for number, volume in enumerate((VOLUME, other), 1):
        write_dicom(dicom_slices(volume, SeriesInstanceUID=series, AcquisitionNumber=number), tmp_path)
    with pytest.raises(InputError, match="2:2: 8 slices"):
        read_scan(tmp_path)
    scan = read_scan(tmp_path, series="2:2")
    assert_same(read_scan(tmp_path, series=scan.info.series_uid), other)


@pytest.mark.parametrize("is_compressed", [False, True])
def test_each_frame_of_an_enhanced_file_has_its_own_rescale(tmp_path, is_compressed):
    slices = dicom_slices(VOLUME, SliceThickness=3, ConvolutionKernel="B70f")[::-1]
    for one in slices[2::2]:
        one.set_pixel_data(one.pixel_array - np.int16(1024), "MONOCHROME2", 16)
        one.RescaleIntercept = 0
    whole = multi_frame(slices)
    if is_compressed:
        whole.compress(uid.RLELossless)
    scan = read_scan(write_dicom([whole], tmp_path)[0])
    assert_same(scan)
    assert (scan.info.slice_thickness_mm, scan.info.kernel) == (3, "B70f")


@pytest.mark.parametrize("encoding", [None, uid.RLELossless])
@pytest.mark.parametrize(
    "tags",
    [
        {"SpacingBetweenSlices": 0},
        {"SpacingBetweenSlices": -2.5},
        {"SliceThickness": 0},
        {"PhotometricInterpretation": "MONOCHROME1"},
        {"SOPClassUID": uid.SecondaryCaptureImageStorage},
    ],
)
def test_tags_that_do_not_place_or_scale_the_pixels_change_nothing(tmp_path, tags, encoding):
    slices = dicom_slices(VOLUME)
    for one in slices:
        one.update(tags)
        if encoding:
            one.compress(encoding)
    write_dicom(slices, tmp_path)
    assert_same(read_scan(tmp_path))


@pytest.mark.parametrize("encoding", [None, uid.RLELossless])
@pytest.mark.parametrize(("padding", "limit"), [(4095, None), (65535, None), (1024, None), (4000, 4095)])
def test_high_padding_lies_below_air_and_tissue_of_the_same_value_stays(tmp_path, padding, limit, encoding):
    stored = np.full(VOLUME.grid.shape, padding + bool(limit), np.uint16)
    stored[:, 2:-2, 2:-2], stored[:, 9, 9] = 300, padding
    slices = dicom_slices(VOLUME)
    for one, values in zip(slices, stored, strict=True):
        one.set_pixel_data(values, "MONOCHROME2", 16)
        one.add_new("PixelPaddingValue", "US", padding)
        one.add_new("PixelPaddingRangeLimit", "US", limit)
        if encoding:
            one.compress(encoding)
    write_dicom(slices, tmp_path)
    read = read_scan(tmp_path).volume.array
    assert (read[:, :2] == -2048).all()
    assert read[0, 9, 8:10].tolist() == [300 - 1024, min(padding - 1024, 32767)]


def test_a_missing_slice_is_named(tmp_path):
    write_dicom(dicom_slices(VOLUME), tmp_path)[4].unlink()
    with pytest.raises(InputError, match=r"between the slices at -292\.5 and -287\.5 mm.*missing"):
        read_scan(tmp_path)


@pytest.mark.parametrize(("shift", "cause"), [([3, 0, 0], "out of line"), ([0, 0, 2.5], "several slices at")])
def test_a_slice_out_of_place_is_refused(tmp_path, shift, cause):
    slices = dicom_slices(VOLUME)
    slices[4].ImagePositionPatient = np.add(slices[4].ImagePositionPatient, shift).tolist()
    write_dicom(slices, tmp_path)
    with pytest.raises(InputError, match=cause):
        read_scan(tmp_path)


@pytest.mark.parametrize("compressor", [None, "JPEG", "JPEG2000"])
@pytest.mark.parametrize("kept", [0.1, 0.9])
def test_a_truncated_slice_is_refused(tmp_path, compressor, kept):
    path = write_dicom(dicom_slices(VOLUME), tmp_path)[3]
    if compressor:
        compress_with_gdcm(path, compressor)
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(InputError, match=r"damaged|truncated"):
        read_scan(tmp_path)


def test_a_real_series_agrees_with_simpleitks_series_reader(tmp_path, shared_data):
    with tarfile.open(shared_data / "rider" / "dicom.tar.bz2", "r|bz2") as archive:
        first = None
        for member in archive:
            if member.isfile():
                first = first or os.path.dirname(member.name)
                if os.path.dirname(member.name) != first:
                    break
                archive.extract(member, tmp_path, filter="data")
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / first)))
    assert_same(read_scan(tmp_path), volume_from_image(image))
