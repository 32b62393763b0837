import gc
import gzip
import os
import struct

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.itk import image_from_volume, volume_from_image
from mgrf_registration.formats.scans import read_mask, read_scan, write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from sample_files import noise_volume

VOLUME = noise_volume((20, 30, 40))


@pytest.mark.parametrize("name", ["a.nrrd", "a.nhdr", "a.nii", "a.nii.gz", "a.mha", "a.mhd", "a.hdr"])
def test_an_oblique_scan_reads_as_simpleitk_places_it(tmp_path, name):
    turned = VOLUME.grid.steps @ Rotation.from_euler("xyz", [10, 20, 170], degrees=True).as_matrix()
    write_volume(Volume(VOLUME.array, Grid(VOLUME.grid.shape, VOLUME.grid.origin, turned)), tmp_path / name)
    read, image = read_scan(tmp_path / name).volume, sitk.ReadImage(tmp_path / name)
    assert read.array.dtype == np.int16
    assert np.array_equal(read.array, VOLUME.array)
    assert read.array[3, 2, 1] == image[1, 2, 3]
    assert read.grid.to_lps([3, 2, 1]) == pytest.approx(image.TransformIndexToPhysicalPoint((1, 2, 3)))
    assert read.grid.steps == pytest.approx(turned, abs=1e-5)


def test_a_view_outlives_its_image():
    view = volume_from_image(image_from_volume(VOLUME)).array[5:]
    gc.collect()
    for _ in range(5):
        sitk.Image([40, 30, 20], sitk.sitkInt16)
    assert np.array_equal(view, VOLUME.array[5:])


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kind", ["nrrd", "nhdr", "nii", "nii.gz", "mha", "mhd", "hdr", "vtk", "gipl", "mrc"])
def test_a_truncated_file_is_refused(tmp_path, kind, compressed):
    sitk.WriteImage(image_from_volume(VOLUME), tmp_path / f"a.{kind}", compressed)
    largest = max(tmp_path.iterdir(), key=lambda path: path.stat().st_size)
    os.truncate(largest, largest.stat().st_size * 9 // 10)
    with pytest.raises(InputError, match="truncated"):
        read_scan(tmp_path / f"a.{kind}")


def test_nifti_compressed_in_blocks_is_not_taken_for_truncated(tmp_path):
    write_volume(VOLUME, tmp_path / "a.nii")
    whole = (tmp_path / "a.nii").read_bytes()
    (tmp_path / "b.nii.gz").write_bytes(gzip.compress(whole[:9000]) + gzip.compress(whole[9000:]))
    assert np.array_equal(read_scan(tmp_path / "b.nii.gz").volume.array, VOLUME.array)


@pytest.mark.parametrize("qform_code", [0, 1])
@pytest.mark.parametrize("skew", [0.0025, 0.5])
def test_a_skewed_nifti_keeps_its_true_geometry(tmp_path, skew, qform_code):
    write_volume(VOLUME, tmp_path / "a.nii")
    stored = bytearray((tmp_path / "a.nii").read_bytes())
    struct.pack_into("<h", stored, 252, qform_code)
    struct.pack_into("<f", stored, 304, skew)  # srow_y[2]: each slice lies further anterior
    (tmp_path / "a.nii").write_bytes(stored)
    grid = read_scan(tmp_path / "a.nii").volume.grid
    assert grid.to_lps([10, 2, 4]) == pytest.approx(VOLUME.grid.to_lps([10, 2, 4]) - [0, 10 * skew, 0])
    assert "ITK_NIFTI_SFORM_PERMISSIVE" not in os.environ


def test_a_fourth_axis_of_length_one_is_no_4d_image(tmp_path):
    sitk.WriteImage(sitk.JoinSeries([image_from_volume(VOLUME)]), tmp_path / "a.mha")
    read = read_scan(tmp_path / "a.mha").volume
    assert np.array_equal(read.array, VOLUME.array)
    assert read.grid.steps == pytest.approx(VOLUME.grid.steps)


def test_a_slicer_segmentation_in_layers_is_one_mask(tmp_path):
    layers = [VOLUME.array > 1000, VOLUME.array < -900]
    image = sitk.Compose([image_from_volume(VOLUME.with_array(layer)) for layer in layers])
    image.SetMetaData("Segment0_ID", "Segment_1")
    sitk.WriteImage(image, tmp_path / "lungs.seg.nrrd")
    mask = read_mask(tmp_path / "lungs.seg.nrrd")
    assert np.array_equal(mask.array != 0, layers[0] | layers[1])
    assert mask.grid.corners() == pytest.approx(VOLUME.grid.corners())
