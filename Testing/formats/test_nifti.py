import gzip
import struct

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from sample_files import noise_volume

VOLUME = noise_volume((20, 30, 40))
# Formats and byte offsets, from nifti1.h.
FIELDS = {
    "slice_pixdim": ("f", 88),
    "slope": ("f", 112),
    "intercept": ("f", 116),
    "units": ("B", 123),
    "qform_code": ("h", 252),
    "sform_code": ("h", 254),
    "qoffset_z": ("f", 276),
    "y_per_slice": ("f", 304),
    "magic": ("4s", 344),
}


def written(path, volume=VOLUME, **fields):
    write_volume(volume, path)
    stored = bytearray(path.read_bytes())
    for name, value in fields.items():
        struct.pack_into("<" + FIELDS[name][0], stored, FIELDS[name][1], value)
    path.write_bytes(stored)
    return path


def assert_reads(path, volume=VOLUME):
    read = read_scan(path).volume
    np.testing.assert_array_equal(read.array, volume.array, strict=True)
    assert read.grid.corners() == pytest.approx(volume.grid.corners(), rel=1e-5, abs=1e-3)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"sform_code": 0},
        {"sform_code": 2},
        {"qform_code": 0, "sform_code": 0},
        {"qoffset_z": 32},
        {"slope": 0.3, "intercept": -1024},
        {"slope": 0},
        {"units": 1},
        {"units": 3},
    ],
)
@pytest.mark.parametrize("flip", [1, -1])
def test_a_sound_file_reads_as_in_simpleitk(tmp_path, fields, flip):
    steps = VOLUME.grid.steps * [[flip], [1], [1]] @ Rotation.from_euler("xyz", [10, 20, 70], degrees=True).as_matrix()
    path = written(
        tmp_path / "a.nii", Volume(VOLUME.array, Grid(VOLUME.grid.shape, VOLUME.grid.origin, steps)), **fields
    )
    assert_reads(path, volume_from_image(sitk.ReadImage(path)))


def test_an_analyze_pair_reads_as_in_simpleitk_by_either_name(tmp_path):
    path = written(tmp_path / "a.hdr", magic=b"")
    for name in ("a.hdr", "a.img"):
        assert_reads(tmp_path / name, volume_from_image(sitk.ReadImage(path)))
    (tmp_path / "a.img").unlink()
    with pytest.raises(InputError, match=r"\.img file .* is missing"):
        read_scan(path)


@pytest.mark.parametrize("pixdim", [0, 1, 2.75])
@pytest.mark.parametrize("sform_code", [1, 2])
def test_the_sform_gives_the_spacing_whatever_pixdim_says(tmp_path, pixdim, sform_code):
    assert_reads(written(tmp_path / "a.nii", slice_pixdim=pixdim, qform_code=0, sform_code=sform_code))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"sform_code": 2, "qoffset_z": -268}, r"sform and the qform .* 32\.0 mm, so its place"),
        ({"slice_pixdim": 2.75}, "sform and the qform .* voxel size"),
        ({"sform_code": 0, "slice_pixdim": 0}, "no usable geometry"),
    ],
)
def test_geometry_in_doubt_is_refused(tmp_path, fields, cause):
    with pytest.raises(InputError, match=cause):
        read_scan(written(tmp_path / "a.nii", **fields))


@pytest.mark.parametrize("qform_code", [0, 1])
@pytest.mark.parametrize("skew", [0.0025, 0.5])
def test_a_sheared_sform_is_kept(tmp_path, skew, qform_code):
    grid = read_scan(written(tmp_path / "a.nii", qform_code=qform_code, y_per_slice=skew)).volume.grid
    assert grid.to_lps([10, 2, 4]) == pytest.approx(VOLUME.grid.to_lps([10, 2, 4]) - [0, 10 * skew, 0])


def test_the_file_that_is_named_is_read_and_not_its_twin(tmp_path):
    other = VOLUME.with_array(VOLUME.array // 2)
    for name, volume in {"a.nii.gz": VOLUME, "a.nii": other}.items():
        write_volume(volume, tmp_path / name)
    assert_reads(tmp_path / "a.nii.gz")
    assert_reads(tmp_path / "a.nii", other)


def test_values_that_are_not_finite_stay_so(tmp_path):
    values = VOLUME.array.astype(np.float32)
    values[0], values[1] = np.nan, -np.inf
    assert_reads(written(tmp_path / "a.nii.gz", VOLUME.with_array(values)), VOLUME.with_array(values))


@pytest.mark.parametrize("order", "<>")
def test_nifti_2_is_read_in_either_byte_order(tmp_path, order):
    header = bytearray(544)
    struct.pack_into(f"{order}i8s2h8q", header, 0, 540, b"n+2\0\r\n\x1a\n", 4, 16, 3, 40, 30, 20, 1, 1, 1, 1)
    struct.pack_into(f"{order}q", header, 168, 544)
    struct.pack_into(f"{order}i", header, 348, 1)
    struct.pack_into(f"{order}12d", header, 400, -0.5, 0, 0, 10, 0, -0.75, 0, -20, 0, 0, 2.5, -300)
    (tmp_path / "a.nii").write_bytes(header + VOLUME.array.astype(f"{order}i2").tobytes())
    assert_reads(tmp_path / "a.nii")


def test_a_file_compressed_in_blocks_is_whole_and_one_with_a_wrong_sum_is_not(tmp_path):
    whole = written(tmp_path / "a.nii").read_bytes()
    packed = gzip.compress(whole[:9000]) + gzip.compress(whole[9000:], 0)
    (tmp_path / "b.nii.gz").write_bytes(packed)
    assert_reads(tmp_path / "b.nii.gz")
    (tmp_path / "b.nii.gz").write_bytes(packed[:-100] + b"oops" + packed[-96:])
    with pytest.raises(InputError, match="damaged"):
        read_scan(tmp_path / "b.nii.gz")
