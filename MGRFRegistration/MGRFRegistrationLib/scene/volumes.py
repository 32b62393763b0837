"""Volume nodes to and from the engine's volumes."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _
from vtk.util.numpy_support import vtk_to_numpy

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.hounsfield import hounsfield_offset, sparse_values
from mgrf_registration.formats.limits import check_voxel_count
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.report.pictures import Windowed
from MGRFRegistrationLib.scene.coordinates import grid_of, homogeneous, ijk_to_ras_of, to_ras
from MGRFRegistrationLib.scene.nodes import Node, add_node
from MGRFRegistrationLib.scene.resampling import Resampling
from MGRFRegistrationLib.scene.transforms import own_parents, placement_of

_SAME_PLACE_MM = 0.02


@dataclass(frozen=True, eq=False)
class PlacedImage:
    """Voxels where their parent transforms put them. They are resampled only if those are not linear."""

    stored: Any  # vtkImageData
    stored_ijk_to_ras: Array
    placement: Any
    is_mask: bool = False

    @classmethod
    def of(cls, node: Node) -> "PlacedImage":
        image, name, matrix = node.GetImageData(), node.GetName(), vtk.vtkMatrix4x4()
        if image is None or image.GetPointData().GetScalars() is None:
            raise InputError(_("{name} holds no image.").format(name=name))
        if image.GetNumberOfScalarComponents() > 1:
            raise InputError(_("{name} is a colour or vector image. A grey scan is needed.").format(name=name))
        if min(image.GetDimensions()) < 2:
            raise InputError(_("{name} is a single slice. A 3D scan is needed.").format(name=name))
        check_voxel_count(image.GetDimensions()[::-1], name)
        node.GetIJKToRASMatrix(matrix)
        is_mask = bool(node.IsA("vtkMRMLLabelMapVolumeNode"))
        return cls(image, slicer.util.arrayFromVTKMatrix(matrix), placement_of(node), is_mask)

    @property
    def image(self) -> Any:
        return self._placed[0]

    @property
    def is_resampled(self) -> bool:
        return self.image is not self.stored

    @cached_property
    def volume(self) -> Volume:
        return _volume_of(*self._placed)

    @cached_property
    def hounsfield_offset(self) -> float | None:
        return hounsfield_offset(self.volume)

    @cached_property
    def window(self) -> tuple[float, float]:
        """The stored values that show as black and as white: a lung window, if this is CT."""
        windowed = Windowed.of(self.volume)
        return windowed.black, windowed.white

    @cached_property
    def signature(self) -> dict[str, Any]:
        """Enough to notice, even in a reopened scene, that a scan was moved, resampled or replaced."""
        sample = zlib.crc32(sparse_values(self._upright.array).tobytes())
        return {"sample": sample, "places": self._lattice(3)[1].tolist()}

    def matches(self, signature: dict[str, Any]) -> bool:
        moved_mm = np.abs(np.subtract(signature["places"], self.signature["places"])).max()
        return bool(moved_mm <= _SAME_PLACE_MM and signature["sample"] == self.signature["sample"])

    def show_in(self, node: Node) -> None:
        """Make a volume node share these voxels."""
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(self._placed[1]))
        node.SetAndObserveImageData(self.image)

    @cached_property
    def _upright(self) -> Volume:
        """Slicer reverses the slices of a left-handed volume when it reads one back."""
        return _volume_of(self.stored, self.stored_ijk_to_ras).upright()

    def _lattice(self, count: int) -> tuple[Array, Array]:
        """Evenly spread RAS points of the image, as stored and as placed."""
        grid = self._upright.grid
        points = to_ras(grid.to_lps(np.array(list(product(*(np.linspace(0, n - 1, count) for n in grid.shape))))))
        return points, np.array([self.placement.TransformPoint(point) for point in points.tolist()])

    @cached_property
    def _placed(self) -> tuple[Any, Array]:
        if self.resampling:
            return self.resampling.finish(), self._warped_grid[0]
        linear = vtk.vtkTransform()
        slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(self.placement, linear)
        return self.stored, slicer.util.arrayFromVTKMatrix(linear.GetMatrix()) @ self.stored_ijk_to_ras

    @cached_property
    def resampling(self) -> Resampling | None:
        """None if the transforms are linear. Whatever needs the voxels finishes it."""
        if slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(self.placement):
            return None
        ijk_to_ras, dimensions = self._warped_grid
        to_stored = vtk.vtkGeneralTransform()
        to_stored.PostMultiply()
        to_stored.Concatenate(ijk_to_ras.ravel().tolist())
        to_stored.Concatenate(self.placement.GetInverse())
        to_stored.Concatenate(np.linalg.inv(self.stored_ijk_to_ras).ravel().tolist())
        return Resampling(self.stored, to_stored, dimensions, is_mask=self.is_mask)

    @cached_property
    def _warped_grid(self) -> tuple[Array, list[int]]:
        """The stored grid, turned and moved as the warp does on the whole, and grown to hold all of it."""
        stored, placed = self._lattice(9)
        left, _sizes, right = np.linalg.svd((placed - placed.mean(0)).T @ (stored - stored.mean(0)))
        # A slight turn is left out, so that slices which only slide in their planes are not blurred across them.
        turn = left @ right if np.abs(np.trace(left @ right) - 3) > 0.1 else np.eye(3)
        axes = turn @ self.stored_ijk_to_ras[:3, :3]
        indices = np.linalg.solve(axes, (placed - placed[0]).T)
        low, high = np.rint(indices.min(axis=1)), np.rint(indices.max(axis=1))
        dimensions = (high - low + 1).astype(int).tolist()
        check_voxel_count(tuple(dimensions[::-1]), _("The scan under its transform"))
        return homogeneous(axes, placed[0] + axes @ low), dimensions


class PlacedImages:
    """Keeps each node's `PlacedImage`, and all that it has computed, until its voxels or its place change."""

    def __init__(self) -> None:
        self._known: dict[Node, tuple[list[int], PlacedImage]] = {}

    def of(self, node: Node) -> PlacedImage:
        parts = [node, node.GetImageData(), *(parent.GetTransformToParent() for parent in own_parents(node))]
        times = [part.GetMTime() for part in parts if part]  # no two objects ever share one
        known_times, image = self._known.get(node) or (times, PlacedImage.of(node))
        if times != known_times:
            fresh = PlacedImage.of(node)
            if times[1:] != known_times[1:] or not fresh.matches(image.signature):
                image = fresh
        self._known[node] = times, image
        return image

    def keep(self, is_wanted: Callable[[Node], bool]) -> None:
        self._known = {node: known for node, known in self._known.items() if is_wanted(node)}


def add_volume_node(volume: Volume, name: str, class_name: str = "vtkMRMLScalarVolumeNode") -> Node:
    node = add_node(class_name, name)
    set_volume(node, volume)
    node.CreateDefaultDisplayNodes()
    return node


def set_volume(node: Node, volume: Volume) -> None:
    array = volume.array
    if array.dtype == bool:
        array = array.view(np.uint8)
    elif array.dtype.kind in "iu" and array.itemsize == 8:  # which Slicer cannot show
        array = array.astype(np.float32)
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras_of(volume.grid)))
    slicer.util.updateVolumeFromArray(node, array)


def set_window(node: Node, black: float, white: float) -> None:
    node.CreateDefaultDisplayNodes()
    with slicer.util.NodeModify(node.GetDisplayNode()) as display:
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(black, white)


def _volume_of(image: Any, ijk_to_ras: Array) -> Volume:
    shape, first_voxel = image.GetDimensions()[::-1], np.array(image.GetExtent()[::2])
    voxels = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(shape)
    return Volume(voxels, grid_of(shape, ijk_to_ras @ homogeneous(np.eye(3), first_voxel)))
