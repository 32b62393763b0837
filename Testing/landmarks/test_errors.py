import numpy as np
import pytest

from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.landmarks.errors import guide_points, measure_errors
from mgrf_registration.landmarks.landmark import LandmarkPair

GRID = Grid.axial((40, 100, 100), (2.5, 1, 1), np.zeros(3))
KNOTS = Grid.axial((20, 20, 20), (10, 10, 10), np.full(3, -50.0))
# The affine moves 3 mm along L, and the spline 4 mm more along P.
TRANSFORM = Transform(
    np.eye(3), np.array([3.0, 0, 0]), Spline(KNOTS, np.ones((3, *KNOTS.shape)) * np.reshape([0, 4, 0], (3, 1, 1, 1)))
)


def test_errors_and_statistics_of_each_stage():
    pairs = [LandmarkPair(str(n), (10, 10, 10), (13, 14, 10 + n)) for n in range(5)]
    errors = measure_errors(pairs, TRANSFORM, GRID, GRID)
    assert [errors.errors_mm[stage][0] for stage in ("before", "affine", "deformable")] == pytest.approx([5, 4, 0])
    expected = {"count": 5, "mean": 2, "sd": 2.5**0.5, "median": 2, "p95": 3.8, "maximum": 4, "within_tolerance": 3}
    assert vars(errors.statistics("deformable")) == pytest.approx(expected)


def test_only_complete_unmarked_pairs_inside_both_scans_count():
    here, there, far = (10, 10, 10), (20, 20, 20), (10, 10, 500)
    pairs = {
        "": LandmarkPair("", here, (13, 14, 11)),
        "no baseline point": LandmarkPair("", None, there, guide=True),
        "no follow-up point": LandmarkPair("", here, None),
        "outside the baseline scan": LandmarkPair("", far, there),
        "outside the follow-up scan": LandmarkPair("", here, far),
        "placed by the registration": LandmarkPair("", here, there, by_registration=True),
        "guide": LandmarkPair("", here, there, guide=True),
    }
    unmarked_guide = LandmarkPair("", there, here)
    errors = measure_errors([*pairs.values(), unmarked_guide], TRANSFORM, GRID, GRID, used_guides=np.array([there]))
    assert [flag or "" for flag in errors.flags] == [*pairs, "guide"]
    assert errors.counted("deformable") == pytest.approx([1])
    assert np.array_equal(guide_points(list(pairs.values())), [[here], [there]])


def test_stages_that_were_not_run_have_no_figures():
    pairs = [LandmarkPair("a", (10, 10, 10), (13, 14, 10))]
    assert list(measure_errors(pairs, None, GRID, GRID).statistics_by_stage()) == ["before"]
    assert list(measure_errors(pairs, TRANSFORM.affine, GRID, GRID).statistics_by_stage()) == ["before", "affine"]
    assert measure_errors([], TRANSFORM, GRID, GRID).statistics_by_stage() == {}
