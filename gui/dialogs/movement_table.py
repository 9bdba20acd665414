"""The table of each node's figures, then and now, which Monitor and Recount both show."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from engine.analysis import drift_report as report
from engine.analysis.movement import RULE, Movement
from engine.arrays import Ints
from engine.learning.model import Model
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import TableView
from gui.widgets.text_table import Cell, Heading, Index, TextTable

_RULE_COLUMN, _ROWS_COLUMN, _MOVED_COLUMN = 1, 2, 5
# In a narrower table the rule needs the room: the counts of rows are in a tooltip, and a reason takes a line.
_WIDTH_FOR_ROWS = 700

_CELL_MARGINS, _MOST_LINES = 16, 4


class _Rules(QStyledItemDelegate):
    """Shortens a rule by whole conditions, so that no name or number is cut."""

    shown: tuple[Model, Ints] | None = None

    def text(self, row: int, metrics: QFontMetrics, cell: QSize) -> str:
        assert self.shown is not None
        (model, nodes), room = self.shown, QRect(0, 0, cell.width() - _CELL_MARGINS, cell.height())

        def fits(text: str) -> bool:
            return room.contains(metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text))

        return report.fitted_label(model, int(nodes[row]), fits)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.features |= QStyleOptionViewItem.ViewItemFeature.WrapText
        option.text = self.text(index.row(), option.fontMetrics, option.rect.size())


class MovementTable(TableView):
    """Choosing a row selects its node."""

    def __init__(self, document: Document) -> None:
        super().__init__("Nodes, the moved ones first")
        self._document, self._table = document, TextTable(self)
        self._nodes: Ints = np.zeros(0, np.int32)
        self._reasons: set[str] = set()
        self.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.setModel(self._table)
        self._rules = _Rules(self)
        self.setItemDelegateForColumn(_RULE_COLUMN, self._rules)
        self.wrap(_MOVED_COLUMN)
        reasons_height = self.height_of
        assert reasons_height is not None
        self.height_of = lambda row: self._height(row, reasons_height(row))
        self.selectionModel().selectionChanged.connect(self._go_to)

    def show_movement(self, model: Model, moved: Movement) -> None:
        headings = [
            Heading("#", "The node's number.", True),
            Heading("Rule"),
            Heading("Rows", "The node's rows, then and now.", True),
            Heading("Share of rows", "The node's share of all the rows by weight, then and now.", True),
            Heading(report.level_name(model), report.basis_words(model, moved), True),
            Heading("Moved", RULE),
        ]
        self._nodes, self._rules.shown = moved.nodes, (model, moved.nodes)
        self._table.show_cells(headings, len(moved.nodes), partial(_cell, model, moved))
        self.setColumnHidden(len(headings) - 2, not moved.has_outcomes)
        self._reasons = set(map(moved.reason, range(moved.moved)))
        self._suit_width()
        # Qt measures only the first rows, and the longest numbers come last.
        self.setColumnWidth(0, self.fontMetrics().horizontalAdvance(f"{moved.nodes.max()}") + _CELL_MARGINS)
        for column in range(_ROWS_COLUMN + 1, _MOVED_COLUMN):
            if not self.isColumnHidden(column):
                self.resizeColumnToContents(column)
        self.horizontalHeader().setSectionResizeMode(_RULE_COLUMN, QHeaderView.ResizeMode.Stretch)

    def _height(self, row: int, least: int) -> int:
        """A row takes more lines where one would not hold its own condition."""
        metrics = self.fontMetrics()
        heights = (least + lines * metrics.lineSpacing() for lines in range(_MOST_LINES))
        sizes = (QSize(self.columnWidth(_RULE_COLUMN), height) for height in heights)
        return next((size.height() for size in sizes if self._rules.text(row, metrics, size) != "…"), least)

    def _suit_width(self) -> None:
        is_narrow = self.width() < _WIDTH_FOR_ROWS
        self.setColumnHidden(_ROWS_COLUMN, is_narrow)
        self.resizeColumnToContents(_ROWS_COLUMN)
        text = "\n".join(["Moved", *self._reasons])
        lines = (text.replace(", ", ",\n") if is_narrow else text).splitlines()
        widest = max(map(self.fontMetrics().horizontalAdvance, lines))
        self.setColumnWidth(_MOVED_COLUMN, widest + _CELL_MARGINS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._suit_width()
        super().resizeEvent(event)

    def clear(self) -> None:
        self._table.clear()
        self._rules.shown = None

    def _go_to(self) -> None:
        chosen: list[QModelIndex] = self.selectionModel().selectedIndexes()
        if chosen and self.isVisible():
            self._document.select(int(self._nodes[chosen[0].row()]))


def _cell(model: Model, moved: Movement, row: int, column: int) -> Cell:
    node = int(moved.nodes[row])
    # A rule takes long to word, and measuring the other columns does not need it.
    cells: list[Callable[[], Cell]] = [
        lambda: Cell(str(node)),
        lambda: Cell(report.node_label(model, node)),
        lambda: Cell(report.rows_change(moved, row)),
        lambda: Cell(report.reach_change(moved, row), f"{report.rows_change(moved, row)} rows"),
        lambda: Cell(report.level_change(model, moved, row)),
        lambda: Cell(moved.reason(row), colour=QColor(theme.current().warning)),
    ]
    return cells[column]()
