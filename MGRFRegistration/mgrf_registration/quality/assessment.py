"""What the checks of an alignment conclude."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume


class Verdict(StrEnum):
    GOOD = "good"
    CHECK = "check"
    FAILED = "failed"


@dataclass(frozen=True, eq=False)
class Quality:
    verdict: Verdict
    reasons: list[str]
    signals: dict[str, float]
    confidence: Volume  # 0 to 1 on a coarse baseline grid; 0 away from the lungs and where nothing was scanned
    # False if the chest wall changes size between the scans. A voxel size is then wrong: compare no sizes.
    scale_is_plausible: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "verdict", Verdict(self.verdict))  # a stored result holds it as text

    def confidence_at(self, baseline_points: Array) -> Array:
        return sample(self.confidence, np.asarray(baseline_points, float), fill=0)
