"""Nodules' outlines as segments on one grid, as a DICOM Segmentation and a .seg.nrrd need them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array, Box
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.nodule import Sighting

_TOLERANCE_MM3, _TOLERANCE_SHARE = 1.0, 0.01  # a segment's volume is within one or the other of the measured one
_MOST_SPLITS = 8
_NODULE_RGB, _SOLID_RGB = (64, 255, 115), (255, 166, 0)


@dataclass(frozen=True, eq=False)
class TrackedFinding:
    """One nodule on one scan."""

    label: str
    sighting: Sighting
    remarks: Sequence[str] = ()
    tracking_uid: str = ""


@dataclass(frozen=True, eq=False)
class Segment:
    """A nodule, or the solid part inside a part-solid one. `mask` fills `box` of the segments' grid."""

    finding: TrackedFinding
    figures: Figures
    is_solid_part: bool
    box: Box
    mask: Array

    @property
    def name(self) -> str:
        return self.finding.label + (" solid part" if self.is_solid_part else "")

    @property
    def rgb(self) -> tuple[int, int, int]:
        return _SOLID_RGB if self.is_solid_part else _NODULE_RGB


def segments_on(scan: Grid, findings: Sequence[TrackedFinding]) -> tuple[Grid, list[Segment]]:
    """A grid, and the outlined findings on it. It is the scan's own, which every viewer takes, unless that cannot
    hold their volumes: then each pixel is split as few times as will do."""
    figures = [finding.sighting.figures for finding in findings if finding.sighting.figures]
    volumes = np.array([mm3 for one in figures for mm3 in (one.volume_mm3, one.solid_mm3) if mm3])
    for splits in range(1, _MOST_SPLITS + 1):
        grid = scan.split(np.array([1, splits, splits]))
        errors = np.abs(np.maximum(1, np.rint(volumes / grid.voxel_mm3)) * grid.voxel_mm3 - volumes)
        if (errors <= np.maximum(_TOLERANCE_MM3, _TOLERANCE_SHARE * volumes)).all():
            break
    return grid, [segment for finding in findings for segment in _segments_of(finding, grid)]


def _segments_of(finding: TrackedFinding, grid: Grid) -> Iterator[Segment]:
    outline, solid, figures = finding.sighting.outline, finding.sighting.solid, finding.sighting.figures
    if not (outline and figures):
        return
    box = grid.box_around(outline.nonzero_corners(), float(outline.grid.spacing.max()) / 2)
    part = grid.crop(box)
    whole = _fullest(_fullness(outline, part), part, figures.volume_mm3)
    yield Segment(finding, figures, False, box, whole)
    if solid and figures.solid_mm3 and figures.texture is Texture.PART_SOLID:
        # Any voxel of the nodule may serve, should the solid part's own have been left out of it.
        yield Segment(
            finding, figures, True, box, _fullest((_fullness(solid, part) + 1) * whole, part, figures.solid_mm3)
        )


def _fullness(mask: Volume, grid: Grid) -> Array:
    """The share of each voxel of `grid` that lies in the mask."""
    factors = np.ceil(np.abs(grid.steps @ mask.grid.index_per_mm).max(axis=1) - 1e-3).clip(1).astype(int)
    shares = resample(mask.with_array(mask.array.astype(np.float32)), grid.split(factors), fill=0).array
    return np.asarray(shares.reshape(np.column_stack([grid.shape, factors]).ravel().tolist()).mean(axis=(1, 3, 5)))


def _fullest(fullness: Array, grid: Grid, volume_mm3: float) -> Array:
    """As many voxels as hold the volume. Of equally full ones, those nearer the middle come first."""
    touched = np.argwhere(fullness > 0)
    points, shares = grid.to_lps(touched), fullness[*touched.T]
    distances = np.linalg.norm(points - np.average(points, axis=0, weights=shares), axis=1)
    chosen = np.lexsort((distances, -shares.round(3)))[: max(1, round(volume_mm3 / grid.voxel_mm3))]
    mask = np.zeros(grid.shape, bool)
    mask[*touched[chosen].T] = True
    return mask
