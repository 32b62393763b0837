"""The suggested Lung-RADS category of the scan and of each nodule, and the reader's corrections."""

import html
from functools import partial

from slicer.i18n import tr as _

from mgrf_registration.nodules.corrections import Benign, Category, Corrections
from mgrf_registration.nodules.figures import Texture
from mgrf_registration.nodules.lung_rads import READERS_PART, Suggestion
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import Tone
from MGRFRegistrationLib.scene.findings import Rated

_ROWS_IN_SIGHT = 3


def _choices() -> dict[str, dict[str | None, str]]:
    """For each field of `Corrections`."""
    return {
        "texture": {None: _("As measured")} | {each: each.capitalize() for each in Texture},
        "benign": {None: _("Not marked")} | {each: each.title_text.capitalize() for each in Benign},
        "category": {None: _("As suggested")} | {each: str(each) for each in sorted(Category)},
    }


class CategoriesSection(Section):
    UI = "Categories"

    def setup(self) -> None:
        ui = self.ui
        self._table = Table(ui.categoriesTable, fitted_columns=[0, 2])
        self._rated: list[Rated] = []
        self._row = 0
        self._boxes = {"texture": ui.textureBox, "benign": ui.benignBox, "category": ui.categoryBox}
        for name, choices in _choices().items():
            self.on_choice(self._boxes[name], choices, partial(self._correct, name))
            self._boxes[name].view().minimumWidth = self._boxes[name].view().sizeHintForColumn(0)
        self.on(ui.categoriesTable, "cellClicked(int,int)", lambda row, _column: self._go_to(self._rated[row]))
        ui.scanCategoryNote.toolTip = f"<p>{html.escape(READERS_PART)}</p>"

    def refresh(self) -> None:
        if not self.is_in_sight:
            return
        ui, key = self.ui, self.workspace.focus.key
        self._rated = self.findings.rated()
        scan = self.findings.scan_category(self._rated)
        headline = _("Lung-RADS by size and growth: {category}.").format(category=scan.text)
        if self.findings.covers_study:
            headline += " " + _("As of {day}.").format(day=self.findings.study.dates()[-1])
        doubts = scan.doubts if all(scan != one.suggestion for one in self._rated) else ()
        self.say(
            ui.scanCategoryNote, " ".join([headline, *doubts]) if self.review.scans.usable_sides else "", _tone(scan)
        )
        self._table.fill([_row(one) for one in self._rated])
        self._table.fit_height(most_rows=_ROWS_IN_SIGHT)
        self.show(ui.categoriesPane, bool(self._rated))
        if self._rated:
            self._row = next((row for row, one in enumerate(self._rated) if one.key == key), 0)
            selected = self._rated[self._row]
            self._table.select(self._row)
            lapsed = [_("Your category or texture was for earlier scans: judge it again.")]
            lapsed *= self.findings.histories.has_lapsed(selected.history_id)
            self.say(
                ui.categoryNote, " ".join([*lapsed, *selected.suggestion.explanation]), Tone.CAUTION if lapsed else None
            )
            for name, choices in _choices().items():
                self._boxes[name].currentIndex = list(choices).index(getattr(selected.corrections, name))

    def _go_to(self, rated: Rated) -> None:
        if rated.key is not None:
            self.workspace.focus.go_to_nodule(rated.key)
        elif rated.history_id:
            self.workspace.focus.go_to_history(rated.history_id)

    def _correct(self, name: str, choice: str | None) -> None:
        rated = self._rated[self._row]
        corrections: Corrections = rated.corrections.changed(**{name: choice})
        self.findings.correct(rated, corrections)


def _row(rated: Rated) -> list[Cell]:
    text = rated.suggestion.text + (" " + _("(reader)") if rated.corrections else "")
    tone = _tone(rated.suggestion)
    return [Cell(rated.label, swatch=tone, is_name=True), Cell(rated.place), Cell(text, tone=tone)]


def _tone(suggestion: Suggestion) -> Tone:
    if suggestion.is_suspicious:
        return Tone.ALARM
    return Tone.GOOD if suggestion.is_negative else Tone.CAUTION if suggestion.category else Tone.PLAIN
