"""Where voxels lie in the patient."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from mgrf_registration.base.arrays import Array, Box


@dataclass(frozen=True, eq=False)
class Grid:
    """A lattice of voxel centres. Indices are in array order, [k, j, i]; points are LPS millimetres."""

    shape: tuple[int, ...]
    origin: Array  # the centre of voxel [0, 0, 0]
    steps: Array  # row a is the LPS step of one voxel along array axis a

    @classmethod
    def axial(cls, shape: tuple[int, ...], spacing: Array | tuple[float, ...], origin: Array) -> Grid:
        """Axes k, j, i along S, P, L, with `spacing` in the same order."""
        return cls(tuple(shape), np.asarray(origin, float), np.diag(np.asarray(spacing, float))[:, ::-1].copy())

    @cached_property
    def spacing(self) -> Array:
        return np.linalg.norm(self.steps, axis=1)

    @cached_property
    def directions(self) -> Array:
        return self.steps / self.spacing[:, None]

    @cached_property
    def index_per_mm(self) -> Array:
        return np.linalg.inv(self.steps)

    @property
    def voxel_mm3(self) -> float:
        return float(abs(np.linalg.det(self.steps)))

    def to_lps(self, indices: Array) -> Array:
        return np.asarray(indices) @ self.steps + self.origin

    def to_index(self, points: Array) -> Array:
        return (np.asarray(points) - self.origin) @ self.index_per_mm

    def contains(self, points: Array) -> Array:
        indices = self.to_index(points)
        return np.asarray(((indices >= -0.5) & (indices <= np.array(self.shape) - 0.5)).all(axis=-1))

    def points(self) -> Array:
        """Every voxel centre, [k, j, i, 3]."""
        return self.to_lps(np.moveaxis(np.indices(self.shape, float), 0, -1))

    def corners(self) -> Array:
        return self.to_lps(np.array(list(product(*[(0, n - 1) for n in self.shape]))))

    def crop(self, box: Box) -> Grid:
        """The part that `array[box]` holds. Slices may have steps, negative ones too."""
        ranges = [range(n)[part] for n, part in zip(self.shape, box, strict=True)]
        strides = np.array([r.step for r in ranges])
        origin = self.to_lps(np.array([r.start for r in ranges]))
        return Grid(tuple(len(r) for r in ranges), origin, self.steps * strides[:, None])

    def box_around(self, points: Array, margin_mm: float = 0) -> Box:
        """Slices that hold `points` with a margin, cut to the grid."""
        indices, margin = self.to_index(points).reshape(-1, 3), margin_mm / self.spacing
        low = np.clip(np.floor(indices.min(axis=0) - margin), 0, self.shape)
        high = np.clip(np.ceil(indices.max(axis=0) + margin) + 1, 0, self.shape)
        return tuple(slice(int(a), int(b)) for a, b in zip(low, high, strict=True))

    def with_spacing(self, spacing_mm: float | Array) -> Grid:
        """The same axes and centre, covering about the same extent."""
        ratio = spacing_mm / self.spacing
        shape = np.maximum(2, np.rint(np.array(self.shape) / ratio)).astype(int)
        first = (np.array(self.shape) - 1 - (shape - 1) * ratio) / 2
        return Grid(tuple(shape.tolist()), self.to_lps(first), self.steps * ratio[:, None])

    def split(self, factors: Array) -> Grid:
        """The same extent, with each voxel cut into `factors` along the three axes."""
        shape = tuple(np.multiply(self.shape, factors).tolist())
        return Grid(shape, self.to_lps((1 / factors - 1) / 2), self.steps / factors[:, None])

    def positions_along(self, other: Grid) -> list[Array] | None:
        """Per axis, the indices in `other` of this grid's planes; None unless their axes are parallel."""
        ratio = self.steps @ other.index_per_mm
        if np.abs(ratio - np.diag(np.diag(ratio))).max() > 1e-6:
            return None
        first = other.to_index(self.origin)
        return [first[axis] + ratio[axis, axis] * np.arange(n) for axis, n in enumerate(self.shape)]
