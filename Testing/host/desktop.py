"""The application: a scene with its module logics, a main window, and the module loaded as Slicer loads it."""

import atexit
import importlib
import os
import shlex
import shutil
import sys
import tempfile
import time
import types
from functools import cache
from pathlib import Path

import slicer
import vtk
from PyQt5 import QtCore, QtGui, QtTest, QtWidgets

from host import scripted_module, widgets
from host.pythonqt import proxy_class, qt, unwrap, wrap
from host.views import ThreeDView, qSlicerLayoutManager

_LOGICS = {
    "Colors": "vtkSlicerColorLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Markups": "vtkSlicerMarkupsLogic",
    "Models": "vtkSlicerModelsLogic",
    "Transforms": "vtkSlicerTransformLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
    "Tables": "vtkSlicerTablesLogic",
    "Plots": "vtkSlicerPlotsLogic",
    "Cameras": "vtkSlicerCamerasModuleLogic",
    "SubjectHierarchy": "vtkSlicerSubjectHierarchyModuleLogic",
}


class qSlicerApplication(QtCore.QObject):
    startupCompleted = QtCore.pyqtSignal()
    aboutToQuit = QtCore.pyqtSignal()
    applicationName = QtCore.pyqtProperty(str, lambda self: "Slicer")
    defaultScenePath = QtCore.pyqtProperty(str, lambda self: self._logic.GetHomeDirectory())
    temporaryPath = QtCore.pyqtProperty(str, lambda self: self._logic.GetTemporaryPath())

    def __init__(self, logic):
        super().__init__()
        self._logic, self._layout_manager = logic, qSlicerLayoutManager(logic)

    def applicationLogic(self):
        return self._logic

    def layoutManager(self):
        return self._layout_manager

    def topLevelWidgets(self):
        return QtWidgets.QApplication.topLevelWidgets() if self._layout_manager else []

    def testingEnabled(self):
        return False

    def processEvents(self):
        QtWidgets.QApplication.processEvents()

    def setOverrideCursor(self, cursor):
        QtWidgets.QApplication.setOverrideCursor(cursor)

    def restoreOverrideCursor(self):
        QtWidgets.QApplication.restoreOverrideCursor()


class qSlicerScriptedLoadableModuleWidget(QtWidgets.QWidget):
    _is_entered = False
    isEntered = QtCore.pyqtProperty(bool, lambda self: self._is_entered)


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_hierarchy_item(scene, _event, node):
    """As qSlicerSubjectHierarchyPluginLogic does."""
    hierarchy = scene.GetFirstNodeByClass("vtkMRMLSubjectHierarchyNode")
    if hierarchy and node.IsA("vtkMRMLVolumeNode") and (item := hierarchy.GetItemByDataNode(node)):
        hierarchy.RemoveItem(item, False, False)


class Desktop:
    """What a test or a benchmark does as the user. There is one in a process: get it from `start`."""

    def __init__(self):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
        self._qt_application = QtWidgets.QApplication([])
        self._qt_application.setFont(QtGui.QFont("DejaVu Sans", 9))
        self._folder = Path(tempfile.mkdtemp(prefix="slicer-host-"))
        atexit.register(shutil.rmtree, self._folder, ignore_errors=True)
        self.temporary = self._folder / "temporary files é"
        self.temporary.mkdir()
        self._install_launcher()
        self._logic = self._start_scene()
        proxy_class(qSlicerLayoutManager)
        slicer.app = proxy_class(qSlicerApplication)(self._logic)
        self.window = QtWidgets.QMainWindow(objectName="qSlicerMainWindow")
        self.window.resize(460, 1000)
        self.window.show()
        self.window.activateWindow()
        self.views = unwrap(slicer.app.layoutManager())._views
        self.messages = widgets.ctkMessageBox._shown
        self.entry = importlib.import_module("MGRFRegistration")
        self.module = self.entry.MGRFRegistration(scripted_module.ModuleDescription())
        unwrap(slicer.app).startupCompleted.emit()
        self.widget = None

    def _install_launcher(self):
        """Like the real PythonSlicer, this starts Python as its own child, which outlives it if it is killed."""
        launcher = self._folder / "PythonSlicer"
        launcher.write_text(f'#!/bin/sh\nunset PYTHONPATH\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
        launcher.chmod(0o700)
        os.environ["PATH"] += os.pathsep + str(self._folder)

    def _start_scene(self):
        scene = self.scene = slicer.mrmlScene = slicer.vtkMRMLScene()
        crosshair = slicer.vtkMRMLCrosshairNode()
        crosshair.SetCrosshairName("default")
        scene.AddNode(crosshair)
        logic = slicer.vtkSlicerApplicationLogic()
        logic.SetMRMLScene(scene)
        logic.SetHomeDirectory(str(self._folder))
        logic.SetShareDirectory("share")
        (self._folder / "share" / "ColorFiles").mkdir(parents=True)
        logic.SetTemporaryPath(str(self.temporary))
        logic.SetSliceLogics(vtk.vtkCollection())
        logic.SetViewLogics(vtk.vtkCollection())
        self._cache, self._io = slicer.vtkCacheManager(), slicer.vtkDataIOManager()  # the scene does not own these
        self._cache.SetRemoteCacheDirectory(str(self._folder / "cache"))
        self._cache.SetMRMLScene(scene)
        self._io.SetCacheManager(self._cache)
        scene.SetCacheManager(self._cache)
        scene.SetDataIOManager(self._io)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene, True)
        slicer.modules = types.SimpleNamespace(sampledata=object(), sampleDataSources={})
        for name, class_name in _LOGICS.items():
            module_logic = getattr(slicer, class_name)()
            module_logic.SetMRMLApplicationLogic(logic)
            logic.SetModuleLogic(name, module_logic)
            module_logic.SetMRMLScene(scene)
            setattr(slicer.modules, name.lower(), types.SimpleNamespace(logic=lambda found=module_logic: found))
        logic.SetColorLogic(slicer.modules.colors.logic())
        scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _remove_hierarchy_item)
        return logic

    def open_module(self):
        """Build the module's widget and enter it, as choosing it in the module selector does."""
        parent = qSlicerScriptedLoadableModuleWidget()
        QtWidgets.QVBoxLayout(parent)
        scroller = QtWidgets.QScrollArea(widgetResizable=True)
        scroller.setWidget(parent)
        self.window.setCentralWidget(scroller)
        self.widget = self.entry.MGRFRegistrationWidget(wrap(parent))
        self.widget.setup()
        parent._is_entered = True
        self.widget.enter()
        slicer.app.processEvents()
        return self.widget

    def reload_module(self):
        """As the Reload button does: the parent stays entered, and gets a new widget."""
        self.widget.cleanup()
        self.widget = self.entry.MGRFRegistrationWidget(self.widget.parent)
        self.widget.setup()
        slicer.app.processEvents()

    def close_module(self):
        self.widget.exit()
        self.widget.cleanup()
        for selector in self.window.findChildren(widgets.qMRMLNodeComboBox):
            selector.setMRMLScene(None)
        self.widget = None

    def control(self, name):
        """The one control of the module's panel with this object name."""
        (found,) = unwrap(self.widget.parent).findChildren(QtWidgets.QWidget, name)
        return wrap(found)

    def _usable(self, name):
        control = self.control(name)
        self.widget.panel.frame.reveal(control)
        assert control.enabled, f"{name} is disabled: {control.toolTip}"
        assert control.visible, f"{name} is hidden"
        return unwrap(control)

    def click(self, name):
        self._usable(name).click()
        slicer.app.processEvents()

    def choose(self, name, choice):
        """Pick a node in a node selector, or the entry of a combo box that starts with some text."""
        slicer.app.processEvents()
        box = self._usable(name)
        if isinstance(box, widgets.qMRMLNodeComboBox):
            box, index = box._box, box._nodes.index(choice)
        elif not isinstance(choice, str):
            index = box.findData(choice.GetID() if choice else "")
        else:
            index = box.findText(choice, QtCore.Qt.MatchStartsWith)
        assert index >= 0, f"{name} does not offer {choice}"
        box.setCurrentIndex(index)
        box.activated.emit(index)
        slicer.app.processEvents()

    def click_cell(self, name, row, column=0):
        table = self._usable(name)
        table.setCurrentCell(row, column)
        table.cellClicked.emit(row, column)
        slicer.app.processEvents()

    def press(self, key):
        QtTest.QTest.keyClick(self.window, key)
        slicer.app.processEvents()

    def answer_file_dialogs(self, *paths):
        """The user picks these paths, in order, in the next file or folder dialogs. "" cancels."""
        answers = [str(path) for path in paths]
        for name in ("getOpenFileName", "getSaveFileName", "getExistingDirectory"):
            setattr(qt.QFileDialog, name, staticmethod(lambda *_: answers.pop(0)))

    def wait_until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            slicer.app.processEvents()
            time.sleep(0.002)

    def save_scene(self, path):
        assert self.scene.WriteToMRB(str(path))

    def load_scene(self, path):
        assert self.scene.ReadFromMRB(str(path), False)
        slicer.app.processEvents()

    def close_scene(self):
        self.scene.Clear(0)
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        slicer.app.processEvents()

    def quit(self):
        unwrap(slicer.app).aboutToQuit.emit()

    def renew_sliders(self):
        """Views outlive a test. This makes the lower ones, if made already, act as new at the next change of layout."""
        for name, view in self.views.items():
            if name.endswith("+"):
                view.controllers[0].queue_first_move()

    def three_d_view(self):
        if "1" not in self.views:
            self.views["1"] = ThreeDView(self._logic, self.scene.GetFirstNodeByClass("vtkMRMLViewNode"))
        return self.views["1"]

    def save_panel_picture(self, path):
        slicer.app.processEvents()
        unwrap(self.widget.parent).grab().save(str(path))


# On import, so that the module's code can be imported before the application starts.
sys.modules["qt"] = qt
widgets.install()
scripted_module.install()
start = cache(Desktop)
