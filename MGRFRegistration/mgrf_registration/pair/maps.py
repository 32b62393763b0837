"""Maps for review, on a working grid of the baseline. Outside the lungs they are NaN."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.chest.overlap import seen_in_both
from mgrf_registration.chest.prepared import STANDARD_MM, PreparedChest, prepare_chest
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.difference.matched import match_pair
from mgrf_registration.pair.difference.pictures import change_map_of, subtraction_of
from mgrf_registration.pair.map_styles import MAP_STYLES
from mgrf_registration.pair.result import Result
from mgrf_registration.similarity.agreement import in_common_values
from mgrf_registration.similarity.comparison import some_of
from mgrf_registration.similarity.gibbs.anchored import equalised, field_of
from mgrf_registration.similarity.gibbs.appearance import GREYS, AppearanceModel, Fit, learn_model
from mgrf_registration.similarity.gibbs.cooccurrence import Field
from mgrf_registration.similarity.gibbs.energy import voxel_energies
from mgrf_registration.similarity.gibbs.lcdg import fit_lcdg, fit_two_gaussians
from mgrf_registration.similarity.metrics import BY_NAME

MAPS = {name: style.title for name, style in MAP_STYLES.items()}
_WIDE_FITS: dict[str, Fit] = {"lcdg-energy": fit_lcdg, "em-energy": fit_two_gaussians}
_WIDE_MM, _WIDE_RADIUS, _WIDE_LEARNING_VOXELS = 3.0, 7, 20_000
_SIGMA_VOXELS = 1.5
_BREATHING_SIGMA_VOXELS = 8
_UNLIKE_HU = 500
_ENERGY_FLOOR = 0.2  # where there is only noise, nothing disagrees
_VOXELS_PER_CHUNK = 1 << 16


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
            return _within(resample(self.result.quality.confidence, self._lungs.grid).array, self._lungs)
        if name == "baseline-energy":
            fixed = self._fixed
            return _within(_energies(self.result.model, fixed, fixed), Volume(fixed.lungs, fixed.grid))
        if name == "subtraction":
            return subtraction_of(match_pair(self._baseline, self._moving, transform))
        if name == "change":
            return change_map_of(match_pair(self._baseline, self._moving, self.result.transform))
        if name in _WIDE_FITS:
            return _wide_energy(self._baseline.level(_WIDE_MM), _WIDE_FITS[name])
        return self._compared(name, transform)

    def _compared(self, name: str, transform: Transform) -> Volume:
        fixed, moving = self._fixed, self._moving.level(STANDARD_MM)
        region = Volume(fixed.lungs & seen_in_both(fixed, self._moving.scanned, transform), fixed.grid)
        if not region.array.any():
            return _within(fixed.image, region)
        image = resample(Volume(moving.image, moving.grid), fixed.grid, transform).array
        warped = PyramidLevel(image, region.array, region.array, fixed.grid)
        own = fixed
        if not BY_NAME[self.result.settings.metric].values_correspond:
            own, warped = in_common_values(fixed, warped)
        energies = _energies(self.result.model, warped, warped)
        if name == "followup-energy":
            return _within(energies, region)
        # Vessels have far more energy than the air between them, so agreement is a share of the scans' own energy.
        energies += _energies(self.result.model, own, own) * region.array
        anchored, both = smooth(np.stack([_energies(self.result.model, warped, own), energies / 2]), _SIGMA_VOXELS)
        share = (anchored + _ENERGY_FLOOR) / (np.abs(both) + _ENERGY_FLOOR)
        return _within(np.minimum(share, _likeness(own, warped)), region)

    @cached_property
    def _lungs(self) -> Volume:
        lungs = self.result.baseline_lungs
        grid = lungs.grid.crop(lungs.grid.box_around(lungs.nonzero_corners(), 5)).with_spacing(STANDARD_MM)
        return resample(lungs, grid, dtype=bool)

    @cached_property
    def _baseline(self) -> PreparedChest:
        return prepare_chest(self.baseline, self.result.baseline_lungs, "baseline")

    @property
    def _fixed(self) -> PyramidLevel:
        return self._baseline.level(STANDARD_MM)

    @cached_property
    def _moving(self) -> PreparedChest:
        return prepare_chest(self.followup, self.result.followup_lungs, "follow-up")


def _wide_energy(level: PyramidLevel, split: Fit) -> Volume:
    field, voxels = Field(equalised(level), level.lungs, GREYS, _WIDE_RADIUS), np.flatnonzero(level.lungs)
    model = learn_model(field, some_of(voxels, _WIDE_LEARNING_VOXELS), _WIDE_RADIUS, level.grid.steps, split)
    energies = np.full(level.grid.shape, np.nan, np.float32)
    energies.reshape(-1)[voxels] = voxel_energies(model, field, voxels, field.at(field.sites(voxels)))
    return Volume(energies / (2 * len(model.potentials)), level.grid)


def _energies(model: AppearanceModel, centres: PyramidLevel, neighbours: PyramidLevel) -> Array:
    """Of each lung voxel of `centres` among its neighbours in `neighbours`, per neighbour."""
    own = field_of(centres)
    around = own if neighbours is centres else field_of(neighbours)
    voxels, energies = np.flatnonzero(centres.lungs), np.zeros(centres.grid.shape, np.float32)

    def fill(part: slice) -> None:
        levels = own.at(own.sites(voxels[part]))
        energies.reshape(-1)[voxels[part]] = voxel_energies(model, around, voxels[part], levels)

    parallel_map(fill, chunks(len(voxels), _VOXELS_PER_CHUNK))
    return energies / (2 * len(model.potentials))


def _likeness(baseline: PyramidLevel, warped: PyramidLevel) -> Array:
    """1 for equal density, breathing aside. The top grey level holds dense lung and nodules alike; this does not."""
    difference = (warped.image - baseline.image) * warped.lungs
    breathing = smooth(difference, _BREATHING_SIGMA_VOXELS) / (smooth(warped.lungs, _BREATHING_SIGMA_VOXELS) + 1e-6)
    return 1 - np.abs(smooth(difference - breathing * warped.lungs, _SIGMA_VOXELS)) / _UNLIKE_HU


def _within(values: Array, region: Volume) -> Volume:
    return region.with_array(np.where(region.array, values, np.nan).astype(np.float32))
