"""Nodules of known volume in a simulated piece of lung, whose chest wall is at L > 30 mm."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mgrf_registration import InputError, measure_nodule
from mgrf_registration.formats.itk import volume_from_image
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.outline.masks import mask_mm3
from mgrf_registration.phantom.lesions import add_nodule
from mgrf_registration.phantom.tubes import Tubes, draw_tubes

CENTRE = np.array([-8.3, 0.4, 0.9])
ROUND = (1, 1, 1)


def ball_mm3(diameter):
    return np.pi / 6 * diameter**3


def lung(slice_mm=1.25):
    grid = Grid.axial((round(80 / slice_mm), 100, 120), (slice_mm, 0.8, 0.8), [-50, -40, -40])
    left = grid.points()[..., 0]
    return Volume((-860 + 900 * np.clip((left - 30) / 1.2 + 0.5, 0, 1)).astype(np.float32), grid)


def add_vessel(scan, through, radius):
    draw_tubes(scan, Tubes.along(through + np.outer([-45, 45], [0.3, 0.8, 0.52]), radius), 40)


def scanned(scan):
    noise = np.random.default_rng(0).normal(0, 25, scan.array.shape)
    return scan.with_array((scan.array + noise).astype(np.int16))


def measured(scan, click):
    return measure_nodule(scanned(scan), click)


@pytest.mark.parametrize(("diameter", "slice_mm"), [(4, 1), (5, 2.5), (8, 5), (14, 1.25), (36, 2.5)])
def test_volume_is_right_whatever_the_size_and_the_slices(diameter, slice_mm):
    scan = lung(slice_mm)
    add_nodule(scan, CENTRE, ball_mm3(diameter))
    figures = measured(scan, CENTRE)
    assert figures.volume_mm3 == pytest.approx(ball_mm3(diameter), rel=0.1)
    assert mask_mm3(volume_from_image(figures.outline)) == pytest.approx(figures.volume_mm3)
    assert (figures.texture, figures.solid_mm) == ("solid", figures.mean_mm)


def test_it_does_not_matter_where_in_the_nodule_the_click_falls():
    scan = lung()
    add_nodule(scan, CENTRE, ball_mm3(12), proportions=ROUND)
    for offset in ([6, 0, 0], [0, -4, 4], [-3, 3, -4]):
        found = measured(scan, CENTRE + offset)
        assert found.volume_mm3 == pytest.approx(measured(scan, CENTRE).volume_mm3, rel=0.02)
        assert found.centre == pytest.approx(CENTRE, abs=0.2)


@pytest.mark.parametrize("beside_mm", [0, 5])
def test_a_vessel_is_cut_off(beside_mm):
    scan = lung()
    add_vessel(scan, CENTRE + np.array([beside_mm, 0, 0]), 1.6)
    add_nodule(scan, CENTRE, ball_mm3(10))
    assert measured(scan, CENTRE).volume_mm3 == pytest.approx(ball_mm3(10), rel=0.12)


def test_the_chest_wall_is_cut_off():
    scan, on_wall = lung(), np.array([30, 0.4, 0.9])
    add_nodule(scan, on_wall, ball_mm3(14), proportions=ROUND)
    assert measured(scan, on_wall - [3, 0, 0]).volume_mm3 == pytest.approx(ball_mm3(14) / 2, rel=0.12)


@pytest.mark.parametrize("hu", [-550, -730])
def test_ground_glass_is_outlined_even_from_a_click_on_the_vessel_inside(hu):
    scan = lung()
    add_vessel(scan, CENTRE, 0.8)
    add_nodule(scan, CENTRE, ball_mm3(16), hu=hu)
    figures = measured(scan, CENTRE)
    assert figures.volume_mm3 == pytest.approx(ball_mm3(16), rel=0.15)
    assert (figures.texture, figures.solid_mm) == ("ground-glass", 0)


def test_a_part_solid_nodule_is_measured_whole_and_has_its_solid_part_outlined():
    scan = lung()
    add_nodule(scan, CENTRE, ball_mm3(18), hu=-620)
    add_nodule(scan, CENTRE, ball_mm3(8))
    figures = measured(scan, CENTRE)
    assert figures.volume_mm3 == pytest.approx(ball_mm3(18), rel=0.2)
    assert figures.texture == "part-solid"
    assert figures.solid_mm == pytest.approx(8.5, abs=0.7)
    assert mask_mm3(volume_from_image(figures.solid_outline)) == pytest.approx(ball_mm3(8), rel=0.15)


def test_a_cavity_is_part_of_its_nodule_even_from_a_click_in_its_air():
    scan = lung()
    add_nodule(scan, CENTRE, ball_mm3(18), proportions=ROUND)
    scan.array[np.linalg.norm(scan.grid.points() - CENTRE, axis=-1) < 6] = -950
    assert measured(scan, CENTRE).volume_mm3 == pytest.approx(ball_mm3(18), rel=0.1)


def test_calcium_does_not_inflate_the_volume():
    scan = lung()
    add_nodule(scan, CENTRE, ball_mm3(12))
    add_nodule(scan, CENTRE, ball_mm3(5), hu=900)
    assert measured(scan, CENTRE).volume_mm3 == pytest.approx(ball_mm3(12), rel=0.06)


@pytest.mark.parametrize("click", [CENTRE, [-25, 10, -10], [29, 0, 0], [40, 0, 0], [500, 0, 0]])
def test_a_vessel_lung_the_wall_and_the_outside_are_no_nodules(click):
    scan = lung()
    add_vessel(scan, CENTRE, 2.5)
    assert measured(scan, np.array(click, float)) is None


def test_how_the_scan_is_stored_does_not_matter():
    scan, turn = lung(2.5), Rotation.from_euler("xz", [10, 180], degrees=True).as_matrix()
    add_nodule(scan, CENTRE, ball_mm3(9))
    grid = Grid(scan.grid.shape[::-1], turn @ scan.grid.origin, scan.grid.steps[::-1] @ turn.T)
    stored = Volume(scan.array.T + 1024, grid)
    stored.array[0] = np.nan
    figures, clean = measure_nodule(stored, turn @ CENTRE), measured(scan, CENTRE)
    assert (figures.volume_mm3, figures.long_mm) == pytest.approx((clean.volume_mm3, clean.long_mm), rel=0.03)
    assert figures.mean_hu == pytest.approx(clean.mean_hu, abs=15)


@pytest.mark.parametrize(
    ("axes", "plane"), [((20, 16, 10), "axial"), ((16, 10, 20), "coronal"), ((10, 16, 20), "sagittal")]
)
def test_diameters_are_in_the_plane_that_shows_the_true_size(axes, plane):
    scan = lung()
    add_nodule(scan, CENTRE, np.pi / 6 * np.prod(axes), proportions=axes)
    figures = measured(scan, CENTRE)
    assert figures.plane == plane
    assert (figures.long_mm, figures.short_mm, figures.mean_mm) == pytest.approx((20, 16, 18), rel=0.05)


@pytest.mark.parametrize("padding", [-3024, -1024, -1000, np.nan])
def test_a_nodule_that_padding_cuts_is_marked(padding):
    scan = lung()
    add_nodule(scan, CENTRE, ball_mm3(14))
    assert not measured(scan, CENTRE).cut_off
    cut = scan.with_array(scanned(scan).array.astype(np.float32))
    cut.array[scan.grid.points()[..., 0] < CENTRE[0] - 2] = padding
    assert measure_nodule(cut, CENTRE + np.array([2, 0, 0])).cut_off


def test_a_crop_with_no_soft_tissue_is_still_ct():
    scan = lung()
    add_nodule(scan, CENTRE, ball_mm3(6))
    crop = scan.crop(scan.grid.box_around(CENTRE, 14))
    assert measured(crop, CENTRE).volume_mm3 == pytest.approx(ball_mm3(6), rel=0.1)


def test_a_nodule_that_the_scan_cuts_is_marked():
    scan, at_edge = lung(), np.array([-8, 0, -39.0])
    add_nodule(scan, at_edge, ball_mm3(14))
    assert measured(scan, at_edge + np.array([0, 0, 2])).cut_off


def test_a_scan_that_is_not_ct_is_refused():
    scan = lung()
    with pytest.raises(InputError, match="only on CT"):
        measure_nodule(scan.with_array((scan.array + 1000) / 8), CENTRE)
