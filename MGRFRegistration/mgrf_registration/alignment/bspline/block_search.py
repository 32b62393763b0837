"""A discrete search for motion too large for gradients to find.

The lung is cut into cells. Each cell scores every whole-voxel shift of its keypoints, its most distinct voxels, and
neighbouring cells then lean on each other's scores, since one cell alone is ambiguous.
"""

from functools import cache

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.agreement import DetailPair

# Chosen on the deep breaths of the benchmark cases. Voxels are those of the agreement's level, 2.8 mm.
_CELL_VOXELS = 4
_LEAST_LUNG_SHARE = 0.3  # of a cell
_KEYPOINTS = 24  # of a cell's 64 voxels
_REACH_VOXELS = 7
_ROUNDS = 6  # of sharing scores
_NEIGHBOURS_SHARE = 0.9  # of a cell's score in each round
_SHIFT_COST = 0.05  # for a shift one voxel off a neighbour's
_CELLS_PER_CHUNK = 48


def search_shifts(pair: DetailPair, doubtful: Volume) -> tuple[Array, Array, Array]:
    """For each cell of the lung: a point, its LPS shift, and whether it was searched, being near a `doubtful` place."""
    shape = tuple(-(-n // _CELL_VOXELS) for n in pair.grid.shape)
    cells = Grid(shape, pair.grid.to_lps(np.full(3, (_CELL_VOXELS - 1) / 2)), pair.grid.steps * _CELL_VOXELS)
    in_lung = _by_cell(pair.baseline_lungs, shape).mean(axis=-1) > _LEAST_LUNG_SHARE
    searched = (in_lung & dilate(sample(doubtful, cells.points()) > 0, 1))[in_lung]
    places = np.argwhere(in_lung)
    keypoints, weights = _keypoints(_by_cell(pair.baseline, shape)[in_lung], places, pair.grid.shape)

    shifts = np.zeros((len(places), 3))
    if searched.any():
        scores = _scores(pair.followup, keypoints[searched], weights[searched])
        beliefs = _shared_with_neighbours(scores, places[searched])
        best = np.unravel_index(beliefs.reshape(len(beliefs), -1).argmax(axis=1), beliefs.shape[1:])
        shifts[searched] = np.transpose(best) - _REACH_VOXELS
    mass = np.abs(weights)[..., None] + 1e-3
    return pair.grid.to_lps((keypoints * mass).sum(axis=1) / mass.sum(axis=1)), shifts @ pair.grid.steps, searched


def _by_cell(array: Array, cells: tuple[int, ...]) -> Array:
    """`array` regrouped as [k, j, i, voxel within the cell]."""
    padded = np.pad(array, [(0, count * _CELL_VOXELS - n) for count, n in zip(cells, array.shape, strict=True)])
    blocks = padded.reshape([n for count in cells for n in (count, _CELL_VOXELS)])
    return blocks.transpose(0, 2, 4, 1, 3, 5).reshape(*cells, -1)


def _keypoints(detail: Array, places: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Indices [cell, keypoint, 3] and the detail there."""
    chosen = np.argsort(-np.abs(detail), axis=1, kind="stable")[:, :_KEYPOINTS]
    indices = places[:, None] * _CELL_VOXELS + np.stack(np.unravel_index(chosen, (_CELL_VOXELS,) * 3), axis=-1)
    return np.minimum(indices, np.array(shape) - 1), np.take_along_axis(detail, chosen, axis=1)


def _scores(followup: Array, keypoints: Array, weights: Array) -> Array:
    """The correlation of each cell at each shift, [cell, k, j, i]."""
    width = 2 * _REACH_VOXELS + 1
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(followup, _REACH_VOXELS), (width,) * 3)
    scores = np.empty((len(keypoints), width**3), np.float32)

    def score(part: slice) -> None:
        for cell in range(part.start, part.stop):
            around = windows[tuple(keypoints[cell].T)].reshape(_KEYPOINTS, -1)
            np.einsum("n,ns->s", weights[cell] / _KEYPOINTS, around, out=scores[cell])

    parallel_map(score, chunks(len(keypoints), _CELLS_PER_CHUNK))
    return scores.reshape(-1, width, width, width)


def _shared_with_neighbours(scores: Array, places: Array) -> Array:
    neighbours, width = _neighbours(places), scores.shape[-1]
    shares = _NEIGHBOURS_SHARE / np.maximum(3, (neighbours < len(places)).sum(axis=0, dtype=np.float32))[:, None]
    beliefs = scores.reshape(len(scores), -1)
    own, offers = (1 - _NEIGHBOURS_SHARE) * beliefs, np.zeros((len(beliefs) + 1, width**3), np.float32)

    def offer(part: slice) -> None:
        offers[part] = beliefs[part]
        _spread_to_nearby_shifts(offers[part], width)

    def gather(part: slice) -> None:
        beliefs[part] = own[part] + shares[part] * offers.take(neighbours[:, part], axis=0).sum(axis=0)

    for _ in range(_ROUNDS):
        for step in (offer, gather):
            parallel_map(step, chunks(len(beliefs), _CELLS_PER_CHUNK))
    return beliefs.reshape(scores.shape)


def _neighbours(places: Array) -> Array:
    """[side, cell]: the number of the cell on each of the six sides, or one past the last where there is none."""
    numbers = np.full(places.max(axis=0) + 2, len(places))
    numbers[tuple(places.T)] = np.arange(len(places))
    return np.array([numbers[tuple((places + sign * side).T)] for side in np.eye(3, dtype=int) for sign in (1, -1)])


def _spread_to_nearby_shifts(beliefs: Array, width: int) -> None:
    """Raise each shift's score, in place, to that of any shift one voxel away less the cost of that step."""
    for stride in (1, width, width * width):
        cost = _step_costs(width, stride)
        lower, upper = beliefs[:, :-stride] - cost, beliefs[:, stride:] - cost
        np.maximum(beliefs[:, :-stride], upper, out=beliefs[:, :-stride])
        np.maximum(beliefs[:, stride:], lower, out=beliefs[:, stride:])


@cache
def _step_costs(width: int, stride: int) -> Array:
    """The cost of a step of `stride` in a flattened cube of shifts: infinite where it would wrap round an edge."""
    wraps = np.arange(width**3 - stride) // stride % width == width - 1
    return np.where(wraps, np.inf, _SHIFT_COST).astype(np.float32)
