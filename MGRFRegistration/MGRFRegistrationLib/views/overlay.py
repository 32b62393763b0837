"""A map in colour over the scan, with its legend."""

from dataclasses import dataclass

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.report.pictures import HEAT_COLOURS
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.scene.nodes import Node, ScratchNodes, is_in_scene, remove_nodes
from MGRFRegistrationLib.scene.volumes import set_volume, set_window
from MGRFRegistrationLib.views.lines import fill_colour_table

_WARNING_COLOURS = np.array([[255, 30, 30], [255, 160, 20], [245, 240, 130], [70, 170, 200], [30, 80, 170]])
_SHRINK_GROW_COLOURS = np.array([[30, 70, 200], [130, 190, 250], [240, 240, 240], [250, 160, 110], [200, 30, 30]])
_NO_LIMIT = 1e30
_COLOUR_TABLE = ("MGRF map colours", "vtkMRMLColorTableNode")


@dataclass(frozen=True, eq=False)
class MapStyle:
    legend: str
    meaning: str
    colours: Array
    limits: tuple[float, float]  # the same for every scan and stage, so that colours can be compared


def map_styles() -> dict[str, MapStyle]:
    energy = _("High where a voxel fits its neighbours as the baseline's model expects.")
    return {
        "baseline-energy": MapStyle(_("Energy"), energy, HEAT_COLOURS, (0, 2)),
        "followup-energy": MapStyle(_("Energy"), energy, HEAT_COLOURS, (0, 2)),
        "agreement": MapStyle(
            _("Agreement"),
            _("Red where the scans disagree: misalignment, or real change."),
            _WARNING_COLOURS,
            (0, 1),
        ),
        "jacobian": MapStyle(
            _("Volume ratio"),
            _("Follow-up over baseline volume: red grew, blue shrank."),
            _SHRINK_GROW_COLOURS,
            (0.4, 1.6),
        ),
        "confidence": MapStyle(
            _("Confidence"), _("Of the final result. Below 0.5, do not trust the alignment."), _WARNING_COLOURS, (0, 1)
        ),
    }


class MapOverlay:
    def __init__(self) -> None:
        self._nodes = ScratchNodes()
        self._shown: tuple[Node, Volume] | None = None
        self._legend: Node | None = None
        self._legend_views: list[str] = []
        self._scan: Node | None = None
        self._limits, self._restyling = (0.0, 1.0), Observations()

    def show(self, name: str, volume: Volume, visible: tuple[float, float], *, over: Node) -> Node:
        """Values outside `visible` are see-through, unless it ends where the colours do."""
        style, node = map_styles()[name], self._nodes.get("map", "vtkMRMLScalarVolumeNode", hidden=False)
        display, colours = node.GetDisplayNode(), self._nodes.get(*_COLOUR_TABLE)
        self._scan, self._limits = over, style.limits
        self._restyling.clear()
        if self._shown != (node, volume):
            self._shown = (node, volume)
            stops = np.linspace(0, 255, len(style.colours))
            rgb = [np.interp(np.arange(256), stops, channel) / 255 for channel in style.colours.T]
            fill_colour_table(colours, np.column_stack([*rgb, np.ones(256)]))
            self._apply_style(display)
            set_volume(node, volume)
            node.SetName(style.legend)
            self.hide_legend()
        low, high = visible
        display.SetThreshold(
            -_NO_LIMIT if low <= style.limits[0] else low, _NO_LIMIT if high >= style.limits[1] else high
        )
        display.SetApplyThreshold(True)  # which also hides what is not a number: all but the lungs
        self._restyling.add(display, [vtk.vtkCommand.ModifiedEvent], self._keep_style)
        return node

    def show_legend(self, view_ids: list[str]) -> None:
        """Once the map is in the views: a view draws a legend only if it shows the volume when the legend is added."""
        if (node := self._nodes.find("map")) and view_ids != self._legend_views:
            self.hide_legend()
            self._legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(node)
            self._legend_views = view_ids
            self._legend.SetSaveWithScene(False)
            for text in (self._legend.GetTitleTextProperty(), self._legend.GetLabelTextProperty()):
                text.SetBackgroundOpacity(0.6)  # black, since a lung window shows the chest wall white
            self._legend.SetLabelFormat("%.2f")

    def hide_legend(self) -> None:
        remove_nodes(self._legend)
        self._legend, self._legend_views = None, []

    def ids(self) -> list[str]:
        return [node.GetID()] if (node := self._nodes.find("map")) else []

    def remove(self) -> None:
        self._restyling.clear()
        self.hide_legend()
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
