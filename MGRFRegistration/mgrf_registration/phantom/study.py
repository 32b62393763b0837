"""Simulated scans of one person, half a year apart, with nodules that come, grow and stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.phantom.lesions import add_nodule
from mgrf_registration.phantom.motion import Motion
from mgrf_registration.phantom.person import branch_points, grow_person, nodule_site, scan_of, scanner_grid, with_noise

_FIRST_DATE, _DAYS_APART = date(2024, 1, 15), 180
_BREATHS_MM = (14.0, -6.0, 8.0)  # of the later scans in turn
_NOISE_HU = 18.0
_VOLUMES_MM3 = ((520, 990, 1880), (380, 380, 380), (0, 270, 520))  # one grows, one is stable and one is new


@dataclass(frozen=True, eq=False)
class PhantomHistory:
    lps: list[Array]  # its place in each scan, also where it is absent
    mm3: Sequence[float]  # 0 where it is absent


@dataclass(frozen=True, eq=False)
class PhantomStudy:
    scans: list[Volume]  # int16 HU
    dates: list[date]
    points: list[Array]  # the same vessel branch points [n, 3] in each scan
    nodules: list[PhantomHistory]


def make_phantom_study(
    spacing_mm: float | tuple[float, float, float] = 1.5,
    seed: int = 0,
    *,
    volumes_mm3: Sequence[Sequence[float]] = _VOLUMES_MM3,
) -> PhantomStudy:
    """`volumes_mm3` has a row for each nodule, and a column for each scan. The rest is as for the simulated pair."""
    rng, count = np.random.default_rng(seed), len(volumes_mm3[0])
    person, grid = grow_person(rng), scanner_grid(spacing_mm)
    motions = [Motion.random(rng, _BREATHS_MM[later % len(_BREATHS_MM)]) for later in range(count - 1)]

    def in_each_scan(points: Array) -> list[Array]:
        return [points, *(motion.baseline_to_followup(points) for motion in motions)]

    nodules: list[PhantomHistory] = []
    for number, volumes in enumerate(volumes_mm3):
        site = nodule_site(person, 1 if number % 2 else -1, rng, [nodule.lps[0] for nodule in nodules])
        nodules.append(PhantomHistory(in_each_scan(site), volumes))
    scans = []
    for number, motion in enumerate([None, *motions]):
        if motion:
            scan = scan_of(person, grid, motion.followup_to_baseline, motion.baseline_to_followup)
        else:
            scan = scan_of(person, grid, np.asarray, np.asarray)
        for nodule in nodules:
            if nodule.mm3[number]:
                add_nodule(scan, nodule.lps[number], nodule.mm3[number])
        scans.append(with_noise(scan, _NOISE_HU, rng))
    dates = [_FIRST_DATE + timedelta(_DAYS_APART * number) for number in range(count)]
    return PhantomStudy(scans, dates, in_each_scan(branch_points(person, rng)), nodules)
