"""Everything a registration finds."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.monitor import Convergence
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.settings import Settings
from mgrf_registration.quality.assessment import Quality, Verdict
from mgrf_registration.similarity.gibbs.appearance import AppearanceModel


@dataclass(frozen=True, eq=False, repr=False)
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
    guides: tuple[Array, Array] | None = None  # the baseline and follow-up points [n, 3] that pulled the transform
    # Bool, on the grids of the lungs: inside the field of view. Results of format version 1 have none.
    baseline_scanned: Volume | None = None
    followup_scanned: Volume | None = None

    def __repr__(self) -> str:
        guided = f", {len(self.guides[0])} guide(s)" if self.guides else ""
        lines = [
            f"Result: {self.verdict} ({self.settings.stage}, {self.settings.metric}{guided})",
            *(f"  - {reason}" for reason in self.reasons),
            "Lungs: {:.2f} L at baseline, {:.2f} L at follow-up".format(*self.lung_litres),
        ]
        return "\n".join(lines)

    @property
    def lung_litres(self) -> list[float]:
        """At baseline and at follow-up."""
        masks = (self.baseline_lungs, self.followup_lungs)
        return [np.count_nonzero(mask.array) * mask.grid.voxel_mm3 / 1e6 for mask in masks]

    @property
    def affine(self) -> Transform:
        return self.transform.affine

    @property
    def verdict(self) -> Verdict:
        return self.quality.verdict

    @property
    def reasons(self) -> list[str]:
        return self.quality.reasons
