"""The values under the mouse."""

import numpy as np
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.pair.result import Result
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.coordinates import to_lps
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.views import desktop


class CursorSection(Section):
    UI = "Cursor"

    def setup(self) -> None:
        self._cursor = Observations()

    def refresh(self) -> None:
        self._cursor.clear()
        if self.views.is_open:
            crosshair = desktop.crosshair_node()
            self._cursor.add(crosshair, [crosshair.CursorPositionModifiedEvent], self._on_cursor_moved)
        self._on_cursor_moved()

    def _on_cursor_moved(self, _crosshair: object = None) -> None:
        self.ui.cursorNote.text = self._reading() or " "  # never empty, so that the panel keeps its shape

    def _reading(self) -> str:
        alignment, cursor = self.review.alignment, desktop.cursor_in_slice()
        if cursor is None or self.views.is_taken_over or self.review.scans.why_unusable():
            return ""
        result, place = None if alignment.preview else alignment.result, to_lps(cursor[1])[None]
        transform = alignment.transforms[alignment.stage]
        if not self.views.is_side_by_side:
            values, baseline = [self._value("baseline", place), self._value("followup", transform(place))], place
        elif (side := desktop.side_of_view(cursor[0])) == "followup":
            values, baseline = [self._value(side, place)], result.transform.inverse(place) if result else place
        else:
            values, baseline = [self._value(side, place)], place
        return ", ".join([" \u2192 ".join(values), *(self._judgement(result, baseline) if result else ())])

    def _value(self, side: str, place: Array) -> str:
        image = self.review.scans.image(side)
        value = sample(image.volume, place, fill=np.nan)[0]
        if not np.isfinite(value):
            return _("not scanned")
        offset = image.hounsfield_offset
        return f"{value:z.4g}" if offset is None else f"{value - offset:z.0f} HU"

    def _judgement(self, result: Result, place: Array) -> list[str]:
        if not np.isfinite(place).all() or sample(result.baseline_lungs, place, fill=0)[0] < 0.5:
            return [_("outside the lungs")]
        texts = [_("confidence {value:.2f}").format(value=result.quality.confidence_at(place)[0])]
        shown = self.views.shown_map
        if shown and shown[0] != "confidence" and np.isfinite(value := sample(shown[1], place, fill=np.nan)[0]):
            texts.append(_("map {value:.2f}").format(value=value))
        return texts
