"""A volume or a segmentation as a lung mask."""

import re

import slicer
import vtk
from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.masks import binary_mask
from mgrf_registration.geometry.volume import Volume
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.transforms import placement_of
from MGRFRegistrationLib.scene.volumes import PlacedImage

_LUNG_NAME = re.compile(r"(?<![a-z])(lungs?|lobes?)(?![a-z])", re.IGNORECASE)
_OTHER_LOBES = re.compile(r"liver|thyroid|hepatic|caudate", re.IGNORECASE)


def lung_mask_in(node: Node) -> Volume:
    """Of a segmentation: its visible segments, and of those only the lungs and lobes if any are named so."""
    if not node.IsA("vtkMRMLSegmentationNode"):
        return binary_mask(PlacedImage.of(node).volume, node.GetName())
    segmentation, display = node.GetSegmentation(), node.GetDisplayNode()
    visible = [key for key in segmentation.GetSegmentIDs() if not display or display.GetSegmentVisibility(key)]
    lungs = [key for key in visible if _names_a_lung(segmentation.GetSegment(key).GetName())]
    if not visible:
        raise InputError(_("{name} has no visible segment to use as the lungs.").format(name=node.GetName()))
    mask = segments_volume(node, lungs or visible)
    if mask is None:
        raise InputError(_("The lung mask {name} is empty.").format(name=node.GetName()))
    return mask


def segments_volume(node: Node, segment_ids: list[str]) -> Volume | None:
    """Non-zero inside the segments, on the segmentation's own grid, cropped to them. None if they are empty."""
    chosen, image, matrix = vtk.vtkStringArray(), slicer.vtkOrientedImageData(), vtk.vtkMatrix4x4()
    for key in segment_ids:
        chosen.InsertNextValue(key)
    node.CreateBinaryLabelmapRepresentation()
    extent = slicer.vtkSegmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS_PADDED
    if not node.GenerateMergedLabelmapForAllSegments(image, extent, None, chosen) or image.IsEmpty():
        return None
    image.GetImageToWorldMatrix(matrix)
    voxels = vtk.vtkImageData()
    voxels.SetExtent(image.GetExtent())
    voxels.GetPointData().SetScalars(image.GetPointData().GetScalars())
    volume = PlacedImage(voxels, slicer.util.arrayFromVTKMatrix(matrix), placement_of(node), is_mask=True).volume
    return volume if volume.array.any() else None


def _names_a_lung(name: str) -> bool:
    return bool(_LUNG_NAME.search(name)) and not _OTHER_LOBES.search(name)
