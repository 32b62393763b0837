"""Where the lung would end if the nodule were not there."""

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate, erode
from mgrf_registration.geometry.separable import apply_per_axis, gaussian_weights
from mgrf_registration.nodules.patch import voxels_from

_BALLS = 400
_MOST_SURFACE_POINTS = 2500


def spread_directions(count: int) -> Array:
    height, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    return np.column_stack([height, ring * np.cos(angle), ring * np.sin(angle)]).astype(np.float32)


def _squared_distances(rows: Array, columns: Array) -> Array:
    squared = rows @ (-2 * columns.T)
    squared += (rows**2).sum(axis=1)[:, None]
    squared += (columns**2).sum(axis=1)
    return np.maximum(squared, 0, out=squared)


def nearest_lung(airy: Array) -> Array:
    """The air that is most in evidence round the cube's middle: not the air outside the body, nor gas in the gut."""
    labels, count = ndimage.label(airy)
    if count < 2:
        return airy
    weights = 1 / (1 + (voxels_from(np.array(airy.shape) // 2, airy.shape) / (len(airy) / 5)) ** 6)
    return np.asarray(labels == 1 + np.bincount(labels.ravel(), weights.ravel())[1:].argmax())


def depth_in_lung(lung: Array, ball_radius: float) -> Array:
    """Each voxel's distance from the chest wall, diaphragm or mediastinum, negative in them. In voxels of a cube.

    Large balls are pressed against the lung from all sides. They fill the wall, but cannot enter the dent of a nodule.
    """
    half_width = len(lung) // 2
    surface = np.argwhere(lung & ~erode(np.pad(lung, 1), 1)[1:-1, 1:-1, 1:-1]).astype(np.float32) - half_width
    surface = surface[np.linalg.norm(surface, axis=1) < 1.1 * half_width]
    if not len(surface):
        return np.full(lung.shape, -np.inf, np.float32)
    surface = surface[:: 1 + len(surface) // _MOST_SURFACE_POINTS]
    centres = spread_directions(_BALLS) * np.float32(ball_radius)
    radii = np.sqrt(_squared_distances(centres, surface).min(axis=1)) - 0.3
    reaching = np.flatnonzero(ball_radius - radii < 0.7 * half_width)
    if not len(reaching):
        return np.full(lung.shape, np.inf, np.float32)
    # Distances are smooth, so every second voxel is enough.
    coarse = 2 * np.indices((half_width + 1,) * 3, np.float32) - half_width
    distances = np.sqrt(_squared_distances(centres[reaching], coarse.reshape(3, -1).T))
    depth = (distances - radii[reaching, None]).min(axis=0).reshape(coarse.shape[1:])
    return apply_per_axis(depth, [gaussian_weights(np.arange(len(lung)) / 2, half_width + 1, 0)] * 3)


def continued_wall(lung: Array, depth: Array, nodule: Array, gap: float) -> Array | None:
    """`depth` again, from a smooth sheet fitted to the pleura round `nodule`, from `gap` voxels away.

    Balls sag into a wide nodule and stand off a curved wall; the sheet does neither. None if no sheet fits: a corner.
    """
    distance = ndimage.distance_transform_edt(~nodule)
    width = gap + len(lung) / 8
    ring = (dilate(lung, 1) & ~erode(lung, 1)) & (distance > gap) & (distance < gap + width) & (depth < 2.5)
    base = np.argwhere(nodule & (depth < 1.5))
    if np.count_nonzero(ring) < 60 or len(base) < 5:
        return None
    origin, points = base.mean(axis=0), np.argwhere(ring)
    axes = np.linalg.eigh(np.cov(points.T)).eigenvectors
    axes[:, 0] *= np.sign((np.argwhere(nodule).mean(axis=0) - origin) @ axes[:, 0]) or 1

    def terms(places: Array) -> tuple[Array, Array]:
        height, x, y = ((places - origin) @ axes).T
        return height, np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])

    heights, basis = terms(points)
    kept = np.ones(len(points), bool)
    for tolerance in (4, 3, 2, 1.5, 1.3):
        sheet = np.linalg.lstsq(basis[kept], heights[kept])[0]
        kept = np.abs(heights - basis @ sheet) < tolerance
    sectors = np.unique(np.floor(np.arctan2(basis[kept, 1], basis[kept, 2]) * 4 / np.pi))
    if kept.mean() < 0.8 or len(sectors) < 7:
        return None
    heights, basis = terms(np.indices(lung.shape).reshape(3, -1).T)
    return (heights - basis @ sheet).reshape(lung.shape)
