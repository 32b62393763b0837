"""What the network is trained on: real nodules in place or transplanted, simulated ones, and places with none.

Each scene is a function of points [views, n, 3], in mm from the nodule, and of the pitch at which they are spaced.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from training.atlas import Chests, Crops
from training.draws import both, chance, directions, growth, log_uniform, one_of_two, rotations, uniform, weighted, wide

_SOLID_FROM_HU = -300


@dataclass
class Scene:
    # HU, the shares of the whole nodule and of its solid part, and what was scanned: each [views, n].
    render: Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor, Tensor]]
    across_mm: Tensor
    present: Tensor  # if not, the shares only say where to look
    texture: Tensor  # chances [views, 3] of ground glass, part-solid and solid
    spacing_mm: Tensor  # [views, 2]: of the slices and pixels that it already has
    is_real: bool = False  # already scanned, and outlined by readers and not by geometry
    pose: tuple[Tensor, Tensor] | None = None  # each cube's centre and pitch, if not drawn at random


def real(crops: Crops, pairs: int) -> Scene:
    which = weighted(torch.where(crops.rating < 3.6, 1.6, 1) * (0.7 + crops.margin_mm.clamp(max=4) * 0.35), pairs)
    enlarged = chance(pairs, 0.2) & (crops.across_mm[which] > 14)
    scale = both(torch.where(enlarged, log_uniform(pairs, 1.4, 3.5), (torch.randn(pairs) * 0.1).exp()))
    scale = scale * growth(pairs) ** 0.7
    turn = rotations(pairs, chance(pairs, 0.4) & (crops.thickness_mm[which] < 1.3))
    matrix = _jostled(both(turn * (torch.randn(pairs, 1, 3) * 0.07).exp().mT)) / scale[:, None, None]
    which, lung_shift = both(which), torch.randn(2 * pairs) * 25
    texture = _rated(crops.rating[which])

    def render(points: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        (hu, whole, _), seen = crops.atlas.sample(which, points @ matrix + wide(crops.centres[which]), pitch / scale)
        return _denser(hu, lung_shift), whole, whole * _solid_share(hu, texture), seen

    spacing = crops.atlas.spacings[which, :2] * torch.where(both(enlarged), scale.sqrt(), 1)[:, None]
    return Scene(render, crops.across_mm[which] * scale, torch.ones(2 * pairs, dtype=bool), texture, spacing, True)


def transplanted(crops: Crops, chests: Chests, pairs: int) -> Scene:
    weights = torch.where(crops.rating < 3.6, 2, 1) * (0.15 + (crops.margin_mm > 0)) * (1.3 - crops.at_wall)
    which = both(weighted(weights, pairs))
    enlarged = both(chance(pairs, 0.3)) & (crops.across_mm[which] > 14)
    scale = torch.where(enlarged, both(log_uniform(pairs, 1.4, 3.8)), both(log_uniform(pairs, 0.9, 1.3))) * growth(
        pairs
    )
    matrix = _jostled(both(rotations(pairs, chance(pairs, 0.3)))) / scale[:, None, None]
    across_mm, texture, present = crops.across_mm[which] * scale, _rated(crops.rating[which]), ~one_of_two(pairs, 0.12)
    background = _background(chests, _nodule_sites(chests, across_mm), across_mm)

    def render(points: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        hu, lung, seen = background(points, pitch)
        (own, whole, near), inside = crops.atlas.sample(
            which, points @ matrix + wide(crops.centres[which]), pitch / scale
        )
        tissue = ((own - wide(crops.lung_hu[which])) / wide(30 - crops.lung_hu[which])).clamp(min=0) * near * inside
        whole = whole * inside * lung
        hu = hu + wide(present) * tissue * (30 - hu).clamp(min=0)
        return hu, whole, whole * _solid_share(own, texture), seen

    return Scene(render, across_mm, present, texture, torch.full((2 * pairs, 2), 0.5))


def simulated(chests: Chests, pairs: int) -> Scene:
    """Lumpy ellipsoids: solid, calcified, cavitating, part-solid or ground glass, from 3 to 100 mm."""
    views, kind = 2 * pairs, both(uniform(pairs))
    is_mass, is_hazy = kind < 0.14, kind > 0.54
    across_mm = torch.where(is_hazy, both(log_uniform(pairs, 7, 32)), both(log_uniform(pairs, 3.6, 24)))
    across_mm = (torch.where(is_mass, both(log_uniform(pairs, 26, 105)), across_mm) * growth(pairs)).clamp(3, 110)
    body = _lumpy(across_mm, pairs)

    core_share = both(uniform(pairs, 0.25, 0.75)) * (growth(pairs) ** 2 * ~one_of_two(pairs, 0.15)).clamp(max=1.15)
    core_mm = across_mm * core_share * (kind > 0.66)
    has_core = core_mm > 2.5
    core = _lumpy(core_mm.clamp(min=1), pairs)
    core_offset = both(directions(pairs, 1) * uniform(pairs, 0, 0.3, 1, 1)) * (across_mm - core_mm)[:, None, None]
    is_hollow = ~is_hazy & (across_mm > 8) & (both(chance(pairs, 0.08)) | one_of_two(pairs, 0.16))
    hollow_mm = across_mm / 2 - (across_mm * both(uniform(pairs, 0.08, 0.36))).clamp(min=1)

    solid_hu = both(35 + 35 * torch.randn(pairs)) + 10 * torch.randn(views)
    solid_hu += both(chance(pairs, 0.08) * uniform(pairs, 100, 900)) * ~is_mass * ~is_hazy
    haze_share = both(log_uniform(pairs, 0.13, 0.5)) * (torch.randn(views) * 0.2 * both(chance(pairs, 0.4))).exp()
    edge_mm = (
        both(uniform(pairs) ** 3 * 2.2).minimum(across_mm / 6) + is_hazy * both(uniform(pairs) ** 2) * across_mm / 20
    )
    halo_share = both(chance(pairs, 0.3) * uniform(pairs, 0.1, 0.45)) * (across_mm > 45)
    mottle, mottle_depth = _waves(pairs, 6, 5 / across_mm.sqrt()), both(uniform(pairs, 0, 0.3) * chance(pairs, 0.7))
    patches = _waves(pairs, 3, 3 / across_mm)
    present = ~one_of_two(pairs, 0.12)
    background = _background(chests, _nodule_sites(chests, across_mm), across_mm)

    def render(points: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        hu, lung, seen = background(points, pitch)
        outside, core_outside, uneven = body(points), core(points - core_offset), mottle(points) * wide(mottle_depth)
        blur = wide((edge_mm**2 + (0.29 * pitch) ** 2).sqrt())
        shown = torch.special.ndtr(-outside / blur)
        haze = shown * wide(haze_share.clamp(max=0.55) * is_hazy) * (1 + uneven)
        haze += wide(halo_share) * patches(points).clamp(0, 1) * torch.sigmoid(3 - 14 * outside / wide(across_mm))
        solid = torch.where(wide(is_hazy), torch.special.ndtr(-core_outside / blur) * wide(has_core) * shown, shown)
        planted = hu + haze * (30 - hu).clamp(min=0)
        planted += (
            solid * lung.maximum((-hu / 150).clamp(0, 1) * wide(~is_mass)) * (wide(solid_hu) + 60 * uneven - planted)
        )
        cavity = torch.special.ndtr((wide(hollow_mm - across_mm / 2) - outside) / blur) * wide(is_hollow) * lung
        planted += cavity * (-960 - planted)
        whole = (0.5 - outside / wide(pitch)).clamp(0, 1) * lung
        core_part = (0.5 - core_outside / wide(pitch)).clamp(0, 1) * wide(has_core)
        return torch.where(wide(present), planted, hu), whole, whole * torch.where(wide(is_hazy), core_part, 1), seen

    texture = torch.stack([is_hazy & ~has_core, has_core, ~is_hazy], 1).float()
    return Scene(render, across_mm, present, texture, torch.full((views, 2), 0.5))


def empty_chest(chests: Chests, pairs: int) -> Scene:
    """Scanned just as planted nodules are, or the scanner would give the answer away."""
    kinds = ("vessel", "branch", "tissue", "pleura", "lung")
    kind = kinds[int(weighted(torch.tensor([4, 2, 2, 1.3, 0.5])))]
    sites = chests.sites[kind][torch.randint(len(chests.sites[kind]), (pairs,))]
    is_large = chance(pairs, 0.7 if kind == "tissue" else 0.15)
    across_mm = both(torch.where(is_large, log_uniform(pairs, 18, 100), log_uniform(pairs, 5, 18)))
    background = _background(chests, both(sites), across_mm.clamp(max=9), is_empty=True)
    spacing = torch.full((2 * pairs, 2), 0.5)
    return _empty(lambda points, pitch: background(points, pitch)[::2], across_mm, spacing, is_real=False)


def empty_crop(crops: Crops, pairs: int) -> Scene:
    """Vessels and walls beside real nodules, which come from far more scanners than the whole scans do."""
    sites = both(crops.decoys[torch.randint(len(crops.decoys), (pairs,))])
    which, matrix = sites[:, 0].long(), _jostled(both(rotations(pairs, chance(pairs, 0))))

    def background(points: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor]:
        values, seen = crops.atlas.sample(which, points @ matrix + wide(sites[:, 1:]), pitch)
        return values[0], seen

    return _empty(background, both(log_uniform(pairs, 4, 14)), crops.atlas.spacings[which, :2], is_real=True)


def _empty(
    background: Callable[[Tensor, Tensor], tuple[Tensor, ...]], across_mm: Tensor, spacing: Tensor, *, is_real: bool
) -> Scene:
    def render(points: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        (hu, seen), ball = background(points, pitch), (points.norm(dim=-1) < wide(across_mm / 2)).float()
        return hu, ball, ball, seen

    views = len(across_mm)
    return Scene(render, across_mm, torch.zeros(views, dtype=bool), torch.zeros(views, 3), spacing, is_real)


def _nodule_sites(chests: Chests, across_mm: Tensor) -> Tensor:
    """In lung, at the pleura or on a vessel. A few pairs get two places, as if the registration were poor."""

    pairs = len(across_mm) // 2

    def draw(count: int) -> Tensor:
        # A small nodule on a large vessel cannot be seen.
        choice, sites = (
            wide(uniform(count) * torch.where(across_mm[:: 2 * pairs // count] > 14, 1, 0.95)),
            torch.zeros(count, 4),
        )
        for kind, least in (("lung", 0), ("pleura", 0.52), ("branch", 0.78), ("vessel", 0.95)):
            pool = chests.sites[kind]
            sites = torch.where(choice >= least, pool[torch.randint(len(pool), (count,))], sites)
        return sites

    return torch.where(wide(one_of_two(pairs, 0.08)), draw(2 * pairs), both(draw(pairs)))


def _background(
    chests: Chests, sites: Tensor, across_mm: Tensor, *, is_empty: bool = False
) -> Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]:
    """HU, lung share and what was scanned round `sites`, at other breaths, some with more vessels or fewer."""
    views, pairs, which = len(sites), len(sites) // 2, sites[:, 0].long()
    turn = rotations(pairs, chance(pairs, 0.3) & (chests.atlas.spacings[which[::2], 0] < 1.5))
    matrix = _jostled(both(turn * log_uniform(pairs, 0.8, 1.25, 1, 1) * (torch.randn(pairs, 3, 1) * 0.1).exp()), 0.06)
    centre = sites[:, 1:] + (torch.randn(views, 3) * 0.6 * (not is_empty))
    lung_shift = both(torch.randn(pairs) * 45) + torch.randn(views) * 30
    plain_hu, plainness = (
        both(uniform(pairs, -1000, -780)),
        both(chance(pairs, 0.15) * uniform(pairs, 0.6, 1.3).clamp(max=1)),
    )
    # Three straight vessels that meet in or beside the nodule.
    heading = both(directions(pairs, 3))
    junction = both(directions(pairs, 1) * uniform(pairs, 0, 0.1 if is_empty else 0.6, 1, 1)) * across_mm[:, None, None]
    radii = both(uniform(pairs, 0.3, 1, 3)) * wide((across_mm * (0.36 if is_empty else 0.22)).clamp(max=3.3))
    heading[:, 1] = -heading[:, 0] + 0.5 * heading[:, 1]
    heading = torch.nn.functional.normalize(heading, dim=-1)
    has_vessels = both(chance(pairs, 0.2))
    # The ends of a scan, or of a crop.
    ends = wide(across_mm) * uniform(views, 0.35, 0.9, 6) + 1000 * wide(chance(views, 0.8))
    ends += uniform(views, 4, 14, 1) * (torch.arange(6) % 3 > 0)

    def render(points: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (hu, lung), seen = chests.atlas.sample(which, points @ matrix + wide(centre), pitch)
        hu = _denser(hu + lung * wide(plainness) * (wide(plain_hu) - hu), lung_shift)
        offsets = points - junction
        away = (
            (offsets.square().sum(-1, keepdim=True) - (offsets @ heading.mT).clamp(min=0).square()).clamp(min=0).sqrt()
        )
        vessels = torch.special.ndtr((wide(radii) - away).amax(-1) / wide(0.3 + 0.29 * pitch)) * wide(has_vessels)
        seen &= ((points < wide(ends[:, :3])) & (-points < wide(ends[:, 3:]))).all(-1)
        return hu + vessels * lung * (30 - hu), lung, seen

    return render


def _lumpy(across_mm: Tensor, pairs: int) -> Callable[[Tensor], Tensor]:
    """About the signed distance to a lumpy ellipsoid. Some change shape between their two views."""
    stretch = both(torch.randn(pairs, 3) * 0.19 * wide(chance(pairs, 0.8)))
    stretch += torch.randn(2 * pairs, 3) * 0.14 * wide(one_of_two(pairs, 0.25))
    turn = both(rotations(pairs, chance(pairs, 0.7)))
    matrix = _jostled(turn) * wide((stretch.mean(1, keepdim=True) - stretch).exp())
    lumps, depth = _waves(pairs, 8, both(uniform(pairs, 1.5, 4.5))), both(uniform(pairs, 0, 0.15) * chance(pairs, 0.7))

    def outside(points: Tensor) -> Tensor:
        rounded = points @ matrix
        radius = rounded.norm(dim=-1) + 1e-6
        return radius - wide(across_mm / 2) * (1 + wide(depth) * lumps(rounded / radius[..., None]))

    return outside


def _waves(pairs: int, count: int, frequency: Tensor) -> Callable[[Tensor], Tensor]:
    """A smooth random field of unit variance."""
    vectors = both(torch.randn(pairs, 3, count)) * 0.6 * frequency[:, None, None]
    phases = both(uniform(pairs, 0, 2 * torch.pi, 1, count))
    return lambda points: (points @ vectors + phases).cos().sum(-1) * (2 / count) ** 0.5


def _jostled(matrix: Tensor, spread: float = 0.035) -> Tensor:
    """As the pose and the breath differ between scans, at about the same volume."""
    shear = torch.randn_like(matrix) * spread
    return (torch.eye(3) + shear - torch.eye(3) * shear.diagonal(0, 1, 2).mean(1)[:, None, None]) @ matrix


def _denser(hu: Tensor, lung_shift_hu: Tensor) -> Tensor:
    return hu + wide(lung_shift_hu) * (-hu / 850).clamp(0, 1)


def _rated(rating: Tensor) -> Tensor:
    """From the readers' mean rating, 1 to 5."""
    hazy, solid = torch.sigmoid((2.4 - rating) * 6), torch.sigmoid((rating - 3.58) * 6)
    return torch.stack([hazy, 1 - hazy - solid, solid], 1)


def _solid_share(hu: Tensor, texture: Tensor) -> Tensor:
    """Readers drew no solid parts: all of a solid nodule is, none of ground glass, and the dense part of the rest."""
    kind = wide(texture.argmax(1))
    return torch.where(kind == 1, torch.sigmoid((hu - _SOLID_FROM_HU) / 40), kind / 2)
