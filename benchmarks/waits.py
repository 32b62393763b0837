"""Time and peak memory of everything that users wait for outside Slicer.

    python -m benchmarks.waits [demo] [sim-thin] [huge]

`huge` is the simulated phantom interpolated to 1024 x 1024 x 800. It needs 7 GB of temporary disk and 8 GB of memory.
Peak memory is read from /proc, so this runs on Linux.
"""

import os

from mgrf_registration.base.blas import ONE_BLAS_THREAD

os.environ.update(ONE_BLAS_THREAD)  # as the command line does, before numpy loads

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.cases import load_case
from benchmarks.runs import peak_gb, time_command
from benchmarks.tables import print_table
from mgrf_registration import follow_nodules, read_result, register, write_report
from mgrf_registration.api.outputs import OUTPUTS, write_outputs
from mgrf_registration.base.parallel import chunks, parallel_map
from mgrf_registration.formats.points import read_landmarks
from mgrf_registration.formats.scans import read_scan, write_volume
from mgrf_registration.geometry.pyramid import regrid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.suggestions import suggest_landmarks
from mgrf_registration.pair.maps import MAPS, ReviewMaps
from mgrf_registration.phantom import make_phantom_pair
from Testing.sample_files import dicom_slices, write_dicom, write_points

INPUTS = ("demo", "sim-thin", "huge")
HUGE_SHAPE = (800, 1024, 1024)


def enlarged(volume: Volume) -> Volume:
    grid = volume.grid.with_spacing(volume.grid.spacing * volume.grid.shape / HUGE_SHAPE)
    array = np.empty(grid.shape, np.int16)

    def fill(planes: slice) -> None:
        slab = grid.crop((planes, slice(None), slice(None)))
        array[planes] = regrid(volume.crop(volume.grid.box_around(slab.corners(), 2)), slab).array

    parallel_map(fill, chunks(grid.shape[0], 16))
    return Volume(array, grid)


def write_inputs(name: str, folder: Path) -> list[Path]:
    """The two scans' paths. The baseline as DICOM, and nodules.csv, go in `folder`."""
    if name == "sim-thin":
        case = load_case(name)
        paths, nodules = [case.baseline, case.followup], [nodule["fixed_lps"] for nodule in case.nodules[:2]]
    else:
        pair, paths = make_phantom_pair(), [folder / "baseline.nrrd", folder / "followup.nrrd"]
        nodules = [nodule.baseline_lps for nodule in pair.nodules]
        for volume, path in zip((pair.baseline, pair.followup), paths, strict=True):
            write_volume(enlarged(volume) if name == "huge" else volume, path)
    write_points(nodules, folder / "nodules.csv")
    write_dicom(dicom_slices(read_scan(paths[0]).volume), folder / "dicom")
    os.sync()
    return paths


def measure(paths: list[Path], folder: Path) -> dict[str, tuple[float, float]]:
    """Seconds and the whole process's peak, by step. From the third step on, it holds both scans."""
    figures = {}

    def timed(title, step):
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        start = time.perf_counter()
        value = step()
        figures[title] = time.perf_counter() - start, peak_gb(Path("/proc/self/status").read_text())
        return value

    out = folder / "out"
    figures["`mgrf register`, the whole process"] = time_command("register", *paths, "--out", out)
    timed("Read one DICOM series", partial(read_scan, folder / "dicom"))
    result, scans = timed("Open a result with its scans", lambda: (opened := read_result(out), opened.scans))
    baseline, followup = (scan.volume for scan in scans)
    for name in OUTPUTS:
        with tempfile.TemporaryDirectory(dir=folder) as outputs:
            timed(f"`--write {name}`", partial(write_outputs, [name], result, Path(outputs)))
    for name in MAPS:
        timed(f"Map, as the first: {name}", partial(ReviewMaps(result, baseline, followup).compute, name))
    points = timed("Suggest 20 landmarks", partial(suggest_landmarks, baseline))
    many = result.transform(points[:, None] + np.random.default_rng(0).normal(0, 10, (500, 3)))
    timed("Inverse mapping, 1 point", partial(result.transform.inverse, many[0, 0]))
    timed(f"Inverse mapping, {many.size // 3:,} points", partial(result.transform.inverse, many))
    marks = read_landmarks(folder / "nodules.csv")
    nodules = timed("Two nodules", partial(follow_nodules, result, marks))
    timed("Report", partial(write_report, result, folder / "report.html", nodules=nodules))
    timed("Register with `apw-mi`", partial(register, baseline, followup, metric="apw-mi"))
    return figures


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="*", help=f"any of {', '.join(INPUTS)}; default: all")
    names, columns = parser.parse_args().inputs or INPUTS, []
    if set(names) - set(INPUTS):
        parser.error(f"choose from {', '.join(INPUTS)}")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(in_new_process(measure, in_new_process(write_inputs, name, Path(folder)), Path(folder)))
    rows = ([step, *("{:.2f} ({:.2f})".format(*column[step]) for column in columns)] for step in columns[0])
    print_table(["Seconds (peak GB)", *names], rows)


if __name__ == "__main__":
    main()
