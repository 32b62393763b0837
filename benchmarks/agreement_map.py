"""The anchored energy's map on the true follow-ups: as they are, with planted nodules, and misaligned.

python -m benchmarks.agreement_map
"""

import numpy as np
from scipy import ndimage

from benchmarks.spoiling import with_bump
from benchmarks.tables import print_table
from benchmarks.verdicts import registered, scans_of
from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.maps import ReviewMaps
from mgrf_registration.phantom.lesions import add_nodule

RED, YELLOW = 0.3, 0.5
LEAST_SPOT_MM3 = 65  # a 5 mm nodule
NODULE_MM = (6, 8, 10)
PLACES, BUMPS, APART_MM = 24, 6, 42


def spread_out(lungs: Volume, rng: np.random.Generator) -> Array:
    places: list[Array] = []
    for point in lungs.grid.to_lps(rng.choice(np.argwhere(erode(lungs.array, 2)), 1000)):
        if all(np.linalg.norm(point - other) > APART_MM for other in places):
            places.append(point)
    return np.array(places[:PLACES])


def lowest_near(agreement: Volume, places: Array, voxels: int) -> Array:
    lowest = ndimage.minimum_filter(np.nan_to_num(agreement.array, nan=1), 2 * voxels + 1)
    return lowest[tuple(np.rint(agreement.grid.to_index(places)).astype(int).T)]


def row(name: str) -> list[object]:
    result, (baseline, followup), rng = registered(name), scans_of(name), np.random.default_rng(1)
    maps, places = ReviewMaps(result, baseline, followup), spread_out(result.baseline_lungs, rng)
    sound = maps.compute("agreement")
    spots_mm3 = np.bincount(ndimage.label(sound.array < RED)[0].ravel())[1:] * sound.grid.voxel_mm3
    coloured = np.count_nonzero(sound.array < YELLOW) / np.isfinite(sound.array).sum()

    planted, sizes = followup.with_array(followup.array.copy()), np.resize(NODULE_MM, len(places))
    for place, mm in zip(places, sizes, strict=True):
        add_nodule(planted, result.transform(place), np.pi / 6 * mm**3)
    is_red = lowest_near(ReviewMaps(result, baseline, planted).compute("agreement"), places, 1) < RED
    nodules = [f"{is_red[sizes == mm].sum()} of {(sizes == mm).sum()}" for mm in NODULE_MM]

    spoilt = result.transform
    for place, direction in zip(places[:BUMPS], rng.normal(size=(BUMPS, 3)), strict=True):
        spoilt = with_bump(spoilt, place, 10 * direction / np.linalg.norm(direction), 15)
    shown = (lowest_near(maps.compute("agreement", spoilt), places[:BUMPS], 2) < YELLOW).sum()
    return [name, (spots_mm3 >= LEAST_SPOT_MM3).sum(), f"{coloured:.1%}", *nodules, f"{shown} of {BUMPS}"]


if __name__ == "__main__":
    sizes = [f"New {mm} mm, under {RED}" for mm in NODULE_MM]
    header = ["Pair", f"Spots under {RED}", f"Lung under {YELLOW}", *sizes, f"10 mm off, under {YELLOW}"]
    print_table(header, map(row, ("rider", "spread")))
