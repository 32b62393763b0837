"""Searches over all translations at once, by Fourier transform."""

import numpy as np
from scipy.fft import next_fast_len

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.gibbs.anchored import anchored_table, equalised, field_of, learn_level
from mgrf_registration.similarity.gibbs.appearance import GREYS

_RANK = 3  # W[voxel, grey] is smooth in the grey, so a few products stand for all of its columns
_UNSHARED_LUNG = 0.3  # of the smaller lungs: counts against every shift, so that slivers cannot match


def _aligned_with(grid: Grid, other: Grid) -> Grid:
    """A grid with the steps of `grid` that covers `other`."""
    corners = grid.to_index(other.corners())
    low, high = corners.min(axis=0), corners.max(axis=0)
    return Grid(tuple((np.rint(high - low) + 1).astype(int).tolist()), grid.to_lps(low), grid.steps)


def _correlate(weights: Array, images: Array) -> tuple[Array, Array]:
    """The sum of weights[x] * images[x + shift] over x and channels, for every shift; and the index of zero shift."""
    reach = np.array(weights.shape[1:]) - 1
    shape, axes = [next_fast_len(int(n), real=True) for n in reach + images.shape[1:]], (1, 2, 3)
    spectrum = np.fft.rfftn(np.flip(weights, axes), shape, axes) * np.fft.rfftn(images, shape, axes)
    return np.fft.irfftn(spectrum.sum(axis=0), shape, (0, 1, 2)), reach


def best_translation(baseline: PyramidLevel, followup: PyramidLevel) -> Transform:
    """The whole-voxel shift with the highest anchored energy. What the follow-up did not scan scores nothing."""
    field, voxels = field_of(baseline), np.flatnonzero(baseline.lungs)
    table = anchored_table(learn_level(baseline, field), field, voxels)
    patterns = np.linalg.eigh(np.einsum("np,nq->pq", table, table))[1][:, -_RANK:].T
    weights = np.zeros((_RANK, baseline.image.size), np.float32)
    weights[:, voxels] = np.einsum("rq,nq->rn", patterns, table)

    grid = _aligned_with(baseline.grid, followup.grid)
    greys = resample(Volume(equalised(followup), followup.grid), grid).array
    scanned = resample(Volume(followup.scanned, followup.grid), grid, fill=0).array
    images = np.array([np.interp(greys, np.arange(GREYS), pattern) * scanned for pattern in patterns], np.float32)

    energies, reach = _correlate(weights.reshape(-1, *baseline.grid.shape), images)
    shift = np.array(np.unravel_index(energies.argmax(), energies.shape)) - reach
    return Transform.translation(grid.to_lps(shift) - baseline.grid.origin)


def best_overlap(baseline: PyramidLevel, followup: PyramidLevel) -> Transform:
    """The whole-voxel shift with the highest Dice of the lungs, counted only where both scans reach.

    Unlike the anchored energy it treats both scans alike, so it also places a scan that holds little lung.
    """
    grid = _aligned_with(baseline.grid, followup.grid)
    first = baseline.lung_share * baseline.scanned
    scanned, second = (
        resample(Volume(values, followup.grid), grid, fill=0).array
        for values in (followup.scanned, followup.lung_share * followup.scanned)
    )
    shared, reach = _correlate(first[None], second[None])
    sizes, _ = _correlate(np.stack([first**2, baseline.scanned]), np.stack([scanned, second**2]))
    dice = 2 * shared / (sizes + _UNSHARED_LUNG * min((first**2).sum(), (second**2).sum()))
    shift = np.array(np.unravel_index(dice.argmax(), dice.shape)) - reach
    return Transform.translation(grid.to_lps(shift) - baseline.grid.origin)
