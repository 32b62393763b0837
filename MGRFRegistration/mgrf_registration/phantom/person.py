"""One simulated person, and a scan of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mgrf_registration.base.arrays import Array, PointMapping
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.separable import apply_per_axis, gaussian_weights
from mgrf_registration.geometry.volume import AIR_HU, Volume
from mgrf_registration.phantom.chest import BLOOD_HU, BONE_HU, MARROW_HU, Chest
from mgrf_registration.phantom.tubes import Tubes, draw_tubes, grow_tree

_FIELD_OF_VIEW_MM = np.array([330.0, 280.0, 370.0])  # along S, P, L
_TWIGS_PER_TREE = 1800
_LANDMARKS = 100
_NODULES_APART_MM = 30.0
_MOTION_GRID_MM = 7.0
_VOXELS_PER_SLAB = 1 << 16


@dataclass(frozen=True, eq=False)
class Person:
    chest: Chest
    vessels: Tubes
    airways: Tubes


def _lung_points(chest: Chest, side: int, depth_mm: float, rng: np.random.Generator) -> Array:
    points = rng.uniform([0, -100, -150], [140, 100, 130], (16 * _TWIGS_PER_TREE, 3)) * [side, 1, 1]
    return points[chest.lungs(points.T) < -depth_mm]


def grow_person(rng: np.random.Generator) -> Person:
    chest, carina = Chest.random(rng), np.array([0.0, 10, 42])
    vessels, airways = [], [Tubes.along(np.linspace([0, -4, 175], carina, 8), 8.0)]
    for side in (-1, 1):
        artery_root, vein_root = np.array([[24.0 * side, -2, 20], [24.0 * side, 10, -12]]) + rng.normal(0, 2, (2, 3))
        arteries, veins = (
            grow_tree(root, _lung_points(chest, side, 1.5, rng)[:_TWIGS_PER_TREE], rng)
            for root in (artery_root, vein_root)
        )
        # A bronchus runs beside each large artery.
        beside, large = np.array([0, 7.0, 4.0]), arteries.thicker_than(1.7)
        bronchi = Tubes(large.starts + beside, large.ends + beside, 0.8 * large.radii)
        vessels += [arteries, veins]
        airways += [Tubes.along(np.stack([carina, bronchi.starts[0]]), 5.5), bronchi]
    return Person(chest, Tubes.joined(vessels), Tubes.joined(airways))


def branch_points(person: Person, rng: np.random.Generator) -> Array:
    starts, branches = np.unique(person.vessels.thicker_than(0.8).starts, axis=0, return_counts=True)
    return rng.permutation(starts[(branches > 1) & (person.chest.lungs(starts.T) < -5)])[:_LANDMARKS]


def nodule_site(person: Person, side: int, rng: np.random.Generator, taken: Sequence[Array] = ()) -> Array:
    """Deep in the lung on `side` (+1 is left), and away from the larger vessels and the sites that are `taken`."""
    sites, vessels = _lung_points(person.chest, side, 16, rng), person.vessels.thicker_than(0.7)
    for other in taken:
        sites = sites[np.linalg.norm(sites - other, axis=1) > _NODULES_APART_MM]
    return sites[KDTree(np.concatenate([vessels.starts, vessels.ends])).query(sites[:60])[0].argmax()]


def scanner_grid(spacing_mm: float | tuple[float, float, float]) -> Grid:
    spacing = np.broadcast_to(np.asarray(spacing_mm, float), 3)
    shape = np.rint(_FIELD_OF_VIEW_MM / spacing).astype(int)
    return Grid.axial(tuple(shape.tolist()), spacing, (-(shape - 1) * spacing / 2)[::-1] - [0, 0, 8])


def scan_of(person: Person, grid: Grid, to_baseline: PointMapping, from_baseline: PointMapping) -> Volume:
    """The motion is smooth, so it is evaluated on a coarse grid and interpolated."""
    shape = tuple((_FIELD_OF_VIEW_MM // _MOTION_GRID_MM + 2).astype(int).tolist())
    coarse = Grid.axial(shape, (_MOTION_GRID_MM,) * 3, grid.origin)
    places = to_baseline(coarse.points())
    squeeze = np.abs(np.linalg.det(np.stack([np.gradient(places, _MOTION_GRID_MM, axis=a) for a in range(3)], axis=-1)))
    fields = np.stack([*np.moveaxis(places, -1, 0), squeeze]).astype(np.float32)  # lung keeps its mass
    along_k, along_j, along_i = (
        gaussian_weights(np.arange(n) * step / _MOTION_GRID_MM, length, 0)
        for n, step, length in zip(grid.shape, grid.spacing, shape, strict=True)
    )
    scan, edge_mm = Volume(np.empty(grid.shape, np.float32), grid), 1.3 * float(grid.spacing.mean())

    def fill(planes: slice) -> None:
        fine = apply_per_axis(fields, [along_k[planes], along_j, along_i])
        scan.array[planes] = person.chest.hounsfield(fine[:3], fine[3], edge_mm)

    parallel_map(fill, chunks(grid.shape[0], _VOXELS_PER_SLAB // (grid.shape[1] * grid.shape[2])))
    ribs = Tubes.along(person.chest.rib_paths(), 5.0).moved(from_baseline)
    airways = person.airways.moved(from_baseline)
    draw_tubes(scan, ribs, BONE_HU)
    draw_tubes(scan, ribs.scaled(0.55), MARROW_HU)
    draw_tubes(scan, airways.scaled(1.35), 0)
    draw_tubes(scan, person.vessels.moved(from_baseline), BLOOD_HU)
    draw_tubes(scan, airways, AIR_HU)
    return scan


def with_noise(scan: Volume, noise_hu: float, rng: np.random.Generator) -> Volume:
    noisy = scan.array + np.float32(noise_hu) * rng.standard_normal(scan.array.shape, np.float32)
    return scan.with_array(np.rint(np.maximum(noisy, -1024)).astype(np.int16))
