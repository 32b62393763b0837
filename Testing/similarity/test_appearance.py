from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from mgrf_registration.similarity.gibbs.anchored import table_score
from mgrf_registration.similarity.gibbs.appearance import learn_model, potentials_and_energies
from mgrf_registration.similarity.gibbs.cooccurrence import GreyField, candidate_offsets
from mgrf_registration.similarity.gibbs.energy import conditional_energies, voxel_energies
from mgrf_registration.similarity.gibbs.equalisation import equalise
from mgrf_registration.similarity.gibbs.published import published_score
from references import textured_level

Q = 4


@pytest.fixture(scope="module")
def toy():
    image = textured_level().image[:7, :8, :9]
    lungs = np.random.default_rng(0).random(image.shape) > 0.2
    levels = np.rint(equalise(image, image[lungs], Q)).astype(int)
    field, voxels = GreyField(levels, lungs, Q, 2), np.flatnonzero(lungs)
    return levels, lungs, field, voxels, learn_model(field, voxels, 2, np.eye(3))


def cliques(lungs, offset):
    for here in map(tuple, np.argwhere(lungs)):
        there = tuple(np.add(here, offset))
        if all(0 <= x < n for x, n in zip(there, lungs.shape, strict=True)) and lungs[there]:
            yield here, there


def test_equalised_levels_are_equally_common_whatever_the_monotone_map():
    values = np.random.default_rng(0).normal(size=50_000)
    levels = np.rint(equalise(values, values, 8)).astype(int)
    np.testing.assert_allclose(np.bincount(levels) / len(values), 1 / 8, atol=0.003)
    curved = 300 * np.exp(values / 3) - 1000
    assert (np.rint(equalise(curved, curved, 8)) == levels).mean() > 0.99


def test_candidates_hold_each_offset_or_its_opposite_once():
    offsets = [tuple(sign * offset) for offset in candidate_offsets(2) for sign in (1, -1)]
    assert sorted([*offsets, (0, 0, 0)]) == list(product(range(-2, 3), repeat=3))


def test_potentials_and_energies_equal_brute_force(toy):
    levels, lungs, _, _, model = toy
    potentials = []
    for offset, energy in zip(model.candidates, model.energies, strict=True):
        counts = np.zeros((Q, Q))
        for here, there in cliques(lungs, offset):
            counts[levels[here], levels[there]] += 1
        frequencies, size = counts / counts.sum(), counts.sum() / lungs.sum()
        potentials.append(Q**2 * size * (frequencies - np.outer(frequencies.sum(1), frequencies.sum(0))))
        assert energy == pytest.approx(size * (potentials[-1] * frequencies).sum())
    np.testing.assert_allclose(model.potentials, np.array(potentials)[model.energies >= model.fit.threshold], atol=1e-6)


def test_with_exact_equalisation_the_potential_is_the_papers():
    counts = np.array([[[30, 10], [10, 30]]])
    np.testing.assert_allclose(potentials_and_energies(counts, 100)[0], 2**2 * 0.8 * (counts / 80 - 1 / 2**2))


def test_voxel_anchored_and_published_energies_equal_brute_force(toy):
    levels, lungs, field, voxels, model = toy
    other = np.random.default_rng(1).integers(0, Q, levels.shape)
    anchored, published = np.zeros(levels.shape), 0
    for offset, potential in zip(model.neighbours, model.potentials, strict=True):
        for here, there in cliques(lungs, offset):
            anchored[here] += potential[other[here], levels[there]]
            anchored[there] += potential[levels[here], other[there]]
            published += potential[other[here], other[there]] / len(voxels)
    np.testing.assert_allclose(voxel_energies(model, field, voxels, other[lungs]), anchored[lungs], atol=1e-4)
    anchored_score = table_score(conditional_energies(model, field, voxels))
    assert anchored_score(other[lungs].astype(float))[0] == pytest.approx(anchored[lungs].mean(), abs=1e-5)
    needed, score = published_score(model, lungs, voxels)
    assert score(other.take(needed).astype(float))[0] == pytest.approx(published, abs=1e-5)
    # When the scans coincide, each clique is counted from both ends.
    twice = 2 * score(levels.take(needed).astype(float))[0]
    assert anchored_score(levels[lungs].astype(float))[0] == pytest.approx(twice, rel=1e-4)


def test_the_neighbours_follow_the_grain_of_the_texture():
    image = ndimage.gaussian_filter1d(np.random.default_rng(0).normal(size=(30, 30, 30)), 6, axis=1)
    lungs = np.ones(image.shape, bool)
    model = learn_model(GreyField(equalise(image, image, 8), lungs, 8, 3), np.flatnonzero(lungs), 3, np.eye(3))
    assert model.neighbours.tolist() == [[0, 1, 0], [0, 2, 0], [0, 3, 0]]
