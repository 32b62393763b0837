"""Regions of the lungs: how large they are, and where, in a reader's words."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import AIR_HU, Volume

_TWO_LUNGS_WIDTH_PER_DEPTH = 1.0  # the benchmark cases have 0.7 for one lung, and 1.25 or more for two
_REACH_MM, _TISSUE_ABOVE_HU = 300, -500


@dataclass(frozen=True, eq=False)
class Region:
    ml: float
    centre: Array | None  # in the baseline


def largest_region(mask: Volume) -> Region:
    if not mask.array.any():
        return Region(0.0, None)
    regions = ndimage.label(mask.array)[0]
    voxels = np.argwhere(regions == np.bincount(regions[mask.array]).argmax())
    return Region(len(voxels) * mask.grid.voxel_mm3 / 1000, mask.grid.to_lps(voxels.mean(axis=0)))


def has_two_lungs(corners: Array) -> bool:
    """Of the box around the lungs."""
    width, depth, _ = np.ptp(corners, axis=0)
    return bool(width > _TWO_LUNGS_WIDTH_PER_DEPTH * depth)


def lopsidedness_mm(chest: PreparedChest) -> float:
    """How much more tissue lies to one side of the lungs than to the other, on a line through their centre."""
    if chest.body is None:
        return 0.0
    sides = chest.lungs.nonzero_corners()[:, 0]
    line = chest.lung_centre + np.arange(-_REACH_MM, _REACH_MM)[:, None] * np.array([1, 0, 0])
    is_tissue = sample(chest.body, line, fill=AIR_HU) > _TISSUE_ABOVE_HU
    return float(abs(is_tissue[line[:, 0] > sides.max()].sum() - is_tissue[line[:, 0] < sides.min()].sum()))


def place_name(point: Array | None, corners: Array) -> str:
    """Such as "the upper zone of the left lung". `corners` are those of the box around the whole lungs."""
    if point is None:
        return "the lungs"
    leftward, _, upward = (point - corners.min(axis=0)) / np.ptp(corners, axis=0)
    zone = ("lower", "middle", "upper")[int(np.clip(3 * upward, 0, 2))]
    side = ("left " if leftward > 0.5 else "right ") if has_two_lungs(corners) else ""
    return f"the {zone} zone of the {side}lung"
