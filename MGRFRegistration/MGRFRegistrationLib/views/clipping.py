"""Blacks out the baseline where the follow-up has no data. Alone, it would pass for a perfect match, or a change."""

from typing import Any

import vtk

from MGRFRegistrationLib.scene.events import Observations

_STENCIL_PORT = 1  # of a layer's reslice filter: in, the part to draw; out, the part that the volume covers


class BackgroundClip:
    def __init__(self, slice_logic: Any) -> None:
        self._logic, self._stencil = slice_logic, None
        self._pixels = slice_logic.GetSliceNode().GetDimensions()
        self._observations = Observations()

    @property
    def foreground_field(self) -> Any:
        """The port of a stencil of what the foreground covers."""
        return self._logic.GetForegroundLayer().GetReslice().GetOutputPort(_STENCIL_PORT)

    def use(self, stencil_port: Any) -> None:
        """None shows the whole background."""
        self._stencil, node = stencil_port, self._logic.GetSliceNode()
        self._observations.clear()
        self._connect(node)
        if stencil_port:
            self._observations.add(node, [vtk.vtkCommand.ModifiedEvent], self._let_go_if_resized, priority=1)
            self._observations.add(node, [vtk.vtkCommand.ModifiedEvent], self._connect, priority=-1)

    def _let_go_if_resized(self, slice_node: Any) -> None:
        """Slicer resizes one layer after the other, and may update the view while their sizes differ."""
        if slice_node.GetDimensions() != self._pixels:
            self._logic.GetBackgroundLayer().GetReslice().SetInputConnection(_STENCIL_PORT, None)

    def _connect(self, slice_node: Any) -> None:
        self._pixels = slice_node.GetDimensions()
        self._logic.GetBackgroundLayer().GetReslice().SetInputConnection(_STENCIL_PORT, self._stencil)
