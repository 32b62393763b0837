"""Placing landmark pairs, and the accuracy that they measure."""

import math

import numpy as np
import qt
from slicer.i18n import tr as _

from mgrf_registration.base.arrays import Array
from mgrf_registration.landmarks.errors import ERROR_STAGES, LandmarkErrors
from mgrf_registration.landmarks.landmark import LandmarkPair
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.computation import Computation, failure_of, is_running
from MGRFRegistrationLib.scene.landmarks import Landmarks
from MGRFRegistrationLib.views.pairs import PairViews
from MGRFRegistrationLib.worker import tasks

_NAME_COLUMN, _GUIDE_COLUMN = 0, 4
_SUGGESTIONS = 10


class LandmarksSection(Section):
    UI = "Landmarks"
    GROWS = True

    def setup(self) -> None:
        ui, self._landmarks = self.ui, Landmarks(self.review)
        self._pairs = PairViews(self.review, self._landmarks, self.views)
        self._table, self._summary = (
            Table(ui.pairsTable, fitted_columns=range(5)),
            Table(ui.summaryTable, fitted_columns=[0, 3, 6]),
        )
        self._keys: list[int] = []
        self._worst_first: list[int] = []
        self._last_worst: int | None = None
        self._search: Computation | None = None
        self.on(ui.placeButton, "clicked(bool)", self._set_placing)
        self.on(ui.suggestButton, "clicked()", self._suggest)
        self.on(ui.estimateButton, "clicked()", lambda: self._pairs.estimate_partner(self._selected))
        self.on(ui.deleteButton, "clicked()", self._delete)
        self.on(ui.nextButton, "clicked()", lambda: self._go_to(_after(self._pairs.selected, self._keys)))
        self.on(ui.worstButton, "clicked()", self._go_to_worst)
        self.on(ui.pairsTable, "cellClicked(int,int)", lambda row, _column: self._go_to(self._keys[row]))
        self.on(ui.pairsTable, "itemSelectionChanged()", self._follow_selection)
        self.on(ui.pairsTable, "cellChanged(int,int)", self._on_cell_edited)
        self.bind(ui.toleranceBox, "valueChanged(double)", self._landmarks.state, "tolerance_mm")
        self.on(ui.toleranceBox, "editingFinished()", lambda: self.workspace.frame.release_focus(ui.toleranceBox))
        for key, button in (("A", ui.placeButton), ("N", ui.nextButton), ("W", ui.worstButton)):
            self.add_step_key(key, button)

    def refresh(self) -> None:
        ui, review = self.ui, self.review
        no_scans = review.scans.why_unusable()
        pairs = self._pairs.pairs
        self._keys, self._worst_first = list(pairs), []
        if no_scans:
            self._table.fill([])
            self._summary.fill([])
        else:
            self._show_errors(self._landmarks.errors(pairs))
        self._summary.fit_height()
        self.show(ui.summaryTable, ui.summaryTable.rowCount > 0)
        selected = pairs.get(self._pairs.selected or 0)
        self._table.select(self._keys.index(self._selected) if selected else None)
        ui.placeButton.checked = self._pairs.awaited is not None
        looking = _("Looking for branch points...") if is_running(self._search) else ""
        no_selection = no_scans or ("" if selected else _("Select a pair in the table."))
        is_half = selected is not None and (selected.baseline is None) != (selected.followup is None)
        self.enable(ui.placeButton, no_scans)
        self.enable(ui.toleranceBox, no_scans)
        self.enable(ui.suggestButton, no_scans or looking)
        self.enable(ui.deleteButton, no_selection)
        self.enable(
            ui.estimateButton,
            review.alignment.why_not_aligned() or ("" if is_half else _("Select a point with no partner.")),
        )
        self.enable(ui.nextButton, no_scans or ("" if pairs else _("There are no pairs yet.")))
        self.enable(ui.worstButton, no_scans or ("" if self._worst_first else _("No pair counts yet.")))
        hint = "" if pairs else _("Mark the same vessel branches in both scans to measure the alignment in mm.")
        self.say(ui.landmarksStatus, self._instruction(pairs) or looking or failure_of(self._search) or hint)

    @property
    def _selected(self) -> int:
        assert self._pairs.selected is not None
        return self._pairs.selected

    def _instruction(self, pairs: dict[int, LandmarkPair]) -> str:
        if self._pairs.awaited is None:
            return ""
        key, side = self._pairs.awaited
        if key not in pairs:
            return _("Click a point in the baseline (above). A right click stops.")
        where = _("the baseline (above)") if side == "baseline" else _("the follow-up (below)")
        return _("Find point {name} in {scan}, and click it.").format(name=pairs[key].label, scan=where)

    def _show_errors(self, errors: LandmarkErrors) -> None:
        current, tolerance = self.review.alignment.stage, errors.tolerance_mm
        self.ui.toleranceBox.value = tolerance
        rows = []
        for row, (pair, flag) in enumerate(zip(errors.pairs, errors.flags, strict=True)):
            cells = [Cell(pair.label, is_editable=True, is_name=True)]
            for stage in ERROR_STAGES:
                mm = float(errors.errors_mm[stage][row]) if stage in errors.errors_mm else math.nan
                is_too_far = stage == current and not flag and mm > tolerance
                cells.append(Cell(_millimetres(mm), True, stage == current, Tone.ALARM if is_too_far else None))
            rows.append([*cells, Cell(checked=pair.guide), Cell(flag or "")])
        self._table.fill(rows)
        order = np.argsort(-errors.errors_mm[current], kind="stable").tolist()
        self._worst_first = [self._keys[row] for row in order if not errors.flags[row]]
        self._show_summary(errors, current)

    def _show_summary(self, errors: LandmarkErrors, current: str) -> None:
        rows = []
        for stage, title in zip(ERROR_STAGES, (_("Before"), _("Affine"), _("Deformable")), strict=True):
            if found := errors.statistics(stage):
                texts = [*map(_millimetres, (found.mean, found.sd, found.median, found.p95, found.maximum))]
                texts.append(f"{found.within_tolerance}/{found.count}")
                is_current = stage == current
                rows.append([Cell(title, is_bold=is_current), *(Cell(text, True, is_current) for text in texts)])
        self._summary.fill(rows)

    def _set_placing(self, is_placing: bool) -> None:
        if is_placing:
            self._pairs.start_placing()
        else:
            self.views.stop_picking()

    def _go_to(self, key: int) -> None:
        """While placing, a pair that lacks a point becomes the one to complete."""
        was_placing, self._last_worst = self._pairs.awaited is not None, None
        self.views.stop_picking()
        self._pairs.go_to(key)
        if was_placing and not self._landmarks.by_key()[key].is_complete:
            self._pairs.start_placing()

    def _follow_selection(self) -> None:
        """The arrow keys, too, move it."""
        if items := self.ui.pairsTable.selectedItems():
            self._go_to(self._keys[items[0].row()])

    def _go_to_worst(self) -> None:
        key = _after(self._last_worst, self._worst_first)
        self._go_to(key)
        self._last_worst = key

    def _delete(self) -> None:
        self.views.stop_picking()
        self._landmarks.remove([self._selected])

    def _on_cell_edited(self, row: int, column: int) -> None:
        item = self.ui.pairsTable.item(row, column)
        if column == _NAME_COLUMN:
            self._landmarks.rename(self._keys[row], item.text())
        elif column == _GUIDE_COLUMN:
            self._landmarks.set_guide(self._keys[row], item.checkState() == qt.Qt.Checked)

    def _suggest(self) -> None:
        review = self.review
        taken = np.reshape([pair.baseline for pair in self._landmarks.pairs() if pair.baseline], (-1, 3))
        lungs = (
            review.alignment.result.baseline_lungs
            if review.alignment.result
            else self.workspace.registration.mask("baseline")
        )
        arguments = (review.scans.image("baseline").volume, _SUGGESTIONS, lungs, taken)
        with review.editing():
            self._search = review.computations.start(tasks.suggest_points, *arguments, on_done=self._add_suggestions)

    def _add_suggestions(self, points: Array) -> None:
        keys = self._landmarks.add([LandmarkPair("", (x, y, z), None) for x, y, z in points.tolist()])
        self._pairs.selected = keys[0] if keys else None
        if self.views.is_open:
            self._pairs.start_placing()


def _after(key: int | None, keys: list[int]) -> int:
    return keys[(keys.index(key) + 1) % len(keys) if key in keys else 0]


def _millimetres(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.2f}"
