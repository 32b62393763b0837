"""Scans and masks carried from one scan's space onto the other's grid.

The functions that return a `Volume` serve Slicer and the result folder; the others return SimpleITK images.
"""

import warnings

import numpy as np
import SimpleITK as sitk

from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.sources import ImageSource, as_scan
from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.base.errors import InputError, Notice
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.hounsfield import hounsfield_offset, sparse_values
from mgrf_registration.formats.itk import image_from_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import AIR_HU, Volume
from mgrf_registration.quality.assessment import Verdict

_VOXELS_PER_SLAB = 1 << 22


def warp_scan(result: RegisteredPair, scan: ImageSource | None = None, *, onto: str = "baseline") -> sitk.Image:
    """The other scan, or any `scan` in its space, on the grid of the scan `onto`, in its own type and values.

    What was not scanned is air. Warping can shrink a mass that has grown, so measure only on the original scans.
    """
    image = image_from_volume(warped_volume(result, scan, onto=onto))
    _warn_if_failed(result)
    image.SetMetaData("caution", WARPED_CAUTION)
    return image


def warp_mask(result: RegisteredPair, mask: ImageSource, *, onto: str = "baseline") -> sitk.Image:
    """A mask or label map from the other scan's space, on the grid of the scan `onto`. Labels are never blended."""
    labels = as_scan(mask, "mask").volume
    warped = resample(labels, *_target(result, onto), fill=0, dtype=labels.array.dtype, nearest=True)
    _warn_if_failed(result)
    return image_from_volume(warped)


def lung_mask(result: RegisteredPair, side: str = "baseline") -> sitk.Image:
    """The lungs of one scan, on that scan's grid."""
    return image_from_volume(lung_volume(result, side))


def warped_volume(result: RegisteredPair, scan: ImageSource | None = None, *, onto: str = "baseline") -> Volume:
    grid, transform = _target(result, onto)
    source = (result.records[1 - _index(onto)].scan() if scan is None else as_scan(scan, "scan")).volume
    offset, dtype = hounsfield_offset(source), source.array.dtype
    air = float(sparse_values(source.array).min()) if offset is None else AIR_HU + offset
    if dtype.kind == "u":
        air = max(air, 0)
    if dtype.kind == "f" and not np.isfinite(source.array).all():
        source = source.with_array(np.nan_to_num(source.array, nan=air, posinf=air, neginf=air))
    return resample(source, grid, transform, fill=air, dtype=dtype)


def lung_volume(result: RegisteredPair, side: str) -> Volume:
    grid, lungs = result.grids[_index(side)], (result.baseline_lungs, result.followup_lungs)[_index(side)]
    mask = Volume(np.zeros(grid.shape, bool), grid)
    upright = mask.upright()
    if upright.grid.positions_along(lungs.grid) is None:
        return resample(lungs, grid, fill=0, dtype=bool)
    # The two grids share their axes, so each axis is interpolated alone, which is far quicker.
    box = upright.crop(upright.grid.box_around(lungs.nonzero_corners(), lungs.grid.spacing.max()))
    shares = lungs.with_array(lungs.array.astype(np.float32))

    def fill(planes: slice) -> None:
        slab = box.crop((planes, slice(None), slice(None)))
        slab.array[:] = regrid(shares, slab.grid, blur=0).array > 0.5

    parallel_map(fill, chunks(len(box.array), _VOXELS_PER_SLAB // box.array[0].size))
    return mask


def _warn_if_failed(result: RegisteredPair) -> None:
    if result.verdict == Verdict.FAILED:
        warnings.warn("The registration failed, so this image is NOT aligned.", Notice, stacklevel=3)


def _index(side: str) -> int:
    if side not in SIDES:
        raise InputError(f"There is no scan {side!r}. Choose from: {', '.join(SIDES)}.")
    return SIDES.index(side)


def _target(result: RegisteredPair, onto: str) -> tuple[Grid, Transform]:
    """The grid to fill, and the mapping from it to the other scan."""
    from mgrf_registration.geometry.inverse import inverse_on  # scipy is slow to import

    grid = result.grids[_index(onto)]
    return grid, result.transform if onto == "baseline" else inverse_on(result.transform, grid)
