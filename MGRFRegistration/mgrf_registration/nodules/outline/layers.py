"""The network's layout: a U-Net on cubes of one nodule, one cube for each scan.

It is written for any array library, so that training (PyTorch) and measuring (numpy) share it. Tensors are
[scans, k, j, i, channels].
"""

from collections.abc import Callable
from typing import Any

import numpy as np

SIDE = 32  # voxels along a cube
NODULE_VOXELS = 13  # across a ball of the nodule's volume, once the cube has settled on it
FINEST_MM, COARSEST_MM = 0.5, 8.0  # of a cube's voxels
START_PITCHES_MM = (1.0, 2.8, 6.5)  # for a nodule, a large nodule and a mass

_FINE, _MIDDLE, _COARSE = 24, 56, 80  # channels at a half, a quarter and an eighth of the cube's resolution
# Channels in and out. Each convolution is 3 x 3 x 3.
CONVOLUTIONS = {
    "grey": (8, _FINE),
    **dict.fromkeys(("fine_in", "fine_out", "fine_last"), (_FINE, _FINE)),
    **dict.fromkeys(("middle_in", "middle_out"), (_MIDDLE, _MIDDLE)),
    **dict.fromkeys(("coarse_in", "coarse_out"), (_COARSE, _COARSE)),
}
PRODUCTS = {
    "seen": (8, _FINE),
    "sizes": (3, _FINE),
    "place": (2, _FINE),
    "middle_down": (8 * _FINE, _MIDDLE),
    "coarse_down": (8 * _MIDDLE, _COARSE),
    **dict.fromkeys(("middle_in_own", "middle_in_all", "middle_out_own", "middle_out_all"), (_MIDDLE, _MIDDLE)),
    **dict.fromkeys(("coarse_in_own", "coarse_in_all", "overall", "centre", "summary"), (_COARSE, _COARSE)),
    "middle_up": (_COARSE, 8 * _MIDDLE),
    "fine_up": (_MIDDLE, 8 * _FINE),
    "outlines": (_FINE, 8 * 2),
    "classes": (_COARSE, 4),
    "nearby": (_MIDDLE, 4),
}

# Tells the network where the cube's centre is: a narrow and a wide bump, at half the cube's resolution.
_SQUARED_RADII = ((np.indices((SIDE // 2,) * 3) - (SIDE / 2 - 1) / 2) ** 2).sum(axis=0)
NEARNESS = (2 / (1 + _SQUARED_RADII[..., None] / [2, 20])).astype(np.float32)

Tensor = Any


def forward(
    layer: Callable[[str, Tensor], Tensor],
    relu: Callable[[Tensor], Tensor],
    mean_over_scans: Callable[[Tensor], Tensor],
    hu: Tensor,
    seen: Tensor,
    log_sizes: Tensor,
    nearness: Tensor,
) -> tuple[Tensor, Tensor]:
    """Logits [n, k, j, i, 2] for the whole nodule and its solid part, and [n, 4] for a nodule and its three textures.

    `hu` and `seen` (1 where scanned) are [n, k, j, i]. `log_sizes` [n, 3] are of the cube's voxels, the scan's slices
    and its pixels, in mm. `nearness` is NEARNESS as a tensor.
    Each scan's features meet the mean of all scans', which is how two outlines come to make the same choices.
    """

    def convolved(name: str, x: Tensor) -> Tensor:
        return x + relu(layer(name, x))

    def compared(name: str, x: Tensor) -> Tensor:
        x = convolved(name, x)
        return x + relu(layer(f"{name}_own", x) + layer(f"{name}_all", mean_over_scans(x)))

    # About -1 for air and 1 for soft tissue; calcium and bone count a quarter.
    grey = (hu.clip(-1100, 200) + (hu - 200).clip(0, 1200) / 4 + 450) / 500 * seen
    context = layer("sizes", log_sizes[:, None, None, None]) + layer("place", nearness)
    fine = relu(layer("grey", _fold(grey[..., None])) + layer("seen", _fold(seen[..., None])) + context)
    fine = convolved("fine_in", fine)
    middle = compared("middle_in", relu(layer("middle_down", _fold(fine))))
    coarse = compared("coarse_in", relu(layer("coarse_down", _fold(middle))))
    centre = coarse[:, 1:-1, 1:-1, 1:-1].mean((1, 2, 3))
    summary = relu(layer("overall", coarse.mean((1, 2, 3))) + layer("centre", centre))
    coarse = convolved("coarse_out", coarse + layer("summary", summary)[:, None, None, None])
    middle = compared("middle_out", middle + _unfold(layer("middle_up", coarse)))
    fine = convolved("fine_last", convolved("fine_out", fine + _unfold(layer("fine_up", middle))))
    nearby = layer("nearby", middle[:, 3:-3, 3:-3, 3:-3].mean((1, 2, 3)))
    return _unfold(layer("outlines", fine)), layer("classes", summary) + nearby


def _fold(x: Tensor) -> Tensor:
    """Half the resolution, with each block of eight voxels in the channels."""
    count, half = len(x), x.shape[1] // 2
    blocks = x.reshape(count, half, 2, half, 2, half, -1).swapaxes(2, 3).swapaxes(3, 5)
    return blocks.reshape(count, half, half, half, -1)


def _unfold(x: Tensor) -> Tensor:
    """The reverse of `_fold`."""
    count, half = len(x), x.shape[1]
    blocks = x.reshape(count, half, half, half, 2, 2, -1).swapaxes(3, 5).swapaxes(2, 3)
    return blocks.reshape(count, 2 * half, 2 * half, 2 * half, -1)
