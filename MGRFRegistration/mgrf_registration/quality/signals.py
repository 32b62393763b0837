"""What can be measured of a registration without landmarks."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mgrf_registration.alignment.bspline.fit import median_curvature
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.similarity.agreement import DOUBTFUL_CORRELATION, LEVEL_MM, Agreement, DetailPair

DOUBTFUL_ML = 15.0
_PLAUSIBLE_VOLUME_RATIO = 2.5  # either way, from the lung's own median
_UNRELATED_CORRELATION = 0.12
_UNUSUAL_DIP = 0.5


@dataclass(frozen=True)
class Signals:
    agreement: float  # the median local correlation where both scans have lung
    doubtful_ml: float  # the largest connected region of low confidence
    unrelated_ml: float  # the largest with no likeness at all, which a change in the lung alone rarely gives
    overlap: float  # Dice, of the lungs that both scans cover
    coverage: float  # the share of the baseline's lungs that the follow-up covers
    folded_ml: float
    implausible_share: float  # of the lungs, with a local volume change that breathing does not give
    curvature: float  # how hard the lungs are bent, per millimetre
    volume_ratio: float  # the median local one


def measure_signals(
    baseline: PreparedChest, transform: Transform, pair: DetailPair, agreement: Agreement
) -> tuple[Signals, Array | None]:
    """With the centre of the worst region, if there is one."""
    first, second = pair.baseline_lungs, pair.followup_lungs
    both = agreement.judged & resample(Volume(second, pair.grid), agreement.grid, dtype=bool).array
    ratios = transform.jacobian_on(pair.grid)[first]
    typical = _median(ratios)
    implausible = (ratios > typical * _PLAUSIBLE_VOLUME_RATIO) | (ratios < typical / _PLAUSIBLE_VOLUME_RATIO)

    doubtful_ml, doubtful_centre = _largest_region(agreement.below(DOUBTFUL_CORRELATION), agreement.grid)
    # The cleaner a pair is everywhere else, the shallower the dip that stands out.
    usual_worst = np.percentile(agreement.correlation[both], 2) if both.any() else 0
    unrelated = both & agreement.below(max(_UNRELATED_CORRELATION, usual_worst - _UNUSUAL_DIP), 0.3)
    unrelated_ml, unrelated_centre = _largest_region(unrelated, agreement.grid)
    signals = Signals(
        agreement=_median(agreement.correlation[both]),
        doubtful_ml=doubtful_ml,
        unrelated_ml=unrelated_ml,
        overlap=float(2 * (first & second).sum() / max(1, first.sum() + second.sum())),
        coverage=float(first.sum() / baseline.level(LEVEL_MM).lungs.sum()),
        folded_ml=np.count_nonzero(ratios <= 0) * pair.grid.voxel_mm3 / 1000,
        implausible_share=np.count_nonzero(implausible) / max(1, ratios.size),
        curvature=median_curvature(transform.spline, baseline.lungs) if transform.spline else 0.0,
        volume_ratio=typical,
    )
    return signals, doubtful_centre if doubtful_ml > DOUBTFUL_ML else unrelated_centre


def _largest_region(mask: Array, grid: Grid) -> tuple[float, Array | None]:
    """Its millilitres and its centre."""
    if not mask.any():
        return 0.0, None
    regions = ndimage.label(mask)[0]
    voxels = np.argwhere(regions == np.bincount(regions[mask]).argmax())
    return len(voxels) * grid.voxel_mm3 / 1000, grid.to_lps(voxels.mean(axis=0))


def _median(values: Array) -> float:
    return float(np.median(values)) if values.size else 0.0
