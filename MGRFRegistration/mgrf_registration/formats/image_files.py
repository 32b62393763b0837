"""Image files through SimpleITK, with the checks that its readers leave out."""

import glob
import gzip
import math
import os
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.itk import grid_from_header, volume_from_image
from mgrf_registration.formats.limits import check_voxel_count
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume

_NIFTI = "NiftiImageIO"
_SILENT_IF_TRUNCATED = (_NIFTI, "GiplImageIO", "MRCImageIO", "VTKImageIO")  # these make up what is missing
_ALLOW_SKEW = "ITK_NIFTI_SFORM_PERMISSIVE"
_environment_lock = threading.Lock()


def read_image_file(path: Path, image_io: str) -> Volume:
    """`image_io` names the ITK reader that knows the file."""
    try:
        return _read(path, image_io)
    except RuntimeError as error:
        if "orthonormal" in str(error) and _ALLOW_SKEW not in os.environ:
            with _skew_allowed():
                return read_image_file(path, image_io)
        if re.search("allocate memory|bad_alloc", str(error)):
            raise MemoryError from error
        raise InputError(f"{path} is truncated or damaged, or the data file that it names is missing.") from error


def _read(path: Path, image_io: str) -> Volume:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    if reader.HasMetaDataKey("Segment0_ID") and reader.GetNumberOfComponents() > 1:
        return _merged_layers(reader, path)
    grid = grid_from_header(reader, str(path))
    check_voxel_count(grid.shape, str(path))
    if image_io in _SILENT_IF_TRUNCATED and not _is_whole(path, reader, math.prod(grid.shape)):
        raise InputError(f"{path} is truncated: it holds fewer voxels than its header says. Copy it again.")
    if image_io == _NIFTI:
        grid = _skewed_nifti_grid(reader, grid) or grid
    return Volume(volume_from_image(reader.Execute(), str(path)).array, grid)


def _merged_layers(reader: sitk.ImageFileReader, path: Path) -> Volume:
    """Slicer saves segments that overlap in layers."""
    check_voxel_count((*reader.GetSize()[::-1], reader.GetNumberOfComponents()), str(path))
    layers = reader.Execute()
    first = volume_from_image(sitk.VectorIndexSelectionCast(layers, 0), str(path))
    return first.with_array(sitk.GetArrayViewFromImage(layers).max(axis=-1))


def _is_whole(path: Path, header: sitk.ImageFileReader, voxel_count: int) -> bool:
    if header.GetImageIO() == _NIFTI:
        needed = int(float(header.GetMetaData("vox_offset"))) + voxel_count * int(header.GetMetaData("bitpix")) // 8
        if match := re.fullmatch(r"(.*)\.hdr(\.gz)?", path.name):
            path = next(path.parent.glob(f"{glob.escape(match[1])}.img*"), path)
    else:
        needed = voxel_count * sitk.Image([1, 1], header.GetPixelID()).GetSizeOfPixelComponent()
    if path.suffix.lower() != ".gz":
        return path.stat().st_size >= needed
    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        if int.from_bytes(file.read(), "little") == needed % 2**32:  # a gzip stream ends with its length (RFC 1952)
            return True
    try:
        with gzip.open(path) as unpacked:
            return unpacked.seek(0, os.SEEK_END) >= needed
    except (EOFError, OSError, zlib.error):
        return False


def _skewed_nifti_grid(header: sitk.ImageFileReader, grid: Grid) -> Grid | None:
    """The scanner's true geometry if its axes are not at right angles, as under a tilted gantry. ITK squares them."""
    sform, qform, units = (int(header.GetMetaData(key)) for key in ("sform_code", "qform_code", "xyzt_units"))
    if not (sform == 1 or (sform and not qform)) or units & 7 not in (0, 2):  # 1: scanner's space; 2: millimetres
        return None
    to_lps = np.array([header.GetMetaData(f"srow_{axis}").split() for axis in "xyz"], float) * [[-1], [-1], [1]]
    if abs(np.linalg.det(to_lps[:, :3])) < 1e-12:
        return None
    true = Grid(grid.shape, to_lps[:, 3], to_lps[:, 2::-1].T.copy())
    return true if np.abs(true.directions @ true.directions.T - np.eye(3)).max() > 1e-4 else None


@contextmanager
def _skew_allowed() -> Iterator[None]:
    """For one read only, since Slicer's own reader shares the setting."""
    with _environment_lock:
        os.environ[_ALLOW_SKEW] = "1"
        try:
            yield
        finally:
            del os.environ[_ALLOW_SKEW]
