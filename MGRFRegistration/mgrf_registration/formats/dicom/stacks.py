"""Which slices of a series make one volume. A series may hold several phases, breaths or reconstructions."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.formats.dicom.layout import SAME_PLACE_MM, WIDE_GAP, heights_of, in_slice_order, is_in_line
from mgrf_registration.formats.dicom.pixels import have_same_pixels
from mgrf_registration.formats.dicom.slices import Slice

FEWEST_SLICES = 4  # scouts and bolus-tracking pictures come in ones and twos
WARPED_TYPE = "MGRF_WARPED"  # in the Image Type of the series that we export
# Slices that differ in one of these were not made together.
_ACQUISITION_TAGS = (
    "TemporalPositionIdentifier",
    "TemporalPositionIndex",
    "NominalPercentageOfCardiacPhase",
    "NominalPercentageOfRespiratoryPhase",
    "AcquisitionNumber",
    "FrameAcquisitionNumber",
    "StackID",
    "StudyInstanceUID",
    "ImageType",
    "ConvolutionKernel",
    "SliceThickness",
)
_PAUSE_SECONDS = 3  # a longer wait between slices is another pass
_JUNCTION_MM = 20  # passes that overlap or part by less than this are pieces of one volume
_MOST_RUNS = 3  # a pass may leave room for others, but two that keep taking turns are two breaths
_PROJECTION = re.compile(r"(?<![a-z])(mip|minip|min_ip|max_ip|maximum intensity|minimum intensity)(?![a-z])", re.I)

Slices = list[Slice]


@dataclass(frozen=True, eq=False)
class Stack:
    """Parallel slices of one series, in order along their normal. `part` tells apart several stacks in a series."""

    slices: Slices
    part: str = ""

    @property
    def middle(self) -> Slice:
        return self.slices[len(self.slices) // 2]

    @property
    def series_uid(self) -> str:
        return str(self.middle.tag("SeriesInstanceUID") or "")

    @property
    def uid(self) -> str:
        return self.series_uid + self.part

    @property
    def number(self) -> str:
        number = self.middle.tag("SeriesNumber")
        return f"{'' if number is None else number}{self.part}"

    @property
    def is_warped(self) -> bool:
        return WARPED_TYPE in str(self.middle.tag("ImageType"))

    @property
    def is_projection(self) -> bool:
        """Whether it is a maximum or minimum intensity projection, which smears each nodule through a slab."""
        keywords = ("ImageType", "SeriesDescription", "VolumeBasedCalculationTechnique")
        return any(_PROJECTION.search(str(self.middle.tag(keyword))) for keyword in keywords)


def stacks_of(slices: Iterable[Slice]) -> list[Stack]:
    stacks = []
    for series in _grouped(slices, lambda one: str(one.tag("SeriesInstanceUID") or one.tag("SeriesNumber"))):
        parts = [part for plane in _by_plane(series) for part in _volumes(plane)]
        stacks += [Stack(part, f":{n}" if len(parts) > 1 else "") for n, part in enumerate(parts, 1)]
    return stacks


def _grouped(slices: Iterable[Slice], key: Callable[[Slice], Hashable]) -> list[Slices]:
    groups = defaultdict(list)
    for one in slices:
        groups[key(one)].append(one)
    return list(groups.values())


def _by_plane(slices: Slices) -> list[Slices]:
    """Scanners put reference pictures in other planes or sizes into the series they belong to."""
    groups: list[tuple[Array, Slices]] = []
    for one in slices:
        plane = np.array([*one.orientation, *one.pixel_spacing, one.header.Rows, one.header.Columns])
        group = next((members for first, members in groups if np.abs(first - plane).max() < 1e-3), None)
        if group is None:
            groups.append((plane, [one]))
        else:
            group.append(one)
    return [members for _, members in groups]


def _volumes(slices: Slices) -> list[Slices]:
    """Split by each thing that tells acquisitions apart, and each time join again the pieces that adjoin."""
    volumes = [slices]
    for keyword in _ACQUISITION_TAGS:
        volumes = [joined for volume in volumes for joined in _joined(_by_tag(volume, keyword))]
    for split in (_by_time, _by_multi_frame_file):
        volumes = [joined for volume in volumes for joined in _joined(split(volume))]
    return [phase for volume in volumes for phase in _by_numbering(volume)]


def _by_tag(slices: Slices, keyword: str) -> list[Slices]:
    def order(group: Slices) -> tuple[float, str]:
        value = group[0].tag(keyword)
        return (float(value), "") if isinstance(value, int | float) else (0, str(value))

    def key(one: Slice) -> Hashable:
        value = one.tag(keyword)
        return round(value, 2) if isinstance(value, float) else str(value)

    return sorted(_grouped(slices, key), key=order)


def _by_time(slices: Slices) -> list[Slices]:
    clocks = [re.match(r"(\d\d):?(\d\d):?(\d\d)", str(one.tag("AcquisitionTime"))) for one in slices]
    seconds = np.array([int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3]) for clock in clocks if clock])
    if len(seconds) < len(slices) or not _is_ct(slices):
        return [slices]
    order = np.argsort(seconds, kind="stable")
    passes = np.split(order, np.flatnonzero(np.diff(seconds[order]) > _PAUSE_SECONDS) + 1)
    return [[slices[n] for n in members] for members in passes]


def _by_multi_frame_file(slices: Slices) -> list[Slices]:
    return _grouped(slices, lambda one: str(one.tag("SOPInstanceUID")) if one.frame_count > 1 else None)


def _joined(pieces: list[Slices]) -> list[Slices]:
    """The volumes that the pieces make. Some scanners count a new acquisition at every step of the table."""
    if len(pieces) == 1:
        return pieces
    runs_by_piece = list(map(_runs, pieces))
    runs = sorted(chain(*runs_by_piece), key=lambda run: heights_of(run).min())
    if max(map(len, runs_by_piece)) <= _MOST_RUNS and all(_adjoin(*neighbours) for neighbours in pairwise(runs)):
        pieces = runs
    volumes: list[Slices] = []
    extended: list[Slices] = []
    for piece in pieces:
        # Phases come one after the other, or take turns at each step of the table.
        under_way = extended[-1:] if len(extended) > 1 and extended[-1] is extended[-2] else []
        volume = next((volume for volume in under_way + volumes if _adjoin(volume, piece)), None)
        if volume is None:
            volumes.append(volume := list(piece))
        else:
            low, high = np.sort(heights_of(volume))[[0, -1]] + [-SAME_PLACE_MM, SAME_PLACE_MM]
            volume += [one for one, height in zip(piece, heights_of(piece), strict=True) if not low < height < high]
        extended.append(volume)
    return volumes


def _runs(slices: Slices) -> list[Slices]:
    """The slices cut at each gap, which another acquisition may fill."""
    slices = in_slice_order(slices)
    gaps = np.diff(heights_of(slices))
    steps = gaps[gaps > SAME_PLACE_MM]
    return _cut(slices, gaps > WIDE_GAP * np.median(steps)) if steps.size else [slices]


def _cut(slices: Slices, is_cut_after: Array) -> list[Slices]:
    return [slices[start:end] for start, end in pairwise([0, *np.flatnonzero(is_cut_after) + 1, len(slices)])]


def _adjoin(first: Slices, second: Slices) -> bool:
    """Whether two pieces lie end to end."""
    a, b = np.split(heights_of(first + second), [len(first)])
    overlap = min(a.max(), b.max()) - max(a.min(), b.min())
    is_near = -_JUNCTION_MM <= overlap < min(_JUNCTION_MM, np.ptp(a) / 3, np.ptp(b) / 3) - SAME_PLACE_MM
    return bool(is_near) and (len(second) < FEWEST_SLICES or is_in_line(first + second))


def _by_numbering(slices: Slices) -> list[Slices]:
    """Sorted along the normal and without copies. Passes that no tag tells apart show in how they are numbered:
    each place has a slice of every phase, or the numbers run through the places more than once."""
    slices = in_slice_order(slices)
    places = _cut(slices, np.diff(heights_of(slices)) > SAME_PLACE_MM)
    if len(places) < FEWEST_SLICES:
        return []
    places = [_without_copies(place) for place in places]
    distinct = list(chain(*places))
    if len(set(map(_serial_number, distinct))) < len(distinct):
        return [distinct]
    if len(distinct) > len(places) and len(set(map(len, places))) == 1:
        return [list(phase) for phase in zip(*(sorted(place, key=_serial_number) for place in places), strict=True)]
    numbered = sorted(distinct, key=_serial_number)
    moves = np.sign(np.diff(heights_of(numbered)))
    passes = _cut(numbered, moves != np.sign(moves.sum()))
    are_whole = all(len(one) >= FEWEST_SLICES and len(_runs(one)) == 1 for one in passes)
    return list(map(in_slice_order, _joined(passes))) if are_whole and _is_ct(slices) else [distinct]


def _is_ct(slices: Slices) -> bool:
    """The order in which slices were made tells nothing in MR, which takes them out of order."""
    return bool(slices[0].tag("Modality") == "CT")


def _serial_number(one: Slice) -> tuple[int, int]:
    number = one.tag("InstanceNumber")
    return number if isinstance(number, int) else 0, one.frame


def _without_copies(place: Slices) -> Slices:
    """The slices at one place whose pixels differ. A copy that was cut short gives way to a whole one."""
    if len(place) == 1:
        return place
    distinct: Slices = []
    for one in [one for one in place if not one.is_cut_short] or place[:1]:
        if not any(have_same_pixels(one, other) for other in distinct):
            distinct.append(one)
    return distinct
