"""Hands one outline to Slicer's Segment Editor, over its own scan."""

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.outlines import SEGMENT_ID
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.transforms import is_under_result
from MGRFRegistrationLib.views import desktop


def edit_outline(review: Review, side: str, outline: Node, lps: Array) -> None:
    scan = review.scans.node(side)
    assert scan is not None
    if is_under_result(scan):
        raise InputError(_("This scan is shown warped. Take it out from under the registration's transform first."))
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(outline)
    editor.setSourceVolumeNode(scan)
    editor.setCurrentSegmentID(SEGMENT_ID)
    for logic in desktop.slice_logics().values():
        logic.GetSliceCompositeNode().SetBackgroundVolumeID(scan.GetID())
        logic.GetSliceCompositeNode().SetForegroundVolumeID(None)
        logic.GetSliceNode().JumpSliceByCentering(*to_ras(lps).tolist())
        logic.SnapSliceOffsetToIJK()  # between two slices, the brush would paint neither or both
