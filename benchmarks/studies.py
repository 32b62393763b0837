"""Studies: their cost by the number of scans, and how courses of planted nodules are read. All of it is simulated."""

import argparse
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.nodules.sources import RealPair, real_pair, set_aside_crops, shared_tool
from benchmarks.runs import time_command
from benchmarks.tables import print_table
from mgrf_registration import follow_through_study, register_study
from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.scan import Scan
from mgrf_registration.formats.points import write_landmarks
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.landmarks.landmark import Landmark
from mgrf_registration.nodules.nodule import Status
from mgrf_registration.phantom import make_phantom_study
from mgrf_registration.study.history import History

COURSES = {  # a nodule's volume at each visit, over its own
    "Unchanged": (1, 1, 1, 1),
    "20 % more at each visit": (1, 1.2, 1.44, 1.728),
    "New at the third": (0, 0, 1, 1.5),
    "Gone at the third": (1, 1, 0, 0),
}
_DAYS_APART = 120
_DATES = [date(2024, 1, 15) + timedelta(_DAYS_APART * visit) for visit in range(4)]
_SIZES_MM, _APART_MM, _NOISE_HU = (6, 16), 40, 15


def cost(spacing_mm: float) -> None:
    phantom = make_phantom_study(spacing_mm, volumes_mm3=[[400 * 1.2**visit for visit in range(7)], [400] * 7])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        paths, points = [folder / f"{day}.nrrd" for day in phantom.dates], folder / "points.csv"
        for scan, path in zip(phantom.scans, paths, strict=True):
            write_volume(scan, path)
        write_landmarks([Landmark("", tuple(nodule.lps[0].tolist())) for nodule in phantom.nodules], points)

        def measured(part: slice, out: str) -> tuple[float, float]:
            dates, before = ",".join(map(str, phantom.dates[part])), os.times()
            peak = time_command("study", *paths[part], "--dates", dates, "--nodules", points, "--out", folder / out)[1]
            return sum(os.times()[2:4]) - sum(before[2:4]), peak

        runs = {f"{count} scans": measured(slice(count), str(count)) for count in (2, 3, 6)}
        runs["A seventh added to the 6"] = measured(slice(6, 7), "6")
    rows = ([name, f"{cpu:.1f}", f"{cpu / runs['2 scans'][0]:.2f}", f"{gb:.2f}"] for name, (cpu, gb) in runs.items())
    print_table(["Study", "CPU s", "Over 2 scans", "Peak GB"], rows)


def planted_study(
    pair: RealPair, count: int, rng: np.random.Generator
) -> tuple[list[Scan], list[tuple[str, list[Array]]]]:
    """The real baseline and follow-up, and each again in another pose. With each nodule's course and places."""
    poses = [Transform.identity()] * 2 + [_pose(scan.volume.grid.corners().mean(axis=0), rng) for scan in pair.scans]
    scans = []
    for visit, pose in enumerate(poses):
        real = pair.scans[visit % 2]
        volume = resample(real.volume, real.volume.grid, pose) if visit > 1 else real.volume
        values = volume.array + (visit > 1) * _NOISE_HU * rng.standard_normal(volume.array.shape, np.float32)
        scans.append(Scan(volume.with_array(values), replace(real.info, scan_date=_DATES[visit], path=None)))
    crops = [
        row
        for row in set_aside_crops()
        if _SIZES_MM[0] <= float(row["diameter_mm"]) <= _SIZES_MM[1] and row["location_guess"] != "wall"
    ]
    nodules = []
    for number, site in enumerate(_sites(pair, count, rng)):
        course, crop, turn = list(COURSES)[number % len(COURSES)], crops[rng.integers(len(crops))], rng.uniform(0, 6.28)
        places = [pose.inverse(pair.result.transform(site) if n % 2 else site) for n, pose in enumerate(poses)]
        for visit, (scan, place, ratio) in enumerate(zip(scans, places, COURSES[course], strict=True)):
            if ratio:
                image = pair.images[visit % 2]
                shared_tool("planting").transplant(scan.volume.array, image, place, crop["folder"], ratio, turn)
        nodules.append((course, places))
    return scans, nodules


def courses(names: list[str], count: int, seed: int) -> None:
    found: dict[str, list[History]] = defaultdict(list)
    for name in names:
        scans, nodules = planted_study(real_pair(name), count, np.random.default_rng(seed))
        study = register_study(scans)
        print(name, study, sep=": ", end="\n\n", flush=True)
        for course, places in nodules:
            visit = int(np.flatnonzero(COURSES[course])[-1])
            found[course] += follow_through_study(study, places[visit], marked_on=visit).nodules
    header = ["Course", "Read as", "With a step called growth", "Doubling time over the true one"]
    print_table(header, (_row(course, histories) for course, histories in found.items()))


def _row(course: str, histories: list[History]) -> list[str]:
    ratios = COURSES[course]
    read = Counter(_reading(one, ratios) for one in histories)
    steps = [[one.between(visit - 1, visit).growth(None) for visit in range(1, len(ratios))] for one in histories]
    grew = sum(any(step and step.change == "growth" for step in each) for each in steps)
    days = [one.trend.doubling_days for one in histories if one.trend and one.trend.doubling_days]
    spread = "-"
    if days and ratios[-1] > ratios[-2]:
        shares = np.array(days) * np.log2(ratios[-1] / ratios[-2]) / _DAYS_APART
        spread = "{:.2f} ({:.2f} to {:.2f})".format(*np.quantile(shares, [0.5, 0, 1]))
    return [course, "; ".join(f"{n} {name}" for name, n in read.most_common()), f"{grew} of {len(histories)}", spread]


def _reading(history: History, ratios: tuple[float, ...]) -> str:
    if all(ratios):
        return history.trend.change if history.trend else history.status
    if history.status in (Status.NEW, Status.RESOLVED, Status.NOT_FOUND):
        return history.status
    is_false = any(not ratios[scan] for scan in history.seen)
    return "outlined where there is none" if is_false else "left for the reader to look at"


def _pose(centre: Array, rng: np.random.Generator) -> Transform:
    turn = Rotation.from_rotvec(rng.normal(0, 1.5, 3), degrees=True).as_matrix()
    return Transform(turn, centre - turn @ centre + rng.uniform(-4, 4, 3))


def _sites(pair: RealPair, count: int, rng: np.random.Generator) -> Iterator[Array]:
    """In open lung and on vessels, as many as there is room for."""
    taken: list[Array] = []
    for site in rng.permutation(np.concatenate([pair.sites["lung"][:1500], pair.sites["vessel"][:500]])):
        if len(taken) < count and all(np.linalg.norm(site - other) > _APART_MM for other in taken):
            taken.append(site)
            yield site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("cost", "courses"))
    parser.add_argument("--spacing", type=float, default=2.0, help="of the scans for `cost`, in mm")
    parser.add_argument("--pairs", nargs="+", default=["spread", "rider"], help="to plant in")
    parser.add_argument("--count", type=int, default=24, help="of nodules in each study, at most")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.part == "cost":
        cost(arguments.spacing)
    else:
        courses(arguments.pairs, arguments.count, arguments.seed)


if __name__ == "__main__":
    main()
