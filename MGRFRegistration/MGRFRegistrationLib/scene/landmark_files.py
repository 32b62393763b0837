"""A review's landmark pairs from and to two files, the baseline's first, read as `mgrf evaluate` reads them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from slicer.i18n import tr as _

from mgrf_registration.api.evaluation import read_point_pairs
from mgrf_registration.api.sources import voxel_grid
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.formats.points import write_landmarks
from mgrf_registration.geometry.grid import Grid
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.review import Review


def import_landmarks(
    review: Review, paths: Sequence[str], *, convention: str | None = None, by: str | None = None
) -> None:
    """Adds to the pairs that are there; one that is there already is not counted twice."""
    _check_differ(paths)
    pairs = read_point_pairs(paths, [_voxel_grid(review, side) for side in SIDES], convention, by)
    landmarks = Landmarks(review)
    known = {_rounded(pair.baseline, pair.followup) for pair in landmarks.pairs()}
    landmarks.add([pair for pair in pairs if _rounded(pair.baseline, pair.followup) not in known])


def export_landmarks(review: Review, paths: Sequence[str], *, convention: str | None = None) -> None:
    _check_differ(paths)
    halves = [pair.split() for pair in Landmarks(review).pairs()]
    with tempfile.TemporaryDirectory() as trial:  # so that a refusal of the second file leaves the first alone
        for targets in ([Path(trial, Path(path).name) for path in paths], list(map(Path, paths))):
            for index, (side, target) in enumerate(zip(SIDES, targets, strict=True)):
                points = [half[index] for half in halves]
                write_landmarks(points, target, convention=convention, grid=_voxel_grid(review, side))


def _voxel_grid(review: Review, side: str) -> Grid | None:
    """None for a scan that was resampled, by its reader or by a parent transform: its voxels' numbers have changed."""
    scan = review.scans.scan(side)
    return None if review.scans.image(side).is_resampled else voxel_grid(scan.volume.grid, scan.info)


def _check_differ(paths: Sequence[str]) -> None:
    if Path(paths[0]).resolve() == Path(paths[1]).resolve():
        raise InputError(_("The same file was given for the baseline's points and the follow-up's."))


def _rounded(*points: tuple[float, ...] | None) -> tuple[float, ...]:
    return tuple(round(value, 2) for point in points for value in point or (float("inf"),))
