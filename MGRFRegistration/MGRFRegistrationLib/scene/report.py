"""The review as a report."""

from collections.abc import Callable
from pathlib import Path

from mgrf_registration.chest.scan import Scan, ScanInfo
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.dates import dated_scan, days_apart
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.store import SIDES
from MGRFRegistrationLib.worker.report import save_report


def start_report(review: Review, path: str, *, identify: bool, on_done: Callable[[list[Path]], None]) -> Computation:
    """`on_done` is given the page, then its CSV files."""
    review.alignment.require_result()
    nodules, scans = Nodules(review), [dated_scan(review, side) for side in SIDES]
    nodules.catch_up()
    if not identify:
        scans = [Scan(scan.volume, ScanInfo(scan_date=scan.info.scan_date)) for scan in scans]
    content = (review.alignment.packed, scans, Landmarks(review).errors(), list(nodules.by_key().values()))
    return review.computations.start(
        save_report, Path(path).absolute(), *content, days_apart(review), identify, on_done=on_done
    )
