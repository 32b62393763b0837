"""Pictures of planes through the scans, as radiologists view them. Only the planes shown are sampled."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.hounsfield import hounsfield_offset, sparse_values
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.map_styles import MapStyle
from mgrf_registration.pair.result import Result
from mgrf_registration.quality.assessment import Verdict

# The LPS directions of a picture's right and down.
PLANES = {
    "Axial": np.array([[1.0, 0, 0], [0, 1, 0]]),
    "Coronal": np.array([[1.0, 0, 0], [0, 0, -1]]),
    "Sagittal": np.array([[0.0, 1, 0], [0, 0, -1]]),
}
LUNG_WINDOW_HU = (-1200.0, 300.0)
TILE_MM = 32.0
STAGES_SHOWN = ("before", "after")
_PIXELS = 480
_CAPTION_PIXELS = 16
_MARGIN_MM = 18.0
_FOLLOWUP_TINT = np.array([1.12, 1.0, 0.8])  # so that tiles can be told apart where the scans agree
_OUTLINE_COLOUR, _SOLID_COLOUR, _CALIPER_COLOUR = (60, 255, 110), (255, 140, 40), (0, 140, 255)
_TICK_PIXELS, _CALIPER_PIXELS = 5, 2
_HEAT_OPACITY = 0.75


@dataclass(frozen=True, eq=False)
class Windowed:
    """A scan with the stored values that show as black and as white."""

    volume: Volume
    black: float
    white: float

    @classmethod
    def of(cls, volume: Volume) -> Windowed:
        offset = hounsfield_offset(volume)
        if offset is None:
            black, white = np.percentile(sparse_values(volume.array), [1, 99.5]).tolist()
            return cls(volume, black, white if white > black else black + 1)
        return cls(volume, LUNG_WINDOW_HU[0] + offset, LUNG_WINDOW_HU[1] + offset)

    def grey(self, points: Array) -> Array:
        """RGB from 0 to 255 at LPS points. Unscanned places are black."""
        with np.errstate(invalid="ignore"):
            values = (sample(self.volume, points, fill=self.black) - self.black) / (self.white - self.black)
        return np.repeat(255 * np.clip(np.nan_to_num(values), 0, 1)[..., None], 3, axis=-1)


def plane_points(plane: str, centre: Array, width_mm: float, pixels: int = _PIXELS) -> Array:
    """The LPS point of each pixel of a square picture, [row, column, 3]."""
    right, down = PLANES[plane]
    offsets = ((np.arange(pixels) + 0.5) / pixels - 0.5) * width_mm
    return centre + offsets[:, None, None] * down + offsets[:, None] * right


def lung_planes(lungs: Volume) -> dict[str, Array]:
    """Three planes at one scale, each framing the lungs where it cuts much of them."""
    points = lungs.grid.to_lps(2 * np.argwhere(lungs.array[::2, ::2, ::2]))
    low, high = points.min(axis=0), points.max(axis=0)
    planes = {}
    for plane, axis in zip(PLANES, (2, 1, 0), strict=True):
        counts, edges = np.histogram(points[:, axis], 15)
        centre = (low + high) / 2
        centre[axis] = edges[counts.argmax() :][:2].mean()
        planes[plane] = plane_points(plane, centre, float((high - low).max()) + 2 * _MARGIN_MM)
    return planes


def checkerboard_at(baseline: Windowed, followup: Windowed, transform: Transform, points: Array) -> Image.Image:
    tiles = (np.arange(len(points)) * np.linalg.norm(points[0, 1] - points[0, 0]) // TILE_MM).astype(int)
    shows_followup = (tiles[:, None] + tiles) % 2 == 1
    colours = baseline.grey(points)
    colours[shows_followup] = followup.grey(transform(points[shows_followup])) * _FOLLOWUP_TINT
    return _image(colours)


def checkerboards(baseline: Windowed, followup: Windowed, result: Result, stage: str) -> dict[str, Image.Image]:
    """By plane, for one of STAGES_SHOWN."""
    planes, transform = (
        lung_planes(result.baseline_lungs),
        result.transform if stage == "after" else Transform.identity(),
    )
    images = parallel_map(lambda points: checkerboard_at(baseline, followup, transform, points), planes.values())
    return dict(zip(planes, images, strict=True))


def checkerboard_title(result: Result, stage: str) -> str:
    if stage == "before":
        return "Before registration"
    return "The failed attempt: NOT aligned" if result.verdict == Verdict.FAILED else "After registration"


def checkerboard_strip(baseline: Volume, followup: Volume, result: Result, stage: str) -> Image.Image:
    """The three planes in a row, over a caption, since the picture may be passed on alone."""
    planes = checkerboards(Windowed.of(baseline), Windowed.of(followup), result, stage).values()
    row = np.hstack([np.asarray(image) for image in planes])
    strip = Image.fromarray(np.pad(row, ((0, 2 * _CAPTION_PIXELS), (0, 0), (0, 0))))
    caption = (
        f"{checkerboard_title(result, stage)}. Grey: baseline. Sepia: follow-up. {WARPED_CAUTION * (stage == 'after')}"
    )
    ImageDraw.Draw(strip).text((8, len(row) + 6), caption, "white", ImageFont.load_default(_CAPTION_PIXELS))
    return strip


def heat_map(scan: Windowed, values: Volume, style: MapStyle, points: Array) -> Image.Image:
    """`values` in the colours of `style` over the scan, except where they are NaN."""
    colours, heat = scan.grey(points), style.rgba(sample(values, points, fill=np.nan))
    return _image(colours + _HEAT_OPACITY * heat[..., 3:] / 255 * (heat[..., :3] - colours))


def outlined(scan: Windowed, outline: Volume | None, points: Array, solid: Volume | None = None) -> Image.Image:
    """A close view with a line round a mask or, without one, a cross-hair that leaves the middle clear."""
    colours = scan.grey(points)
    if outline is None:
        distance = np.abs(np.arange(len(points)) - len(points) // 2)
        arm = (distance > len(points) // 10) & (distance < len(points) // 5)
        line = np.outer(arm, distance == 0) | np.outer(distance == 0, arm)
    else:
        line = _border(outline, points)
    if solid:
        colours[_border(solid, points)] = _SOLID_COLOUR
    colours[line] = _OUTLINE_COLOUR
    return _image(colours)


def with_calipers(image: Image.Image, points: Array, lines: Array) -> Image.Image:
    """Draws `lines` [n, 2, 3] on a picture of `points`, each with a tick across both ends."""
    per_pixel = np.array([points[0, 1] - points[0, 0], points[1, 0] - points[0, 0]])
    draw = ImageDraw.Draw(image)
    for start, end in (lines - points[0, 0]) @ np.linalg.pinv(per_pixel):
        tick = (end - start)[::-1] * [1, -1] * _TICK_PIXELS / np.linalg.norm(end - start)
        for ends in ((start, end), (start - tick, start + tick), (end - tick, end + tick)):
            draw.line(np.ravel(ends).tolist(), _CALIPER_COLOUR, _CALIPER_PIXELS)
    return image


def _border(mask: Volume, points: Array) -> Array:
    inside = sample(mask, points, fill=0) > 0.5
    return ndimage.binary_dilation(inside, iterations=2) & ~inside


def _image(colours: Array) -> Image.Image:
    return Image.fromarray(np.rint(np.clip(colours, 0, 255)).astype(np.uint8))
