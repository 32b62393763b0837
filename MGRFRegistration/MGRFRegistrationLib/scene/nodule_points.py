"""The nodules' points, in one markups list for each scan. A point's description holds its nodule's key."""

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from MGRFRegistrationLib.scene.coordinates import to_lps, to_ras
from MGRFRegistrationLib.scene.landmarks import COLOURS
from MGRFRegistrationLib.scene.nodes import Node, add_point_list
from MGRFRegistrationLib.scene.review import PairReview
from MGRFRegistrationLib.scene.state import NodesBySide, PairState
from MGRFRegistrationLib.scene.transforms import placement_of


class NodulePoints:
    def __init__(self, review: PairReview) -> None:
        self._lists = NodesBySide(PairState(review.scans), "{}NodulePoints")

    def node(self, side: str) -> Node | None:
        return self._lists[side]

    def get(self, key: int, side: str) -> tuple[Array, str] | None:
        """The LPS point and its label. None if it was deleted or unset."""
        node, index = self.node(side), self._index(key, side)
        if node is None or index is None or node.GetNthControlPointPositionStatus(index) != node.PositionDefined:
            return None
        ras = placement_of(node).TransformPoint(node.GetNthControlPointPosition(index))
        return to_lps(ras), node.GetNthControlPointLabel(index)

    def set(self, key: int, side: str, lps: Array | None, label: str = "") -> None:
        index = self._index(key, side)
        if lps is None:
            if index is not None:
                self._list(side).RemoveNthControlPoint(index)
            return
        node = self._list(side)
        position = placement_of(node).GetInverse().TransformPoint(to_ras(lps).tolist())
        with slicer.util.NodeModify(node):
            if index is None:
                index = node.AddControlPoint(*position, label)
                node.SetNthControlPointDescription(index, _mark(key))
            node.SetNthControlPointPosition(index, *position)
            node.SetNthControlPointLabel(index, label)

    def _index(self, key: int, side: str) -> int | None:
        node = self.node(side)
        marks = [node.GetNthControlPointDescription(n) for n in range(node.GetNumberOfControlPoints())] if node else []
        return next((index for index, mark in enumerate(marks) if _mark(key) in mark), None)

    def _list(self, side: str) -> Node:
        node = self.node(side)
        if node is None:
            name = _("Baseline nodules") if side == "baseline" else _("Follow-up nodules")
            node = add_point_list(name, COLOURS[side])
            node.GetDisplayNode().SetGlyphScale(1.8)  # or it hides a small nodule
            node.GetDisplayNode().SetTextScale(2)
            self._lists[side] = node
        return node


def _mark(key: int) -> str:
    return f"[nodule {key}]"
