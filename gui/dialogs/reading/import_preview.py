"""Shows how a file was understood, and lets each guess be changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFormLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from engine.data.inference.building import with_kind
from engine.data.location import Location
from engine.data.options import (
    CONTROLS,
    DATE_ORDERS,
    DECIMAL_MARKS,
    PERCENT_SCALES,
    SEPARATORS,
    ChoiceNeeded,
    ReadOptions,
)
from engine.data.reading import read_again
from engine.data.schema import places_in_file
from engine.data.table import Column, Kind, Table
from engine.data.text import counted, value_text
from engine.errors import error_in_window
from engine.progress import Progress
from gui.dialogs.reading.column_draft import KIND_TIP, DraftDialog
from gui.document.jobs import Jobs
from gui.widgets import theme
from gui.widgets.controls import Choice, ElidedLabel, label, plain_tip
from gui.widgets.data_table import DataTable
from gui.widgets.text_table import Cell, Heading, TextTable

_ENCODINGS = {
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    "UTF-16, big-endian": "utf-16-be",
    "UTF-32": "utf-32",
    "Western (Windows)": "cp1252",
    "Western (Mac)": "mac-roman",
    "Western (DOS)": "cp850",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Vietnamese": "cp1258",
    "Thai": "cp874",
    "Japanese": "cp932",
    "Chinese, simplified": "gb18030",
    "Chinese, traditional": "cp950",
    "Korean": "cp949",
}
# For each field of ReadOptions, its values under their names.
_CHOICES: dict[str, dict[str, str]] = {
    "sheet": {},
    "encoding": _ENCODINGS,
    "separator": {name.capitalize(): mark for name, mark in SEPARATORS.items()},
    "quote": {'Double (")': '"', "Single (')": "'", "None": ""},
    "decimal": {f"{name.capitalize()} (1{mark}5)": mark for name, mark in DECIMAL_MARKS.items()},
    "date_order": {words.capitalize(): order for order, words in DATE_ORDERS.items()},
    "percent": {scale: scale for scale in PERCENT_SCALES},
    "unreadable": {"Count as blank": "blank"},
}
_ROWS_SHOWN = 1000
_MOST_NOTES = 300


def _in_file_order(table: Table) -> list[str]:
    places = places_in_file(table)
    return sorted(places, key=places.__getitem__)


class ImportPreview(DraftDialog):
    """The first rows and the notes, beside a control for each choice that reading made."""

    def __init__(
        self,
        jobs: Jobs,
        origin: Location | str | None,
        start: Table | ChoiceNeeded,
        verb: str,
        parent: QWidget,
        read_like: Callable[[ReadOptions, Progress], Table] | None = None,
    ) -> None:
        """`read_like` reads the file with a tree's columns, whose kinds are not open to choice."""
        super().__init__(jobs, "How the table is read", verb, parent)
        self.resize(520, 300)
        self._origin, self._read_like = origin, read_like
        self._options = start.options if isinstance(start, Table) else ReadOptions()
        self._title = ElidedLabel(origin.name if isinstance(origin, Location) else "Pasted cells", "title")
        self._size = label(role="muted")
        self._form = QFormLayout(rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapAllRows, verticalSpacing=3)
        self.choices = {name: Choice(CONTROLS[name]) for name in _CHOICES}
        for name, choice in self.choices.items():
            choice.chosen.connect(partial(self._choose, name))
            self._form.addRow(CONTROLS[name], choice)
            self._offer(name, None, shown=False)
        self.header_row = QSpinBox(maximum=10**6)
        self.header_row.setSpecialValueText("None")
        self.header_row.setKeyboardTracking(False)
        self.header_row.setAccessibleName(CONTROLS["header_row"])
        self.header_row.valueChanged.connect(partial(self._choose, "header_row"))
        self._form.addRow(CONTROLS["header_row"], self.header_row)
        self._form.setRowVisible(self.header_row, False)
        self.column = Choice("Column")
        self.column.chosen.connect(self._select_column)
        self.kind = Choice("Kind of the column", KIND_TIP)
        self.kind.offer({kind.capitalize(): kind for kind in Kind})
        self.kind.chosen.connect(self._change_kind)
        self._model = TextTable(self)
        self.cells = DataTable("The first rows", self)
        self.cells.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectColumns)
        self.cells.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.cells.setModel(self._model)
        self.cells.selectionModel().currentColumnChanged.connect(
            lambda now, _: self._show_column(now.column())
        )
        self.notes = QListWidget()
        self.notes.setWordWrap(True)
        self.notes.setAccessibleName("Notes on reading")
        self.notes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.notes.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.notes.setIconSize(QSize(16, 16))
        self._preview = QWidget()
        self._lay_out()
        if isinstance(start, Table):
            self.succeed(start)
        else:
            self.fail(start)

    def _lay_out(self) -> None:
        side = QWidget()
        side.setFixedWidth(200)
        choices = QVBoxLayout(side)
        choices.setContentsMargins(0, 0, 8, 0)
        choices.addLayout(self._form)
        if self._origin is None:
            choices.addWidget(
                label("To change anything but kinds, open the original file again.", "small", wrap=True)
            )
        choices.addStretch()
        kind_row = QWidget()
        kinds = QHBoxLayout(kind_row)
        kinds.setContentsMargins(0, 0, 0, 0)
        for widget, stretch in ((label("Read"), 0), (self.column, 2), (label("as"), 0), (self.kind, 1)):
            kinds.addWidget(widget, stretch)
        kinds.addStretch(2)
        preview = QVBoxLayout(self._preview)
        preview.setContentsMargins(0, 0, 0, 0)
        preview.addWidget(kind_row)
        kind_row.setVisible(self._read_like is None)
        preview.addWidget(self.cells, 1)
        preview.addWidget(self.notes)
        middle = QHBoxLayout()
        middle.addWidget(side)
        middle.addWidget(self._preview, 1)
        middle.addStretch()
        whole = QVBoxLayout(self)
        whole.setContentsMargins(16, 14, 16, 14)
        for top in (self._title, self._size, self.problem):
            whole.addWidget(top)
        whole.addSpacing(6)
        whole.addLayout(middle, 1)
        whole.addLayout(self.foot)

    def _offer(self, name: str, value: str | None, shown: bool, values: dict[str, str] | None = None) -> None:
        values = values or _CHOICES[name]
        extra: dict[str, Any] = {} if value in values.values() else {value or "Not chosen": value}
        self.choices[name].offer(extra | values)
        self.choices[name].show_value(value)
        self.choices[name].setEnabled(self._origin is not None)
        self._form.setRowVisible(self.choices[name], shown)

    def _choose(self, name: str, value: Any) -> None:
        # Another sheet has a layout of its own.
        options = self._options = (
            ReadOptions(sheet=value) if name == "sheet" else replace(self._options, **{name: value})
        )
        if self._origin is not None:
            self.attempt(partial(self._read_like or partial(read_again, self._origin), options))

    def _change_kind(self, kind: Kind) -> None:
        if (table := self.table) is not None:
            name = table.columns[self.column.currentIndex()].name
            self.attempt(lambda _: with_kind(table, name, kind))

    def _select_column(self, place: int) -> None:
        self.cells.setCurrentIndex(self._model.index(0, place))

    def _show_column(self, place: int) -> None:
        if self.table is not None and place >= 0:
            self.column.show_value(place)
            self.kind.show_value(self.table.columns[place].kind)

    def problem_in_words(self, error: Exception) -> str:
        return error_in_window(error)

    def fail(self, error: Exception) -> None:
        super().fail(error)
        for part in (self._size, self._preview):
            part.setVisible(self.table is not None)
        if isinstance(error, ChoiceNeeded):
            self._form.setRowVisible(self.choices[error.option], True)
            self.choices[error.option].setFocus()

    def show_table(self, table: Table) -> None:
        self._options, source = table.options, table.source
        self._title.setText(table.name)
        columns, whose = table.columns, ""
        if self._read_like is not None:
            columns, whose = tuple(table[name] for name in _in_file_order(table)), " that the tree knows"
        self._size.setText(f"{counted(table.rows, 'row')} · {counted(len(columns), 'column')}{whose}")
        self._size.show()
        if self._preview.isHidden() or not self.isVisible():
            self._preview.show()
            centre = self.geometry().center()
            self.resize(980, 600)
            if self.isVisible():
                # Growing from its corner would push the buttons off a small screen.
                self.move(self.pos() + centre - self.geometry().center())
        for name in _CHOICES:
            given = getattr(table.options, name)
            value = getattr(source.found, name) if given is None else given
            sheets = {sheet: sheet for sheet in source.sheets} if name == "sheet" else None
            self._offer(name, value, value is not None, sheets)
        line = source.found.header_row if table.options.header_row is None else table.options.header_row
        self._form.setRowVisible(self.header_row, line is not None)
        self.header_row.setEnabled(self._origin is not None)
        self.header_row.blockSignals(True)
        self.header_row.setValue(line or 0)
        self.header_row.blockSignals(False)
        self._show_cells(columns, table.rows)
        self._show_notes(table)

    def _show_cells(self, columns: tuple[Column, ...], rows: int) -> None:
        place = min(max(self.column.currentIndex(), 0), len(columns) - 1)
        faint = QColor(theme.current().faint)

        def cell(row: int, position: int) -> Cell:
            column = columns[position]
            text = value_text(column.spec, column.values[row])
            return Cell(text) if text else Cell("blank", colour=faint)

        headings = [
            Heading(f"{each.name}\n{each.kind}", each.name, each.kind is Kind.NUMBER) for each in columns
        ]
        self._model.show_cells(headings, min(rows, _ROWS_SHOWN), cell)
        for position in range(min(len(headings), 40)):
            heading = self.cells.fontMetrics().size(0, headings[position].text).width() + 10
            wanted = max(self.cells.sizeHintForColumn(position), heading) + 10
            self.cells.setColumnWidth(position, min(wanted, 220))
        self.column.offer({column.name: position for position, column in enumerate(columns)})
        self._select_column(place)

    def _show_notes(self, table: Table) -> None:
        doubts = set(table.source.doubts)
        self.notes.clear()
        for note in sorted(table.notes, key=lambda note: note not in doubts)[:_MOST_NOTES]:
            text = note.in_window
            item = QListWidgetItem(theme.icon("ph.warning" if note in doubts else "ph.info"), text)
            item.setToolTip(plain_tip(text))
            if note in doubts:
                item.setForeground(QColor(theme.current().warning))
            self.notes.addItem(item)
        self.notes.setVisible(bool(table.notes))
        self.notes.setFixedHeight(min(130, 24 + 26 * len(table.notes)))
