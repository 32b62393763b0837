"""Which of the shapes near a point is the nodule, if any is."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.nodules.isolation import Shape, cut_at_pleura, shapes_near
from mgrf_registration.nodules.patch import CtScan
from mgrf_registration.nodules.volumetry import SOLID_FROM_HU, Segment, segment

_MASS_RADIUS_MM = 12.0
THICK_NECK = 0.6
_SMALLEST_MM3 = 12.0  # just under 3 mm across
_HAZE_BELOW_HU = -400.0
_HAZE_SUSPECTED_HU = 35.0  # above the wider lung
_BONE_FROM_HU = 170.0


def click_slack_mm(scan: CtScan) -> float:
    """How far outside a nodule a click may fall. On thick slices a nodule shows beyond its true extent."""
    return 1.5 + float(scan.grid.spacing.max()) / 4


def find_nodule(
    scan: CtScan,
    point: Array,
    slack_mm: float | None = None,
    *,
    accept: Callable[[Segment], bool] = lambda _: True,
    prefer_hazy: bool = False,
) -> Segment | None:
    """The nodule at `point`, or within `slack_mm` of it, that `accept` agrees to."""
    if not scan.grid.contains(point):
        return None
    found = _choose(scan, point, click_slack_mm(scan) if slack_mm is None else slack_mm, accept, prefer_hazy)
    if not found:
        return None
    if found.shape.on_pleura:
        shape = cut_at_pleura(scan, found.shape)
        found = (shape and segment(scan, shape)) or replace(found, crowded=found.shape.free_surface < 0.7)
    return replace(found, crowded=found.crowded or found.shape.neck >= THICK_NECK)


def _choose(
    scan: CtScan, point: Array, slack: float, accept: Callable[[Segment], bool], prefer_hazy: bool
) -> Segment | None:
    sharp = _whole(filter(accept, _segments(scan, point, slack, hazy=False)))
    if sharp and sharp.density_hu > SOLID_FROM_HU and not prefer_hazy and not _lies_in_haze(scan, sharp):
        return sharp
    hazy = _whole(filter(accept, _segments(scan, point, slack, hazy=True)))
    if not (sharp and hazy):
        return sharp or hazy
    # A sharp shape in a much larger haze is a vessel in ground glass, or the core of a part-solid nodule.
    surrounds = hazy.volume_mm3 > 2.5 * sharp.volume_mm3 and hazy.shape.radius_mm > 3.5
    overlap = hazy.shape.distance_to(sharp.centre) == 0
    return hazy if overlap and (prefer_hazy or surrounds) else sharp


def _lies_in_haze(scan: CtScan, found: Segment) -> bool:
    wider = scan.around(found.centre, 20 + 2 * found.shape.radius_mm, 2.5).array
    lung = wider[wider < _HAZE_BELOW_HU]
    return bool(lung.size and found.lung_hu > np.quantile(lung, 0.4) + _HAZE_SUSPECTED_HU)


def _whole(segments: Iterator[Segment]) -> Segment | None:
    """The first, unless it is a lobe of a mass, which from close by looks like a nodule on the pleura."""
    first = next(segments, None)
    if first is None or not first.shape.on_pleura:
        return first
    for other in segments:
        is_freer = other.shape.free_surface > max(0.7, first.shape.free_surface)
        if is_freer and other.volume_mm3 > 2 * first.volume_mm3 and other.shape.distance_to(first.centre) < 2:
            return other
    return first


def _segments(scan: CtScan, point: Array, slack_mm: float, *, hazy: bool) -> Iterator[Segment]:
    for shape in filter(_is_nodular, shapes_near(scan, point, slack_mm, hazy=hazy)):
        found = segment(scan, shape)
        may_be_bone = shape.on_pleura and shape.radius_mm > _MASS_RADIUS_MM / 2
        densest = _HAZE_BELOW_HU if hazy else _BONE_FROM_HU if may_be_bone else np.inf
        if found and found.volume_mm3 > _SMALLEST_MM3 and found.density_hu < densest:
            yield found


def _is_nodular(shape: Shape) -> bool:
    """The heart and the spine bulge into the lung as a mass does, and fine vessels add up to a haze."""
    if shape.radius_mm > _MASS_RADIUS_MM:
        return shape.neck <= 0.5 and shape.free_surface > 0.52 and shape.reach < 2.7
    if shape.opacity.hazy:
        least_free = 0.45 if shape.on_pleura else 0.65
        return shape.radius_mm > 2.3 and shape.neck <= 0.7 and shape.free_surface > least_free
    return shape.free_surface > (0.35 if shape.on_pleura else 0.5)
