"""What the checks of an alignment conclude."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume

Verdict = Literal["good", "check", "failed"]


@dataclass(frozen=True, eq=False)
class Quality:
    verdict: Verdict
    reasons: list[str]
    signals: dict[str, float]
    confidence: Volume  # 0 to 1 on a coarse baseline grid; 0 away from the lungs and where nothing was scanned

    def confidence_at(self, baseline_points: Array) -> Array:
        return sample(self.confidence, np.asarray(baseline_points, float), fill=0)
