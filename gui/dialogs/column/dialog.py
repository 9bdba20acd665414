"""A derived column's name and formula, with its first values and its histogram as they are typed."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QButtonGroup,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from engine.analysis.leaks import formula_leaks
from engine.data.formulas import drafting
from engine.data.formulas.columns import named_by, with_derived
from engine.data.formulas.terms import FUNCTIONS
from engine.data.table import Kind, Table
from engine.project.operations.columns import set_column
from gui.dialogs.column.builders import Builder, Groups, Pair
from gui.dialogs.column.histogram import HistogramView
from gui.dialogs.formula_field import FormulaField
from gui.dialogs.reading.column_draft import DraftDialog
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import breakable, label, plain_tip, show_or_hide
from gui.widgets.data_table import DataTable
from gui.widgets.text_table import Cell, Heading, TextTable

_FIRST_ROWS, _MOST_SOURCES, _LONGEST_NAME = 100, 3, 60
_HISTOGRAM = "histogram"
_TIP = "SQL, such as Amount / Price or IF(Age < 30, 'young', 'older'). Names are completed as you type."


class ColumnDialog(DraftDialog):
    """Adds a column or, given the name of a derived one, changes its formula."""

    def __init__(self, document: Document, parent: QWidget, changing: str | None = None) -> None:
        title, verb = ("Change a formula", "Change") if changing else ("New column", "Add")
        super().__init__(document.jobs, title, verb, parent)
        assert document.table is not None
        self._document, self._original, self._changing = document, document.table, changing
        columns = self._original.columns[: self._original.position(changing) if changing else None]
        # The target comes last, so that no builder begins with a leak.
        offered = sorted(columns, key=lambda column: column.name == document.settings.target)
        amounts = [each.spec for each in offered if each.kind in (Kind.NUMBER, Kind.TIME)]
        dates = [each.spec for each in offered if each.kind is Kind.DATE]
        self.builders: dict[str, Builder] = {
            "Formula": Builder(),
            "Ratio": Pair(amounts, "divided by", drafting.ratio),
            "Difference": Pair([*amounts, *(dates if dates[1:] else ())], "minus", drafting.difference),
            "Groups of values": Groups([each for each in offered if each.kind.has_labels]),
        }
        self.ways = {way: QRadioButton(way) for way in self.builders}
        self.name = QLineEdit(changing or "")
        self.name.setEnabled(not changing)
        self.name.setAccessibleName("Name")
        self.formula = FormulaField(
            [each.name for each in columns], FUNCTIONS, "such as Amount / Price", _TIP
        )
        self.leak = label(role="warning", wrap=True)
        self.first_values, self._cells = DataTable("First values"), TextTable(self)
        self.first_values.setModel(self._cells)
        self.first_values.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.histogram = HistogramView()
        # What a builder last wrote, and the name that the formula in view was tried under.
        self._written, self._tried = ("", ""), ""
        self._lay_out()
        self.ways["Formula"].click()
        self.formula.setText(self._original[changing].spec.formula if changing else "")
        for field in (self.name, self.formula):
            field.textChanged.connect(self._try)
        self._try()
        self.chosen.connect(lambda: document.perform(set_column(self._tried, self.formula.text())))
        document.table_changed.connect(self.reject)

    def _lay_out(self) -> None:
        ways, group, self._form = QHBoxLayout(), QButtonGroup(self), QFormLayout()
        self._form.addRow("Make", ways)
        for way, builder in self.builders.items():
            group.addButton(self.ways[way])
            ways.addWidget(self.ways[way])
            self.ways[way].setEnabled(builder.is_possible)
            self.ways[way].clicked.connect(partial(self._choose, way))
            builder.written.connect(self._take)
            self._form.addRow("", builder)
        ways.addStretch()
        self._form.addRow("&Formula", self.formula)
        self._form.addRow("&Name", self.name)
        # Room is kept for these, so that nothing jumps while a formula is half typed.
        said = QWidget()
        said.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 4)
        lines, preview, whole = QVBoxLayout(said), QHBoxLayout(), QVBoxLayout(self)
        lines.setContentsMargins(0, 0, 0, 0)
        for line in (self.problem, self.leak):
            line.setAlignment(Qt.AlignmentFlag.AlignTop)
            lines.addWidget(line)
        self._form.addRow("", said)
        preview.addWidget(self.first_values, 6)
        preview.addWidget(self.histogram, 5)
        self.first_values.setMinimumHeight(180)
        whole.setContentsMargins(16, 14, 16, 14)
        whole.addLayout(self._form)
        whole.addLayout(preview, 1)
        whole.addLayout(self.foot)
        self.resize(760, 480)

    def _choose(self, way: str, *_: object) -> None:
        for other, builder in self.builders.items():
            self._form.setRowVisible(builder, other == way != "Formula")
        if way == "Formula":
            self.formula.setFocus()
        else:
            self.builders[way].write()

    def _take(self, name: str, formula: str) -> None:
        self._written = name, formula
        self.formula.setText(formula)
        self.formula.setCursorPosition(0)

    def _try(self) -> None:
        formula = self.formula.text().strip()
        usual = self._written[0] if formula == self._written[1] else formula.replace('"', "")[:_LONGEST_NAME]
        self.name.setPlaceholderText(usual if formula else "")
        self._tried = self.name.text().strip() or usual.strip()
        self._jobs.drop(_HISTOGRAM)
        if formula:
            work = partial(with_derived, self._original, self._tried, formula, is_new=not self._changing)
            self.attempt(lambda _: work())
            return
        self.withdraw()
        self.leak.hide()
        self._cells.clear()
        self.histogram.show_histogram(None)

    def problem_in_words(self, error: Exception) -> str:
        return breakable(super().problem_in_words(error))

    def fail(self, error: Exception) -> None:
        super().fail(error)
        self.problem.setToolTip(plain_tip(self.problem.text()))
        self.leak.hide()
        self._show_as_current(False)

    def _show_as_current(self, is_current: bool) -> None:
        for part in (self.first_values, self.histogram):
            part.setEnabled(is_current)

    def show_table(self, table: Table) -> None:
        made = table[self._tried]
        leaks = {
            leak.column: leak.note.in_window for leak in formula_leaks(table, self._document.settings.target)
        }
        show_or_hide(self.leak, breakable(leaks.get(made.name, "")))
        sources = list(dict.fromkeys(named_by(table.specs, made.name).values()))[:_MOST_SOURCES]
        columns, faint = [*(table[name] for name in sources), made], QColor(theme.current().faint)

        def cell(row: int, place: int) -> Cell:
            column = columns[place]
            text = drafting.brief_value(column.spec, column.values[row])
            return Cell(text, strong=column is made) if text else Cell("blank", colour=faint)

        headings = [Heading(each.name, each.name, each.kind is Kind.NUMBER) for each in columns]
        self._cells.show_cells(headings, min(table.rows, _FIRST_ROWS), cell)
        self._show_as_current(True)
        self._jobs.run(_HISTOGRAM, "", lambda _: drafting.histogram(made), self.histogram.show_histogram)

    def done(self, result: int) -> None:
        self._jobs.drop(_HISTOGRAM)
        super().done(result)
