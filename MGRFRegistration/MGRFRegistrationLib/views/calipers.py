"""The two diameters that were measured on a nodule, drawn where they were measured."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.nodule import Figures, Sighting
from MGRFRegistrationLib.views import desktop
from MGRFRegistrationLib.views.lines import Lines


class CaliperLines:
    def __init__(self) -> None:
        self.figures: dict[str, Figures | None] = {}  # by side
        self._lines = {side: Lines(f"MGRF {side} calipers", (1.0, 0.35, 0.9), reach_mm=1.0) for side in SIDES}

    def draw(self, sides: dict[str, str]) -> None:
        """`sides` says, by a view's name, which scan it shows. Other views get none."""
        for side, lines in self._lines.items():
            figures = self.figures.get(side)
            if not figures or not figures.long_line or not figures.short_line or side not in sides.values():
                lines.remove()
                continue
            nodes = [logic.GetSliceNode() for name, logic in desktop.slice_logics().items() if sides.get(name) == side]
            in_plane = [node.GetID() for node in nodes if node.GetOrientation().lower() == figures.plane]
            lines.show(np.array([figures.long_line, figures.short_line]), in_plane)


def place_of(sighting: Sighting) -> Array | None:
    """In the slice of its calipers, if it has any."""
    line = sighting.figures.long_line if sighting.figures else None
    return np.mean(line, axis=0) if line else sighting.point
