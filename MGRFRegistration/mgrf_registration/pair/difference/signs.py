"""What can be measured of a place that is denser in one scan, at one scale. Signs are in HU or per cent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.interpolation import interpolate
from mgrf_registration.geometry.volume import AIR_HU

_NEIGHBOURS = np.array(list(np.ndindex(3, 3, 3)))[14:] - 1  # one of each opposite pair
_AXES = _NEIGHBOURS / np.linalg.norm(_NEIGHBOURS, axis=1, keepdims=True)
_SHELL = np.concatenate([_AXES * reaches for reaches in (1.2, 1.7, 2.4, -1.2, -1.7, -2.4)])
_BALL = np.array([step for step in np.array(list(np.ndindex(7, 7, 7))) - 3 if step @ step <= 10])
_BALL_WEIGHTS = np.exp(-np.square(_BALL).sum(axis=1) / 20)
_OWN_SIGMA = 0.7  # voxels: about the blur of an image before it is smoothed
_RIM_SIGMAS, _REACH_SIGMAS = 1.3, 2.2
_HEIGHT_POWER, _RIM_POWER = 0.5, 0.8  # of a blurred nodule's volume, that its centre and its rim rise with
_AMPLE_GROWTH = 0.25  # at the rim. A spot that gains less counts for less, however round it is.
_SHIFT_RIDGE = 300.0  # keeps the fitted shift near zero where there is nothing to align


@dataclass(frozen=True, eq=False)
class Scale:
    """Images smoothed by `sigma` voxels. Places are indices [n, 3]."""

    sigma: float
    gain: Array  # the scan in which a spot is denser, minus the other
    other: Array
    mean: Array  # of the two scans
    shapes: Array  # the top-hat of the denser scan
    other_shapes: Array
    noise: float  # a large, but not a rare, difference in the lung

    @cached_property
    def _width(self) -> float:
        return float(np.hypot(self.sigma, _OWN_SIGMA))

    def rough_roundness(self, image: Array, places: Array) -> Array:
        """To choose among many peaks."""
        steps = _AXES * _REACH_SIGMAS * self._width
        drops = _at(image, places)[:, None] - (_round(image, places, steps) + _round(image, places, -steps)) / 2
        return drops.min(axis=1) + 0.3 * drops.mean(axis=1)

    def of_difference(self, places: Array) -> dict[str, Array]:
        """The signs of something new or gone."""
        return {
            "round gain": self._roundness(self.gain, places),
            "unexplained gain": self._unexplained(places),
            "height": _at(self.shapes, places),
            "other height": _at(self.other_shapes, places),
            "other density": _at(self.other, places) - AIR_HU,
            "clutter": self._in_shell(self.gain, places).std(axis=1),
            "noise": np.full(len(places), self.noise),
        }

    def of_growth(self, places: Array, expansion: Array) -> dict[str, Array]:
        """The signs of a nodule that both scans show. Growth widens it; a vessel seen anew only changes in height.

        A nodule does not expand with the lung, so the warp shrinks it in the deeper breath: `expansion` undoes that.
        """
        rim = np.concatenate([_AXES, -_AXES]) * _RIM_SIGMAS * self._width
        here, there = (_round(image, places, rim).mean(axis=1) for image in (self.shapes, self.other_shapes))
        height = _at(self.shapes, places) * expansion**_HEIGHT_POWER
        rim_gain = here * expansion**_RIM_POWER - there
        return {
            "gain": _at(self.gain, places),
            "gain at the rim": rim_gain,
            "share gained": 100 * np.minimum(rim_gain / np.maximum(there, 1) / _AMPLE_GROWTH, 1),
            "gain in height": height - _at(self.other_shapes, places),
            "round height": self._roundness(self.shapes, places),
            "crowding": self._in_shell(self.other_shapes, places).mean(axis=1),
            "noise": np.full(len(places), self.noise),
        }

    def share_in_other(self, places: Array) -> Array:
        """How much of what stands out at each place does so in the other scan too."""
        return _at(self.other_shapes, places) / np.maximum(_at(self.shapes, places), 1)

    def _roundness(self, image: Array, places: Array) -> Array:
        """The least drop from the centre along any axis. A vessel or a misaligned wall has an axis with none."""
        steps = _AXES * _REACH_SIGMAS * self._width
        ends = places[:, None] + np.concatenate([steps, -steps])
        values = interpolate(image, ends.reshape(-1, 3).T.astype(np.float32)).reshape(len(places), 2, len(steps))
        return _at(image, places) - values.mean(axis=1).max(axis=1)

    def _in_shell(self, image: Array, places: Array) -> Array:
        return _round(image, places, _SHELL * _REACH_SIGMAS * self._width)

    def _unexplained(self, places: Array) -> Array:
        """The height of a blob that is fitted to the gain together with a small shift between the scans."""
        steps = np.rint(_BALL * self._width)
        voxels, (_, height, width) = _flat(self.gain, places, steps), self.gain.shape
        mean = self.mean.reshape(-1)
        slopes = [
            (mean.take(voxels + n, mode="clip") - mean.take(voxels - n, mode="clip")) / 2
            for n in (height * width, width, 1)
        ]
        blob = np.exp(-np.square(steps).sum(axis=1) / (3 * self.sigma**2 + 1))
        terms = np.stack(np.broadcast_arrays(blob, 1, *slopes), axis=1) * _BALL_WEIGHTS
        normal = terms @ terms.transpose(0, 2, 1) + np.diag([0, 0, *[_SHIFT_RIDGE] * 3])
        return np.linalg.solve(normal, terms @ (self.gain.take(voxels) * _BALL_WEIGHTS)[..., None])[:, 0, 0]


def _at(image: Array, places: Array) -> Array:
    return image[*places.T]


def _round(image: Array, places: Array, steps: Array) -> Array:
    """The values [places, steps] of the nearest voxels."""
    return image.take(_flat(image, places, steps))


def _flat(image: Array, places: Array, steps: Array) -> Array:
    indices = places.T[:, :, None] + np.rint(steps).astype(int).T[:, None]
    return np.asarray(np.ravel_multi_index(tuple(indices), image.shape, mode="clip"))
