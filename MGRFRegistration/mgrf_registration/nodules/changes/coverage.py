"""Which lung was searched for changes, and which was not."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import LOW_CONFIDENCE
from mgrf_registration.pair.result import Result
from mgrf_registration.quality.places import place_name

_GRID_MM = 4.0
_LEAST_GAP_ML = 5.0  # smaller ones count towards the totals, and are not listed
_LEAST_UNALIGNED_ML = 15.0  # a lesion that changed lowers the confidence in less lung than this


class Reason(StrEnum):
    BASELINE_ONLY = "only the baseline covers it"
    FOLLOWUP_ONLY = "only the follow-up covers it"
    UNALIGNED = "the scans do not line up there, which a large change can cause too"


@dataclass(frozen=True, eq=False)
class Unsearched:
    """One connected part of the lungs."""

    reason: Reason
    place: str
    ml: float
    baseline_lps: Array  # its centre, which may lie beyond the baseline scan


@dataclass(frozen=True, eq=False)
class Coverage:
    searched_ml: float
    unsearched_ml: float
    gaps: tuple[Unsearched, ...]  # the largest first

    @property
    def searched_share(self) -> float:
        return self.searched_ml / (self.searched_ml + self.unsearched_ml)


def nothing_searched(result: Result) -> Coverage:
    lungs, ml = result.baseline_lungs, _ml(result.baseline_lungs)
    centre = lungs.grid.to_lps(np.argwhere(lungs.array).mean(axis=0))
    return Coverage(0.0, ml, (Unsearched(Reason.UNALIGNED, "the lungs", ml, centre),))


def coverage_of(result: Result, scanned_twice: Volume, baseline_scanned: Volume) -> tuple[Coverage, Volume]:
    """With the mask of the baseline's lung that is not aligned. Both masks given are in the baseline's frame."""
    grid = scanned_twice.grid.with_spacing(_GRID_MM)
    lungs, twice = (resample(mask, grid, fill=0, dtype=bool).array for mask in (result.baseline_lungs, scanned_twice))
    doubtful = lungs & twice & (resample(result.quality.confidence, grid, fill=0).array < LOW_CONFIDENCE)
    # Thin rims go: along the pleura there is little to judge the alignment by.
    unaligned = _larger_parts(Volume(dilate(erode(doubtful, 1), 1), grid), _LEAST_UNALIGNED_ML)
    parts = {
        Reason.BASELINE_ONLY: Volume(lungs & ~twice, grid),
        Reason.FOLLOWUP_ONLY: _followup_only(result, baseline_scanned),
        Reason.UNALIGNED: unaligned,
    }
    gaps = [gap for reason, mask in parts.items() for gap in _gaps(result, reason, mask)]
    searched_ml = _ml(Volume(lungs & twice & ~unaligned.array, grid))
    return Coverage(searched_ml, sum(map(_ml, parts.values())), tuple(sorted(gaps, key=lambda gap: -gap.ml))), unaligned


def _followup_only(result: Result, baseline_scanned: Volume) -> Volume:
    """The follow-up's lungs, in the baseline's frame, where the baseline was not scanned."""
    lungs, lattice = result.followup_lungs, baseline_scanned.grid.with_spacing(_GRID_MM)
    corners = lattice.to_index(result.affine.inverse(lungs.nonzero_corners()))
    first, last = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    grid = Grid(tuple((last - first + 1).astype(int).tolist()), lattice.to_lps(first), lattice.steps)
    there = resample(lungs, grid, result.transform, fill=0, dtype=bool)
    return there.with_array(there.array & ~resample(baseline_scanned, grid, fill=0, dtype=bool).array)


def _gaps(result: Result, reason: Reason, mask: Volume) -> list[Unsearched]:
    labels, count = ndimage.label(_larger_parts(mask, _LEAST_GAP_ML).array)
    parts = (mask.with_array(labels == number + 1) for number in range(count))
    centred = ((part, part.grid.to_lps(np.argwhere(part.array).mean(axis=0))) for part in parts)
    corners = result.baseline_lungs.nonzero_corners()
    return [Unsearched(reason, place_name(at, corners), _ml(part), at) for part, at in centred]


def _larger_parts(mask: Volume, least_ml: float) -> Volume:
    labels = ndimage.label(mask.array)[0]
    return mask.with_array(mask.array & (np.bincount(labels.ravel()) * mask.grid.voxel_mm3 >= 1000 * least_ml)[labels])


def _ml(mask: Volume) -> float:
    return int(np.count_nonzero(mask.array)) * mask.grid.voxel_mm3 / 1000
