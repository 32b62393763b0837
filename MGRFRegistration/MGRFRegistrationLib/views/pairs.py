"""Landmark pairs in the views: placing them, going to them, and their error lines."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.lines import Lines, crosses
from MGRFRegistrationLib.views.linking import matching_place
from MGRFRegistrationLib.views.review_views import ReviewViews


class PairViews:
    def __init__(self, review: Review, landmarks: Landmarks, views: ReviewViews) -> None:
        self._review, self._landmarks, self._views = review, landmarks, views
        self.selected: int | None = None
        self.awaited: tuple[int | None, str] | None = None  # the pair, if it exists yet, and the side to be clicked
        self._lines = {side: Lines(f"MGRF {side} error lines", (1.0, 0.25, 0.25), reach_mm=8) for side in SIDES}
        self.pairs: dict[int, LandmarkPair] = {}  # as of the latest change
        self._record: Node | None = None
        self._labels: dict[str, dict[int, str]] = {}
        review.changed.connect(self._update)

    def go_to(self, key: int) -> None:
        """A point that is missing is looked for where the affine puts it, so that the B-spline gives no hint."""
        pair, review = self._landmarks.by_key()[key], self._review
        with review.editing():
            self.selected = key
            baseline, followup = (point and np.array(point) for point in (pair.baseline, pair.followup))
            if baseline is None and followup is not None:
                baseline = matching_place(review, followup, "followup", "affine")
            if followup is None and baseline is not None:
                followup = matching_place(review, baseline, "baseline", "affine")
            self._views.centre(baseline, followup)

    def start_placing(self) -> None:
        """Complete the selected pair, or else the next that lacks a point, or else begin a new one."""
        pairs = self._landmarks.by_key()
        lacking = [key for key, pair in pairs.items() if not pair.is_complete]
        key = next((key for key in lacking if key >= (self.selected or 0)), lacking[0] if lacking else None)
        side = "followup" if key is not None and pairs[key].baseline else "baseline"
        self._views.pick(lambda _side, lps: self._on_point(key, side, lps), (side,), hold_still=key is not None)
        with self._review.editing():
            self.awaited = (key, side)
            if key is not None:
                self.go_to(key)

    def estimate_partner(self, key: int) -> None:
        pair, review = self._landmarks.by_key()[key], self._review
        known, missing = SIDES if pair.baseline else SIDES[::-1]
        place = matching_place(review, np.array(getattr(pair, known)), known, list(review.alignment.transforms)[-1])
        self._views.stop_picking()
        self._landmarks.place(key, missing, place, by_registration=True)
        self.go_to(key)

    def _on_point(self, key: int | None, side: str, lps: Array) -> None:
        if key is None:
            (self.selected,) = self._landmarks.add([LandmarkPair("", (lps[0], lps[1], lps[2]), None)])
        elif key in self._landmarks.by_key():
            self._landmarks.place(key, side, lps)
        self.start_placing()

    def _update(self) -> None:
        if not self._views.is_picking:
            self.awaited = None
        if self._record is not self._review.record:
            self._record, self.selected, self._labels = self._review.record, None, {}
        has_scans = not self._review.scans.why_unusable()
        if has_scans and self._views.is_open:
            self._landmarks.adopt_strays()
        self.pairs = self._landmarks.by_key() if has_scans else {}
        if self.selected not in self.pairs:
            self.selected = None
        if not (has_scans and self._views.is_showing):
            for lines in self._lines.values():
                lines.remove()
            return
        self._rename_partners()
        self._draw_errors([pair for pair in self.pairs.values() if pair.is_complete])

    def _rename_partners(self) -> None:
        earlier, self._labels = self._labels, {side: self._landmarks.labels(side) for side in SIDES}
        for side, other in (SIDES, SIDES[::-1]):
            for key, label in self._labels[side].items():
                if earlier.get(side, {}).get(key, label) != label and self._labels[other].get(key, label) != label:
                    self._landmarks.rename(key, label)
                    self._labels[other][key] = label

    def _draw_errors(self, pairs: list[LandmarkPair]) -> None:
        """From each point to a small cross where the current stage puts its partner."""
        review, is_side_by_side = self._review, self._views.is_side_by_side
        transform = review.alignment.transforms[review.alignment.stage]
        baseline, followup = (np.reshape([getattr(pair, side) for pair in pairs], (-1, 3)) for side in SIDES)
        for side, points in zip(SIDES, (baseline, followup), strict=True):
            if not pairs or (side == "followup" and not is_side_by_side):
                self._lines[side].hide()
                continue
            partners = transform.inverse(followup) if side == "baseline" else transform(baseline)
            segments = np.vstack([np.stack([points, partners], axis=1), crosses(partners, 0, 1.5)])
            segments = segments[np.isfinite(segments).all(axis=(1, 2))]  # a fold leaves a point without a partner
            self._lines[side].show(segments, desktop.view_ids(*((side,) if is_side_by_side else SIDES)))
