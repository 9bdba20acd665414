"""A read-only table of any size, whose cells are asked for only as they come into view."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from gui.widgets import theme
from gui.widgets.controls import plain_tip

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
# As plain numbers, since a view asks for every role of every cell that it paints.
_TEXT, _TIP, _FONT, _ALIGNMENT, _BACKGROUND, _COLOUR = (
    Qt.ItemDataRole.DisplayRole.value,
    Qt.ItemDataRole.ToolTipRole.value,
    Qt.ItemDataRole.FontRole.value,
    Qt.ItemDataRole.TextAlignmentRole.value,
    Qt.ItemDataRole.BackgroundRole.value,
    Qt.ItemDataRole.ForegroundRole.value,
)
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


@dataclass(frozen=True, slots=True)
class Heading:
    """A column's title. Columns of numbers are aligned to the right."""

    text: str
    tip: str = ""
    is_number: bool = False


@dataclass(frozen=True, slots=True)
class Cell:
    """What one cell says, and how it looks."""

    text: str
    # The text itself, if empty.
    tip: str = ""
    colour: QColor | None = None
    background: QColor | None = None
    strong: bool = False


class TextTable(QAbstractTableModel):
    """A Qt model over a function that gives each cell, or each row of cells."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._headings: Sequence[Heading] = ()
        self._rows = 0
        self._cell = lru_cache(1)(lambda *_: Cell(""))

    def show_cells(self, headings: Sequence[Heading], rows: int, cell: Callable[[int, int], Cell]) -> None:
        self.beginResetModel()
        self._headings, self._rows, self._cell = headings, rows, lru_cache(4096)(cell)
        self.endResetModel()

    def show_rows(self, headings: Sequence[Heading], rows: int, row: Callable[[int], Sequence[Cell]]) -> None:
        whole = lru_cache(256)(row)
        self.show_cells(headings, rows, lambda at, column: whole(at)[column])

    def renew_row(self, row: int) -> None:
        """Its cells are asked for again. Unlike showing the table anew, this keeps what views have set."""
        self._cell.cache_clear()
        self.dataChanged.emit(self.index(row, 0), self.index(row, self.columnCount() - 1))

    def clear(self) -> None:
        self.show_rows((), 0, lambda _: ())

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._headings)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> object:
        if orientation is not Qt.Orientation.Horizontal or not 0 <= section < len(self._headings):
            return None
        heading = self._headings[section]
        if role == _ALIGNMENT:
            return _RIGHT if heading.is_number else _LEFT
        return heading.text if role == _TEXT else plain_tip(heading.tip) if role == _TIP else None

    def data(self, index: Index, role: int = _TEXT) -> object:
        if role == _ALIGNMENT:
            return _RIGHT if self._headings[index.column()].is_number else _LEFT
        if role not in (_TEXT, _COLOUR, _BACKGROUND, _FONT, _TIP):
            return None
        cell = self._cell(index.row(), index.column())
        if role == _FONT:
            return theme.font(strong=True) if cell.strong else None
        if role == _TIP:
            return plain_tip(cell.tip or cell.text)
        return cell.text if role == _TEXT else cell.colour if role == _COLOUR else cell.background
