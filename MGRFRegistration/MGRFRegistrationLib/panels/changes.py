"""The proposed changes: go to each, and accept or reject it."""

from collections.abc import Sequence

from slicer.i18n import tr as _

from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision, Kind, Proposal
from mgrf_registration.nodules.changes.wording import DECISION_TITLES
from mgrf_registration.nodules.notes import notes_on
from MGRFRegistrationLib.panels.maps import map_status, show_map
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.views.options import Mode

_ROWS_IN_SIGHT = 5


class ChangesSection(Section):
    UI = "Changes"

    def setup(self) -> None:
        ui, self._changes, self._focus = self.ui, self.findings.changes, self.workspace.focus
        self._table = Table(ui.changesTable, fitted_columns=[0, 1, 3, 4])
        self._searches, self._other_pair = self.findings.searches, (0, 1)
        self._map_buttons = {"subtraction": ui.subtractionButton, "change": ui.changeMapButton}
        for name, button in self._map_buttons.items():
            self.on(button, "clicked(bool)", lambda is_on, name=name: self._show_map(name if is_on else ""))
        self.on(ui.searchButton, "clicked()", self._search_again)
        self.on(ui.otherPairButton, "clicked()", self._choose_other_pair)
        self.on(ui.nextChangeButton, "clicked()", self._go_to_next)
        self.on(ui.acceptButton, "clicked()", lambda: self._decide(Decision.ACCEPTED))
        self.on(ui.rejectButton, "clicked()", lambda: self._decide(Decision.REJECTED))
        self.on(ui.changesTable, "cellClicked(int,int)", self._go_to_row)
        self.on(ui.changesTable, "itemSelectionChanged()", self._follow_selection)
        for key, button in (("P", ui.nextChangeButton), ("Y", ui.acceptButton), ("J", ui.rejectButton)):
            self.add_step_key(key, button)
        self.workspace.registration.finished.connect(self._searches.start)
        self.workspace.frame.step_changed.connect(self._on_step_changed)

    def refresh(self) -> None:
        ui, found, proposal = self.ui, self._changes.found, self._focus.proposal
        if self.is_in_sight and self.views.is_open:
            self._searches.start()
        proposals, against = found.proposals if found else (), self._changes.why_not_searchable()
        busy, failure = _("Searching for changes...") if self._searches.is_running else "", self._searches.failure
        waiting = [one.label for one in self._changes.unreviewed()]
        self._table.fill([self._row(one, found.days, one.label in waiting) for one in proposals] if found else [])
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
        self._show_maps(found is not None)
        self.workspace.frame.set_count(self.widget, len(waiting) + self._show_other_pairs())

    def _show_maps(self, is_searched: bool) -> None:
        options = self.views.options
        shown = options.map if options.mode == Mode.MAP and options.map in self._map_buttons else ""
        for name, button in self._map_buttons.items():
            self.show(button, is_searched)
            button.checked = name == shown
        is_on = shown and self.review.alignment.result and self.views.is_open and not self.review.alignment.preview
        self.say(self.ui.changeMapNote, map_status(self.views, shown) if is_on else "")

    def _show_other_pairs(self) -> int:
        """Offer the next of the study's pairs with proposals to review. Returns how many they all have."""
        study, counts = self.findings.study, {}
        if self.findings.has_long_study:
            nodes, chosen = study.nodes, self.review.scans.nodes
            waiting = self.findings.unreviewed_in_study().items()
            counts = {pair: len(some) for pair, some in waiting if some and [nodes[n] for n in pair] != chosen}
        self.show(self.ui.otherPairButton, bool(counts))
        if counts:
            self._other_pair = pair = min(counts)
            text = _("Go to {count} more, from {dates}")
            self.ui.otherPairButton.text = text.format(count=counts[pair], dates=study.linked().title_of(pair))
        return sum(counts.values())

    def _row_of(self, proposals: Sequence[Proposal]) -> int | None:
        return next((row for row, one in enumerate(proposals) if one.label == self._focus.proposal_label), None)

    def _row(self, proposal: Proposal, days: float | None, is_waiting: bool) -> list[Cell]:
        growth, is_worse = proposal.nodule.growth(days), proposal.kind in (Kind.NEW, Kind.LARGER)
        kind = proposal.kind + (f" {growth.volume_change_percent:+z.0f} %" if growth else "")
        decision, tone = DECISION_TITLES[proposal.decision], Tone.ALARM if is_worse else Tone.GOOD
        if is_waiting or proposal.decision is Decision.REJECTED:
            tone = Tone.CAUTION if is_waiting else Tone.PLAIN
        elif proposal.decision is Decision.OPEN:
            decision = _("in Nodules")
        return [
            Cell(proposal.label, swatch=tone),
            Cell(kind),
            Cell(self.findings.place_of(proposal.nodule)),
            Cell(f"{proposal.across_mm:.0f}", True),
            Cell(decision, tone=tone),
        ]

    def _on_step_changed(self) -> None:
        if not self.is_in_sight:
            self._focus.leave_proposal()

    def _search_again(self) -> None:
        with self.review.editing():
            self._searches.start(again=True)

    def _show_map(self, name: str) -> None:
        show_map(self.review, self.views, name, otherwise=Mode.SIDE_BY_SIDE)

    def _choose_other_pair(self) -> None:
        self.review.scans.choose(*(self.findings.study.nodes[number] for number in self._other_pair))
        if waiting := self._changes.unreviewed():
            self._focus.go_to_proposal(waiting[0])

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
        following, waiting = self._after_current(), [one.label for one in self._changes.unreviewed()]
        self._focus.go_to_proposal(next((one for one in following if one.label in waiting), following[-1]))


def _coverage_tone(found: FoundChanges | None) -> Tone:
    return Tone.CAUTION if found and (found.coverage.gaps or found.unexamined) else Tone.PLAIN
