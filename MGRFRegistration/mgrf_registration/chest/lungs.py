"""Lung segmentation: air that is inside the body and has vessels in it."""

import numpy as np
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate, erode, steps_for
from mgrf_registration.geometry.pyramid import shrink
from mgrf_registration.geometry.separable import smooth
from mgrf_registration.geometry.volume import Volume

SPACING_MM = 2.6
LEAST_LUNG_ML = 100
_AIR_BELOW_HU = -400
_TISSUE_ABOVE_HU = -200
# Chosen on the benchmark cases, and on copies of them cut by the field of view.
_LEAST_ENCLOSED_SHARE = 0.28  # of a cut lung: with tissue on three sides
_LEAST_VESSEL_SHARE = 0.2  # of a lung: near a vessel
_NEAR_VESSEL_MM = 10
_BRIDGE_MM = 3  # air is eroded by this, to part the lungs from gas and from the room
_CLOSING_MM = 5
_LEAST_PART_SHARE = 0.05  # of the largest part
_FLOOR_PERCENTILE = 10  # of a lung's heights: what lies mostly below is in the abdomen
_VESSEL_SIGMA_VOXELS = 1.2
_VESSEL_CONTRAST_HU = 50
_VESSEL_OVER_MEDIAN_NOISE = 7
_IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], [(1, 1), (0, 0), (0, 0)])


def segment_lungs(hounsfield: Volume, padding: Array | None = None) -> Volume:
    """The lungs with their vessels and large airways, on a coarse upright grid; empty if there are none.

    `padding` marks voxels of `hounsfield` that lie outside the scanner's field of view.
    """
    small = shrink(hounsfield.upright(), SPACING_MM)
    hu, spacing = np.clip(small.array, -1000, 100), small.grid.spacing
    beyond = np.zeros(hu.shape, bool)
    if padding is not None:
        beyond = shrink(hounsfield.with_array(padding).upright(), SPACING_MM).array > 0
    air = (hu < _AIR_BELOW_HU) & ~beyond

    core = erode(air, steps_for(_BRIDGE_MM, spacing))
    near_vessel = dilate(_vessels(hu, erode(air, 1)), steps_for(_NEAR_VESSEL_MM, spacing))

    # Air that reaches the edge of its slice is the room, unless it is enclosed and veined like a cut lung.
    open_air = reaching_edge(air, beyond)
    parts, sizes = _parts(core & open_air)
    enclosed = _share(parts, sizes, _enclosed(~air & ~beyond))
    is_cut_lung = (enclosed > _LEAST_ENCLOSED_SHARE) & (enclosed + _share(parts, sizes, near_vessel) > 1)
    parts, sizes = _parts(core & ~open_air | is_cut_lung[parts])

    veined = _share(parts, sizes, near_vessel) > _LEAST_VESSEL_SHARE
    chosen = _choose_lungs(parts, sizes * veined, small.grid.voxel_mm3)
    lungs = dilate(chosen[parts], steps_for(_BRIDGE_MM, spacing) + 1) & air
    return small.with_array(filled(lungs, spacing))


def _vessels(hu: Array, air: Array) -> Array:
    """Bright spots in air that noise does not explain."""
    contrast = hu - smooth(hu, _VESSEL_SIGMA_VOXELS)
    # Anatomy adds to both estimates, so the lower one is nearer the noise.
    regions = [region for region in (air, erode(hu > _TISSUE_ABOVE_HU, 2)) if region.any()]
    noise = min((np.median(np.abs(contrast[region][::7])) for region in regions), default=0)
    return air & (contrast > max(_VESSEL_CONTRAST_HU, _VESSEL_OVER_MEDIAN_NOISE * noise))


def filled(lungs: Array, spacing: Array) -> Array:
    """`lungs` closed over vessels, and with any mass that lung surrounds."""
    closing = np.maximum(1, steps_for(_CLOSING_MM, spacing))
    margin = int(closing.max()) + 1
    others = ndimage.label(~erode(dilate(np.pad(lungs, margin), closing), closing))[0]
    return (others != others[0, 0, 0])[(slice(margin, -margin),) * 3]


def _parts(mask: Array) -> tuple[Array, Array]:
    labels = ndimage.label(mask)[0]
    return labels, np.bincount(labels[mask], minlength=1)


def _share(labels: Array, sizes: Array, where: Array) -> Array:
    """The share of each part that lies in `where`; none for the background."""
    return np.bincount(labels[where], minlength=len(sizes)) * (sizes > 0) / np.maximum(sizes, 1)


def reaching_edge(mask: Array, padding: Array | None = None) -> Array:
    """The parts of `mask` that reach the edge of their axial slice, or the `padding` around it."""
    edge = np.zeros(mask.shape, bool) if padding is None else dilate(padding, np.array([0, 1, 1]))
    edge[:, [0, -1]] = edge[:, :, [0, -1]] = True
    labels, count = ndimage.label(mask, _IN_PLANE)
    reaches = np.zeros(count + 1, bool)
    reaches[labels[edge & mask]] = True
    return reaches[labels]


def _enclosed(tissue: Array) -> Array:
    """Where tissue lies on at least three of the four sides, within an axial slice."""
    sides = np.zeros(tissue.shape, np.uint8)
    for axis in (1, 2):
        sides += np.logical_or.accumulate(tissue, axis)
        sides += np.flip(np.logical_or.accumulate(np.flip(tissue, axis), axis), axis)
    return sides >= 3


def floor_of(lungs: Array) -> float:
    """The slice of an upright mask below which lies the abdomen, bar the lungs' lowest tips."""
    return float(np.percentile(np.nonzero(lungs)[0], _FLOOR_PERCENTILE))


def _choose_lungs(labels: Array, sizes: Array, voxel_mm3: float) -> Array:
    """The largest part, and sizeable ones at its height. Gas in the stomach or bowel lies lower."""
    chosen = sizes > _LEAST_PART_SHARE * sizes.max()
    if sizes.max() * voxel_mm3 < 1000 * LEAST_LUNG_ML:
        return np.zeros_like(chosen)
    heights = {part: np.nonzero(labels == part)[0] for part in np.flatnonzero(chosen)}
    floor = floor_of(labels == sizes.argmax())
    for part, height in heights.items():
        chosen[part] = np.median(height) >= floor
    return chosen
