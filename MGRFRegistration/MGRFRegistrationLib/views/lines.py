"""Thin lines drawn over the slice views."""

import numpy as np
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from mgrf_registration.base.arrays import Array
from MGRFRegistrationLib.scene.coordinates import to_ras
from MGRFRegistrationLib.scene.nodes import Node, ScratchNodes

_FADE_STEPS = 65


class Lines:
    """They fade out with their distance from a view's plane, and are gone at `reach_mm`."""

    def __init__(self, name: str, colour: tuple[float, float, float], reach_mm: float) -> None:
        self._name, self._colour, self._reach_mm = name, colour, reach_mm
        self._nodes = ScratchNodes()

    def show(self, segments: Array, view_ids: list[str]) -> None:
        """`segments` are LPS points [n, 2, 3]."""
        if not len(segments) or not view_ids:
            self.hide()
            return
        points, cells, mesh = vtk.vtkPoints(), vtk.vtkCellArray(), vtk.vtkPolyData()
        points.SetData(numpy_to_vtk(to_ras(segments).reshape(-1, 3), deep=True))
        cells.SetData(2, numpy_to_vtk(np.arange(2 * len(segments)), deep=True, array_type=vtk.VTK_ID_TYPE))
        mesh.SetPoints(points)
        mesh.SetLines(cells)
        model = self._nodes.find(self._name) or self._add_model()
        model.SetAndObservePolyData(mesh)
        show_only_in(model.GetDisplayNode(), view_ids)
        model.GetDisplayNode().SetVisibility(True)

    def hide(self) -> None:
        if model := self._nodes.find(self._name):
            model.GetDisplayNode().SetVisibility(False)

    def remove(self) -> None:
        self._nodes.remove()

    def _add_model(self) -> Node:
        colours = self._nodes.get(f"{self._name} colours", "vtkMRMLColorTableNode")
        opacities = np.clip(2 - 2 * np.abs(np.linspace(-1, 1, _FADE_STEPS)), 0, 1)
        fill_colour_table(colours, np.column_stack([np.tile(self._colour, (_FADE_STEPS, 1)), opacities]))
        colours.GetLookupTable().SetRange(-self._reach_mm, self._reach_mm)
        model = self._nodes.get(self._name, "vtkMRMLModelNode")
        model.SetSelectable(False)
        display = model.GetDisplayNode()
        display.SetVisibility2D(True)
        display.SetVisibility3D(False)
        display.SetSliceIntersectionThickness(2)
        display.SetAndObserveDistanceEncodedProjectionColorNodeID(colours.GetID())
        display.SetSliceDisplayModeToDistanceEncodedProjection()
        return model


def crosses(centres: Array, inner_mm: float, outer_mm: float) -> Array:
    """Six segments around each LPS point, with a gap at the middle."""
    arms = np.vstack([np.eye(3), -np.eye(3)])[:, None] * np.array([[inner_mm], [outer_mm]])
    return (np.reshape(centres, (-1, 1, 1, 3)) + arms).reshape(-1, 2, 3)


def fill_colour_table(node: Node, rgba: Array) -> None:
    modifying = node.StartModify()
    node.SetTypeToUser()
    node.SetNumberOfColors(len(rgba))
    for index, colour in enumerate(rgba.tolist()):
        node.SetColor(index, str(index), *colour)
    node.EndModify(modifying)


def show_only_in(display: Node, view_ids: list[str]) -> None:
    """An empty list means every view."""
    if list(display.GetViewNodeIDs()) != view_ids:
        display.SetViewNodeIDs(view_ids)
