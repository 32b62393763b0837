"""What each mode puts in the slice views."""

from dataclasses import replace
from itertools import product

import numpy as np
from slicer.i18n import tr as _

from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.map_styles import MAP_STYLES
from MGRFRegistrationLib.scene.dates import dated_info
from MGRFRegistrationLib.scene.landmarks import COLOURS
from MGRFRegistrationLib.scene.maps import Maps
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.views.captions import WHITE, Caption, Colour
from MGRFRegistrationLib.views.checkerboard import Tiles
from MGRFRegistrationLib.views.layers import Layers
from MGRFRegistrationLib.views.options import Mode, ViewOptions
from MGRFRegistrationLib.views.overlay import MapOverlay
from MGRFRegistrationLib.views.twins import Twins, stage_title

_TABLE = "vtkMRMLColorTableNode"
_MAGENTA, _GREEN = (1.0, 0.45, 1.0), (0.35, 1.0, 0.35)
_LATTICE = np.array(list(product(np.linspace(0, 1, 9), repeat=3)))


class ModeLayers:
    def __init__(self, review: Review, options: ViewOptions, twins: Twins, maps: Maps) -> None:
        self._review, self._options, self._twins, self._maps = review, options, twins, maps
        self._overlay = MapOverlay()
        self.shown_map: tuple[str, Volume] | None = None

    def layers(self) -> list[Layers]:
        """One for all views; or, side by side, the baseline's and the follow-up's."""
        self.shown_map = None
        if self._review.scans.is_lone:
            return [Layers(self._twins.unwarped("baseline"))]
        if self._options.mode == Mode.SIDE_BY_SIDE:
            return [
                Layers(self._twins.unwarped(side), caption=Caption(((self._title(side), COLOURS[side]),)))
                for side in SIDES
            ]
        if self._options.mode == Mode.MAP:
            return [self._map()]
        if not self._scans_overlap():
            lines = (_("Baseline only: the scans do not"), _("overlap before registration"))
            return [Layers(self._twins.unwarped("baseline"), caption=Caption(tuple((line, WHITE) for line in lines)))]
        return [self._both_scans()]

    def remove_map(self) -> None:
        self.shown_map = None
        self._overlay.remove()

    def _both_scans(self) -> Layers:
        twins, options = self._twins, self._options
        if options.mode == Mode.TWO_COLOUR:
            baseline, followup = twins.unwarped("baseline", f"{_TABLE}Magenta"), twins.aligned(f"{_TABLE}Green")
            # Half of each, doubled. Slicer's Add compositing reads past its image, and can crash, when a view grows.
            return Layers(baseline, followup, 0.5, gain=2, caption=self._key(_MAGENTA, _GREEN))
        baseline = twins.unwarped("baseline")
        if options.mode == Mode.DIFFERENCE:  # half of one plus half of the other's negative: signed, unlike Subtract
            return Layers(baseline, twins.aligned(f"{_TABLE}InvertedGrey"), 0.5)
        both = Layers(baseline, twins.aligned(), 1)
        if options.mode == Mode.CHECKERBOARD:
            marked = self._review.scans.image("baseline").volume.grid if options.tile_marks else None
            tiles = Tiles(options.tile_mm, options.tile_shift, options.tiles_swapped, marked)
            key = self._key(COLOURS["baseline"], COLOURS["followup"]) if marked else Caption()
            return replace(both, tiles=tiles, caption=key)
        if options.mode == Mode.FLICKER:
            return replace(both, flickers=True, caption=self._key(COLOURS["baseline"], COLOURS["followup"]))
        return replace(both, opacity=options.blend, set_opacity=lambda value: setattr(options, "blend", value))

    def _key(self, baseline: Colour, followup: Colour) -> Caption:
        warped = _("Follow-up ({stage})").format(stage=stage_title(self._review.alignment))
        return Caption(((self._title("baseline"), baseline), (warped, followup)))

    def _title(self, side: str) -> str:
        """With the date, since in a study one scan is the follow-up of one pair and the baseline of the next."""
        title, day = (
            _("Baseline") if side == "baseline" else _("Follow-up"),
            dated_info(self._review.scans.node(side)).scan_date,
        )
        return f"{title} {day}" if day else title

    def _map(self) -> Layers:
        name, options, alignment = self._options.map, self._options, self._review.alignment
        scan = self._twins.aligned() if name == "followup-energy" else self._twins.unwarped("baseline")
        found = self._maps.get(name) if alignment.result and not alignment.preview else None
        if not isinstance(found, Volume):
            return Layers(scan, caption=Caption(((_("No map yet"), WHITE),)))  # a clear map means that all is well
        self.shown_map = (name, found)
        return Layers(
            scan,
            self._overlay.show(MAP_STYLES[name], found, options.visible_range(name), over=scan),
            options.map_opacity,
            is_map=True,
            caption=Caption(scale=MAP_STYLES[name]),
            set_opacity=lambda value: setattr(options, "map_opacity", value),
        )

    def _scans_overlap(self) -> bool:
        """Scans from different scanners can lie far apart until they are registered."""
        if self._review.alignment.stage != "before":
            return True
        grids = [self._review.scans.image(side).volume.grid for side in SIDES]
        return any(
            other.contains(one.to_lps(_LATTICE * (np.array(one.shape) - 1))).any()
            for one, other in (grids, grids[::-1])
        )
