"""Filling a QTableWidget quickly enough to follow a drag."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import qt

from MGRFRegistrationLib.panels.tones import Tone

_ROW_PADDING_PX = 4
_SHORT_TEXT = 12  # characters; a longer text may be cut off, so it is also the cell's tooltip
_WIDEST_NAME_PX = 72


class Cell(NamedTuple):
    text: str = ""
    is_number: bool = False
    is_bold: bool = False
    tone: Tone | None = None
    is_editable: bool = False
    is_name: bool = False  # the user's own, so that its column must not grow with it
    swatch: Tone | None = None
    checked: bool | None = None  # None for no check box


class Table:
    """Touches only the cells that differ from last time."""

    def __init__(self, widget: Any, *, fitted_columns: Sequence[int]) -> None:
        """The `fitted_columns` are as wide as their contents, and the others share the rest."""
        self._widget = widget
        self._cells: dict[tuple[int, int], Cell] = {}
        self._fitted_columns = fitted_columns
        widget.horizontalHeader().setMinimumSectionSize(20)
        widget.horizontalHeader().setHighlightSections(False)
        for column in set(range(widget.columnCount)) - set(fitted_columns):
            widget.horizontalHeader().setSectionResizeMode(column, qt.QHeaderView.Stretch)
        widget.verticalHeader().setMinimumSectionSize(10)
        widget.verticalHeader().setDefaultSectionSize(widget.fontMetrics().height() + _ROW_PADDING_PX)

    def fill(self, rows: Sequence[Sequence[Cell]]) -> None:
        widget, earlier = self._widget, self._cells
        self._cells = {(row, column): cell for row, cells in enumerate(rows) for column, cell in enumerate(cells)}
        was_blocked = widget.blockSignals(True)
        widget.setRowCount(len(rows))
        for place, cell in self._cells.items():
            if place not in earlier:
                widget.setItem(*place, qt.QTableWidgetItem())
            if cell != earlier.get(place):
                _show(cell, earlier.get(place), widget.item(*place))  # in place: Qt may be editing this item
        widget.blockSignals(was_blocked)
        for column in self._fitted_columns if self._cells != earlier or not earlier else ():
            widget.resizeColumnToContents(column)
        if rows and rows[0][0].is_name:
            widget.setColumnWidth(0, min(widget.columnWidth(0), _WIDEST_NAME_PX))

    def forget(self, row: int, column: int) -> None:
        """After the user has edited a cell, so that the next `fill` writes it even if the edit was refused."""
        self._cells[row, column] = self._cells[row, column]._replace(text="\0", checked=None)

    def select(self, row: int | None) -> None:
        widget = self._widget
        if row is None:
            widget.clearSelection()
        elif widget.currentRow() != row or not widget.selectedItems():
            widget.setCurrentCell(row, 0)

    def fit_height(self, *, most_rows: int | None = None) -> None:
        """Be as tall as the rows. Beyond `most_rows`, the table scrolls."""
        widget = self._widget
        widget.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
        rows = min(widget.rowCount, most_rows or widget.rowCount) * widget.verticalHeader().defaultSectionSize
        widget.setFixedHeight(widget.horizontalHeader().sizeHint.height() + rows + 2 * widget.frameWidth)


def _show(cell: Cell, earlier: Cell | None, item: Any) -> None:
    if earlier is None or cell.is_editable != earlier.is_editable or cell.checked != earlier.checked:
        flags = qt.Qt.ItemIsEnabled | qt.Qt.ItemIsSelectable
        if cell.is_editable:
            flags |= qt.Qt.ItemIsEditable
        if cell.checked is not None:
            flags |= qt.Qt.ItemIsUserCheckable
            item.setCheckState(qt.Qt.Checked if cell.checked else qt.Qt.Unchecked)
        item.setFlags(flags)
    earlier = earlier or Cell()
    item.setText(cell.text)
    item.setToolTip(f"<p>{html.escape(cell.text)}</p>" if len(cell.text) > _SHORT_TEXT else "")
    if cell.is_bold != earlier.is_bold:
        font = qt.QFont()
        font.setBold(cell.is_bold)
        item.setFont(font)
    if cell.is_number != earlier.is_number:
        item.setTextAlignment(int(qt.Qt.AlignVCenter) | int(qt.Qt.AlignRight if cell.is_number else qt.Qt.AlignLeft))
    if cell.swatch != earlier.swatch:
        item.setIcon(cell.swatch.icon() if cell.swatch else qt.QIcon())
    if cell.tone != earlier.tone:
        item.setBackground(cell.tone.brush() if cell.tone else qt.QBrush())
