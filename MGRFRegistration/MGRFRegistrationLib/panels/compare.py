"""How the slice views compare the scans."""

from slicer.i18n import tr as _

from mgrf_registration.base.cautions import WARPED_CAUTION
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.views.options import Mode

# No key of the module is B, F, G, R, S, T or V, which Slicer's slice views use.
_MODE_KEYS = {"C": Mode.CHECKERBOARD, "D": Mode.SIDE_BY_SIDE, "L": Mode.FLICKER}


def _modes() -> dict[Mode, tuple[str, str]]:
    """The title of each, and how to read it."""
    return {
        Mode.CHECKERBOARD: (_("Checkerboard"), _("Where aligned, vessels run on across the tiles' edges.")),
        Mode.BLEND: (_("Blend"), _("What is misaligned shows twice.")),
        Mode.FLICKER: (_("Flicker"), _("What is misaligned, or has changed, jumps.")),
        Mode.TWO_COLOUR: (
            _("Two colours"),
            _("Magenta: denser in the baseline. Green: in the follow-up. Grey: alike."),
        ),
        Mode.DIFFERENCE: (_("Difference"), _("Bright: denser in the baseline. Dark: in the follow-up. Grey: alike.")),
        Mode.SIDE_BY_SIDE: (_("Side by side"), _("The baseline is above, and the follow-up below, unwarped.")),
        Mode.MAP: (_("Map"), _("Choose the map under Maps.")),
    }


class CompareSection(Section):
    UI = "Compare"

    def setup(self) -> None:
        ui, options = self.ui, self.views.options
        keys = {mode: f" ({key})" for key, mode in _MODE_KEYS.items()}
        titles = {mode: title + keys.get(mode, "") for mode, (title, _hint) in _modes().items()}
        self.on_choice(ui.modeBox, titles, self.views.set_mode)
        self.on(ui.lungWindowButton, "clicked()", lambda: self.views.set_window("lung"))
        self.on(ui.softWindowButton, "clicked()", lambda: self.views.set_window("soft-tissue"))
        self.on(ui.wholeLungsButton, "clicked()", self.views.fit)
        self.shortcuts["H"] = ui.wholeLungsButton.click
        self.bind(ui.tileSlider, "valueChanged(double)", options, "tile_mm")
        self.bind(ui.shiftSlider, "valueChanged(double)", options, "tile_shift")
        self.bind(ui.swapButton, "clicked(bool)", options, "tiles_swapped")
        self.bind(ui.tileMarksBox, "clicked(bool)", options, "tile_marks")
        self.bind(ui.blendSlider, "valueChanged(double)", options, "blend")
        self.bind(ui.linkBox, "clicked(bool)", options, "linked")
        self.shortcuts |= {"X": ui.swapButton.click, "U": ui.lungWindowButton.click, "O": ui.softWindowButton.click}
        for key, mode in _MODE_KEYS.items():
            self._add_mode_key(key, mode)

    def refresh(self) -> None:
        ui, options, scans = self.ui, self.views.options, self.review.scans
        no_scans, mode = scans.why_unusable(), Mode(options.mode)
        ui.modeBox.currentIndex = list(_modes()).index(mode)
        ui.tileSlider.value, ui.shiftSlider.value = options.tile_mm, options.tile_shift
        ui.swapButton.checked, ui.tileMarksBox.checked = options.tiles_swapped, options.tile_marks
        ui.blendSlider.value, ui.linkBox.checked = options.blend, options.linked
        tile_controls = (ui.tileSlider, ui.shiftSlider, ui.swapButton, ui.tileMarksBox)
        for control in (ui.modeBox, *tile_controls, ui.blendSlider, ui.linkBox):
            self.enable(control, no_scans)
        for control in (ui.lungWindowButton, ui.softWindowButton, ui.wholeLungsButton):
            self.enable(control, "" if scans.usable_sides else no_scans)
        self.show(ui.tilesPane, mode == Mode.CHECKERBOARD)
        self.show(ui.blendPane, mode == Mode.BLEND)
        self.show(ui.linkBox, mode == Mode.SIDE_BY_SIDE)
        self.say(ui.modeNote, "" if no_scans or self.views.is_taken_over else self._hint(mode))

    def _hint(self, mode: Mode) -> str:
        is_warped = self.review.alignment.stage != "before" and mode not in (Mode.SIDE_BY_SIDE, Mode.MAP)
        warning = _("The follow-up is shown warped.") + " " + WARPED_CAUTION
        return _modes()[mode][1] + ("\n" + warning if is_warped else "")

    def _add_mode_key(self, key: str, mode: Mode) -> None:
        self.shortcuts[key] = lambda: self.views.set_mode(mode)
