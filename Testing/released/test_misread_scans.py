"""Results that release 0.1.0 made from scans which are now read differently, or refused."""

import json
import struct
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

import mgrf_registration as mgrf
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.store.scan_records import ScanRecord
from released_files import unpack_release
from sample_files import dicom_slices, multi_frame, noise_volume, write_dicom

VOLUME, SERIES = noise_volume(), "2.25.2"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack_release(tmp_path_factory.mktemp("released")) / "result"


def by_itk(path):
    """As that release read every file."""
    return path, volume_from_image(sitk.ReadImage(path))


def merged_breaths(folder):
    slices = dicom_slices(VOLUME, SeriesInstanceUID=SERIES)
    for number, one in enumerate(slices):
        one.AcquisitionNumber = 1 + number % 2
    write_dicom(slices, folder)
    return folder, VOLUME


def disagreeing_pixdim(folder):
    write_volume(VOLUME, path := folder / "scan.nii")
    data = bytearray(path.read_bytes())
    struct.pack_into("<f", data, 88, 2.75)
    struct.pack_into("<2h", data, 252, 0, 2)
    path.write_bytes(data)
    return by_itk(path)


def nrrd(folder, geometry):
    header = f"NRRD0004\ntype: short\ndimension: 3\nsizes: 16 12 8\nendian: little\nencoding: raw\n{geometry}\n"
    (folder / "scan.nrrd").write_bytes(header.encode() + VOLUME.array.tobytes())
    return by_itk(folder / "scan.nrrd")


def centimetres(folder):
    return nrrd(folder, 'spacings: 0.5 0.5 0.5\nunits: "cm" "cm" "cm"\n')


def no_voxel_size(folder):
    return nrrd(folder, "")


def not_finite(folder):
    write_volume(VOLUME.with_array(np.where(VOLUME.array > 1400, np.nan, VOLUME.array)), folder / "scan.nii")
    return by_itk(folder / "scan.nii")


def rescale_for_each_frame(folder):
    slices = dicom_slices(VOLUME, SeriesInstanceUID=SERIES)
    slices[3].RescaleIntercept = 0
    (path,) = write_dicom([multi_frame(slices)], folder)
    return path, VOLUME.with_array(by_itk(path)[1].array.astype(np.int16))


def reopened(released, path, as_read):
    """The released result, as if its follow-up had been `path`."""
    stored = json.loads((released / "result.json").read_text())
    stored["followup"] |= ScanRecord.of("followup", Scan(as_read)).to_dict(released)
    stored["followup"] |= {"path": str(path), "series_uid": SERIES}
    (released / "result.json").write_text(json.dumps(stored))
    assert stored["format_version"] == 1
    assert len(mgrf.read_landmark_errors(released).pairs) == 12
    assert mgrf.read_nodules(released).nodules[0].followup.outline.array.any()
    return mgrf.read_result(released)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (merged_breaths, "holds 2 volumes"),
        (disagreeing_pixdim, "not have the voxel size"),
        (centimetres, "not have the voxel size"),
        (no_voxel_size, "does not state its voxel size"),
    ],
)
def test_the_result_opens_and_says_why_its_scan_cannot_be_used(released, tmp_path, write, cause):
    mgrf.write_result(reopened(released, *write(tmp_path)), copy := Path(f"{tmp_path}-copy"))
    for folder in (released, copy):
        with pytest.raises(mgrf.ScanNotFound, match=f"follow-up scan .*{cause}.*release 0.1.0 misread it"):
            mgrf.warp_scan(mgrf.read_result(folder))


@pytest.mark.parametrize("write", [not_finite, rescale_for_each_frame])
def test_a_scan_that_differs_only_in_its_values_is_used_with_the_true_ones(released, tmp_path, write):
    path, as_read = write(tmp_path)
    with nullcontext() if write is not_finite else pytest.warns(mgrf.Notice, match="true CT numbers"):
        voxels = reopened(released, path, as_read).scans[1].volume.array
    assert np.isnan(voxels).any() if write is not_finite else np.array_equal(voxels[3], VOLUME.array[3] + 1024)
    with pytest.raises(mgrf.ScanNotFound, match="has changed"):
        mgrf.warp_scan(reopened(released, path, as_read.with_array(as_read.array + 1)))
