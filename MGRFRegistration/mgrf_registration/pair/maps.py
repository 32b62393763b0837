"""Maps for review, on a working grid of the baseline. Outside the lungs they are NaN."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.chest.masses import with_pleural_masses
from mgrf_registration.chest.overlap import seen_in_both
from mgrf_registration.chest.prepared import STANDARD_MM, PreparedChest, prepare_chest
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.difference.matched import match_pair
from mgrf_registration.pair.difference.pictures import change_map_of, subtraction_of
from mgrf_registration.pair.energy_maps import anchored_agreement, own_energies, wide_energies
from mgrf_registration.pair.map_styles import MAP_STYLES
from mgrf_registration.pair.result import Result
from mgrf_registration.similarity.agreement import in_common_values
from mgrf_registration.similarity.gibbs.appearance import Fit
from mgrf_registration.similarity.gibbs.lcdg import fit_lcdg, fit_two_gaussians
from mgrf_registration.similarity.metrics import BY_NAME

MAPS = {name: style.title for name, style in MAP_STYLES.items()}
_WIDE_FITS: dict[str, Fit] = {"lcdg-energy": fit_lcdg, "em-energy": fit_two_gaussians}
_WIDE_MM = 3.0


@dataclass(frozen=True, eq=False)
class ReviewMaps:
    """The maps of one result. Each scan is reduced once, when a map first needs it."""

    result: Result
    baseline: Volume
    followup: Volume

    def compute(self, name: str, transform: Transform | None = None) -> Volume:
        """One of `MAPS`. `transform` replaces the result's own, except in the confidence, which judges that alone."""
        if name not in MAPS:
            raise InputError(f"There is no map {name!r}. Choose from: {', '.join(MAPS)}.")
        transform = transform or self.result.transform
        if name == "jacobian":
            return _within(transform.jacobian_on(self._lungs.grid), self._lungs)
        if name == "confidence":
            judged = resample(self.result.baseline_lungs, self._lungs.grid, dtype=bool)
            return _within(resample(self.result.quality.confidence, judged.grid).array, judged)
        if name == "baseline-energy":
            return _in_lungs(own_energies(self.result.model, self._fixed), self._fixed)
        if name == "subtraction":
            return subtraction_of(match_pair(self._baseline, self._moving, transform))
        if name == "change":
            return change_map_of(match_pair(self._baseline, self._moving, self.result.transform))
        if name in _WIDE_FITS:
            level = self._with_masses.level(_WIDE_MM)
            return _in_lungs(wide_energies(level, _WIDE_FITS[name]), level)
        return self._compared(name, transform)

    def _compared(self, name: str, transform: Transform) -> Volume:
        fixed, moving = self._fixed, self._moving.level(STANDARD_MM)
        region = fixed.lungs & seen_in_both(fixed, self._moving.scanned, transform)
        own = replace(fixed, lung_share=region)
        if not region.any():
            return _in_lungs(own.image, own)
        warped = replace(own, image=resample(Volume(moving.image, moving.grid), fixed.grid, transform).array)
        if not BY_NAME[self.result.settings.metric].values_correspond:
            own, warped = in_common_values(own, warped)
        if name == "followup-energy":
            return _in_lungs(own_energies(self.result.model, warped), own)
        return _in_lungs(anchored_agreement(own, warped), own)

    @cached_property
    def _lungs(self) -> Volume:
        lungs = with_pleural_masses(self.result.baseline_lungs)
        grid = lungs.grid.crop(lungs.grid.box_around(lungs.nonzero_corners(), 5)).with_spacing(STANDARD_MM)
        return resample(lungs, grid, dtype=bool)

    @cached_property
    def _baseline(self) -> PreparedChest:
        return prepare_chest(self.baseline, self.result.baseline_lungs, "baseline")

    @cached_property
    def _with_masses(self) -> PreparedChest:
        return replace(self._baseline, lungs=with_pleural_masses(self._baseline.lungs))

    @property
    def _fixed(self) -> PyramidLevel:
        return self._with_masses.level(STANDARD_MM)

    @cached_property
    def _moving(self) -> PreparedChest:
        return prepare_chest(self.followup, self.result.followup_lungs, "follow-up")


def _in_lungs(values: Array, level: PyramidLevel) -> Volume:
    return _within(values, Volume(level.lungs, level.grid))


def _within(values: Array, region: Volume) -> Volume:
    return region.with_array(np.where(region.array, values, np.nan).astype(np.float32))
