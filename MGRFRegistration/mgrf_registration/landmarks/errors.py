"""How far a registration leaves each landmark from its partner: true distances in millimetres."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.text import aligned_table, first_few
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.landmarks.landmark import LandmarkPair

ERROR_STAGES = ("before", "affine", "deformable")
_SAME_POINT_MM = 0.01


class Exclusion(StrEnum):
    """Why a pair does not count towards accuracy. Each value is the wording in tables."""

    NO_BASELINE_POINT = "no baseline point"
    NO_FOLLOWUP_POINT = "no follow-up point"
    OUTSIDE_BASELINE = "outside the baseline scan"
    OUTSIDE_FOLLOWUP = "outside the follow-up scan"
    BY_REGISTRATION = "placed by the registration"
    GUIDE = "guide"


@dataclass(frozen=True)
class Statistics:
    count: int
    mean: float
    sd: float  # of a sample; NaN for one pair
    median: float
    p95: float
    maximum: float
    within_tolerance: int

    @classmethod
    def of(cls, errors_mm: Array, tolerance_mm: float | Array) -> Statistics:
        mean, sd = float(errors_mm.mean()), float(errors_mm.std(ddof=1)) if len(errors_mm) > 1 else np.nan
        median, p95, maximum = np.percentile(errors_mm, (50, 95, 100)).tolist()
        return cls(len(errors_mm), mean, sd, median, p95, maximum, int((errors_mm <= tolerance_mm).sum()))


def statistics_table(by_stage: dict[str, Statistics]) -> list[list[str]]:
    """A header and a row for each stage, as text."""
    rows = [["Stage", "Mean", "SD", "Median", "95th percentile", "Maximum", "Within tolerance"]]
    for stage, s in by_stage.items():
        figures = ["-" if np.isnan(mm) else f"{mm:.2f}" for mm in (s.mean, s.sd, s.median, s.p95, s.maximum)]
        rows.append([stage, *figures, f"{s.within_tolerance} of {s.count}"])
    return rows


@dataclass(frozen=True, eq=False, repr=False)
class LandmarkErrors:
    pairs: Sequence[LandmarkPair]
    errors_mm: dict[str, Array]  # for each stage that was run, one for each pair; NaN for an incomplete pair
    flags: list[Exclusion | None]  # None for a pair that counts
    tolerance_mm: float

    def __repr__(self) -> str:
        """The figures as a table, and the pairs that are left out."""
        left_out = defaultdict(list)
        for pair, flag in zip(self.pairs, self.flags, strict=True):
            if flag:
                left_out[flag].append(pair.label)
        lines = [
            f"Landmark error in mm at {self.flags.count(None)} pairs; tolerance {self.tolerance_mm:.3g} mm",
            aligned_table(statistics_table(self.statistics_by_stage())),
            *(f"Not counted ({flag}): {first_few(labels)}" for flag, labels in left_out.items()),
        ]
        return "\n".join(lines)

    def counted(self, stage: str) -> Array:
        return self.errors_mm[stage][np.array([not flag for flag in self.flags], bool)]

    def statistics(self, stage: str | None = None) -> Statistics | None:
        """By default of the last stage. None if the stage was not run or no pair counts."""
        stage = stage or list(self.errors_mm)[-1]
        if stage not in self.errors_mm or all(self.flags):
            return None
        return Statistics.of(self.counted(stage), self.tolerance_mm)

    def statistics_by_stage(self) -> dict[str, Statistics]:
        return {stage: found for stage in self.errors_mm if (found := self.statistics(stage))}

    def table(self) -> tuple[list[str], list[list[object]]]:
        """A header and a row for each pair, for `write_table`."""
        header = ["label", *(f"{stage}_mm" for stage in self.errors_mm), "not_counted_because"]
        errors = np.round(np.transpose(list(self.errors_mm.values())), 3).tolist()
        return header, [[p.label, *mm, flag] for p, mm, flag in zip(self.pairs, errors, self.flags, strict=True)]


def default_tolerance_mm(baseline: Grid, followup: Grid) -> float:
    """The largest voxel dimension, after AAPM TG-132."""
    return float(max(baseline.spacing.max(), followup.spacing.max()))


def measure_errors(
    pairs: Sequence[LandmarkPair],
    transform: Transform | None,
    baseline: Grid,
    followup: Grid,
    *,
    tolerance_mm: float | None = None,
    used_guides: Array | None = None,
) -> LandmarkErrors:
    """With no `transform`, only the errors before registration.

    `used_guides` are the baseline points [n, 3] that pulled this transform: they do not count even if unmarked.
    """
    absent = (np.nan,) * 3
    starts = np.reshape([pair.baseline or absent for pair in pairs], (-1, 3))
    ends = np.reshape([pair.followup or absent for pair in pairs], (-1, 3))
    mappings = [Transform.identity()]
    if transform:
        mappings += [transform.affine, transform] if transform.spline else [transform]
    errors = {
        stage: np.linalg.norm(move(starts) - ends, axis=1) for stage, move in zip(ERROR_STAGES, mappings, strict=False)
    }
    is_guide = np.array([pair.guide for pair in pairs], bool)
    for guide in np.reshape([] if used_guides is None else used_guides, (-1, 3)):
        is_guide |= np.linalg.norm(starts - guide, axis=1) < _SAME_POINT_MM
    reasons = {
        Exclusion.NO_BASELINE_POINT: np.isnan(starts[:, 0]),
        Exclusion.NO_FOLLOWUP_POINT: np.isnan(ends[:, 0]),
        Exclusion.OUTSIDE_BASELINE: ~baseline.contains(starts),
        Exclusion.OUTSIDE_FOLLOWUP: ~followup.contains(ends),
        Exclusion.BY_REGISTRATION: np.array([pair.by_registration for pair in pairs], bool),
        Exclusion.GUIDE: is_guide,
    }
    flags = [next((reason for reason, applies in reasons.items() if applies[n]), None) for n in range(len(pairs))]
    tolerance = default_tolerance_mm(baseline, followup) if tolerance_mm is None else tolerance_mm
    return LandmarkErrors(pairs, errors, flags, tolerance)


def guide_points(pairs: Sequence[LandmarkPair]) -> tuple[Array, Array] | None:
    """The complete pairs marked as guides, as the pipeline takes them."""
    guides = np.array([(pair.baseline, pair.followup) for pair in pairs if pair.guide and pair.is_complete], float)
    return (guides[:, 0], guides[:, 1]) if len(guides) else None
