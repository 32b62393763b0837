"""The stage that everything follows, and how the slice views compare the scans."""

import numpy as np
from slicer.i18n import tr as _

from mgrf_registration.geometry.resample import sample
from mgrf_registration.landmarks.errors import ERROR_STAGES
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.coordinates import to_lps
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.views import desktop

# Not B, F, G, R, S, T or V, which Slicer's slice views use.
_MODE_KEYS = {"C": "checkerboard", "D": "side-by-side", "L": "flicker", "M": "map"}


def _modes() -> dict[str, tuple[str, str]]:
    """The title of each, and how to read it."""
    return {
        "checkerboard": (_("Checkerboard"), _("Where the scans are aligned, vessels run on across the tiles' edges.")),
        "blend": (_("Blend"), _("What is misaligned shows twice.")),
        "flicker": (_("Flicker"), _("What is misaligned, or has changed, jumps.")),
        "two-colour": (_("Two colours"), _("Magenta: denser in the baseline. Green: in the follow-up. Grey: alike.")),
        "difference": (_("Difference"), _("Bright: denser in the baseline. Dark: in the follow-up. Mid-grey: alike.")),
        "side-by-side": (_("Side by side"), _("The baseline is above, and the follow-up below, unwarped.")),
        "map": (_("Map"), ""),
    }


class InspectSection(Section):
    UI = "Inspect"

    def setup(self) -> None:
        ui = self.ui
        for key, stage in enumerate(ERROR_STAGES, 1):
            self._connect_stage(str(key), stage)
        for letter, mode in _MODE_KEYS.items():
            self._add_mode_key(letter, mode)
        self.on_choice(ui.modeBox, {mode: title for mode, (title, _hint) in _modes().items()}, self.views.set_mode)
        self.bind(ui.tileSlider, "valueChanged(double)", self.views.options, "tile_mm")
        self.bind(ui.shiftSlider, "valueChanged(double)", self.views.options, "tile_shift")
        self.bind(ui.blendSlider, "valueChanged(double)", self.views.options, "blend")
        self.bind(ui.swapButton, "clicked(bool)", self.views.options, "tiles_swapped")
        self.bind(ui.linkBox, "clicked(bool)", self.views.options, "linked")
        self.shortcuts["X"] = ui.swapButton.click
        self._cursor = Observations()

    def refresh(self) -> None:
        ui, review, options = self.ui, self.review, self.views.options
        no_scans, mode = review.scans.why_unusable(), options.mode
        for stage in ERROR_STAGES:
            missing = review.alignment.why_no_result() or _("The registration stopped after the affine.")
            against = (
                _("A registration is running.")
                if review.alignment.preview
                else ""
                if stage in review.alignment.transforms
                else missing
            )
            self.enable(getattr(ui, f"{stage}Button"), no_scans or against)
        getattr(ui, f"{review.alignment.stage}Button").checked = True
        ui.modeBox.currentIndex = list(_modes()).index(mode)
        ui.tileSlider.value, ui.shiftSlider.value = options.tile_mm, options.tile_shift
        ui.blendSlider.value, ui.swapButton.checked = options.blend, options.tiles_swapped
        ui.linkBox.checked = options.linked
        for control in (ui.modeBox, ui.tileSlider, ui.shiftSlider, ui.swapButton, ui.blendSlider, ui.linkBox):
            self.enable(control, no_scans)
        ui.tilesPane.visible, ui.blendPane.visible = mode == "checkerboard", mode == "blend"
        ui.linkBox.visible = mode == "side-by-side"
        self.say(ui.modeNote, "" if no_scans else _modes()[mode][1])
        self._cursor.clear()
        if self.views.is_open:
            crosshair = desktop.crosshair_node()
            self._cursor.add(crosshair, [crosshair.CursorPositionModifiedEvent], self._read_at_cursor)
        self._read_at_cursor()

    def _connect_stage(self, key: str, stage: str) -> None:
        button = getattr(self.ui, f"{stage}Button")
        self.on(button, "clicked()", lambda: setattr(self.review.alignment, "stage", stage))
        self.shortcuts[key] = button.click

    def _add_mode_key(self, key: str, mode: str) -> None:
        self.shortcuts[key] = lambda: self.views.set_mode(mode)

    def _read_at_cursor(self, _crosshair: object = None) -> None:
        result, cursor = (
            None if self.review.alignment.preview else self.review.alignment.result,
            desktop.cursor_in_slice(),
        )
        if result is None or cursor is None:
            self.say(self.ui.cursorNote, _("Point into a slice view to read the confidence.") if result else "")
            return
        place = to_lps(cursor[1])[None]
        if self.views.is_side_by_side and desktop.side_of_view(cursor[0]) == "followup":
            place = result.transform.inverse(place)
        text = _("At the cursor: outside the lungs.")
        if sample(result.baseline_lungs, place, fill=0)[0] >= 0.5:
            text = _("At the cursor: confidence {value:.2f}").format(value=result.quality.confidence_at(place)[0])
            shown = self.views.shown_map
            if shown and shown[0] != "confidence" and np.isfinite(value := sample(shown[1], place, fill=np.nan)[0]):
                text += _(", map {value:.2f}").format(value=value)
        self.say(self.ui.cursorNote, text)
