"""Outlines on one scan: against radiologists, on a physical phantom, and where there is no nodule."""

import csv
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import SimpleITK as sitk

from benchmarks.cases import SHARED
from benchmarks.nodules.sources import real_pair, set_aside_crops, shared_tool
from benchmarks.tables import print_table
from mgrf_registration import measure_nodule

_PHANTOM_SLICES = (1, 3, 6)  # averaged, of 0.4 mm each
_UNSEEN_SCANS = ("spread", "rider", "two-kernels")


def against_readers() -> None:
    groups = defaultdict(list)
    for row in set_aside_crops():
        score, mm = shared_tool("score_outlines").score(row["folder"], row), float(row["diameter_mm"])
        size = "under 6 mm" if mm < 6 else "6 to 15 mm" if mm < 15 else "15 mm and over"
        for order, group in enumerate(("all", row["texture"], size, row["location_guess"], f"`{row['source']}` crops")):
            groups[order, group].append(score)

    def row_of(name: str, scores: list[dict]) -> list[object]:
        means = {key: np.nanmean([score[key] for score in scores]) for key in scores[0]}
        texts = (
            f"{value:.2f}" if key in ("Dice", "readers", "CPU s") else f"{value:.0%}" for key, value in means.items()
        )
        return [name, len(scores), *texts]

    header = ["Nodules", "Crops", "Found", "Dice", "A reader's Dice", "Volume in range", "Steady", "Texture", "CPU s"]
    print_table(header, (row_of(name, scores) for (_, name), scores in sorted(groups.items())))


def on_phantom() -> None:
    folder = SHARED / "data" / "fda-phantom"
    with (folder / "nodules_lps.csv").open() as file:
        spheres = [row for row in csv.DictReader(file) if row["nominal_mm3"]]

    def errors(row: dict) -> Iterator[str]:
        """The worst over every way to group the slices."""
        scan = sitk.ReadImage(folder / f"{row['id']}.nii.gz", sitk.sitkFloat32)
        for count in _PHANTOM_SLICES:
            thick = (sitk.BinShrink(scan[:, :, first:], [1, 1, count]) for first in range(count))
            found = (measure_nodule(image, [float(row[axis]) for axis in "lps"]) for image in thick)
            misses = ((one.volume_mm3 if one else 0) / float(row["nominal_mm3"]) - 1 for one in found)
            yield f"{max(misses, key=abs):+.0%}"

    print_table(
        ["Sphere", *(f"{0.4 * count:.1f} mm" for count in _PHANTOM_SLICES)],
        ([row["id"], *errors(row)] for row in spheres),
    )


def on_nothing(clicks: int) -> None:
    def outlined(name: str, kind: str) -> str:
        pair = real_pair(name)
        return f"{sum(bool(measure_nodule(pair.scans[0], point)) for point in pair.sites[kind][:clicks])} of {clicks}"

    kinds = ("vessel", "wall", "pleura", "lung")
    print_table(
        ["Clicks outlined", *kinds], ([name, *(outlined(name, kind) for kind in kinds)] for name in _UNSEEN_SCANS)
    )
