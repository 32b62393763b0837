"""Simulated nodules of exactly known volume."""

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume

SOLID_HU = 35.0
_SCANNER_BLUR_MM = 0.45
_SAMPLES_PER_RADIUS = 14


def add_nodule(
    scan: Volume,
    centre: Array,
    volume_mm3: float,
    *,
    hu: float = SOLID_HU,
    proportions: tuple[float, float, float] = (1.12, 1.0, 0.9),
) -> None:
    """Blend in an ellipsoid with `proportions` along L, P and S, in place. Denser tissue stays as it is."""
    radii = np.array(proportions) * (3 * volume_mm3 / (4 * np.pi * np.prod(proportions))) ** (1 / 3)
    part = scan.crop(scan.grid.box_around(centre, radii.max() + 4 * _SCANNER_BLUR_MM))
    samples = np.maximum(3, np.ceil(_SAMPLES_PER_RADIUS * part.grid.spacing / radii.min())).astype(int)
    indices = np.ix_(*[(np.arange(n * s) + 0.5) / s - 0.5 for n, s in zip(part.grid.shape, samples, strict=True)])
    first, steps = (part.grid.origin - centre) / radii, part.grid.steps / radii
    squared = sum((first[a] + sum(steps[b, a] * indices[b] for b in range(3))) ** 2 for a in range(3))
    by_voxel = np.column_stack([part.grid.shape, samples]).ravel().tolist()
    share = np.asarray(squared < 1).reshape(by_voxel).mean(axis=(1, 3, 5))
    share = ndimage.gaussian_filter(share, _SCANNER_BLUR_MM / part.grid.spacing)
    part.array[...] = part.array + share * np.maximum(hu - part.array, 0)
