"""What callers may give as a scan, a mask or points."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.formats.masks import binary_mask
from mgrf_registration.formats.points import read_landmarks
from mgrf_registration.formats.points.conventions import numbers_to_lps
from mgrf_registration.formats.scans import read_mask, read_scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.landmark import Landmark

type PathName = str | PathLike[str]
type ImageSource = PathName | sitk.Image | Volume | Scan
type PointSource = PathName | Sequence[Landmark] | ArrayLike


def as_scan(source: ImageSource, name: str, series: str | None = None) -> Scan:
    """`name` is what messages call it."""
    if isinstance(source, Scan):
        return source
    if isinstance(source, Volume):
        return Scan(source)
    if isinstance(source, sitk.Image):
        return Scan(volume_from_image(source, f"The {name} image"))
    if not isinstance(source, str | PathLike):
        raise InputError(f"The {name} must be a path or a SimpleITK image, not a {type(source).__name__}.")
    return read_scan(source, series=series)


def as_mask(source: ImageSource | None, name: str) -> Volume | None:
    if isinstance(source, str | PathLike):
        return read_mask(source)
    return None if source is None else binary_mask(as_scan(source, name).volume, f"The {name}")


def voxel_grid(grid: Grid, info: ScanInfo) -> Grid | None:
    """The grid for points given in voxels. None if uneven slices were resampled, since their numbers then differ."""
    return None if info.coarse_parts else grid


def as_landmarks(source: PointSource, grid: Grid | None, convention: str | None = None) -> list[Landmark]:
    """From a landmark file, `Landmark`s, or numbers [n, 3] that are LPS mm unless `convention` says otherwise."""
    if isinstance(source, str | PathLike):
        return read_landmarks(Path(source), convention=convention, grid=grid)
    if isinstance(source, Sequence) and all(isinstance(point, Landmark) for point in source):
        return [point for point in source if isinstance(point, Landmark)]
    try:
        numbers = np.atleast_2d(np.asarray(source, float))
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape[1:] != (3,) or not np.isfinite(numbers).all():
        raise InputError("Points must be a landmark file, or rows of three finite numbers.")
    return [Landmark("", tuple(point)) for point in numbers_to_lps(numbers, convention or "lps", grid).tolist()]
