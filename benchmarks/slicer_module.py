"""What a reader waits for in the Slicer module, on the test host's real scene and off-screen views.

python -m benchmarks.slicer_module [CASE ...] [--pair BASELINE FOLLOWUP]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.cases import ROOT, load_case
from benchmarks.tables import print_table

sys.path[:0] = [str(ROOT / "Testing"), str(ROOT / "MGRFRegistration")]
VIEW_PIXELS = 512
LANDMARKS = 300


class Stopwatch:
    """Turns the event loop, and notes the longest time for which the window would not have answered."""

    def __init__(self, desktop):
        self.desktop, self.longest_stall = desktop, 0.0
        self._start = self._last = time.perf_counter()

    def until(self, condition) -> float:
        def turn():
            now = time.perf_counter()
            self.longest_stall, self._last = max(self.longest_stall, now - self._last), now
            time.sleep(0.01)
            return condition()

        self.desktop.wait_until(turn, seconds=3600)
        return time.perf_counter() - self._start


def command_line_seconds(paths, folder) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "mgrf_registration", "register", *paths, "--out", folder / "result"]
    subprocess.run(command, cwd=ROOT / "MGRFRegistration", capture_output=True, check=True)
    return time.perf_counter() - start


def time_registration(desktop, paths, folder, runs) -> dict[str, str]:
    from MGRFRegistrationLib.scene.child import Child

    review, found = desktop.widget.logic.review, []
    for _ in range(runs):
        Child.end_waiting()  # each is timed as the first
        watch = Stopwatch(desktop)
        desktop.click("registerButton")
        affine = watch.until(lambda: review.alignment.preview or not desktop.control("cancelButton").enabled)
        whole = watch.until(lambda: not desktop.control("cancelButton").enabled)
        assert review.alignment.result, desktop.control("registerStatus").text
        changes = watch.until(lambda: "Searching" not in desktop.control("changesStatus").text)
        command_line = command_line_seconds(paths, folder)
        found.append([command_line, whole, whole - command_line, affine, changes, watch.longest_stall])
    titles = ("`mgrf register`", "Press to result", "Slicer's extra (at most 1.5)", "Press to affine")
    titles += ("Press to proposed changes", "Longest stall")
    return {f"{title}, s": f"{value:.2f}" for title, value in zip(titles, np.median(found, axis=0), strict=True)}


def draw(desktop) -> None:
    names = ["Red", "Green", "Yellow"]
    for name in names + [f"{name}+" for name in names if desktop.widget.panel.views.is_side_by_side]:
        desktop.views[name].render()


def time_frames(desktop) -> dict[str, str]:
    """Against a blend of the same two layers, in alternating rounds."""
    node, rows = desktop.views["Red"].node, {}
    moves = {
        "scroll": lambda step: node.SetSliceOffset(node.GetSliceOffset() + step),
        "pan": lambda step: node.SetSliceOrigin(node.GetXYZOrigin()[0] + step, 0, 0),
    }
    for name, move in moves.items():
        seconds = {"Blend": [], "Checkerboard": []}
        for mode in list(seconds) * 6:
            desktop.choose("modeBox", mode)
            for step in (2, -2) * 5:
                start = time.perf_counter()
                move(step)
                desktop.views["Red"].render()
                seconds[mode].append(time.perf_counter() - start)
        blend, checkerboard = (1000 * np.median(each) for each in seconds.values())
        rows[f"Frame of a {name}: blend / checkerboard, ms"] = f"{blend:.1f} / {checkerboard:.1f}"
        rows[f"The checkerboard adds to a {name} (under 10), %"] = f"{100 * (checkerboard / blend - 1):.1f}"
    return rows


def time_answers(desktop) -> dict[str, str]:
    """From the user's action until all views are drawn: the slowest action of each kind, by its median."""
    from host.measures import FLIP, position
    from mgrf_registration.landmarks.landmark import LandmarkPair
    from MGRFRegistrationLib.scene.landmarks import Landmarks

    review = desktop.widget.logic.review
    lungs = review.alignment.result.baseline_lungs
    starts = lungs.grid.to_lps(np.random.default_rng(0).permutation(np.argwhere(lungs.array))[:LANDMARKS])
    ends = review.alignment.result.transform(starts) + 1
    Landmarks(review).add([LandmarkPair("", tuple(a), tuple(b)) for a, b in zip(starts, ends, strict=True)])
    points = Landmarks(review).node("followup")

    def nudge():
        points.SetNthControlPointPosition(0, *((position(points, 0) + 0.1) * FLIP))
        desktop.wait_until(iter((False, True)).__next__)

    modes = ("Blend", "Flicker", "Two colours", "Difference", "Side by side", "Checkerboard")
    kinds = {
        "mode": [lambda mode=mode: desktop.choose("modeBox", mode) for mode in modes],
        "stage": [lambda key=key: desktop.press(key) for key in "123"],
        "selected landmark": [lambda: desktop.press("N"), lambda: desktop.press("W")],
        "a landmark's place": [nudge],
    }
    rows = {}
    for kind, actions in kinds.items():
        seconds = []
        for action in actions * 5:
            start = time.perf_counter()
            action()
            draw(desktop)
            seconds.append(time.perf_counter() - start)
        slowest = np.median(np.reshape(seconds, (5, -1)), axis=0).max()
        rows[f"Change of {kind} (under 200), ms"] = f"{1000 * slowest:.0f}"
    return rows


def time_maps_and_scene(desktop, folder) -> dict[str, str]:
    from mgrf_registration.pair.maps import MAPS

    rows = {}
    for title in MAPS.values():
        watch = Stopwatch(desktop)
        desktop.choose("mapBox", title)
        seconds = watch.until(lambda: desktop.widget.panel.views.shown_map)
        rows[f"{title}: first shown / longest stall, s"] = f"{seconds:.2f} / {watch.longest_stall:.2f}"
    for title, action in (("Save", desktop.save_scene), ("Reopen", desktop.load_scene)):
        start = time.perf_counter()
        action(folder / "review.mrb")
        rows[f"{title} the scene, s"] = f"{time.perf_counter() - start:.2f}"
        assert desktop.widget.logic.review.alignment.result
        desktop.close_scene()
    return rows


def time_tilted_scan(desktop, path) -> dict[str, str]:
    from host.measures import load_volume, tilt_node
    from MGRFRegistrationLib.scene.volumes import PlacedImage

    node, review = load_volume(path), desktop.widget.logic.review
    node.SetAndObserveTransformNodeID(tilt_node(PlacedImage.of(node).volume.grid).GetID())
    watch = Stopwatch(desktop)
    desktop.choose("baselineSelector", node)
    seconds = watch.until(lambda: review.scans.node("baseline"))
    desktop.close_scene()
    return {
        "A scan under a non-linear transform: shown / longest stall, s": f"{seconds:.2f} / {watch.longest_stall:.2f}"
    }


def measure(desktop, paths, folder, runs) -> dict[str, str]:
    from host.measures import load_dicom, load_volume

    review = desktop.widget.logic.review
    review.scans.choose(*(load_dicom(path) if path.is_dir() else load_volume(path) for path in paths))
    start = time.perf_counter()
    desktop.save_scene(folder / "scans.mrb")
    scans_alone = {"Save the two scans alone, s": f"{time.perf_counter() - start:.2f}"}
    for key in "DC":  # makes all six views
        desktop.press(key)
    for view in desktop.views.values():
        view.resize(VIEW_PIXELS, VIEW_PIXELS)
        view.logic.FitSliceToBackground()
    rows = time_registration(desktop, paths, folder, runs) | time_frames(desktop) | time_answers(desktop)
    rows |= time_maps_and_scene(desktop, folder) | scans_alone
    return rows if paths[0].is_dir() else rows | time_tilted_scan(desktop, paths[0])


def files_of(name: str, folder: Path) -> list[Path]:
    if name in ("demo", "huge"):
        from benchmarks.waits import write_inputs

        return write_inputs(name, folder)
    case = load_case(name)
    return [case.baseline, case.followup]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help="default: demo sim-thin; also huge")
    parser.add_argument("--pair", nargs=2, type=Path, metavar="SCAN", help="two files or DICOM folders")
    parser.add_argument("--runs", type=int, default=3, help="of each registration")
    arguments = parser.parse_args()
    from host.desktop import start

    desktop, columns = start(), {}
    desktop.open_module()
    for name in arguments.cases or ([] if arguments.pair else ["demo", "sim-thin"]):
        with tempfile.TemporaryDirectory() as folder:
            columns[name] = measure(desktop, files_of(name, Path(folder)), Path(folder), arguments.runs)
    if arguments.pair:
        with tempfile.TemporaryDirectory() as folder:
            paths = [path.resolve() for path in arguments.pair]
            columns[paths[0].name] = measure(desktop, paths, Path(folder), arguments.runs)
    print(f"{os.cpu_count()} cores; views of {VIEW_PIXELS} pixels drawn off screen; {LANDMARKS} landmark pairs.\n")
    titles = next(iter(columns.values()))
    print_table(["", *columns], ([title, *(column[title] for column in columns.values())] for title in titles))


if __name__ == "__main__":
    main()
