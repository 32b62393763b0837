"""The calls of the engine's API that Slicer hands to its child process. What only some need is imported in them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from mgrf_registration.api import registration
from mgrf_registration.api.registered import RegisteredPair, with_scans
from mgrf_registration.api.results import read_landmark_errors, read_result
from mgrf_registration.api.warping import lung_volume, warped_volume
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.packed import pack_result, unpack_result
from MGRFRegistrationLib.worker.channel import send

if TYPE_CHECKING:
    from mgrf_registration.api.nodules import FollowedNodules
    from mgrf_registration.phantom import PhantomPair

_SAMPLE_DATE = date(2024, 1, 15)


@dataclass(frozen=True)
class PackedPair:
    """A result and its two scans, as they pass between Slicer and its child."""

    result: str
    scans: list[Scan]

    def unpack(self) -> RegisteredPair:
        return with_scans(unpack_result(self.result), *self.scans)


@dataclass(frozen=True)
class FolderContents:
    pair: PackedPair
    guide_points: list[list[float]]  # in the baseline
    errors: LandmarkErrors | None
    nodules: FollowedNodules | None


def register_scans(
    scans: list[Scan], masks: list[Volume | None], settings: Settings, guides: tuple[Array, Array] | None
) -> str:
    result = registration.register(
        *scans,
        baseline_mask=masks[0],
        followup_mask=masks[1],
        stage=settings.stage,
        metric=settings.metric,
        guides=guides,
        progress=lambda fraction, text: send("progress", float(fraction), text),
        on_affine=lambda affine: send("affine", affine.affine),
    )
    return pack_result(result)


def compute_maps(pair: PackedPair, names: list[str], earlier_stage: Transform | None = None) -> dict[str, Volume]:
    from mgrf_registration.api.maps import maps_of

    maps = maps_of(pair.unpack())
    return {name: maps.compute(name, earlier_stage) for name in names}


def warp_followup(pair: PackedPair) -> Volume:
    return warped_volume(pair.unpack())


def lung_masks(pair: PackedPair) -> list[Volume]:
    result = pair.unpack()
    return [lung_volume(result, side) for side in SIDES]


def save_report(
    pair: PackedPair, path: Path, errors: LandmarkErrors, nodules: FollowedNodules, identify: bool
) -> list[Path]:
    from mgrf_registration.api.reports import write_report

    return write_report(pair.unpack(), path, errors=errors, nodules=nodules, identify=identify)


def suggest_points(baseline: Volume, count: int, lungs: Volume | None, taken: Array) -> Array:
    from mgrf_registration.landmarks import suggestions

    return suggestions.suggest_landmarks(baseline, count, lungs=lungs, avoid=taken)


def sample_scans(pair: PhantomPair | None = None) -> list[Scan]:
    """The simulated pair, with made-up dates."""
    from mgrf_registration.phantom import make_phantom_pair

    pair = pair or make_phantom_pair()
    days = (_SAMPLE_DATE, _SAMPLE_DATE + timedelta(pair.days))
    return [Scan(pair.baseline, ScanInfo(scan_date=days[0])), Scan(pair.followup, ScanInfo(scan_date=days[1]))]


def read_folder(folder: str, paths: list[str | None]) -> FolderContents:
    from mgrf_registration.api.nodules import read_nodules

    result = read_result(folder, *paths)
    pair = PackedPair(pack_result(result), list(result.scans))
    guide_points = result.guides[0].tolist() if result.guides else []
    return FolderContents(pair, guide_points, read_landmark_errors(folder), read_nodules(folder))
