"""Copies of the result as ordinary nodes."""

from collections.abc import Callable

from slicer.i18n import tr as _

from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running
from MGRFRegistrationLib.scene.exports import Exports
from MGRFRegistrationLib.scene.nodes import is_in_scene


class ExportSection(Section):
    UI = "Export"

    def setup(self) -> None:
        self._exports = Exports(self.review)
        self._computation: Computation | None = None
        self.on(self.ui.warpedButton, "clicked()", lambda: self._start(self._exports.warped))
        self.on(self.ui.masksButton, "clicked()", lambda: self._start(self._exports.masks))
        self.on(self.ui.mapsButton, "clicked()", lambda: self._start(self._exports.maps))

    def refresh(self) -> None:
        busy = _("Computing...") if is_running(self._computation) else ""
        for button in (self.ui.warpedButton, self.ui.masksButton, self.ui.mapsButton):
            self.enable(button, self.review.alignment.why_no_result() or busy)
        names = ", ".join(node.GetName() for node in self._exports.nodes if is_in_scene(node))
        added = _("Added to the scene: {names}.").format(names=names) if names else ""
        self.say(self.ui.exportStatus, busy or failure_of(self._computation) or added)

    def _start(self, export: Callable[[], Computation]) -> None:
        with self.review.editing():
            self._computation = export()
