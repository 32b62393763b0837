"""Outlines and figures, from what the network saw or from what a reader drew."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.morphology import dilate
from mgrf_registration.geometry.resample import resample, sample
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.nodules.calipers import Calipers, calipers_of
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.nodule import Gap, Sighting
from mgrf_registration.nodules.outline.masks import mask_centre, mask_mm3, mask_of, outline_grid
from mgrf_registration.nodules.outline.search import SURE, Look, Pose, ball_diameter, find_nodule, look
from mgrf_registration.nodules.patch import CtScan

_CUT_VOXELS = np.array([1, 2, 2])  # an outline this near to what was not scanned may be cut by it
_SMALLEST_SOLID_MM, _PLAIN_SOLID_MM = 2.0, 4.5  # a solid part can be shown; it is too large for ground glass
_ALL_SOLID_SHARE = 0.9  # of a nodule whose solid part the reader drew
_SAME_SOLID_MM = 1.5  # solid parts closer in size than this cannot be of two textures


def sighting_at(scan: CtScan, point: Array) -> Sighting:
    found = find_nodule(scan, point)
    return sightings_of([found])[0] if found else nothing_at(scan, point)


def nothing_at(scan: CtScan, point: Array) -> Sighting:
    return Sighting(point, gap=Gap.NOTHING if scan.grid.contains(point) else Gap.UNSCANNED)


def sightings_of(looks: Sequence[Look]) -> list[Sighting]:
    """One nodule on one or more scans. It gets one texture, unless its solid part differs between them."""
    solid_shares = [_solid_across_mm(one) / one.across_mm for one in looks]
    is_alike = np.ptp(solid_shares) * max(one.across_mm for one in looks) < _SAME_SOLID_MM
    shared = _texture(np.mean([one.textures for one in looks], axis=0), min(map(_solid_across_mm, looks)))
    return [_measured(one, shared if is_alike else _texture(one.textures, _solid_across_mm(one))) for one in looks]


def drawn_sighting(scan: CtScan, outline: Volume, solid: Volume | None = None) -> Sighting | None:
    """Masks on any grid. Without `solid`, the network finds it. None if the outline is empty or outside the scan."""
    if not outline.array.any():
        return None
    outline = _tight(outline)
    centre = mask_centre(outline)
    if not scan.grid.contains(centre):
        return None
    if solid is None:
        (seen,) = look([Pose.fitting(scan, centre, mask_mm3(outline))])
        part = outline.with_array(resample(seen.solid_shares, outline.grid, fill=0, dtype=bool).array & outline.array)
        texture = _texture(seen.textures, ball_diameter(mask_mm3(part)))
    else:
        part = outline.with_array(resample(_binary(solid), outline.grid, fill=0, dtype=bool).array & outline.array)
        share = mask_mm3(part) / mask_mm3(outline)
        texture = Texture.SOLID if share > _ALL_SOLID_SHARE else Texture.PART_SOLID if share else Texture.GROUND_GLASS
    # A mask's slices are slabs, whose corners add to any diameter across them.
    margin_mm = outline.grid.spacing[0] / 2
    core = (part, calipers_of(part, margin_mm)) if texture is Texture.PART_SOLID else None
    return _outlined(scan, centre, (outline, calipers_of(outline, margin_mm)), core, texture)


def _measured(seen: Look, texture: Texture) -> Sighting:
    scan, core = seen.pose.scan, None
    outline = mask_of(seen.shares, outline_grid(seen.shares, scan.grid))
    if texture is Texture.PART_SOLID:
        core = mask_of(seen.solid_shares, outline.grid, outline), calipers_of(seen.solid_shares)
    found = _outlined(scan, seen.centre, (outline, calipers_of(seen.shares)), core, texture)
    return replace(found, uncertain=seen.chance < SURE)


def _outlined(
    scan: CtScan, centre: Array, whole: tuple[Volume, Calipers], core: tuple[Volume, Calipers] | None, texture: Texture
) -> Sighting:
    (outline, calipers), solid = whole, whole if texture is Texture.SOLID else core
    voxels, padding = scan.around(outline.nonzero_corners(), 3 * float(scan.grid.spacing.max()))
    points = outline.grid.to_lps(np.argwhere(outline.array))
    if calipers.plane == "axial":  # onto a slice, where a reader can see them
        slice_index = scan.grid.to_index(calipers.lines[0, 0])[0]
        lines = calipers.lines + (round(slice_index) - slice_index) * scan.grid.steps[0]
    else:
        lines = calipers.lines
    long_line, short_line = (tuple(map(tuple, line)) for line in lines.tolist())
    # The piece reaches well beyond the outline, so only the scan's own edge can come near it.
    unscanned = dilate(np.pad(padding, 1, constant_values=True), _CUT_VOXELS)[1:-1, 1:-1, 1:-1]
    figures = Figures(
        volume_mm3=mask_mm3(outline),
        long_mm=calipers.long_mm,
        short_mm=calipers.short_mm,
        mean_hu=float(sample(voxels, points).mean()),
        texture=texture,
        slice_mm=scan.slice_mm(centre),
        cut_off=bool((sample(voxels.with_array(unscanned), points) > 0.5).any()),
        solid_mm3=mask_mm3(solid[0]) if solid else 0.0,
        solid_mm=min(solid[1].mean_mm, calipers.mean_mm) if solid else 0.0,
        plane=calipers.plane,
        long_line=long_line,
        short_line=short_line,
    )
    return Sighting(centre, outline, figures, core[0] if core else None)


def _texture(chances: Array, solid_across_mm: float) -> Texture:
    """The likeliest of those that agree with the solid part that was outlined."""
    possible = chances * [solid_across_mm < _PLAIN_SOLID_MM, solid_across_mm >= _SMALLEST_SOLID_MM, 1]
    return list(Texture)[int(possible.argmax())]


def _solid_across_mm(seen: Look) -> float:
    return ball_diameter(float(seen.solid_shares.array.sum()) * seen.solid_shares.grid.voxel_mm3)


def _binary(mask: Volume) -> Volume:
    return mask.with_array(mask.array != 0)


def _tight(mask: Volume) -> Volume:
    return _binary(mask.crop(mask.grid.box_around(mask.nonzero_corners(), 1e-3)).upright())
