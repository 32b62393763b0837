"""Nodule matching, volumes and time: `python -m benchmarks.nodules [--seed N] [--trials N]` prints Markdown."""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from benchmarks import tables
from benchmarks.cases import SHARED, load_case
from benchmarks.planted_nodules import KINDS, Trial, sites, trials
from mgrf_registration.base.arrays import Array
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import measure_outline
from mgrf_registration.nodules.finding import find_nodule
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.tracking import NoduleTracker
from mgrf_registration.pair.pipeline import register_scans

LIDC = {"sim-thick": "lidc-0001", "sim-thin": "lidc-0002"}
CLICKS_ON_NOTHING = {"lung": "Clear lung", "vessel": "A vessel", "pleura": "The pleura"}


def print_table(title: str, header: str, rows: Iterable[Iterable[object]]) -> None:
    print(f"### {title}\n")
    tables.print_table(header.split(" | "), rows)


def timed(tracker: NoduleTracker, point: Array, scan: str = "baseline") -> tuple[Nodule, str]:
    start = time.perf_counter()
    return tracker.follow(point, scan), f"{time.perf_counter() - start:.2f}"


def simulated_row(name: str, tracker: NoduleTracker, truth: dict) -> list[object]:
    nodule, seconds = timed(tracker, np.array(truth["fixed_lps"]))
    first, second = nodule.baseline.figures, nodule.followup.figures
    row = [name, f"{truth['fixed_mm3']:.0f}, {truth['moving_mm3']:.0f}"]
    if not (first and second):
        return [*row, nodule.status(None), "-", "-", seconds]
    ratio = second.volume_mm3 / first.volume_mm3 * truth["fixed_mm3"] / truth["moving_mm3"]
    miss = np.linalg.norm(nodule.followup.point - truth["moving_lps"])
    return [*row, f"{first.volume_mm3:.0f}, {second.volume_mm3:.0f}", f"{miss:.2f}", f"{ratio - 1:+.1%}", seconds]


def readers_volumes(xml: Path, voxel_mm3: float) -> list[tuple[float, float]]:
    """For each reader's outline, the volume strictly inside it (as LIDC defines it) and with its own pixels."""
    volumes = []
    for nodule in ElementTree.parse(xml).iterfind(".//{*}unblindedReadNodule"):
        area = border = 0.0
        for roi in nodule.iterfind("{*}roi"):
            x, y = (np.array([int(found.text) for found in roi.iterfind(f".//{{*}}{axis}Coord")]) for axis in "xy")
            sign = 1 if roi.findtext("{*}inclusion").strip() == "TRUE" else -1
            area += sign * abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
            border += (len(x) - 1) / 2  # Pick's theorem
        if area:
            volumes.append(((area - border) * voxel_mm3, (area + border) * voxel_mm3))
    return volumes


def lidc_point(name: str) -> Array:
    return np.loadtxt(SHARED / "data" / name / "nodules_lps.csv", delimiter=",", skiprows=1)[:3]


def lidc_row(name: str, dicom: Path) -> list[object]:
    scan = CtScan.of(read_scan(dicom).volume)
    found = find_nodule(scan, lidc_point(name))
    figures = found and measure_outline(scan, found.outline)
    readers = np.sort(readers_volumes(next((SHARED / "data" / name).glob("*.xml")), scan.grid.voxel_mm3), axis=0)
    ranges = [f"{low:.0f} to {high:.0f}" for low, high in zip(readers[0], readers[-1], strict=True)]
    return [name, len(readers), *ranges, f"{figures.volume_mm3:.0f}, {figures.texture}" if figures else "not found"]


def rider_marks() -> dict[str, Array]:
    rows = np.loadtxt(SHARED / "data" / "rider" / "lesion_lps.csv", str, delimiter=",", skiprows=1)
    return {scan: rows[rows[:, 0] == scan, 2:5].astype(float).mean(axis=0) for scan in ("baseline", "followup")}


def rider_row(tracker: NoduleTracker, clicked: str, other: str) -> list[object]:
    nodule, seconds = timed(tracker, rider_marks()[clicked], clicked)
    volumes = [f"{s.figures.volume_mm3:.0f}" if s.figures else "-" for s in (nodule.baseline, nodule.followup)]
    miss = np.linalg.norm(nodule.on(other).point - rider_marks()[other])
    return [clicked, nodule.status(None), f"{miss:.1f}", ", ".join(volumes), seconds]


def planted_row(name: str, runs: list[Trial]) -> list[object]:
    statuses = [run.nodule.status(None) for run in runs]
    counts = [statuses.count(status) for status in ("matched", "resolved", "unmatched", "not found")]
    ratios = np.array(
        [
            np.divide([run.nodule.baseline.figures.volume_mm3, run.nodule.followup.figures.volume_mm3], run.true_mm3)
            for run, status in zip(runs, statuses, strict=True)
            if status == "matched" and KINDS[name].stays
        ]
    )
    if not len(ratios):
        return [name, *counts, "-", "-", "-"]
    growth = np.abs(ratios[:, 1] / ratios[:, 0] - 1)
    return [name, *counts, f"{np.median(ratios) - 1:+.0%}", f"{np.median(growth):.1%}", np.count_nonzero(growth < 0.1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--trials", type=int, default=12, help="of each kind of planted nodule, in each pair")
    arguments = parser.parse_args()
    rng, count = np.random.default_rng(arguments.seed), arguments.trials
    simulated, lidc, rider, planted, idle, seconds = [], [], [], defaultdict(list), defaultdict(list), []
    for name in (*LIDC, "rider"):
        case = load_case(name)
        scans = [read_scan(path) for path in (case.baseline, case.followup)]
        result = register_scans(*scans)
        baseline, followup = (Volume(scan.volume.array.copy(), scan.volume.grid) for scan in scans)
        tracker = NoduleTracker.of(result, baseline, followup)
        if name in LIDC:
            simulated += [simulated_row(name, tracker, truth) for truth in case.nodules]
            lidc.append(lidc_row(LIDC[name], case.folder / "dicom"))
            taken = [lidc_point(LIDC[name]), *(truth["fixed_lps"] for truth in case.nodules)]
        else:
            rider = [rider_row(tracker, "baseline", "followup"), rider_row(tracker, "followup", "baseline")]
            taken = [rider_marks()["baseline"]]
        places = sites(result, baseline, followup, np.array(taken), rng)
        for title, kind in KINDS.items():
            start = time.perf_counter()
            for trial in trials(result, baseline, followup, kind, rng.permutation(places[kind.site])[:count], rng):
                planted[title].append(trial)
                seconds.append(time.perf_counter() - start)
                start = time.perf_counter()
        for site, title in CLICKS_ON_NOTHING.items():
            idle[title] += [bool(find_nodule(tracker.scans["baseline"], point)) for point in places[site][:count]]

    header = "Case | True mm³ | Measured mm³ | Centre error, mm | Growth ratio error | Seconds"
    print_table("Simulated nodules", header, simulated)
    print_table("Real nodules", "Scan | Readers | Inside their lines, mm³ | With their lines, mm³ | Ours, mm³", lidc)
    print_table("The rider mass", "Clicked in | Status | From the other mark, mm | mm³ | Seconds", rider)
    header = (
        "Kind | Matched | Resolved | Unmatched | Not found | Median volume error | Median growth error | Within 10 %"
    )
    print_table("Planted nodules (simulated)", header, (planted_row(*item) for item in planted.items()))
    print_table("Clicks on no nodule", "On | Clicks | Outlined", ([t, len(v), sum(v)] for t, v in idle.items()))
    spread = [f"{value:.2f}" for value in np.percentile(seconds, (50, 95, 100))]
    print_table("Seconds for a planted nodule, planting included", "Median | 95th percentile | Maximum", [spread])


if __name__ == "__main__":
    main()
