"""Puts volumes in the slice views, and notices when someone else changes them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import slicer
import vtk

from MGRFRegistrationLib.scene.events import Observations, make_timer
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.captions import Caption, DrawnCaption
from MGRFRegistrationLib.views.checkerboard import Checkerboard, Tiles
from MGRFRegistrationLib.views.clipping import BackgroundClip

_FLICKER_MS = 450


@dataclass(frozen=True)
class Layers:
    """What one slice view shows."""

    background: Node | None
    foreground: Node | None = None
    opacity: float = 0.0
    gain: float = 1.0  # of the whole picture's brightness
    tiles: Tiles | None = None
    flickers: bool = False
    is_map: bool = False  # so the foreground's window is not the reader's to change
    caption: Caption = field(default_factory=Caption)
    set_opacity: Callable[[float], None] | None = None  # if the user may also set it with Slicer's own controls

    @property
    def compares_scans(self) -> bool:
        return self.foreground is not None and not self.is_map and self.opacity > 0

    def flicked(self, to_foreground: bool) -> Self:
        """One layer alone, with its own line of the caption."""
        return replace(self, opacity=float(to_foreground), caption=Caption((self.caption.lines[to_foreground],)))


class SliceLayers:
    """`on_lost` is called when the user, or Slicer, has changed what a view shows. We have let go of all by then."""

    def __init__(self, on_lost: Callable[[], None]) -> None:
        self._on_lost = on_lost
        self._views: dict[Any, _HeldView] = {}  # by slice logic
        self._latest, self._observations = Layers(None), Observations()
        self._flicker, self._is_flicked = make_timer(self._flick, repeat_ms=_FLICKER_MS), False

    def show(self, layers: Layers, followup_layers: Layers | None = None) -> None:
        """In every slice view; but `followup_layers`, if given, in the follow-up's."""
        self._observations.clear()
        self._latest, logics = layers, desktop.slice_logics()
        for logic in [logic for logic in self._views if logic not in logics.values()]:
            self._views.pop(logic).release()
        for name, logic in logics.items():
            own = followup_layers if followup_layers and desktop.side_of_view(name) == "followup" else layers
            self._views[logic] = self._views.get(logic) or _HeldView(name, logic)
            self._views[logic].show(own.flicked(self._is_flicked) if own.flickers else own)
        for logic in logics.values():
            self._observations.add(logic.GetSliceCompositeNode(), [vtk.vtkCommand.ModifiedEvent], self._check)
        if not layers.flickers:
            self._flicker.stop()
        elif not self._flicker.isActive():
            self._flicker.start()

    def release(self) -> None:
        """The volumes stay, as plain layers. All that we drew on them goes."""
        self._observations.clear()
        self._flicker.stop()
        while self._views:
            self._views.popitem()[1].release()

    def _flick(self) -> None:
        self._is_flicked = not self._is_flicked
        self.show(self._latest)

    def _check(self, composite: Node) -> None:
        view = next((view for view in self._views.values() if view.composite is composite), None)
        if view is None or (view.has_volumes() and view.has_opacity()):
            return
        if view.has_volumes() and view.layers.set_opacity:
            view.layers.set_opacity(composite.GetForegroundOpacity())
        else:
            self.release()
            self._on_lost()


class _HeldView:
    def __init__(self, name: str, logic: Any) -> None:
        self._name, self._logic, self._renderer = name, logic, desktop.renderer_of(name)
        self.composite, self.layers = logic.GetSliceCompositeNode(), Layers(None)
        self._clip = BackgroundClip(logic)
        self._checkerboard: Checkerboard | None = None
        self._caption: DrawnCaption | None = None

    def show(self, layers: Layers) -> None:
        self.layers = layers
        if not layers.compares_scans:
            self._clip.use(None)
        with slicer.util.NodeModify(self.composite) as composite:
            composite.SetBackgroundVolumeID(_id_of(layers.background))
            composite.SetForegroundVolumeID(_id_of(layers.foreground))
            composite.SetForegroundOpacity(layers.opacity)
            composite.SetClipToBackgroundVolume(True)
            composite.SetCompositing(composite.Alpha)
        self._draw(layers)

    def release(self) -> None:
        self._clip.use(None)
        self._draw(Layers(None))

    def has_volumes(self) -> bool:
        composite, layers = self.composite, self.layers
        found = (composite.GetBackgroundVolumeID(), composite.GetForegroundVolumeID(), composite.GetCompositing())
        return found == (_id_of(layers.background), _id_of(layers.foreground), composite.Alpha)

    def has_opacity(self) -> bool:
        """Slicer's own slider rounds it."""
        return not self.layers.foreground or abs(self.composite.GetForegroundOpacity() - self.layers.opacity) < 0.006

    def _draw(self, layers: Layers) -> None:
        if not self._renderer:
            return
        desktop.let_mouse_window_foreground(self._name, not layers.is_map)
        desktop.set_gain(self._name, layers.gain)
        if layers.tiles:
            self._checkerboard = self._checkerboard or Checkerboard(self._logic, self._renderer)
            self._checkerboard.set_tiles(layers.tiles)
        elif self._checkerboard:
            self._checkerboard.remove()
            self._checkerboard = None
        if layers.compares_scans:
            covered = self._clip.foreground_field
            self._clip.use(self._checkerboard.shown_part(covered) if self._checkerboard else covered)
        if not self._caption or self._caption.caption != layers.caption:
            if self._caption:
                self._caption.remove()
            self._caption = DrawnCaption(self._renderer, layers.caption)
        self._logic.Modified()  # which makes the view render


def _id_of(node: Node | None) -> str | None:
    return node.GetID() if node else None
