"""A few small words in a slice view's top left corner, and a map's colour bar."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from mgrf_registration.pair.map_styles import MapStyle
from MGRFRegistrationLib.views.overlay import colour_ramp

type Colour = tuple[float, float, float]
WHITE = (1.0, 1.0, 1.0)
# In pixels of a screen of 72 dots an inch.
_FONT, _LINE, _MARGIN, _BAR_WIDTH, _BAR_HEIGHT = 12, 16, 4, 120, 8


@dataclass(frozen=True)
class Caption:
    lines: tuple[tuple[str, Colour], ...] = ()
    scale: MapStyle | None = None


class DrawnCaption:
    def __init__(self, renderer: Any, caption: Caption) -> None:
        self.caption, self._renderer = caption, renderer
        self._zoom = renderer.GetRenderWindow().GetDPI() / 72
        self._actors: list[Any] = []
        self._depth = _MARGIN  # of the next line, below the view's top
        for text, colour in caption.lines:
            self._add_line(text, colour)
        if style := caption.scale:
            (low, high), (low_end, high_end) = style.limits, style.ends
            self._add_line(f"{style.legend}, {low:g} to {high:g}", WHITE)
            self._add_bar(style)
            self._add_line(f"{low_end} ... {high_end}", WHITE)

    def remove(self) -> None:
        for actor in self._actors:
            self._renderer.RemoveViewProp(actor)

    def _add_line(self, text: str, colour: Colour) -> None:
        actor = vtk.vtkTextActor()
        actor.SetInput(text)
        font = actor.GetTextProperty()
        font.SetFontSize(_FONT)
        font.SetColor(colour)
        font.SetBackgroundOpacity(0.7)  # black, since a lung window shows the chest wall white
        self._place(actor, _LINE)

    def _add_bar(self, style: MapStyle) -> None:
        width, height = round(_BAR_WIDTH * self._zoom), round(_BAR_HEIGHT * self._zoom)
        rgb = colour_ramp(style, width)[:, :3]
        image, mapper, actor = vtk.vtkImageData(), vtk.vtkImageMapper(), vtk.vtkActor2D()
        image.SetDimensions(width, height, 1)
        image.GetPointData().SetScalars(numpy_to_vtk(np.tile(rgb, (height, 1)).astype(np.uint8), deep=True))
        mapper.SetInputData(image)
        mapper.SetColorWindow(255)
        mapper.SetColorLevel(127.5)
        actor.SetMapper(mapper)
        self._place(actor, _BAR_HEIGHT + 2)

    def _place(self, actor: Any, height: int) -> None:
        self._depth += height
        corner, position = vtk.vtkCoordinate(), actor.GetPositionCoordinate()
        corner.SetCoordinateSystemToNormalizedViewport()
        corner.SetValue(0, 1)
        position.SetCoordinateSystemToViewport()
        position.SetReferenceCoordinate(corner)
        position.SetValue(round(_MARGIN * self._zoom), -round(self._depth * self._zoom))
        self._renderer.AddViewProp(actor)
        self._actors.append(actor)
