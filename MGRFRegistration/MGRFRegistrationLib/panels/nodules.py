"""Following nodules: one click, both outlines, and their figures."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.nodules.nodule import Nodule
from mgrf_registration.nodules.notes import notes_on
from mgrf_registration.nodules.table import change_texts, figure_texts
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.dates import days_apart
from MGRFRegistrationLib.scene.events import Observations, make_timer
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.nodules import Nodules
from MGRFRegistrationLib.scene.outlines import has_other_segments
from MGRFRegistrationLib.views.outline_editor import edit_outline

_ROWS_IN_SIGHT = 4
_LISTED_CHANGES = ("Status", "Volume change", "BTS 2015")  # the list has these, and the note under it has the others


class NodulesSection(Section):
    UI = "Nodules"

    def setup(self) -> None:
        ui, self._nodules = self.ui, Nodules(self.review)
        self._table, self._figures = (
            Table(ui.nodulesTable, fitted_columns=[0, 2, 3]),
            Table(ui.figuresTable, fitted_columns=[0]),
        )
        self._record: Node | None = None
        self._keys: list[int] = []
        self._selected: int | None = None
        self._is_dragging = False
        self._observations, self._soon = Observations(), make_timer(self._on_edit_settled)
        self._edit_buttons = {"baseline": ui.editBaselineButton, "followup": ui.editFollowupButton}
        self.on(ui.addNoduleButton, "clicked(bool)", self._set_adding)
        self.on(ui.deleteNoduleButton, "clicked()", lambda: self._nodules.remove(self._key))
        self.on(ui.nodulesTable, "cellClicked(int,int)", lambda row, _column: self._go_to(self._keys[row]))
        self.on(ui.nodulesTable, "cellChanged(int,int)", self._on_name_edited)
        for side in SIDES:
            self.on(self._edit_buttons[side], "clicked()", lambda side=side: self._edit(side))
        self.add_step_key("K", ui.addNoduleButton)

    def refresh(self) -> None:
        ui, review = self.ui, self.review
        if self._record is not review.record:
            self._record, self._selected, self._is_dragging = review.record, None, False
        if not self._is_dragging:
            self._nodules.catch_up()
        no_scans = review.scans.why_unusable()
        nodules, days = ({}, None) if no_scans else (self._nodules.by_key(), days_apart(review))
        self._keys = list(nodules)
        if self._selected not in nodules:
            self._selected = self._keys[-1] if nodules else None
        self._observe_nodes()
        self._show_table(nodules, days)
        self._show_details(nodules.get(self._selected or 0), days)
        is_adding = self.views.is_picking_for(self._on_point)
        ui.addNoduleButton.checked = is_adding
        self.enable(ui.addNoduleButton, review.alignment.why_not_aligned() or self._nodules.why_not_measurable())
        self.say(ui.nodulesStatus, _("Click a nodule in either scan. A right click stops.") if is_adding else "")

    @property
    def _key(self) -> int:
        assert self._selected is not None
        return self._selected

    def _show_table(self, nodules: dict[int, Nodule], days: float | None) -> None:
        self._table.fill([_row(nodule, days) for nodule in nodules.values()])
        self._table.fit_height(most_rows=_ROWS_IN_SIGHT)
        table = self.ui.nodulesTable
        if nodules and (table.currentRow() != self._keys.index(self._key) or not table.selectedItems()):
            table.setCurrentCell(self._keys.index(self._key), 0)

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
        lines, notes = [], []
        if nodule:
            first, second = (figure_texts(nodule.on(side).figures) for side in SIDES)
            self._figures.fill([[Cell(title), Cell(first[title], True), Cell(second[title], True)] for title in first])
            changes = change_texts(nodule, days)
            self._figures.fit_height()
            lines = [f"{title}: {text}" for title, text in changes.items() if title not in _LISTED_CHANGES]
            notes = notes_on(nodule, days)
            if any(has_other_segments(self._nodules.outline_node(self._key, side)) for side in SIDES):
                notes.append(_("Added segments are not measured. To change the outline, press Edit and paint."))
        self.say(ui.noduleFlags, "\n".join(lines))
        self.say(ui.noduleNotes, "\n".join(notes), Tone.CAUTION)

    def _set_adding(self, is_adding: bool) -> None:
        self.views.stop_picking()
        if is_adding:
            self.views.pick(self._on_point)

    def _on_point(self, side: str, lps: Array) -> None:
        with self.showing_errors():
            with slicer.util.WaitCursor():
                key = self._nodules.follow(side, lps)
            self._go_to(key)

    def _go_to(self, key: int) -> None:
        self.views.set_mode("side-by-side")
        with self.review.editing():
            self._selected = key
            self._nodules.restore_nodes(key)
            nodule = self._nodules.by_key()[key]
            sizes = [figures.long_mm for side in SIDES if (figures := nodule.on(side).figures)]
            self.views.centre(nodule.baseline.point, nodule.followup.point, max(sizes, default=None))

    def _on_name_edited(self, row: int, column: int) -> None:
        self._nodules.rename(self._keys[row], self.ui.nodulesTable.item(row, column).text())

    def _edit(self, side: str) -> None:
        self._nodules.restore_nodes(self._key, blank_on=side)
        node, point = self._nodules.outline_node(self._key, side), self._nodules.by_key()[self._key].on(side).point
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
            for node in filter(None, (self._nodules.outline_node(key, side) for key in self._keys)):
                kind = slicer.vtkSegmentation
                self._observations.add(node, [kind.SourceRepresentationModified, kind.SegmentRemoved], self._on_edited)

    def _on_drag_started(self, _points: Any) -> None:
        self._is_dragging = True

    def _on_edited(self, _node: Any) -> None:
        self._is_dragging = False
        self._soon.start()

    def _on_edit_settled(self) -> None:
        self.review.changed.emit()


def _row(nodule: Nodule, days: float | None) -> list[Cell]:
    changes, growth = change_texts(nodule, days), nodule.growth(days)
    volumes = [f"{figures.volume_mm3:.0f}" if (figures := nodule.on(side).figures) else "-" for side in SIDES]
    finding = Cell(growth.bts) if growth else Cell(changes["Status"], tone=Tone.CAUTION)
    return [
        Cell(nodule.label, is_editable=True),
        finding,
        Cell(" \u2192 ".join(volumes), True),
        Cell(changes["Volume change"], True),
    ]
