"""The calls of the engine's API that Slicer hands to its child process. What only some need is imported in them."""

from __future__ import annotations

from dataclasses import dataclass, replace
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
from MGRFRegistrationLib.worker.channel import prepared, send

if TYPE_CHECKING:
    from mgrf_registration.api.nodules import FollowedNodules
    from mgrf_registration.api.study import Study
    from mgrf_registration.api.study_nodules import Histories
    from mgrf_registration.nodules.changes.found import FoundChanges
    from mgrf_registration.phantom import PhantomPair
    from mgrf_registration.study.links import Pair

_SAMPLE_DATE = date(2024, 1, 15)


@dataclass(frozen=True)
class PackedPair:
    """A result and its two scans, as they pass between Slicer and its child."""

    result: str
    scans: list[Scan]

    def unpack(self) -> RegisteredPair:
        return with_scans(unpack_result(self.result), *self.scans)


@dataclass(frozen=True)
class PackedStudy:
    results: dict[Pair, str]
    scans: list[Scan]  # dated, and in order

    def unpack(self) -> Study:
        from mgrf_registration.api.study import study_of

        results = {
            (a, b): replace(unpack_result(packed), baseline_info=self.scans[a].info, followup_info=self.scans[b].info)
            for (a, b), packed in self.results.items()
        }
        return study_of(self.scans, results)


@dataclass(frozen=True)
class StudyContents:
    study: PackedStudy
    refusals: dict[int, str]
    histories: Histories
    changes: dict[Pair, FoundChanges]


@dataclass(frozen=True)
class FolderContents:
    pair: PackedPair
    guide_points: list[list[float]]  # in the baseline
    errors: LandmarkErrors | None
    nodules: FollowedNodules | None
    changes: FoundChanges | None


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
        progress=_send_progress,
        on_affine=lambda affine: send("affine", affine.affine),
    )
    return pack_result(result)


def register_all(
    known: PackedStudy, masks: list[Volume | None], settings: Settings
) -> tuple[dict[Pair, str], dict[int, str]]:
    """The results that were missing, and why a scan cannot be registered."""
    from mgrf_registration.api.study import register_study

    study = register_study(
        known.scans,
        masks=masks,
        stage=settings.stage,
        metric=settings.metric,
        known={pair: unpack_result(packed) for pair, packed in known.results.items()},
        progress=_send_progress,
    )
    new = {pair: pack_result(result) for pair, result in study.results.items() if pair not in known.results}
    return new, dict(study.refusals)


def search_for_changes(pair: PackedPair) -> FoundChanges:
    from mgrf_registration.api.changes import find_changes

    return find_changes(pair.unpack())


def compute_maps(pair: PackedPair, names: list[str], earlier_stage: Transform | None = None) -> dict[str, Volume]:
    from mgrf_registration.api.maps import maps_of

    key = (pair.result, *(scan.volume for scan in pair.scans))
    if prepared.get("maps of") != key:
        prepared.update({"maps of": key, "maps": maps_of(pair.unpack())})
    return {name: prepared["maps"].compute(name, earlier_stage) for name in names}


def warp_followup(pair: PackedPair) -> Volume:
    return warped_volume(pair.unpack())


def lung_masks(pair: PackedPair) -> list[Volume]:
    result = pair.unpack()
    return [lung_volume(result, side) for side in SIDES]


def suggest_points(baseline: Volume, count: int, lungs: Volume | None, taken: Array) -> Array:
    from mgrf_registration.landmarks import suggestions

    return suggestions.suggest_landmarks(baseline, count, lungs=lungs, avoid=taken)


def sample_scans(pair: PhantomPair) -> list[Scan]:
    """The simulated pair, with made-up dates."""
    days = (_SAMPLE_DATE, _SAMPLE_DATE + timedelta(pair.days))
    return [Scan(pair.baseline, ScanInfo(scan_date=days[0])), Scan(pair.followup, ScanInfo(scan_date=days[1]))]


def sample_study_scans(spacing_mm: float = 1.5) -> list[Scan]:
    from mgrf_registration.phantom import make_phantom_study

    study = make_phantom_study(spacing_mm)
    return [Scan(volume, ScanInfo(scan_date=day)) for volume, day in zip(study.scans, study.dates, strict=True)]


def read_folder(folder: str, paths: list[str | None]) -> FolderContents | StudyContents:
    """`paths` are of scans that have moved: a pair's baseline and follow-up, or a study's in any order."""
    from mgrf_registration.api.changes import read_changes
    from mgrf_registration.api.nodules import read_nodules
    from mgrf_registration.api.study_folders import read_histories, read_study, read_study_changes
    from mgrf_registration.store.study_files import STUDY_JSON

    if Path(folder, STUDY_JSON).is_file():
        study = read_study(folder, [path for path in paths if path])
        packed = PackedStudy({pair: pack_result(result) for pair, result in study.results.items()}, study.scans)
        return StudyContents(packed, dict(study.refusals), read_histories(folder), read_study_changes(folder))
    result = read_result(folder, *paths[: len(SIDES)])
    pair = PackedPair(pack_result(result), list(result.scans))
    guide_points = result.guides[0].tolist() if result.guides else []
    return FolderContents(pair, guide_points, read_landmark_errors(folder), read_nodules(folder), read_changes(folder))


def _send_progress(fraction: float, activity: str) -> None:
    send("progress", float(fraction), activity)
