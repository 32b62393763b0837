"""Simulated nodules planted at random in a registered pair of real scans, and clicks where there is none."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.pair.result import Result
from mgrf_registration.phantom.lesions import add_nodule

_MISALIGNMENT_MM = 1.5  # between the planted follow-up nodule and where the registration expects it
_LUNG_HU = -850


@dataclass(frozen=True)
class Kind:
    site: str
    diameters_mm: tuple[float, float]
    hu: float = 30
    stays: bool = True


KINDS = {
    "Solid, in the lung": Kind("lung", (5, 15)),
    "Solid, on a vessel": Kind("vessel", (7, 15)),
    "Solid, on the pleura": Kind("pleura", (7, 18)),
    "Plain ground-glass": Kind("lung", (7, 20), hu=-620),
    "Faint ground-glass": Kind("lung", (8, 20), hu=-720),
    "Resolved, in the lung": Kind("lung", (5, 15), stays=False),
    "Resolved, on a vessel": Kind("vessel", (7, 15), stays=False),
    "Resolved, on the pleura": Kind("pleura", (7, 18), stays=False),
}


@dataclass(frozen=True)
class Trial:
    nodule: Nodule
    true_mm3: list[float]


def unit_vector(rng: np.random.Generator) -> Array:
    direction = rng.normal(size=3)
    return direction / np.linalg.norm(direction)


def sites(result: Result, baseline: Volume, followup: Volume, avoid: Array, rng: np.random.Generator) -> dict:
    """Shuffled points in the lung, in vessels and under the pleura, which both scans cover."""
    lungs = result.baseline_lungs
    depths = ndimage.distance_transform_edt(lungs.array, lungs.grid.spacing)
    indices = rng.permutation(np.argwhere(lungs.array))[:60_000]
    points, depth = lungs.grid.to_lps(indices), depths[tuple(indices.T)]
    hu, usable = sample(baseline, points), np.linalg.norm(points[:, None] - avoid, axis=2).min(axis=1) > 45
    for step in ([0, 0, 25], [0, 0, -25]):
        usable &= baseline.grid.contains(points + step) & followup.grid.contains(result.transform(points) + step)
    not_airway = ndimage.maximum_filter(depths, 7)[tuple(indices.T)] > 8
    return {
        "lung": points[usable & (depth > 10) & (hu < -750)],
        "vessel": points[usable & (depth > 12) & (hu > -400)],
        "pleura": points[usable & (depth < 1.2 * lungs.grid.spacing.min()) & (hu < -600) & not_airway],
    }


def trials(
    result: Result, baseline: Volume, followup: Volume, kind: Kind, places: Array, rng: np.random.Generator
) -> Iterator[Trial]:
    """Each nodule is planted in the writable scans, clicked up to 80 % of the way to its edge, and taken out."""
    tracker = NoduleTracker.of(result, baseline, followup)
    for place in places:
        diameter, proportions = rng.uniform(*kind.diameters_mm), tuple(np.exp(rng.uniform(-0.18, 0.18, 3)))
        volume, moved = np.pi / 6 * diameter**3, result.transform(place) + _MISALIGNMENT_MM * unit_vector(rng)
        plan = [(baseline, place, volume), (followup, moved, volume * rng.uniform(0.7, 2.2))][: 1 + kind.stays]
        parts = [scan.crop(scan.grid.box_around(centre, 20)) for scan, centre, _ in plan]
        before, truths = [part.array.copy() for part in parts], []
        for part, old, (_, centre, mm3) in zip(parts, before, plan, strict=True):
            add_nodule(part, centre, mm3, hu=kind.hu, proportions=proportions)
            # What lies beyond the pleura is no nodule.
            in_lung = float((part.array - old).sum()) * part.grid.voxel_mm3 / (kind.hu - _LUNG_HU)
            truths.append(in_lung if kind.site == "pleura" else mm3)
        reach = 0 if kind.site == "pleura" else rng.uniform(0, 0.4) * diameter
        yield Trial(tracker.follow(place + reach * unit_vector(rng)), truths)
        for part, old in zip(parts, before, strict=True):
            part.array[...] = old
