"""Keeps all views in step with the review while the module is open."""

from collections.abc import Callable

import slicer

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.report.pictures import lung_planes
from MGRFRegistrationLib.scene.events import make_timer
from MGRFRegistrationLib.scene.maps import Maps
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.checkerboard import Tiles
from MGRFRegistrationLib.views.layers import Layers, SliceLayers
from MGRFRegistrationLib.views.linking import LinkedViews
from MGRFRegistrationLib.views.model import ModelDisplay
from MGRFRegistrationLib.views.options import Framing, ViewOptions
from MGRFRegistrationLib.views.overlay import MapOverlay, map_styles
from MGRFRegistrationLib.views.picker import Picker
from MGRFRegistrationLib.views.sides import place_side_nodes, release_side_nodes
from MGRFRegistrationLib.views.twins import Twins

_COLOURS = "vtkMRMLColorTableNode"


class ReviewViews:
    def __init__(self, review: Review) -> None:
        self._review, self.maps = review, Maps(review)
        self.options, self._framing = ViewOptions(review.scans), Framing(review.scans)
        self.is_open = self._is_showing = False
        self._twins, self._overlay, self._model = Twins(review), MapOverlay(), ModelDisplay()
        self._layers, self._layout, self._links = SliceLayers(), desktop.BorrowedLayout(), LinkedViews(review)
        self._picker, self._picking_in = Picker(review.changed.emit), None
        self.shown_map: tuple[str, Volume] | None = None
        self._view_ids: list[str] = []
        self._soon = make_timer(self._on_layout_settled)
        review.changed.connect(self._update)
        review.closing.connect(self._clear)

    def open(self) -> None:
        if not self.is_open:
            self.is_open = True
            desktop.follow_layout(self._on_layout_changed, True)
            self._review.changed.emit()

    def leave(self) -> None:
        """Plain views of the baseline remain, with the aligned follow-up ready in the foreground."""
        if not self.is_open:
            return
        self.is_open = False
        desktop.follow_layout(self._on_layout_changed, False)
        self._clear(keep_aligned=not self._review.alignment.why_not_aligned())
        self._review.changed.emit()

    def close(self) -> None:
        self.leave()
        self._twins.remove()

    @property
    def is_side_by_side(self) -> bool:
        return self._is_showing and self.options.mode == "side-by-side"

    @property
    def is_picking(self) -> bool:
        return self._picker.is_active

    def is_picking_for(self, on_point: Callable[[str, Array], None]) -> bool:
        return self._picker.is_for(on_point)

    def visible_range(self, name: str) -> tuple[float, float]:
        low, high = self.options.map_ranges.get(name, map_styles()[name].limits)
        return low, high

    def scratch_volume_ids(self) -> list[str]:
        return self._twins.ids() + self._overlay.ids()

    def set_mode(self, mode: str) -> None:
        if mode == "side-by-side":
            self._layout.insist()
        with self._review.editing():
            self.options.mode = mode
            if mode == "side-by-side":
                self.options.chart = ""

    def set_chart(self, chart: str) -> None:
        if chart:
            self._layout.insist()
        with self._review.editing():
            self.options.chart = chart
            if chart and self.is_side_by_side:
                self.options.mode = "checkerboard"

    def centre(self, baseline: Array | None, followup: Array | None) -> None:
        """Centre each scan's views on its LPS point. Unless they are side by side, all show the baseline's."""
        places = {side: place for side, place in zip(SIDES, (baseline, followup), strict=True) if place is not None}
        self._links.centre(places, is_side_by_side=self.is_side_by_side)

    def pick(
        self, on_point: Callable[[str, Array], None], sides: tuple[str, ...] = SIDES, *, hold_still: bool = False
    ) -> None:
        """Go side by side and hand the next click's side and LPS point to `on_point`. A right click gives up.

        With `hold_still`, no view follows another meanwhile, and no cursor gives the matching place away.
        """
        self.set_mode("side-by-side")
        with self._review.editing():
            self._picker.start(on_point, sides)
            self._picking_in, self._links.is_held = self._review.record, hold_still

    def stop_picking(self) -> None:
        if self.is_picking:
            with self._review.editing():
                self._picker.stop()

    def _update(self) -> None:
        review = self._review
        if review.scans.why_unusable():
            self._clear()
        elif self.is_open:
            self._show()
        elif review.alignment.why_not_aligned():
            self._twins.remove()
        elif self._twins.ids():
            self._twins.aligned()

    def _show(self) -> None:
        review, mode, self._is_showing = self._review, self.options.mode, True
        chart = self.options.chart if review.alignment.result and mode != "side-by-side" else ""
        layouts = slicer.vtkMRMLLayoutNode
        if mode == "side-by-side":
            self._layout.use(layouts.SlicerLayoutThreeOverThreeView)
        else:
            self._layout.use(layouts.SlicerLayoutConventionalPlotView if chart else None)
        if mode != "side-by-side" or self._picking_in is not review.record:
            self._picker.stop()
        self._links.is_held &= self._picker.is_active
        self.shown_map = None
        if mode == "side-by-side":
            self._layers.show(*(Layers(self._twins.unwarped(side)) for side in SIDES))
        else:
            self._links.stop()
            self._links.unpin()
            self._layers.show(self._layers_of(mode))
        self._twins.share_window()
        self._view_ids = desktop.view_ids(*SIDES)
        if self.shown_map:
            self._overlay.show_legend(self._view_ids)
        else:
            self._overlay.hide_legend()
        self._frame_what_is_new()
        if mode == "side-by-side":
            self._links.start()
        if chart and review.alignment.result:
            self._model.show(review.alignment.result, chart)
        else:
            self._model.remove()
        place_side_nodes(review, is_side_by_side=mode == "side-by-side")

    def _frame_what_is_new(self) -> None:
        """Once for a pair of scans, and once for its first result; after that the views are the reader's."""
        review = self._review
        if not self._framing.was_shown:
            self._twins.use_lung_window()
            self._links.unpin()
            desktop.fit_views()
            self._framing.was_shown = True
        if review.alignment.result and not self._framing.was_result_shown and not self.is_picking:
            desktop.move_sagittal_views(lung_planes(review.alignment.result.baseline_lungs)["Sagittal"][0, 0])
            self._framing.was_result_shown = True

    def _layers_of(self, mode: str) -> Layers:
        twins = self._twins
        if mode == "map":
            return self._map_layers()
        if mode == "two-colour":
            return Layers(twins.unwarped("baseline", f"{_COLOURS}Magenta"), twins.aligned(f"{_COLOURS}Green"), 1, True)
        baseline = twins.unwarped("baseline")
        if mode == "difference":  # half of one plus half of the other's negative: signed, unlike Slicer's Subtract
            return Layers(baseline, twins.aligned(f"{_COLOURS}InvertedGrey"), 0.5)
        if mode == "checkerboard":
            tiles = Tiles(self.options.tile_mm, self.options.tile_shift, self.options.tiles_swapped)
            return Layers(baseline, twins.aligned(), 1, tiles=tiles)
        return Layers(baseline, twins.aligned(), self.options.blend, flickers=mode == "flicker")

    def _map_layers(self) -> Layers:
        name, review = self.options.map, self._review
        scan = self._twins.aligned() if name == "followup-energy" else self._twins.unwarped("baseline")
        found = self.maps.get(name) if review.alignment.result and not review.alignment.preview else None
        if not isinstance(found, Volume):
            return Layers(scan)
        self.shown_map = (name, found)
        overlay = self._overlay.show(name, found, self.visible_range(name), over=scan)
        return Layers(scan, overlay, self.options.map_opacity, is_map=True)

    def _clear(self, *, keep_aligned: bool = False) -> None:
        if self._is_showing:
            self._is_showing, self.shown_map = False, None
            self._picker.stop()
            self._links.stop()
            self._layers.show(
                Layers(self._review.scans.node("baseline"), self._twins.aligned() if keep_aligned else None)
            )
            self._model.remove()
            self._overlay.remove()
            self._layout.use(None)
            release_side_nodes(self._review)
        if keep_aligned:
            self._twins.release()
        else:
            self._twins.remove()

    def _on_layout_changed(self) -> None:
        self._soon.start()

    def _on_layout_settled(self) -> None:
        if desktop.view_ids(*SIDES) != self._view_ids:
            self._review.changed.emit()
