"""Which volumes each slice view holds, and how it mixes them."""

from dataclasses import dataclass

import slicer

from MGRFRegistrationLib.scene.events import make_timer
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.checkerboard import Checkerboard, Tiles

_FLICKER_MS = 450


@dataclass(frozen=True)
class Layers:
    background: Node | None
    foreground: Node | None = None
    opacity: float = 0.0
    is_added: bool = False
    tiles: Tiles | None = None
    flickers: bool = False
    is_map: bool = False  # so the foreground's window is not the reader's to change


class SliceLayers:
    def __init__(self) -> None:
        self._checkerboards: dict[Node, Checkerboard] = {}
        self._flicker, self._is_flicked = make_timer(self._flick, repeat_ms=_FLICKER_MS), False

    def show(self, layers: Layers, followup_layers: Layers | None = None) -> None:
        """In every slice view; but `followup_layers`, if given, in the follow-up's."""
        logics = desktop.slice_logics()
        for logic in [logic for logic in self._checkerboards if not layers.tiles or logic not in logics.values()]:
            self._checkerboards.pop(logic).remove()
        for name, logic in logics.items():
            own = followup_layers if followup_layers and desktop.side_of_view(name) == "followup" else layers
            with slicer.util.NodeModify(logic.GetSliceCompositeNode()) as composite:
                composite.SetBackgroundVolumeID(own.background and own.background.GetID())
                composite.SetForegroundVolumeID(own.foreground and own.foreground.GetID())
                composite.SetForegroundOpacity(float(self._is_flicked) if own.flickers else own.opacity)
                composite.SetClipToBackgroundVolume(True)
                composite.SetCompositing(composite.Add if own.is_added else composite.Alpha)
            desktop.let_mouse_window_foreground(name, not own.is_map)
            if own.tiles:
                self._checkerboards[logic] = self._checkerboards.get(logic) or Checkerboard(logic)
                self._checkerboards[logic].set_tiles(own.tiles)
        if not layers.flickers:
            self._flicker.stop()
        elif not self._flicker.isActive():
            self._flicker.start()

    def _flick(self) -> None:
        self._is_flicked = not self._is_flicked
        for logic in desktop.slice_logics().values():
            logic.GetSliceCompositeNode().SetForegroundOpacity(float(self._is_flicked))
