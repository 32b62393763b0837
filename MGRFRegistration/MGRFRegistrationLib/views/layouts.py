"""The module's arrangements of the views, none of which leaves a view empty."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any
from xml.etree import ElementTree

import qt
import slicer

from MGRFRegistrationLib.views import desktop

_BUILT_IN = slicer.vtkMRMLLayoutNode
_SLICE_VIEW = "vtkMRMLSliceNode"
_NARROWEST_VIEW_PX = 200

# A saved scene and Slicer's settings keep only a layout's number. So our own layouts borrow one that Slicer's menu
# does not offer, and that gives its usual views where the module is not open.
_OUR_NUMBER = _BUILT_IN.SlicerLayoutDefaultView
_THREE_PLANES = f"""
<layout type="horizontal" split="true">
  <item splitSize="600"><view class="{_SLICE_VIEW}" singletontag="Red"/></item>
  <item splitSize="400">
    <layout type="vertical">
      <item><view class="{_SLICE_VIEW}" singletontag="Green"/></item>
      <item><view class="{_SLICE_VIEW}" singletontag="Yellow"/></item>
    </layout>
  </item>
</layout>"""


class Layout(Enum):
    THREE_PLANES = auto()
    CHART = auto()
    SIDE_BY_SIDE = auto()


class BorrowedLayout:
    """Switches to a layout and back, unless the user has chosen another meanwhile."""

    def __init__(self) -> None:
        self._borrowed: Layout | None = None
        self._set: int | None = None  # the number that we last set
        self._own, self._is_asked_for = _BUILT_IN.SlicerLayoutFourUpView, False
        self._replaced = ""  # Slicer's description of `_OUR_NUMBER`

    def insist(self) -> None:
        """The user has asked for the next layout, so it replaces one that they chose, or a maximised view."""
        self._is_asked_for = True

    def use(self, layout: Layout) -> None:
        manager, insists, self._is_asked_for = slicer.app.layoutManager(), self._is_asked_for, False
        if not manager or (layout is self._borrowed and not insists):
            return
        if insists:
            manager.removeAllMaximizedViewNodes()
        self._note_own_layout()
        self._borrowed, self._set = layout, self._prepare(layout)
        _set_layout(self._set)
        let_views_be_narrow(True)

    def give_back(self) -> None:
        if self._borrowed is not None:
            self._note_own_layout()
            self._borrowed = self._set = None
            _set_layout(self._own)
            if self._replaced:
                _layout_node().SetLayoutDescription(_OUR_NUMBER, self._replaced)

    def lacks_a_view(self) -> bool:
        """Whether the user has chosen a layout without a view that ours was there to show."""
        if self._borrowed is None:
            return False
        views = _views_in(slicer.app.layoutManager().layout)
        slices = [name for kind, name in views if kind == _SLICE_VIEW]
        if self._borrowed is Layout.SIDE_BY_SIDE:
            return len(set(map(desktop.side_of_view, slices))) < 2
        return not slices or (self._borrowed is Layout.CHART and ("vtkMRMLPlotViewNode", "PlotView1") not in views)

    def _note_own_layout(self) -> None:
        current = slicer.app.layoutManager().layout
        if current not in (self._set, _OUR_NUMBER):
            self._own = current

    def _prepare(self, layout: Layout) -> int:
        """The number to set. The user's own layout does for three planes if it has nothing but slice views."""
        side_by_side, node = _BUILT_IN.SlicerLayoutThreeOverThreeView, _layout_node()
        if layout is Layout.SIDE_BY_SIDE:
            return int(side_by_side)
        has_only_slices = {kind for kind, _name in _views_in(self._own)} == {_SLICE_VIEW}
        if layout is Layout.THREE_PLANES and has_only_slices and self._own != side_by_side:
            return int(self._own)
        self._replaced = self._replaced or node.GetLayoutDescription(_OUR_NUMBER)
        chart = node.GetLayoutDescription(_BUILT_IN.SlicerLayoutConventionalPlotView)
        node.SetLayoutDescription(_OUR_NUMBER, chart if layout is Layout.CHART else _THREE_PLANES)
        return int(_OUR_NUMBER)


def leave_saved_layout() -> None:
    """Without the module, the number that it borrowed stands for a layout with a large, empty 3D view."""
    if _layout_node() and _layout_node().GetViewArrangement() == _OUR_NUMBER:
        _layout_node().SetViewArrangement(_BUILT_IN.SlicerLayoutFourUpView)


def follow_layout(listener: Callable[[], None], is_following: bool) -> None:
    if manager := slicer.app.layoutManager():
        (manager.connect if is_following else manager.disconnect)("layoutChanged(int)", listener)


def let_views_be_narrow(is_allowed: bool) -> None:
    """If not, a view is at least as wide as its controls, and three in a row push the window off a small screen."""
    for name in desktop.slice_logics():
        if widget := slicer.app.layoutManager().sliceWidget(name):
            widget.minimumWidth = _NARROWEST_VIEW_PX if is_allowed else 0


def deliver_queued_moves() -> None:
    """A new view's slider queues a move to offset 0. Left waiting, it would undo where we then put the view."""
    for name in desktop.slice_logics():
        if widget := slicer.app.layoutManager().sliceWidget(name):
            for controller in (widget.sliceController(), widget.sliceVerticalController()):
                qt.QCoreApplication.sendPostedEvents(controller, qt.QEvent.MetaCall)


def _set_layout(number: int) -> None:
    slicer.app.layoutManager().setLayout(number)
    deliver_queued_moves()


def _layout_node() -> Any:
    return slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")


def _views_in(number: int) -> list[tuple[str, str]]:
    """The class and the name of each."""
    description = ElementTree.fromstring(_layout_node().GetLayoutDescription(number) or "<layout/>")
    return [(view.get("class", ""), view.get("singletontag", "")) for view in description.iter("view")]
