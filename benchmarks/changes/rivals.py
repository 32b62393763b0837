"""Other ways to rank the spots, the learned Gibbs model among them, on the same matched scans and with no network."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from benchmarks.changes.planted import FALSE, SCENARIOS, Run
from benchmarks.changes.weights import matched
from benchmarks.tables import print_table
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.pair.difference.extremes import peaks
from mgrf_registration.pair.difference.matched import MatchedPair
from mgrf_registration.pair.difference.spots import find_spots
from mgrf_registration.similarity.gibbs.anchored import field_of
from mgrf_registration.similarity.gibbs.energy import voxel_energies

_FALSE_SPOTS = 2  # that may rank above a change
_SIGMAS = (1.0, 2.0)  # voxels. Each rival is tried at both.
_SAME_SPOT_MM = 8
_MOST_PEAKS = 1000

type Ranking = tuple[Array, Array, Array]  # baseline points, signs and scores
type Surprise = Callable[[Run, MatchedPair, Array, Array], Array]  # of what one image shows, given the other


def gibbs(run: Run, pair: MatchedPair, denser: Array, other: Array) -> Array:
    """The energy that a voxel loses among the other scan's neighbours, where it is the denser."""
    lungs = pair.either_lungs & pair.scanned
    own, around = (field_of(PyramidLevel(image, lungs, pair.scanned, pair.grid)) for image in (denser, other))
    voxels, lost = np.flatnonzero(lungs), np.zeros(lungs.shape, np.float32)
    greys = own.at(own.sites(voxels))
    at_home, anchored = (voxel_energies(run.result.model, field, voxels, greys) for field in (own, around))
    lost.flat[voxels] = at_home - anchored
    return lost * (denser > other)


def dilated(run: Run, pair: MatchedPair, denser: Array, other: Array) -> Array:
    return np.maximum(denser - ndimage.maximum_filter(other, 3), 0)


def subtracted(run: Run, pair: MatchedPair, denser: Array, other: Array) -> Array:
    return denser - other


def _rankings(surprise: Surprise, run: Run, pair: MatchedPair) -> list[Ranking]:
    region = pair.either_lungs & erode(pair.scanned, 1)
    images = {
        1: surprise(run, pair, pair.followup, pair.baseline),
        -1: surprise(run, pair, pair.baseline, pair.followup),
    }
    rankings = []
    for sigma in _SIGMAS:
        parts = []
        for sign, image in images.items():
            blurred = smooth(image, sigma)
            places = peaks(blurred, region & (blurred > 0))
            parts.append((pair.grid.to_lps(places), np.full(len(places), sign), blurred[*places.T]))
        rankings.append(tuple(map(np.concatenate, zip(*parts, strict=True))))
    return rankings


def _found(run: Run, points: Array, signs: Array, scores: Array) -> set[int]:
    """The planted changes that rank before too many false spots."""
    order, found, false = np.argsort(-scores)[:_MOST_PEAKS], set(), []
    for point, truth in zip(points[order], run.truth_at(points[order], signs[order]), strict=True):
        if truth == FALSE and all(np.linalg.norm(point - other) > _SAME_SPOT_MM for other in false):
            false.append(point)
        if len(false) > _FALSE_SPOTS:
            break
        found.add(truth)
    return found


def print_rivals(runs: Sequence[Run]) -> None:
    surprises = {"Gibbs energy": gibbs, "Subtraction": subtracted, "Subtraction of the dilated scan": dilated}
    scenarios, hits = [scenario for scenario in SCENARIOS if scenario.kind], {}
    for run in runs:
        pair = matched(run)
        spots = find_spots(pair)
        rankings = {
            "Ours": tuple(np.array([getattr(one, name) for one in spots]) for name in ("centre", "sign", "evidence"))
        }
        for title, surprise in surprises.items():
            for sigma, ranking in zip(_SIGMAS, _rankings(surprise, run, pair), strict=True):
                rankings[f"{title}, blurred by {sigma * pair.grid.spacing[0]:.0f} mm"] = ranking
        for title, ranking in rankings.items():
            found = _found(run, *ranking)
            hits.setdefault(title, []).extend((plant.scenario, n in found) for n, plant in enumerate(run.plants))
    print_table(
        ["Ranking", *(scenario.title for scenario in scenarios)],
        (
            [title, *(f"{np.mean([hit for own, hit in each if own == one]):.0%}" for one in scenarios)]
            for title, each in hits.items()
        ),
    )
