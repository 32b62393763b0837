"""Which volumes a folder of DICOM files holds, from their headers."""

from __future__ import annotations

import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset

from mgrf_registration.base.errors import InputError

_FEWEST_SLICES = 4  # scouts come in ones and twos
_PIXEL_DATA = 0x7FE00010
_UNDEFINED_LENGTH = 0xFFFFFFFF

warnings.filterwarnings("ignore", module="pydicom")  # its warnings quote header values, which may be personal


@dataclass(frozen=True, eq=False)
class Slice:
    path: Path
    header: Dataset
    frame: int
    position: tuple[float, ...]  # LPS of the first pixel
    orientation: tuple[float, ...]  # the direction along a row, then down a column
    pixel_spacing: tuple[float, ...]  # between rows, then between columns

    @property
    def is_cut_short(self) -> bool:
        pixels = self.header.get_item(_PIXEL_DATA, keep_deferred=True)
        if not isinstance(pixels, pydicom.dataelem.RawDataElement):
            return pixels is None
        if self.header.file_meta.get("TransferSyntaxUID") == pydicom.uid.DeflatedExplicitVRLittleEndian:
            return False
        return pixels.length != _UNDEFINED_LENGTH and pixels.value_tell + pixels.length > self.path.stat().st_size


@dataclass(frozen=True, eq=False)
class Stack:
    """Parallel slices of one series. `part` tells apart several stacks in a series."""

    slices: list[Slice]
    part: str = ""

    @property
    def header(self) -> Dataset:
        return self.slices[0].header

    @property
    def uid(self) -> str:
        return f"{self.header.get('SeriesInstanceUID', '')}{self.part}"

    @property
    def number(self) -> str:
        return f"{self.header.get('SeriesNumber', '')}{self.part}"

    def describe(self) -> str:
        about = f"{len(self.slices)} slices, {self.header.get('SeriesDescription') or 'no description'}"
        return f"  {self.number}: {about}, {self.header.get('StudyDate') or 'no date'} (UID {self.uid})"


def choose_stack(path: Path, series: str | None) -> Stack:
    """The one CT volume in a file or under a folder, or the one whose number or UID is `series`."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    slices = list({(s.header.get("SOPInstanceUID"), s.position): s for f in files for s in _read_slices(f)}.values())
    if not files:
        raise InputError(f"The folder {path} is empty.")
    if not slices:
        raise InputError(f"{path} holds no readable DICOM slices: no grey images with a position, other than scouts.")
    stacks = [stack for stack in _stacks(slices) if len(stack.slices) >= _FEWEST_SLICES]
    if not stacks:
        found = "is a single slice" if len(slices) == 1 else f"has no series of {_FEWEST_SLICES} or more slices"
        raise InputError(f"{path} {found}. Give the folder that holds all the DICOM files of the scan.")
    if series is None:
        chosen = [stack for stack in stacks if stack.header.get("Modality") == "CT"] or stacks
    else:
        chosen = [stack for stack in stacks if series in (stack.uid, stack.number)]
    if len(chosen) != 1:
        problem = f"holds {len(chosen)} volumes" if chosen else f"has no series {series}"
        advice = "Choose one by its number or UID (--baseline-series, --followup-series):"
        raise InputError("\n".join([f"{path} {problem}. {advice}", *(s.describe() for s in chosen or stacks)]))
    return chosen[0]


def _stacks(slices: list[Slice]) -> list[Stack]:
    by_series: dict[str, list[Slice]] = defaultdict(list)
    for one in slices:
        by_series[one.header.get("SeriesInstanceUID", "")].append(one)
    stacks = []
    for members in by_series.values():
        parts = [phase for plane in _by_plane(members) for phase in _by_acquisition(plane)]
        parts = [part for part in parts if len(part) >= _FEWEST_SLICES]
        stacks += [Stack(part, f":{n}" if len(parts) > 1 else "") for n, part in enumerate(parts, 1)]
    return stacks


def _by_plane(slices: list[Slice]) -> list[list[Slice]]:
    """Scanners put reference pictures in other planes or sizes into the series they belong to."""
    groups: list[tuple[np.ndarray, list[Slice]]] = []
    for one in slices:
        plane = np.array([*one.orientation, *one.pixel_spacing, one.header.Rows, one.header.Columns])
        group = next((members for first, members in groups if np.abs(first - plane).max() < 1e-3), None)
        if group is None:
            groups.append((plane, [one]))
        else:
            group.append(one)
    return [members for _, members in groups]


def _by_acquisition(slices: list[Slice]) -> list[list[Slice]]:
    """Split only if positions repeat, since some scanners count a new acquisition at every table step."""
    if len({one.position for one in slices}) == len(slices):
        return [slices]
    groups: dict[int, list[Slice]] = defaultdict(list)
    for one in slices:
        groups[int(one.header.get("AcquisitionNumber") or 0)].append(one)
    is_whole_phases = len({frozenset(one.position for one in group) for group in groups.values()}) == 1
    return [groups[number] for number in sorted(groups)] if is_whole_phases else [slices]


def _read_slices(path: Path) -> list[Slice]:
    """Nothing for a file that is not DICOM, or is a report, a scout or a colour picture."""
    with path.open("rb") as file:
        start = file.read(132)
    # Older files have no preamble, and start with a tag of group 2 or 8.
    if start[128:] != b"DICM" and start[:2] not in (b"\x02\x00", b"\x08\x00"):
        return []
    try:
        header = pydicom.dcmread(path, defer_size=1024, force=True)
        if "Rows" not in header or "LOCALIZER" in (header.get("ImageType") or ""):
            return []
        if header.get("SamplesPerPixel", 1) != 1 or header.get("Modality") in ("SEG", "RTDOSE"):
            return []
        frames = header.get("PerFrameFunctionalGroupsSequence") or [Dataset()]
        return [_slice(path, header, n, frame) for n, frame in enumerate(frames)]
    except Exception:  # a damaged file fails in many ways; if it was a slice, the gap it leaves is refused
        return []


def _slice(path: Path, header: Dataset, number: int, frame: Dataset) -> Slice:
    """An enhanced multi-frame file keeps these values in groups, per frame or shared (DICOM PS3.3 C.7.6.16)."""

    def numbers(group: str, keyword: str) -> tuple[float, ...]:
        holders = [frame, *header.get("SharedFunctionalGroupsSequence", [])]
        source = next((holder[group][0] for holder in holders if group in holder), header)
        return tuple(float(value) for value in source[keyword].value)

    return Slice(
        path,
        header,
        number,
        numbers("PlanePositionSequence", "ImagePositionPatient"),
        numbers("PlaneOrientationSequence", "ImageOrientationPatient"),
        numbers("PixelMeasuresSequence", "PixelSpacing"),
    )
