"""Whether both scans are to one scale.

Lungs stretch with breathing, so they align just as well when a header's voxel size is wrong. The chest wall does not.
"""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.alignment.affine.stage import MOST_LUNG_STRETCH
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.prepared import PreparedChest, levels_of
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import AIR_HU, Volume
from mgrf_registration.quality.wall import Wall, wall_of

# Stretches are logarithms of follow-up over baseline. The wall of the real benchmark pairs changes by at most 0.4 % in
# length and 3 % in depth; the limits leave room for deeper breaths, which lift the ribs.
_LENGTHWISE, _IN_PLANE = np.log(1.06), np.log(1.09)
_IMPOSSIBLE = np.log([1.2, 1.45, 1.45])  # along L, P and S, whatever else is found
_ALIKE_SHARE = 0.25  # two stretches are alike if they differ by less than this share of the larger
# A wrong slice spacing stretches the top of the wall as much as the rest. Simulated breaths stretch mostly its base.
_LEAST_TOP_SHARE = 0.7
# A short wall has no such parts, so there the lungs' mass has to change too. That differs by 20 % between scanners.
_LEAST_HEIGHT_MM, _SHORT_LENGTHWISE, _LEAST_MASS_SHARE = 180, np.log(1.12), 0.5
_MASS_LEVEL_MM, _MASS_SIGMA_VOXELS = 8.0, 2


@dataclass(frozen=True)
class Stretch:
    ratios: Array  # follow-up over baseline, along L, P and S
    wrong_axis: int | None  # one along which no patient could change so, if there is one
    is_of_bones: bool  # where no bones can be matched, the lungs stand in


def chest_stretch(baseline: PreparedChest, followup: PreparedChest, transform: Transform) -> Stretch:
    wall = wall_of(baseline, followup)
    if wall is None or (affine := wall.best_affine(transform.affine)) is None:
        stretches = _stretches(transform)
        is_wrong = np.abs(stretches).max() > np.log(MOST_LUNG_STRETCH)
        return Stretch(np.exp(stretches), int(np.abs(stretches).argmax()) if is_wrong else None, is_of_bones=False)
    across, deep, lengthwise = stretches = _stretches(affine)
    wrong_axis = None
    if (np.abs(stretches) > _IMPOSSIBLE).any():
        wrong_axis = int((np.abs(stretches) / _IMPOSSIBLE).argmax())
    elif abs(across) > _IN_PLANE and _are_alike(across, deep):
        wrong_axis = 0
    elif abs(lengthwise) > _LENGTHWISE:
        if (top := _top_stretch(wall, affine)) is not None:
            is_wrong = abs(top) > _LENGTHWISE and top / lengthwise > _LEAST_TOP_SHARE
        else:
            mass = np.log(_mass_ratio(baseline, followup, transform))
            is_wrong = abs(lengthwise) > _SHORT_LENGTHWISE and mass / lengthwise > _LEAST_MASS_SHARE
        wrong_axis = 2 if is_wrong else None
    return Stretch(np.exp(stretches), wrong_axis, is_of_bones=True)


def _stretches(affine: Transform) -> Array:
    return np.log(np.linalg.norm(affine.matrix, axis=0))


def _are_alike(first: float, second: float) -> bool:
    return abs(first - second) < _ALIKE_SHARE * max(abs(first), abs(second))


def _top_stretch(wall: Wall, affine: Transform) -> float | None:
    """The lengthwise stretch of the wall's upper third, which a breath hardly moves. None if the wall is short."""
    voxels = wall.seen(affine)
    heights = wall.points(voxels)[:, 2]
    if np.ptp(heights) < _LEAST_HEIGHT_MM:
        return None
    correlation, found = wall.climb(affine, voxels[heights > heights.max() - np.ptp(heights) / 3])
    return float(_stretches(found)[2]) if correlation > 0 else None


def _mass_ratio(baseline: PreparedChest, followup: PreparedChest, transform: Transform) -> float:
    """The median, over the lungs' inside, of the follow-up's mass of a piece of lung over the baseline's."""
    fixed, moving = levels_of(baseline, followup, _MASS_LEVEL_MM)
    image, lungs = (
        resample(Volume(values, moving.grid), fixed.grid, transform, fill=0).array
        for values in (moving.image, moving.lung_share * moving.scanned)
    )
    inside = erode(fixed.lungs & fixed.scanned & (lungs > 1 / 2), 1)
    if not inside.any():
        return 1.0
    later = smooth(inside * (image - AIR_HU) * transform.jacobian_on(fixed.grid), _MASS_SIGMA_VOXELS)[inside]
    earlier = smooth(inside * (fixed.image - AIR_HU), _MASS_SIGMA_VOXELS)[inside]
    return max(1e-3, float(np.median(later / np.maximum(earlier, 1))))
