"""Pairs of scans that the module loads by itself: the simulated sample, and result folders."""

from pathlib import Path

from slicer.i18n import tr as _

from mgrf_registration.chest.scan import Scan
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.dates import DateState
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.registration import describe_inputs, keep_result
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.scan_info import add_scan_node
from MGRFRegistrationLib.worker import tasks


def add_sample(review: Review, scans: list[Scan]) -> None:
    names = (_("Simulated baseline"), _("Simulated follow-up"))
    review.scans.choose(*map(add_scan_node, scans, names))


def open_folder(review: Review, folder: str, paths: list[str | None]) -> Computation:
    """Load a result folder's scans, from `paths` if they were moved, and make it the review."""

    def on_done(found: tasks.FolderContents) -> None:
        names = [f"{Path(folder).name} {title}" for title in (_("baseline"), _("follow-up"))]
        with review.editing():
            review.scans.choose(*map(add_scan_node, found.pair.scans, names))
            keep_result(review, found.pair.result, describe_inputs(review, found.guide_points, []))
            if found.errors:
                landmarks = Landmarks(review)
                landmarks.add(found.errors.pairs)
                landmarks.state.tolerance_mm = found.errors.tolerance_mm
            if found.nodules:
                Nodules(review).add(found.nodules.nodules)
                DateState(review.scans).given_days = found.nodules.days

    return review.computations.start(tasks.read_folder, folder, paths, on_done=on_done)
