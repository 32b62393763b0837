import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.calipers import calipers_of

GRID = Grid.axial((41, 41, 41), (0.7, 0.7, 0.7), [-14, -14, -14])


def ellipsoid(axes, degrees=0):
    turned = GRID.points() @ Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    return Volume(np.clip(0.5 + 6 * (1 - np.linalg.norm(2 * turned / axes, axis=-1)), 0, 1), GRID)


@given(st.floats(0, 180), st.floats(8, 20))
def test_an_ellipsoid_gives_its_axes_at_any_angle(degrees, short):
    found = calipers_of(ellipsoid((20, short, 6), degrees))
    assert found.plane == "axial"
    assert (found.long_mm, found.short_mm) == pytest.approx((20, short), abs=0.5)
    long, across = np.diff(found.lines, axis=1)[:, 0]
    assert (np.linalg.norm(long), np.linalg.norm(across), long @ across) == pytest.approx(
        (found.long_mm, found.short_mm, 0), abs=1e-6
    )


def test_the_long_diameter_of_a_mask_is_its_longest_chord():
    mask = (ellipsoid((22, 9, 5), 30).array > 0.5) | (ellipsoid((15, 6, 5), 100).array > 0.5)
    longest = max(pdist(np.argwhere(plane)).max() for plane in mask if plane.sum() > 1) * 0.7
    assert longest <= calipers_of(Volume(mask, GRID)).long_mm <= longest + 0.7


def test_the_short_diameter_does_not_jump_when_another_line_becomes_the_longest():
    def cross(arm_mm):
        return calipers_of(Volume(np.maximum(ellipsoid((20, 5, 5)).array, ellipsoid((arm_mm, 12, 5), 40).array), GRID))

    assert cross(19.9).short_mm == pytest.approx(cross(20.1).short_mm, abs=0.4)
