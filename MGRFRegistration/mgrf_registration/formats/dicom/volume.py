"""A DICOM series as a scan."""

from dataclasses import replace
from pathlib import Path

from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.dicom.layout import coarse_parts, evenly_resampled, stack_grid
from mgrf_registration.formats.dicom.pixels import read_voxels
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
