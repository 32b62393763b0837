"""Real pairs with real nodules planted in them, registered after the planting. Every change in them is simulated."""

import csv
import pickle
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from benchmarks.cases import CASES_FOLDER, load_case
from benchmarks.nodules.sources import LESIONS, RealPair, real_pair, shared_tool, unpacked
from mgrf_registration import register
from mgrf_registration.api.registered import RegisteredPair, with_scans
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.resample import sample
from mgrf_registration.store.packed import pack_result, unpack_result
from training.patients import group_of, is_set_aside

_MISALIGNMENT_MM = 1.0  # between a planted follow-up nodule and where the unplanted pair's registration expects it
_APART_MM = 22  # between two nodules' surfaces
_INSIDE_MM, _AIRWAY_BELOW_HU = 10, -950
_COUNTS = {"spread": 26, "two-kernels": 26}  # one lung, and much tumour
_LARGEST_MM = 30
_FROM_MASS_MM, _FROM_SIMULATED_MM = 45, 15
_SUBSOLID_GROUPS = (4, 5)
_HIT_MM = 4  # from a small nodule's centre
_RIM_MM = 5  # a planted nodule brings a rim of its own lung, which is neither a hit nor false
FALSE, NEITHER = -1, -2
_PLACES = ("lung", "vessel", "lung", "pleura")


@dataclass(frozen=True)
class Scenario:
    title: str
    kind: str | None  # that a proposal must have; None if there must be none
    texture: str
    smallest_mm: float
    volumes: tuple[float, float]  # at baseline and follow-up, in multiples of the real nodule's


SCENARIOS = (
    Scenario("New solid", "new", "solid", 5, (0, 1)),
    Scenario("Vanished solid", "gone", "solid", 5, (1, 0)),
    Scenario("Doubled solid", "larger", "solid", 6, (1, 2)),
    Scenario("New ground glass", "new", "ground-glass", 8, (0, 1)),
    Scenario("Halved solid", "smaller", "solid", 6, (2, 1)),
    Scenario("New part-solid", "new", "part-solid", 6, (0, 1)),
    Scenario("Unchanged solid", None, "solid", 5, (1, 1)),
)
_ORDER = (0, 2, 1, 3, 6, 0, 2, 4, 1, 3, 2, 5, 6)  # those with a target come more often


@dataclass(frozen=True)
class Plant:
    scenario: Scenario
    place: str
    crop: str
    across_mm: float  # of the real nodule
    baseline_lps: Array
    followup_lps: Array

    @property
    def radius_mm(self) -> float:
        return self.across_mm / 2 * max(self.scenario.volumes) ** (1 / 3)

    @property
    def sign(self) -> int:
        return int(np.sign(self.scenario.volumes[1] - self.scenario.volumes[0]))


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    result: RegisteredPair
    plants: list[Plant]

    def truth_at(self, points: Array, signs: Array | int, followup_points: Array | None = None) -> Array:
        """For baseline points [n, 3]: the number of the planted change that each hits, or FALSE, or NEITHER.

        With `followup_points`, a hit in either scan counts.
        """
        truth = np.full(len(points), FALSE)
        for centre, reach_mm in _own_changes(self.name):
            truth[np.linalg.norm(points - centre, axis=1) < reach_mm] = NEITHER
        for number, plant in enumerate(self.plants):
            if plant.sign:
                away_mm = np.linalg.norm(points - plant.baseline_lps, axis=1)
                if followup_points is not None:
                    away_mm = np.minimum(away_mm, np.linalg.norm(followup_points - plant.followup_lps, axis=1))
                truth[(away_mm < plant.radius_mm + _RIM_MM) & (truth == FALSE)] = NEITHER
                truth[(away_mm < max(_HIT_MM, plant.radius_mm)) & (signs == plant.sign)] = number
        return truth


@cache
def _own_changes(name: str) -> list[tuple[Array, float]]:
    """Where a pair changed before any planting, or may have: the simulated nodules, and the mass of `rider`."""
    if name.startswith("sim"):
        return [(nodule["fixed_lps"], _FROM_SIMULATED_MM) for nodule in load_case(name).nodules]
    return [(np.array(LESIONS[name]), _FROM_MASS_MM)] if name == "rider" else []


@cache
def crops(texture: str, smallest_mm: float, set_aside: bool) -> list[dict]:
    """Those at the wall would bring a piece of it along."""
    table = next(unpacked("lidc-nodules/crops.tar").rglob("nodules.csv"))
    with table.open(newline="") as file:
        rows = [row | {"folder": table.parent / row["id"]} for row in csv.DictReader(file)]
    return [
        row
        for row in rows
        if _is_for_publishing(row) == set_aside
        and row["texture"] == texture
        and row["location_guess"] != "wall"
        and smallest_mm <= float(row["diameter_mm"]) <= _LARGEST_MM
    ]


def _is_for_publishing(crop: dict) -> bool:
    """The patients set aside from the network have hardly any subsolid nodules, so two more groups lend theirs."""
    lends = crop["texture"] != "solid" and group_of(crop["patient"]) in _SUBSOLID_GROUPS
    return is_set_aside(crop["patient"]) or lends


def planted_pair(name: str, seed: int, *, set_aside: bool) -> Run:
    """With nodules of the patients who were set aside, or of the others. Seed 0 plants none. Kept with the cases."""
    path = CASES_FOLDER / name / f"changes-{seed}{'-set-aside' if set_aside and seed else ''}.pickle"
    if not path.exists():
        result, plants = _planted(name, seed, set_aside) if seed else (real_pair(name).result, [])
        path.write_bytes(pickle.dumps((pack_result(result), result.scans, plants)))
    packed, scans, plants = pickle.loads(path.read_bytes())
    return Run(name, with_scans(unpack_result(packed), *scans), plants)


def _sites(pair: RealPair, place: str) -> Array:
    """Not in the trachea or a main bronchus, which the lung mask holds, nor where a cropped scan ends."""
    sites, (baseline, followup) = pair.sites[place], (scan.volume for scan in pair.scans)
    around = sites[:, None] + np.vstack([np.eye(3), -np.eye(3)]) * _INSIDE_MM
    is_inside = baseline.grid.contains(around) & followup.grid.contains(pair.result.transform(around))
    return sites[is_inside.all(axis=1) & (sample(baseline, sites) > _AIRWAY_BELOW_HU)]


def _planted(name: str, seed: int, set_aside: bool) -> tuple[RegisteredPair, list[Plant]]:
    pair, rng, transplant = real_pair(name), np.random.default_rng(seed), shared_tool("planting").transplant
    arrays = [scan.volume.array.copy() for scan in pair.scans]
    free = {place: _sites(pair, place) for place in set(_PLACES)}
    plans = list(product(_ORDER, _PLACES))
    plants: list[Plant] = []
    for number, place in (plans[n] for n in rng.permutation(len(plans))[: _COUNTS.get(name, len(plans))]):
        scenario = SCENARIOS[number]
        choices = crops(scenario.texture, scenario.smallest_mm, set_aside)
        crop, turn = choices[rng.integers(len(choices))], rng.uniform(0, 2 * np.pi)
        across_mm, sites = float(crop["diameter_mm"]), free[place]
        for other in plants:
            apart_mm = _APART_MM + (across_mm + other.across_mm) / 2
            sites = sites[np.linalg.norm(sites - other.baseline_lps, axis=1) > apart_mm]
        if not len(sites):
            continue
        site, offset = rng.choice(sites), rng.normal(size=3)
        centres = (site, pair.result.transform(site) + _MISALIGNMENT_MM * offset / np.linalg.norm(offset))
        for array, image, centre, volume in zip(arrays, pair.images, centres, scenario.volumes, strict=True):
            if volume:
                transplant(array, image, centre, crop["folder"], volume, turn)
        plants.append(Plant(scenario, place, crop["id"], across_mm, *centres))
    scans = (
        Scan(scan.volume.with_array(np.rint(array).astype(np.int16)), scan.info)
        for scan, array in zip(pair.scans, arrays, strict=True)
    )
    return register(*scans), plants
