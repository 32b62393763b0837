"""Gibbs energies of single voxels."""

from collections.abc import Iterator

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.similarity.gibbs.appearance import AppearanceModel
from mgrf_registration.similarity.gibbs.cooccurrence import GreyField


def _cliques(model: AppearanceModel) -> Iterator[tuple[Array, Array]]:
    """Each neighbour and its opposite, with the potential [grey there, grey here]: zero outside the lung."""
    for offset, potential in zip(model.neighbours, model.potentials, strict=True):
        yield offset, np.pad(potential.T, [(0, 1), (0, 0)])
        yield -offset, np.pad(potential, [(0, 1), (0, 0)])


def conditional_energies(model: AppearanceModel, field: GreyField, voxels: Array) -> Array:
    """W[voxel, grey]: the energy that each voxel would have at each grey, given its neighbours in `field`."""
    sites = field.sites(voxels)
    table = np.zeros((len(voxels), field.greys), np.float32)
    for offset, potential in _cliques(model):
        table += potential.take(field.at(sites, offset), axis=0)
    return table


def voxel_energies(model: AppearanceModel, field: GreyField, voxels: Array, greys: Array) -> Array:
    """The energy of `voxels` at discrete `greys` of their own, given their neighbours in `field`."""
    sites = field.sites(voxels)
    energies = np.zeros(len(voxels), np.float32)
    for offset, potential in _cliques(model):
        energies += potential.take(field.at(sites, offset).astype(np.intp) * field.greys + greys)
    return energies
