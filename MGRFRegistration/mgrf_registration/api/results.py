"""Result folders: writing one, adding to it and reading it back."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mgrf_registration.api.evaluation import errors_at
from mgrf_registration.api.outputs import check_outputs, write_outputs
from mgrf_registration.api.registered import RegisteredPair, with_records, with_scans
from mgrf_registration.api.sources import ImageSource, PathName
from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.landmarks.errors import LandmarkErrors
from mgrf_registration.pair.result import Result
from mgrf_registration.store.evaluation import load_pairs, write_evaluation
from mgrf_registration.store.index import adding_to
from mgrf_registration.store.results import load_result, load_transform, storing_result
from mgrf_registration.store.versions import Json

if TYPE_CHECKING:
    from mgrf_registration.api.nodules import FollowedNodules
    from mgrf_registration.nodules.changes.found import FoundChanges

REPORT_HTML = "report.html"
_SAME_MAPPING_MM = 1e-3


def write_result(
    result: Result,
    folder: PathName,
    baseline: ImageSource | None = None,
    followup: ImageSource | None = None,
    *,
    guides: tuple[Array, Array] | None = None,
    write: Collection[str] = (),
    inputs: Iterable[Path] = (),
    notes: Json | None = None,
) -> None:
    """Replace the result in `folder`, and all that was made from it, or raise and change nothing.

    `write` names further files, from `OUTPUTS`. `inputs` are files that must stay where they are, and `notes` join
    result.json. The scans and `guides` are needed only for a result that does not know its own.
    """
    check_outputs(write)
    pair = result if isinstance(result, RegisteredPair) else with_scans(result, baseline, followup)
    pair = replace(pair, guides=guides) if pair.guides is None else pair
    with storing_result(pair, pair.records, Path(folder), inputs, notes) as staging:
        write_outputs(write, pair, staging)


def add_to_result(
    result: RegisteredPair,
    folder: PathName,
    *,
    errors: LandmarkErrors | None = None,
    nodules: FollowedNodules | None = None,
    changes: FoundChanges | None = None,
    inputs: Iterable[Path] = (),
) -> None:
    """Keep landmark errors, nodules or changes in the folder that holds `result`, in place of any earlier ones.

    Decisions on changes stay, and accepted changes stay among the nodules.
    """
    dropped: list[str] = []
    with adding_to(folder, inputs, dropped) as staging:
        check_holds(folder, result)
        if errors:
            write_evaluation(errors, staging)
        if nodules or changes:
            # Imported here, so that a plain registration does not wait for it.
            from mgrf_registration.api.changes import stage_findings

            dropped += stage_findings(staging, nodules, changes)


def read_result(
    folder: PathName, baseline: ImageSource | None = None, followup: ImageSource | None = None
) -> RegisteredPair:
    """The scans are looked for when first needed. Give them if they have moved, or were not read from files."""
    return with_scans(with_records(*load_result(Path(folder))), baseline, followup)


def read_landmark_errors(folder: PathName) -> LandmarkErrors | None:
    """None if the result in `folder` has not been evaluated."""
    pairs, tolerance_mm = load_pairs(Path(folder))
    return errors_at(read_result(folder), pairs, tolerance_mm) if pairs else None


def check_holds(folder: PathName, result: RegisteredPair) -> None:
    points = result.quality.confidence.grid.with_spacing(30).points()
    if not np.allclose(load_transform(folder)(points), result.transform(points), rtol=0, atol=_SAME_MAPPING_MM):
        raise InputError(f"{folder} holds another result. Was it replaced meanwhile?")
