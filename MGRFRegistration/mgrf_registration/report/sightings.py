"""A close view of one nodule on one scan."""

import numpy as np

from mgrf_registration.nodules.nodule import Sighting
from mgrf_registration.report.page import Markup, picture, tag
from mgrf_registration.report.pictures import Windowed, outlined, plane_points, with_calipers

_PIXELS = 320


def sighting_picture(sighting: Sighting, windowed: Windowed, plane: str, width_mm: float, caption: str) -> Markup:
    if sighting.point is None:
        return tag("figure", tag("div", "No matching place", class_="blank small"), tag("figcaption", caption))
    figures, grid = sighting.figures, windowed.volume.grid
    if figures and figures.long_line and figures.short_line and figures.plane == plane.lower():
        lines = np.array([figures.long_line, figures.short_line])
        centre, caption = lines[0].mean(axis=0), f"{caption}, {figures.long_mm:.1f} x {figures.short_mm:.1f} mm"
    else:  # through a slice of the scan, not between two
        lines, centre = np.empty((0, 2, 3)), grid.to_lps(grid.to_index(sighting.point).round())
    points = plane_points(plane, centre, width_mm, _PIXELS)
    image = with_calipers(outlined(windowed, sighting.outline, points, sighting.solid), points, lines)
    return picture(image, f"{caption} ({width_mm:.0f} mm wide)")
