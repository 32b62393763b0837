"""The Gibbs energy and other maps as overlays, and the learned model."""

from slicer.i18n import tr as _

from mgrf_registration.pair.map_styles import MAP_STYLES
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.computation import Computation, failure_of
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views.model import CHARTS
from MGRFRegistrationLib.views.options import Mode
from MGRFRegistrationLib.views.review_views import ReviewViews


class MapsSection(Section):
    UI = "Maps"

    def setup(self) -> None:
        ui = self.ui
        titles = {name: style.title for name, style in MAP_STYLES.items()}
        self.on_choice(ui.mapBox, {"": _("None")} | titles, self._show_map)
        self.on_choice(ui.chartBox, CHARTS, self.views.set_chart)
        self.bind(ui.mapOpacitySlider, "valueChanged(double)", self.views.options, "map_opacity")
        self.on(ui.mapRange, "valuesChanged(double,double)", self._set_range)
        self.shortcuts["M"] = self._show_last_map

    def refresh(self) -> None:
        ui, alignment, options = self.ui, self.review.alignment, self.views.options
        name, is_shown = options.map, options.mode == Mode.MAP
        against = _("A registration is running.") if alignment.preview else alignment.why_no_result()
        ui.mapBox.currentIndex = 1 + list(MAP_STYLES).index(name) if is_shown else 0
        ui.chartBox.currentIndex = list(CHARTS).index(options.chart)
        ui.mapOpacitySlider.value = options.map_opacity
        ui.mapRange.setRange(*map(float, MAP_STYLES[name].limits))
        ui.mapRange.setValues(*map(float, self.views.visible_range(name)))
        for box in (ui.mapBox, ui.chartBox):
            self.enable(box, against)
        self.show(ui.mapPane, is_shown and not against)
        invitation = _("Start with the first map: it stays clear unless the scans differ.")
        self.say(
            ui.mapNote, against or (map_status(self.views, name) if is_shown and self.views.is_open else invitation)
        )
        self.say(ui.modelNote, self._model_summary() if options.chart else "")

    def _model_summary(self) -> str:
        if (result := self.review.alignment.result) is None:
            return ""
        text = _(
            "The 3D view shows the {kept} neighbours, of {candidates} candidates, with energy above the threshold."
        )
        return text.format(kept=2 * len(result.model.neighbours), candidates=2 * len(result.model.candidates))

    def _show_last_map(self) -> None:
        self.reveal()
        self._show_map(self.views.options.map)

    def _show_map(self, name: str) -> None:
        show_map(self.review, self.views, name, otherwise=Mode.CHECKERBOARD)

    def _set_range(self, low: float, high: float) -> None:
        options = self.views.options
        options.map_ranges = options.map_ranges | {options.map: [low, high]}


def show_map(review: Review, views: ReviewViews, name: str, *, otherwise: Mode) -> None:
    with review.editing():
        views.maps.retry()
        views.options.map = name or views.options.map
        views.set_mode(Mode.MAP if name else otherwise)


def map_status(views: ReviewViews, name: str) -> str:
    """How to read the map, once it is there."""
    found = views.maps.get(name)
    if isinstance(found, Computation):
        return failure_of(found) or _("Computing the map...")
    return MAP_STYLES[name].meaning
