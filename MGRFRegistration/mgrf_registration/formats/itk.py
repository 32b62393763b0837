"""Volumes and transforms to and from SimpleITK's, whose axes run i, j, k."""

from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.limits import check_one_volume, usable_grid
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume


class _Voxels:
    """Lends numpy an image's buffer and keeps the image alive, which SimpleITK's own view does not."""

    def __init__(self, image: sitk.Image) -> None:
        self._image = image
        self.__array_interface__ = sitk.GetArrayViewFromImage(image).__array_interface__


def itk_file_name(path: Path) -> str:
    """SimpleITK takes only names that are valid Unicode, and ends the process on others."""
    name = str(path)
    if any("\ud800" <= character <= "\udfff" for character in name):
        raise InputError(f"The path {name!a} is not in this system's encoding. Rename it, or set PYTHONUTF8=1.")
    return name


def grid_from_header(header: Any, name: str = "The image") -> Grid:
    """The grid of an image, or of a reader that has read its header. Refuses all but one 3D grey volume."""
    size, dimension = header.GetSize(), header.GetDimension()
    is_image = isinstance(header, sitk.Image)
    components = header.GetNumberOfComponentsPerPixel() if is_image else header.GetNumberOfComponents()
    is_complex = header.GetPixelID() in (sitk.sitkComplexFloat32, sitk.sitkComplexFloat64)
    check_one_volume(size, components == 1 and not is_complex, name)
    directions = np.reshape(header.GetDirection(), (dimension, dimension))[:3, :3]
    steps, origin = (directions * header.GetSpacing()[:3]).T[::-1].copy(), np.array(header.GetOrigin()[:3])
    return usable_grid(tuple(size[2::-1]), origin, steps, name)


def volume_buffer(image: sitk.Image) -> Array:
    """A read-only view of the image's voxels, in their stored type."""
    return np.asarray(_Voxels(image))


def volume_from_image(image: sitk.Image, name: str = "The image") -> Volume:
    grid = grid_from_header(image, name)
    return Volume(volume_buffer(image).reshape(grid.shape), grid)


def image_from_volume(volume: Volume) -> sitk.Image:
    array = volume.array.view(np.uint8) if volume.array.dtype == bool else volume.array
    image = sitk.GetImageFromArray(array)
    image.SetOrigin(volume.grid.origin.tolist())
    image.SetSpacing(volume.grid.spacing[::-1].tolist())
    image.SetDirection(volume.grid.directions[::-1].T.ravel().tolist())
    return image


def transform_to_itk(transform: Transform) -> sitk.Transform:
    """An affine, or a composite that applies the B-spline and then the affine."""
    affine = sitk.AffineTransform(transform.matrix.ravel().tolist(), transform.offset.tolist())
    if transform.spline is None:
        return affine
    knots = transform.spline.knots
    images = [image_from_volume(Volume(along.astype(float), knots)) for along in transform.spline.coefficients]
    return sitk.CompositeTransform([affine, sitk.BSplineTransform(images, 3)])


def transform_from_itk(itk_transform: sitk.Transform) -> Transform:
    """The reverse of `transform_to_itk`."""
    whole = itk_transform.Downcast()
    parts = [whole]
    if isinstance(whole, sitk.CompositeTransform):
        parts = [whole.GetNthTransform(n).Downcast() for n in range(whole.GetNumberOfTransforms())]
    if [type(part) for part in parts] not in ([sitk.AffineTransform], [sitk.AffineTransform, sitk.BSplineTransform]):
        raise InputError("The transform is not an affine, alone or after a B-spline.")
    spline = None
    if len(parts) == 2:
        volumes = [volume_from_image(image) for image in parts[1].GetCoefficientImages()]
        spline = Spline(volumes[0].grid, np.stack([volume.array for volume in volumes]))
    return Transform(np.reshape(parts[0].GetMatrix(), (3, 3)), np.array(parts[0].TransformPoint((0, 0, 0))), spline)
