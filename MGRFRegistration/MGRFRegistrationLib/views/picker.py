"""One click in a slice view, taken with Slicer's own place mode."""

from collections.abc import Callable

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from MGRFRegistrationLib.scene.coordinates import to_lps
from MGRFRegistrationLib.scene.events import Observations, make_timer
from MGRFRegistrationLib.scene.nodes import Node, add_scratch_node, remove_nodes
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.lines import show_only_in


class Picker:
    """The point goes in a list of its own, since place mode would fill any unplaced point of a real one."""

    def __init__(self, on_end: Callable[[], None]) -> None:
        self._on_end = on_end
        self._on_point: Callable[[str, Array], None] | None = None
        self._list: Node | None = None
        self._sides: dict[str, str] = {}
        self._picked: tuple[str, Array] | None = None
        self._observations, self._soon = Observations(), make_timer(self._finish)

    @property
    def is_active(self) -> bool:
        return self._on_point is not None

    def is_for(self, on_point: Callable[[str, Array], None]) -> bool:
        return self._on_point == on_point

    def start(self, on_point: Callable[[str, Array], None], views: dict[str, str]) -> None:
        """`views` has the side of each view that may be clicked, by its name."""
        self.stop()
        self._sides = views
        self._on_point, self._list = (
            on_point,
            add_scratch_node("vtkMRMLMarkupsFiducialNode", _("Next click"), hidden=False),
        )
        display = self._list.GetDisplayNode()
        display.SetPointLabelsVisibility(False)
        display.SetGlyphType(slicer.vtkMRMLMarkupsDisplayNode.Cross2D)
        show_only_in(display, [desktop.slice_logics()[name].GetSliceNode().GetID() for name in views])
        markups, interaction = slicer.modules.markups.logic(), _interaction_node()
        markups.SetActiveList(self._list)
        markups.StartPlaceMode(False)
        self._observations.add(self._list, [self._list.PointPositionDefinedEvent], self._on_placed)
        self._observations.add(interaction, [interaction.InteractionModeChangedEvent], self._on_mode_changed)

    def stop(self) -> None:
        self._observations.clear()
        self._soon.stop()
        if self.is_active and _is_placing():
            _interaction_node().SwitchToViewTransformMode()
        remove_nodes(self._list)
        self._on_point = self._list = self._picked = None

    def _on_placed(self, node: Node) -> None:
        if (cursor := desktop.cursor_in_slice()) and cursor[0] in self._sides:
            self._picked = self._sides[cursor[0]], to_lps(tuple(node.GetNthControlPointPosition(0)))
        self._soon.start()  # the view is still handling the click

    def _on_mode_changed(self, _interaction: Node) -> None:
        if not _is_placing():
            self._soon.start()

    def _finish(self) -> None:
        on_point, picked = self._on_point, self._picked
        self.stop()
        try:
            if on_point and picked:
                on_point(*picked)
        finally:
            self._on_end()


def _interaction_node() -> Node:
    return slicer.app.applicationLogic().GetInteractionNode()


def _is_placing() -> bool:
    return bool(_interaction_node().GetCurrentInteractionMode() == slicer.vtkMRMLInteractionNode.Place)
