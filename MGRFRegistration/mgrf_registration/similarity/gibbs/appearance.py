"""The appearance model: characteristic neighbours and their potentials, learned from the baseline."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.similarity.gibbs.cooccurrence import GreyField, candidate_offsets
from mgrf_registration.similarity.gibbs.lcdg import Mixture, fit_lcdg

GREYS = 16  # the paper's Q: equalised grey values; 16 to 32 aligned equally well
_LEAST_NEIGHBOURS = 3

# Splits the candidates' energies into a low and a high class.
Fit = Callable[[Array], Mixture]


@dataclass(frozen=True, eq=False)
class AppearanceModel:
    steps: Array  # as Grid.steps, of the isotropic grid that the model was learned on
    candidates: Array  # [n, 3] voxel offsets; each stands for itself and its opposite
    energies: Array  # [n] the relative energy of each candidate
    fit: Mixture  # of `energies`; its threshold picks the neighbours
    potentials: Array  # [neighbours, grey at the voxel, grey at the offset]

    @property
    def neighbours(self) -> Array:
        return self.candidates[self.energies >= self.fit.threshold]

    @property
    def neighbours_lps_mm(self) -> Array:
        return self.neighbours @ self.steps


def potentials_and_energies(counts: Array, site_count: int) -> tuple[Array, Array]:
    """The paper's V = lambda rho (F - F0) and E = rho V.F of each offset, from its co-occurrence `counts`.

    lambda is Q^2. F0 is the product of the marginals: the paper's 1/Q^2, but right when values tie too.
    """
    cliques = counts.sum(axis=(1, 2), keepdims=True)
    frequencies, relative_size = counts / np.maximum(cliques, 1), cliques / site_count
    independent = frequencies.sum(axis=2, keepdims=True) * frequencies.sum(axis=1, keepdims=True)
    potentials = counts.shape[1] ** 2 * relative_size * (frequencies - independent)
    return potentials, (relative_size * potentials * frequencies).sum(axis=(1, 2))


def learn_model(field: GreyField, voxels: Array, radius: int, steps: Array, split: Fit = fit_lcdg) -> AppearanceModel:
    """Learn from the cliques that start at the flat indices `voxels`, among all offsets up to `radius` voxels."""
    candidates = candidate_offsets(radius)
    potentials, energies = potentials_and_energies(field.cooccurrences(field.sites(voxels), candidates), len(voxels))
    fit = split(energies)
    # With fewer, the neighbourhood could not reach in all three directions.
    threshold = min(fit.threshold, float(np.sort(energies)[-_LEAST_NEIGHBOURS]))
    fit = Mixture(fit.weights, fit.means, fit.sigmas, fit.is_high, threshold)
    return AppearanceModel(steps, candidates, energies, fit, potentials[energies >= threshold].astype(np.float32))
