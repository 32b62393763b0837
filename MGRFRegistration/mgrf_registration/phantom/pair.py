"""Two simulated scans of one person."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array, PointMapping
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.phantom.lesions import add_nodule
from mgrf_registration.phantom.motion import Motion
from mgrf_registration.phantom.person import (
    Person,
    branch_points,
    grow_person,
    nodule_site,
    scan_of,
    scanner_grid,
    with_noise,
)

_DAYS = 180
# The side (+1 is left), the baseline diameter in mm, and follow-up volume over baseline volume.
_NODULES = ((-1, 10.0, 1.9), (1, 9.0, 1.0))


@dataclass(frozen=True, eq=False)
class PhantomNodule:
    baseline_lps: Array
    followup_lps: Array
    baseline_mm3: float
    followup_mm3: float


@dataclass(frozen=True, eq=False)
class PhantomPair:
    baseline: Volume  # int16 HU
    followup: Volume
    baseline_points: Array  # vessel branch points [n, 3]
    followup_points: Array
    nodules: list[PhantomNodule]  # one that grows, then one that is stable
    days: int
    baseline_to_followup: PointMapping  # the true motion


def make_phantom_pair(
    spacing_mm: float | tuple[float, float, float] = 1.5,
    seed: int = 0,
    *,
    breath_mm: float = 14.0,
    noise_hu: float = 18.0,
) -> PhantomPair:
    """`spacing_mm` is one number, or three in array order: slice, row, column. Each seed is another person.

    `breath_mm` is how much lower the lung bases lie in the follow-up; it may be negative.
    """
    rng = np.random.default_rng(seed)
    person, motion = grow_person(rng), Motion.random(rng, breath_mm)
    points = branch_points(person, rng)
    nodules = [_place_nodule(person, motion, rng, *nodule) for nodule in _NODULES]

    grid = scanner_grid(spacing_mm)
    baseline = scan_of(person, grid, np.asarray, np.asarray)
    followup = scan_of(person, grid, motion.followup_to_baseline, motion.baseline_to_followup)
    for nodule in nodules:
        add_nodule(baseline, nodule.baseline_lps, nodule.baseline_mm3)
        add_nodule(followup, nodule.followup_lps, nodule.followup_mm3)
    baseline, followup = (with_noise(scan, noise_hu, rng) for scan in (baseline, followup))
    mapping = motion.baseline_to_followup
    return PhantomPair(baseline, followup, points, mapping(points), nodules, _DAYS, mapping)


def _place_nodule(
    person: Person, motion: Motion, rng: np.random.Generator, side: int, diameter_mm: float, growth: float
) -> PhantomNodule:
    site, volume = nodule_site(person, side, rng), np.pi / 6 * diameter_mm**3
    return PhantomNodule(site, motion.baseline_to_followup(site), volume, volume * growth)
