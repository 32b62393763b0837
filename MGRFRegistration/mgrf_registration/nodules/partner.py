"""Looks for a nodule in another scan, and says whether its place there is clear lung."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array, PointMapping
from mgrf_registration.geometry.resample import resample, sample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import LOW_CONFIDENCE, Gap
from mgrf_registration.nodules.outline.layers import FINEST_MM, SIDE
from mgrf_registration.nodules.outline.masks import mask_centre, mask_mm3
from mgrf_registration.nodules.outline.search import SURE, Look, Pose, click_slack_mm, find_nodule, look, settle
from mgrf_registration.nodules.patch import LUNG_BELOW_HU, CtScan

_MOST_MISALIGNMENT_MM = 6.0  # searched where the confidence is 0
_ALIKE_RATIO = 2.2  # of volumes
_MAY_BE_NODULE = 0.35  # the network's chance
_NOISE_BLUR_MM = 0.8
_SHELL_VOXELS = (1.5, 5.0)  # round the outline: where the wall lies if the nodule has grown hollow
_LEAST_CONTRAST_HU = 60.0
_TRACE = 0.35  # of the nodule's contrast. What shows more than this is not clear lung.
_VESSEL_SHARE = 0.3  # of a nodule's place, that vessels may fill in clear lung
_SHELL_SHARE = 0.2
_SHIFT_MM = 1.5  # a usual error of the alignment
_SHIFTS_MM = _SHIFT_MM * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])


@dataclass(frozen=True, eq=False)
class PartnerSearch:
    """`source` is the nodule in one scan. `forth` maps that scan's points to `other`, and `back` the reverse."""

    source: Look
    other: CtScan
    forth: PointMapping
    back: PointMapping
    confidence: float

    @cached_property
    def expected(self) -> Array:
        return self.forth(self.source.centre)

    def find(self) -> tuple[Look, Look] | None:
        """The source and its partner, outlined together. The partner may be much larger or smaller."""
        own, expected = self.source.next_pose, self.expected
        if both := self._accepted(settle([own, Pose(self.other, expected, own.pitch_mm)])):
            return both
        for point in (expected, self._densest_point):
            alone = find_nodule(self.other, point)
            if alone and self._is_in_place(alone):
                return self._accepted(settle([own, alone.next_pose])) or (self.source, alone)
        return None

    def gap(self) -> Gap:
        """Why there is no partner. A nodule is absent only from a place that is clear lung, and is well aligned."""
        here, there, scanned = self._cubes()
        inside = self.source.inside
        if scanned[inside].mean() < 0.9:
            return Gap.UNSCANNED
        away = ndimage.distance_transform_edt(~inside)
        shell = (away > _SHELL_VOXELS[0]) & (away <= _SHELL_VOXELS[1]) & (here < LUNG_BELOW_HU) & scanned
        if not shell.any():
            return Gap.UNCLEAR
        lung_here, lung_there = np.median(here[shell]), np.quantile(there[0][shell], 0.4)
        body = inside & (here >= np.median(here[inside]))  # not its rim, nor a cavity
        trace = _TRACE * max(_LEAST_CONTRAST_HU, np.median(here[body]) - lung_here)
        # On thick slices a small nodule fades to a smudge, so there a faint trace nearby counts.
        may_fade = self.source.across_mm < 2 * self.other.slice_mm(self.expected)
        remains = max(np.mean(shifted[body] > lung_there + trace) for shifted in (there if may_fade else there[:1]))
        is_walled = np.mean(there[0][shell] > LUNG_BELOW_HU) > _SHELL_SHARE
        if remains > _VESSEL_SHARE or is_walled or lung_there > LUNG_BELOW_HU or self._may_have_remnant():
            return Gap.UNCLEAR
        return Gap.ABSENT if self.confidence >= LOW_CONFIDENCE else Gap.DOUBTFUL

    def _accepted(self, looks: list[Look]) -> tuple[Look, Look] | None:
        own, partner = looks
        if not (own.volume_mm3 and partner.is_nodule and self._is_in_place(partner)):
            return None
        # Beside the source, a vessel at its place can pass for a partner. One of another size must pass alone too.
        is_alike = 1 / _ALIKE_RATIO < partner.volume_mm3 / self.source.volume_mm3 < _ALIKE_RATIO
        return (own, partner) if is_alike or look([partner.pose])[0].chance >= SURE else None

    def _is_in_place(self, partner: Look) -> bool:
        """Off the mark, either the alignment errs, or it is a neighbour that the source's scan shows as well."""
        counterpart = self.back(partner.centre)
        if self.source.distance_to(counterpart) == 0 or partner.distance_to(self.expected) == 0:
            return True
        slack_mm = click_slack_mm(self.other) + 1 + (1 - self.confidence) * _MOST_MISALIGNMENT_MM
        if min(self.source.distance_to(counterpart), partner.distance_to(self.expected)) > slack_mm:
            return False
        twin = find_nodule(self.source.pose.scan, counterpart)
        return twin is None or self.source.distance_to(twin.centre) == 0

    def _may_have_remnant(self) -> bool:
        """A nodule that has shrunk fills too little of its old place to count there."""
        poses = (Pose(self.other, point, FINEST_MM) for point in (self.expected, self._densest_point))
        return any(look([pose])[0].chance > _MAY_BE_NODULE for pose in poses)

    @cached_property
    def _densest_point(self) -> Array:
        """Of the other scan, within the nodule's place: where what is left of a shrunken one lies."""
        places = self.forth(self.source.points)
        cube, _ = self.other.cube(self.expected, SIDE, self.source.pose.pitch_mm)
        return np.asarray(places[sample(_denoised(cube), places).argmax()])

    def _cubes(self) -> tuple[Array, list[Array], Array]:
        """On the source's cube: its HU, the other scan's at each small shift, and where the other was scanned."""
        pose, grid = self.source.pose, self.source.shares.grid
        here = _denoised(Volume(self.source.hu, grid)).array
        cube, scanned = self.other.cube(self.forth(pose.centre), SIDE, pose.pitch_mm)
        places, cube = grid.points() - pose.centre + self.forth(pose.centre), _denoised(cube)
        there = [sample(cube, places + shift) for shift in _SHIFTS_MM]
        return here, there, sample(cube.with_array(scanned), places, fill=0) > 0.5


def drawn_look(scan: CtScan, outline: Volume) -> Look:
    """A reader's outline as if the network had found it, so that its partner is sought by the same rules."""
    pose = Pose.fitting(scan, mask_centre(outline), mask_mm3(outline))
    cube, _ = scan.cube(pose.centre, SIDE, pose.pitch_mm)
    shares = resample(outline, cube.grid, fill=0)
    return Look(pose, shares, shares, 1.0, np.zeros(3), cube.array)


def _denoised(cube: Volume) -> Volume:
    return cube.with_array(smooth(cube.array, _NOISE_BLUR_MM / cube.grid.spacing[0]))
