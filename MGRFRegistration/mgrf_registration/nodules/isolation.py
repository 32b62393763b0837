"""From a point to the rough shapes there, cut from the vessels and the pleura that touch them.

A shape is a largest ball that fits in the opacity, and what stays joined to that ball once everything thinner is
peeled away. All lengths follow the ball's radius, so a 4 mm nodule and a 60 mm mass cost the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.opacity import Opacity, opacity_at
from mgrf_registration.nodules.patch import CtScan, voxels_from
from mgrf_registration.nodules.pleura import continued_wall

_TRIAL_RADII_MM = (3.5, 9.0, 20.0)
_SMALLEST_RADIUS_MM, _LARGEST_RADIUS_MM = 1.1, 36.0
_SEARCH_VOXELS_PER_RADIUS, _FINAL_VOXELS_PER_RADIUS = 4.4, 6.5
_THICKEST_VESSEL_RADIUS_MM = 3.5
_NECKS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_FLATTENING = 1.7
_BALLS_TRIED = 2
_MOST_MOVES = 4


@dataclass(frozen=True, eq=False)
class Shape:
    body: Volume  # bool, on the opacity's cube
    opacity: Opacity
    radius_mm: float  # of the largest ball inside
    neck: float  # the radius of the thickest thing that leads away, over `radius_mm`: it would be 1 in a tube
    reach: float  # how far it extends from the ball's centre, over `radius_mm`
    free_surface: float  # the share of its surface that borders on lung
    on_pleura: bool

    @cached_property
    def points(self) -> Array:
        return self.body.grid.to_lps(np.argwhere(self.body.array))

    @property
    def centre(self) -> Array:
        return self.points.mean(axis=0)

    def distance_to(self, point: Array) -> float:
        return max(0.0, float(np.linalg.norm(self.points - point, axis=1).min() - self.body.grid.spacing[0]))


def shapes_near(scan: CtScan, point: Array, slack_mm: float, *, hazy: bool) -> Iterator[Shape]:
    """Shapes that come within `slack_mm` of `point`: small ones first, and of each size the likeliest first."""
    tried: list[tuple[Array, float]] = []
    for size in _TRIAL_RADII_MM:
        opacity = opacity_at(
            scan, point, size, voxels_per_radius=_SEARCH_VOXELS_PER_RADIUS, hazy=hazy, slack_mm=slack_mm
        )
        if opacity is None:
            continue
        balls = [ball for ball in _balls(opacity, slack_mm) if _scale_for(opacity, *ball) > 0.25 * size]
        for centre, radius in balls[:_BALLS_TRIED]:
            if any(np.linalg.norm(centre - at) < known and radius < 1.4 * known for at, known in tried):
                continue
            shape = _settle(scan, centre, _scale_for(opacity, centre, radius), hazy)
            tried.append((shape.centre, shape.radius_mm) if shape else (centre, 0.8 * radius))
            if shape and shape.distance_to(point) <= slack_mm:
                yield shape


def _settle(scan: CtScan, centre: Array, scale_mm: float, hazy: bool) -> Shape | None:
    """Centre the cube on the ball until it stays put, so that the outcome does not depend on where the click fell."""
    settled = False
    for move in range(_MOST_MOVES + 1):
        last = settled or move == _MOST_MOVES
        fineness = _FINAL_VOXELS_PER_RADIUS if last else _SEARCH_VOXELS_PER_RADIUS
        opacity = opacity_at(scan, centre, scale_mm, voxels_per_radius=fineness, hazy=hazy)
        balls = _balls(opacity, 0) if opacity else []
        if not opacity or not balls or not _SMALLEST_RADIUS_MM < balls[0][1] < _LARGEST_RADIUS_MM:
            return None
        if last:
            return _peel(opacity, *balls[0]) or _peel_closer(scan, opacity, *balls[0])
        wanted_mm = _scale_for(opacity, *balls[0])
        settled = float(np.linalg.norm(balls[0][0] - centre)) < 0.4 * scale_mm and 0.8 < wanted_mm / scale_mm < 1.25
        centre, scale_mm = balls[0][0], wanted_mm
    return None


def _peel_closer(scan: CtScan, opacity: Opacity, centre: Array, radius: float) -> Shape | None:
    """On a wide cube, a wall that bulges, such as the heart's, can join the nodule."""
    if not _is_on_pleura(opacity, centre, radius):
        return None
    closer = opacity_at(scan, centre, 0.9 * radius, voxels_per_radius=_SEARCH_VOXELS_PER_RADIUS, hazy=opacity.hazy)
    return _peel_at_middle(closer, 0) if closer else None


def _is_on_pleura(opacity: Opacity, centre: Array, radius: float) -> bool:
    return bool(opacity.depth_mm[tuple(np.rint(opacity.grid.to_index(centre)).astype(int))] < 1.3 * radius)


def _scale_for(opacity: Opacity, centre: Array, radius: float) -> float:
    """A nodule that the pleura flattens is wider than its ball. On too small a cube it would pass for wall."""
    return radius * (_FLATTENING if _is_on_pleura(opacity, centre, radius) else 1)


def cut_at_pleura(scan: CtScan, shape: Shape) -> Shape | None:
    """The shape again, on a cube that shows enough of the pleura round it to continue that underneath."""
    centre = shape.centre
    scale_mm = max(shape.radius_mm, float(np.linalg.norm(shape.points - centre, axis=1).max()) / 1.6)
    opacity = opacity_at(scan, centre, scale_mm, voxels_per_radius=_FINAL_VOXELS_PER_RADIUS, hazy=shape.opacity.hazy)
    wider = opacity and _peel_at_middle(opacity, 1)
    if not opacity or not wider:
        return None
    pitch = opacity.grid.spacing[0]
    depth = continued_wall(opacity.lung, opacity.depth_mm / pitch, wider.body.array, scan.blur_mm / pitch)
    return None if depth is None else _peel_at_middle(replace(opacity, depth_mm=pitch * depth), 0.5)


def _peel_at_middle(opacity: Opacity, skirt: float) -> Shape | None:
    balls = _balls(opacity, 0)
    return _peel(opacity, *balls[0], skirt) if balls else None


def _balls(opacity: Opacity, slack_mm: float) -> list[tuple[Array, float]]:
    """The centres and radii of the locally largest balls, first the one that the cube's middle belongs to most."""
    grid, thickness = opacity.grid, smooth(np.maximum(opacity.thickness_mm, 0), 0.7)
    is_peak = thickness == ndimage.maximum_filter(thickness, 5)
    peaks = np.argwhere(is_peak & (opacity.thickness_mm > 0.8 * _SMALLEST_RADIUS_MM))
    radii = opacity.thickness_mm[tuple(peaks.T)]
    distances = np.linalg.norm(peaks - len(thickness) // 2, axis=1) * grid.spacing[0]
    order = np.argsort((distances + 1) / radii, kind="stable")
    return [(grid.to_lps(peaks[n]), float(radii[n])) for n in order if distances[n] < 2 * radii[n] + slack_mm]


def _peel(opacity: Opacity, centre: Array, radius: float, skirt: float = 0) -> Shape | None:
    """None if the ball leads away however much is peeled: a vessel.

    Peeling rounds off the angle at the pleura too; `skirt` is how far, in radii, that may grow back.
    """
    grid, mask = opacity.grid, opacity.mask
    pitch, seed = grid.spacing[0], np.rint(grid.to_index(centre)).astype(int)
    distance = pitch * voxels_from(seed, mask.shape)

    def core(peel_mm: float) -> Array:
        labels = ndimage.label(opacity.thickness_mm > peel_mm, np.ones((3, 3, 3)))[0]
        return np.asarray(labels == labels[tuple(seed)])

    on_pleura = _is_on_pleura(opacity, centre, radius)
    farthest = 4.0 if on_pleura else 3.1 if opacity.hazy else 2.5
    neck = next((neck for neck in _NECKS if distance[core(neck * radius)].max() < (farthest - neck) * radius), None)
    if neck is None:
        return None
    peel_mm = max(min(0.6 * radius, _THICKEST_VESSEL_RADIUS_MM), (neck + 0.1) * radius)
    regrowth_mm = peel_mm + radius * (0.2 + skirt * (opacity.depth_mm < 0.6 * radius))
    body = mask & (pitch * ndimage.distance_transform_edt(~core(peel_mm)) < regrowth_mm)
    free = float(opacity.airy[dilate(body, 2) & ~dilate(body, 1)].mean())
    return Shape(Volume(body, grid), opacity, radius, neck, float(distance[body].max() / radius), free, on_pleura)
