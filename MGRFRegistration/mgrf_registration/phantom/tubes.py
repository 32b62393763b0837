"""Vessels, airways and ribs: grown as trees of straight pieces, drawn with partial volume."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from mgrf_registration.base.arrays import Array, PointMapping
from mgrf_registration.geometry.volume import Volume

_TWIG_RADIUS_MM = 0.42
_MURRAY_EXPONENT = 2.9
_BRANCH_REACH = 0.45  # of the way to the middle of the region that a branch feeds
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class Tubes:
    starts: Array
    ends: Array
    radii: Array

    @classmethod
    def along(cls, paths: Array, radius: float) -> Tubes:
        """`paths` is [..., point, 3]."""
        starts, ends = paths[..., :-1, :].reshape(-1, 3), paths[..., 1:, :].reshape(-1, 3)
        return cls(starts, ends, np.full(len(starts), radius))

    @classmethod
    def joined(cls, parts: list[Tubes]) -> Tubes:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("starts", "ends", "radii")))

    def moved(self, mapping: PointMapping) -> Tubes:
        return Tubes(mapping(self.starts), mapping(self.ends), self.radii)

    def thicker_than(self, radius: float) -> Tubes:
        kept = self.radii > radius
        return Tubes(self.starts[kept], self.ends[kept], self.radii[kept])

    def scaled(self, factor: float) -> Tubes:
        return Tubes(self.starts, self.ends, self.radii * factor)


def grow_tree(root: Array, targets: Array, rng: np.random.Generator) -> Tubes:
    """Halve the cloud of targets again and again, with a branch towards each half, until each has its own twig."""
    generations, tips, branch_of = [], root[None], np.zeros(len(targets), int)
    while len(targets):
        counts = np.bincount(branch_of)
        middles = _sums(branch_of, targets) / counts[:, None]
        ends = tips + (middles - tips) * np.where(counts > 1, _BRANCH_REACH, 1)[:, None]
        bends = (tips + ends) / 2 + rng.normal(0, 0.06, ends.shape) * np.linalg.norm(ends - tips, axis=1)[:, None]
        radii = _TWIG_RADIUS_MM * counts ** (1 / _MURRAY_EXPONENT)
        generations += [Tubes(tips, bends, radii * 1.05), Tubes(bends, ends, radii)]

        offsets = targets - middles[branch_of]
        spread = _sums(branch_of, (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
        longest = np.linalg.eigh(spread).eigenvectors[:, :, -1]
        longest *= np.where(longest.sum(axis=1) < 0, -1, 1)[:, None]  # LAPACK builds differ in the sign
        halves = 2 * branch_of + ((offsets * longest[branch_of]).sum(axis=1) > 0)
        growing = counts[branch_of] > 1
        branches, branch_of = np.unique(halves[growing], return_inverse=True)
        tips, targets = ends[branches // 2], targets[growing]
    return Tubes.joined(generations)


def _sums(groups: Array, rows: Array) -> Array:
    return np.stack([np.bincount(groups, column) for column in rows.T], axis=1)


def _fill_with_points(tubes: Tubes, pitch_mm: float) -> tuple[Array, Array]:
    """Points about `pitch_mm` apart throughout the tubes, and the volume that each stands for."""
    axes = tubes.ends - tubes.starts
    lengths = np.linalg.norm(axes, axis=1)
    areas = np.pi * tubes.radii**2
    along, across = np.ceil(lengths / pitch_mm).astype(int), np.ceil(areas / pitch_mm**2).astype(int)
    counts = along * across
    tube = np.repeat(np.arange(len(counts)), counts)
    ring, seat = np.divmod(np.arange(counts.sum()) - (np.cumsum(counts) - counts)[tube], across[tube])

    first = np.cross(axes, [0.31, 0.57, 0.76])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    second = np.cross(axes, first) / lengths[:, None]
    radius = (tubes.radii * (across > 1))[tube] * np.sqrt((seat + 0.5) / across[tube])
    angle = seat * _GOLDEN_ANGLE + ring
    points = tubes.starts[tube] + axes[tube] * ((ring + 0.5) / along[tube])[:, None]
    points += first[tube] * (radius * np.cos(angle))[:, None] + second[tube] * (radius * np.sin(angle))[:, None]
    return points, (areas * lengths / counts)[tube]


def draw_tubes(scan: Volume, tubes: Tubes, hu: float) -> None:
    """Blend the tubes into a C-contiguous float scan, in place."""
    grid = scan.grid
    points, volumes = _fill_with_points(tubes, 0.6 * float(grid.spacing.min()))
    indices = grid.to_index(points)
    inside = ((indices >= 0) & (indices < np.array(grid.shape) - 1)).all(axis=1)
    cells = indices[inside].astype(int)
    upper = (indices[inside] - cells).T.astype(np.float32)
    first, weights = np.ravel_multi_index(tuple(cells.T), grid.shape), (1 - upper, upper)
    filled = (volumes[inside] / grid.voxel_mm3).astype(np.float32)
    shares, values = np.zeros(scan.array.size, np.float32), scan.array.reshape(-1)
    for k, j, i in product((0, 1), repeat=3):
        corner = (k * grid.shape[1] + j) * grid.shape[2] + i
        np.add.at(shares, first + corner, filled * weights[k][0] * weights[j][1] * weights[i][2])
    touched = np.flatnonzero(shares)
    values[touched] += np.minimum(shares[touched], 1) * (hu - values[touched])
