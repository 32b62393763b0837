"""The jobs that Slicer hands to its child. What a registration does not need is imported where it is used."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING

from mgrf_registration.api.registered import with_scans
from mgrf_registration.api.results import read_landmark_errors, read_result
from mgrf_registration.api.warping import warped_volume
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError, ScanNotFound
from mgrf_registration.chest.scan import Scan, ScanInfo
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import resample
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.landmarks.landmark import LandmarkPair
from mgrf_registration.pair.maps import MAPS, ReviewMaps
from mgrf_registration.pair.pipeline import register_scans
from mgrf_registration.pair.settings import Settings
from mgrf_registration.store.packed import pack_result, unpack_result
from MGRFRegistrationLib.worker.channel import send

if TYPE_CHECKING:
    from mgrf_registration.nodules.nodule import Nodule
    from mgrf_registration.phantom import PhantomPair

_SAMPLE_DATE = date(2024, 1, 15)


def register(
    scans: list[Scan], masks: list[Volume | None], settings: Settings, guides: tuple[Array, Array] | None
) -> str:
    result = register_scans(
        *scans,
        baseline_mask=masks[0],
        followup_mask=masks[1],
        settings=settings,
        guides=guides,
        progress=lambda fraction, text: send("progress", float(fraction), text),
        on_affine=lambda affine: send("affine", affine.affine),
    )
    return pack_result(result)


def compute_map(name: str, packed: str, baseline: Volume, followup: Volume, earlier: Transform | None) -> Volume:
    return ReviewMaps(unpack_result(packed), baseline, followup).compute(name, earlier)


def warp_followup(packed: str, baseline: Volume, followup: Volume) -> Volume:
    return warped_volume(with_scans(unpack_result(packed), baseline, followup))


def lung_masks(packed: str, grids: list[Grid]) -> list[Volume]:
    result = unpack_result(packed)
    lungs = (result.baseline_lungs, result.followup_lungs)
    return [resample(mask, grid, fill=0, dtype=bool) for mask, grid in zip(lungs, grids, strict=True)]


def compute_all_maps(packed: str, baseline: Volume, followup: Volume) -> dict[str, Volume]:
    maps = ReviewMaps(unpack_result(packed), baseline, followup)
    return {name: maps.compute(name) for name in MAPS}


def suggest_landmarks(baseline: Volume, count: int, lungs: Volume | None, taken: Array) -> Array:
    from mgrf_registration.landmarks import suggestions

    return suggestions.suggest_landmarks(baseline, count, lungs=lungs, avoid=taken)


def sample_scans(pair: PhantomPair | None = None) -> list[Scan]:
    """The simulated pair, with made-up dates."""
    from mgrf_registration.phantom import make_phantom_pair

    pair = pair or make_phantom_pair()
    days = (_SAMPLE_DATE, _SAMPLE_DATE + timedelta(pair.days))
    return [Scan(pair.baseline, ScanInfo(scan_date=days[0])), Scan(pair.followup, ScanInfo(scan_date=days[1]))]


class ScansNotFound(InputError):
    """The result is sound, but its scans have moved or changed."""


@dataclass(frozen=True)
class FolderContents:
    packed: str
    scans: tuple[Scan, Scan]
    guide_points: list[list[float]]
    pairs: list[LandmarkPair]
    nodules: list[Nodule]
    nodule_days: float | None


def read_folder(folder: str, paths: list[str | None]) -> FolderContents:
    from mgrf_registration.api.nodules import read_nodules

    result, errors, found = read_result(folder, *paths), read_landmark_errors(folder), read_nodules(folder)
    guide_points = result.guides[0].tolist() if result.guides else []
    pairs = list(errors.pairs) if errors else []
    try:
        scans = result.scans
    except ScanNotFound as error:
        raise ScansNotFound(str(error)) from error
    nodules, days = (list(found.nodules), found.days) if found else ([], None)
    return FolderContents(pack_result(result), scans, guide_points, pairs, nodules, days)
