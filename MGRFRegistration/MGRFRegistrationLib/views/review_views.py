"""Keeps all views in step with the review while the module is open.

The rule: what the panel says is shown is what the views show, at the right place. If someone else changes the views,
we let go of them and `is_taken_over` is true until the reader asks for them back, or for something else to be shown.
"""

from collections.abc import Callable
from typing import Any

import slicer

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import Figures, Nodule
from MGRFRegistrationLib.scene.events import Observations, make_timer
from MGRFRegistrationLib.scene.maps import Maps
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views import desktop, framing, layouts
from MGRFRegistrationLib.views.aiming import Aiming
from MGRFRegistrationLib.views.calipers import CaliperLines, place_of
from MGRFRegistrationLib.views.comparison import ModeLayers
from MGRFRegistrationLib.views.layers import Layers, SliceLayers
from MGRFRegistrationLib.views.layouts import BorrowedLayout, Layout
from MGRFRegistrationLib.views.linking import LinkedViews
from MGRFRegistrationLib.views.model import ModelDisplay
from MGRFRegistrationLib.views.options import Mode, ViewOptions
from MGRFRegistrationLib.views.picker import Picker
from MGRFRegistrationLib.views.sides import SideNodes
from MGRFRegistrationLib.views.twins import Twins


class ReviewViews:
    def __init__(self, review: Review) -> None:
        self._review, self.maps, self.options = review, Maps(review), ViewOptions(review.scans)
        self.is_open = False  # whether the module is
        self._twins = Twins(review)
        self._comparison = ModeLayers(review, self.options, self._twins, self.maps)
        self._layers, self._layout, self._model = SliceLayers(self._on_layers_lost), BorrowedLayout(), ModelDisplay()
        self._zoom = framing.ZoomKeeper()
        self._links, self._sides = LinkedViews(review), SideNodes(self._twins)
        self._picker, self._calipers = Picker(review.changed.emit), CaliperLines()
        self._aiming = Aiming(review, self._twins, self._links)
        self._pair: list[Node | None] | None = None  # that we last put in the views, until we clear them
        self._request: tuple[Any, ...] = ()  # what we were asked for then
        self._has_lost_layers = False
        self._latest_loaded: tuple[str | None, ...] = ()
        self._soon, self._observations = make_timer(review.changed.emit), Observations()
        self._observations.add(slicer.mrmlScene, [slicer.mrmlScene.EndImportEvent], self._on_scene_loaded)
        review.changed.connect(self._update)
        review.closing.connect(self._clear)

    def open(self) -> None:
        if not self.is_open:
            self.is_open = True
            layouts.follow_layout(self._on_layout_changed, True)
            self._review.changed.emit()

    def leave(self) -> None:
        """Plain views of the baseline remain, with the aligned follow-up ready in the foreground."""
        if self.is_open:
            if self.is_showing:
                self._aiming.remember_views()
            self.is_open = False
            layouts.follow_layout(self._on_layout_changed, False)
            self._clear(keep_aligned=not self._review.alignment.why_not_aligned())
            layouts.let_views_be_narrow(False)
            self._review.changed.emit()

    def close(self) -> None:
        self.leave()
        self._observations.clear()
        self._twins.remove()
        self._sides.stop()
        self._soon.stop()  # as Slicer quits, it deletes the panel and then runs what is still waiting

    @property
    def is_showing(self) -> bool:
        """Whether the slice views hold what the options ask for."""
        return self._pair is not None and not self._has_lost_layers

    @property
    def is_taken_over(self) -> bool:
        return self._pair is not None and (self._has_lost_layers or self._layout.lacks_a_view())

    @property
    def is_side_by_side(self) -> bool:
        return self.is_showing and self.options.mode == Mode.SIDE_BY_SIDE and self._review.scans.usable_sides == SIDES

    @property
    def shown_map(self) -> tuple[str, Volume] | None:
        return self._comparison.shown_map if self.is_showing else None

    @property
    def is_picking(self) -> bool:
        return self._picker.is_active

    def is_picking_for(self, on_point: Callable[[str, Array], None]) -> bool:
        return self._picker.is_for(on_point)

    def visible_range(self, name: str) -> tuple[float, float]:
        return self.options.visible_range(name)

    def take_back(self) -> None:
        if self.is_taken_over:
            with self._review.editing():
                self._has_lost_layers = False
                self._layout.insist()

    def set_mode(self, mode: str) -> None:
        with self._review.editing():
            self._has_lost_layers, self.options.mode = False, mode
            if mode == Mode.SIDE_BY_SIDE:
                self._layout.insist()
                self.options.chart = ""

    def set_chart(self, chart: str) -> None:
        with self._review.editing():
            self.options.chart = chart
            if chart:
                self._layout.insist()
                if self.options.mode == Mode.SIDE_BY_SIDE:
                    self.options.mode = Mode.CHECKERBOARD

    def set_window(self, name: str) -> None:
        """Of both scans: "lung" or "soft-tissue"."""
        self._twins.use_window(name)

    def centre(self, baseline: Array | None, followup: Array | None, size_mm: float | None = None) -> None:
        """Zoom each scan's views in on its LPS point, or on a thing of `size_mm` there.

        Unless they are side by side, all show the baseline's.
        """
        self._get_ready()
        places = dict(zip(SIDES, (baseline, followup), strict=True))
        with self._links.placing_views():
            for name, side in self._sides_of_views().items():
                if (place := places[side]) is not None:
                    framing.zoom_to(desktop.slice_logics()[name].GetSliceNode(), place, size_mm)

    def go_to_nodule(self, nodule: Nodule) -> None:
        """Side by side and at one zoom, each scan in the slice where the nodule was measured."""
        baseline, followup = sightings = [nodule.on(side) for side in SIDES]
        size_mm = max((each.figures.long_mm for each in sightings if each.figures), default=0.0)
        self.set_mode(Mode.SIDE_BY_SIDE)
        self.centre(place_of(baseline), place_of(followup), size_mm)

    def show_calipers(self, figures: dict[str, Figures | None]) -> None:
        """By side. They stay until the next call, over their own scan only."""
        self._calipers.figures = figures
        self._calipers.draw(self._sides_of_views() if self.is_showing else {})

    def fit(self) -> None:
        """Zoom out to the whole scans, in the same slices."""
        self.take_back()
        with self._links.placing_views():
            for logic in desktop.slice_logics().values():
                framing.zoom_out(logic)

    def pick(
        self, on_point: Callable[[str, Array], None], sides: tuple[str, ...] = SIDES, *, hold_still: bool = False
    ) -> None:
        """Go side by side and hand the next click's side and LPS point to `on_point`. A right click gives up.

        With `hold_still`, no view follows another meanwhile, and no cursor gives the matching place away.
        """
        self.set_mode(Mode.SIDE_BY_SIDE)
        self._get_ready()
        with self._review.editing():
            self._picker.start(on_point, {name: side for name, side in self._sides_of_views().items() if side in sides})
            self._links.is_held = hold_still

    def stop_picking(self) -> None:
        if self.is_picking:
            with self._review.editing():
                self._picker.stop()

    def _get_ready(self) -> None:
        """Show what was asked for now, even in the middle of an edit."""
        was_taken_over = self.is_taken_over
        self.take_back()
        if was_taken_over or self._current_request() != self._request:
            self._review.changed.emit()

    def _sides_of_views(self) -> dict[str, str]:
        """By each slice view's name, the scan in whose coordinates it lies."""
        is_side_by_side = self.is_side_by_side
        return {name: desktop.side_of_view(name) if is_side_by_side else "baseline" for name in desktop.slice_logics()}

    def _update(self) -> None:
        if not self._review.scans.usable_sides:
            self._clear()
        elif not self.is_open:
            self._twins.keep_up_unattended()
        elif self._has_lost_layers and self._current_request() == self._request:
            self._stop_interacting()
        else:
            self._show()
        self._sides.follow_views(has_3d_views=not self.is_showing)
        self.show_calipers(self._calipers.figures)

    def _current_request(self) -> tuple[Any, ...]:
        alignment = self._review.alignment
        return (*self._review.scans.nodes, alignment.stage, self.options.snapshot())

    def _show(self) -> None:
        review, result, is_lone = self._review, self._review.alignment.result, self._review.scans.is_lone
        is_side_by_side = self.options.mode == Mode.SIDE_BY_SIDE and not is_lone
        chart = self.options.chart if result and not is_side_by_side else ""
        if self._pair != review.scans.nodes:
            self._layers.release()
            self._twins.remove_if_of_other_scans()
        if self._pair != review.scans.nodes or not (is_side_by_side or is_lone):
            self._stop_interacting()
        self._pair, self._request, self._has_lost_layers = review.scans.nodes, self._current_request(), False
        self._latest_loaded = desktop.latest_loaded_ids()
        self._links.is_held &= self._picker.is_active
        self._layout.use(Layout.SIDE_BY_SIDE if is_side_by_side else Layout.CHART if chart else Layout.THREE_PLANES)
        self._zoom.start()  # before the links, which must not take a resize for a zoom
        sides = self._sides_of_views()
        astray = self._aiming.astray(sides)
        self._layers.show(*self._comparison.layers())
        self._twins.share_window()
        self._aiming.aim(astray, sides, may_follow_result=not self.is_picking)
        if is_side_by_side:
            self._links.start()
        if chart and result:
            self._model.show(result, chart)
        else:
            self._model.remove()

    def _stop_interacting(self) -> None:
        self._picker.stop()
        self._links.stop()

    def _clear(self, *, keep_aligned: bool = False) -> None:
        if self._pair is not None:
            was_showing, self._pair, self._has_lost_layers = self.is_showing, None, False
            self._stop_interacting()
            self._layers.release()
            if was_showing and not slicer.mrmlScene.IsClosing():
                astray = self._aiming.astray(self._sides_of_views())
                baseline = self._review.scans.node("baseline")
                self._layers.show(Layers(baseline, self._twins.aligned() if keep_aligned else None))
                self._layers.release()
                framing.bring_to_baseline(astray)
            self._calipers.draw({})
            self._model.remove()
            self._comparison.remove_map()
            self._layout.give_back()
            self._zoom.stop()
        if keep_aligned:
            self._twins.release()
        else:
            self._twins.remove()

    def _on_layers_lost(self) -> None:
        """Slicer shows what it has just loaded, even after we have taken it up as one of the pair."""
        latest, chosen = desktop.latest_loaded_ids(), [scan.GetID() for scan in self._review.scans.nodes if scan]
        self._has_lost_layers = latest == self._latest_loaded or latest[0] not in chosen
        self._links.stop()
        self._soon.start()

    def _on_scene_loaded(self, _scene: Node) -> None:
        """It brings its own layout, layers and positions."""
        self._zoom.stop()
        self._aiming.forget_views()
        self._has_lost_layers = False
        self._links.stop()
        self._layout.insist()

    def _on_layout_changed(self) -> None:
        layouts.deliver_queued_moves()
        layouts.let_views_be_narrow(True)  # at once, also for the layout of a scene that is still loading
        self._soon.start()
