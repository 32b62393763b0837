"""A DICOM series as a scan. The geometry comes from each slice's position, so a tilted gantry gives a sheared grid."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.dicom.series import Slice, choose_stack
from mgrf_registration.formats.dicom.tags import scan_info_from_tags
from mgrf_registration.formats.itk import itk_file_name
from mgrf_registration.formats.limits import check_voxel_count
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume

_POSITION_TOLERANCE = 0.1  # of the slice spacing: positions are often written to 0.1 mm or so


def read_dicom(path: Path, series: str | None) -> Scan:
    stack = choose_stack(path, series)
    normal = np.cross(*np.reshape(stack.slices[0].orientation, (2, 3)))
    slices = sorted(stack.slices, key=lambda one: float(normal @ one.position))
    grid = _grid(slices, normal, path)
    check_voxel_count(grid.shape, str(path))
    info = replace(scan_info_from_tags(stack.header), path=str(path), series_uid=stack.uid or None)
    return Scan(Volume(_read_voxels(slices, grid.shape), grid), info)


def _grid(slices: list[Slice], normal: Array, path: Path) -> Grid:
    positions = np.array([one.position for one in slices])
    heights = positions @ normal
    gaps, step = np.diff(heights), (positions[-1] - positions[0]) / (len(slices) - 1)
    usual, widest = float(np.median(gaps)), int(gaps.argmax())
    if gaps.min() < 1e-3:
        raise InputError(
            f"{path} has several slices at {heights[gaps.argmin()]:.1f} mm, as a 4D or repeated scan does. "
            "Put the files of one phase in a folder of their own."
        )
    if gaps[widest] > 1.5 * usual:
        raise InputError(
            f"{path} has a gap between the slices at {heights[widest]:.1f} and {heights[widest + 1]:.1f} mm, where "
            f"others are {usual:.3g} mm apart: a slice is missing or damaged, or the spacing is uneven. "
            "Export the whole series again."
        )
    astray = np.linalg.norm(positions - positions[0] - np.arange(len(slices))[:, None] * step, axis=1).max()
    if astray > _POSITION_TOLERANCE * usual:
        raise InputError(
            f"The slices of {path} are unevenly spaced or out of line, by up to {astray:.2g} mm. "
            "Load them in Slicer, which corrects this, and register them there."
        )
    first = slices[0]
    in_plane = np.reshape(first.orientation, (2, 3))[::-1] * np.array(first.pixel_spacing)[:, None]
    return Grid((len(slices), first.header.Rows, first.header.Columns), positions[0], np.vstack([step, in_plane]))


def _read_voxels(slices: list[Slice], shape: tuple[int, ...]) -> Array:
    """SimpleITK decodes every common compression, which pydicom alone does not, and rescales each slice."""
    places: dict[Path, list[int]] = defaultdict(list)
    for k, one in enumerate(slices):
        if one.is_cut_short:
            raise InputError(f"{one.path} is truncated: its pixels are incomplete. Copy or export the series again.")
        places[one.path].append(k)
    is_whole = all(_holds_whole_hounsfield(one.header) for one in slices)
    voxels = np.empty(shape, np.int16 if is_whole else np.float32)

    def read_file(path: Path) -> None:
        try:
            image = sitk.ReadImage(itk_file_name(path), imageIO="GDCMImageIO")
        except RuntimeError as error:
            raise InputError(f"The pixels of {path} cannot be decoded: it is truncated or damaged.") from error
        frames = sitk.GetArrayViewFromImage(image).reshape(-1, *shape[1:])
        for k in places[path]:
            frame = frames[slices[k].frame]
            voxels[k] = np.clip(frame, -(2**15), 2**15 - 1) if is_whole else frame

    parallel_map(read_file, places)
    return voxels


def _holds_whole_hounsfield(header: Dataset) -> bool:
    rescale = (header.get("RescaleSlope") or 1, header.get("RescaleIntercept") or 0)
    return header.get("Modality") == "CT" and all(float(value).is_integer() for value in rescale)
