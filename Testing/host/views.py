"""Off-screen slice and 3D views with Slicer's own displayable managers, and the layout manager that owns them."""

from types import SimpleNamespace

import numpy as np
import slicer
import vtk
from PyQt5 import QtCore
from vtk.util.numpy_support import vtk_to_numpy

_SLICE_MANAGERS = (
    "vtkMRMLModelSliceDisplayableManager",
    "vtkMRMLCrosshairDisplayableManager",
    "vtkMRMLScalarBarDisplayableManager",
    "vtkMRMLMarkupsDisplayableManager",
    "vtkMRMLColorLegendDisplayableManager",
    "vtkMRMLSegmentationsDisplayableManager2D",
)
_3D_MANAGERS = ("vtkMRMLCameraDisplayableManager", "vtkMRMLViewDisplayableManager", "vtkMRMLModelDisplayableManager")
_VIEW_SIZE = (400, 400)


class _View:
    def __init__(self, application_logic, node, factory, managers, backdrop=()):
        self.node, self.renderer, self.window = node, vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetNumberOfLayers(2)
        self.window.AddRenderer(self.renderer)
        for actor in backdrop:  # first, so that what the managers add is drawn over it
            self.renderer.AddViewProp(actor)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self.interactor.EnableRenderOff()  # the desktop, too, only schedules the renders that managers ask for
        self.interactor.Initialize()
        self.resize(*_VIEW_SIZE)
        factory.SetMRMLApplicationLogic(application_logic)
        for name in managers:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.managers.SetMRMLDisplayableNode(node)

    def resize(self, width, height):
        self.window.SetSize(width, height)
        self.interactor.SetSize(width, height)

    def render(self):
        self.window.Render()

    def picture(self):
        """What the view shows, as RGB rows from the top."""
        self.render()
        grabber = vtk.vtkWindowToImageFilter()
        grabber.SetInput(self.window)
        grabber.ReadFrontBufferOff()
        grabber.ShouldRerenderOff()
        grabber.Update()
        width, height = self.window.GetSize()
        return vtk_to_numpy(grabber.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3)[::-1].copy()


class ThreeDView(_View):
    def __init__(self, application_logic, node):
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        super().__init__(application_logic, node, factory, _3D_MANAGERS)


class SliceController(QtCore.QObject):
    """A view's offset slider, which moves the view by a queued call. A new one queues a move to 0."""

    _moved = QtCore.pyqtSignal(float)

    def __init__(self, logic):
        super().__init__()
        self._logic = logic
        self._moved.connect(self.setSliceOffsetValue, QtCore.Qt.QueuedConnection)
        self.queue_first_move()

    def queue_first_move(self):
        self._moved.emit(0.0)

    @QtCore.pyqtSlot(float)
    def setSliceOffsetValue(self, offset):
        self._logic.SetSliceOffset(offset)


class SliceView(_View):
    def __init__(self, application_logic, node):
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application_logic)
        self.logic.SetMRMLScene(node.GetScene())
        self.logic.SetSliceNode(node)
        application_logic.GetSliceLogics().AddItem(self.logic)
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        self._image = vtk.vtkActor2D()
        self._image.SetMapper(vtk.vtkImageMapper())
        self._image.GetProperty().SetDisplayLocationToBackground()
        super().__init__(application_logic, node, factory, _SLICE_MANAGERS, [self._image])
        self.renderer.GetActiveCamera().ParallelProjectionOn()
        self._style = slicer.vtkMRMLSliceViewInteractorStyle()
        self._style.SetSliceLogic(self.logic)
        self._style.SetDisplayableManagers(self.managers)
        self._style.SetInteractor(self.interactor)
        find_manager = self.managers.GetDisplayableManagerByClassName
        self.widget = SimpleNamespace(displayableManagerByClassName=find_manager, colorWindow=255, colorLevel=127.5)
        self.controllers = [SliceController(self.logic), SliceController(self.logic)]
        self.frame = SimpleNamespace(
            sliceView=lambda: self.widget,
            sliceController=lambda: self.controllers[0],
            sliceVerticalController=lambda: self.controllers[1],
            minimumWidth=0,
        )

    @property
    def layers(self):
        return self.logic.GetSliceCompositeNode()

    def resize(self, width, height):
        super().resize(width, height)
        self.logic.ResizeSliceNode(width, height)

    def render(self):
        connection = self.logic.GetImageDataConnection()
        self._image.GetMapper().SetInputConnection(connection)
        self._image.GetMapper().SetColorWindow(self.widget.colorWindow)
        self._image.GetMapper().SetColorLevel(self.widget.colorLevel)
        self._image.SetVisibility(connection is not None)
        super().render()

    def pixel_of(self, lps):
        """The x and y of an LPS point in this view, and how many slices it lies out of the plane."""
        xy_to_ras = slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS())
        return np.linalg.solve(xy_to_ras, [-lps[0], -lps[1], lps[2], 1])[:3]

    def mouse(self, event, lps):
        """Send a mouse event, such as "MouseMove", at the pixel that shows an LPS point."""
        x, y, _ = np.rint(self.pixel_of(lps)).astype(int).tolist()
        self.interactor.SetEventInformation(x, y)
        self.interactor.InvokeEvent(f"{event}Event")
        slicer.app.processEvents()

    def click(self, lps):
        for event in ("Enter", "MouseMove", "LeftButtonPress", "LeftButtonRelease", "Leave"):
            self.mouse(event, lps)

    def drag(self, start, end, button="Left"):
        self.render()
        for event in ("Enter", "MouseMove", f"{button}ButtonPress"):
            self.mouse(event, start)
        for event in ("MouseMove", f"{button}ButtonRelease", "Leave"):
            self.mouse(event, end)


class qSlicerLayoutManager(QtCore.QObject):
    """Makes a view for each view node that the real layout logic asks for. Views outlive their layout."""

    layoutChanged = QtCore.pyqtSignal(int)

    def __init__(self, application_logic):
        super().__init__()
        self._application_logic, self._views, self._announced = application_logic, {}, None
        self._logic = slicer.vtkMRMLLayoutLogic()
        self._logic.SetMRMLScene(application_logic.GetMRMLScene())
        self._node = self._logic.GetLayoutNode()
        self._node.AddObserver(vtk.vtkCommand.ModifiedEvent, self._arrange, -1)
        scene = application_logic.GetMRMLScene()
        scene.AddObserver(scene.EndBatchProcessEvent, self._arrange, -1)
        self.setLayout(self._node.SlicerLayoutFourUpView)

    def setLayout(self, layout):
        if layout != self.layout:
            self.removeAllMaximizedViewNodes()
            self._node.SetViewArrangement(layout)

    layout = QtCore.pyqtProperty(int, lambda self: self._node.GetViewArrangement(), setLayout)

    def removeAllMaximizedViewNodes(self):
        self._node.RemoveAllMaximizedViewNodes()

    def sliceWidget(self, name):
        return self._views[name].frame if name in self._views else None

    def mrmlSliceLogics(self):
        return self._application_logic.GetSliceLogics()

    def _arrange(self, *_):
        if self._node.GetScene().IsBatchProcessing():
            return
        for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
            if node.GetLayoutName() not in self._views:
                self._views[node.GetLayoutName()] = SliceView(self._application_logic, node)
        if self._announced != (shown := self._node.GetCurrentLayoutDescription()):
            self._announced = shown
            self.layoutChanged.emit(self.layout)
