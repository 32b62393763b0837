"""The large shapes of one simulated person, in baseline LPS millimetres about the middle of the chest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import AIR_HU

FAT_HU, MUSCLE_HU, BLOOD_HU, LIVER_HU, MARROW_HU, BONE_HU = -100, 45, 40, 58, 200, 650
_LUNG_HU = -880
_APEX, _WIDEST = 128.0, -70.0
_SPINE_P = 58.0
_VERTEBRA_MM = 24.0


def _ellipsoid(points: Array, centre: tuple[float, ...], radii: tuple[float, ...]) -> Array:
    """Roughly the distance to its surface, negative inside, as for every shape here."""
    scaled = sum(((axis - at) / radius) ** 2 for axis, at, radius in zip(points, centre, radii, strict=True))
    return (np.sqrt(np.asarray(scaled)) - 1) * min(radii)


def _rounded_box(across: Array, deep: Array) -> Array:
    """1 on an outline between an ellipse and a rectangle."""
    across, deep = across * across, deep * deep
    return np.sqrt(np.sqrt(across * across + deep * deep + 1.3 * across * deep))


def _without(shape: Array, removed: Array, rounding_mm: float) -> Array:
    overlap = np.maximum(rounding_mm - np.abs(shape + removed), 0)
    return np.maximum(shape, -removed) + overlap * overlap / (4 * rounding_mm)


@dataclass(frozen=True)
class Chest:
    """Methods take points as [3, ...], so that each coordinate is one contiguous array."""

    half_width: float
    half_depth: float
    fat_mm: float
    heart_scale: float
    right_dome: float
    left_dome: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> Chest:
        return cls(*rng.uniform([116, 76, 8, 0.88, -72, -90], [136, 92, 17, 1.1, -50, -68]).tolist())

    def _taper(self, up: Array) -> Array:
        """The width of the rib cage at a height, as a share of its widest."""
        height = np.clip((up - _WIDEST) / (_APEX + 12 - _WIDEST), 0, 0.97)
        return np.sqrt(1 - height * height * height)

    def _cavity(self, points: Array) -> Array:
        left, back, up = points
        taper = self._taper(up)
        outline = _rounded_box(left / self.half_width, (back - 22 * (1 - taper)) / self.half_depth)
        return _without((outline - taper) * self.half_depth, _APEX - up, 16)

    def _heart(self, points: Array) -> Array:
        left, back, up = points
        radii = tuple(self.heart_scale * radius for radius in (60, 47, 56))
        return _ellipsoid(np.stack([left + 0.25 * up, back + 0.3 * left, up]), (10, -24, -42), radii)

    def _abdomen(self, points: Array) -> Array:
        left, back, up = points
        dome = (self.left_dome + self.right_dome + (self.left_dome - self.right_dome) * np.tanh(left / 40)) / 2
        return 0.8 * (up - dome + (np.abs(left) - 52) ** 2 / 150 + (back + 14) ** 2 / 190)

    def lungs(self, points: Array) -> Array:
        left, back, _ = points
        mediastinum = np.abs(left - 2) - 3 - 19 * np.exp(-(((back - 8) / 52) ** 2))
        spine = np.hypot(left, np.minimum(back - _SPINE_P, 0)) - 23
        aorta = np.hypot(left - 22, back - 36) - 14
        lungs = self._cavity(points)
        for removed, rounding_mm in (
            (mediastinum, 20),
            (spine, 20),
            (aorta, 8),
            (self._heart(points) - 3, 10),
            (self._abdomen(points), 10),
        ):
            lungs = _without(lungs, removed, rounding_mm)
        return lungs

    def hounsfield(self, points: Array, lung_density: Array | float, edge_mm: float) -> Array:
        """Everything but vessels, airways and ribs. `lung_density` is 1 at the baseline's breath."""
        left, back, up = points
        values = np.full(left.shape, AIR_HU, np.float32)

        def paint(distance: Array, hu: Array | float) -> None:
            values[...] += np.clip(0.5 - distance / edge_mm, 0, 1) * (hu - values)

        wall = 19 + self.fat_mm
        shoulders = 1 + 0.04 * np.tanh((up - 70) / 40)
        skin = _rounded_box(left / (shoulders * (self.half_width + wall)), (back - 4) / (self.half_depth + wall))
        skin = (skin - 1) * (self.half_depth + wall)
        cavity = self._cavity(points)
        paint(skin, FAT_HU)
        paint(skin + self.fat_mm, MUSCLE_HU)
        paint(np.abs(cavity - 16) - 1.5, FAT_HU / 2)
        paint(cavity + 1, FAT_HU * 0.7)
        paint(np.maximum(self._abdomen(points), cavity), LIVER_HU)
        paint(self._heart(points), BLOOD_HU)
        paint(np.hypot(left - 22, back - 36) - 12, BLOOD_HU)

        disc = _VERTEBRA_MM / 2 - 2.5 - np.abs(up % _VERTEBRA_MM - _VERTEBRA_MM / 2)
        vertebra = np.hypot(left, back - _SPINE_P) - 17
        arch = np.abs(np.hypot(left, back - _SPINE_P - 25) - 10) - 2.5
        paint(vertebra, 80)
        paint(np.maximum(np.minimum(vertebra, arch), -disc), BONE_HU)
        paint(np.maximum(vertebra, -disc) + 2, MARROW_HU)
        paint(np.maximum(np.maximum(np.abs(cavity - 7) - 4.5, np.abs(left) - 14), np.maximum(back, -60 - up)), 380)

        # Lung is denser where it lies lowest, and a little patchy.
        patches = np.sin(left / 9 + up / 23) * np.sin(back / 11 - left / 31) * np.sin(up / 8 + back / 19)
        paint(self.lungs(points), AIR_HU + (_LUNG_HU - AIR_HU + 0.3 * back + 14 * patches) * lung_density)
        return values

    def rib_paths(self) -> Array:
        """[rib, point, 3], from the spine round to the cartilage, sloping down."""
        angle = np.linspace(0.16, 2.55, 30)
        up = np.arange(_APEX + 4, -150, -_VERTEBRA_MM)[:, None] - 24 * (1 - np.cos(angle))
        taper = self._taper(up)
        reach = (taper + 7 / self.half_depth) / _rounded_box(np.sin(angle), np.cos(angle))
        left = reach * np.sin(angle) * self.half_width
        ribs = np.stack([left, reach * np.cos(angle) * self.half_depth + 22 * (1 - taper), up], axis=-1)
        return np.concatenate([ribs, ribs * [-1, 1, 1]])
