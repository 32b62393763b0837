"""Gibbs energies voxel by voxel: each scan's own, and one scan's among the other's neighbours."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.similarity.comparison import some_of
from mgrf_registration.similarity.gibbs.anchored import equalised, field_of, learn_level
from mgrf_registration.similarity.gibbs.appearance import GREYS, AppearanceModel, Fit, learn_model
from mgrf_registration.similarity.gibbs.cooccurrence import GreyField
from mgrf_registration.similarity.gibbs.energy import voxel_energies

_WIDE_RADIUS, _WIDE_LEARNING_VOXELS = 7, 20_000
_VOXELS_PER_CHUNK = 1 << 16
# Chosen on the real follow-ups of the benchmarks, as they are, misaligned and with planted nodules. Voxels are 2 mm.
_SHADING_SIGMA_VOXELS = _WINDOW_SIGMA_VOXELS = 4
_ENERGY_FLOOR = 0.03  # where there is only noise, nothing disagrees
_BREATHING_SIGMA_VOXELS, _MOST_BREATHING_HU = 8, 150
_NODULE_SIGMA_VOXELS, _UNLIKE_HU = 0.8, 300


def own_energies(model: AppearanceModel, level: PyramidLevel) -> Array:
    """The first paper's map: each lung voxel's mean potential with its neighbours."""
    field = field_of(level)
    return _energies(model, level.lungs, field, field)


def wide_energies(level: PyramidLevel, split: Fit) -> Array:
    """The same, on the neighbours that `split` picks from a wide window, as in the paper's Figure 4."""
    field = GreyField(equalised(level), level.lungs, GREYS, _WIDE_RADIUS)
    voxels = some_of(np.flatnonzero(level.lungs), _WIDE_LEARNING_VOXELS)
    return _energies(learn_model(field, voxels, _WIDE_RADIUS, level.grid.steps, split), level.lungs, field, field)


def anchored_agreement(baseline: PyramidLevel, warped: PyramidLevel) -> Array:
    """From 0 to 1, for two levels with the same grid and lungs: low where either texture or density differs."""
    return np.clip(np.minimum(_anchored_share(baseline, warped), _likeness(baseline, warped)), 0, 1)


def _anchored_share(baseline: PyramidLevel, warped: PyramidLevel) -> Array:
    """The anchored energy as a share of the scans' own, since vessels have far more than the air between them."""
    baseline, warped = parallel_map(_without_shading, (baseline, warped))
    first, second = field_of(baseline), field_of(warped)
    model = learn_level(baseline, first)
    anchored, *own = (
        _energies(model, baseline.lungs, *fields) for fields in ((second, first), (first, first), (second, second))
    )
    anchored, both = smooth(np.stack([anchored, (own[0] + own[1]) / 2]), _WINDOW_SIGMA_VOXELS)
    return (anchored + _ENERGY_FLOOR) / (np.abs(both) + _ENERGY_FLOOR)


def _without_shading(level: PyramidLevel) -> PyramidLevel:
    """Equalising magnifies the few HU that gravity and the scanner add broadly, which would then outweigh vessels."""
    greys = equalised(level)
    return replace(level, image=greys - _local_mean(greys, level.lungs, _SHADING_SIGMA_VOXELS))


def _likeness(baseline: PyramidLevel, warped: PyramidLevel) -> Array:
    """1 where each density is found within a voxel in the other scan. It shows what is too small for the energy."""
    lungs, difference = baseline.lungs, warped.image - baseline.image
    typical = np.median(difference[lungs])
    usual = np.clip(difference, typical - _MOST_BREATHING_HU, typical + _MOST_BREATHING_HU)
    first, second = baseline.image, warped.image - _local_mean(usual, lungs, _BREATHING_SIGMA_VOXELS)
    lost, gained = (np.maximum(0, a - ndimage.maximum_filter(b, 3)) for a, b in ((first, second), (second, first)))
    return 1 - np.abs(smooth((gained - lost) * lungs, _NODULE_SIGMA_VOXELS)) / _UNLIKE_HU


def _local_mean(values: Array, where: Array, sigma: float) -> Array:
    return smooth(values * where, sigma) / (smooth(where, sigma) + 1e-6)


def _energies(model: AppearanceModel, lungs: Array, centres: GreyField, neighbours: GreyField) -> Array:
    """Of each lung voxel's grey in `centres` among its neighbours in `neighbours`, per neighbour."""
    voxels, energies = np.flatnonzero(lungs), np.zeros(lungs.shape, np.float32)

    def fill(part: slice) -> None:
        greys = centres.at(centres.sites(voxels[part]))
        energies.reshape(-1)[voxels[part]] = voxel_energies(model, neighbours, voxels[part], greys)

    parallel_map(fill, chunks(len(voxels), _VOXELS_PER_CHUNK))
    return energies / (2 * len(model.potentials))
