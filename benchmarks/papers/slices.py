"""The second paper's test image, and its measures set up for a pair of slices."""

from functools import cache

import numpy as np

from benchmarks.cases import load_case
from benchmarks.papers.rivals.measures import modified_mi, non_overlap_mi
from mgrf_registration.base.arrays import Array
from mgrf_registration.formats.scans import read_mask, read_scan
from mgrf_registration.similarity.mutual_information import (
    HistogramMeasure,
    adaptive_parzen_mi,
    mutual_information,
    parzen_mi,
)

LEVELS = 256
_WINDOW_HU = (-1000, 1000)


@cache
def chest_slice() -> Array:
    """The slice of lidc-0001 with the most lung, halved to 256 x 256, on a scale of 256 grey levels."""
    case = load_case("sim-thick")  # its folder keeps the real scan that it was made from
    scan, lungs = read_scan(case.folder / "dicom").volume.upright(), read_mask(case.baseline_mask).upright()
    plane = np.clip(scan.array[lungs.array.sum(axis=(1, 2)).argmax()], *_WINDOW_HU)
    return np.interp(plane.reshape(256, 2, 256, 2).mean(axis=(1, 3)), _WINDOW_HU, (0, LEVELS - 1))


def digitised(image: Array, noise: float, random: np.random.Generator) -> Array:
    """Whole grey levels, after Gaussian noise with a deviation of `noise` levels."""
    return np.clip(np.rint(image + random.normal(0, noise, image.shape)), 0, LEVELS - 1).astype(np.float32)


def histogram_measures(reference: Array, floating: Array, bins: int) -> dict[str, HistogramMeasure]:
    """The five measures of experiment 1. An image's background is its commonest level."""
    first, second = (np.bincount(np.rint(image).astype(int).ravel(), minlength=bins) for image in (reference, floating))
    return {
        "MI": mutual_information,
        "Parzen MI": parzen_mi,
        "August's MI": non_overlap_mi(first, second),
        "Cahill's MI": modified_mi((int(first.argmax()), int(second.argmax())), reference.size),
        "Adaptive Parzen MI": adaptive_parzen_mi,
    }
