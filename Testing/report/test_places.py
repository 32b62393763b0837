import numpy as np
import pytest

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.report.places import Lungs, Place, best_place

GRID = Grid.axial((80, 50, 80), (4, 4, 4), [-160, -100, -160])


def lungs(*centres_x, shift=0.0):
    """Ellipsoids 240 mm high, joined by an airway, with a windpipe that leans on the right one."""
    x, y, z = np.moveaxis(GRID.points(), -1, 0)
    mask = (np.hypot(y, z - 40) < 8) & (np.abs(x) < 60) & (len(centres_x) > 1)
    mask |= (np.hypot(x + 45, y) < 13) & (z > 0) & (len(centres_x) > 1)
    for centre in centres_x:
        mask |= ((x - centre) / 55) ** 2 + (y / 80) ** 2 + (z / 120) ** 2 < 1
    return Volume(mask, Grid(GRID.shape, GRID.origin + np.array([shift, 0, 0]), GRID.steps))


@pytest.mark.parametrize("shift", [0, 300])
@pytest.mark.parametrize(
    ("x", "z", "words"),
    [
        (-70, 50, "right upper zone"),
        (-70, 30, "right middle zone"),
        (70, -30, "left middle zone"),
        (125, -50, "left lower zone"),
    ],
)
def test_the_side_is_the_patients_and_the_zone_a_third_however_the_scan_is_stored(x, z, words, shift):
    mask = lungs(-70, 70, shift=shift)
    for stored in (mask, mask.crop((slice(None, None, -1),) * 3)):
        assert str(Lungs.of(stored).place_of(np.array([x + shift, 0, z]))) == words


def test_what_cannot_be_told_is_left_out():
    point = np.array([70.0, 0, 0])
    assert str(Lungs.of(lungs(70)).place_of(point)) == "side not determined"
    assert str(Lungs.of(lungs(-70, 70).crop((slice(0, 50), slice(None), slice(None)))).place_of(point)) == "left lung"
    assert Lungs.of(lungs(-70, 70)).place_of(np.array([4.0, 0, 0])) == Place()
    assert best_place([Place("left", "upper"), Place("left")]) == Place("left", "upper")
    assert best_place([Place("left", "upper"), Place("right", "upper")]) == Place()
