"""The review's nodules. The record keeps each one whole; its points and segments are how the reader changes it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.corrections import Corrections
from mgrf_registration.nodules.figures import Texture
from mgrf_registration.nodules.nodule import Nodule, Sighting
from mgrf_registration.nodules.patch import NOT_CT
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.store.nodule_fields import nodule_from_dict, nodule_to_dict
from MGRFRegistrationLib.scene.nodule_points import NodulePoints
from MGRFRegistrationLib.scene.nodule_segments import NoduleSegments
from MGRFRegistrationLib.scene.outlines import has_segment, is_same_outline
from MGRFRegistrationLib.scene.review import PairReview, Review
from MGRFRegistrationLib.scene.scan_info import why_derived
from MGRFRegistrationLib.scene.state import Field, PairState

_SAME_POINT_MM = 0.01
_BLANK_RADIUS_MM = 15.0
_PROPOSAL_KEY, _PROPOSAL_COLOUR = 0, (1.0, 0.95, 0.2)  # nodules' keys start at 1


class NoduleState(PairState):
    entries = Field[dict[str, Any]]("nodules", {})  # by key, as `nodule_to_dict` gives them
    last_key = Field("lastNoduleKey", 0)
    run_id = Field("nodulesResult", "")  # of the registration that they were followed with; empty for none
    signatures = Field[dict[str, Any]]("noduleScans", {})  # by side: the scans that they were measured on


class Nodules:
    def __init__(self, review: PairReview) -> None:
        self._review, self._state = review, NoduleState(review.scans)
        self.points, self.segments = NodulePoints(review), NoduleSegments(review)
        self._parsed: tuple[object, dict[int, Nodule]] = (None, {})

    def by_key(self) -> dict[int, Nodule]:
        """In the order of their making, as they were when last brought up to date."""
        stored = self._state.entries
        if stored != self._parsed[0]:
            self._parsed = stored, {int(key): nodule_from_dict(entry) for key, entry in stored.items()}
        return self._parsed[1]

    def why_not_measurable(self) -> str:
        """No registration is needed, nor a follow-up."""
        scans, alignment = self._review.scans, self._review.alignment
        if not scans.usable_sides:
            return scans.why_unusable() if scans.node("baseline") else _("Choose a scan as the baseline.")
        if reason := "".join(why_derived(scans.node(side)) for side in scans.usable_sides):
            return reason
        if alignment.preview:
            return _("A registration is running.")
        if alignment.run_id and not alignment.result:
            return alignment.why_no_result()
        is_ct = all(scans.image(side).hounsfield_offset is not None for side in scans.usable_sides)
        return self.why_outdated() if is_ct else NOT_CT

    def why_outdated(self) -> str:
        scans, signatures = self._review.scans, self._state.signatures if self.by_key() else {}
        if all(scans.image(side).matches(signatures[side]) for side in scans.usable_sides if side in signatures):
            return ""
        return _("A scan was moved or changed after these nodules were measured. Undo that, or delete them.")

    def follow(self, side: str, lps: Array, label: str = "") -> int:
        """Add the nodule at a point, and return its key. A click on one that is listed returns that one's."""
        if side not in SIDES:
            raise InputError(f"There is no scan {side!r}. Choose from: {', '.join(SIDES)}.")
        tracker = self._tracker()
        if side not in self._review.scans.usable_sides:
            raise InputError(_("No follow-up is chosen."))
        self.catch_up()
        nodule = tracker.follow(lps, side, label)
        return self.key_of(nodule) or self.add([nodule])[0]

    def key_of(self, nodule: Nodule) -> int | None:
        """Of the first listed nodule whose outline holds this one's centre, on either scan."""
        for key, listed in self.by_key().items():
            if any(listed.on(side).holds(nodule.on(side).point) for side in SIDES):
                return key
        return None

    def add(self, nodules: Sequence[Nodule], *, are_matched: bool = True) -> list[int]:
        """Unless they `are_matched` with the current result, all partners are sought again."""
        first = self._state.last_key + 1
        with self._review.editing():
            self._state.last_key = first + len(nodules) - 1
            self._mark_as_current(self._review.alignment.run_id if are_matched else "")
            for key, nodule in enumerate(nodules, first):
                self._keep(key, replace(nodule, label=nodule.label or f"N{key}"))
        return list(range(first, first + len(nodules)))

    def put(self, key: int | None, nodule: Nodule) -> int:
        """In place of a listed one, or as a new one. It was matched elsewhere, and is not sought again."""
        if key is None:
            return self.add([nodule])[0]
        with self._review.editing():
            self._mark_as_current(self._review.alignment.run_id)
            self._keep(key, nodule)
        return key

    def correct(self, key: int, corrections: Corrections) -> None:
        self._keep(key, replace(self.by_key()[key], corrections=corrections))

    def rename(self, key: int, label: str) -> None:
        self._keep(key, replace(self.by_key()[key], label=label))

    def remove(self, key: int) -> None:
        with self._review.editing():
            self._state.entries = {k: v for k, v in self._state.entries.items() if int(k) != key}
            for side in SIDES:
                self.points.set(key, side, None)
                self.segments.show(key, side, Sighting(None), "")

    def restore_nodes(self, key: int, *, blank_on: str | None = None) -> None:
        """Bring back points and segments that were deleted from the scene. `blank_on` gets one to draw in."""
        nodule = self.by_key()[key]
        with self._review.editing():
            for side in SIDES:
                sighting = nodule.on(side)
                if self.points.get(key, side) is None:
                    self.points.set(key, side, sighting.point, nodule.label)
                outline = sighting.outline or (self._blank(sighting, side) if side == blank_on else None)
                if outline and not has_segment(self.segments.node(key, side)):
                    self.segments.show(key, side, replace(sighting, outline=outline), nodule.label)
                if side == blank_on and nodule.corrections.texture is Texture.PART_SOLID:
                    self.segments.offer_solid_part(key, side, sighting)

    def show_proposal(self, nodule: Nodule) -> None:
        """Outline one that is not listed, in place of the last such, and mark its place where it has no outline."""
        for side in SIDES:
            sighting, name = nodule.on(side), _("Proposed {label}").format(label=nodule.label)
            self.segments.show(_PROPOSAL_KEY, side, Sighting(None, sighting.outline), name, _PROPOSAL_COLOUR)
            self.points.set(_PROPOSAL_KEY, side, None if sighting.outline else sighting.point, nodule.label)

    def catch_up(self) -> None:
        """Take in edited segments, moved or renamed points, and a new registration."""
        if not self.by_key() or self.why_not_measurable():
            return
        for key in self.by_key():
            for side in SIDES:
                self._take_drawing(key, side)
                self._take_point(key, side)
        if self._state.run_id != self._review.alignment.run_id:
            self._seek_again()

    def _tracker(self) -> NoduleTracker:
        if reason := self.why_not_measurable():
            raise InputError(reason)
        scans = [self._review.scans.scan(side) for side in self._review.scans.usable_sides]
        return NoduleTracker.of(self._review.alignment.result, scans[0], scans[-1])

    def _mark_as_current(self, run_id: str) -> None:
        scans = self._review.scans
        self._state.run_id = run_id
        self._state.signatures = {side: scans.image(side).signature for side in scans.usable_sides}

    def _seek_again(self) -> None:
        """A nodule that was clicked in each scan before they were aligned becomes one, unless that loses an edit."""
        with self._review.editing():
            for key, nodule in self.by_key().items():
                found = self._tracker().sought_again(nodule)
                self._keep(key, found)
                is_changed = found.baseline.edited or found.followup.edited or found.corrections
                if found.label == f"N{key}" and not is_changed and (self.key_of(found) or key) < key:
                    self.remove(key)
            self._mark_as_current(self._review.alignment.run_id)

    def _take_drawing(self, key: int, side: str) -> None:
        nodule = self.by_key()[key]
        if drawing := self.segments.take_drawing(key, side, nodule.on(side)):
            self._keep(key, self._tracker().outlined(nodule, side, *drawing), drawn_on=side)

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
        earlier = self.by_key().get(key) or Nodule(nodule.label, Sighting(None), Sighting(None))
        with self._review.editing():
            self._state.entries = self._state.entries | {str(key): nodule_to_dict(nodule)}
            for side in SIDES:
                now, before = nodule.on(side), earlier.on(side)
                self.points.set(key, side, now.point, nodule.label)
                if side == drawn_on:
                    self.segments.show_solid_part(key, side, now)
                elif not (is_same_outline(now.outline, before.outline) and is_same_outline(now.solid, before.solid)):
                    self.segments.show(key, side, now, nodule.label)
                if earlier.label != nodule.label:
                    self.segments.rename(key, side, nodule.label)

    def _blank(self, sighting: Sighting, side: str) -> Volume | None:
        scan = self._review.scans.image(side).volume.upright()
        if sighting.point is None or not scan.grid.contains(sighting.point):
            return None
        grid = scan.grid.crop(scan.grid.box_around(sighting.point, _BLANK_RADIUS_MM))
        return Volume(np.zeros(grid.shape, bool), grid)


def swap_scans(review: Review) -> None:
    """Choose the scans the other way round. Their nodules go along, unless that order has its own."""
    nodules = Nodules(review)
    nodules.catch_up()
    carried = [] if nodules.why_outdated() else list(nodules.by_key().values())
    with review.editing():
        review.scans.choose(*reversed(review.scans.nodes))
        if carried and not nodules.by_key():
            swapped = [replace(each, baseline=each.followup, followup=each.baseline) for each in carried]
            nodules.add(swapped, are_matched=False)
