"""Each map's name, wording, scale and colours. The panel, the views and the report all draw from here."""

from dataclasses import dataclass

import numpy as np

from mgrf_registration.base.arrays import Array

Colour = tuple[int, int, int, int]  # red, green, blue and opacity, each 0 to 255

_HEAT = ((20, 11, 82, 0), (120, 28, 109, 170), (207, 68, 70, 230), (251, 155, 6, 255), (252, 255, 164, 255))
# Clear from 0.6 up, so that a sound pair shows the bare scan.
_WARNING = (
    *((255, 30, 30, 255), (255, 70, 25, 255), (255, 180, 20, 200)),
    *((255, 235, 90, 0), (255, 235, 90, 0), (255, 235, 90, 0)),
)
_BLUE_RED = ((30, 70, 200, 255), (130, 190, 250, 255), (240, 240, 240, 255), (250, 160, 110, 255), (200, 30, 30, 255))
# Clear round zero, so that what did not change shows the bare scan.
_LESS_MORE = (
    *((30, 90, 255, 255), (50, 120, 255, 255), (90, 160, 255, 230), (130, 190, 250, 60), (240, 240, 240, 0)),
    *((250, 170, 110, 60), (255, 130, 60, 230), (255, 80, 40, 255), (255, 30, 30, 255)),
)


@dataclass(frozen=True, kw_only=True)
class MapStyle:
    title: str  # in a list of maps, and as a heading
    legend: str  # beside the colour bar
    meaning: str  # how to read the map
    limits: tuple[float, float]  # the same for every scan and stage, so that colours can be compared
    ends: tuple[str, str]  # what the low and the high limit stand for
    colours: tuple[Colour, ...]  # evenly spaced from the low limit to the high one
    follows_transform: bool  # whether it changes with the stage that is shown

    def rgba(self, values: Array) -> Array:
        """The colour of each value as floats [..., 4] from 0 to 255. NaN is see-through."""
        stops = np.linspace(*self.limits, len(self.colours))
        return np.nan_to_num(np.stack([np.interp(values, stops, each) for each in np.transpose(self.colours)], -1))


def _energy(title: str, meaning: str, *, top: float = 4, follows_transform: bool = False) -> MapStyle:
    return MapStyle(
        title=title,
        legend="Energy",
        meaning=meaning,
        limits=(0, top),
        ends=("mixed texture", "evenly dark or dense"),
        colours=_HEAT,
        follows_transform=follows_transform,
    )


_TEXTURE = (
    "High where a voxel and its neighbours are all dense or all dark: large vessels, masses, airways, emphysema. "
    "Ordinary lung is low. It shows texture, not how well the scans are aligned."
)
_FIGURE_4 = (
    "The baseline's Gibbs energy on the neighbours that {} picks among all within 2 cm. Compare it with {}: "
    "unlike in the paper, the two often look alike. High is evenly dense or dark. It does not show alignment."
)

MAP_STYLES = {
    "agreement": MapStyle(
        title="Where the scans differ (anchored Gibbs energy)",
        legend="Agreement",
        meaning="Clear where the scans agree. Yellow to red is misalignment or real change, such as a new nodule.",
        limits=(0, 1),
        ends=("differ", "agree"),
        colours=_WARNING,
        follows_transform=True,
    ),
    "confidence": MapStyle(
        title="Confidence in the alignment",
        legend="Confidence",
        meaning="Clear where the final alignment can be trusted. Do not rely on it under 0.5, in yellow to red.",
        limits=(0, 1),
        ends=("doubtful", "trusted"),
        colours=_WARNING,
        follows_transform=False,
    ),
    "jacobian": MapStyle(
        title="Local volume change",
        legend="Volume ratio",
        meaning="Follow-up over baseline volume: red expanded, blue shrank. Mostly breathing; not a nodule's growth.",
        limits=(0.4, 1.6),
        ends=("shrank", "expanded"),
        colours=_BLUE_RED,
        follows_transform=True,
    ),
    "subtraction": MapStyle(
        title="Subtraction (follow-up minus baseline)",
        legend="Difference, HU",
        meaning="Red is denser in the follow-up, and blue in the baseline. Red beside blue is a slight misalignment.",
        limits=(-400, 400),
        ends=("less dense", "denser"),
        colours=_LESS_MORE,
        follows_transform=True,
    ),
    "change": MapStyle(
        title="Likely changes",
        legend="Evidence",
        meaning="Red may be new or larger, and blue gone or smaller. Clear lung may still hold an unchanged nodule.",
        limits=(-1, 1),
        ends=("gone or smaller", "new or larger"),
        colours=_LESS_MORE,
        follows_transform=False,
    ),
    "baseline-energy": _energy("Gibbs energy of the baseline", _TEXTURE),
    "followup-energy": _energy("Gibbs energy of the registered follow-up", _TEXTURE, follows_transform=True),
    "lcdg-energy": _energy("Paper's Figure 4: LCDG neighbours", _FIGURE_4.format("LCDG", "plain EM"), top=1.5),
    "em-energy": _energy("Paper's Figure 4: plain-EM neighbours", _FIGURE_4.format("plain EM", "LCDG"), top=1.5),
}
