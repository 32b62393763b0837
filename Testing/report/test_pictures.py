import numpy as np

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.report.pictures import Windowed, checkerboard_at, plane_points

GRID = Grid.axial((41, 41, 41), (4, 4, 4), [-80, -80, -80])


def test_planes_show_the_patients_left_on_the_right_and_the_head_on_top():
    left, back, up = (Windowed(Volume(GRID.points()[..., axis], GRID), -80, 80) for axis in range(3))
    for plane, brighter_right, down, sign in (
        ("Axial", left, back, 1),
        ("Coronal", left, up, -1),
        ("Sagittal", back, up, -1),
    ):
        points = plane_points(plane, np.zeros(3), 100, 8)
        assert (np.diff(brighter_right.grey(points)[0, :, 0]) > 0).all()
        assert (sign * np.diff(down.grey(points)[:, 0, 0]) > 0).all()


def test_every_other_tile_shows_the_followup_through_the_transform():
    black = Windowed(Volume(np.zeros(GRID.shape), GRID), 0, 1)
    far_white = Windowed(Volume(np.ones(GRID.shape), Grid(GRID.shape, GRID.origin + 500, GRID.steps)), 0, 1)
    points = plane_points("Axial", np.zeros(3), 64, 64)
    aligned = np.asarray(checkerboard_at(black, far_white, Transform.translation(np.full(3, 500)), points))
    assert aligned[16::32, 16::32, 1].tolist() == [[0, 255], [255, 0]]
    assert not np.asarray(checkerboard_at(black, far_white, Transform.identity(), points)).any()
