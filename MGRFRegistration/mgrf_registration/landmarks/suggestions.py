"""Vessel branch points, well spread over the lungs, for a reader to find again in the other scan."""

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.chest.prepared import prepare_chest
from mgrf_registration.geometry.morphology import erode, steps_for
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume

# These decide only which points are offered, and never an error figure.
_PLEURAL_MARGIN_MM = 8  # nearer the wall, its brightness would pass for a vessel
_ARM_MM = np.array([2.5, 4.5, 6.5])  # an arm is bright at all these distances from the branch point
_RAYS = 240  # directions about 13 degrees apart
_ARM_DEGREES = 32  # arms closer than this count as one
_MOST_CANDIDATES = 2500
_CANDIDATES_PER_CHUNK = 100
_CHOICES_PER_POINT = 4  # the clearest candidates that are kept, for each point asked for
_LEAST_APART_MM = 12
_CROWDED_PERCENTILE, _CROWDING_PENALTY = 90, 2  # the tenth with the most tissue round them score less
_BACKGROUND_PERCENTILE = 80  # of the rays; high for a thick vessel, a mass or a fissure


def suggest_landmarks(
    baseline: Volume, count: int = 20, *, lungs: Volume | None = None, avoid: Array | None = None
) -> Array:
    """Up to `count` LPS points [n, 3], away from each other and from the points in `avoid`.

    Needs no registration. Any first few of them are spread too. Raises InputError if no lungs are found or given.
    """
    chest = prepare_chest(baseline, lungs, "baseline")
    inner = chest.lungs.with_array(erode(chest.lungs.array, steps_for(_PLEURAL_MARGIN_MM, chest.lungs.grid.spacing)))
    candidates = _bright_spots(chest.image, inner)
    if not len(candidates):
        return candidates
    parts = chunks(len(candidates), _CANDIDATES_PER_CHUNK)
    branching, crowding = np.hstack(parallel_map(lambda part: _look_around(chest.image, candidates[part]), parts))
    # The hilum and the walls of large airways have arms too, but little lung between them.
    scores = branching - _CROWDING_PENALTY * np.maximum(0, crowding - np.percentile(crowding, _CROWDED_PERCENTILE))
    taken = np.reshape([] if avoid is None else avoid, (-1, 3))
    clearest = np.argsort(-scores, kind="stable")[: _CHOICES_PER_POINT * (count + len(taken))]
    clearest = clearest[scores[clearest] > 0]
    return _spread(candidates[clearest], scores[clearest], count, taken)


def _bright_spots(image: Volume, inner: Volume) -> Array:
    """The LPS points where the blurred scan peaks, brightest first. Where vessels meet there is the most tissue."""
    blurred = smooth(image.array, 1.0)
    peaks = np.argwhere(blurred == ndimage.maximum_filter(blurred, 3))
    peaks = peaks[sample(inner, image.grid.to_lps(peaks), fill=0) > 0.5]
    brightest = np.argsort(-blurred[tuple(peaks.T)], kind="stable")[:_MOST_CANDIDATES]
    return image.grid.to_lps(peaks[brightest])


def _look_around(image: Volume, points: Array) -> Array:
    """Per point: how clearly it has a third arm, where a plain vessel has two; and the mean value around it."""
    heights, turns = 1 - (2 * np.arange(_RAYS) + 1) / _RAYS, np.pi * (3 - np.sqrt(5)) * np.arange(_RAYS)
    rays = np.column_stack([np.sqrt(1 - heights**2) * np.cos(turns), np.sqrt(1 - heights**2) * np.sin(turns), heights])
    values = sample(image, points[:, None, None] + rays[:, None] * _ARM_MM[:, None])
    along = values.min(axis=-1)
    neighbour_count = round(_RAYS * (1 - np.cos(np.radians(_ARM_DEGREES))) / 2)
    neighbours = np.argsort(-rays @ rays.T, axis=1)[:, 1 : neighbour_count + 1]
    background = np.percentile(along, _BACKGROUND_PERCENTILE, axis=1, keepdims=True)
    arms = np.sort(np.where(along > along[:, neighbours].max(axis=-1), along - background, 0), axis=1)
    return np.stack([arms[:, -3] - np.maximum(arms[:, -5], 0), values[..., -1].mean(axis=1)])


def _spread(points: Array, scores: Array, count: int, taken: Array) -> Array:
    """Up to `count` of `points`. Each is the farthest from those before it, weighted by its score."""
    distances = np.linalg.norm(points[:, None] - taken, axis=-1).min(axis=1, initial=1e3)
    chosen: list[int] = []
    while len(chosen) < count and distances.max(initial=0) >= _LEAST_APART_MM:
        chosen.append(int((distances * (distances >= _LEAST_APART_MM) * np.sqrt(scores)).argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return points[chosen]
