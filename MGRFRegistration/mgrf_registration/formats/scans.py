"""Scans and masks: any file that SimpleITK reads, or a DICOM folder."""

import os
from os import PathLike
from pathlib import Path

import SimpleITK as sitk

from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.formats.image_files import read_image_file
from mgrf_registration.formats.itk import image_from_volume, itk_file_name
from mgrf_registration.geometry.volume import Volume


def read_scan(path: str | PathLike[str], *, series: str | None = None) -> Scan:
    """Values keep their stored type and may be read-only. `series` is a DICOM series' number or UID."""
    path = Path(path).absolute()
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} may not be read: permission denied." if path.exists() else f"{path} does not exist.")
    image_io = "GDCMImageIO" if path.is_dir() else sitk.ImageFileReader.GetImageIOFromFileName(itk_file_name(path))
    if not image_io:
        raise InputError(f"{path} is not an image in a format that can be read, or its header is damaged.")
    if image_io == "GDCMImageIO":
        from mgrf_registration.formats.dicom.volume import read_dicom  # pydicom takes 0.15 s to import

        return read_dicom(path, series)
    return Scan(read_image_file(path, image_io), ScanInfo(path=str(path)))


def read_mask(path: str | PathLike[str]) -> Volume:
    """Whatever is not zero is lung."""
    return read_scan(path).volume


def write_volume(volume: Volume, path: str | PathLike[str]) -> None:
    """In the format that the extension names. Masks are compressed; scans are not, as that takes many seconds."""
    try:
        sitk.WriteImage(image_from_volume(volume), itk_file_name(Path(path)), volume.array.itemsize == 1, 1)
        read_scan(path)  # ITK does not notice if the disk fills as it closes the file
    except (RuntimeError, InputError) as error:
        raise OSError(f"{Path(path).name} could not be written. Is the disk full?") from error
