"""The Gibbs energy and other maps as overlays, and the learned model."""

from slicer.i18n import tr as _

from mgrf_registration.pair.map_styles import MAP_STYLES
from mgrf_registration.pair.maps import MAPS
from MGRFRegistrationLib.panels.section import Section, failure_of
from MGRFRegistrationLib.scene.computation import Computation


class MapsSection(Section):
    UI = "Maps"

    def setup(self) -> None:
        ui = self.ui
        self._charts = {
            "": _("Hidden"),
            "histogram": _("Neighbourhood and energy histogram"),
            "convergence": _("Neighbourhood and convergence"),
        }
        self.on_choice(ui.mapBox, {"": _("None")} | MAPS, self._show_map)
        self.on_choice(ui.chartBox, self._charts, self.views.set_chart)
        self.bind(ui.mapOpacitySlider, "valueChanged(double)", self.views.options, "map_opacity")
        self.on(ui.mapRange, "valuesChanged(double,double)", self._set_range)

    def refresh(self) -> None:
        ui, review, options = self.ui, self.review, self.views.options
        name, is_shown = options.map, options.mode == "map"
        against = _("A registration is running.") if review.alignment.preview else review.alignment.why_no_result()
        ui.mapBox.currentIndex = 1 + list(MAPS).index(name) if is_shown else 0
        ui.chartBox.currentIndex = list(self._charts).index(options.chart)
        ui.mapOpacitySlider.value = options.map_opacity
        ui.mapRange.setRange(*map(float, MAP_STYLES[name].limits))
        ui.mapRange.setValues(*map(float, self.views.visible_range(name)))
        for box in (ui.mapBox, ui.chartBox):
            self.enable(box, against)
        for control in (ui.mapOpacitySlider, ui.mapRange):
            self.enable(control, against or ("" if is_shown else _("Choose a map first.")))
        self.say(ui.mapNote, (against or self._map_status(name)) if is_shown and self.views.is_open else "")
        self.say(ui.modelNote, self._model_summary() if options.chart else "")

    def _map_status(self, name: str) -> str:
        found = self.views.maps.get(name)
        return (
            failure_of(found) or _("Computing the map...")
            if isinstance(found, Computation)
            else MAP_STYLES[name].meaning
        )

    def _model_summary(self) -> str:
        if (result := self.review.alignment.result) is None:
            return ""
        text = _(
            "The 3D view shows the {kept} neighbours, of {candidates} candidates, with energy above the threshold."
        )
        return text.format(kept=2 * len(result.model.neighbours), candidates=2 * len(result.model.candidates))

    def _show_map(self, name: str) -> None:
        with self.review.editing():
            self.views.maps.retry()
            self.views.options.mode = "map" if name else "checkerboard"
            self.views.options.map = name or self.views.options.map

    def _set_range(self, low: float, high: float) -> None:
        self.views.options.map_ranges = self.views.options.map_ranges | {self.views.options.map: [low, high]}
