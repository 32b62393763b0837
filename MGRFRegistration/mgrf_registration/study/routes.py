"""Carries a nodule's place from one scan to another, over the registrations that are most trusted there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array, PointMapping
from mgrf_registration.nodules.nodule import LOW_CONFIDENCE
from mgrf_registration.nodules.tracking import confidence_round
from mgrf_registration.study.links import Results, is_usable


@dataclass(frozen=True, eq=False)
class Route:
    end: int
    point: Array  # the place in the scan `end`; NaN if a mapping folds on the way
    confidence: float = 1.0  # the lowest on the way
    steps: tuple[tuple[PointMapping, PointMapping], ...] = ()  # each forth and back

    def forth(self, points: Array) -> Array:
        return _through([forth for forth, _ in self.steps], points)

    def back(self, points: Array) -> Array:
        return _through([back for _, back in reversed(self.steps)], points)


def route_between(results: Results, start: int, end: int, point: Array, across_mm: float) -> Route | None:
    """For a nodule of this diameter at `point` of the scan `start`. None if failed registrations part the scans."""
    route, reached, onward = Route(start, point), set(), list[Route]()
    while route.end != end:
        reached.add(route.end)
        onward = [one for one in onward if one.end not in reached] + list(_onward(results, route, reached, across_mm))
        if not onward:
            return None
        route = max(onward, key=lambda one: (one.confidence >= LOW_CONFIDENCE, -abs(one.end - end), one.confidence))
    return route


def _onward(results: Results, route: Route, reached: set[int], across_mm: float) -> Iterator[Route]:
    for (earlier, later), result in results.items():
        is_forward = route.end == earlier
        end = later if is_forward else earlier
        if route.end in (earlier, later) and end not in reached and is_usable(result):
            mapping = result.transform
            step = (mapping, mapping.inverse) if is_forward else (mapping.inverse, mapping)
            point = _through(step[:1], route.point)
            in_earlier = route.point if is_forward else point
            confidence = confidence_round(result, in_earlier, across_mm) if np.isfinite(point).all() else 0.0
            yield Route(end, point, min(route.confidence, confidence), (*route.steps, step))


def _through(mappings: Sequence[PointMapping], points: Array) -> Array:
    """A point that is lost on the way stays NaN."""
    rows = np.array(points, float).reshape(-1, 3)
    for mapping in mappings:
        if (kept := np.isfinite(rows).all(axis=1)).any():
            rows[kept] = mapping(rows[kept])
    return rows.reshape(np.shape(points))
