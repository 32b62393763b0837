"""Landmark pairs in two ordinary markups lists.

A point's description starts with its pair's key, as in "[pair 7]". So partners stay partners whatever is renamed,
reordered or deleted, with or without this module.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.formats.points.conventions import BY_REGISTRATION_MARK, GUIDE_MARK
from mgrf_registration.landmarks.errors import LandmarkErrors, measure_errors
from mgrf_registration.landmarks.landmark import Landmark, LandmarkPair
from MGRFRegistrationLib.scene.coordinates import to_lps, to_ras
from MGRFRegistrationLib.scene.nodes import Node, add_point_list
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.state import Field, NodesBySide, PairState
from MGRFRegistrationLib.scene.transforms import own_parents, placement_of

_KEY = re.compile(r"\[pair (\d+)\] ?")
_ABSENT = Landmark("", None)
COLOURS = {"baseline": (1.0, 0.75, 0.1), "followup": (0.2, 0.85, 1.0)}


class LandmarkState(PairState):
    last_key = Field("lastPairKey", 0)
    tolerance_mm = Field[float | None]("toleranceMm", None)  # None for the largest voxel dimension
    file_convention = Field[str | None]("convention", None)
    pair_files_by = Field[str | None]("pairBy", None)


class Landmarks:
    def __init__(self, review: Review) -> None:
        self._review, self.state = review, LandmarkState(review.scans)
        self._lists = NodesBySide(self.state, "{}Points")

    def node(self, side: str) -> Node | None:
        return self._lists[side]

    def by_key(self) -> dict[int, LandmarkPair]:
        """In the order of their making. A point with no partner, or one that is not placed, gives half a pair."""
        baseline, followup = map(self._points, SIDES)
        pairs = {}
        for key in sorted(baseline.keys() | followup.keys()):
            first, second = baseline.get(key, _ABSENT), followup.get(key, _ABSENT)
            marks = (first.guide or second.guide, first.by_registration or second.by_registration)
            pairs[key] = LandmarkPair(first.label or second.label, first.lps, second.lps, *marks)
        return pairs

    def is_empty(self) -> bool:
        return not any(node and node.GetNumberOfControlPoints() for node in map(self.node, SIDES))

    def pairs(self) -> list[LandmarkPair]:
        return list(self.by_key().values())

    def errors(self, pairs: dict[int, LandmarkPair] | None = None) -> LandmarkErrors:
        """In the order of `by_key`. A pair that guided the result does not count, even if it was unmarked since."""
        review, pairs = self._review, pairs or self.by_key()
        final = (
            list(review.alignment.transforms.values())[-1]
            if review.alignment.preview or review.alignment.result
            else None
        )
        baseline, followup = (review.scans.image(side).volume.grid for side in SIDES)
        guides, tolerance = [], self.state.tolerance_mm
        if inputs := review.alignment.state.inputs:
            moved = [pairs[key].baseline for key in inputs.guide_keys if key in pairs and pairs[key].baseline]
            guides = inputs.guide_points + moved
        used = np.array(guides)
        return measure_errors(list(pairs.values()), final, baseline, followup, tolerance_mm=tolerance, used_guides=used)

    def add(self, pairs: Sequence[LandmarkPair]) -> list[int]:
        """A pair with no label is given its key as one."""
        with self._editing():
            keys = self._new_keys(len(pairs))
            for key, pair in zip(keys, pairs, strict=True):
                for side, point in zip(SIDES, replace(pair, label=pair.label or str(key)).split(), strict=True):
                    if point.lps is not None:
                        self._append(side, key, point)
        return keys

    def place(self, key: int, side: str, lps: Array, *, by_registration: bool = False) -> None:
        """Give a pair the point that it lacks."""
        pair = self.by_key()[key]
        with self._editing():
            self._remove(side, key)
            self._append(side, key, Landmark(pair.label, (lps[0], lps[1], lps[2]), pair.guide, by_registration))

    def remove(self, keys: Sequence[int]) -> None:
        with self._editing():
            for side in SIDES:
                self._remove(side, *keys)

    def rename(self, key: int, label: str) -> None:
        with self._editing():
            for node, index in self._places(key):
                node.SetNthControlPointLabel(index, label)

    def set_guide(self, key: int, is_guide: bool) -> None:
        with self._editing():
            for node, index in self._places(key):
                plain = node.GetNthControlPointDescription(index).replace(GUIDE_MARK, "").strip()
                node.SetNthControlPointDescription(index, f"{plain} {GUIDE_MARK}" if is_guide else plain)

    def labels(self, side: str) -> dict[int, str]:
        node = self.node(side)
        return {key: node.GetNthControlPointLabel(index) for key, index in self._indices(side).items() if node}

    def adopt_strays(self) -> None:
        """Give a key to each point that came from Slicer's own tools: it joins the one half pair of its name."""
        for side in SIDES:
            node, keyed = self.node(side), set(self._indices(side).values())
            for index in range(node.GetNumberOfControlPoints()) if node else ():
                if node and index not in keyed and _is_placed(node, index):
                    label, own = node.GetNthControlPointLabel(index), self._indices(side)
                    waiting = [key for key, pair in self.by_key().items() if key not in own and pair.label == label]
                    with self._review.editing():
                        (key,) = waiting if len(waiting) == 1 else self._new_keys(1)
                        rest = _KEY.sub("", node.GetNthControlPointDescription(index))
                        node.SetNthControlPointDescription(index, f"[pair {key}] {rest}".strip())

    def _indices(self, side: str) -> dict[int, int]:
        """Of a key that was copied, the first point keeps it."""
        node, indices = self.node(side), dict[int, int]()
        for index in range(node.GetNumberOfControlPoints()) if node else ():
            if node and (found := _KEY.search(node.GetNthControlPointDescription(index))):
                indices.setdefault(int(found[1]), index)
        return indices

    def _places(self, key: int) -> list[tuple[Node, int]]:
        return [(self.node(side), found[key]) for side in SIDES if key in (found := self._indices(side))]

    def _points(self, side: str) -> dict[int, Landmark]:
        node, indices, points = self.node(side), self._indices(side), {}
        if node is None or not indices:
            return {}
        ras = [node.GetNthControlPointPosition(index) for index in indices.values()]
        if own_parents(node):
            ras = list(map(placement_of(node).TransformPoint, ras))
        for (key, index), (x, y, z) in zip(indices.items(), to_lps(ras).tolist(), strict=True):
            description, lps = node.GetNthControlPointDescription(index), (x, y, z) if _is_placed(node, index) else None
            marks = (GUIDE_MARK in description, BY_REGISTRATION_MARK in description)
            points[key] = Landmark(node.GetNthControlPointLabel(index), lps, *marks)
        return points

    def _new_keys(self, count: int) -> list[int]:
        last = max([self.state.last_key, *self._indices("baseline"), *self._indices("followup")])
        self.state.last_key = last + count
        return list(range(last + 1, last + count + 1))

    def _append(self, side: str, key: int, point: Landmark) -> None:
        node = self._list(side)
        position = placement_of(node).GetInverse().TransformPoint(to_ras(point.lps or ()).tolist())
        marks = [GUIDE_MARK] * point.guide + [BY_REGISTRATION_MARK] * point.by_registration
        index = node.AddControlPoint(*position, point.label)
        node.SetNthControlPointDescription(index, " ".join([f"[pair {key}]", *marks]))

    def _remove(self, side: str, *keys: int) -> None:
        indices = self._indices(side)
        for index in sorted((indices[key] for key in keys if key in indices), reverse=True):
            self._list(side).RemoveNthControlPoint(index)

    def _list(self, side: str) -> Node:
        node = self.node(side)
        if node is None:
            name = _("Baseline landmarks") if side == "baseline" else _("Follow-up landmarks")
            node = add_point_list(name, COLOURS[side])
            self._lists[side] = node
        return node

    @contextmanager
    def _editing(self) -> Iterator[None]:
        modify = slicer.util.NodeModify
        with self._review.editing(), modify(self._list("baseline")), modify(self._list("followup")):
            yield


def _is_placed(node: Node, index: int) -> bool:
    return bool(node.GetNthControlPointPositionStatus(index) == node.PositionDefined)
