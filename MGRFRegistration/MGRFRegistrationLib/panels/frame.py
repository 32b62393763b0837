"""The panel's shape: a header that is always in sight, one tab for each step, and a footer."""

from typing import Any

import qt
import slicer

_MARGIN_PX = 4
_LEAST_WIDTH_PX, _LEAST_STEP_HEIGHT_PX = 400, 180
_ROOMY_WINDOW_PX = 920  # in a lower window, the steps need the Data Probe's room
# Narrower than the style's own tabs, so that all fit a panel of 400 px.
_TAB_STYLE = """
QTabBar::tab { padding: 5px 6px; border: none; border-bottom: 3px solid transparent; background: transparent }
QTabBar::tab:selected { border-bottom-color: palette(highlight) }
QTabBar::tab:hover { background: rgba(128, 128, 128, 50) }
"""


class Frame:
    """It takes the room that Slicer gives it and never asks for more: a step that is too long scrolls by itself."""

    def __init__(self, layout: Any) -> None:
        self.widget, self._tabs = qt.QWidget(), qt.QTabWidget()
        self._pages: list[Any] = []
        self._folded: list[Any] = []
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Expanding)
        self.widget.minimumWidth = _LEAST_WIDTH_PX
        self._tabs.objectName = "steps"
        self._tabs.documentMode = True
        self._tabs.tabBar().styleSheet = _TAB_STYLE
        self._tabs.tabBar().drawBase = False
        self._tabs.tabBar().expanding = True
        self._tabs.setSizePolicy(qt.QSizePolicy.Preferred, qt.QSizePolicy.Ignored)
        self._tabs.minimumHeight = _LEAST_STEP_HEIGHT_PX
        self._tabs.connect("currentChanged(int)", self._on_step_changed)
        self._layout = _column(self.widget)
        self._layout.addWidget(self._tabs, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.widget, 1)

    def add_to_header(self, widget: Any) -> None:
        self._layout.insertWidget(self._layout.indexOf(self._tabs), widget)

    def add_to_footer(self, widget: Any) -> None:
        self._layout.addWidget(widget)

    def add_step(self, title: str, widgets: list[Any], *, first_grows: bool) -> None:
        page, scroller = qt.QWidget(), qt.QScrollArea()
        column = _column(page)
        column.setSpacing(2 * _MARGIN_PX)
        column.setContentsMargins(0, _MARGIN_PX, 0, 0)
        for widget in widgets:
            column.addWidget(widget)
        if first_grows:
            column.setStretch(0, 1)
        else:
            column.addStretch(1)
        scroller.widgetResizable = True
        scroller.frameShape = qt.QFrame.NoFrame
        scroller.focusPolicy = qt.Qt.NoFocus
        scroller.setWidget(page)
        self._pages.append(page)
        self._tabs.addTab(scroller, title)

    def reveal(self, control: Any) -> None:
        """Open the step that holds a control."""
        for index, page in enumerate(self._pages):
            if page.isAncestorOf(control):
                self._tabs.currentIndex = index

    def release_focus(self, control: Any) -> None:
        """Call before disabling or hiding a control, or Qt hands its focus on: maybe to a box that swallows keys."""
        focused = self.widget.window().focusWidget()
        if focused is not None and (focused == control or control.isAncestorOf(focused)):
            self.widget.setFocus()

    def take_room(self) -> None:
        """In a low window, fold Slicer's Data Probe. The footer gives the values under the mouse meanwhile."""
        window = slicer.util.mainWindow()
        if window and window.height < _ROOMY_WINDOW_PX:
            for probe in slicer.util.findChildren(window, name="DataProbeCollapsibleWidget"):
                if not probe.collapsed:
                    probe.collapsed = True
                    self._folded.append(probe)

    def give_room_back(self) -> None:
        while self._folded:
            self._folded.pop().collapsed = False

    def _on_step_changed(self, _index: int) -> None:
        for page in self._pages:
            self.release_focus(page)


def _column(widget: Any) -> Any:
    layout = qt.QVBoxLayout(widget)
    layout.setContentsMargins(_MARGIN_PX, _MARGIN_PX, _MARGIN_PX, 0)
    layout.setSpacing(_MARGIN_PX)
    return layout
