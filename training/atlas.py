"""The packed scans on the training device, ready to be sampled anywhere."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from mgrf_registration.base.arrays import Array
from training.codes import decode_hu

_SITES_PER_KIND = 15_000


class Atlas:
    """Volumes [channels, k, j, i] stacked into one tensor, each also blurred for coarser cubes."""

    def __init__(self, volumes: Sequence[Array], spacings: Sequence[Array], pitches_mm: Sequence[float]) -> None:
        shapes = np.array([volume.shape[1:] for volume in volumes])
        starts, self._depth = np.r_[0, shapes[:-1, 0].cumsum()], int(shapes[:, 0].sum())
        self._stack = torch.zeros(len(volumes[0]), len(pitches_mm), self._depth, *shapes[:, 1:].max(0).tolist())
        for volume, spacing, start in zip(volumes, spacings, starts, strict=True):
            depth, height, width = volume.shape[1:]
            for copy, pitch in enumerate(pitches_mm):
                sigmas = 0.35 * np.sqrt(np.maximum(0, (pitch / spacing) ** 2 - 1))
                self._stack[:, copy, start : start + depth, :height, :width] = _blurred(_tensor(volume), sigmas)
        self._stack = self._stack.flatten(1, 2)[None]
        self.shapes, self.spacings, self._starts = _tensor(shapes), _tensor(np.array(spacings)), _tensor(starts)
        self._log_pitches, self._size = _tensor(np.log(pitches_mm)), _tensor(np.array(self._stack.shape[2:]))

    def sample(self, which: Tensor, points_mm: Tensor, pitch_mm: Tensor) -> tuple[Tensor, Tensor]:
        """Values [channels, views, n] at points [views, n, 3], and whether each point is inside its volume."""
        indices, last = points_mm / self.spacings[which, None], self.shapes[which, None] - 1
        clamped = torch.minimum(indices.clamp(min=0), last)
        inside = (indices - clamped).abs().amax(-1) <= 0.5
        copy = (pitch_mm.log()[:, None] - self._log_pitches).abs().argmin(1)
        clamped[..., 0] += (self._starts[which] + copy * self._depth)[:, None]
        grid = (clamped * (2 / (self._size - 1)) - 1).flip(-1)
        return functional.grid_sample(self._stack, grid[None, None], align_corners=True)[0, :, 0], inside


class Crops:
    """Real nodules. Channels: HU, the readers' outline, and a weight that fades out 3.5 mm beyond it."""

    def __init__(self, packed: dict[str, Array], names: Sequence[str]) -> None:
        volumes, spacings, rows, decoys = [], [], [], []
        for number, name in enumerate(names):
            hu, votes, spacing = (
                decode_hu(packed[f"{name} hu"]),
                packed[f"{name} votes"] / 12,
                packed[f"{name} spacing"],
            )
            outside_mm = ndimage.distance_transform_edt(votes == 0, spacing)
            airy = hu[(outside_mm > 2) & (hu < -500)]
            outline = np.clip(3 * votes - 0.7, 0, 1)
            volumes.append(np.stack([hu, outline, np.clip((3.5 - outside_mm) / 2, 0, 1)]))
            spacings.append(spacing)
            across_mm = (6 / np.pi * outline.sum() * spacing.prod()) ** (1 / 3)
            centre = np.array(ndimage.center_of_mass(outline)) * spacing
            rows.append([*centre, across_mm, np.median(airy) if airy.size else -800, *packed[f"{name} facts"][:4]])
            away = np.argwhere((outside_mm > 5) & (hu > -600))
            blobs = (ndimage.gaussian_filter(hu, 0.7 / spacing) - ndimage.gaussian_filter(hu, 2 / spacing))[*away.T]
            decoys += [
                [number, *index * spacing]
                for index in _drawn(away, blobs.clip(5, 200) ** 2, round(len(hu) * spacing[0]) ** 2 // 10)
            ]
        self.atlas, table = Atlas(volumes, spacings, (1.0, 2.0)), _tensor(np.array(rows))
        self.centres, self.decoys = table[:, :3], _tensor(np.array(decoys))
        self.across_mm, self.lung_hu, self.rating, self.thickness_mm, self.margin_mm, self.at_wall = table[:, 3:].T


class Chests:
    """Whole scans. Channels: HU, and the share of lung. Sites are rows of a scan's number and a point in it."""

    def __init__(self, packed: dict[str, Array], names: Sequence[str]) -> None:
        volumes, spacings, sites = [], [], []
        for number, name in enumerate(names):
            hu, depth, spacing = decode_hu(packed[f"{name} hu"]), packed[f"{name} depth"], packed[f"{name} spacing"]
            soft, wider = (_blurred(_tensor(hu[None]), mm / spacing)[0].cpu().numpy() for mm in (0.6, 2))
            lung = np.maximum(depth >= 4, (depth >= -2) * np.clip((-100 - soft) / 600, 0, 1), dtype=np.float32)
            volumes.append(np.stack([hu, lung]))
            spacings.append(spacing)
            at = np.random.default_rng(0).integers(0, hu.shape, (3_000_000, 3))
            at = at[
                np.linalg.norm(at * spacing - packed[f"{name} nodule"][:3], axis=1) > packed[f"{name} nodule"][3] + 10
            ]
            deep, value, blob = depth[*at.T], soft[*at.T], (soft - wider)[*at.T]
            weights = {
                "lung": (deep >= 2) & (value < -600),
                "pleura": (abs(deep) <= 2) & (value < -400),
                "vessel": (deep >= 0) * blob.clip(0, 250) ** 2,
                "branch": (deep >= 4) & (blob > 60) & (value - blob < -500),
                "tissue": (value > -300) * np.where(deep > -8, 3, 1),
            }
            drawn = {kind: _drawn(at, weight, _SITES_PER_KIND) * spacing for kind, weight in weights.items()}
            sites.append({kind: np.c_[np.full(len(points), number), points] for kind, points in drawn.items()})
        self.atlas = Atlas(volumes, spacings, (1.0, 2.0, 3.5, 6.0))
        self.sites = {kind: _tensor(np.vstack([one[kind] for one in sites])) for kind in sites[0]}


def _drawn(rows: Array, weights: Array, count: int) -> Array:
    return np.random.default_rng(0).choice(rows, count, p=weights / weights.sum(dtype=float)) if len(rows) else rows


def _tensor(array: Array) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def _blurred(volume: Tensor, sigmas: Array) -> Tensor:
    for axis, sigma in enumerate(sigmas, 1):
        if sigma > 0:
            at = torch.arange(volume.shape[axis])
            weights = torch.softmax(-(((at[:, None] - at) / sigma) ** 2) / 2, 1)
            volume = (volume.movedim(axis, -1) @ weights.T).movedim(-1, axis)
    return volume
