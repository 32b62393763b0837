"""A map in colour over the scan."""

import numpy as np
import slicer
import vtk

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.map_styles import MapStyle
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.scene.nodes import Node, ScratchNodes, is_in_scene
from MGRFRegistrationLib.scene.volumes import set_volume, set_window
from MGRFRegistrationLib.views.lines import fill_colour_table

_NO_LIMIT = 1e30
_COLOUR_TABLE = ("MGRF map colours", "vtkMRMLColorTableNode")
_LUNG_GREY = 60
_FAINTEST = 0.25  # opacity that is shown


def colour_ramp(style: MapStyle, count: int) -> Array:
    """Evenly spaced RGBA colours, from 0 to 255, as they look over lung.

    Slicer draws a voxel fully or not at all. So a see-through colour is mixed with the lung's grey, or else left out.
    """
    rgba = style.rgba(np.linspace(*style.limits, count))
    opacity = np.where(rgba[:, 3:] < 255 * _FAINTEST, 0, rgba[:, 3:] / 255)
    return np.hstack([_LUNG_GREY + (rgba[:, :3] - _LUNG_GREY) * opacity, 255 * (opacity > 0)])


class MapOverlay:
    def __init__(self) -> None:
        self._nodes = ScratchNodes()
        self._shown: tuple[Node, Volume] | None = None
        self._scan: Node | None = None
        self._limits, self._restyling = (0.0, 1.0), Observations()

    def show(self, style: MapStyle, volume: Volume, visible: tuple[float, float], *, over: Node) -> Node:
        """Values outside `visible` are see-through, unless it ends where the colours do."""
        node = self._nodes.get("map", "vtkMRMLScalarVolumeNode", hidden=False)
        display, colours = node.GetDisplayNode(), self._nodes.get(*_COLOUR_TABLE)
        self._scan, self._limits = over, style.limits
        self._restyling.clear()
        if self._shown != (node, volume):
            self._shown = (node, volume)
            fill_colour_table(colours, colour_ramp(style, 256) / 255)
            self._apply_style(display)
            set_volume(node, volume)
            node.SetName(style.legend)
        low, high = visible
        display.SetThreshold(
            -_NO_LIMIT if low <= style.limits[0] else low, _NO_LIMIT if high >= style.limits[1] else high
        )
        display.SetApplyThreshold(True)  # which also hides what is not a number: all but the lungs
        self._restyling.add(display, [vtk.vtkCommand.ModifiedEvent], self._keep_style)
        return node

    def remove(self) -> None:
        self._restyling.clear()
        self._nodes.remove()
        self._shown = self._scan = None

    def _apply_style(self, display: Node) -> None:
        with slicer.util.NodeModify(display):
            set_window(display.GetVolumeNode(), *self._limits)
            display.SetAndObserveColorNodeID(self._nodes.get(*_COLOUR_TABLE).GetID())

    def _keep_style(self, display: Node) -> None:
        """A view's menu gives its window presets to the foreground, but the reader means them for the scan."""
        window, is_automatic = (display.GetWindowLevelMin(), display.GetWindowLevelMax()), display.GetAutoWindowLevel()
        if self._nodes.find("map") and (is_automatic or not np.allclose(window, self._limits)):
            self._apply_style(display)
            if not is_automatic and is_in_scene(self._scan):
                set_window(self._scan, *window)
