"""Real nodules of the patients who were set aside, and real pairs to plant them in."""

import csv
import sys
import tarfile
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from benchmarks.cases import CASES_FOLDER, SHARED, load_case
from mgrf_registration import Result, read_result, register, write_result
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.itk import image_from_volume
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from training.patients import is_set_aside

# The real lesions that planted nodules keep away from, in the baseline.
LESIONS = {
    "rider": (-83.3, 12.8, -117.6),
    "two-kernels": (40, 202, -214),
    "sim-thick": (56.2, 86.2, -115.9),
    "sim-thin": (59.8, 71.7, -103.2),
}
_FROM_LESIONS_MM, _FROM_SIMULATED_MM = 70, 35


def shared_tool(name: str) -> ModuleType:
    sys.path.append(str(SHARED / "tools"))
    return import_module(name)


def unpacked(archive: str) -> Path:
    folder = CASES_FOLDER / Path(archive).parent
    if not folder.exists():
        with tarfile.open(SHARED / "data" / archive) as files:
            files.extractall(folder, filter="data")
    return folder


def set_aside_crops() -> list[dict]:
    """Rows of nodules.csv, each with its `folder`. Crops that end with their nodule are left out: they hide leaks."""
    table = next(unpacked("lidc-nodules/crops.tar").rglob("nodules.csv"))
    with table.open(newline="") as file:
        rows = [row | {"folder": table.parent / row["id"]} for row in csv.DictReader(file)]
    return [row for row in rows if is_set_aside(row["patient"]) and float(row["margin_z_mm"]) > 0]


@dataclass(frozen=True, eq=False)
class RealPair:
    """The scans are float copies, to plant in. Each image has its scan's geometry."""

    name: str
    result: Result
    scans: tuple[Scan, Scan]
    images: tuple[sitk.Image, sitk.Image]
    sites: dict[str, Array]  # shuffled baseline points, by kind of place

    def touching(self, radius_mm: float) -> Array:
        """Places in the lung at which a ball of that radius presses a little into the pleura."""
        lungs = self.result.baseline_lungs
        points = self.sites["air"]
        depths = sample(_depths(lungs), points) - lungs.grid.spacing.min() / 2
        return points[np.abs(depths - 0.85 * radius_mm).argsort()[:300]]


@cache
def _depths(lungs: Volume) -> Volume:
    return lungs.with_array(ndimage.distance_transform_edt(lungs.array, lungs.grid.spacing))


@cache
def real_pair(name: str) -> RealPair:
    """Registered before anything is planted, and kept with the cases."""
    avoid = [(LESIONS[name], _FROM_LESIONS_MM)] if name in LESIONS else []
    if name == "two-kernels":
        paths = [unpacked("two-kernels/dicom.tar.bz2") / kernel for kernel in ("sharp", "soft")]
    else:
        case = load_case(name)
        paths = [case.baseline, case.followup]
        avoid += [(nodule["fixed_lps"], _FROM_SIMULATED_MM) for nodule in case.nodules]
    folder = CASES_FOLDER / name / "result"
    if not folder.exists():
        write_result(register(*paths), folder)
    result = read_result(folder)
    scans = tuple(
        Scan(scan.volume.with_array(scan.volume.array.astype(np.float32)), scan.info) for scan in result.scans
    )
    images = tuple(
        image_from_volume(scan.volume.with_array(np.zeros(scan.volume.array.shape, np.uint8))) for scan in scans
    )
    return RealPair(name, result, scans, images, _sites(result, scans, avoid))


def _sites(result: Result, scans: tuple[Scan, Scan], avoid: list[tuple[Array, float]]) -> dict[str, Array]:
    """In lung, on vessels, at the pleura and in the chest wall, where both scans reach."""
    lungs, (baseline, followup) = result.baseline_lungs, (scan.volume for scan in scans)
    padded = np.pad(lungs.array, 5)
    depths = ndimage.distance_transform_edt(padded, lungs.grid.spacing) - ndimage.distance_transform_edt(
        ~padded, lungs.grid.spacing
    )
    indices = np.random.default_rng(0).permutation(np.argwhere(depths > -12))[:80_000]
    points, depth = lungs.grid.to_lps(indices - 5), depths[*indices.T]
    hu, usable = sample(baseline, points), np.ones(len(points), bool)
    for centre, reach_mm in avoid:
        usable &= np.linalg.norm(points - centre, axis=1) > reach_mm
    for step in ([0, 0, 25], [0, 0, -25]):
        usable &= baseline.grid.contains(points + step) & followup.grid.contains(result.transform(points) + step)
    not_airway = ndimage.maximum_filter(depths, 7)[*indices.T] > 8
    return {
        "lung": points[usable & (depth > 10) & (hu < -750)],
        "air": points[usable & (depth > 0) & (hu < -650) & not_airway],
        "vessel": points[usable & (depth > 8) & (hu > -450)],
        "pleura": points[usable & (depth > 2) & (depth < 5) & (hu < -650) & not_airway],
        "wall": points[usable & (depth < 0) & (hu > -200)],
    }
