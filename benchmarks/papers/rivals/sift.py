"""An affine from 3D SIFT: extrema of a difference of Gaussians, gradient histograms, a ratio test and RANSAC.

Descriptors keep the patient's axes. Two scans of a lying patient share them, so estimating an orientation for each
keypoint could only add mistakes.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.interpolation import interpolate
from mgrf_registration.geometry.separable import apply_per_axis, smooth
from mgrf_registration.geometry.transform import Transform

_FIRST_SIGMA_VOXELS = 1.0
_SCALES_PER_OCTAVE = 3
_OCTAVES = 2
_KEYPOINTS_PER_SCALE = 400
_EDGE_RATIO = 10.0  # of the largest curvature to the least
_CELLS = 4  # along each axis of a descriptor
_SAMPLES_PER_CELL = 3
_CELL_SIGMAS = 3.0
_LARGEST_ENTRY = 0.08
_NEAREST_RATIO = 0.8
_TRIALS = 2000
_INLIER_MM = 10.0  # wide, because breathing leaves right matches several millimetres from any affine
_GOLDEN = (1 + 5**0.5) / 2
_ICOSAHEDRON = np.array(
    [np.roll([0, a, b * _GOLDEN], turn) for a, b, turn in product((1, -1), (1, -1), range(3))], np.float32
) / np.float32(np.hypot(1, _GOLDEN))


@dataclass(frozen=True, eq=False)
class Features:
    points: Array  # LPS
    descriptors: Array  # of unit length


def find_features(level: PyramidLevel) -> Features:
    points, descriptors = [], []
    for octave in range(_OCTAVES):
        box = (slice(None, None, 2**octave),) * 3
        sigmas = _FIRST_SIGMA_VOXELS * 2 ** (np.arange(-1, _SCALES_PER_OCTAVE + 2) / _SCALES_PER_OCTAVE)
        blurred = np.array([smooth(level.image, sigma * 2**octave)[box] for sigma in sigmas])
        differences = np.diff(blurred, axis=0)
        for scale in range(1, _SCALES_PER_OCTAVE + 1):
            indices = _extrema(differences[scale - 1 : scale + 2], level.lungs[box])
            points.append(level.grid.crop(box).to_lps(indices))
            descriptors.append(_describe(blurred[scale], indices, sigmas[scale]))
    return Features(np.vstack(points), np.vstack(descriptors))


def _extrema(differences: Array, lungs: Array) -> Array:
    """The strongest extrema of the middle of three scales that are not on an edge, placed between voxels."""
    sites = np.argwhere(lungs[1:-1, 1:-1, 1:-1]) + 1
    flat, strides = differences.ravel(), np.array(differences.strides) // differences.itemsize
    at = strides[0] + sites @ strides[1:]
    for stride in (*strides, *-strides):
        is_beyond = np.sign(flat[at]) * (flat[at] - flat[at + stride]) > 0
        sites, at = sites[is_beyond], at[is_beyond]

    def around(steps: Array) -> Array:
        return flat[np.add.outer(at, steps)]

    steps, across = strides[1:], strides[1:, None]
    slopes = (around(steps) - around(-steps)) / 2
    hessians = (around(across + steps) + around(-across - steps) - around(across - steps) - around(steps - across)) / 4
    hessians[:, range(3), range(3)] = around(steps) + around(-steps) - 2 * flat[at, None]
    curvatures = np.linalg.eigvalsh(-np.sign(flat[at])[:, None, None] * hessians)
    kept = np.flatnonzero(_EDGE_RATIO * curvatures[:, 0] > curvatures[:, 2])
    kept = kept[np.argsort(-np.abs(flat[at[kept]]))[:_KEYPOINTS_PER_SCALE]]
    return sites[kept] - np.clip(np.linalg.solve(hessians[kept], slopes[kept, :, None])[..., 0], -1, 1)


def _describe(image: Array, indices: Array, sigma: float) -> Array:
    """For each of 4 x 4 x 4 cells, how much gradient points towards each corner of an icosahedron."""
    side = _CELLS * _SAMPLES_PER_CELL + 2
    along = (np.arange(side) - (side - 1) / 2) / _SAMPLES_PER_CELL  # in cells
    offsets = along[np.indices((side,) * 3).reshape(3, 1, -1)] * _CELL_SIGMAS * sigma
    patches = interpolate(image, (indices.T[:, :, None] + offsets).reshape(3, -1)).reshape(-1, side, side, side)
    gradients = np.stack(np.gradient(patches, axis=(1, 2, 3)), axis=1)[:, :, 1:-1, 1:-1, 1:-1]
    gradients = gradients.reshape(len(indices), 3, (side - 2) ** 3)
    # A corner gets a share of any gradient that is nearer to it than the next corners are.
    reach = np.linalg.norm(gradients, axis=1, keepdims=True) / 5**0.5
    votes = np.maximum(0, _ICOSAHEDRON @ gradients - reach).reshape(-1, 12, *(side - 2,) * 3)
    centres = np.arange(_CELLS)[:, None] - (_CELLS - 1) / 2
    pooling = np.maximum(0, 1 - np.abs(along[1:-1] - centres)) * np.exp(-2 * (along[1:-1] / _CELLS) ** 2)
    descriptors = apply_per_axis(votes, [pooling.astype(np.float32)] * 3).reshape(len(indices), 12 * _CELLS**3)
    return _unit(np.minimum(_unit(descriptors), _LARGEST_ENTRY))


def _unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def match(baseline: Features, followup: Features) -> tuple[Array, Array]:
    """Points that are each other's nearest, and clearly nearer than the runner-up."""
    distances = np.sqrt(np.maximum(0, 2 - 2 * baseline.descriptors @ followup.descriptors.T))
    partners, (nearest, second) = distances.argmin(axis=1), np.partition(distances, 1, axis=1)[:, :2].T
    kept = (distances.argmin(axis=0)[partners] == np.arange(len(partners))) & (nearest < _NEAREST_RATIO * second)
    return baseline.points[kept], followup.points[partners[kept]]


def least_squares_affine(baseline_points: Array, followup_points: Array) -> Transform:
    solution = np.linalg.lstsq(np.column_stack([baseline_points, np.ones(len(baseline_points))]), followup_points)[0]
    return Transform(solution[:3].T, solution[3])


def consensus_affine(baseline_points: Array, followup_points: Array) -> Transform:
    """RANSAC, then least squares on the inliers until they settle."""
    if len(baseline_points) < 4:
        raise ValueError(f"An affine needs 4 matches, and there are {len(baseline_points)}.")

    def inliers_of(rows: Array) -> Array:
        affine = least_squares_affine(baseline_points[rows], followup_points[rows])
        return np.flatnonzero(np.linalg.norm(affine(baseline_points) - followup_points, axis=1) < _INLIER_MM)

    random = np.random.default_rng(0)
    inliers = max((inliers_of(random.choice(len(baseline_points), 4, replace=False)) for _ in range(_TRIALS)), key=len)
    for _ in range(5):
        inliers = inliers_of(inliers)
    return least_squares_affine(baseline_points[inliers], followup_points[inliers])
