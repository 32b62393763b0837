"""Measuring nodules on one scan, with no registration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from mgrf_registration.api.sources import ImageSource, PathName, PointSource, as_landmarks, as_scan, voxel_grid
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.parallel import one_blas_thread, parallel_map
from mgrf_registration.base.text import aligned_table
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.formats.itk import image_from_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.nodules.corrections import Corrections
from mgrf_registration.nodules.figures import Figures
from mgrf_registration.nodules.lung_rads import Suggestion, lung_rads_at_baseline
from mgrf_registration.nodules.nodule import Sighting
from mgrf_registration.nodules.notes import sighting_notes, slice_notes
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.sightings import sighting_at
from mgrf_registration.nodules.table import FIGURES, Record, category_record, figure_texts, plain
from mgrf_registration.store.nodule_files import write_measured

MOST_NODULES = 200


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MeasuredNodule(Figures):
    centre: Array
    outline: sitk.Image  # a mask on the scan's slices, whose pixels may be finer
    solid_outline: sitk.Image | None  # of a part-solid nodule
    notes: list[str]
    lung_rads: Suggestion  # as at a baseline screen

    def __repr__(self) -> str:
        return "\n".join([aligned_table(list(figure_texts(self).items())), *self.notes])


@dataclass(frozen=True, eq=False, repr=False)
class MeasuredNodules:
    labels: Sequence[str]
    sightings: Sequence[Sighting]

    def __repr__(self) -> str:
        titles = list(figure_texts(None))
        rows = [
            [label, *figure_texts(one.figures).values(), lung_rads_at_baseline(one).text]
            for label, one in zip(self.labels, self.sightings, strict=True)
        ]
        notes = (f"{record['label']}: {note}" for record in self.records() for note in record["notes"])
        return "\n".join([aligned_table([["Nodule", *titles, "Lung-RADS category"], *rows]), *notes])

    def records(self) -> list[Record]:
        """As in the nodules.json that `write` makes."""
        return [_record(label, one) for label, one in zip(self.labels, self.sightings, strict=True)]

    def write(self, folder: PathName, inputs: Sequence[PathName] = ()) -> None:
        """Writes nodules.json, nodules.csv and the outlines. Refuses if one would replace any of `inputs`."""
        write_measured(Path(folder), self.records(), self.sightings, [Path(path) for path in inputs])


def measure_nodule(scan: ImageSource, point: ArrayLike) -> MeasuredNodule | None:
    """The nodule at an LPS point of a CT, which may be a small crop. None if there is none."""
    read = as_scan(scan, "scan")
    marks = as_landmarks(point, read.volume.grid)
    if len(marks) != 1:
        raise InputError(f"Give one point, not {len(marks)}.")
    with one_blas_thread():
        found = sighting_at(CtScan.of(read), np.array(marks[0].lps))
    if not (found.outline and found.figures and found.point is not None):
        return None
    outline, solid = (
        mask and image_from_volume(mask.with_array(mask.array.astype(np.uint8)))
        for mask in (found.outline, found.solid)
    )
    return MeasuredNodule(
        **vars(found.figures),
        centre=found.point,
        outline=outline,
        solid_outline=solid,
        notes=_notes(found),
        lung_rads=lung_rads_at_baseline(found),
    )


def measure_nodules(
    scan: ImageSource, points: PointSource, *, series: str | None = None, convention: str | None = None
) -> MeasuredNodules:
    """The nodule at each point. `points` are a landmark file, or an array [n, 3] in LPS mm."""
    read = as_scan(scan, "scan", series)
    labels, places = nodule_marks(points, read.volume.grid, read.info, convention, "the scan")
    with one_blas_thread():
        return MeasuredNodules(labels, parallel_map(partial(sighting_at, CtScan.of(read)), places))


def nodule_marks(
    points: PointSource, grid: Grid, info: ScanInfo, convention: str | None, scan_title: str
) -> tuple[list[str], Array]:
    """Labels and LPS points [n, 3], of which at least one lies in the scan."""
    marks = as_landmarks(points, voxel_grid(grid, info), convention)
    if not marks or len(marks) > MOST_NODULES:
        raise InputError(f"There are {len(marks)} nodule points. Give from 1 to {MOST_NODULES}.")
    for number, mark in enumerate(marks, 1):
        if mark.lps is None:
            raise InputError(f"Nodule point {number} ({mark.label}) was never placed. Place it, or delete it.")
    places = np.array([mark.lps for mark in marks])
    if not grid.contains(places).any():
        raise InputError(
            f"No nodule point lies inside {scan_title}. "
            "Check which scan the points were marked on, and their coordinate convention."
        )
    return [mark.label or f"N{number}" for number, mark in enumerate(marks, 1)], places


def _notes(sighting: Sighting) -> list[str]:
    return sighting_notes(sighting, "scan") + (slice_notes(sighting.figures) if sighting.figures else [])


def _record(label: str, sighting: Sighting) -> Record:
    assert sighting.point is not None
    record = {"label": label, "found": bool(sighting.figures), "lps": sighting.point.round(3).tolist()}
    figures = {name: sighting.figures and getattr(sighting.figures, name) for name in FIGURES}
    category = category_record(lung_rads_at_baseline(sighting), Corrections())
    return plain(record | figures | category | {"notes": _notes(sighting)})
