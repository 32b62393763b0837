"""Finds the nodule at a point. The network's cube is centred and scaled on its own outline until that settles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.outline.haze import trimmed_to_haze
from mgrf_registration.nodules.outline.layers import COARSEST_MM, FINEST_MM, NODULE_VOXELS, SIDE, START_PITCHES_MM
from mgrf_registration.nodules.outline.network import predict, predict_both_ways
from mgrf_registration.nodules.patch import LUNG_BELOW_HU, CtScan

LIKELY, SURE = 0.5, 0.9  # the network's chance of a nodule
_HOPELESS = 0.03  # a chance too low to look again
_FAINTEST_SHARE = 0.05  # as in training, smaller shares do not count towards the volume
_FAINTEST_PEAK = 0.2
_MOST_LOOKS = 10
_SETTLED_VOXELS, _SETTLED_SCALE = 0.25, 0.012  # so close that the click moves a volume by a few per cent at most
_SMALLEST_MM = 2.5
_LEAST_CONTRAST_HU, _SURROUNDING_VOXELS, _NOISE_BLUR_VOXELS = 65.0, 6, 0.7
_FROM_AFAR, _HAZE_WIDENS = 2.4, 1.2  # times the pitch; times the diameter
_LEAST_START_VOXELS = 5  # across. What a coarser start finds smaller than this, a finer one has already refused.
_VOXELS_FROM_CENTRE = np.linalg.norm(np.indices((SIDE,) * 3) - (SIDE - 1) / 2, axis=0)


def ball_diameter(volume_mm3: float) -> float:
    return float(np.cbrt(6 * volume_mm3 / np.pi))


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a cube stands in a scan."""

    scan: CtScan
    centre: Array
    pitch_mm: float

    @classmethod
    def fitting(cls, scan: CtScan, centre: Array, volume_mm3: float) -> Pose:
        return cls(scan, centre, float(np.clip(ball_diameter(volume_mm3) / NODULE_VOXELS, FINEST_MM, COARSEST_MM)))


@dataclass(frozen=True, eq=False)
class Look:
    """What the network sees from one pose."""

    pose: Pose
    shares: Volume  # of each voxel that belongs to the nodule nearest the cube's centre
    solid_shares: Volume
    chance: float  # that it is a nodule
    textures: Array  # the chances of ground glass, part-solid and solid
    hu: Array  # the cube

    @cached_property
    def volume_mm3(self) -> float:
        return float(self.shares.array.sum()) * self.shares.grid.voxel_mm3

    @property
    def across_mm(self) -> float:
        return ball_diameter(self.volume_mm3)

    @cached_property
    def centre(self) -> Array:
        if not self.volume_mm3:
            return self.pose.centre
        return self.shares.grid.to_lps(np.array(ndimage.center_of_mass(self.shares.array)))

    @cached_property
    def inside(self) -> Array:
        return np.asarray(self.shares.array > self.shares.array.max() / 2)

    @cached_property
    def points(self) -> Array:
        """The LPS centres of the voxels inside it."""
        return self.shares.grid.to_lps(np.argwhere(self.inside))

    @property
    def is_nodule(self) -> bool:
        return self.chance >= LIKELY and self.across_mm >= _SMALLEST_MM and self._stands_out

    @cached_property
    def _stands_out(self) -> bool:
        """Whether it is denser than the lung round it. Its denser part is asked, since it may have a cavity."""
        inside, hu = self.inside, smooth(self.hu, _NOISE_BLUR_VOXELS)
        lung = hu[dilate(inside, _SURROUNDING_VOXELS) & ~inside & (hu < LUNG_BELOW_HU)]
        return bool(lung.size and np.quantile(hu[inside], 0.65) > np.quantile(lung, 0.35) + _LEAST_CONTRAST_HU)

    @property
    def is_solid(self) -> bool:
        return bool(self.textures[2] > 0.5)

    @property
    def next_pose(self) -> Pose:
        return Pose.fitting(self.pose.scan, self.centre, self.volume_mm3)

    @property
    def is_settled(self) -> bool:
        now, then = self.pose, self.next_pose
        is_centred = np.linalg.norm(then.centre - now.centre) < _SETTLED_VOXELS * now.pitch_mm
        return bool(is_centred) and abs(then.pitch_mm / now.pitch_mm - 1) < _SETTLED_SCALE

    def distance_to(self, point: Array) -> float:
        """From its border, in mm; 0 inside."""
        nearest = np.linalg.norm(self.points - point, axis=1).min(initial=np.inf)
        return max(0.0, float(nearest) - 0.87 * self.pose.pitch_mm)  # half a voxel's diagonal


def look(poses: Sequence[Pose], *, also_mirrored: bool = False) -> list[Look]:
    """One pass of the network. Several poses are one nodule in several scans, outlined with the same choices."""
    cubes, scanned = zip(*(pose.scan.cube(pose.centre, SIDE, pose.pitch_mm) for pose in poses), strict=True)
    sizes_mm = np.array(
        [[pose.pitch_mm, pose.scan.grid.spacing[0], pose.scan.grid.spacing[1:].mean()] for pose in poses]
    )
    seen = np.array(scanned, np.float32)
    hu = np.array([cube.array for cube in cubes])
    shares, chances, textures = (predict_both_ways if also_mirrored else predict)(hu, seen, sizes_mm)
    looks = []
    for n, pose in enumerate(poses):
        whole = _central_part(shares[n, ..., 0] * seen[n])
        if also_mirrored and textures[n, 2] < 0.5:
            whole = trimmed_to_haze(whole, hu[n])
        solid = np.minimum(shares[n, ..., 1] * (shares[n, ..., 1] > _FAINTEST_SHARE), whole)
        looks.append(
            Look(pose, cubes[n].with_array(whole), cubes[n].with_array(solid), float(chances[n]), textures[n], hu[n])
        )
    return looks


def settle(poses: Sequence[Pose]) -> list[Look]:
    """Looks again until every cube fits its outline, or one of them shows nothing. The last look is the careful one."""
    for _ in range(_MOST_LOOKS):
        looks = look(poses)
        if any(one.chance < _HOPELESS or not one.volume_mm3 for one in looks):
            return looks
        poses = [one.next_pose for one in looks]
        if all(one.is_settled for one in looks):
            break
    return look(poses, also_mirrored=True)


def find_nodule(scan: CtScan, point: Array) -> Look | None:
    """The nodule at or just beside `point`, from 3 to 100 mm across."""
    if not scan.grid.contains(point):
        return None
    best = None
    for number, pitch_mm in enumerate(START_PITCHES_MM):
        (found,) = settle([Pose(scan, point, pitch_mm)])
        is_new_scale = not number or found.across_mm > _LEAST_START_VOXELS * pitch_mm
        if found.is_nodule and is_new_scale and found.distance_to(point) <= click_slack_mm(scan):
            # A doubtful nodule may be one lobule of a mass, which a coarser start sees whole.
            if found.chance >= SURE:
                return _with_its_haze(found)
            best = best or found
    return best and _with_its_haze(best)


def _with_its_haze(found: Look) -> Look:
    """From close by, the ground glass round a solid core looks like dense lung. So it is seen from afar too."""
    if not found.is_solid:
        return found
    (far,) = look([replace(found.pose, pitch_mm=min(COARSEST_MM, _FROM_AFAR * found.across_mm / NODULE_VOXELS))])
    if far.is_solid or far.across_mm < _HAZE_WIDENS * found.across_mm:
        return found
    (whole,) = settle([far.next_pose])
    return whole if whole.is_nodule and not whole.is_solid and whole.distance_to(found.centre) == 0 else found


def click_slack_mm(scan: CtScan) -> float:
    """How far outside a nodule a click may fall. On thick slices a nodule shows beyond its true extent."""
    return 1.5 + float(scan.grid.spacing.max()) / 4


def _central_part(shares: Array) -> Array:
    """The connected part nearest the centre, with its soft border."""
    if shares.max() < _FAINTEST_PEAK:
        return np.zeros_like(shares)
    parts = ndimage.label(shares > shares.max() / 2)[0]
    nearest = parts == parts.flat[np.where(parts > 0, _VOXELS_FROM_CENTRE, np.inf).argmin()]
    return shares * (dilate(nearest, 3) & ((parts == 0) | nearest) & (shares > _FAINTEST_SHARE))
