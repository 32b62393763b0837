from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.changes.isolation import isolation
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.pair.difference.extremes import peaks, standing_out
from mgrf_registration.pair.difference.matched import match_pair
from mgrf_registration.pair.difference.sharpness import blurred, equally_sharp
from mgrf_registration.pair.difference.spots import find_spots


@pytest.fixture
def texture():
    return 1000 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(40, 40, 40)), 1).astype(np.float32)


def test_a_blur_has_exactly_the_variance_asked_for():
    point = np.zeros((21, 21, 21), np.float32)
    point[10, 10, 10] = 1
    spread, squares = blurred(point, np.array([0.05, 0, 2])), np.square(np.indices(point.shape) - 10)
    assert (spread * squares).sum(axis=(1, 2, 3)) == pytest.approx([0.05, 0, 2], abs=0.01)


def test_each_axis_is_matched_alone(texture):
    thick, soft = blurred(texture, np.array([1.2, 0, 0])), blurred(texture, np.array([0, 0.4, 0.4]))
    first, second, excess = equally_sharp(thick, soft, np.ones(texture.shape, bool))
    assert excess == pytest.approx([-1.2, 0.4, 0.4], abs=0.06)
    assert np.std(first - second) < 0.05 * np.std(thick - soft)


def test_misalignment_and_a_deeper_breath_are_not_taken_for_blur(texture):
    moved = 0.8 * np.roll(texture, 1, axis=0) - 50
    assert equally_sharp(texture, moved, np.ones(texture.shape, bool))[2] == pytest.approx([0, 0, 0], abs=0.1)


def test_peaks_are_those_of_a_maximum_filter(texture):
    expected = np.argwhere((texture == ndimage.maximum_filter(texture, 3)) & (texture > 0))
    assert np.array_equal(peaks(texture, texture > 0), expected)


def test_a_nodule_on_a_slanting_wall_stands_out_and_the_wall_does_not():
    k, j, i = np.indices((40, 40, 40)) - 20
    wall, nodule = k + j / 2 > 1.5, k * k + j * j + i * i < 6
    assert not standing_out(np.where(wall, 30, -850))[5:-5, 5:-5, 5:-5].any()
    assert standing_out(np.where(wall | nodule, 30, -850))[19, 20, 20] == 750


def test_thicker_slices_and_denser_lung_are_no_change(phantom):
    chest = prepare_chest(phantom.baseline, None, "baseline")
    thick = blurred(chest.image.array, np.array([0.7, 0.1, 0.1]))
    other = replace(chest, image=chest.image.with_array(np.minimum(thick + 0.1 * (30 - thick), 100)))
    pair = match_pair(chest, other, Transform.identity())
    assert np.percentile(np.abs(pair.followup - pair.baseline)[pair.lungs], 95) < 15
    assert not [spot for spot in find_spots(pair) if spot.evidence > -1]


def test_a_ball_is_isolated_even_on_a_wall_and_a_vessel_is_not():
    grid = Grid.axial((41, 41, 41), (1, 1, 1), np.full(3, -20))
    x, y, z = np.moveaxis(grid.points(), -1, 0)
    ball, tube = x * x + y * y + z * z < 16, (x - y) ** 2 / 2 + z * z < 16
    found = [
        isolation(CtScan.of(Scan(Volume(np.where(dense, 30, -850), grid))), np.zeros(3), 268)
        for dense in (ball, ball | (z > 3), tube)
    ]
    assert found == pytest.approx([1, 1, 0], abs=0.15)
