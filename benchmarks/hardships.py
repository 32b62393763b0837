"""Simulated disease, noise, cut fields of view and wrong headers, applied to one scan."""

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.volume import Volume

_SOLID_HU = 20


def lung_part(lungs: Volume, name: str) -> Volume:
    """A part of an upright lung mask. Most are of the right lung, which every case has."""
    points, corners = lungs.grid.points(), lungs.nonzero_corners()
    mm = points - corners.min(axis=0)
    _, back, up = np.moveaxis(mm / np.ptp(corners, axis=0), -1, 0)
    width, depth, _ = np.ptp(corners, axis=0)
    right = mm[..., 0] < (width / 2 if width > depth else width)
    blobs = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=lungs.grid.shape), 12 / lungs.grid.spacing)
    rim = ndimage.distance_transform_edt(lungs.array, lungs.grid.spacing) < 20
    parts = {
        "all": True,
        "one lung": right,
        "lower lobe": right & (back - up > 0.25),
        "upper lobe": right & (up > 0.68),
        "patches": blobs > np.percentile(blobs, 65),
        "rim at the back": rim & (back > 0.6) & (up < 0.7),
        "wedge": right & rim & (mm[..., 0] < 45) & (np.abs(up - 0.45) < 0.1) & (np.abs(back - 0.5) < 0.15),
    }
    return lungs.with_array(lungs.array & parts[name])


def denser(scan: Volume, part: Volume, share: float) -> Volume:
    """`share` of the air in `part` replaced by fluid. Vessels stay visible until that is all of it."""
    where = resample(part, scan.grid, fill=0).array
    return scan.with_array((scan.array + where * share * np.maximum(_SOLID_HU - scan.array, 0)).astype(np.int16))


def noisier(scan: Volume, deviation_hu: float, seed: int) -> Volume:
    noise = np.random.default_rng(seed).standard_normal(scan.grid.shape, np.float32)
    return scan.with_array((scan.array + deviation_hu * noise).astype(np.int16))


def slab(scan: Volume, lungs: Volume, low: float, high: float) -> Volume:
    """The slices between two heights, as shares of the lungs' own."""
    heights = lungs.nonzero_corners()[:, 2]
    corners = scan.grid.corners()
    corners[:, 2] = np.clip(corners[:, 2], *(heights.min() + np.array([low, high]) * np.ptp(heights)))
    return scan.crop(scan.grid.box_around(corners))


def misscaled(scan: Volume, factors: Array) -> Volume:
    """The same voxels under a header that multiplies every L, P and S coordinate by its factor."""
    return Volume(scan.array, Grid(scan.grid.shape, scan.grid.origin * factors, scan.grid.steps * factors))
