"""Scans that the module loads by itself: the simulated sample, and result folders."""

from pathlib import Path

from slicer.i18n import tr as _

from mgrf_registration.chest.scan import Scan
from MGRFRegistrationLib.scene.changes import Changes
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.dates import DateState
from MGRFRegistrationLib.scene.findings import ReviewFindings
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.registration import describe_inputs, keep_result
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.scan_info import add_scan_node
from MGRFRegistrationLib.worker import tasks


def add_sample(review: Review, scans: list[Scan]) -> None:
    """The first two are chosen."""
    names = [_("Simulated baseline"), _("Simulated follow-up"), _("Simulated second follow-up")]
    with review.editing():
        review.scans.choose(*list(map(add_scan_node, scans, names))[:2])


def open_folder(review: Review, folder: str, paths: list[str | None]) -> Computation:
    """Load a result's or a study's scans, from `paths` if they were moved, and make it the review."""

    def on_done(found: tasks.FolderContents | tasks.StudyContents) -> None:
        with review.editing():
            if isinstance(found, tasks.StudyContents):
                _add_study(review, Path(folder).name, found)
            else:
                _add_pair(review, Path(folder).name, found)

    return review.computations.start(tasks.read_folder, folder, paths, on_done=on_done)


def _add_pair(review: Review, name: str, found: tasks.FolderContents) -> None:
    names = [f"{name} {title}" for title in (_("baseline"), _("follow-up"))]
    review.scans.choose(*map(add_scan_node, found.pair.scans, names))
    keep_result(review, found.pair.result, describe_inputs(review, found.guide_points, []))
    findings = ReviewFindings(review)
    if found.errors:
        landmarks = Landmarks(review)
        landmarks.add(found.errors.pairs)
        landmarks.state.tolerance_mm = found.errors.tolerance_mm
    if found.nodules:
        findings.nodules.add(found.nodules.nodules)
    if found.changes:
        findings.changes.keep(found.changes)
    if timed := found.nodules or found.changes:
        DateState(review.scans).given_days = timed.days


def _add_study(review: Review, name: str, found: tasks.StudyContents) -> None:
    nodes = [add_scan_node(scan, f"{name} {scan.info.scan_date}") for scan in found.study.scans]
    review.scans.choose(*nodes[-2:])
    findings = ReviewFindings(review)
    findings.study.set_scans(nodes)
    findings.study.keep_results(found.study.results, found.refusals)
    for (earlier, later), changes in found.changes.items():
        pair = review.pair(nodes[earlier], nodes[later])
        Nodules(pair).add(changes.accepted)
        Changes(pair, Nodules(pair)).keep(changes)
    findings.histories.keep(list(found.histories.nodules))
