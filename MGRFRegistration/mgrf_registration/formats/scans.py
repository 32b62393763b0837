"""Scans and masks: image files, DICOM files and DICOM folders."""

import math
import os
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.formats.dicom import starts_as_dicom
from mgrf_registration.formats.image_files import read_image_file
from mgrf_registration.formats.itk import image_from_volume, itk_file_name
from mgrf_registration.formats.itk_paths import writable_by_itk
from mgrf_registration.formats.masks import binary_mask
from mgrf_registration.formats.nifti import nifti_size, read_nifti
from mgrf_registration.geometry.volume import Volume

_NIFTI_ENDINGS = (".nii", ".nii.gz", ".hdr")
_WRITTEN_ENDINGS = (".nrrd", ".nhdr", ".mha", ".mhd", *_NIFTI_ENDINGS)  # others lose the orientation or the spacing
_MOST_NIFTI_SHEAR = 1e-3


def read_scan(path: str | PathLike[str], *, series: str | None = None) -> Scan:
    """Values keep their stored type and may be read-only. `series` is a DICOM series' number or UID."""
    path = Path(path).absolute()
    itk_file_name(path)  # refuses a name that could not be stored or shown either
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} may not be read: permission denied." if path.exists() else f"{path} does not exist.")
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path} is neither a file nor a folder.")
    volume = None if path.is_dir() else read_nifti(path)
    if volume is None and (path.is_dir() or starts_as_dicom(path)):
        from mgrf_registration.formats.dicom.volume import read_dicom  # pydicom takes 0.15 s to import

        return read_dicom(path, None if series is None else str(series))
    return Scan(volume or read_image_file(path), ScanInfo(path=str(path)))


def read_mask(path: str | PathLike[str]) -> Volume:
    """True in the lungs."""
    return binary_mask(read_scan(path).volume, str(path))


def estimated_voxel_count(path: Path) -> int:
    """From one header, taking a DICOM folder's files to be alike. 0 if that cannot be read."""
    with suppress(RuntimeError, OSError, IndexError, InputError):
        if path.is_dir() or path.name.upper() == "DICOMDIR":
            files = sorted(file for file in (path if path.is_dir() else path.parent).rglob("*") if file.is_file())
            return math.prod(_size(files[len(files) // 2])) * len(files)
        size = _size(path)
        return math.prod(size) * (len(os.listdir(path.parent)) if size[2:] == [1] else 1)
    return 0


def _size(path: Path) -> list[int]:
    if size := nifti_size(path):
        return size
    reader = sitk.ImageFileReader()
    reader.SetFileName(itk_file_name(path))
    reader.ReadImageInformation()
    return list(reader.GetSize())


def write_volume(volume: Volume, path: str | PathLike[str], note: str = "") -> None:
    """In the format that the extension names. Masks are compressed; scans are not, as that takes many seconds.

    `note` goes in the header as `caution`. NIfTI keeps its first 79 characters, as the description.
    """
    file_name, axes = Path(path).name, volume.grid.directions
    is_nifti = file_name.endswith(_NIFTI_ENDINGS)
    if not file_name.endswith(_WRITTEN_ENDINGS):
        raise InputError(f"{file_name} does not end in one of {', '.join(_WRITTEN_ENDINGS)}.")
    if is_nifti and np.abs(axes @ axes.T - np.eye(3)).max() > _MOST_NIFTI_SHEAR:
        raise InputError(f"{file_name} would lose the shear of this scan's tilted gantry. Save it as .nrrd or .mha.")
    image = image_from_volume(volume)
    if note := " ".join(note.split()):
        entry = ("ITK_FileNotes", note.encode()[:79].decode(errors="ignore")) if is_nifti else ("caution", note)
        image.SetMetaData(*entry)
    try:
        with writable_by_itk(Path(path)) as name:
            sitk.WriteImage(image, name, volume.array.itemsize == 1, 1)
        read_scan(path)  # ITK does not notice if the disk fills as it closes the file
    except (RuntimeError, InputError) as error:
        raise OSError(f"{file_name} could not be written. Is the disk full?") from error
