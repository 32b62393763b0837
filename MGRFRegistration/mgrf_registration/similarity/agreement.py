"""How well the vessels of two scans line up under a transform, place by place."""

from dataclasses import dataclass, replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.level import TISSUE_HU, PyramidLevel
from mgrf_registration.chest.overlap import seen_in_both
from mgrf_registration.chest.prepared import PreparedChest, levels_of
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import AIR_HU, Volume
from mgrf_registration.similarity.local_contrast import detail

LEVEL_MM = 2.8  # the pyramid level that is compared: it resolves vessels, and thick slices still agree on it
DOUBTFUL_CORRELATION = 0.425  # parts sound from spoilt regions of the benchmark cases
_MAP_MM = 4.0
WINDOW_MM = 7.0  # Gaussian sigma: wide enough to hold a few vessels
_LEAST_SUPPORT = 0.6
_LOOKUP_BINS = 32


@dataclass(frozen=True, eq=False)
class DetailPair:
    """Both scans' detail on one baseline grid, and their lungs where both were scanned."""

    baseline: Array
    followup: Array
    baseline_lungs: Array
    followup_lungs: Array
    grid: Grid

    @property
    def overlap(self) -> float:
        """Dice of the lungs."""
        first, second = self.baseline_lungs, self.followup_lungs
        return float(2 * (first & second).sum() / max(1, first.sum() + second.sum()))


@dataclass(frozen=True, eq=False)
class Agreement:
    correlation: Array  # of the detail, in a Gaussian window
    support: Array  # the share of that window that is lung: at tips and in airways there is little to go by
    judged: Array  # baseline lung that the follow-up covers
    grid: Grid

    @property
    def mean(self) -> float:
        return float(self.correlation[self.judged].sum() / max(1, self.judged.sum()))

    def below(self, correlation: float, least_support: float = _LEAST_SUPPORT) -> Array:
        return self.judged & (self.support > least_support) & (self.correlation < correlation)


def detail_pair(
    baseline: PreparedChest, followup: PreparedChest, transform: Transform, values_correspond: bool
) -> DetailPair:
    fixed, moving = levels_of(baseline, followup, LEVEL_MM)
    image = resample(Volume(moving.image, moving.grid), fixed.grid, transform).array
    lung_share = resample(Volume(moving.lung_share, moving.grid), fixed.grid, transform, fill=0).array
    seen = seen_in_both(fixed, followup.scanned, transform)
    levels = [
        replace(fixed, lung_share=fixed.lung_share * seen),
        PyramidLevel(image, lung_share * seen, seen, fixed.grid),
    ]
    if not values_correspond:
        levels = in_common_values(*levels)
    first, second = parallel_map(detail, levels)
    return DetailPair(first, second, levels[0].lungs, levels[1].lungs, fixed.grid)


def in_common_values(first: PyramidLevel, second: PyramidLevel) -> list[PyramidLevel]:
    """One scan's grey values replaced by those that go with them in the other: whichever way explains more."""
    lungs = first.lungs & second.lungs

    def translated(source: PyramidLevel, target: PyramidLevel) -> tuple[float, PyramidLevel]:
        bins = np.clip((source.image - AIR_HU) / (TISSUE_HU - AIR_HU), 0, 1) * _LOOKUP_BINS
        inside, wanted = np.rint(bins[lungs]).astype(int), target.image[lungs]
        counts = np.bincount(inside, minlength=1)
        filled = np.flatnonzero(counts)
        means = np.bincount(inside, wanted, 1)[filled] / counts[filled]
        image = np.interp(bins, filled, means).astype(np.float32)
        return float(image[lungs].var() / max(wanted.var(), 1e-9)), replace(source, image=image)

    if not lungs.any():
        return [first, second]
    (forward, new_first), (backward, new_second) = translated(first, second), translated(second, first)
    return [new_first, second] if forward > backward else [first, new_second]


def agreement_of(pair: DetailPair) -> Agreement:
    grid, lungs = pair.grid.with_spacing(_MAP_MM), pair.baseline_lungs
    blur = WINDOW_MM / np.sqrt(_MAP_MM**2 - LEVEL_MM**2)
    first, second = pair.baseline, pair.followup * lungs
    shared, own, other, support = parallel_map(
        lambda values: regrid(Volume(values, pair.grid), grid, blur).array,
        (first * second, first * first, second * second, lungs),
    )
    judged = regrid(Volume(lungs, pair.grid), grid).array > 0.5
    return Agreement(shared / np.sqrt(own * other + 1e-10), support, judged, grid)
