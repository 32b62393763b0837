"""From scenes to the network's cubes: where each cube stands, and how a scanner would show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mgrf_registration.nodules.outline.layers import COARSEST_MM, FINEST_MM, NODULE_VOXELS, SIDE, START_PITCHES_MM
from training.draws import both, chance, log_uniform, uniform, weighted, wide
from training.scenes import Scene

_PROBE_SIDE, _PROBE_DIAMETERS = 15, 2.2
_SAMPLES = 2 * SIDE + 4  # enough scanner samples, at two to a voxel, to cover a cube


@dataclass
class Cubes:
    hu: Tensor  # [views, k, j, i]
    seen: Tensor
    shares: Tensor  # [views, k, j, i, 2]: the whole nodule and its solid part
    sizes_mm: Tensor  # [views, 3]: pitch, slices, pixels
    present: Tensor
    texture: Tensor
    is_real: Tensor
    is_settled: Tensor  # centred and scaled on its nodule
    is_joint: Tensor  # sees its partner
    centres: Tensor


def make_cubes(scenes: Sequence[Scene]) -> Cubes:
    views = sum(len(scene.present) for scene in scenes)
    is_joint = both(chance(views // 2, 0.55))
    is_settled = uniform(views) < torch.where(is_joint, 0.8, 0.55)
    parts, centres, first = [], [], 0
    for scene in scenes:
        count = len(scene.present)
        centre, pitch, is_there = _pose(scene, is_settled[first : first + count])
        centre, pitch = scene.pose or (centre, pitch)
        centres.append(centre)
        values = scene.render(wide(centre) + _lattice(SIDE) * pitch[:, None, None], pitch)
        is_real = torch.full((count,), scene.is_real)
        parts.append((*values, pitch, scene.spacing_mm, scene.present & is_there, scene.texture, is_real))
        first += count
    hu, whole, solid, seen, pitch, spacing, present, texture, is_real = map(torch.cat, zip(*parts, strict=True))
    shape = (views, SIDE, SIDE, SIDE)
    hu, spacing = _scanned(hu.view(shape), pitch, spacing, is_real)
    shares = torch.stack([whole, solid], -1) * (seen * wide(present))[..., None]
    sizes = torch.cat([wide(pitch), spacing], 1)
    return Cubes(
        hu,
        seen.view(shape).float(),
        shares.view(*shape, 2),
        sizes,
        present,
        texture,
        is_real,
        is_settled,
        is_joint,
        torch.cat(centres),
    )


def poses_on(cubes: Cubes, shares: Tensor) -> tuple[Tensor, Tensor]:
    """The centres and pitches at which the search would look next, having found `shares` [views, k, j, i]."""
    shares, pitch = shares.flatten(1) * (shares.flatten(1) > 0.2) + 1e-6, cubes.sizes_mm[:, 0]
    across_mm = (6 / torch.pi * shares.sum(1)) ** (1 / 3) * pitch
    centres = cubes.centres + shares @ _lattice(SIDE) * wide(pitch / shares.sum(1))
    return centres, torch.where(across_mm > 2 * pitch, across_mm / NODULE_VOXELS, pitch).clamp(FINEST_MM, COARSEST_MM)


def _lattice(side: int) -> Tensor:
    axis = torch.arange(side) - (side - 1) / 2
    return torch.stack(torch.meshgrid(axis, axis, axis, indexing="ij"), -1).view(-1, 3)


def _pose(scene: Scene, is_settled: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each cube's centre and pitch, as the search ends or starts, and whether enough of the nodule is in the lung."""
    views, step = len(is_settled), scene.across_mm * _PROBE_DIAMETERS / _PROBE_SIDE
    points = _lattice(_PROBE_SIDE) * step[:, None, None]
    _, whole, _, seen = scene.render(points, step)
    whole = whole * seen + 1e-9
    centroid = (points * whole[..., None]).sum(1) / wide(whole.sum(1))
    across_mm = (6 / torch.pi * whole.sum(1)) ** (1 / 3) * step
    anywhere = points[torch.arange(views), weighted(whole)[:, 0]]
    clicked = centroid + (anywhere - centroid) * uniform(views, 0.2, 1.15, 1) + torch.randn(views, 3) * 0.5

    fitting = across_mm / NODULE_VOXELS
    rung = (across_mm > uniform(views, 12, 50)).float() + (across_mm > uniform(views, 35, 110))
    start = sum((rung == n) * pitch for n, pitch in enumerate(START_PITCHES_MM))
    searching = torch.where(chance(views, 0.45), start, fitting * (torch.randn(views) * 0.35 - 0.15).exp())
    pitch = torch.where(is_settled, fitting * (torch.randn(views) * 0.09).exp(), searching).clamp(
        FINEST_MM, COARSEST_MM
    )
    centre = torch.where(wide(is_settled), centroid + torch.randn(views, 3) * 0.5 * wide(pitch), clicked)
    return centre, pitch, across_mm > 2


def _scanned(hu: Tensor, pitch: Tensor, spacing: Tensor, is_real: Tensor) -> tuple[Tensor, Tensor]:
    """The cubes through another scanner: thicker slices, a softer or sharper kernel, noise. Also its spacings."""
    views = len(hu)
    as_it_is = is_real & chance(views, 0.6)
    slices = torch.where(
        both(chance(views // 2, 0.5)), both(log_uniform(views // 2, 0.6, 5.5)), log_uniform(views, 0.6, 5.5)
    )
    slices = slices.minimum(pitch * 6.5)
    pixels = torch.where(chance(views, 0.85), uniform(views, 0.5, 0.9), uniform(views, 0.9, 1.6))
    pixels = torch.where(chance(views, 0.04), uniform(views, 1.6, 3.2).minimum(pitch * 4.5), pixels)
    wanted = torch.stack([slices, pixels], 1)
    is_coarser = (wanted > 1.3 * spacing) & wide(~as_it_is) | wide(~is_real)
    spacing = torch.where(is_coarser, wanted, spacing)
    blur_mm = uniform(views, 0, 0.75) * chance(views, 0.75) * ~as_it_is
    sharpening = uniform(views, 0, 1.3) * chance(views, 0.25) * torch.where(as_it_is, 0.3, 1)
    overlap = torch.where(chance(views, 0.2), uniform(views, 1, 2).minimum(5.5 / slices), 1)

    noise, at = torch.randn_like(hu), torch.arange(SIDE)
    for axis in (1, 2, 3):
        step = spacing[:, min(axis - 1, 1)] / pitch
        width, sigma = (step * overlap, 0.5 * blur_mm / pitch) if axis == 1 else (step, blur_mm / pitch)
        sampled = torch.where(is_coarser[:, min(axis - 1, 1), None, None], _resampling(step, width), torch.eye(SIDE))
        matrix = sampled @ _gaussian(at, sigma)
        if axis > 1:
            matrix = matrix + sharpening[:, None, None] * (matrix - _gaussian(at, 0.7 / pitch) @ matrix)
        hu = _along(hu, matrix, axis)
        grain = _gaussian(at, step * uniform(views, 0.3, 0.7))
        noise = _along(noise, torch.nn.functional.normalize(grain, dim=-1), axis)
    noise_hu = uniform(views) ** 2 * torch.where(as_it_is, 30, 110) * (0.8 / pitch).clamp(max=1)
    return (hu + noise * noise_hu[:, None, None, None]).clamp(min=-1024), spacing


def _gaussian(at: Tensor, sigma: Tensor) -> Tensor:
    return torch.softmax(-(((at[:, None] - at) / sigma.clamp(min=0.05)[:, None, None]) ** 2) / 2, -1)


def _resampling(step: Tensor, width: Tensor) -> Tensor:
    """Matrices that average slabs of `width` voxels every `step`, and interpolate back between them."""
    step, width = step.clamp(min=0.5)[:, None, None], width.clamp(min=0.5)[:, None, None]
    centres = (torch.arange(_SAMPLES)[:, None] - torch.rand_like(step)) * step
    distance = (centres.clamp(0, SIDE - 1) - torch.arange(SIDE)).abs()
    slabs = ((distance + width / 2).clamp(max=0.5) - (distance - width / 2).clamp(min=-0.5)).clamp(min=0)
    between = (1 - (centres - torch.arange(SIDE)).abs() / step).clamp(min=0)
    return between.mT @ (slabs / slabs.sum(-1, keepdim=True))


def _along(cubes: Tensor, matrices: Tensor, axis: int) -> Tensor:
    moved = cubes.movedim(axis, 1)
    return (matrices @ moved.flatten(2)).view(moved.shape).movedim(1, axis)
