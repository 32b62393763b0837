"""The network in PyTorch, its loss, and its weights as the product reads them."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mgrf_registration.base.arrays import Array
from mgrf_registration.nodules.outline.layers import CONVOLUTIONS, NEARNESS, PRODUCTS, forward
from training.cubes import Cubes
from training.draws import both

_NORMALISED = (*CONVOLUTIONS, "middle_down", "coarse_down")


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Every layer is a matrix, which the Muon optimiser needs.
        sizes = {name: (27 * first, last) for name, (first, last) in CONVOLUTIONS.items()} | PRODUCTS
        self.layers = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})
        self.norms = nn.ModuleDict({name: nn.BatchNorm3d(sizes[name][1]) for name in _NORMALISED})
        self.register_buffer("nearness", torch.tensor(NEARNESS))
        nn.init.constant_(self.layers["outlines"].bias, -4)

    def forward(self, cubes: Cubes) -> tuple[Tensor, Tensor]:
        def mean_over_scans(x: Tensor) -> Tensor:
            return torch.where(cubes.is_joint.view(-1, 1, 1, 1, 1), both((x[::2] + x[1::2]) / 2), x)

        inputs = (cubes.hu, cubes.seen, cubes.sizes_mm.log(), self.nearness)
        return forward(self._layer, torch.relu, mean_over_scans, *inputs)

    def _layer(self, name: str, x: Tensor) -> Tensor:
        layer = self.layers[name]
        if name in CONVOLUTIONS:
            kernel = layer.weight.view(layer.out_features, 3, 3, 3, -1).movedim(-1, 1)
            x = functional.conv3d(x.movedim(-1, 1), kernel, layer.bias, padding=1).movedim(1, -1)
        else:
            x = layer(x)
        return self.norms[name](x.movedim(-1, 1)).movedim(1, -1) if name in self.norms else x

    def exported(self) -> dict[str, Array]:
        """Half-precision weights [in, out] and biases, with each normalisation folded in."""
        arrays = {}
        for name, layer in self.layers.items():
            weight, bias = layer.weight.T, layer.bias
            if name in self.norms:
                norm = self.norms[name]
                gain = norm.weight / (norm.running_var + norm.eps).sqrt()
                weight, bias = weight * gain, (bias - norm.running_mean) * gain + norm.bias
            arrays |= {name: weight, f"{name}_bias": bias}
        return {
            name: np.ascontiguousarray(values.detach().cpu().numpy(), np.float16) for name, values in arrays.items()
        }


def losses(cubes: Cubes, outlines: Tensor, classes: Tensor) -> dict[str, Tensor]:
    """Overlap, and also the volume and its change, since those are what a reader is told."""
    seen, wanted, present = cubes.seen[..., None], cubes.shares, cubes.present.float()
    found, voxels = outlines.sigmoid() * seen, (1, 2, 3)
    dice = (2 * (found * wanted).sum(voxels) + 3) / ((found**2 + wanted**2).sum(voxels) + 3)
    # Faint guesses far from the nodule are not counted when measuring, so not here either.
    counted = found * (found.detach() > 0.05)
    floor = 3 + 0.02 * wanted[..., :1].sum(voxels) * torch.arange(2)
    error = ((counted.sum(voxels) + floor) / (wanted.sum(voxels) + floor)).log()
    measured = present * cubes.is_settled
    compared = measured[::2] * measured[1::2] * torch.where(cubes.is_joint[::2], 1, 0.3)
    is_sure = present * (cubes.texture.amax(1) > 0.99) + 0.3 * present * (cubes.texture.amax(1) <= 0.99)

    def mean(values: Tensor, weights: Tensor) -> Tensor:
        return (values * weights).sum() / (weights.sum() + 1e-6)

    def size(errors: Tensor) -> Tensor:
        return (errors.abs() * 2 + 1).log() / 2  # gentle on the few that cannot be known

    return {
        "dice": mean(1 - dice[:, 0], present),
        "solid dice": 0.4 * mean(1 - dice[:, 1], is_sure * (1 + 3 * cubes.texture[:, 1])),
        "voxels": 4 * functional.binary_cross_entropy_with_logits(outlines, wanted, seen.expand_as(wanted)),
        "volume": 0.5 * mean(size(error[:, 0]), measured * torch.where(cubes.is_real, 0.25, 1)),
        "change": 0.7 * mean(size(error[::2, 0] - error[1::2, 0]), compared),
        "solid change": 0.15 * mean(size(error[::2, 1] - error[1::2, 1]), compared),
        "nodule": 0.6
        * mean(
            functional.binary_cross_entropy_with_logits(classes[:, 0], present, reduction="none"),
            0.5 + cubes.is_settled,
        ),
        "texture": 0.15 * mean(functional.cross_entropy(classes[:, 1:], cubes.texture, reduction="none"), measured),
    }
