"""Image files through SimpleITK, with the checks that its readers leave out."""

import gzip
import math
import os
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.itk import grid_from_header, volume_buffer, volume_from_image
from mgrf_registration.formats.itk_paths import readable_by_itk
from mgrf_registration.formats.limits import check_voxel_count
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume

# These readers make up what a truncated file lacks. With each, the least bytes that its header has.
_SILENT_IF_TRUNCATED = {"GiplImageIO": 256, "MRCImageIO": 1024, "VTKImageIO": 100}
# For formats with a text header: the line that ends it, the fields that give a voxel size, and those that give units.
_TEXT_HEADERS = {
    "NrrdImageIO": (r"\r?\n\r?\n", "space ?directions|spacings", "(?:space ?)?units"),
    "MetaImageIO": ("ElementDataFile", "ElementSpacing|ElementSize", "DistanceUnits"),
}
_MOST_HEADER_BYTES = 1 << 20
_MM_PER_UNIT = {
    "mm": 1,
    "millimeter": 1,
    "cm": 10,
    "centimeter": 10,
    "m": 1000,
    "meter": 1000,
    "um": 1e-3,
    "micron": 1e-3,
}
# How files start that are brought in place of a scan.
_UNPACK = "archive. Unpack it, and give the folder or scan that it holds"
_OTHER_KINDS = {
    rb"PK\x03\x04": f"a zip {_UNPACK}",
    rb"7z\xbc\xaf|Rar!|BZh|\xfd7zXZ|\x1f\x8b|.{257}ustar": f"an {_UNPACK}",
    rb"\x93NUMPY": "a NumPy array, which has no voxel size. Save it as NRRD or NIfTI with its spacing",
}


def read_image_file(path: Path) -> Volume:
    with _header_of(path) as reader:
        if reader.HasMetaDataKey("Segment0_ID") and reader.GetNumberOfComponents() > 1:
            return _merged_layers(reader, path)
        if reader.GetImageIO() == "TIFFImageIO":
            _check_tiff(path, reader)
        grid = grid_from_header(reader, str(path))
        check_voxel_count(grid.shape, str(path))
        if reader.GetImageIO() in _SILENT_IF_TRUNCATED:
            _check_length(path, reader)
        voxels = volume_buffer(reader.Execute()).reshape(grid.shape)
        scale = _mm_per_unit(path, reader.GetImageIO())
    return Volume(voxels, Grid(grid.shape, grid.origin * scale, grid.steps * scale))


def read_image_grid(path: Path) -> Grid:
    with _header_of(path) as reader:
        return grid_from_header(reader, str(path))


@contextmanager
def unpacked(path: Path) -> Iterator[BufferedIOBase]:
    """The file's bytes, through gzip if it is compressed."""
    with path.open("rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path} is truncated or damaged: it cannot be unpacked. Copy it again.") from error


@contextmanager
def _header_of(path: Path) -> Iterator[sitk.ImageFileReader]:
    """A reader that has read the header. ITK's errors, then or later, become ours."""
    with readable_by_itk(path) as name:
        reader = sitk.ImageFileReader()
        reader.SetFileName(name)
        if not (image_io := reader.GetImageIOFromFileName(name)):
            raise InputError(f"{path} is {_what_else(path)}.")
        reader.SetImageIO(image_io)
        try:
            reader.ReadImageInformation()
            yield reader
        except RuntimeError as error:
            if re.search("allocate memory|bad_alloc", str(error)):
                raise MemoryError from error
            raise InputError(f"{path} is truncated or damaged, or the data file that it names is missing.") from error


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MOST_HEADER_BYTES)


def _what_else(path: Path) -> str:
    start = _start_of(path)
    kinds = (kind for signature, kind in _OTHER_KINDS.items() if re.match(signature, start, re.DOTALL))
    return next(kinds, "not an image in a format that can be read, or its header is damaged")


def _check_length(path: Path, header: sitk.ImageFileReader) -> None:
    voxel_bytes = sitk.Image([1, 1], header.GetPixelID()).GetSizeOfPixelComponent()
    with unpacked(path) as file:
        length = file.seek(0, os.SEEK_END)
    if length < _SILENT_IF_TRUNCATED[header.GetImageIO()] + math.prod(header.GetSize()) * voxel_bytes:
        raise InputError(f"{path} is truncated: it holds fewer voxels than its header says. Copy it again.")


def _mm_per_unit(path: Path, image_io: str) -> float:
    """ITK takes every length for millimetres, and a voxel size that is not stated for 1."""
    if image_io not in _TEXT_HEADERS:
        return 1
    end, size_fields, unit_fields = _TEXT_HEADERS[image_io]
    header = re.split(end, _start_of(path).decode("latin-1"), maxsplit=1)[0]
    if not re.search(rf"^\s*({size_fields})\s*[:=].*\d", header, re.MULTILINE | re.IGNORECASE):
        raise InputError(f"{path} does not state its voxel size. Save it again with its spacing.")
    stated = re.search(rf"^\s*(?:{unit_fields})\s*[:=](?!=)(.*)", header, re.MULTILINE | re.IGNORECASE)
    units = [
        unit.replace("metre", "meter").removesuffix("s")
        for unit in re.findall(r"\w+", stated[1].lower() if stated else "")
    ]
    scales = {_MM_PER_UNIT.get(unit, 0) for unit in units[:3]} or {1}
    if len(scales) > 1 or 0 in scales:
        raise InputError(f"{path} gives its lengths in {', '.join(units)}. Save it with all of them in mm.")
    return scales.pop()


def _check_tiff(path: Path, header: sitk.ImageFileReader) -> None:
    """ITK stops in silence at the last whole page, and takes the pages to be 1 mm apart."""
    from PIL import Image  # only TIFF needs it

    try:
        with warnings.catch_warnings(action="error"), Image.open(path, formats=["TIFF"]) as stack:
            pages, states_pixel_size = (
                getattr(stack, "n_frames", 1),
                "dpi" in stack.info and stack.info["dpi"] != (1, 1),
            )
    except Exception as error:  # Pillow reports a broken chain of pages by a warning or one of many errors
        raise InputError(f"{path} is truncated or damaged: its list of pages breaks off. Copy it again.") from error
    if pages > 1 and not (states_pixel_size and np.allclose(header.GetSpacing(), 1, rtol=1e-3)):
        raise InputError(
            f"{path} is a TIFF stack, which does not state its slice spacing. Only one resampled to 1 mm is read. "
            "Save it as NRRD or NIfTI with its spacing."
        )


def _merged_layers(reader: sitk.ImageFileReader, path: Path) -> Volume:
    """Slicer saves segments that overlap in layers."""
    check_voxel_count((*reader.GetSize()[::-1], reader.GetNumberOfComponents()), str(path))
    layers = reader.Execute()
    first = volume_from_image(sitk.VectorIndexSelectionCast(layers, 0), str(path))
    return first.with_array(sitk.GetArrayViewFromImage(layers).max(axis=-1))
