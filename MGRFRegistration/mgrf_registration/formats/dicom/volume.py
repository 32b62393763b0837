"""A DICOM series as a scan."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.dicom.layout import coarse_parts, evenly_resampled, stack_grid
from mgrf_registration.formats.dicom.pixels import read_voxels, read_with_gdcm
from mgrf_registration.formats.dicom.series import choose_stack
from mgrf_registration.formats.dicom.tags import image_numbers_from_tags, scan_info_from_tags
from mgrf_registration.geometry.volume import Volume


def read_dicom(path: Path, series: str | None) -> Scan:
    stack = choose_stack(path, series)
    grid, uneven_indices = stack_grid(stack.slices, path)
    voxels = read_voxels(stack.slices)
    info = scan_info_from_tags(stack.middle.tag)
    info = replace(info, path=str(path), series_uid=stack.uid or None, series_number=stack.number or None)
    info = replace(info, image_numbers=image_numbers_from_tags(one.tag_as_shown for one in stack.slices))
    if uneven_indices is not None:
        voxels = evenly_resampled(voxels, uneven_indices, grid.shape[0])
        info = replace(info, coarse_parts=coarse_parts(stack.slices, uneven_indices))
    return Scan(Volume(voxels, grid), info)


def voxels_as_in_format_1(path: Path, series: str | None) -> Iterator[Array]:
    """In each type that release 0.1.0 may have held them, so that its results can know their scan again."""
    slices = choose_stack(path, series).slices
    with suppress(RuntimeError):
        frames = {file: read_with_gdcm(file) for file in {one.path for one in slices}}
        voxels = np.stack([frames[one.path][one.frame] for one in slices], dtype=np.float32)
        yield voxels
        yield np.clip(voxels, -(2**15), 2**15 - 1).astype(np.int16)
