"""The proposed changes: go to each, and accept or reject it."""

from collections.abc import Sequence

from slicer.i18n import tr as _

from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision, Kind, Proposal
from mgrf_registration.nodules.changes.wording import DECISION_TITLES
from mgrf_registration.nodules.notes import notes_on
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running

_ROWS_IN_SIGHT = 6
_TONES = {Decision.OPEN: Tone.CAUTION, Decision.REJECTED: Tone.PLAIN}


class ChangesSection(Section):
    UI = "Changes"

    def setup(self) -> None:
        ui, self._changes, self._focus = self.ui, self.findings.changes, self.workspace.focus
        self._table = Table(ui.changesTable, fitted_columns=[0, 1, 3, 4])
        self._search: Computation | None = None
        self._searched_run = ""
        self.on(ui.searchButton, "clicked()", self._start_search)
        self.on(ui.nextChangeButton, "clicked()", self._go_to_next)
        self.on(ui.acceptButton, "clicked()", lambda: self._decide(Decision.ACCEPTED))
        self.on(ui.rejectButton, "clicked()", lambda: self._decide(Decision.REJECTED))
        self.on(ui.changesTable, "cellClicked(int,int)", self._go_to_row)
        self.on(ui.changesTable, "itemSelectionChanged()", self._follow_selection)
        for key, button in (("P", ui.nextChangeButton), ("Y", ui.acceptButton), ("J", ui.rejectButton)):
            self.add_step_key(key, button)
        self.workspace.registration.finished.connect(self._search_if_due)
        self.workspace.frame.step_changed.connect(self._on_step_changed)

    def refresh(self) -> None:
        ui, found, proposal = self.ui, self._changes.found, self._focus.proposal
        if self.is_in_sight:
            self._search_if_due()
        proposals, against = found.proposals if found else (), self._changes.why_not_searchable()
        is_this_run = self._searched_run == self.review.alignment.run_id
        busy = _("Searching for changes...") if is_running(self._search) and is_this_run else ""
        failure = failure_of(self._search) if is_this_run else ""
        self._table.fill([self._row(one, found.days) for one in proposals] if found else [])
        self._table.fit_height(most_rows=_ROWS_IN_SIGHT)
        self._table.select(self._row_of(proposals))
        self.show(ui.changesTable, bool(proposals))
        self.show(ui.decisionPane, bool(proposals))
        self.show(ui.searchButton, not found and not busy)
        self.enable(ui.searchButton, against or busy)
        self.enable(ui.nextChangeButton, "" if proposals else _("No change is proposed."))
        for button in (ui.acceptButton, ui.rejectButton):
            self.enable(button, against or ("" if proposal else _("Go to a proposal first.")))
        not_searched = "" if found else _("The lungs have NOT been searched for changes.") + " " + (failure or against)
        self.say(ui.changesStatus, busy or not_searched, Tone.CAUTION if failure else None)
        self.say(ui.proposalNotes, " ".join(notes_on(proposal.nodule, found.days)) if proposal and found else "")
        self.say(ui.coverageNote, " ".join(found.summary) if found else "", _coverage_tone(found))
        self.workspace.frame.set_count(self.widget, sum(one.decision is Decision.OPEN for one in proposals))

    def _row_of(self, proposals: Sequence[Proposal]) -> int | None:
        return next((row for row, one in enumerate(proposals) if one.label == self._focus.proposal_label), None)

    def _row(self, proposal: Proposal, days: float | None) -> list[Cell]:
        growth, is_worse = proposal.nodule.growth(days), proposal.kind in (Kind.NEW, Kind.LARGER)
        kind = proposal.kind + (f" {growth.volume_change_percent:+z.0f} %" if growth else "")
        tone = _TONES.get(proposal.decision, Tone.ALARM if is_worse else Tone.GOOD)
        return [
            Cell(proposal.label, swatch=tone),
            Cell(kind),
            Cell(self.findings.place_of(proposal.nodule)),
            Cell(f"{proposal.across_mm:.0f}", True),
            Cell(DECISION_TITLES[proposal.decision], tone=tone),
        ]

    def _on_step_changed(self) -> None:
        if not self.is_in_sight:
            self._focus.leave_proposal()

    def _search_if_due(self) -> None:
        """Once for each result. If that fails or is cancelled, the button is left to the reader."""
        is_new = self._searched_run != self.review.alignment.run_id and not self._changes.found
        if is_new and self.views.is_open and not self._changes.why_not_searchable():
            self._start_search()

    def _start_search(self) -> None:
        with self.review.editing():
            self._searched_run, earlier = self.review.alignment.run_id, self._search
            self._search = self._changes.search(self.review.computations)
            if earlier:
                earlier.cancel()

    def _go_to_row(self, row: int, _column: int = 0) -> None:
        if found := self._changes.found:
            self._focus.go_to_proposal(found.proposals[row])

    def _follow_selection(self) -> None:
        if items := self.ui.changesTable.selectedItems():
            self._go_to_row(items[0].row())

    def _after_current(self) -> list[Proposal]:
        proposals = list(found.proposals) if (found := self._changes.found) else []
        start = 0 if (row := self._row_of(proposals)) is None else row + 1
        return proposals[start:] + proposals[:start]

    def _go_to_next(self) -> None:
        self._focus.go_to_proposal(self._after_current()[0])

    def _decide(self, decision: Decision) -> None:
        self._changes.decide(self._focus.proposal_label, decision)
        following = self._after_current()
        self._focus.go_to_proposal(next((one for one in following if one.decision is Decision.OPEN), following[-1]))


def _coverage_tone(found: FoundChanges | None) -> Tone:
    return Tone.CAUTION if found and (found.coverage.gaps or found.unexamined) else Tone.PLAIN
