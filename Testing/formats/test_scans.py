import gc
import os
import shutil
import tempfile

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats import itk_paths
from mgrf_registration.formats.itk import image_from_volume, volume_from_image
from mgrf_registration.formats.scans import estimated_voxel_count, read_mask, read_scan, write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from sample_files import dicom_slices, noise_volume, write_dicom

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
@pytest.mark.parametrize(
    "kind", ["nrrd", "nhdr", "nii", "nii.gz", "mha", "mhd", "hdr", "vtk", "gipl", "gipl.gz", "mrc", "tif"]
)
def test_a_truncated_file_is_refused(tmp_path, kind, compressed):
    sitk.WriteImage(image_from_volume(VOLUME), tmp_path / f"a.{kind}", compressed)
    largest = max(tmp_path.iterdir(), key=lambda path: path.stat().st_size)
    os.truncate(largest, largest.stat().st_size * 9 // 10)
    with pytest.raises(InputError, match="truncated"):
        read_scan(tmp_path / f"a.{kind}")


def with_header_line(path, old, new):
    write_volume(VOLUME, path)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    return path


@pytest.mark.parametrize(
    ("name", "line", "scale"),
    [
        ("a.nrrd", b'space units: "cm" "cm" "cm"\n', 10),
        ("a.nhdr", b'space units: "m" "m" "m"\n', 1000),
        ("a.nrrd", b'space units: "millimeters" "mm" "mm"\n', 1),
        ("a.nrrd", b'space units: "" "" ""\nunits:=HU\n', 1),
        ("a.mha", b"DistanceUnits = cm\n", 10),
    ],
)
def test_lengths_are_converted_to_millimetres(tmp_path, name, line, scale):
    before = b"DimSize" if name == "a.mha" else b"space origin"
    grid = read_scan(with_header_line(tmp_path / name, before, line + before)).volume.grid
    assert grid.corners() == pytest.approx(scale * VOLUME.grid.corners())


def test_units_that_are_unknown_are_refused(tmp_path):
    path = with_header_line(tmp_path / "a.nrrd", b"space origin", b'space units: "px" "px" "px"\nspace origin')
    with pytest.raises(InputError, match="in px"):
        read_scan(path)


def test_a_voxel_size_is_never_made_up(tmp_path):
    header = b"NRRD0004\ntype: short\ndimension: 3\nsizes: 40 30 20\nendian: little\nencoding: raw\n\n"
    (tmp_path / "a.nrrd").write_bytes(header + VOLUME.array.tobytes())
    with_header_line(tmp_path / "a.mha", b"ElementSpacing", b"Comment")
    sitk.WriteImage(image_from_volume(VOLUME), tmp_path / "a.tif")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="does not state its"):
            read_scan(path)


def test_a_tiff_stack_at_1_mm_is_read(tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(VOLUME.array), tmp_path / "a.tif")
    assert np.array_equal(read_scan(tmp_path / "a.tif").volume.array, VOLUME.array)


@pytest.mark.parametrize(("kind", "cause"), [("zip", "a zip archive"), ("tar", "an archive"), ("gztar", "an archive")])
def test_an_archive_is_refused_by_its_name(tmp_path, kind, cause):
    (tmp_path / "scan").mkdir()
    write_volume(VOLUME, tmp_path / "scan" / "a.nii")
    with pytest.raises(InputError, match=cause):
        read_scan(shutil.make_archive(tmp_path / "scans", kind, tmp_path / "scan"))
    with pytest.raises(InputError, match=r"no DICOM files, only others .*\.nii"):
        read_scan(tmp_path)


@pytest.mark.parametrize("name", ["Größe 肺.nrrd", "Größe.nii.gz", "a.mhd", "a.nhdr"])
def test_where_itk_takes_only_ascii_it_is_given_nothing_else(tmp_path, monkeypatch, name):
    def ascii_only(function):
        def checked(first, file_name, *rest):
            assert file_name.isascii()
            return function(first, file_name, *rest)

        return checked

    folder, temporary = tmp_path / "Łódź", tmp_path / "temporary"
    for path in (folder, temporary):
        path.mkdir()
    monkeypatch.setattr(itk_paths, "_ASCII_ONLY", True)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(sitk, "WriteImage", ascii_only(sitk.WriteImage))
    monkeypatch.setattr(sitk.ImageFileReader, "SetFileName", ascii_only(sitk.ImageFileReader.SetFileName))
    write_volume(VOLUME, folder / name)
    assert np.array_equal(read_scan(folder / name).volume.array, VOLUME.array)
    assert not list(temporary.iterdir())


def test_the_voxel_count_is_estimated_from_one_header(tmp_path):
    for name in ("a.nii.gz", "a.nrrd"):
        write_volume(VOLUME, tmp_path / name)
    first = write_dicom(dicom_slices(VOLUME), tmp_path / "series")[0]
    paths = [tmp_path / "a.nii.gz", tmp_path / "a.nrrd", first.parent, first, tmp_path / "absent"]
    assert list(map(estimated_voxel_count, paths)) == [VOLUME.array.size] * 4 + [0]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.dcm", "a"])
def test_a_format_that_would_lose_the_geometry_is_not_written(tmp_path, name):
    with pytest.raises(InputError, match=r"\.nrrd"):
        write_volume(VOLUME, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.nrrd", "a.mha", "a.nii"])
def test_a_tilted_gantrys_grid_is_written_whole_or_not_at_all(tmp_path, name):
    grid = Grid(VOLUME.grid.shape, VOLUME.grid.origin, VOLUME.grid.steps + np.diag([0, 0.5, 0])[[1, 0, 2]])
    if name == "a.nii":
        with pytest.raises(InputError, match="tilted"):
            write_volume(Volume(VOLUME.array, grid), tmp_path / name)
    else:
        write_volume(Volume(VOLUME.array, grid), tmp_path / name)
        assert read_scan(tmp_path / name).volume.grid.corners() == pytest.approx(grid.corners())


@pytest.mark.parametrize(("name", "key"), [("a.nrrd", "caution"), ("a.mha", "caution"), ("a.nii", "descrip")])
def test_a_note_is_kept_in_the_header(tmp_path, name, key):
    write_volume(VOLUME, tmp_path / name, note="Warped: do not\nmeasure here. " * 5)
    assert sitk.ReadImage(tmp_path / name).GetMetaData(key).startswith("Warped: do not measure here. Warped")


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
