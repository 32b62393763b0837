"""Points and outlines belong to one scan, and would mislead over the other, over a warped one, or over another pair.

So each is shown in just the views whose background is its scan, also while another module is open.
"""

from typing import Any

import slicer
import vtk

from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.events import Observations
from MGRFRegistrationLib.scene.nodes import Node, display_nodes
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.lines import show_only_in
from MGRFRegistrationLib.views.twins import Twins

_HIDDEN_BY_US = "MGRFRegistration.Hidden"


class SideNodes:
    def __init__(self, twins: Twins) -> None:
        self._twins, self._observations = twins, Observations()
        self._placed: dict[Node, Any] = {}  # by display node: where we last put it
        self._has_3d_views = True

    def follow_views(self, *, has_3d_views: bool) -> None:
        """From now on. 3D views, if they are to have any, have those of the scan in the first slice view."""
        self._has_3d_views = has_3d_views
        self._observations.clear()
        for logic in desktop.slice_logics().values():
            self._observations.add(logic.GetSliceCompositeNode(), [vtk.vtkCommand.ModifiedEvent], self._place)
        self._place()

    def stop(self) -> None:
        self._observations.clear()
        self._placed = {}

    def _place(self, _composite: Node = None) -> None:
        logics = desktop.slice_logics().values()
        scans = {logic.GetSliceNode().GetID(): self._twins.scan_in_view(logic) for logic in logics}
        if not scans or slicer.mrmlScene.IsBatchProcessing():
            return
        earlier, self._placed, chosen = self._placed, {}, store.chosen_record()
        for record in store.records():
            for side, scan in zip(store.SIDES, store.scans_of(record), strict=True):
                is_wanted = scan is not None and (record is chosen or not (chosen or all(store.chosen_scans())))
                views = self._views_of(scan, scans) if is_wanted else None
                for display in (each for node in store.side_nodes(record, side) for each in display_nodes(node)):
                    self._placed[display] = views
                    if earlier.get(display, ()) != views:  # or we would overrule the user's own eye icon
                        show_only_in(display, views or [])
                        _set_hidden(display, views is None)

    def _views_of(self, scan: Node, scans: dict[str, Node | None]) -> list[str] | None:
        """An empty list means every view, and None means none."""
        views = [view for view, shown in scans.items() if shown is scan]
        if not views or not self._has_3d_views:
            return views or None
        if len(views) == len(scans):
            return []
        in_3d = slicer.util.getNodesByClass("vtkMRMLViewNode") if views[0] == next(iter(scans)) else []
        return views + [view.GetID() for view in in_3d]


def _set_hidden(display: Node, is_hidden: bool) -> None:
    """What the user hid stays hidden."""
    if is_hidden and display.GetVisibility():
        display.SetAttribute(_HIDDEN_BY_US, "1")
        display.SetVisibility(False)
    elif not is_hidden and display.GetAttribute(_HIDDEN_BY_US):
        display.RemoveAttribute(_HIDDEN_BY_US)
        display.SetVisibility(True)
