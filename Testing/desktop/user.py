"""A user at the real desktop: mouse and key events that Qt routes as it does a person's, and what is on the screen."""

import time
from types import SimpleNamespace

import ctk
import numpy as np
import qt
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from mgrf_registration.pair.map_styles import MAP_STYLES

WINDOW_PX = (1366, 768)
FLIP = np.array([-1, -1, 1])
_LEVEL_COLUMN = 2
_HARMLESS_LEVELS = ("Trace", "Debug", "Info", "Status")
_WINDOW_SYSTEM = "QXcbConnection"  # warns when one of Slicer's own progress dialogs closes quickly


class User:
    def __init__(self, out):
        self.out, self.window = out, slicer.util.mainWindow()
        self._shots, self._answers, self._surprises = 0, [], []
        self._log_rows = slicer.app.errorLogModel().logEntryCount()
        qt.QCoreApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)  # which no event could reach
        self._dialog_watch = qt.QTimer()
        self._dialog_watch.connect("timeout()", self._answer_dialog)
        self._dialog_watch.start(300)
        self.window.showNormal()
        self.window.resize(*WINDOW_PX)
        self.window.activateWindow()
        self.open("MGRFRegistration")
        self.widget = slicer.util.getModuleWidget("MGRFRegistration")
        self.logic, self.review = self.widget.logic, self.widget.logic.review

    def open(self, module):
        slicer.util.selectModule(module)
        self.pause()

    def pause(self, seconds=0.25):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            slicer.app.processEvents()
            time.sleep(0.02)
        slicer.app.processEvents()

    def wait_until(self, condition, seconds=900):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.check_log()
            self.pause()
        self.pause()

    def check_log(self):
        """Fail on any warning or error in Slicer's log, and on any dialog that was not expected."""
        log, first = slicer.app.errorLogModel(), self._log_rows
        self._log_rows = log.logEntryCount()
        levels = {row: log.sourceModel.index(row, _LEVEL_COLUMN).data() for row in range(first, self._log_rows)}
        logged = [log.logEntryDescription(row) for row, level in levels.items() if level not in _HARMLESS_LEVELS]
        problems = self._surprises + [text for text in logged if not text.startswith(_WINDOW_SYSTEM)]
        assert not problems, "\n".join(problems)

    def control(self, name):
        return slicer.util.findChild(self.widget.parent, name)

    def click(self, name):
        control = self.reach(name)
        is_box = control.inherits("QCheckBox") or control.inherits("QRadioButton")
        self._click_at(control, qt.QPoint(8 if is_box else control.width // 2, control.height // 2))

    def click_row(self, name, row):
        table = self.reach(name)
        self._click_at(table.viewport(), table.visualItemRect(table.item(row, 0)).center())

    def choose(self, name, text):
        """Open a combo box and choose the entry that starts with this text."""
        box = self.reach(name)
        index = box.findText(text, qt.Qt.MatchStartsWith)
        assert index >= 0, f"{name} does not offer {text}"
        box.setFocus()
        self.press("F4", box)  # on a busy computer, a click opens the list and closes it again
        box.view().setCurrentIndex(box.model().index(index, 0))
        self.press("Return", box.view())
        assert box.currentText.startswith(text)

    def press(self, key, widget=None):
        code = getattr(qt.Qt, f"Key_{key}")
        for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
            event = qt.QKeyEvent(kind, code, qt.Qt.NoModifier, key.lower() if len(key) == 1 else "")
            slicer.app.sendEvent(widget or slicer.app.focusWidget() or self.window, event)
        self.pause()

    def save_report(self, path):
        """Returns its text."""
        services, qt.QDesktopServices = qt.QDesktopServices, SimpleNamespace(openUrl=lambda _url: None)  # no browser
        try:
            self._answers.append(str(path))
            self.click("reportButton")
            self.wait_until(lambda: path.exists() and self.control("reportButton").enabled)
        finally:
            qt.QDesktopServices = services
        return path.read_text(encoding="utf-8")

    def show_map(self, name):
        self.choose("mapBox", MAP_STYLES[name].title)
        self.wait_until(lambda: self.widget.panel.views.shown_map)

    def rows(self, name):
        table = self.reach(name)
        return [[table.item(row, n).text() for n in range(table.columnCount)] for row in range(table.rowCount)]

    def view(self, name):
        return slicer.app.layoutManager().sliceWidget(name)

    def background(self, name):
        return self.view(name).sliceLogic().GetBackgroundLayer().GetVolumeNode()

    def visible_views(self):
        return [name for name in slicer.app.layoutManager().sliceViewNames() if self.view(name).isVisible()]

    def centre(self, name):
        """The LPS point in the middle of a view."""
        node = self.view(name).mrmlSliceNode()
        width, height, _depth = node.GetDimensions()
        return np.array(node.GetXYToRAS().MultiplyPoint((width / 2, height / 2, 0, 1))[:3]) * FLIP

    def scroll_to(self, name, lps):
        self.view(name).mrmlSliceNode().JumpSliceByCentering(*(np.asarray(lps) * FLIP).tolist())
        self.pause()

    def click_in_view(self, name, lps, button=qt.Qt.LeftButton):
        view, node = self.view(name).sliceView(), self.view(name).mrmlSliceNode()
        x, y = np.linalg.solve(slicer.util.arrayFromVTKMatrix(node.GetXYToRAS()), [*(lps * FLIP), 1])[:2]
        scale = view.width / node.GetDimensions()[0]
        self._click_at(view, qt.QPoint(round(x * scale), view.height - 1 - round(y * scale)), button)

    def picture(self, name):
        """What a slice view shows, as RGB rows from the top."""
        view, grabber = self.view(name).sliceView(), vtk.vtkWindowToImageFilter()
        view.forceRender()
        grabber.SetInput(view.renderWindow())
        grabber.Update()
        width, height, _depth = grabber.GetOutput().GetDimensions()
        return vtk_to_numpy(grabber.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3)[::-1].astype(int)

    def screenshot(self, title):
        self._shots += 1
        self.save_picture(self.out / f"{self._shots:02}-{title}.png")

    def save_picture(self, path):
        self.pause()
        slicer.util.forceRenderAllViews()
        assert ctk.ctkWidgetsUtils.grabWidget(self.window).save(str(path))

    def reach(self, name):
        control = self.control(name)
        self.widget.panel.frame.reveal(control)
        self.pause(0.1)
        assert control.enabled, f"{name} is disabled: {control.toolTip}"
        assert control.visible, f"{name} is hidden"
        return control

    def _click_at(self, widget, point, button=qt.Qt.LeftButton):
        """Through the window, so that a control which is covered or out of sight is missed."""
        top = widget.window()
        place, on_screen = widget.mapTo(top, point), widget.mapToGlobal(point)
        hit = top.childAt(place)
        assert hit == widget or widget.isAncestorOf(hit), f"{widget.objectName} is out of sight"
        for kind, changed, held in (
            (qt.QEvent.MouseMove, qt.Qt.NoButton, qt.Qt.NoButton),
            (qt.QEvent.MouseButtonPress, button, button),
            (qt.QEvent.MouseButtonRelease, button, qt.Qt.NoButton),
        ):
            points = (qt.QPointF(place), qt.QPointF(place), qt.QPointF(on_screen))
            slicer.app.sendEvent(top.windowHandle(), qt.QMouseEvent(kind, *points, changed, held, qt.Qt.NoModifier))
            self.pause(0.05)
        self.pause()

    def _answer_dialog(self):
        dialog = slicer.app.activeModalWidget()
        if dialog and dialog.inherits("QFileDialog") and self._answers:
            slicer.util.findChild(dialog, "fileNameEdit").text = self._answers.pop(0)
            dialog.accept()
        elif dialog and not dialog.inherits("QProgressDialog"):
            self._surprises.append(f"Unexpected dialog: {dialog.windowTitle} {getattr(dialog, 'text', '')}")
            dialog.reject()
