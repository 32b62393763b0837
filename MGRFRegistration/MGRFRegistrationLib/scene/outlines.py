"""A nodule's outline as a segmentation of its own, whose voxels are finer than the scan's.

One segment is the nodule's, and a second its solid part's. The Segment Editor opens on any segmentation, so the user
may add others.
"""

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from MGRFRegistrationLib.scene.coordinates import ijk_to_ras_of
from MGRFRegistrationLib.scene.masks import segments_volume
from MGRFRegistrationLib.scene.nodes import Node, Rgb, add_node, remove_nodes
from MGRFRegistrationLib.scene.transforms import own_parents

SEGMENT_ID, SOLID_ID = "MGRFNodule", "MGRFSolidPart"
NODULE_COLOUR, _SOLID_COLOUR = (0.25, 1.0, 0.45), (1.0, 0.35, 0.2)
_ROOM_TO_DRAW_MM = 15.0


def add_outline_node(name: str) -> Node:
    node = add_node("vtkMRMLSegmentationNode", name)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetVisibility2DFill(False)  # so that the nodule's texture shows
    return node


def set_outline(node: Node, outline: Volume, label: str, colour: Rgb) -> None:
    """The Segment Editor keeps to the reference geometry, so that has room round the outline."""
    converter, image = slicer.vtkSegmentationConverter, _image_with_room(outline)
    with slicer.util.NodeModify(node):
        node.SetAndObserveTransformNodeID(None)
        _remove_segments(node, SEGMENT_ID, SOLID_ID)
        geometry = converter.SerializeImageGeometry(image)
        node.GetSegmentation().SetConversionParameter(converter.GetReferenceImageGeometryParameterName(), geometry)
        _add_segment(node, SEGMENT_ID, label, colour, image)


def set_solid_part(node: Node, solid: Volume | None) -> None:
    """It overlaps the nodule's segment. None leaves no segment for it."""
    with slicer.util.NodeModify(node):
        _remove_segments(node, SOLID_ID)
        if solid:
            _add_segment(node, SOLID_ID, _("Solid part"), _SOLID_COLOUR, _image_with_room(solid))


def has_segment(node: Node | None, segment_id: str = SEGMENT_ID) -> bool:
    """Even a blank one."""
    return node is not None and node.GetSegmentation().GetSegment(segment_id) is not None


def has_other_segments(node: Node | None) -> bool:
    return node is not None and bool(set(node.GetSegmentation().GetSegmentIDs()) - {SEGMENT_ID, SOLID_ID})


def remove_outline(node: Node | None) -> None:
    """With its node, unless the user keeps other segments there."""
    if has_other_segments(node):
        _remove_segments(node, SEGMENT_ID, SOLID_ID)
    else:
        remove_nodes(node)


def mask_in(node: Node, *segment_ids: str) -> Volume | None:
    """The union of the segments. None if they were erased or deleted."""
    if node.GetSegmentation().GetNumberOfSegments():
        node.CreateBinaryLabelmapRepresentation()
    drawn = [each for each in segment_ids if has_segment(node, each) and not _is_blank(node, each)]
    found = segments_volume(node, drawn) if drawn else None
    return found and found.with_array(found.array != 0)


def edit_stamp(node: Node) -> list[int]:
    """Differs after anything that may have changed the outline."""
    segmentation = node.GetSegmentation()
    segments = [segmentation.GetSegment(each) for each in (SEGMENT_ID, SOLID_ID) if has_segment(node, each)]
    parts = [segment.GetRepresentation(segmentation.GetSourceRepresentationName()) for segment in segments]
    parts += [parent.GetTransformToParent() for parent in own_parents(node)]
    return [part.GetMTime() for part in parts if part]


def is_same_outline(first: Volume | None, second: Volume | None) -> bool:
    """Whatever their margins, and the rounding of a saved scene."""
    these, those = (mask.grid.to_lps(np.argwhere(mask.array)) if mask else np.empty((0, 3)) for mask in (first, second))
    if len(these) != len(those):
        return False
    return not len(these) or np.allclose(these.mean(axis=0), those.mean(axis=0), rtol=0, atol=1e-3)


def _image_with_room(mask: Volume) -> Node:
    room = np.ceil(_ROOM_TO_DRAW_MM / mask.grid.spacing).astype(int)
    voxels = np.pad(mask.array.astype(np.uint8), np.column_stack([room, room]))
    grid = Grid(voxels.shape, mask.grid.to_lps(-room), mask.grid.steps)
    image = slicer.vtkOrientedImageData()
    image.SetDimensions(voxels.shape[::-1])
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras_of(grid)))
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel(), deep=True))
    return image


def _add_segment(node: Node, segment_id: str, name: str, colour: Rgb, image: Node) -> None:
    segment = slicer.vtkSegment()
    segment.SetName(name)
    segment.SetColor(*colour)
    segment.AddRepresentation(slicer.vtkSegmentationConverter.GetSegmentationBinaryLabelmapRepresentationName(), image)
    node.GetSegmentation().AddSegment(segment, segment_id)


def _remove_segments(node: Node, *segment_ids: str) -> None:
    for segment_id in segment_ids:
        if has_segment(node, segment_id):
            node.GetSegmentation().RemoveSegment(segment_id)


def _is_blank(node: Node, segment_id: str) -> bool:
    """Merging only blank segments logs an error."""
    image = node.GetBinaryLabelmapInternalRepresentation(segment_id)
    scalars = image.GetPointData().GetScalars() if image and not image.IsEmpty() else None
    label = node.GetSegmentation().GetSegment(segment_id).GetLabelValue()
    return scalars is None or not (vtk_to_numpy(scalars) == label).any()
