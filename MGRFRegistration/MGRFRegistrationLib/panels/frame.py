"""The panel's shape: a header that is always in sight, a page for each step, and a footer."""

from typing import Any, NamedTuple

import qt
import slicer

from MGRFRegistrationLib.scene.events import Signal

_MARGIN_PX = 4
_LEAST_WIDTH_PX, _LEAST_STEP_HEIGHT_PX = 400, 180
_ROOMY_WINDOW_PX = 920  # in a lower window, the steps need the Data Probe's room
_STEPS_IN_A_ROW = 4
_STEP_STYLE = """
QToolButton { padding: 3px 0; border: none; border-bottom: 3px solid rgba(128, 128, 128, 50); background: transparent }
QToolButton:checked { border-bottom-color: palette(highlight); background: rgba(128, 128, 128, 40); font-weight: bold }
QToolButton:hover { background: rgba(128, 128, 128, 22) }
"""


class _Step(NamedTuple):
    title: str
    button: Any
    page: Any


class Frame:
    """It takes the room that Slicer gives it and never asks for more: a step that is too long scrolls by itself."""

    def __init__(self, layout: Any) -> None:
        self.widget, self._switch, self._stack = qt.QWidget(), qt.QWidget(), qt.QStackedWidget()
        self.step_changed = Signal()
        self._steps: list[_Step] = []
        self._folded: list[Any] = []
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Expanding)
        self.widget.minimumWidth = _LEAST_WIDTH_PX
        self._switch.styleSheet = _STEP_STYLE
        self._buttons = qt.QGridLayout(self._switch)  # in rows, since tabs would not fit the width
        self._buttons.setContentsMargins(0, 0, 0, 0)
        self._buttons.setSpacing(1)
        self._stack.objectName = "steps"
        self._stack.setSizePolicy(qt.QSizePolicy.Preferred, qt.QSizePolicy.Ignored)
        self._stack.minimumHeight = _LEAST_STEP_HEIGHT_PX
        self._stack.connect("currentChanged(int)", self._on_step_changed)
        self._layout = _column(self.widget)
        self._layout.addWidget(self._switch)
        self._layout.addWidget(self._stack, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.widget, 1)

    def add_to_header(self, widget: Any) -> None:
        self._layout.insertWidget(self._layout.indexOf(self._switch), widget)

    def add_to_footer(self, widget: Any) -> None:
        self._layout.addWidget(widget)

    def add_step(self, title: str, tip: str, widgets: list[Any], *, first_grows: bool) -> None:
        page, scroller = qt.QWidget(), qt.QScrollArea()
        column = _column(page)
        column.setSpacing(_MARGIN_PX + 2)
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
        button, index = qt.QToolButton(), len(self._steps)
        button.text, button.toolTip = title, tip
        button.checkable = button.autoExclusive = True
        button.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        button.connect("clicked()", lambda: self._open(index))
        self._buttons.addWidget(button, *divmod(index, _STEPS_IN_A_ROW))
        self._steps.append(_Step(title, button, page))
        self._stack.addWidget(scroller)

    def reveal(self, control: Any) -> None:
        """Open the step that holds a control."""
        for index, step in enumerate(self._steps):
            if step.page.isAncestorOf(control):
                self._open(index)

    def is_in_open_step(self, control: Any) -> bool:
        return bool(self._steps and self._steps[self._stack.currentIndex].page.isAncestorOf(control))

    def set_count(self, control: Any, count: int) -> None:
        """Say in its step's title how many things wait there."""
        for step in self._steps:
            if step.page.isAncestorOf(control):
                step.button.text = f"{step.title} ({count})" if count else step.title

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

    def _open(self, index: int) -> None:
        if index != self._stack.currentIndex:
            self.release_focus(self._stack)
            self._stack.currentIndex = index

    def _on_step_changed(self, index: int) -> None:
        self.release_focus(self._stack)
        self._steps[index].button.checked = True
        self.step_changed.emit()


def _column(widget: Any) -> Any:
    layout = qt.QVBoxLayout(widget)
    layout.setContentsMargins(_MARGIN_PX, _MARGIN_PX, _MARGIN_PX, 0)
    layout.setSpacing(_MARGIN_PX)
    return layout
