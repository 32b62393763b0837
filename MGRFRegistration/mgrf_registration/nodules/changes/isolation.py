"""Tells a nodule from a piece of a vessel by the grey values, since the network outlines either if pointed at it."""

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.nodules.outline.search import ball_diameter
from mgrf_registration.nodules.patch import CtScan

_SIDE, _VOXELS_ACROSS, _BLUR_VOXELS = 21, 5, 0.8  # of the cube, and of the nodule in it
_LEAST_SLICES_ACROSS = 1.3
_TISSUE_HU = 50
# Axes that are evenly spread over a half sphere.
_HEIGHTS, _TURNS = (np.arange(60) + 0.5) / 60, np.arange(60) * np.pi * (3 - np.sqrt(5))
_AXES = np.column_stack([*(np.sqrt(1 - _HEIGHTS**2) * [np.cos(_TURNS), np.sin(_TURNS)]), _HEIGHTS])


def isolation(scan: CtScan, centre: Array, volume_mm3: float) -> float:
    """1 if every axis through it meets lung, one diameter out, on at least one side. 0 if some axis stays as dense."""
    across_mm = max(ball_diameter(volume_mm3), _LEAST_SLICES_ACROSS * scan.slice_mm(centre))
    cube = scan.cube(centre, _SIDE, across_mm / _VOXELS_ACROSS)[0]
    cube = cube.with_array(smooth(np.minimum(cube.array, _TISSUE_HU), _BLUR_VOXELS))
    ends = sample(cube, centre + across_mm * np.stack([_AXES, -_AXES]))
    own, lung = float(sample(cube, centre)), float(np.quantile(ends, 0.2))
    return float(np.clip((own - ends.min(axis=0).max()) / max(own - lung, 1), 0, 1))
