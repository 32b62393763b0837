"""The review's nodules. The record keeps each one whole; its points and segments are how the reader changes it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDE_TITLES
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.patch import NOT_CT
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.store.nodule_fields import nodule_from_dict, nodule_to_dict
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.nodule_points import NodulePoints
from MGRFRegistrationLib.scene.outlines import (
    add_outline_node,
    edit_stamp,
    has_outline,
    is_same_outline,
    outline_in,
    remove_outline,
    set_outline,
)
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.state import Field, NodesBySide, PairState
from MGRFRegistrationLib.scene.store import SIDES

_SAME_POINT_MM = 0.01
_BLANK_RADIUS_MM = 15.0


class NoduleState(PairState):
    entries = Field[dict[str, Any]]("nodules", {})  # by key, as `nodule_to_dict` gives them
    last_key = Field("lastNoduleKey", 0)
    run_id = Field("nodulesResult", "")  # of the registration that they were followed with


class Nodules:
    def __init__(self, review: Review) -> None:
        self._review, self.points = review, NodulePoints(review)
        self._state = NoduleState(review.scans)
        self._outlines = NodesBySide(self._state, "{}Nodule{}")
        self._parsed: tuple[object, dict[int, Nodule]] = (None, {})
        self._stamps: dict[tuple[int, str], list[int]] = {}

    def by_key(self) -> dict[int, Nodule]:
        """In the order of their making, as they were when last brought up to date."""
        stored = self._state.entries
        if stored != self._parsed[0]:
            self._parsed = stored, {int(key): nodule_from_dict(entry) for key, entry in stored.items()}
        return self._parsed[1]

    def outline_node(self, key: int, side: str) -> Node | None:
        return self._outlines[side, key]

    def why_not_measurable(self) -> str:
        if reason := self._review.alignment.why_no_result():
            return reason
        return NOT_CT if any(self._review.scans.image(side).hounsfield_offset is None for side in SIDES) else ""

    def follow(self, side: str, lps: Array, label: str = "") -> int:
        """Add the nodule at a point, and return its key. A click on one that is listed returns that one's."""
        if side not in SIDES:
            raise InputError(f"There is no scan {side!r}. Choose from: {', '.join(SIDES)}.")
        if reason := self._review.alignment.why_not_aligned():
            raise InputError(reason)
        self.catch_up()
        nodule = self._tracker().follow(lps, side, label)
        listed = (key for key, other in self.by_key().items() if other.on(side).holds(nodule.on(side).point))
        return next(listed, None) or self.add([nodule])[0]

    def add(self, nodules: Sequence[Nodule]) -> list[int]:
        """Nodules that were followed with the current result."""
        review = self._review
        first = self._state.last_key + 1
        with review.editing():
            self._state.last_key, self._state.run_id = first + len(nodules) - 1, review.alignment.run_id
            for key, nodule in enumerate(nodules, first):
                self._keep(key, replace(nodule, label=nodule.label or f"N{key}"))
        return list(range(first, first + len(nodules)))

    def rename(self, key: int, label: str) -> None:
        self._keep(key, replace(self.by_key()[key], label=label))

    def remove(self, key: int) -> None:
        with self._review.editing():
            self._state.entries = {k: v for k, v in self._state.entries.items() if int(k) != key}
            for side in SIDES:
                self.points.set(key, side, None)
                remove_outline(self.outline_node(key, side))

    def restore_nodes(self, key: int, *, blank_on: str | None = None) -> None:
        """Bring back points and segments that were deleted from the scene. `blank_on` gets one to draw in."""
        nodule = self.by_key()[key]
        with self._review.editing():
            for side in SIDES:
                if self.points.get(key, side) is None:
                    self.points.set(key, side, nodule.on(side).point, nodule.label)
                outline = nodule.on(side).outline or (self._blank(nodule, side) if side == blank_on else None)
                if outline and not has_outline(self.outline_node(key, side)):
                    self._show_outline(key, side, outline, nodule.label)

    def catch_up(self) -> None:
        """Take in edited segments, moved or renamed points, and a new registration."""
        review = self._review
        if not self.by_key() or review.alignment.preview or self.why_not_measurable():
            return
        for key in self.by_key():
            for side in SIDES:
                self._take_outline(key, side)
                self._take_point(key, side)
        if self._state.run_id != review.alignment.run_id:
            with review.editing():
                for key, nodule in self.by_key().items():
                    self._keep(key, self._tracker().sought_again(nodule))
                self._state.run_id = review.alignment.run_id

    def _tracker(self) -> NoduleTracker:
        if reason := self.why_not_measurable():
            raise InputError(reason)
        return NoduleTracker.of(self._review.alignment.require_result(), *map(self._review.scans.scan, SIDES))

    def _take_outline(self, key: int, side: str) -> None:
        node = self.outline_node(key, side)
        if node is None or self._stamps.get((key, side)) == edit_stamp(node):
            return
        nodule, outline = self.by_key()[key], outline_in(node)
        self._stamps[key, side] = edit_stamp(node)
        if not is_same_outline(outline, nodule.on(side).outline):
            self._keep(key, self._tracker().outlined(nodule, side, outline), drawn_on=side)

    def _take_point(self, key: int, side: str) -> None:
        nodule, found = self.by_key()[key], self.points.get(key, side)
        known = nodule.on(side).point
        if found is None or known is None:
            return
        point, label = found
        if np.linalg.norm(point - known) > _SAME_POINT_MM:
            self._keep(key, self._tracker().moved(nodule, side, point))
        elif label != nodule.label:
            self.rename(key, label)

    def _keep(self, key: int, nodule: Nodule, drawn_on: str | None = None) -> None:
        """Store it, and make its nodes show it. A segment that the reader is drawing is left alone."""
        review, earlier = self._review, self.by_key().get(key)
        with review.editing():
            self._state.entries = self._state.entries | {str(key): nodule_to_dict(nodule)}
            for side in SIDES:
                outline, node = nodule.on(side).outline, self.outline_node(key, side)
                self.points.set(key, side, nodule.on(side).point, nodule.label)
                if side != drawn_on and not is_same_outline(outline, earlier.on(side).outline if earlier else None):
                    if outline:
                        self._show_outline(key, side, outline, nodule.label)
                    else:
                        remove_outline(node)
                        node = None
                if node and earlier and earlier.label != nodule.label:
                    node.SetName(_node_name(nodule.label, side))

    def _show_outline(self, key: int, side: str, outline: Volume, label: str) -> None:
        node = self.outline_node(key, side) or add_outline_node(_node_name(label, side))
        set_outline(node, outline, label)
        self._outlines[side, key] = node

    def _blank(self, nodule: Nodule, side: str) -> Volume | None:
        point, scan = nodule.on(side).point, self._review.scans.image(side).volume.upright()
        if point is None or not scan.grid.contains(point):
            return None
        grid = scan.grid.crop(scan.grid.box_around(point, _BLANK_RADIUS_MM))
        return Volume(np.zeros(grid.shape, bool), grid)


def _node_name(label: str, side: str) -> str:
    return f"{label} {SIDE_TITLES[side]}"
