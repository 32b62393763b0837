"""Everything a registration finds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.settings import Settings
from mgrf_registration.similarity.gibbs.appearance import AppearanceModel

Verdict = Literal["good", "check", "failed"]


@dataclass(frozen=True, eq=False)
class Quality:
    verdict: Verdict
    reasons: list[str]
    signals: dict[str, float]
    confidence: Volume  # 0 to 1 on a coarse baseline grid; 0 away from the lungs and where nothing was scanned

    def confidence_at(self, baseline_points: Array) -> Array:
        return sample(self.confidence, np.asarray(baseline_points, float), fill=0)


@dataclass(frozen=True)
class Convergence:
    """The similarity after each step of one level. Higher is better; levels are not on one scale."""

    stage: str
    spacing_mm: float
    values: list[float]


@dataclass(frozen=True, eq=False)
class Result:
    transform: Transform  # baseline point -> follow-up point, the whole mapping
    quality: Quality
    baseline_lungs: Volume  # bool, on a working grid of about 2 mm
    followup_lungs: Volume
    model: AppearanceModel
    convergence: list[Convergence]
    settings: Settings
    timings: dict[str, float]  # seconds
    baseline_info: ScanInfo
    followup_info: ScanInfo

    @property
    def affine(self) -> Transform:
        return self.transform.affine

    @property
    def verdict(self) -> Verdict:
        return self.quality.verdict

    @property
    def reasons(self) -> list[str]:
        return self.quality.reasons
