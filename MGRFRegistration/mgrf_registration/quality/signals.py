"""What can be measured of a registration without landmarks."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.alignment.bspline.fit import median_curvature
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.prepared import PreparedChest, noise_ceiling
from mgrf_registration.chest.sharing import covered_share, lung_corners, millilitres, sharing_of
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.pyramid import nearest_on
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.quality.places import has_two_lungs, largest_region, lopsidedness_mm
from mgrf_registration.similarity.agreement import DOUBTFUL_CORRELATION, LEVEL_MM, Agreement, DetailPair

# Chosen on the benchmark cases, sound and spoilt.
_PLAUSIBLE_VOLUME_RATIO = 2.5  # either way, from the lung's own median
_UNRELATED_CORRELATION, _UNRELATED_SUPPORT = 0.12, 0.3
_USUAL_WORST_PERCENTILE, _UNUSUAL_DIP = 2, 0.5


@dataclass(frozen=True)
class Signals:
    agreement: float  # the median local correlation where both scans have lung
    noise_ceiling: float  # the share of the usual agreement that the scans' noise allows
    doubtful_ml: float  # the largest connected region of low correlation
    unrelated_ml: float  # the largest with no likeness at all, which a change in the lung alone rarely gives
    baseline_only_ml: float  # the largest thick region that both scans cover, and only the baseline shows as lung
    followup_only_ml: float
    overlap: float  # Dice, of the lungs that both scans cover
    coverage: float  # the share of the baseline's lungs that the follow-up covers
    followup_coverage: float  # the share of the follow-up's lungs that the baseline covers
    judged_share: float  # of all the lung that either scan shows: that which both do
    judged_litres: float  # as the baseline has it
    lungless_side_mm: float  # if only one lung was found: how much further the scanned body goes on its other side
    folded_ml: float
    implausible_share: float  # of the lungs, with a local volume change that breathing does not give
    curvature: float  # how hard the lungs are bent, per millimetre
    volume_ratio: float  # the median local one


@dataclass(frozen=True, eq=False)
class Places:
    """The baseline centres of the regions that `Signals` measures, and the box around both scans' lungs."""

    doubtful: Array | None
    unrelated: Array | None
    baseline_only: Array | None
    followup_only: Array | None
    corners: Array


def measure_signals(
    baseline: PreparedChest, followup: PreparedChest, transform: Transform, pair: DetailPair, agreement: Agreement
) -> tuple[Signals, Places]:
    sharing, ceiling = sharing_of(baseline, followup, transform), noise_ceiling(baseline, followup)
    both = agreement.judged & nearest_on(Volume(sharing.first & sharing.second, sharing.grid), agreement.grid)
    baseline_only, followup_only = largest_region(sharing.only_first), largest_region(sharing.only_second)

    # Lung that only one scan shows is named as such, and not again as a misalignment.
    shared = ~dilate(nearest_on(sharing.unshared, agreement.grid), 2)
    doubtful = largest_region(Volume(shared & agreement.below(DOUBTFUL_CORRELATION * ceiling), agreement.grid))
    # The cleaner a pair is everywhere else, the shallower the dip that stands out.
    usual_worst = np.percentile(agreement.correlation[both], _USUAL_WORST_PERCENTILE) if both.any() else 0
    dips = agreement.below(max(_UNRELATED_CORRELATION * ceiling, usual_worst - _UNUSUAL_DIP), _UNRELATED_SUPPORT)
    unrelated = largest_region(Volume(shared & both & dips, agreement.grid))

    ratios = transform.jacobian_on(pair.grid)[pair.baseline_lungs]
    typical = _median(ratios)
    implausible = (ratios > typical * _PLAUSIBLE_VOLUME_RATIO) | (ratios < typical / _PLAUSIBLE_VOLUME_RATIO)
    coverage = float(pair.baseline_lungs.sum() / baseline.level(LEVEL_MM).lungs.sum())
    followup_coverage = covered_share(baseline, followup, transform)
    covered_ml = millilitres(Volume(sharing.first | sharing.only_second.array, sharing.grid))
    judged_ml = covered_ml - millilitres(sharing.unshared)
    all_ml = covered_ml * (1 / max(coverage, 1e-6) + 1 / max(followup_coverage, 1e-6) - 1)
    corners = lung_corners(baseline, followup, transform)
    signals = Signals(
        agreement=_median(agreement.correlation[both]),
        noise_ceiling=ceiling,
        doubtful_ml=doubtful.ml,
        unrelated_ml=unrelated.ml,
        baseline_only_ml=baseline_only.ml,
        followup_only_ml=followup_only.ml,
        overlap=pair.overlap,
        coverage=coverage,
        followup_coverage=followup_coverage,
        judged_share=judged_ml / max(all_ml, 1),
        judged_litres=judged_ml / 1000,
        lungless_side_mm=0.0 if has_two_lungs(corners) else lopsidedness_mm(baseline),
        folded_ml=np.count_nonzero(ratios <= 0) * pair.grid.voxel_mm3 / 1000,
        implausible_share=np.count_nonzero(implausible) / max(1, ratios.size),
        curvature=median_curvature(transform.spline, Volume(both, agreement.grid)) if transform.spline else 0.0,
        volume_ratio=typical,
    )
    return signals, Places(doubtful.centre, unrelated.centre, baseline_only.centre, followup_only.centre, corners)


def _median(values: Array) -> float:
    return float(np.median(values)) if values.size else 0.0
