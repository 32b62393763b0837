"""Places that differ between two matched scans, ranked by how like a change in a nodule they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.pyramid import nearest_on, regrid
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.difference.extremes import peaks, standing_out
from mgrf_registration.pair.difference.matched import SPACING_MM, MatchedPair
from mgrf_registration.pair.difference.signs import Scale

# A grid's spacing in mm, and the blurs on it in voxels: for nodules from 4 mm, and masses to about 70 mm.
_LEVELS = {SPACING_MM: (0.8, 1.35), 4.0: (1.0, 1.7), 8.0: (1.5,)}
_ACROSS_SIGMAS = 3.5
_LEAST_GAIN_HU, _LEAST_HEIGHT_HU = 20, 60
_MOST_PEAKS = 300  # of one cue, scale and direction
_FLOOR_HU = 10  # added to each sign before its logarithm is taken
_SAME_SPOT_SHARE = 0.75  # of the larger spot's diameter
LEAST_EVIDENCE = -7.0

# Logistic weights of the signs' logarithms, as `python -m benchmarks.changes weights` fits them.
WEIGHTS = {
    "difference": {
        "round gain": 3.0,
        "unexplained gain": 2.9,
        "height": 0.8,
        "other density": -2.2,
        "clutter": -3.4,
        "noise": -2.0,
        "constant": -3.0,
    },
    "growth": {"gain": 1.8, "round height": 5.0, "crowding": -1.6, "noise": -1.2, "constant": -25.0},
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


def find_spots(pair: MatchedPair) -> list[Spot]:
    return spots_among(find_peaks(pair))


def find_peaks(pair: MatchedPair) -> list[Peaks]:
    region = Volume(dilate(pair.either_lungs, 1) & erode(pair.scanned, 1), pair.grid)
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
            at_scale = partial(_peaks_at, images, grid, nearest_on(region, grid), inner)
            found += [
                one for some in parallel_map(lambda sigma, work=at_scale: list(work(sigma)), sigmas) for one in some
            ]
    return found


def spots_among(found: list[Peaks], least_evidence: float = LEAST_EVIDENCE) -> list[Spot]:
    """The strongest first, and one for each place."""
    every = [
        Spot(one.cue, one.sign, one.across_mm, centre, float(evidence), float(share))
        for one in found
        for centre, evidence, share in zip(one.centres, one.evidence, one.shares_in_other, strict=True)
        if evidence > least_evidence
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


def _peaks_at(images: list[Array], grid: Grid, region: Array, inner: Array, sigma: float) -> Iterator[Peaks]:
    baseline, followup, baseline_shapes, followup_shapes = (smooth(image, sigma) for image in images)
    gain, mean = followup - baseline, (followup + baseline) / 2
    noise = float(np.percentile(np.abs(gain.take(inner)), 90))
    scales = {
        1: Scale(sigma, gain, baseline, mean, followup_shapes, baseline_shapes, noise),
        -1: Scale(sigma, -gain, followup, mean, baseline_shapes, followup_shapes, noise),
    }
    across_mm = _ACROSS_SIGMAS * sigma * float(grid.spacing[0])
    for sign, scale in scales.items():
        for cue, image, least_hu, signs_at in (
            ("difference", scale.gain, _LEAST_GAIN_HU, scale.of_difference),
            ("growth", scale.shapes, _LEAST_HEIGHT_HU, scale.of_growth),
        ):
            places = peaks(image, region & (image > least_hu) & (scale.gain > _LEAST_GAIN_HU))
            if len(places):
                places = places[np.argsort(-scale.rough_roundness(image, places), kind="stable")[:_MOST_PEAKS]]
                logs = {name: np.log(np.maximum(hu, 0) + _FLOOR_HU) for name, hu in signs_at(places).items()}
                yield Peaks(cue, sign, across_mm, grid.to_lps(places), logs, scale.share_in_other(places))
