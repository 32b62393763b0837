"""Side by side: each view follows its partner through the registration, and the cursor shows in both scans."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import vtk

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.transform import Transform
from MGRFRegistrationLib.scene.coordinates import to_lps, to_ras
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.framing import ViewPose, centre_of, poses, set_span, span_of
from MGRFRegistrationLib.views.lines import Lines, crosses
from MGRFRegistrationLib.views.options import ViewOptions

_PARTNERS = desktop.PARTNER_VIEWS | {below: above for above, below in desktop.PARTNER_VIEWS.items()}


def matching_place(review: Review, lps: Array, side: str, stage: str) -> Array:
    """In the other scan. With no registration to go by, the centres of the scans are taken to match."""
    transform = review.alignment.transforms.get(stage) if stage != "before" else None
    if transform is None:
        baseline, followup = (review.scans.image(each).volume.grid.corners().mean(axis=0) for each in SIDES)
        transform = Transform.translation(followup - baseline)
    if side == "baseline":
        return transform(lps)
    place = transform.inverse(lps)  # not a number where the warp folds
    return place if np.isfinite(place).all() else transform.affine.inverse(lps)


class LinkedViews:
    def __init__(self, review: Review) -> None:
        self._review, self._observations = review, Observations()
        self._cursor = Lines("MGRF matching cursor", (0.3, 1.0, 0.3), reach_mm=40)
        self._poses: dict[str, ViewPose] = {}
        self._followed: tuple[Any, ...] | None = None
        self.is_held = self._is_moving = False
        self._is_pinned = False

    def start(self) -> None:
        """Or go on, if the stage or the result has changed."""
        following = (
            self._review.record,
            self._review.alignment.preview or self._review.alignment.result,
            self._review.alignment.stage,
        )
        if self._followed is None:
            for name, node in self._slice_nodes().items():
                self._observations.add(node, [vtk.vtkCommand.ModifiedEvent], self._on_view_moved)
                self._poses[name] = ViewPose.of(node)
            crosshair = desktop.crosshair_node()
            self._observations.add(crosshair, [crosshair.CursorPositionModifiedEvent], self._on_cursor_moved)
        if following != self._followed and not self._is_pinned:
            for name in desktop.PARTNER_VIEWS.keys() & self._slice_nodes().keys():
                self._lead(name)
        self._followed = following

    def stop(self) -> None:
        self._observations.clear()
        self._cursor.remove()
        self._followed, self._is_pinned = None, False

    @contextmanager
    def placing_views(self) -> Iterator[None]:
        """Views that are moved meanwhile stay where they are put, each on its own, until the reader moves one."""
        self._is_pinned = self._is_moving = True
        self._cursor.hide()  # the mouse is now over something else
        try:
            yield
        finally:
            self._poses, self._is_moving = poses(), False

    def _slice_nodes(self) -> dict[str, Any]:
        logics = desktop.slice_logics()
        return {name: logics[name].GetSliceNode() for name in _PARTNERS if name in logics and _PARTNERS[name] in logics}

    def _is_linked(self) -> bool:
        return ViewOptions(self._review.scans).linked and not self.is_held and not self._review.scans.why_unusable()

    def _on_view_moved(self, node: Any) -> None:
        name, pose = node.GetLayoutName(), ViewPose.of(node)
        if self._is_moving or pose == self._poses[name]:
            return
        self._poses[name] = pose
        if self._is_linked():
            self._is_pinned = False
            self._lead(name)

    def _lead(self, name: str) -> None:
        nodes = self._slice_nodes()
        leader, follower = nodes[name], nodes[_PARTNERS[name]]
        side, stage = desktop.side_of_view(name), self._review.alignment.stage
        place = matching_place(self._review, centre_of(leader), side, stage)
        self._is_moving = True
        modifying = follower.StartModify()
        follower.GetSliceToRAS().DeepCopy(leader.GetSliceToRAS())
        set_span(follower, span_of(leader))
        follower.JumpSliceByCentering(*to_ras(place).tolist())
        follower.UpdateMatrices()
        follower.EndModify(modifying)
        self._poses[_PARTNERS[name]], self._is_moving = ViewPose.of(follower), False

    def _on_cursor_moved(self, _crosshair: Any) -> None:
        cursor, nodes = desktop.cursor_in_slice(), self._slice_nodes()
        if not cursor or cursor[0] not in nodes or self.is_held or self._review.alignment.stage == "before":
            self._cursor.hide()
            return
        name, ras = cursor
        place = matching_place(self._review, to_lps(ras), desktop.side_of_view(name), self._review.alignment.stage)
        if self._is_linked() and not self._is_pinned:
            self._is_moving, partner = True, nodes[_PARTNERS[name]]
            partner.JumpSliceByOffsetting(*to_ras(place).tolist())
            self._poses[_PARTNERS[name]], self._is_moving = ViewPose.of(partner), False
        self._cursor.show(crosses(place, 2, 8), desktop.view_ids(desktop.side_of_view(_PARTNERS[name])))
