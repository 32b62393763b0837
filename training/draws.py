"""Random numbers for a batch of views. Views 2n and 2n + 1 are two scans of one nodule."""

import math

import torch
from torch import Tensor


def uniform(count: int, low: float = 0, high: float = 1, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(count, *shape)


def log_uniform(count: int, low: float, high: float, *shape: int) -> Tensor:
    return uniform(count, math.log(low), math.log(high), *shape).exp()


def chance(count: int, probability: float) -> Tensor:
    return torch.rand(count) < probability


def weighted(weights: Tensor, count: int = 1) -> Tensor:
    """Different indices along the last axis, each as likely as its weight."""
    return (weights / torch.empty_like(weights).exponential_()).topk(count).indices


def both(per_pair: Tensor) -> Tensor:
    """The same for both views of each pair."""
    return torch.stack([per_pair, per_pair], 1).flatten(0, 1)


def one_of_two(pairs: int, probability: float) -> Tensor:
    """True for one view in that share of the pairs."""
    first = chance(pairs, 0.5)
    return torch.stack([first, ~first], 1).flatten() & both(chance(pairs, probability))


def growth(pairs: int) -> Tensor:
    """Each view's scale: a third of the pairs are unchanged, and a few grow several times over."""
    spread = torch.where(chance(pairs, 0.12), 0.22, 0.075) * chance(pairs, 0.67)
    half = torch.randn(pairs) * spread
    return torch.stack([half, -half], 1).flatten().exp()


def rotations(count: int, freely: Tensor) -> Tensor:
    """Turns about the body's long axis, or `freely` about any, with random mirroring."""
    angle = uniform(count, 0, 2 * math.pi)
    cos, sin, zero = angle.cos(), angle.sin(), torch.zeros(count)
    upright = torch.stack([zero + 1, zero, zero, zero, cos, -sin, zero, sin, cos], 1).view(-1, 3, 3)
    free = torch.eye(3)
    for _ in range(3):
        normal = directions(count, 1)
        free = free @ (torch.eye(3) - 2 * normal.mT @ normal)
    return torch.where(freely[:, None, None], free, upright) * torch.randn(count, 1, 3).sign()


def directions(count: int, each: int) -> Tensor:
    return torch.nn.functional.normalize(torch.randn(count, each, 3), dim=-1)


def wide(per_view: Tensor) -> Tensor:
    """Shaped to go with points [views, n, 3], or with their values [views, n]."""
    return per_view[:, None]
