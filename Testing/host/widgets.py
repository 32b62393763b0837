"""The CTK and qMRML widgets that the module uses. Every public name is in the real class's header."""

import sys
import types
from typing import ClassVar

import slicer
from PyQt5 import QtCore, QtGui, QtWidgets
from PyQt5.QtCore import pyqtProperty, pyqtSignal

from host.pythonqt import proxy_class


def _stored(kind, name, default):
    """A Qt property that only holds its value, and its setter, which a .ui file calls."""

    def write(self, value):
        setattr(self, f"_{name}", value)

    return pyqtProperty(kind, lambda self: getattr(self, f"_{name}", default), write), write


def _of_spin_boxes(kind, name):
    """A Qt property that all of a widget's spin boxes share, and its setter."""

    def write(self, value):
        for box in self._boxes:
            box.setProperty(name, value)
        self._follow_boxes()

    return pyqtProperty(kind, lambda self: self._boxes[0].property(name), write), write


class _Collapsible:
    def setCollapsed(self, collapsed):
        self._collapsed = collapsed
        self.setMaximumHeight(24 if collapsed else 1 << 20)

    def paintEvent(self, event):
        painter = QtGui.QPainter(self)
        painter.fillRect(0, 0, self.width(), 24, self.palette().color(self._HEADER))
        painter.drawText(8, 17, ("▸ " if self._collapsed else "▾ ") + self.property(self._CAPTION).replace("&&", "&"))


class ctkCollapsibleButton(_Collapsible, QtWidgets.QAbstractButton):
    _HEADER, _CAPTION, _collapsed = QtGui.QPalette.Midlight, "text", False
    collapsed = pyqtProperty(bool, lambda self: self._collapsed, _Collapsible.setCollapsed)

    def __init__(self, parent=None):
        super().__init__(parent)
        self.setContentsMargins(0, 24, 0, 0)


class ctkCollapsibleGroupBox(_Collapsible, QtWidgets.QGroupBox):
    _HEADER, _CAPTION, _collapsed = QtGui.QPalette.Window, "title", False
    collapsedHeight, setCollapsedHeight = _stored(int, "collapsedHeight", 14)
    collapsed = pyqtProperty(bool, lambda self: self._collapsed, _Collapsible.setCollapsed)


class ctkMessageBox(QtWidgets.QMessageBox):
    """Records its text and returns at once."""

    _shown: ClassVar = []

    def exec_(self):
        self._shown.append(self.text())
        return self.Ok


class _SliderWithBoxes(QtWidgets.QWidget):
    decimals, setDecimals = _of_spin_boxes(int, "decimals")
    minimum, setMinimum = _of_spin_boxes(float, "minimum")
    maximum, setMaximum = _of_spin_boxes(float, "maximum")
    singleStep, setSingleStep = _of_spin_boxes(float, "singleStep")
    suffix, setSuffix = _of_spin_boxes(str, "suffix")

    def __init__(self, parent, box_count):
        super().__init__(parent)
        self._slider = QtWidgets.QSlider(QtCore.Qt.Horizontal)
        self._boxes = [QtWidgets.QDoubleSpinBox() for _ in range(box_count)]
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (*self._boxes[:-1], self._slider, self._boxes[-1]):
            layout.addWidget(widget)
        for box in self._boxes:
            box.valueChanged.connect(self._follow_boxes)
            box.valueChanged.connect(self._announce)

    def _follow_boxes(self):
        box = self._boxes[-1]
        self._slider.setValue(round(99 * (box.value() - box.minimum()) / max(1e-9, box.maximum() - box.minimum())))


class ctkSliderWidget(_SliderWithBoxes):
    valueChanged = pyqtSignal(float)
    value, setValue = _of_spin_boxes(float, "value")
    pageStep, setPageStep = _stored(float, "pageStep", 10.0)

    def __init__(self, parent=None):
        super().__init__(parent, 1)

    def _announce(self):
        self.valueChanged.emit(self.value)


class ctkRangeWidget(_SliderWithBoxes):
    valuesChanged = pyqtSignal(float, float)
    minimumValue = pyqtProperty(float, lambda self: self._boxes[0].value())
    maximumValue = pyqtProperty(float, lambda self: self._boxes[1].value())

    def __init__(self, parent=None):
        super().__init__(parent, 2)

    def setRange(self, low, high):
        self.setMinimum(low)
        self.setMaximum(high)

    def setValues(self, low, high):
        self._boxes[0].setValue(low)
        self._boxes[1].setValue(high)

    def _announce(self):
        self.valuesChanged.emit(self.minimumValue, self.maximumValue)


class qMRMLSortFilterProxyModel(QtCore.QObject):
    _hidden = ()

    def _hide(self, node_ids):
        self._hidden = tuple(node_ids)
        self.parent()._list_nodes()

    hiddenNodeIDs = pyqtProperty("QStringList", lambda self: list(self._hidden), _hide)


class qMRMLNodeComboBox(QtWidgets.QWidget):
    """Disabled and empty until it has a scene. Like the real one, it moves to a neighbour when its node goes."""

    _activated = pyqtSignal(object)
    _signatures: ClassVar = {"nodeActivated(vtkMRMLNode*)": "_activated"}
    nodeTypes, setNodeTypes = _stored("QStringList", "nodeTypes", [])
    showChildNodeTypes, setShowChildNodeTypes = _stored(bool, "showChildNodeTypes", True)
    noneEnabled, setNoneEnabled = _stored(bool, "noneEnabled", False)
    noneDisplay, setNoneDisplay = _stored(str, "noneDisplay", "None")
    addEnabled, setAddEnabled = _stored(bool, "addEnabled", True)
    removeEnabled, setRemoveEnabled = _stored(bool, "removeEnabled", True)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._nodes, self._tags = None, [], []
        self._box, self._filter = QtWidgets.QComboBox(), qMRMLSortFilterProxyModel(self)
        self._box.setSizeAdjustPolicy(self._box.AdjustToMinimumContentsLengthWithIcon)
        self._box.activated.connect(lambda index: self._activated.emit(self._nodes[index]))
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._box)
        self.setEnabled(False)

    def setMRMLScene(self, scene):
        for tag in self._tags:
            self._scene.RemoveObserver(tag)
        events = (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent) if scene else ()
        self._scene, self._tags = scene, [scene.AddObserver(event, self._list_nodes, 10) for event in events]
        self.setEnabled(scene is not None)
        self._list_nodes()

    def sortFilterProxyModel(self):
        return self._filter

    def currentNode(self):
        return self._nodes[self._box.currentIndex()] if self._nodes else None

    def setCurrentNode(self, node):
        self._box.setCurrentIndex(self._nodes.index(node) if node in self._nodes else 0)
        if node:  # the real one selects by sending its list an Enter key
            self._activated.emit(node)

    def _list_nodes(self, *_):
        current, index = self.currentNode(), self._box.currentIndex()
        self._nodes = [None] * self.noneEnabled + [
            node
            for kind in (self.nodeTypes if self._scene else ())
            for node in slicer.util.getNodesByClass(kind)
            if (self.showChildNodeTypes or node.GetClassName() == kind)
            and not node.GetHideFromEditors()
            and node.GetID() not in self._filter._hidden
        ]
        self._box.clear()
        self._box.addItems([node.GetName() if node else self.noneDisplay for node in self._nodes])
        neighbour = max(0, min(index, len(self._nodes) - 1))
        self._box.setCurrentIndex(self._nodes.index(current) if current in self._nodes else neighbour)


def install():
    """Offer the classes as `ctk.*` or `slicer.*`, and under the header names that .ui files give."""
    ctk = sys.modules["ctk"] = types.ModuleType("ctk")
    for name, widget in list(globals().items()):
        if name.startswith(("ctk", "qMRML")):
            setattr(ctk if name.startswith("ctk") else slicer, name, proxy_class(widget))
            sys.modules[name] = types.SimpleNamespace(**{name: widget})
