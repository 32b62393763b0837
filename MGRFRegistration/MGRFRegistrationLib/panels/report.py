"""The Report button."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running
from MGRFRegistrationLib.scene.report import start_report


class ReportSection(Section):
    UI = "Report"

    def setup(self) -> None:
        self._computation: Computation | None = None
        self._written: list[Path] = []
        self._record = self.review.record
        self.on(self.ui.reportButton, "clicked()", self._write)

    def refresh(self) -> None:
        if self._record is not self.review.record:  # consent to name one patient is not consent for the next
            self._record, self._computation, self._written = self.review.record, None, []
            self.ui.identifyBox.checked = False
        busy = _("Writing the report...") if is_running(self._computation) else ""
        against = (
            _("A registration is running.") if self.review.alignment.preview else self.review.alignment.why_no_result()
        )
        for control in (self.ui.reportButton, self.ui.identifyBox):
            self.enable(control, against or busy)
        saved = _("Saved {names}.").format(names=", ".join(path.name for path in self._written))
        self.say(self.ui.reportStatus, busy or failure_of(self._computation) or (saved if self._written else ""))

    def _write(self) -> None:
        path = self.workspace.dialogs.file_to_save(_("Save the report"), "report.html", "HTML (*.html)")
        if not path:
            return
        if not path.lower().endswith((".html", ".htm")):
            path += ".html"
            if Path(path).exists():  # the dialog asked about another name
                raise InputError(_("{name} exists. Choose it by its whole name to replace it.").format(name=path))
        with self.review.editing():
            self._computation = start_report(
                self.review, path, identify=self.ui.identifyBox.checked, on_done=self._show
            )

    def _show(self, written: list[Path]) -> None:
        self._written = written
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(written[0])))
