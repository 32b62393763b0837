"""The nodules' outlines in the scene, and what the reader has drawn on them."""

from typing import NamedTuple

import numpy as np

from mgrf_registration.base.sides import SIDE_TITLES
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import Texture
from mgrf_registration.nodules.nodule import Sighting
from MGRFRegistrationLib.scene import outlines
from MGRFRegistrationLib.scene.nodes import Node, Rgb
from MGRFRegistrationLib.scene.outlines import SEGMENT_ID, SOLID_ID, is_same_outline, mask_in
from MGRFRegistrationLib.scene.review import PairReview
from MGRFRegistrationLib.scene.state import NodesBySide, PairState

_SOLID_WAS_DRAWN = "MGRFRegistration.SolidWasDrawn"  # an attribute of the segmentation


class Drawing(NamedTuple):
    outline: Volume | None  # None if it was erased
    solid: Volume | None  # None if the reader left it to the network


class NoduleSegments:
    def __init__(self, review: PairReview) -> None:
        self._nodes = NodesBySide(PairState(review.scans), "{}Nodule{}")
        self._stamps: dict[tuple[int, str], list[int]] = {}

    def node(self, key: int, side: str) -> Node | None:
        return self._nodes[side, key]

    def show(self, key: int, side: str, sighting: Sighting, label: str, colour: Rgb = outlines.NODULE_COLOUR) -> None:
        """In place of whatever was there."""
        node = self.node(key, side)
        if not sighting.outline:
            outlines.remove_outline(node)
            return
        node = node or outlines.add_outline_node(_node_name(label, side))
        node.SetName(_node_name(label, side))
        node.RemoveAttribute(_SOLID_WAS_DRAWN)
        outlines.set_outline(node, sighting.outline, label, colour)
        self._nodes[side, key] = node
        self.show_solid_part(key, side, sighting)

    def show_solid_part(self, key: int, side: str, sighting: Sighting) -> None:
        """Unless the reader drew it. Ground glass gets a blank segment to draw one in; a solid nodule needs none."""
        node = self.node(key, side)
        if node and not node.GetAttribute(_SOLID_WAS_DRAWN):
            is_subsolid = sighting.figures and sighting.figures.texture is not Texture.SOLID
            outlines.set_solid_part(node, (sighting.solid or _blank(sighting.outline)) if is_subsolid else None)

    def offer_solid_part(self, key: int, side: str, sighting: Sighting) -> None:
        """A blank segment to draw it in, unless there is one."""
        if (node := self.node(key, side)) and not outlines.has_segment(node, SOLID_ID):
            outlines.set_solid_part(node, _blank(sighting.outline))

    def rename(self, key: int, side: str, label: str) -> None:
        if node := self.node(key, side):
            node.SetName(_node_name(label, side))

    def take_drawing(self, key: int, side: str, known: Sighting) -> Drawing | None:
        """None unless the segments differ from `known`.

        Painting one segment takes its voxels from the other, so once the solid part is drawn, the nodule is both.
        """
        node = self.node(key, side)
        if node is None or self._stamps.get((key, side)) == outlines.edit_stamp(node):
            return None
        solid = mask_in(node, SOLID_ID)
        is_same_solid = is_same_outline(solid, known.solid)
        if not is_same_solid:
            node.SetAttribute(_SOLID_WAS_DRAWN, "1")
        is_drawn = bool(node.GetAttribute(_SOLID_WAS_DRAWN))
        outline = mask_in(node, SEGMENT_ID, SOLID_ID) if is_drawn else mask_in(node, SEGMENT_ID)
        self._stamps[key, side] = outlines.edit_stamp(node)
        if is_same_solid and is_same_outline(outline, known.outline):
            return None
        if not outline:  # the next outline starts afresh
            node.RemoveAttribute(_SOLID_WAS_DRAWN)
        return Drawing(outline, (solid or _blank(outline)) if is_drawn else None)


def _blank(like: Volume | None) -> Volume | None:
    return like and like.with_array(np.zeros(like.grid.shape, bool))


def _node_name(label: str, side: str) -> str:
    return f"{label} {SIDE_TITLES[side]}"
