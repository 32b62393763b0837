"""What is measured of one nodule on one scan."""

from dataclasses import dataclass
from enum import StrEnum

Line = tuple[tuple[float, ...], ...]  # two LPS points


class Texture(StrEnum):
    GROUND_GLASS = "ground-glass"
    PART_SOLID = "part-solid"
    SOLID = "solid"


@dataclass(frozen=True)
class Figures:
    """What release 0.1.0 stored has no solid part and no lines."""

    volume_mm3: float
    long_mm: float
    short_mm: float  # at right angles to the long diameter, in the same plane
    mean_hu: float
    texture: Texture
    slice_mm: float
    cut_off: bool  # by the edge of the scan or of its field of view
    solid_mm3: float | None = None  # all of a solid nodule, and 0 for ground glass
    solid_mm: float | None = None  # the solid part's mean diameter
    plane: str = "axial"
    long_line: Line | None = None
    short_line: Line | None = None

    @property
    def mean_mm(self) -> float:
        return (self.long_mm + self.short_mm) / 2
