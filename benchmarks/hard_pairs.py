"""The benchmark pairs under simulated disease, noise, cut fields of view and wrong headers.

python -m benchmarks.hard_pairs
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.hardships import denser, lung_part, misscaled, noisier, slab
from benchmarks.tables import print_table
from benchmarks.verdicts import registered, scans_of
from mgrf_registration import register
from mgrf_registration.geometry.morphology import erode
from mgrf_registration.geometry.volume import Volume

BASELINE, FOLLOWUP, BOTH = (0,), (1,), (0, 1)
POINTS = 3000


@dataclass(frozen=True)
class Hardship:
    name: str
    apply: Callable[[Volume, Volume, int], Volume]  # to a scan, given its lungs and a seed
    factors: tuple[float, float, float] = (1, 1, 1)  # on its coordinates


def dense(part: str, share: float) -> Hardship:
    return Hardship(f"{part}: {share:.0%} fluid", lambda scan, lungs, _: denser(scan, lung_part(lungs, part), share))


def cut(name: str, low: float, high: float) -> Hardship:
    return Hardship(name, lambda scan, lungs, _: slab(scan, lungs, low, high))


def noise(hu: float) -> Hardship:
    return Hardship(f"{hu} HU of noise", lambda scan, _, seed: noisier(scan, hu, seed))


def scale(name: str, *factors: float) -> Hardship:
    return Hardship(name, lambda scan, *_: misscaled(scan, np.array(factors)), factors)


PAIRS = (
    ("spread", FOLLOWUP, dense("all", 0.6)),
    ("sim-thick", FOLLOWUP, dense("one lung", 0.6)),
    ("spread", FOLLOWUP, dense("patches", 0.6)),
    ("rider", BASELINE, dense("lower lobe", 0.9)),
    ("spread", FOLLOWUP, dense("lower lobe", 1)),
    ("sim-thick", BOTH, dense("one lung", 0.9)),
    ("spread", BASELINE, cut("bases only", -1, 0.3)),
    ("spread", FOLLOWUP, cut("bases only", -1, 0.3)),
    ("sim-thin", BASELINE, cut("apices only", 0.75, 2)),
    ("sim-thick", BOTH, noise(250)),
    ("spread", FOLLOWUP, scale("slice spacing x 1.1", 1, 1, 1.1)),
    ("spread", FOLLOWUP, scale("pixel size x 1.15", 1.15, 1.15, 1)),
)


def row(name: str, sides: tuple[int, ...], hardship: Hardship) -> list[object]:
    clean, scans = registered(name), list(scans_of(name))
    lungs = clean.baseline_lungs, clean.followup_lungs
    points = lungs[0].grid.to_lps(np.random.default_rng(0).choice(np.argwhere(erode(lungs[0].array, 2)), POINTS))
    places = [points, clean.transform(points)]
    for side in sides:
        scans[side], places[side] = hardship.apply(scans[side], lungs[side], side), places[side] * hardship.factors
    result = register(*scans)
    in_both = scans[0].grid.contains(places[0]) & scans[1].grid.contains(places[1])
    off_mm = np.linalg.norm(result.transform(places[0]) - places[1], axis=1)[in_both].mean()
    scan = {BASELINE: "baseline", FOLLOWUP: "follow-up", BOTH: "both"}[sides]
    verdict = result.verdict + ("" if result.quality.scale_is_plausible else ", wrong scale")
    return [name, scan, hardship.name, f"{off_mm:.1f}", f"{result.quality.signals['judged_share']:.0%}", verdict]


if __name__ == "__main__":
    print_table(["Pair", "Scan", "Hardship", "Off, mm", "Judged", "Verdict"], (row(*pair) for pair in PAIRS))
