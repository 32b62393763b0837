"""The review as a report."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mgrf_registration.base.sides import SIDES
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.dates import dated_scan
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.scan_info import without_patient
from MGRFRegistrationLib.worker import tasks


def start_report(review: Review, path: str, *, identify: bool, on_done: Callable[[list[Path]], None]) -> Computation:
    """`on_done` is given the page, then its CSV files."""
    pair = review.alignment.packed_pair()
    scans = [dated_scan(review, side) for side in SIDES]
    pair = replace(pair, scans=scans if identify else list(map(without_patient, scans)))
    content = (Landmarks(review).errors(), Nodules(review).followed())
    return review.computations.start(
        tasks.save_report, pair, Path(path).absolute(), *content, identify, on_done=on_done
    )
