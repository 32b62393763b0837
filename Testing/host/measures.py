"""What the module's tests and benchmarks read off the scene and the panel."""

import re

import numpy as np
import slicer
import vtk
from pydicom import dcmread
from vtk.util.numpy_support import numpy_to_vtk

FLIP = np.array([-1, -1, 1])


def through(vtk_transform, lps):
    return np.array([vtk_transform.TransformPoint(point) for point in (np.asarray(lps) * FLIP).tolist()]) * FLIP


def mean_error(transform_node, baseline_points, followup_points):
    found = through(transform_node.GetTransformFromParent(), baseline_points)
    return np.linalg.norm(found - followup_points, axis=1).mean()


def position(markups, index):
    return np.array(markups.GetNthControlPointPositionWorld(index)) * FLIP


def grey_at(view, lps):
    """The colour of the pixel that shows an LPS point."""
    picture, (x, y, _) = view.picture(), np.rint(view.pixel_of(lps)).astype(int)
    return picture[len(picture) - 1 - y, x].astype(int)


def views_in_layout():
    description = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode").GetCurrentLayoutDescription()
    return re.findall(r'singletontag="(.*?)"', description)


def rows_of(table):
    return [[table.item(row, column).text() for column in range(table.columnCount)] for row in range(table.rowCount)]


def load_volume(path):
    """With Slicer's own reader."""
    return slicer.modules.volumes.logic().AddArchetypeVolume(str(path), path.stem, 0)


def load_dicom(folder):
    """As the DICOM module does it: Slicer's reader is handed the files in the order of their positions."""
    files = sorted(folder.iterdir(), key=lambda file: dcmread(file, stop_before_pixels=True).ImagePositionPatient[2])
    names = vtk.vtkStringArray()
    for file in files:
        names.InsertNextValue(str(file))
    return slicer.modules.volumes.logic().AddArchetypeScalarVolume(str(files[0]), folder.name, 0, names)


def linear_node(*, degrees=0, shift=(0, 0, 0)):
    turn, node = vtk.vtkTransform(), slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    turn.Translate(shift)
    turn.RotateZ(degrees)
    node.SetMatrixTransformToParent(turn.GetMatrix())
    return node


def tilt_node(grid, slope=0.2):
    """A shear along P, as a grid of displacements with a plane for each slice: how Slicer corrects gantry tilt."""
    spacing = grid.spacing[::-1] * (grid.shape[2] - 1, grid.shape[1] - 1, 1)
    displacements = np.zeros((grid.shape[0], 2, 2, 3))
    displacements[..., 1] = -slope * spacing[2] * np.arange(grid.shape[0])[:, None, None]
    field, warp = vtk.vtkImageData(), slicer.vtkOrientedGridTransform()
    field.SetDimensions(2, 2, grid.shape[0])
    field.SetOrigin((grid.corners() * FLIP).min(axis=0))
    field.SetSpacing(spacing)
    field.GetPointData().SetScalars(numpy_to_vtk(displacements.reshape(-1, 3), deep=True))
    warp.SetDisplacementGridData(field)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLGridTransformNode")
    node.SetAndObserveTransformToParent(warp)
    return node


def register(desktop):
    desktop.click("registerButton")
    desktop.wait_until(lambda: not desktop.control("cancelButton").enabled)


def show_map(desktop, title):
    desktop.choose("mapBox", title)
    desktop.wait_until(lambda: "Computing" not in desktop.control("mapNote").text)


def place_pair(desktop, baseline, followup):
    """With Place pairs on, scroll to each point and click it."""
    for name, point in (("Red", baseline), ("Red+", followup)):
        if point is not None:
            desktop.views[name].node.JumpSliceByCentering(*(np.asarray(point) * FLIP))
            desktop.views[name].click(point)
