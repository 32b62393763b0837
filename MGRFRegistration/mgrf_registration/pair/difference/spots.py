"""Places that differ between two matched scans, ranked by how like a change in a nodule they are."""

from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.pyramid import nearest_on, regrid
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.difference.extremes import peaks, standing_out
from mgrf_registration.pair.difference.matched import SPACING_MM, MatchedPair
from mgrf_registration.pair.difference.signs import Scale

# A grid's spacing in mm, and the blurs on it in voxels: for nodules from 4 mm, and masses to about 70 mm.
_LEVELS = {SPACING_MM: (0.8, 1.35), 4.0: (1.0, 1.7), 8.0: (1.5,)}
_BEYOND_LUNGS_VOXELS = 2
_ACROSS_SIGMAS = 3.5
_LEAST_PEAK_HU = {"difference": 20, "growth": 60}
_LEAST_SHARE_GAINED = 10
_MOST_PEAKS = 300  # of one cue, scale and direction
_FLOOR = 10  # added to each sign before its logarithm is taken
_SAME_SPOT_SHARE = 0.75  # of the larger spot's diameter
_LEAST_EVIDENCE = -5.0

# Logistic weights of the signs' logarithms, as `python -m benchmarks.changes weights` fits them.
WEIGHTS = {
    "difference": {
        "round gain": 2.49,
        "unexplained gain": 2.83,
        "height": 1.73,
        "other height": -1.01,
        "other density": -1.74,
        "clutter": -3.81,
        "noise": -2.37,
        "constant": -0.41,
    },
    "growth": {
        "gain": 1.89,
        "gain at the rim": 3.94,
        "share gained": 2.0,
        "gain in height": -4.57,
        "round height": 4.23,
        "crowding": -0.9,
        "noise": -1.75,
        "constant": -27.46,
    },
}


@dataclass(frozen=True, eq=False)
class Peaks:
    """Those of one cue, scale and direction."""

    cue: str  # a key of WEIGHTS
    sign: int  # 1 if the follow-up is the denser there, and -1 if the baseline is
    across_mm: float
    centres: Array  # [n, 3] in the baseline
    logs: dict[str, Array]  # of each sign
    shares_in_other: Array

    @property
    def evidence(self) -> Array:
        weights = WEIGHTS[self.cue]
        return np.asarray(weights["constant"] + sum(weights[name] * logs for name, logs in self.logs.items()))


@dataclass(frozen=True, eq=False)
class Spot:
    cue: str
    sign: int
    across_mm: float  # roughly
    centre: Array
    evidence: float  # log odds of a change, among the planted nodules that the weights were fitted on
    share_in_other: float  # near 0 for something new, and near 1 for something that hardly changed


def find_peaks(pair: MatchedPair) -> list[Peaks]:
    near_lungs, scanned = Volume(dilate(pair.either_lungs, 1), pair.grid), Volume(erode(pair.scanned, 1), pair.grid)
    found: list[Peaks] = []
    for spacing_mm, sigmas in _LEVELS.items():
        grid, images = pair.grid.with_spacing(spacing_mm), [pair.baseline, pair.followup]
        if spacing_mm > SPACING_MM:
            images = [regrid(Volume(image, pair.grid), grid).array for image in images]
        images += parallel_map(standing_out, images)
        lungs = nearest_on(Volume(pair.lungs & pair.scanned, pair.grid), grid)
        deep = erode(lungs, 2)
        inner = np.flatnonzero(deep if deep.any() else lungs)[::7]
        if inner.size:
            # A mass on the pleura lies outside both lung masks, and a larger one the further.
            region = dilate(nearest_on(near_lungs, grid), _BEYOND_LUNGS_VOXELS * (spacing_mm > SPACING_MM))
            at_scale = partial(_peaks_at, images, grid, region & nearest_on(scanned, grid), inner, pair.expansion)
            found += chain.from_iterable(parallel_map(at_scale, sigmas))
    return found


def find_spots(pair: MatchedPair) -> list[Spot]:
    """The strongest first, and one for each place."""
    every = [
        Spot(one.cue, one.sign, one.across_mm, centre, float(evidence), float(share))
        for one in find_peaks(pair)
        for centre, evidence, share in zip(one.centres, one.evidence, one.shares_in_other, strict=True)
        if evidence > _LEAST_EVIDENCE
    ]
    every.sort(key=lambda spot: -spot.evidence)
    centres, sizes = np.reshape([spot.centre for spot in every], (-1, 3)), np.array([spot.across_mm for spot in every])
    spots, is_free = [], np.ones(len(every), bool)
    for number, spot in enumerate(every):
        if is_free[number]:
            spots.append(spot)
            is_free &= np.linalg.norm(centres - spot.centre, axis=1) > _SAME_SPOT_SHARE * np.maximum(
                sizes, spot.across_mm
            )
    return spots


def _peaks_at(
    images: list[Array], grid: Grid, region: Array, inner: Array, expansion: Volume, sigma: float
) -> list[Peaks]:
    baseline, followup, baseline_shapes, followup_shapes = (smooth(image, sigma) for image in images)
    gain, mean = followup - baseline, (followup + baseline) / 2
    noise = float(np.percentile(np.abs(gain.take(inner)), 90))
    scales = {
        1: Scale(sigma, gain, baseline, mean, followup_shapes, baseline_shapes, noise),
        -1: Scale(sigma, -gain, followup, mean, baseline_shapes, followup_shapes, noise),
    }
    across_mm, found = _ACROSS_SIGMAS * sigma * float(grid.spacing[0]), []
    for sign, scale in scales.items():
        for cue, image in (("difference", scale.gain), ("growth", scale.shapes)):
            places = peaks(image, region & (image > _LEAST_PEAK_HU[cue]))
            places = places[np.argsort(-scale.rough_roundness(image, places), kind="stable")[:_MOST_PEAKS]]
            centres = grid.to_lps(places)
            if cue == "growth":
                signs = scale.of_growth(places, sample(expansion, centres) ** sign)
                kept = (signs["gain"] > 0) & (signs["share gained"] > _LEAST_SHARE_GAINED)
            else:
                signs, kept = scale.of_difference(places), np.ones(len(places), bool)
            logs = {name: np.log(np.maximum(values[kept], 0) + _FLOOR) for name, values in signs.items()}
            found.append(Peaks(cue, sign, across_mm, centres[kept], logs, scale.share_in_other(places[kept])))
    return found
