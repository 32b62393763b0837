"""The subtraction image and the change map, which show what the search for changes goes by."""

import numpy as np
from scipy import special

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.difference.matched import MatchedPair
from mgrf_registration.pair.difference.spots import find_spots

_HALF_SHOWN_EVIDENCE = -1.0


def subtraction_of(pair: MatchedPair) -> Volume:
    """Follow-up minus baseline, in HU."""
    return _where_compared(pair.followup - pair.baseline, pair)


def change_map_of(pair: MatchedPair) -> Volume:
    """Each spot as a soft ball, by its evidence: up to 1 if it is denser in the follow-up, and down to -1 if not."""
    painted, balls = Volume(np.zeros(pair.grid.shape, np.float32), pair.grid), np.zeros(pair.grid.shape, bool)
    for spot in find_spots(pair):
        box = pair.grid.box_around(spot.centre, spot.across_mm)
        part, strength = painted.crop(box), special.expit(spot.evidence - _HALF_SHOWN_EVIDENCE)
        away = np.linalg.norm(part.grid.points() - spot.centre, axis=-1) / spot.across_mm
        ball = strength * np.clip(2 - 2.2 * away, 0, 1)
        np.copyto(part.array, spot.sign * ball, where=ball > np.abs(part.array))
        balls[box] |= ball > 0.5
    return _where_compared(painted.array, pair, balls)


def _where_compared(values: Array, pair: MatchedPair, beyond_lungs: Array | bool = False) -> Volume:
    is_shown = (pair.either_lungs | beyond_lungs) & pair.scanned
    return Volume(np.where(is_shown, values, np.nan).astype(np.float32), pair.grid)
