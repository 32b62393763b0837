"""Where a scan holds measurements: not in its padding, its blank slices or values that are not finite."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.hounsfield import PADDING_BELOW_HU
from mgrf_registration.chest.lungs import reaching_edge
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.pyramid import nearest_on
from mgrf_registration.geometry.volume import Volume

LEAST_SLICES = 8
_AIRY_PADDING_BELOW_HU = -990
_PROBES_PER_AXIS = 48
_BRIDGED_MM = 3.0  # a blank slice this near a true one counts as scanned
_IN_PLANE = np.array([0, 1, 1])


def without_blank_slices(scan: Volume, name: str) -> tuple[Volume, Volume | None]:
    """The scan with blank slices cut off its ends, and any others repeating their nearest neighbour.

    If such a gap is too wide to bridge, a mask of the gaps comes with it.
    """
    gaps = []
    for axis in range(3):
        strides = [1 if a == axis else max(1, n // _PROBES_PER_AXIS) for a, n in enumerate(scan.grid.shape)]
        probe = np.moveaxis(scan.array[tuple(slice(None, None, stride) for stride in strides)], axis, 0)
        probe = probe.reshape(len(probe), -1)
        kept = np.flatnonzero(np.fmax.reduce(probe, axis=1) > np.fmin.reduce(probe, axis=1))
        if len(kept) < LEAST_SLICES:
            raise InputError(f"No lungs were found in the {name} scan: it is blank.")
        scan = scan.crop(tuple(slice(kept[0], kept[-1] + 1) if a == axis else slice(None) for a in range(3)))
        distances = np.abs(np.arange(kept[0], kept[-1] + 1)[:, None] - kept)
        if len(kept) < scan.grid.shape[axis]:
            scan = scan.with_array(scan.array.take(kept[distances.argmin(axis=1)] - kept[0], axis))
        gaps.append(distances.min(axis=1) > max(1, _BRIDGED_MM / scan.grid.spacing[axis]))
    if not any(gap.any() for gap in gaps):
        return scan, None
    k, j, i = np.ix_(*(np.flatnonzero(~gap) for gap in gaps))
    blank = np.ones(scan.grid.shape, bool)
    blank[k, j, i] = False
    return scan, scan.with_array(blank)


def padding_and_holes(values: Array, offset: float | None) -> tuple[Array, Array]:
    """Of stored `values` on a coarse upright grid: what lies outside the field of view, and unmeasured places in it.

    `offset` is that of `hounsfield_offset`. Stray bad values count as neither.
    """
    invalid = ~np.isfinite(values)
    featureless = np.zeros_like(invalid)
    if offset is not None:
        invalid |= values <= offset + PADDING_BELOW_HU
        # Some scanners pad with the value of air. Unlike air, it has no noise.
        featureless = (values < offset + _AIRY_PADDING_BELOW_HU) & (values == np.roll(values, 1, axis=2))
    padding = reaching_edge(erode(invalid | featureless, _IN_PLANE))
    holes = erode(invalid, _IN_PLANE) & ~padding
    return dilate(padding, 2 * _IN_PLANE), dilate(holes, 2 * _IN_PLANE) if holes.any() else holes


def upright_values(volume: Volume, grid: Grid) -> Array:
    """The nearest voxels of `volume` on `grid`, whose axes are those of the upright volume."""
    return nearest_on(volume.upright(), grid)
