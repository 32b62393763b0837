"""Where a stack's slices lie. A tilted gantry gives a sheared grid, and uneven slices are resampled to an even one."""

from itertools import groupby
from pathlib import Path

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.scan import CoarsePart
from mgrf_registration.formats.dicom.slices import Slice
from mgrf_registration.formats.limits import check_voxel_count
from mgrf_registration.geometry.grid import Grid

SAME_PLACE_MM = 0.01
WIDE_GAP = 1.5  # times the gaps around it: nearer to two steps than to one
_POSITION_TOLERANCE = 0.1  # of the slice spacing
_ROUNDINGS_MM = (1, 0.5, 0.1)  # to which positions may have been written
_COARSE_GAP = 1.25  # times the grid's spacing
_WIDEST_GAP_MM = 10  # the thickest slices that chest protocols have
_FEWEST_GAPS_IN_A_RUN = 3


def heights_of(slices: list[Slice]) -> Array:
    """Millimetres along the slices' normal."""
    return _positions(slices) @ slices[0].normal


def in_slice_order(slices: list[Slice]) -> list[Slice]:
    return [slices[n] for n in np.argsort(heights_of(slices), kind="stable")]


def is_in_line(slices: list[Slice]) -> bool:
    """Whether the slices' corners lie on one straight line, to within half a pixel or their positions' rounding."""
    positions, heights = _positions(slices), heights_of(slices)
    first, last = heights.argmin(), heights.argmax()
    shares = (heights - heights[first]) / (heights[last] - heights[first])
    astray = np.abs(positions - positions[first] - shares[:, None] * (positions[last] - positions[first])).max()
    return bool(astray <= max(min(slices[0].pixel_spacing) / 2, _tolerance_mm(positions, heights)))


def stack_grid(slices: list[Slice], path: Path) -> tuple[Grid, Array | None]:
    """The grid for slices that are in order. If they are uneven, also where each lies on it, as a fractional index."""
    positions, heights = _positions(slices), heights_of(slices)
    _check_gaps(slices, heights, path)
    if not is_in_line(slices):
        raise InputError(f"The slices of {path} are out of line: some are shifted sideways. Export the series again.")
    origin, count, indices = positions[0], len(slices), None
    step = (positions[-1] - origin) / (count - 1)
    if np.abs(positions - origin - np.arange(count)[:, None] * step).max() > _tolerance_mm(positions, heights):
        indices = _indices_on_finest_run(heights)
        step = (positions[-1] - origin) / (indices[-1] - indices[0])
        origin, count = origin - indices[0] * step, int(indices[-1] + _POSITION_TOLERANCE) + 1
    first = slices[0]
    in_plane = np.reshape(first.orientation, (2, 3))[::-1] * np.array(first.pixel_spacing)[:, None]
    grid = Grid((count, first.header.Rows, first.header.Columns), origin, np.vstack([step, in_plane]))
    check_voxel_count(grid.shape, str(path))
    return grid, indices


def evenly_resampled(voxels: Array, indices: Array, count: int) -> Array:
    """`count` slices, each linear between its two neighbours among the slices that lie at `indices`."""
    even = np.empty((count, *voxels.shape[1:]), voxels.dtype)
    for k, place in enumerate(np.interp(np.arange(count), indices, np.arange(len(indices)))):
        below = min(int(place), len(voxels) - 2)
        share = np.float32(place - below)
        mixed = (1 - share) * voxels[below] + share * voxels[below + 1]
        even[k] = mixed if even.dtype.kind == "f" else np.rint(mixed)
    return even


def coarse_parts(slices: list[Slice], indices: Array) -> tuple[CoarsePart, ...]:
    heights, normal, parts = heights_of(slices).tolist(), tuple(slices[0].normal.tolist()), []
    for is_coarse, run in groupby(range(len(slices) - 1), key=lambda k: indices[k + 1] - indices[k] > _COARSE_GAP):
        if is_coarse:
            gaps = list(run)
            spanned = heights[gaps[0] : gaps[-1] + 2]
            parts.append(CoarsePart(normal, spanned[0], spanned[-1], round(float(np.diff(spanned).max()), 3)))
    return tuple(parts)


def _positions(slices: list[Slice]) -> Array:
    return np.array([one.position for one in slices])


def _tolerance_mm(positions: Array, heights: Array) -> float:
    """How far a slice may lie from its place on an even grid. A rounding of half a step could hide a missing slice."""
    step = float(np.ptp(heights)) / (len(heights) - 1)
    moves = positions[:, np.ptp(positions, axis=0) > 0]
    roundings = [unit for unit in _ROUNDINGS_MM if np.allclose(moves / unit, np.rint(moves / unit), rtol=0, atol=1e-3)]
    return max([_POSITION_TOLERANCE * step, *(unit * 1.001 for unit in roundings if unit < step / 2)])


def _check_gaps(slices: list[Slice], heights: Array, path: Path) -> None:
    """A lone wide gap is a missing slice, unless the slices' numbers run on across it. A run of them is coarse."""
    gaps = np.diff(heights)
    if gaps.min() <= SAME_PLACE_MM:
        raise InputError(
            f"{path} has several slices at {heights[gaps.argmin()]:.1f} mm that differ, and nothing tells which belong "
            "together. Put the files of one phase or acquisition in a folder of their own."
        )
    usual = float(np.median(gaps))
    padded = np.pad(gaps, 1, constant_values=usual)
    around = np.maximum(padded[:-2], padded[2:])
    is_too_wide = gaps > max(_WIDEST_GAP_MM + SAME_PLACE_MM, WIDE_GAP * usual)
    for k in np.flatnonzero(is_too_wide | (gaps > WIDE_GAP * around)):
        before, after = (slices[n].tag("InstanceNumber") for n in (k, k + 1))
        if is_too_wide[k] or not (isinstance(before, int) and isinstance(after, int) and abs(after - before) == 1):
            raise InputError(
                f"{path} has a gap between the slices at {heights[k]:.1f} and {heights[k + 1]:.1f} mm, where others "
                f"are {usual:.3g} mm apart: a slice is missing or damaged. Export the whole series again."
            )


def _indices_on_finest_run(heights: Array) -> Array:
    """The heights in steps of the finest run of even slices, which then fall on the grid and are not blurred."""
    gaps = np.diff(heights)
    changes = np.flatnonzero(np.abs(np.diff(gaps)) > 2 * _POSITION_TOLERANCE * np.minimum(gaps[1:], gaps[:-1])) + 1
    runs = [run for run in np.split(np.arange(len(gaps)), changes) if len(run) >= _FEWEST_GAPS_IN_A_RUN]
    runs = runs or [np.arange(len(gaps))]
    finest = min(gaps[run].mean() for run in runs)
    run = max((run for run in runs if gaps[run].mean() < (1 + _POSITION_TOLERANCE) * finest), key=len)
    indices = (heights - heights[run[0]]) / gaps[run].mean()
    return np.asarray(indices - np.ceil(indices[0] - _POSITION_TOLERANCE))
