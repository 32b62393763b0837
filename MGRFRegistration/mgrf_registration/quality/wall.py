"""How much the chest wall is stretched between two scans, measured on the spine and the ribs behind the lungs."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.alignment.affine.fit import fit_affine
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.interpolation import is_inside
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.pyramid import nearest_on, regrid
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.comparison import Comparison, Score, some_of

_SPACING_MM, _BLUR_VOXELS = 4.0, 0.7
_DEPTH_VOXELS = 8  # from the lungs: reaches the middle of the spine
_FAT_HU, _BONE_FROM_HU, _BONE_HU = -100, 150, 500
_DETAIL_SIGMA_VOXELS = 3
_LEAST_VOXELS, _MOST_VOXELS = 300, 6000
_STEPS = 30
_LEAST_CORRELATION = 0.55  # the real benchmark pairs reach 0.8; one rib off, they reach 0.5
_APEX_SHARE = 0.2  # of the lungs


@dataclass(frozen=True, eq=False)
class Wall:
    """Both scans' bone detail, and the baseline voxels at which it is compared, from the feet up."""

    baseline: Volume
    followup: Volume
    voxels: Array
    apex: Array  # of the baseline's lungs

    def points(self, voxels: Array) -> Array:
        return self.baseline.grid.to_lps(np.transpose(np.unravel_index(voxels, self.baseline.grid.shape)))

    def seen(self, affine: Transform) -> Array:
        """Those of `voxels` that `affine` takes into the follow-up."""
        grid = self.followup.grid
        return self.voxels[is_inside(grid.shape, grid.to_index(affine(self.points(self.voxels))).T)]

    def best_affine(self, lung_affine: Transform) -> Transform | None:
        """The affine that matches the bones, if one does. It climbs from the lungs' own, and from its rigid part."""
        # A breath moves the bases and not the apices, so that is where the lungs' affine holds for the wall too.
        left, _, right = np.linalg.svd(lung_affine.matrix)
        rigid = Transform(left @ right, lung_affine(self.apex) - left @ right @ self.apex)
        fits = [self.climb(start, self.seen(start)) for start in (lung_affine, rigid)]
        correlation, found = max(fits, key=lambda fit: fit[0])
        return found if correlation > _LEAST_CORRELATION else None

    def climb(self, start: Transform, voxels: Array) -> tuple[float, Transform]:
        """The affine near `start` that best matches the bones at `voxels`, after the correlation that it reaches."""
        if len(voxels) < _LEAST_VOXELS:
            return 0.0, start
        comparison = Comparison(voxels, self.followup.array, _correlation_with(self.baseline.array.take(voxels)))
        grids, values = (self.baseline.grid, self.followup.grid), []
        found = fit_affine(comparison, *grids, start, steps=_STEPS, on_step=lambda _, value: values.append(value))
        return values[-1], found


def wall_of(baseline: PreparedChest, followup: PreparedChest) -> Wall | None:
    """None unless both scans are in CT numbers."""
    if baseline.body is None or followup.body is None:
        return None
    fixed, moving = _bones(baseline.body, baseline.lungs), _bones(followup.body, followup.lungs)
    lungs = nearest_on(baseline.lungs, fixed.grid)
    indices = np.argwhere(lungs)
    behind = np.arange(lungs.shape[1])[:, None] > np.median(indices[:, 1])
    shell = dilate(lungs, _DEPTH_VOXELS) & ~lungs & behind & nearest_on(baseline.scanned, fixed.grid)
    voxels = some_of(np.flatnonzero(shell & dilate(fixed.array > _BONE_FROM_HU, 1)), _MOST_VOXELS)
    apex = fixed.grid.to_lps(indices[-int(_APEX_SHARE * len(indices)) :].mean(axis=0))
    first, second = (each.with_array(each.array - smooth(each.array, _DETAIL_SIGMA_VOXELS)) for each in (fixed, moving))
    return Wall(first, second, voxels, apex)


def _bones(body: Volume, lungs: Volume) -> Volume:
    """The body around the lungs, with air as bright as fat, so that the pleura plays little part."""
    body = body.crop(body.grid.box_around(lungs.nonzero_corners(), (_DEPTH_VOXELS + 2) * _SPACING_MM))
    values = np.fmin(np.fmax(body.array, _FAT_HU), _BONE_HU)
    return regrid(body.with_array(values), body.grid.with_spacing(_SPACING_MM), _BLUR_VOXELS)


def _correlation_with(targets: Array) -> Score:
    targets = targets - targets.mean()
    targets /= np.sqrt(np.square(targets).sum()) + 1e-9

    def score(values: Array) -> tuple[float, Array]:
        centred = values - values.mean()
        length = np.sqrt(np.square(centred).sum()) + 1e-9
        correlation = float((targets * centred).sum() / length)
        return correlation, (targets - correlation * centred / length) / length

    return score
