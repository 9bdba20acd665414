"""A sortable table of named rows and their figures, some drawn as bars."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterStateGuard
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.arrays import Floats
from gui.widgets import theme
from gui.widgets.controls import CELL_MARGINS, TableView
from gui.widgets.painting import paint_rounded
from gui.widgets.text_table import Cell, Heading, Index, TextTable

_WIDEST_NAME = 170


@dataclass(frozen=True, eq=False)
class FigureColumn:
    """One column of a FigureTable."""

    title: str
    about: str
    # One for each named row.
    values: Floats
    # Takes the row's position among the names.
    text: Callable[[int], str]
    has_bars: bool = False


class _Figures(TextTable):
    def __init__(self, parent: QObject, title: str) -> None:
        super().__init__(parent)
        self._title = title
        self.names: Sequence[str] = ()
        self.figures: Sequence[FigureColumn] = ()
        self.order: list[int] = []

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """The first click puts the largest figure first; the names return to the order they came in."""
        names, figures = self.names, self.figures
        keys = -figures[column - 1].values if 0 < column <= len(figures) else np.arange(len(names))
        keys = keys if order == Qt.SortOrder.AscendingOrder else -keys
        rows = self.order = np.argsort(keys, kind="stable").tolist()

        def cell(row: int, at: int) -> Cell:
            return (
                Cell(figures[at - 1].text(rows[row]), figures[at - 1].about) if at else Cell(names[rows[row]])
            )

        headings = [Heading(figure.title, figure.about, is_number=True) for figure in figures]
        self.show_cells([Heading(self._title), *headings], len(names), cell)


class _Bars(QStyledItemDelegate):
    def __init__(self, parent: QObject, figures: _Figures) -> None:
        super().__init__(parent)
        self._figures = figures

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        figure = self._figures.figures[index.column() - 1] if index.column() else None
        if figure is None or not figure.has_bars:
            return
        value, largest = figure.values[self._figures.order[index.row()]], figure.values.max()
        widest = option.fontMetrics.horizontalAdvance(figure.text(int(figure.values.argmax())))
        room = QRectF(
            option.rect.left() + 6, option.rect.center().y() - 4, option.rect.width() - widest - 30, 10
        )
        if value > 0 and room.width() > 0:
            room.setWidth(max(2.0, room.width() * float(value / largest)))
            with QPainterStateGuard(painter):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                paint_rounded(painter, room, theme.current().accent, 3)


class FigureTable(TableView):
    """Named rows, such as classes or columns, with figures to sort them by."""

    def __init__(self, accessible_name: str, title: str, parent: QWidget | None = None) -> None:
        super().__init__(accessible_name, parent)
        self._figures = _Figures(self, title)
        self.setModel(self._figures)
        self.setItemDelegate(_Bars(self, self._figures))
        self.wrap(0)
        self.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.horizontalHeader().setSortIndicatorShown(False)

    def show_figures(self, names: Sequence[str], figures: Sequence[FigureColumn]) -> None:
        header, model = self.horizontalHeader(), self._figures
        model.names, model.figures = names, figures
        model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.resizeColumnsToContents()
        widest = self.fontMetrics().horizontalAdvance(max(names, key=len, default=""))
        self.setColumnWidth(0, min(max(widest + CELL_MARGINS, header.sectionSizeHint(0)) + 8, _WIDEST_NAME))
        for column, figure in enumerate(figures, 1):
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(column, modes.Stretch if figure.has_bars else modes.Interactive)

    def chosen(self) -> int | None:
        """The selected row's position among the names."""
        selected = self.selectionModel().selectedRows()
        return self._figures.order[selected[0].row()] if selected else None

    def choose(self, position: int) -> None:
        self.selectRow(self._figures.order.index(position))
