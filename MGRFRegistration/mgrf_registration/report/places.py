"""Which lung a point is in, and in which third of its height. What cannot be told safely is left out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.volume import Volume

_STRIDE = 2  # of the mask's voxels, which are about 2 mm
_MOST_EROSIONS = 5
_LEAST_LUNG_SHARE = 0.08  # of the larger lung
_LEAST_SLICE_SHARE = 0.04  # of the lung's fullest slice
_MIDLINE_MM = 10  # nearer than this to the middle of the gap between the lungs, a point has no side
_CUT_MM2 = 2000  # more lung than this at an end of the scan is no apex, base or windpipe


@dataclass(frozen=True)
class Place:
    side: str | None = None  # the patient's right or left
    zone: str | None = None  # upper, middle or lower

    def __str__(self) -> str:
        if not self.side:
            return "side not determined"
        return f"{self.side} {self.zone} zone" if self.zone else f"{self.side} lung"


@dataclass(frozen=True, eq=False)
class Lungs:
    cores: dict[str, Array]  # by side, the LPS points well inside that lung. Empty unless two lungs were told apart.
    heights_mm: dict[str, tuple[float, float]]  # by side, base and apex. None are known if the scan cuts a lung.

    @classmethod
    def of(cls, mask: Volume) -> Lungs:
        mask = mask.upright().crop((slice(None, None, _STRIDE),) * 3)
        core = mask.array
        for erosions in range(1, _MOST_EROSIONS + 1):
            core = erode(core, 1)
            if cores := _right_and_left(mask.with_array(core)):
                heights = {side: _heights_mm(points, mask.grid, erosions) for side, points in cores.items()}
                return cls(cores, {} if _is_cut(mask) else heights)
        return cls({}, {})

    def place_of(self, point: Array | None) -> Place:
        """The side is that of the nearer lung, and only if the point lies on that side of the gap between them too."""
        if point is None or not self.cores:
            return Place()
        nearer = min(self.cores, key=lambda side: np.linalg.norm(self.cores[side] - point, axis=1).min())
        midline = (np.percentile(self.cores["right"][:, 0], 98) + np.percentile(self.cores["left"][:, 0], 2)) / 2
        if (point[0] - midline) * (1 if nearer == "left" else -1) < _MIDLINE_MM:
            return Place()
        if not self.heights_mm:
            return Place(nearer)
        base, apex = self.heights_mm[nearer]
        return Place(nearer, ("lower", "middle", "upper")[int(np.clip(3 * (point[2] - base) / (apex - base), 0, 2))])


def best_place(places: list[Place]) -> Place:
    """Of one nodule's places on several scans, the fullest, and the last of equals. No side if they disagree on it."""
    if len({place.side for place in places if place.side}) != 1:
        return Place()
    return max(reversed(places), key=lambda place: (bool(place.side), bool(place.zone)))


def _right_and_left(core: Volume) -> dict[str, Array]:
    labels, count = ndimage.label(core.array)
    if count < 2:
        return {}
    sizes = np.bincount(labels.ravel())[1:]
    second, largest = np.argsort(sizes)[-2:]
    parts = (core.grid.to_lps(np.argwhere(labels == label + 1)) for label in (second, largest))
    right, left = sorted(parts, key=lambda points: points[:, 0].mean())
    side_by_side = np.percentile(right[:, 0], 95) < np.percentile(left[:, 0], 5)
    return {"right": right, "left": left} if side_by_side and sizes[second] > _LEAST_LUNG_SHARE * sizes[largest] else {}


def _heights_mm(core: Array, grid: Grid, erosions: int) -> tuple[float, float]:
    """Of the base and the apex. Slices that hold little of the core are left out, since that may be the windpipe."""
    slices = np.rint(grid.to_index(core)[:, 0]).astype(int)
    counts = np.bincount(slices)
    heights, reach_mm = core[counts[slices] > _LEAST_SLICE_SHARE * counts.max(), 2], (erosions + 0.5) * grid.spacing[0]
    return float(heights.min() - reach_mm), float(heights.max() + reach_mm)


def _is_cut(mask: Volume) -> bool:
    """A working grid ends where the scan does, or else well beyond the lungs."""
    areas_mm2 = np.count_nonzero(mask.array, axis=(1, 2)) * mask.grid.voxel_mm3 / mask.grid.spacing[0]
    return bool(areas_mm2[[0, -1]].max() > _CUT_MM2)
