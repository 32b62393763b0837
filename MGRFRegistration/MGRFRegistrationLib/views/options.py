"""What the scene keeps of how the scans are shown."""

from enum import StrEnum

from mgrf_registration.pair.map_styles import MAP_STYLES
from mgrf_registration.report.pictures import TILE_MM
from MGRFRegistrationLib.scene.state import Field, SceneState


class Mode(StrEnum):
    """How the slice views compare the scans."""

    CHECKERBOARD = "checkerboard"
    BLEND = "blend"
    FLICKER = "flicker"
    TWO_COLOUR = "two-colour"
    DIFFERENCE = "difference"
    SIDE_BY_SIDE = "side-by-side"
    MAP = "map"


class ViewOptions(SceneState):
    mode = Field[str]("mode", Mode.CHECKERBOARD)
    tile_mm = Field[float]("tileMm", TILE_MM)
    tile_shift = Field("tileShift", 0.0)
    tiles_swapped = Field("tilesSwapped", False)
    tile_marks = Field("tileMarks", True)
    blend = Field("blend", 0.5)
    linked = Field("linked", True)
    map = Field("map", "agreement")
    map_opacity = Field("mapOpacity", 0.55)
    map_ranges = Field[dict[str, list[float]]]("mapRanges", {})  # by map: the values that are not see-through
    chart = Field("chart", "")

    def visible_range(self, name: str) -> tuple[float, float]:
        low, high = self.map_ranges.get(name, MAP_STYLES[name].limits)
        return low, high

    def snapshot(self) -> list[object]:
        """Differs once any option has changed."""
        return [getattr(self, name) for name, each in vars(ViewOptions).items() if isinstance(each, Field)]
