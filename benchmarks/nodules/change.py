"""Change in nodules that are planted in real pairs. All of it is simulated."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.nodules.sources import LESIONS, RealPair, real_pair, set_aside_crops, shared_tool
from benchmarks.tables import print_table
from mgrf_registration.base.arrays import Array
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.tracking import NoduleTracker

PAIRS = ("spread", "rider", "two-kernels", "sim-thin")
_MISALIGNMENT_MM = 1.0  # between the planted follow-up nodule and where the registration expects it
_REACH_MM = 45
_PLACES = ("lung", "lung", "vessel", "pleura")
_RATIOS = (0.6, 1.3, 1.5, 2.0)
_SMALLEST_MM = 5.0

type Planter = Callable[..., None]  # of an array, its image and a centre
type Plan = tuple[Sequence[Planter], Sequence[Planter]]


@dataclass(frozen=True)
class Trial:
    pair: str
    place: str
    crop: dict
    ratio: float
    nodule: Nodule

    @property
    def error(self) -> float:
        """Of the ratio of volumes; infinite if none is given."""
        growth = self.nodule.growth(None)
        return abs((1 + growth.volume_change_percent / 100) / self.ratio - 1) if growth else np.inf


@contextmanager
def planted(pair: RealPair, site: Array, plan: Plan, rng: np.random.Generator) -> Iterator[None]:
    offset = rng.normal(size=3)
    centres = (site, pair.result.transform(site) + _MISALIGNMENT_MM * offset / np.linalg.norm(offset))
    parts = [
        scan.volume.crop(scan.volume.grid.box_around(at, _REACH_MM)).array
        for scan, at in zip(pair.scans, centres, strict=True)
    ]
    before = [part.copy() for part in parts]
    for scan, image, centre, planters in zip(pair.scans, pair.images, centres, plan, strict=True):
        for plant in planters:
            plant(scan.volume.array, image, centre)
    yield
    for part, old in zip(parts, before, strict=True):
        part[...] = old


def followed(pair: RealPair, sites: Array, plan: Plan, rng: np.random.Generator) -> Nodule:
    site = rng.choice(sites)
    with planted(pair, site, plan, rng):
        return NoduleTracker.of(pair.result, *pair.scans).follow(site + rng.uniform(-0.8, 0.8, 3))


def transplants(name: str, count: int, seed: int) -> Iterator[Trial]:
    """Every other one is unchanged. Crops of nodules at the wall would bring a piece of it along."""
    pair, rng, transplant = real_pair(name), np.random.default_rng(seed), shared_tool("planting").transplant
    crops = [row for row in set_aside_crops() if row["location_guess"] != "wall"]
    crops = [row for row in crops if float(row["diameter_mm"]) >= _SMALLEST_MM]
    for number in range(count):
        crop, place = crops[rng.integers(len(crops))], _PLACES[number // 2 % len(_PLACES)]
        ratio = rng.choice(_RATIOS) if number % 2 else 1.0
        plant = partial(transplant, nodule=crop["folder"], turn=rng.uniform(0, 2 * np.pi))
        radius_mm = float(crop["diameter_mm"]) / 2 * max(1, ratio) ** (1 / 3)
        sites = pair.touching(radius_mm) if place == "pleura" else pair.sites[place]
        plan = ([plant], [partial(plant, volume_ratio=ratio)])
        yield Trial(name, place, crop, ratio, followed(pair, sites, plan, rng))


def of_transplants(count: int, seed: int) -> list[Trial]:
    trials = [trial for n, name in enumerate(PAIRS) for trial in transplants(name, count, seed + n)]
    groups = {"all": trials}
    for key in (
        lambda trial: trial.pair,
        lambda trial: trial.place,
        lambda trial: "solid" if trial.crop["texture"] == "solid" else "subsolid",
        lambda trial: "5 to 8 mm" if float(trial.crop["diameter_mm"]) < 8 else "8 mm and over",
    ):
        groups |= {name: [trial for trial in trials if key(trial) == name] for name in sorted(set(map(key, trials)))}
    header = [
        "Nodules",
        "Matched",
        "Ratio within 10 %",
        "Unchanged: reach 25 %",
        "Unchanged: called changed",
        "Grown by half or more: called growth",
    ]
    print_table(header, (_row(name, group) for name, group in groups.items()))
    return trials


def _row(name: str, trials: Sequence[Trial]) -> list[str]:
    def count(hits: list[bool]) -> str:
        return f"{sum(hits)} of {len(hits)}"

    matched = [(trial, growth) for trial in trials if (growth := trial.nodule.growth(None))]
    return [
        name,
        f"{len(matched)} of {len(trials)}",
        f"{np.mean([trial.error <= 0.1 for trial, _ in matched]):.0%}",
        count([trial.error >= 0.25 for trial, _ in matched if trial.ratio == 1]),
        count([growth.change != "no measurable change" for trial, growth in matched if trial.ratio == 1]),
        count([growth.change == "growth" for trial, growth in matched if trial.ratio >= 1.5]),
    ]


def of_balls(count: int, seed: int) -> None:
    def ball(across_mm: float, value: float = 30, edge_mm: float = 0.3) -> Planter:
        return partial(shared_tool("planting").ball, across_mm=across_mm, value=value, edge_mm=edge_mm)

    haze = ball(16, -600)
    plans: dict[str, Plan] = {
        "Soft-edged 9 mm, unchanged": ([ball(9, edge_mm=1)], [ball(9, edge_mm=1)]),
        "Ground glass 16 mm, unchanged": ([haze], [haze]),
        "Part-solid, unchanged": ([haze, ball(6)], [haze, ball(6)]),
        "Part-solid, core from 5 to 8 mm": ([haze, ball(5)], [haze, ball(8)]),
        "Ground glass gains a 5 mm core": ([haze], [haze, ball(5)]),
        "12 to 16 mm, and cavitates": ([ball(12)], [ball(16), ball(11, -950)]),
        "15 to 5 mm": ([ball(15)], [ball(5)]),
        "Solid 8 mm, gone": ([ball(8)], []),
        "Ground glass, gone": ([haze], []),
    }

    def outcomes(plan: Plan) -> str:
        rng = np.random.default_rng(seed)
        nodules = (
            followed(pair, pair.sites["lung"], plan, rng) for pair in map(real_pair, PAIRS) for _ in range(count)
        )
        found = Counter(growth.change if (growth := one.growth(None)) else one.status(None) for one in nodules)
        return "; ".join(f"{number} {outcome}" for outcome, number in found.most_common())

    print_table(["Simulated balls", "Outcomes"], ([title, outcomes(plan)] for title, plan in plans.items()))


def of_real_masses() -> None:
    def row(name: str) -> list[object]:
        pair = real_pair(name)
        nodule = NoduleTracker.of(pair.result, *pair.scans).follow(np.array(LESIONS[name]))
        sizes = (
            one.figures and f"{one.figures.volume_mm3 / 1000:.1f} ml, {one.figures.long_mm:.0f} mm"
            for one in (nodule.baseline, nodule.followup)
        )
        growth = nodule.growth(None)
        return [name, *sizes, growth and f"{growth.volume_change_percent:+.0f} %, {growth.change}"]

    print_table(["Real mass", "Baseline", "Follow-up", "Change"], map(row, ("rider", "two-kernels")))
