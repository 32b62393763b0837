"""The figures of one outline. They come from the outline and the scan alone, so they follow a reader's edit."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import erode, steps_for
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.volumetry import SOLID_FROM_HU, mask_mm3

_RIM_MM = 1.5
_SOLID_PART_MM3 = 30.0  # 4 mm across
_SMALL_SOLID_FROM_HU = -420.0


@dataclass(frozen=True)
class Figures:
    volume_mm3: float
    long_mm: float  # the longest line across any axial slice
    short_mm: float  # the width at right angles to it, on that slice
    mean_hu: float
    texture: str  # solid, part-solid or ground-glass
    slice_mm: float
    cut_off: bool  # by the edge of the scan

    @property
    def mean_mm(self) -> float:
        return (self.long_mm + self.short_mm) / 2


def measure_outline(scan: CtScan, outline: Volume) -> Figures | None:
    """`outline` is a mask on any grid. None if it is empty, or wholly outside the scan."""
    if not outline.array.any():
        return None
    outline = outline.crop(outline.grid.box_around(outline.nonzero_corners(), 1e-3)).upright()
    outline = outline.with_array(outline.array != 0)
    voxels = scan.around(outline.grid.corners(), 0)
    if not voxels.array.size:
        return None
    values = resample(voxels, outline.grid).array
    long_mm, short_mm = max(_diameters(plane, outline.grid.steps[1:]) for plane in outline.array if plane.any())
    ends, last = scan.grid.to_index(outline.nonzero_corners()), np.array(scan.grid.shape) - 1
    return Figures(
        volume_mm3=mask_mm3(outline),
        long_mm=long_mm,
        short_mm=short_mm,
        mean_hu=float(values[outline.array].mean()),
        texture=_texture(outline, values),
        slice_mm=float(scan.grid.spacing.max()),
        cut_off=bool((ends < 0.5).any() or (ends > last - 0.5).any()),
    )


def _diameters(plane: Array, steps: Array) -> tuple[float, float]:
    """Between the midpoints of the outer pixels' edges, which neither shrinks a shape nor adds corners to it."""
    border = np.argwhere(plane & ~erode(np.pad(plane, 1)[None], np.array([0, 1, 1]))[0, 1:-1, 1:-1])
    edges = (border[:, None] + [[0.5, 0], [-0.5, 0], [0, 0.5], [0, -0.5]]).reshape(-1, 2)
    hull = edges[ConvexHull(edges).vertices] @ steps
    chords = (hull[:, None] - hull).reshape(-1, 3)
    longest = chords[np.linalg.norm(chords, axis=1).argmax()]
    across = np.cross(np.cross(*steps), longest)
    return float(np.linalg.norm(longest)), float(np.ptp(hull @ across) / np.linalg.norm(across))


def _texture(outline: Volume, values: Array) -> str:
    """Judged away from the rim, where a solid nodule too is diluted with lung."""
    inner = erode(outline.array, np.maximum(1, steps_for(_RIM_MM, outline.grid.spacing)))
    if np.count_nonzero(inner) < 0.1 * np.count_nonzero(outline.array):
        densest = np.quantile(values[outline.array], 0.85)
        return "solid" if densest > _SMALL_SOLID_FROM_HU else "ground-glass"
    solid = values[inner] > SOLID_FROM_HU
    if solid.mean() > 0.75:
        return "solid"
    has_core = solid.mean() > 0.04 and np.count_nonzero(solid) * outline.grid.voxel_mm3 > _SOLID_PART_MM3
    return "part-solid" if has_core else "ground-glass"
