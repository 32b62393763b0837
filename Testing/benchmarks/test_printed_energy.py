from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.papers.rivals.printed_energy import lung_only_gibbs
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.similarity.gibbs.published import published_gibbs


def test_it_is_the_printed_energy_on_lung_and_nothing_on_background():
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(20, 20, 20)), 1.5).astype(np.float32)
    lungs = np.pad(np.ones((12, 12, 12), bool), 4)
    level = PyramidLevel(image, lungs, np.ones_like(lungs), Grid.axial(image.shape, (4, 4, 4), np.zeros(3)))

    def energy(measure, followup):
        comparison = measure(level, followup, np.flatnonzero(lungs))
        return comparison.score(comparison.followup.take(comparison.voxels))[0]

    assert energy(lung_only_gibbs, level) == pytest.approx(energy(published_gibbs, level))
    assert energy(lung_only_gibbs, level) > 0
    assert energy(lung_only_gibbs, replace(level, lung_share=~lungs)) == pytest.approx(0, abs=1e-6)
