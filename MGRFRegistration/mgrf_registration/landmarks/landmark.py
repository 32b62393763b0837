"""Points that a reader marks in a scan, alone and in pairs."""

from dataclasses import dataclass

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Landmark:
    label: str
    lps: Point | None  # None until it is placed
    guide: bool = False  # pulls the registration
    by_registration: bool = False  # placed or refined by the registration, not by the reader


@dataclass(frozen=True)
class LandmarkPair:
    """A guide, or a pair that the registration placed, never counts towards its accuracy."""

    label: str
    baseline: Point | None
    followup: Point | None
    guide: bool = False
    by_registration: bool = False

    @property
    def is_complete(self) -> bool:
        return self.baseline is not None and self.followup is not None

    def split(self) -> tuple[Landmark, Landmark]:
        """Both points carry the marks, so that either file alone keeps the pair out of the accuracy figures."""
        marks = (self.guide, self.by_registration)
        return Landmark(self.label, self.baseline, *marks), Landmark(self.label, self.followup, *marks)
