import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from benchmarks.papers.rivals.sift import consensus_affine, find_features, match
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume

GRID = Grid.axial((48, 52, 56), (2, 2, 2), np.array([-55, -51, -47]))
TRUTH = Transform(1.04 * Rotation.from_rotvec([0.05, -0.08, 0.1]).as_matrix(), np.array([5.0, -7.0, 3.0]))


def level_of(image):
    everywhere = np.ones(GRID.shape, bool)
    return PyramidLevel(image.astype(np.float32), everywhere, everywhere, GRID)


def test_a_blob_is_found_between_voxels():
    centre = np.array([3.6, -8.3, 10.5])
    blob = np.exp(-np.square(GRID.points() - centre).sum(axis=-1) / (2 * 4.5**2))
    assert np.linalg.norm(find_features(level_of(blob)).points - centre, axis=1).min() < 0.2


def test_a_known_affine_is_found_from_texture():
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=GRID.shape), 1.5)
    baseline = resample(Volume(texture, GRID), GRID, TRUTH, fill=0).array
    found = consensus_affine(*match(find_features(level_of(baseline)), find_features(level_of(texture))))
    assert np.linalg.norm(found(GRID.corners()) - TRUTH(GRID.corners()), axis=1).max() < 1


def test_wrong_matches_are_outvoted():
    random = np.random.default_rng(0)
    points = random.uniform(-100, 100, (60, 3))
    partners = np.vstack([TRUTH(points[:25]), random.uniform(-100, 100, (35, 3))])
    np.testing.assert_allclose(consensus_affine(points, partners)(points), TRUTH(points), atol=1e-6)


def test_too_few_matches_are_refused():
    with pytest.raises(ValueError, match="there are 3"):
        consensus_affine(np.eye(3), np.eye(3))
