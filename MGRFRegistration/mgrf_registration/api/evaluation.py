"""Measuring a result's error at landmark pairs."""

from collections.abc import Sequence

from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.sources import PointSource, as_landmarks
from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.points import pair_landmarks
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.landmarks.errors import Exclusion, LandmarkErrors, measure_errors
from mgrf_registration.landmarks.landmark import LandmarkPair


def evaluate(
    result: RegisteredPair,
    baseline_points: PointSource,
    followup_points: PointSource,
    *,
    convention: str | None = None,
    pair_by: str | None = None,
    tolerance_mm: float | None = None,
) -> LandmarkErrors:
    """The distances between partners at each stage. Each list is a landmark file, or an array [n, 3] in LPS mm.

    The result's own guides do not count. Refuses lists in which no pair counts. The scans are not read.
    """
    pairs = read_point_pairs((baseline_points, followup_points), result.voxel_grids, convention, pair_by)
    errors = errors_at(result, pairs, tolerance_mm)
    if all(errors.flags):
        flags = sorted(set(filter(None, errors.flags)))
        is_outside = Exclusion.OUTSIDE_BASELINE in flags or Exclusion.OUTSIDE_FOLLOWUP in flags
        hint = " Are the files in the right order and convention?" if is_outside else ""
        raise InputError(f"None of the {len(errors.pairs)} pairs counts towards accuracy ({'; '.join(flags)}).{hint}")
    return errors


def errors_at(result: RegisteredPair, pairs: Sequence[LandmarkPair], tolerance_mm: float | None) -> LandmarkErrors:
    guides = result.guides[0] if result.guides else None
    return measure_errors(pairs, result.transform, *result.grids, tolerance_mm=tolerance_mm, used_guides=guides)


def read_point_pairs(
    sources: Sequence[PointSource], grids: Sequence[Grid | None], convention: str | None, pair_by: str | None
) -> list[LandmarkPair]:
    """From the baseline's points and the follow-up's."""
    baseline, followup = (as_landmarks(source, grid, convention) for source, grid in zip(sources, grids, strict=True))
    return pair_landmarks(baseline, followup, by=pair_by)
