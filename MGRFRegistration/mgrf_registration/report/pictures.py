"""Pictures of planes through the scans, as radiologists view them. Only the planes shown are sampled."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.hounsfield import hounsfield_offset, sparse_values
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.result import Result

# The LPS directions of a picture's right and down.
PLANES = {
    "Axial": np.array([[1.0, 0, 0], [0, 1, 0]]),
    "Coronal": np.array([[1.0, 0, 0], [0, 0, -1]]),
    "Sagittal": np.array([[0.0, 1, 0], [0, 0, -1]]),
}
LUNG_WINDOW_HU = (-1200.0, 300.0)
TILE_MM = 32.0
HEAT_COLOURS = np.array([[20, 11, 82], [120, 28, 109], [207, 68, 70], [251, 155, 6], [252, 255, 164]])
_PIXELS = 480
_MARGIN_MM = 18.0
_FOLLOWUP_TINT = np.array([1.12, 1.0, 0.8])  # so that tiles can be told apart where the scans agree
_OUTLINE_COLOUR = (60, 255, 110)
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


def checkerboard(baseline: Windowed, followup: Windowed, transform: Transform, points: Array) -> Image.Image:
    tiles = (np.arange(len(points)) * np.linalg.norm(points[0, 1] - points[0, 0]) // TILE_MM).astype(int)
    shows_followup = (tiles[:, None] + tiles) % 2 == 1
    colours = baseline.grey(points)
    colours[shows_followup] = followup.grey(transform(points[shows_followup])) * _FOLLOWUP_TINT
    return _image(colours)


def checkerboards(baseline: Windowed, followup: Windowed, result: Result) -> dict[str, dict[str, Image.Image]]:
    """By "before" and "after", then by plane."""
    planes = lung_planes(result.baseline_lungs)

    def boards(transform: Transform) -> dict[str, Image.Image]:
        images = parallel_map(lambda points: checkerboard(baseline, followup, transform, points), planes.values())
        return dict(zip(planes, images, strict=True))

    return {"before": boards(Transform.identity()), "after": boards(result.transform)}


def write_checkerboards(baseline: Volume, followup: Volume, result: Result, folder: Path) -> list[Path]:
    """checkerboard-before.png and checkerboard-after.png, each with the three planes in a row."""
    paths = []
    for stage, planes in checkerboards(Windowed.of(baseline), Windowed.of(followup), result).items():
        paths.append(Path(folder) / f"checkerboard-{stage}.png")
        Image.fromarray(np.hstack([np.asarray(image) for image in planes.values()])).save(paths[-1], compress_level=2)
    return paths


def heat_map(scan: Windowed, values: Volume, limits: tuple[float, float], points: Array) -> Image.Image:
    """`values` in colour over the scan, except where they are NaN."""
    colours, sampled = scan.grey(points), sample(values, points, fill=np.nan)
    known, stops = np.isfinite(sampled), np.linspace(*limits, len(HEAT_COLOURS))
    heat = np.stack([np.interp(sampled[known], stops, channel) for channel in HEAT_COLOURS.T], axis=-1)
    colours[known] += _HEAT_OPACITY * (heat - colours[known])
    return _image(colours)


def outlined(scan: Windowed, outline: Volume | None, points: Array) -> Image.Image:
    """A close view with a line round a mask or, without one, a cross-hair that leaves the middle clear."""
    colours = scan.grey(points)
    if outline is None:
        distance = np.abs(np.arange(len(points)) - len(points) // 2)
        arm = (distance > len(points) // 10) & (distance < len(points) // 5)
        line = np.outer(arm, distance == 0) | np.outer(distance == 0, arm)
    else:
        inside = sample(outline, points, fill=0) > 0.5
        line = ndimage.binary_dilation(inside, iterations=2) & ~inside
    colours[line] = _OUTLINE_COLOUR
    return _image(colours)


def _image(colours: Array) -> Image.Image:
    return Image.fromarray(np.rint(np.clip(colours, 0, 255)).astype(np.uint8))
