"""The buttons that send the findings elsewhere: to dictation, a report, the DICOM database or files."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError, NotDicom
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running
from MGRFRegistrationLib.scene.outputs import OnWritten, Outputs


class ReportSection(Section):
    UI = "Report"

    def setup(self) -> None:
        ui = self.ui
        self._computation: Computation | None = None
        self._outcome, self._record = "", self.review.record
        self._buttons = {
            ui.copyTextButton: self._copy_text,
            ui.reportButton: self._save_report,
            ui.databaseButton: self._add_to_database,
            ui.dicomButton: lambda: self._save_in_new_folder("dicom", self._outputs.save_dicom),
            ui.outlinesButton: lambda: self._save_in_new_folder("outlines", self._outputs.save_outlines),
        }
        for button, action in self._buttons.items():
            self.on(button, "clicked()", action)
        self.bind(ui.allScansBox, "clicked(bool)", self.findings.options, "covers_study")

    def refresh(self) -> None:
        ui = self.ui
        if self._record is not self.review.record:  # consent to name one patient is not consent for the next
            self._record, self._computation, self._outcome = self.review.record, None, ""
            ui.identifyBox.checked = False
        busy = _("Writing...") if is_running(self._computation) else ""
        against = self._outputs.why_not_ready() or busy
        for control in (*self._buttons, ui.identifyBox):
            self.enable(control, against)
        self.show(ui.allScansBox, self.findings.has_long_study)
        ui.allScansBox.checked = self.findings.options.covers_study
        failure = failure_of(self._computation)
        if self._computation and isinstance(self._computation.error, NotDicom):
            failure += " " + _("Press Outlines to save .seg.nrrd files instead.")
        self.say(ui.reportStatus, busy or failure or self._outcome, Tone.CAUTION if failure else None)

    @property
    def _outputs(self) -> Outputs:
        return Outputs(self.review, self.findings, of_study=self.findings.covers_study)

    def _copy_text(self) -> None:
        with slicer.util.WaitCursor(), self.review.editing():
            qt.QApplication.clipboard().setText(self._outputs.dictation())
            self._computation, self._outcome = None, _("The findings are on the clipboard, as they are now.")

    def _save_report(self) -> None:
        path = self.workspace.dialogs.file_to_save(_("Save the report"), "report.html", "HTML (*.html)")
        if not path:
            return
        if not path.lower().endswith((".html", ".htm")):
            path += ".html"
            if Path(path).exists():  # the dialog asked about another name
                raise InputError(_("{name} exists. Choose it by its whole name to replace it.").format(name=path))

        def show(written: list[Path]) -> None:
            self._outcome = _("Saved {names}.").format(names=", ".join(each.name for each in written))
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(written[0])))

        self._start(lambda: self._outputs.save_report(path, identify=self.ui.identifyBox.checked, on_done=show))

    def _add_to_database(self) -> None:
        def show(written: list[Path]) -> None:
            self._outcome = _("Added {count} files to Slicer's DICOM database.").format(count=len(written))

        self._start(lambda: self._outputs.add_to_database(show))

    def _save_in_new_folder(self, name: str, save: Callable[[str, OnWritten], Computation]) -> None:
        if not (parent := self.workspace.dialogs.folder_to_open(_("Choose where to make a new folder"))):
            return
        folder = next(each for n in count(1) if not (each := Path(parent, f"mgrf-{name}-{n}")).exists())

        def show(written: list[Path]) -> None:
            self._outcome = _("Saved {count} files in {name}.").format(count=len(written), name=folder.name)

        self._start(lambda: save(str(folder), show))

    def _start(self, start: Callable[[], Computation]) -> None:
        with slicer.util.WaitCursor(), self.review.editing():
            self._outcome, self._computation = "", start()
