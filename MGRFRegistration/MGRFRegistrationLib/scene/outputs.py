"""What leaves the review: the report, text to dictate, DICOM objects and outlines."""

import shutil
import tempfile
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from mgrf_registration.api.export_dicom import IMAGES
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.chest.scan import Scan
from MGRFRegistrationLib.scene.computation import Computation
from MGRFRegistrationLib.scene.dates import dated_scan
from MGRFRegistrationLib.scene.dicom_files import open_database, source_files, source_path
from MGRFRegistrationLib.scene.findings import ReviewFindings
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.review import Review
from MGRFRegistrationLib.scene.scan_info import with_source, without_patient
from MGRFRegistrationLib.worker import outputs

type OnWritten = Callable[[list[Path]], None]


class Outputs:
    """Of the chosen pair or, with `of_study`, of all the study's scans."""

    def __init__(self, review: Review, findings: ReviewFindings, *, of_study: bool = False) -> None:
        self._review, self._findings, self._of_study = review, findings, of_study

    def why_not_ready(self) -> str:
        alignment = self._review.alignment
        if alignment.preview:
            return _("A registration is running.")
        return self._findings.study.why_incomplete() if self._of_study else alignment.why_no_result()

    def dictation(self) -> str:
        return self._content(identify=False).dictation()

    def save_report(self, path: str, *, identify: bool, on_done: OnWritten) -> Computation:
        """`on_done` is given the page, then the files beside it."""
        return self._start(
            self._content(identify=identify).save_report, Path(path).absolute(), identify, on_done=on_done
        )

    def save_outlines(self, folder: str, on_done: OnWritten) -> Computation:
        return self._start(self._content(identify=False).save_outlines, Path(folder).absolute(), on_done=on_done)

    def save_dicom(
        self, folder: str, on_done: OnWritten, images: Collection[str] = IMAGES, **options: Any
    ) -> Computation:
        nodes = self._nodes()
        files = None if all(map(source_path, nodes)) else list(map(source_files, nodes))
        task = self._content(identify=False).save_dicom
        return self._start(task, Path(folder).absolute(), files, images, on_done=on_done, **options)

    def add_to_database(self, on_done: OnWritten, images: Collection[str] = IMAGES) -> Computation:
        """The database keeps its own copies, and ours are deleted however it ends."""
        if not (database := open_database()):
            raise InputError(_("Slicer's DICOM database is not open. Open the DICOM module to make or choose one."))
        folder = tempfile.mkdtemp(prefix="MGRFRegistration-", dir=slicer.app.temporaryPath)

        def delete() -> None:
            shutil.rmtree(folder, ignore_errors=True)

        def add(written: list[Path]) -> None:
            _import_files(database, written)
            on_done(written)

        try:
            return self.save_dicom(folder, add, images, on_end=delete)
        except BaseException:
            delete()
            raise

    def _nodes(self) -> list[Node]:
        return self._findings.study.nodes if self._of_study else self._review.scans.nodes

    def _start(self, task: Callable[..., Any], *arguments: Any, **options: Any) -> Computation:
        return self._review.computations.start(task, *arguments, **options)

    def _content(self, *, identify: bool) -> outputs.PairContent | outputs.StudyFindings:
        if reason := self.why_not_ready():
            raise InputError(reason)
        review, findings, nodules = self._review, self._findings, self._findings.followed()

        def prepared(scans: list[Scan]) -> list[Scan]:
            sourced = map(with_source, scans, self._nodes())
            return list(sourced if identify else map(without_patient, sourced))

        if self._of_study:
            study, histories = findings.study.packed(), findings.followed_through_study()
            return outputs.StudyFindings(
                replace(study, scans=prepared(study.scans)), histories, findings.study_changes()
            )
        pair = replace(review.alignment.packed_pair(), scans=prepared([dated_scan(review, side) for side in SIDES]))
        return outputs.PairContent(pair, Landmarks(review).errors(), nodules, findings.changes.found)


def _import_files(database: Any, paths: list[Path]) -> None:
    import ctk

    names, indexer = [str(path) for path in paths], ctk.ctkDICOMIndexer()
    indexer.addListOfFiles(database, names, True)
    indexer.waitForImportFinished()
    if not all(database.fileForInstance(_instance_uid(path)) for path in paths):
        raise OSError(_("Slicer's DICOM database did not take in all the files. Is its disk full?"))


def _instance_uid(path: Path) -> str:
    from pydicom.filereader import read_file_meta_info

    return str(read_file_meta_info(path).MediaStorageSOPInstanceUID)
