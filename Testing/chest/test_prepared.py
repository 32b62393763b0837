"""What one scan alone shows as lung and as scanned, on the simulated phantom."""

import numpy as np
import pytest

from benchmarks.hardships import denser, lung_part, noisier
from mgrf_registration.chest.masses import with_pleural_masses
from mgrf_registration.chest.prepared import noise_ceiling, prepare_chest
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume


@pytest.fixture(scope="module")
def chest(phantom):
    return prepare_chest(phantom.baseline, None, "baseline")


@pytest.mark.parametrize("part", ["all", "one lung", "lower lobe"])
def test_ground_glass_is_lung(phantom, chest, part):
    hazy = prepare_chest(denser(phantom.baseline, lung_part(chest.lungs, part), 0.65), None, "baseline")
    assert hazy.lung_ml == pytest.approx(chest.lung_ml, rel=0.15)  # its blurred edge counts too


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, -3024])
def test_a_hole_without_measurements_is_neither_scanned_nor_tissue(phantom, value):
    centre = phantom.baseline_points[0]
    hole = np.linalg.norm(phantom.baseline.grid.points() - centre, axis=-1) < 20
    chest = prepare_chest(phantom.baseline.with_array(np.where(hole, value, 1.0 * phantom.baseline.array)), None, "")
    far = np.linalg.norm(phantom.baseline_points - centre, axis=1) > 40
    assert sample(chest.scanned, centre) == 0
    assert sample(chest.scanned, phantom.baseline_points[far]).min() == 1
    assert sample(chest.image, centre) < -1000


def test_a_gap_of_blank_slices_is_not_scanned(phantom):
    values, middle = phantom.baseline.array.copy(), np.array(phantom.baseline.grid.shape) // 2
    values[middle[0] - 4 : middle[0] + 5] = 0
    scanned = prepare_chest(phantom.baseline.with_array(values), None, "baseline").scanned
    assert sample(scanned, phantom.baseline.grid.to_lps([middle, middle + np.array([8, 0, 0])])).tolist() == [0, 1]


def test_only_heavy_noise_lowers_the_ceiling(phantom, chest):
    noisy = prepare_chest(noisier(phantom.baseline, 150, 0), None, "baseline")
    assert noise_ceiling(noisy, noisy) < 0.6 < 0.95 < noise_ceiling(chest, chest)


def test_a_mass_on_the_pleura_is_filled_in_and_the_mediastinum_is_not():
    grid = Grid.axial((60, 50, 90), (3, 3, 3), np.zeros(3))
    lungs, mass = np.zeros(grid.shape, bool), np.array([30.0, 75, 90])
    lungs[5:55, 5:45, 5:40] = lungs[5:55, 5:45, 50:85] = True
    filled = with_pleural_masses(Volume(lungs & (np.linalg.norm(grid.points() - mass, axis=-1) > 22), grid))
    assert sample(filled, mass) == 1
    assert not (filled.array & ~lungs).any()
