"""One nodule on every scan of the study: its pictures, its figures and its growth curve."""

import io

import qt
from PIL import Image
from slicer.i18n import tr as _

from mgrf_registration.nodules.growth import Change
from mgrf_registration.nodules.nodule import Status
from mgrf_registration.report.pictures import Windowed, outlined, plane_points
from mgrf_registration.report.study_curve import curve_caption, growth_svg
from mgrf_registration.study.history import History
from mgrf_registration.study.notes import history_notes
from mgrf_registration.study.table import change_text, status_text, volume_text
from MGRFRegistrationLib.panels.nodule_texts import CHANGE_TONES, STATUS_TONES
from MGRFRegistrationLib.panels.section import Section
from MGRFRegistrationLib.panels.tables import Cell, Table
from MGRFRegistrationLib.panels.tones import Tone

_ROWS_IN_SIGHT = 4
_WIDTH_PX, _CURVE_HEIGHT_PX, _PICTURE_PX, _GAP_PX = 380, 108, 54, 3
_SMALLEST_VIEW_MM = 30.0


class HistorySection(Section):
    UI = "History"

    def setup(self) -> None:
        ui, self._focus = self.ui, self.workspace.focus
        self._table = Table(ui.historyTable, fitted_columns=[0, 1, 2])
        self._titles: dict[str, str] = {}  # by the history's ID
        self._id = ""
        self._drawn: History | None = None
        self.on(ui.historyBox, "activated(int)", lambda index: self._focus.go_to_history(list(self._titles)[index]))
        self.on(ui.historyTable, "cellClicked(int,int)", lambda row, _column: self._focus.go_to_history(self._id, row))

    def refresh(self) -> None:
        if not self.is_in_sight:
            return
        ui, histories = self.ui, self.findings.histories.by_id()
        is_ready = not self.findings.study.why_incomplete()
        hint = _("Add a nodule (K), or accept a change. It is then followed through all the scans.")
        self.say(ui.historyStatus, hint if is_ready and not histories else "")
        self.show(ui.historyPane, bool(histories))
        if not histories:
            return
        selected = self.findings.histories.id_of(self._focus.key)
        self._id = selected if selected and selected in histories else next(iter(histories))
        if self._titles != (titles := {each: _title(history) for each, history in histories.items()}):
            self._titles = titles
            ui.historyBox.clear()
            for each, title in titles.items():
                ui.historyBox.addItem(_tone(histories[each]).icon(), title)
        ui.historyBox.currentIndex = list(titles).index(self._id)
        history, nodes, followup = histories[self._id], self.findings.study.nodes, self.review.scans.node("followup")
        self._table.fill([_row(history, scan) for scan in range(len(history.entries))])
        self._table.fit_height(most_rows=_ROWS_IN_SIGHT)
        self._table.select(nodes.index(followup) if followup in nodes else None)
        self.say(ui.historyNotes, " ".join(history_notes(history)), Tone.CAUTION)
        if history is not self._drawn:
            self._drawn = history
            self._draw(history)

    def _draw(self, history: History) -> None:
        ui, strip = self.ui, io.BytesIO()
        _strip(history, [Windowed.of(scan.volume) for scan in self.findings.study.scans()]).save(strip, "PNG")
        ui.stripLabel.setPixmap(_pixmap(strip.getvalue()))
        self.show(ui.curveLabel, bool(history.seen))
        if history.seen:
            ui.curveLabel.setPixmap(_pixmap(growth_svg(history, _WIDTH_PX, _CURVE_HEIGHT_PX).encode()))
            ui.curveLabel.toolTip = "<p>{} {}</p>".format(_("Volume over time."), curve_caption(history))


def _title(history: History) -> str:
    parts = [status_text(history)] * (history.status is not Status.MATCHED or not history.trend)
    if trend := history.trend:
        parts.append(change_text(history))
        parts += [_("doubles in {days:.0f} days").format(days=trend.doubling_days)] if trend.doubling_days else []
    return f"{history.label}: {', '.join(parts)}"


def _tone(history: History) -> Tone:
    if history.trend and (history.trend.change is Change.GROWTH or history.status is Status.MATCHED):
        return CHANGE_TONES[history.trend.change]
    return STATUS_TONES.get(history.status, Tone.CAUTION)


def _row(history: History, scan: int) -> list[Cell]:
    entry, steps = history.entries[scan], []
    for earlier in history.references(scan) or ():
        if growth := history.between(earlier, scan).growth(history.days(earlier, scan)):
            tone = None if growth.change is Change.NOT_MEASURABLE else CHANGE_TONES[growth.change]
            steps.append(
                Cell(f"{growth.volume_change_percent:+z.0f} \u00b1 {growth.uncertainty_percent} %", True, tone=tone)
            )
    size = f"{entry.sighting.figures.mean_mm:.1f}" if entry.sighting.figures else ""
    return [Cell(str(entry.date)), Cell(size, True), Cell(volume_text(entry), True), *(*steps, Cell(), Cell())[:2]]


def _strip(history: History, scans: list[Windowed]) -> Image.Image:
    """An axial picture of each scan, all at one scale."""
    sightings = [entry.sighting for entry in history.entries]
    width_mm = max([_SMALLEST_VIEW_MM, *(2 * one.figures.long_mm for one in sightings if one.figures)])
    pitch = min(_PICTURE_PX + _GAP_PX, _WIDTH_PX // len(scans))
    strip = Image.new("RGBA", (pitch * len(scans), pitch - _GAP_PX))
    for number, (sighting, scan) in enumerate(zip(sightings, scans, strict=True)):
        if sighting.point is not None:
            points = plane_points("Axial", sighting.point, width_mm, pitch - _GAP_PX)
            strip.paste(outlined(scan, sighting.outline, points, sighting.solid), (number * pitch, 0))
    return strip


def _pixmap(file: bytes) -> qt.QPixmap:
    pixmap = qt.QPixmap()
    pixmap.loadFromData(qt.QByteArray(file))
    return pixmap
