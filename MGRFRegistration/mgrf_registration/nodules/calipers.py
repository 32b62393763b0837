"""A shape's long and short diameter, in the axial, coronal or sagittal plane that shows it largest."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume

PLANES = ("axial", "coronal", "sagittal")  # across each axis of an upright volume
_ANGLES = np.radians(np.arange(0, 180, 3))
_RIGHT_ANGLE = len(_ANGLES) // 2
_NEARLY_LONGEST = 0.02  # lines this much shorter than the longest count 1/e as much towards the short diameter
_AXIAL_PREFERENCE = 1.03  # readers expect the axial plane, so another must be this much larger


@dataclass(frozen=True, eq=False)
class Calipers:
    plane: str
    long_mm: float
    short_mm: float
    lines: Array  # [2, 2, 3]: the LPS ends of the long and of the short diameter

    @property
    def mean_mm(self) -> float:
        return (self.long_mm + self.short_mm) / 2


def calipers_of(shares: Volume, margin_mm: float = 0) -> Calipers:
    """`shares` is upright and not empty: a mask, or each voxel's share of the shape.

    A plane other than the axial one is taken only if it shows the shape more than `margin_mm` larger.
    """
    borders = _borders(np.pad(shares.array.astype(np.float32), 1))
    axial, *others = (_in_plane(shares, borders, axis) for axis in range(3))
    largest = max(others, key=lambda calipers: calipers.mean_mm)
    return largest if largest.mean_mm > axial.mean_mm * _AXIAL_PREFERENCE + margin_mm else axial


def _borders(padded: Array) -> list[Array]:
    """For each axis, the indices [n, 3] at which lines along it cross half the fullest share."""
    above = padded - padded.max() / 2
    found = []
    for step in np.eye(3, dtype=int):
        before = np.argwhere(np.diff(above > 0, axis=int(step.argmax())))
        here, there = above[*before.T], above[*(before + step).T]
        found.append(before - 1 + (here / (here - there))[:, None] * step)
    return found


def _in_plane(shares: Volume, borders: list[Array], axis: int) -> Calipers:
    """The longest width of any section, and the width across it.

    A round shape has many nearly longest lines, and noise would pick among them, so the widths across all of those are
    averaged. The lines are drawn where the widths are closest to the two figures.
    """
    indices = np.vstack([border for along, border in enumerate(borders) if along != axis])
    indices = indices[indices[:, axis].argsort(kind="stable")]
    starts = np.unique(indices[:, axis], return_index=True)[1]
    points, basis = shares.grid.to_lps(indices), np.linalg.qr(np.delete(shares.grid.steps, axis, 0).T)[0].T
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) @ basis
    along = points @ directions.T
    widths = np.maximum.reduceat(along, starts) - np.minimum.reduceat(along, starts)
    across = np.roll(widths, _RIGHT_ANGLE, axis=1)
    long_mm = float(widths.max())
    short_mm = float(np.average(across, weights=np.exp((widths / long_mm - 1) / _NEARLY_LONGEST)))

    section, angle = np.unravel_index((2 * (long_mm - widths) + abs(across - short_mm)).argmin(), widths.shape)
    rim = np.split(points, starts[1:])[section]
    lines = [_line(rim, directions[angle], long_mm), _line(rim, directions[angle - _RIGHT_ANGLE], short_mm)]
    return Calipers(PLANES[axis], long_mm, short_mm, np.array(lines))


def _line(rim: Array, direction: Array, length_mm: float) -> Array:
    """Centred between the rim's two extremes in that direction."""
    along = rim @ direction
    middle = (rim[along.argmin()] + rim[along.argmax()]) / 2
    return np.array([middle - direction * length_mm / 2, middle + direction * length_mm / 2])
