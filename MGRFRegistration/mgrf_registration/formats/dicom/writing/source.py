"""The DICOM series that an exported object refers to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import generate_uid

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError, NotDicom
from mgrf_registration.chest.hounsfield import LOWEST_HU
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.formats.dicom import starts_as_dicom
from mgrf_registration.formats.dicom.layout import SAME_PLACE_MM, heights_of, stack_grid
from mgrf_registration.formats.dicom.pixels import read_voxels
from mgrf_registration.formats.dicom.series import choose_stack
from mgrf_registration.formats.dicom.slices import Slice, read_dicom_file
from mgrf_registration.formats.dicom.stacks import Stack, stacks_of
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume

_NEEDED = {
    "StudyInstanceUID": "Study Instance UID",
    "SeriesInstanceUID": "Series Instance UID",
    "SOPInstanceUID": "SOP Instance UID",
    "SOPClassUID": "SOP Class UID",
}
_LEAST_CORRELATION = 0.98  # between a scan and its files; resampling uneven slices blurs a little
_COMPARED_SLICES, _COMPARED_PIXELS = 5, 100  # along each axis
_BONE_HU = 1000


@dataclass(frozen=True, eq=False)
class Source:
    title: str  # "baseline", or in a study its date
    info: ScanInfo
    stack: Stack
    grid: Grid  # even, as the scan is read

    def text(self, keyword: str) -> str:
        return str(self.stack.middle.tag(keyword) or "").strip()

    @property
    def dated_title(self) -> str:
        return " ".join(dict.fromkeys([self.title, str(self.info.scan_date or self.title)]))

    @property
    def frame_of_reference(self) -> str:
        """If an anonymiser removed it, one that is the same in every export."""
        return self.text("FrameOfReferenceUID") or generate_uid(entropy_srcs=["frame", self.stack.series_uid])

    @cached_property
    def heights(self) -> Array:
        return heights_of(self.stack.slices)

    def slices_at(self, points: Array) -> list[Slice]:
        """From the nearest slice to the lowest point to the nearest to the highest."""
        heights = np.reshape(points, (-1, 3)) @ self.stack.slices[0].normal
        first, last = (np.abs(self.heights - height).argmin() for height in (heights.min(), heights.max()))
        return self.stack.slices[first : last + 1]

    def plane_of(self, grid: Grid, k: int) -> tuple[Array, Slice, bool]:
        """For plane k of a grid on this scan's slices: its position, the nearest slice, and whether they coincide."""
        position = grid.to_lps(np.array([k, 0, 0]))
        (nearest,) = self.slices_at(position)
        is_same = grid.shape == self.grid.shape and np.abs(position - nearest.position).max() <= SAME_PLACE_MM
        return np.array(nearest.position) if is_same else position, nearest, bool(is_same)


def source_of(scan: Scan, title: str, files: Sequence[Path] | None = None) -> Source:
    """From where the scan was read, or from `files` if another program read it. Raises NotDicom."""
    path = Path(scan.info.path) if scan.info.path else None
    if files is None and path and (path.is_dir() or starts_as_dicom(path)):
        stack = choose_stack(path, scan.info.series_uid)
    elif not (stacks := stacks_of(one for file in map(read_dicom_file, files or ()) if file for one in file.slices)):
        raise NotDicom(f"The {title} scan was not read from DICOM, so there is no patient, study or image to refer to.")
    elif found := next((stack for stack in stacks if _shows(stack, scan.volume)), None):
        stack = found
    else:
        raise InputError(
            f"The {title} scan differs from its DICOM files: it was moved, transformed or filtered after loading. "
            "Outlines would lie in the wrong place on those files. Load it again."
        )
    _check_identifiers(stack, title)
    return Source(title, scan.info, stack, stack_grid(stack.slices, stack.middle.path.parent)[0])


def check_one_patient(sources: Sequence[Source]) -> None:
    """Quotes no ID. Without any, the names must agree."""

    def differ(keyword: str) -> bool:
        return len({source.text(keyword) for source in sources}) > 1

    issuers = {source.text("IssuerOfPatientID") for source in sources} - {""}
    if differ("PatientID") or len(issuers) > 1 or (not sources[0].text("PatientID") and differ("PatientName")):
        raise InputError(
            "The scans carry different patient IDs, so the export could put one patient's findings in another's "
            "record. If they are of one person, merge the records in the archive and fetch the scans again."
        )


def references_to(slices: Iterable[Slice], *, with_frames: bool = True) -> list[Dataset]:
    """One item for each file."""
    by_instance: dict[str, list[Slice]] = {}
    for one in slices:
        by_instance.setdefault(one.header.SOPInstanceUID, []).append(one)
    items = []
    for instance, frames in by_instance.items():
        items.append(item := Dataset())
        item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = frames[0].header.SOPClassUID, instance
        if with_frames and frames[0].frame_count > 1:
            item.ReferencedFrameNumber = sorted(one.frame + 1 for one in frames)
    return items


def _check_identifiers(stack: Stack, title: str) -> None:
    if stack.middle.tag("Modality") != "CT":
        raise InputError(f"The {title} scan is not CT, and only results on CT are exported as DICOM.")
    for keyword, name in _NEEDED.items():
        if not all(one.tag(keyword) for one in stack.slices):
            raise NotDicom(f"The {title} scan's files have no {name}, so nothing can refer to them.")
    if len({(one.header.SOPInstanceUID, one.frame) for one in stack.slices}) < len(stack.slices):
        raise NotDicom(f"The {title} scan's slices share a SOP Instance UID, so nothing can refer to one of them.")


def _shows(stack: Stack, volume: Volume) -> bool:
    """Whether the volume has the slices' values at the slices' places, and matches no better a voxel away."""
    grid = stack_grid(stack.slices, stack.middle.path.parent)[0]
    inside = [one for one in stack.slices if volume.grid.contains(_pixels(one, grid).points()).any()]
    if not inside:
        return False
    chosen = [inside[n] for n in np.linspace(0, len(inside) - 1, _COMPARED_SLICES + 2).astype(int)[1:-1]]
    points = np.concatenate([_pixels(one, grid).points() for one in chosen])
    is_compared = volume.grid.contains(points)
    values = read_voxels(chosen)[_thinned(grid)][is_compared]
    volume = volume.with_array(np.ascontiguousarray(volume.array))

    def correlation(shift: Array) -> float:
        both = np.clip([values, sample(volume, points[is_compared] + shift)], LOWEST_HU, _BONE_HU)
        return float(np.corrcoef(both)[0, 1])

    shifted = max(map(correlation, np.vstack([grid.steps, -grid.steps])))
    return correlation(np.zeros(3)) >= max(_LEAST_CORRELATION, shifted - 1e-6)


def _thinned(grid: Grid) -> tuple[slice, ...]:
    return slice(None), *(slice(None, None, max(1, n // _COMPARED_PIXELS)) for n in grid.shape[1:])


def _pixels(one: Slice, grid: Grid) -> Grid:
    return Grid((1, *grid.shape[1:]), np.array(one.position), grid.steps).crop(_thinned(grid))
