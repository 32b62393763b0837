"""A scan made ready for registration: checked, in HU, reduced, and cropped to its lungs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.haze import AERATED_BELOW_HU, with_hazy_lung
from mgrf_registration.chest.hounsfield import LOWEST_HU, hounsfield_offset, sparse_values
from mgrf_registration.chest.level import TISSUE_HU, PyramidLevel
from mgrf_registration.chest.lungs import LEAST_LUNG_ML, SPACING_MM, segment_lungs
from mgrf_registration.chest.noise import NOISE_LEVEL_MM, signal_share
from mgrf_registration.chest.scanned import LEAST_SLICES, padding_and_holes, upright_values, without_blank_slices
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.pyramid import nearest_on, regrid, shrink
from mgrf_registration.geometry.resample import resample, sample
from mgrf_registration.geometry.volume import Volume

FINEST_MM = 1.4  # finer voxels cost time, and aligned no better
STANDARD_MM = 2.0  # of the appearance model and the maps
_STANDARD_SERVES_FROM_MM = 2.6
_MARGIN_MM = 14  # around the lungs
_LEAST_EXTENT_MM, _MOST_EXTENT_MM = 20, 2500
_MOST_LUNG_EXTENT_MM = 600
_LEAST_CEILING = 0.38  # with more noise than that, a true match cannot be told from a forced one
_LEAST_AERATED_SHARE = 0.25  # of a given mask, for the values to be taken as CT numbers


@dataclass(frozen=True, eq=False)
class PreparedChest:
    image: Volume  # values that are not CT numbers are stretched over the same range
    lungs: Volume
    scanned: Volume  # on the grid of `lungs`: inside the field of view
    voxel_mm: float  # the side of a cube with the volume of the scan's own voxel
    body: Volume | None  # the whole scan in HU, bones too, coarsely; None if its values are not CT numbers
    borrowed: Array | None = None  # the part of `lungs` that only the other scan shows as lung
    _levels: dict[float, PyramidLevel] = field(default_factory=dict, init=False)

    def level(self, spacing_mm: float) -> PyramidLevel:
        if spacing_mm not in self._levels:
            # Coarse levels come from the standard one, which is far smaller than the image.
            source = self.image
            if spacing_mm > _STANDARD_SERVES_FROM_MM:
                standard = self.level(STANDARD_MM)
                source = Volume(standard.image, standard.grid)
            grid = self.image.grid.with_spacing(spacing_mm)
            image, lungs = regrid(source, grid, sharp=True).array, regrid(self.lungs, grid).array
            self._levels[spacing_mm] = PyramidLevel(image, lungs, nearest_on(self.scanned, grid), grid)
        return self._levels[spacing_mm]

    @property
    def own_lungs(self) -> Volume:
        return self.lungs if self.borrowed is None else self.lungs.with_array(self.lungs.array & ~self.borrowed)

    @property
    def lung_ml(self) -> float:
        return np.count_nonzero(self.lungs.array) * self.lungs.grid.voxel_mm3 / 1000

    @property
    def lung_centre(self) -> Array:
        return self.lungs.grid.to_lps(np.argwhere(self.lungs.array).mean(axis=0))

    @cached_property
    def signal_share(self) -> float:
        return 1.0 if self.body is None else signal_share(self.level(NOISE_LEVEL_MM))

    @cached_property
    def cut_share(self) -> float:
        """The share of the lungs' surface that is the edge of the scan, and not pleura."""
        lungs, scanned = np.pad(self.lungs.array, 1), np.pad(self.scanned.array, 1)
        surface = dilate(lungs & scanned, 1) & ~(lungs & scanned)
        return float((surface & ~scanned).sum() / max(1, int(surface.sum())))


def levels_of(baseline: PreparedChest, followup: PreparedChest, spacing_mm: float) -> list[PyramidLevel]:
    return parallel_map(lambda chest: chest.level(spacing_mm), (baseline, followup))


def noise_ceiling(baseline: PreparedChest, followup: PreparedChest) -> float:
    """The share of an ordinary pair's correlation that these scans could reach if they were aligned."""
    return max(_LEAST_CEILING, float(np.sqrt(baseline.signal_share * followup.signal_share)))


def prepare_chest(scan: Volume, mask: Volume | None, name: str) -> PreparedChest:
    """Check and reduce `scan`, and find its lungs unless `mask` gives them. Messages call the scan `name`."""
    _check_size(scan.grid, name)
    scan, gaps = without_blank_slices(scan, name)
    given = None if mask is None else _given_lungs(mask, name)
    offset = hounsfield_offset(scan)
    if given is not None and offset is not None and not _has_dark_lungs(scan, given, offset):
        offset = None
    if offset is None and given is None:
        raise InputError(
            f"No lungs can be found in the {name} scan, because its values are not those of a chest CT "
            "(air near -1000 and soft tissue near 0). If it does show lungs, give lung masks for both scans."
        )
    image = _reduced(scan, offset)
    small = shrink(image, SPACING_MM)
    values = upright_values(scan, small.grid)
    padding, holes = padding_and_holes(values, offset)
    if gaps is not None:
        holes |= upright_values(gaps, small.grid)
    if given is None:
        lungs = with_hazy_lung(segment_lungs(small, padding), small)
        if not lungs.array.any():
            raise InputError(
                f"No lungs were found in the {name} scan. If it shows over {LEAST_LUNG_ML} ml, give a lung mask."
            )
    else:
        lungs = resample(given, small.grid, fill=0, dtype=bool)
        if np.count_nonzero(lungs.array) * small.grid.voxel_mm3 < 1000 * LEAST_LUNG_ML:
            raise InputError(f"Less than {LEAST_LUNG_ML} ml of the {name} lung mask lies inside the {name} scan.")
    scanned = resample(small.with_array(~padding & ~holes), lungs.grid, dtype=bool)
    cropped = image.crop(image.grid.box_around(lungs.nonzero_corners(), _MARGIN_MM))
    extent_mm = (cropped.grid.spacing * cropped.grid.shape).max()
    if extent_mm > _MOST_LUNG_EXTENT_MM:
        raise InputError(
            f"The {name} lungs would be {extent_mm:.0f} mm long; the limit is {_MOST_LUNG_EXTENT_MM}. "
            "Check the scan's voxel size, and that any mask holds only lung."
        )
    cropped = cropped.with_array(np.ascontiguousarray(cropped.array))
    body = None if offset is None else small.with_array(values - np.float32(offset))
    return PreparedChest(cropped, lungs, scanned, scan.grid.voxel_mm3 ** (1 / 3), body)


def _check_size(grid: Grid, name: str) -> None:
    extent_mm = grid.spacing * grid.shape
    if min(grid.shape) < LEAST_SLICES or extent_mm.min() < _LEAST_EXTENT_MM:
        raise InputError(
            f"The {name} scan has only {min(grid.shape)} slice(s), over {extent_mm.min():.3g} mm. "
            f"A volume of at least {LEAST_SLICES} slices and {_LEAST_EXTENT_MM} mm is needed."
        )
    if extent_mm.max() > _MOST_EXTENT_MM:
        raise InputError(
            f"The {name} scan would be {extent_mm.max():.0f} mm long; the limit is {_MOST_EXTENT_MM}. "
            "Check its voxel size."
        )


def _given_lungs(mask: Volume, name: str) -> Volume:
    share = shrink(mask, SPACING_MM / 2, lambda labels: np.abs(labels) > 0)
    millilitres = share.array.sum() * share.grid.voxel_mm3 / 1000
    if millilitres == 0:
        raise InputError(f"The {name} lung mask is empty.")
    if millilitres < LEAST_LUNG_ML:
        raise InputError(f"The {name} lung mask holds only {millilitres:.1f} ml; a lung has over {LEAST_LUNG_ML}.")
    return share


def _nearest_values(scan: Volume, points: Array) -> Array:
    indices = np.clip(np.rint(scan.grid.to_index(points)).astype(int), 0, np.array(scan.grid.shape) - 1)
    return scan.array[tuple(np.moveaxis(indices, -1, 0))]


def _has_dark_lungs(scan: Volume, lungs: Volume, offset: float) -> bool:
    points = scan.grid.with_spacing(8).points()
    values = _nearest_values(scan, points[sample(lungs, points, fill=0) > 0.5])
    return bool(np.count_nonzero(values < offset + AERATED_BELOW_HU) >= _LEAST_AERATED_SHARE * values.size)


def _reduced(scan: Volume, offset: float | None) -> Volume:
    """Upright, at about the finest working spacing, with values from air to tissue."""
    if offset is None:
        low, high = np.percentile(sparse_values(scan.array), [0.2, 99.8]).tolist()
    else:
        low, high = offset + LOWEST_HU, offset + TISSUE_HU

    def clip(values: Array) -> Array:
        is_float, values = values.dtype.kind == "f", values.astype(np.float32)
        if is_float:
            values[values == np.inf] = low
        return np.fmin(np.fmax(values, low, out=values), high, out=values)  # unlike clip, these drop NaN

    image = shrink(scan, FINEST_MM, clip).upright()
    values = np.ascontiguousarray(image.array)
    values -= low
    values *= (TISSUE_HU - LOWEST_HU) / max(high - low, 1e-30)
    values += LOWEST_HU
    return image.with_array(values)
