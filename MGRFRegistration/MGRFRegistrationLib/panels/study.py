"""Which scans make up the study, and registering them all."""

from datetime import date

import qt
import slicer
from slicer.i18n import tr as _

from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.study.dates import as_date
from mgrf_registration.study.linked import LinkedScans
from MGRFRegistrationLib.panels.scan_choice import series_text
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import VERDICT_TONES, Tone
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running
from MGRFRegistrationLib.scene.dates import dated_info, set_typed_date
from MGRFRegistrationLib.scene.nodes import Node

_TICK_COLUMN, _DATE_COLUMN = 0, 1
_ROWS_IN_SIGHT = 6


class StudySection(Section):
    UI = "Study"

    def setup(self) -> None:
        ui, self._study = self.ui, self.findings.study
        self._table = Table(ui.studyTable, fitted_columns=[0, 1, 3])
        self._listed: list[Node] = []
        self._run: Computation | None = None
        self._record: Node | None = None
        self.on(ui.registerAllButton, "clicked()", self._register)
        self.on(ui.cancelAllButton, "clicked()", self._cancel)
        self.on(ui.studyScansButton, "clicked()", self.review.changed.emit)
        self.on(ui.studyTable, "cellChanged(int,int)", self._on_cell_edited)

    def refresh(self) -> None:
        if not self.is_in_sight:
            return
        ui, study, is_busy = self.ui, self._study, is_running(self._run)
        if self._record is not study.record and not is_busy:
            self._record, self._run = study.record, None
        self._listed, members = study.candidates, study.nodes
        unusable, incomplete = study.why_unusable(), study.why_incomplete()
        linked = None if unusable else study.linked()
        self._table.fill([self._row(node, members, linked) for node in self._listed])
        self._table.fit_height(most_rows=_ROWS_IN_SIGHT)
        self.show(ui.studyTable, bool(self._listed) and (bool(incomplete) or ui.studyScansButton.checked))
        self.enable(ui.studyTable, _("A registration is running.") if is_busy else "")
        self.show(ui.studyScansButton, not incomplete)
        self.show(ui.registerAllButton, bool(incomplete) and not is_busy)
        self.enable(ui.registerAllButton, unusable)
        self.show(ui.cancelAllButton, is_busy)
        self.show(ui.studyProgress, is_busy)
        if is_busy:
            return
        if len(self._listed) < 2:
            hint = _("Load two or more scans of a patient, and choose one above, to follow nodules through them all.")
            self.say(ui.studyNote, hint)
        elif linked is None or incomplete:
            failure = failure_of(self._run)
            self.say(ui.studyNote, failure or incomplete, Tone.CAUTION if failure or unusable else None)
        else:
            left_out = {dated_info(node).scan_date for node in self._listed} - {*linked.dates, None}
            text = _verdict_text(linked) + (" " + _("Other days' scans are left out.") if left_out else "")
            is_partial = left_out and linked.verdict == Verdict.GOOD
            self.say(ui.studyNote, text, Tone.CAUTION if is_partial else VERDICT_TONES[linked.verdict])

    def _row(self, node: Node, members: list[Node], linked: LinkedScans | None) -> list[Cell]:
        info, verdict = dated_info(node), Cell()
        if linked and node in members:
            number = members.index(node)
            links = [result.verdict for (_earlier, later), result in sorted(linked.results.items()) if later == number]
            if number in linked.refusals or links:
                found = Verdict.FAILED if number in linked.refusals else links[-1]
                verdict = Cell(found, tone=VERDICT_TONES[found])
        day = Cell(str(info.scan_date or ""), is_editable=True, tone=None if info.scan_date else Tone.CAUTION)
        return [Cell(checked=node in members), day, Cell(series_text(info, node.GetName())), verdict]

    def _on_cell_edited(self, row: int, column: int) -> None:
        node, item = self._listed[row], self.ui.studyTable.item(row, column)
        others = [each for each in self._study.nodes if each is not node]
        self._table.forget(row, column)
        with self.review.editing():
            if column == _DATE_COLUMN:
                set_typed_date(node, as_date(item.text()))
            elif column == _TICK_COLUMN:
                members = [*others, node] if item.checkState() == qt.Qt.Checked else others
                self._study.set_scans(sorted(members, key=lambda each: dated_info(each).scan_date or date.max))

    def _register(self) -> None:
        with slicer.util.WaitCursor(), self.review.editing():
            self._run = self._study.register(
                self.workspace.registration.options.settings, self._show_progress, self.findings.searches.start
            )
            self._record = self._study.record
            self._show_progress(0, _("Starting"))

    def _cancel(self) -> None:
        if self._run:
            self._run.cancel()

    def _show_progress(self, fraction: float, activity: str) -> None:
        self.ui.studyProgress.value = round(100 * fraction)
        self.say(self.ui.studyNote, activity)


def _verdict_text(linked: LinkedScans) -> str:
    if linked.verdict == Verdict.FAILED:
        return " ".join(linked.problems.values())
    if linked.verdict == Verdict.GOOD:
        return _("Good: all {count} scans are aligned.").format(count=len(linked.dates))
    doubtful = [linked.title_of(pair) for pair, one in sorted(linked.results.items()) if one.verdict != Verdict.GOOD]
    return _("Check the alignment of {pairs}.").format(pairs=", ".join(doubtful))
