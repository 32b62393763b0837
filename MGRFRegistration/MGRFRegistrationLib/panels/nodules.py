"""Following nodules: one click, both outlines, and their figures."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.guidelines import RULES
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.notes import notes_on, slice_notes
from MGRFRegistrationLib.panels import nodule_texts
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Table
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.dates import days_apart
from MGRFRegistrationLib.scene.events import Observations, make_timer
from MGRFRegistrationLib.scene.outlines import has_other_segments
from MGRFRegistrationLib.views.outline_editor import edit_outline

_ROWS_IN_SIGHT = 4


class NodulesSection(Section):
    UI = "Nodules"

    def setup(self) -> None:
        ui, self._nodules, self._focus = self.ui, self.findings.nodules, self.workspace.focus
        self._table, self._figures = (
            Table(ui.nodulesTable, fitted_columns=[0, 2, 3]),
            Table(ui.figuresTable, fitted_columns=[0, 3]),
        )
        ui.noduleFlags.toolTip = f"<p>{RULES}</p>"
        self._keys: list[int] = []
        self._observations, self._soon = Observations(), make_timer(self._on_edit_settled)
        self._edit_buttons = {"baseline": ui.editBaselineButton, "followup": ui.editFollowupButton}
        self.on(ui.addNoduleButton, "clicked(bool)", self._set_adding)
        self.on(ui.deleteNoduleButton, "clicked()", lambda: self._nodules.remove(self._key))
        self.on(ui.nodulesTable, "cellClicked(int,int)", lambda row, _column: self._focus.go_to_nodule(self._keys[row]))
        self.on(ui.nodulesTable, "itemSelectionChanged()", self._follow_selection)
        self.on(ui.nodulesTable, "cellChanged(int,int)", self._on_name_edited)
        for side in SIDES:
            self.on(self._edit_buttons[side], "clicked()", lambda side=side: self._edit(side))
        self.add_step_key("K", ui.addNoduleButton)

    def refresh(self) -> None:
        ui, review = self.ui, self.review
        nodules, days = self._nodules.by_key() if review.scans.usable_sides else {}, days_apart(review)
        self._keys = list(nodules)
        self._observe_nodes()
        self._show_table(nodules, days)
        self._show_details(nodules.get(self._focus.key or 0), days)
        is_adding = self.views.is_picking_for(self._on_point)
        ui.addNoduleButton.checked = is_adding
        self.enable(ui.addNoduleButton, self._nodules.why_not_measurable())
        hint = "" if nodules else _("Press Add nodule and click one. It needs no registration, and one scan is enough.")
        status = _("Click a nodule. A right click stops.") if is_adding else hint
        outdated = self._nodules.why_outdated()
        self.say(ui.nodulesStatus, outdated or status, Tone.ALARM if outdated else None)

    @property
    def _key(self) -> int:
        assert self._focus.key is not None
        return self._focus.key

    def _show_table(self, nodules: dict[int, Nodule], days: float | None) -> None:
        self._table.fill([nodule_texts.list_row(nodule, days) for nodule in nodules.values()])
        self._table.fit_height(most_rows=_ROWS_IN_SIGHT)
        self._table.select(self._keys.index(self._key) if nodules else None)

    def _show_details(self, nodule: Nodule | None, days: float | None) -> None:
        ui, none_yet = self.ui, "" if nodule else _("There are no nodules yet.")
        for table in (ui.nodulesTable, ui.figuresTable):
            self.show(table, nodule is not None)
        self.enable(ui.deleteNoduleButton, none_yet)
        for side, button in self._edit_buttons.items():
            unknown = (
                _("The nodule's place in this scan is not known.") if nodule and nodule.on(side).point is None else ""
            )
            self.enable(button, none_yet or self._nodules.why_not_measurable() or unknown)
        headline, tone, flags, notes = "", None, "", []
        if nodule:
            self._figures.fill(nodule_texts.figure_rows(nodule, days))
            self._figures.fit_height()
            headline = nodule_texts.headline(nodule, days, is_lone=self.review.scans.is_lone)
            tone = nodule_texts.finding_of(nodule, days)[1]
            flags, notes = nodule_texts.guideline_flags(nodule, days), notes_on(nodule, days)
            if len(measured := [figures for side in SIDES if (figures := nodule.on(side).figures)]) == 1:
                notes += slice_notes(*measured)
            if any(has_other_segments(self._nodules.segments.node(self._key, side)) for side in SIDES):
                notes.append(_("Added segments are not measured. To change the outline, press Edit and paint."))
        self.say(ui.findingNote, headline, tone)
        self.say(ui.noduleFlags, flags)
        self.say(ui.noduleNotes, " ".join(notes), Tone.CAUTION)

    def _set_adding(self, is_adding: bool) -> None:
        self.views.stop_picking()
        if is_adding:
            self.views.pick(self._on_point)

    def _on_point(self, side: str, lps: Array) -> None:
        with self.showing_errors():
            with slicer.util.WaitCursor():
                key = self._nodules.follow(side, lps)
            self._focus.go_to_nodule(key)

    def _follow_selection(self) -> None:
        """The arrow keys, too, move it."""
        if items := self.ui.nodulesTable.selectedItems():
            self._focus.go_to_nodule(self._keys[items[0].row()])

    def _on_name_edited(self, row: int, column: int) -> None:
        self._nodules.rename(self._keys[row], self.ui.nodulesTable.item(row, column).text())

    def _edit(self, side: str) -> None:
        self._nodules.restore_nodes(self._key, blank_on=side)
        node, point = self._nodules.segments.node(self._key, side), self._nodules.by_key()[self._key].on(side).point
        if node is None or point is None:
            raise InputError(_("The point lies outside this scan. Move it to the nodule first."))
        edit_outline(self.review, side, node, point)

    def _observe_nodes(self) -> None:
        """A point is taken in when it is dropped, since a search is too slow to follow the mouse."""
        self._observations.clear()
        for side in SIDES:
            if points := self._nodules.points.node(side):
                self._observations.add(points, [points.PointStartInteractionEvent], self._on_drag_started)
                self._observations.add(points, [points.PointEndInteractionEvent], self._on_edited)
            for node in filter(None, (self._nodules.segments.node(key, side) for key in self._keys)):
                kind = slicer.vtkSegmentation
                self._observations.add(node, [kind.SourceRepresentationModified, kind.SegmentRemoved], self._on_edited)

    def _on_drag_started(self, _points: Any) -> None:
        self._focus.is_dragging = True

    def _on_edited(self, _node: Any) -> None:
        self._focus.is_dragging = False
        self._soon.start()

    def _on_edit_settled(self) -> None:
        self.review.changed.emit()
