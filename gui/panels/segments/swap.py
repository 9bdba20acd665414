"""The swap set: choosing the old decisions, and the table of old against new."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QLineEdit, QMenu, QVBoxLayout, QWidget

from engine.analysis.node_measures import MISSING, NumberStyle
from engine.analysis.segment_report import BLANK_DECISION
from engine.analysis.segments import WITHOUT_ACTION, Segments
from engine.analysis.swap_set import (
    Decisions,
    IfThen,
    OldPolicy,
    OldTree,
    SwapSet,
    decision_columns,
    decision_names,
    swap_set,
)
from engine.data.filters import matching_rows
from engine.data.text import counted, percent
from engine.errors import InputError, error_in_window
from engine.learning.model import Model
from engine.learning.predictor import rows_needed
from engine.notes import shortened
from gui.dialogs.base import Dialog, accept_or_cancel
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import ElidedLabel, TableView, label, literal, set_role, show_or_hide, tool_button
from gui.widgets.text_table import Cell, Heading, TextTable

_JOB = "swap set"


class CompareMenu(QMenu):
    """A condition, the variants, and the columns that could hold decisions."""

    chosen = Signal(object)

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._columns = document, QMenu("A column", self)
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        self._columns.clear()
        project, model = self._document.project, self._document.model
        if project is None or model is None or not model.has_rows:
            self.addAction(rows_needed("A swap set")).setEnabled(False)
            return
        self.addAction("A condition…", partial(self._ask, model))
        for name in decision_columns(model):
            self._offer(self._columns, name, OldPolicy(name))
        self.addMenu(self._columns).setEnabled(not self._columns.isEmpty())
        self.addSeparator()
        for variant in project.variants:
            self._offer(self, variant.name, OldPolicy(OldTree(variant.model, variant.name)))

    def _offer(self, menu: QMenu, text: str, policy: OldPolicy) -> None:
        menu.addAction(literal(shortened(text)), lambda: self.chosen.emit(policy))

    def _ask(self, model: Model) -> None:
        parent = self.parentWidget()
        assert parent is not None
        ConditionDialog(model, self.chosen.emit, parent.window()).open()


class ConditionDialog(Dialog):
    """Asks for an old policy of one rule, such as: decline if Records is yes."""

    def __init__(self, model: Model, done: Callable[[OldPolicy], None], parent: QWidget) -> None:
        super().__init__("Compare with a condition", parent)
        self._table, self._done = model.data.table, done
        self.setMinimumWidth(400)
        self.condition = QLineEdit(placeholderText="Such as: age < 21, or region in EU, US")
        self.then, self.otherwise = QComboBox(editable=True), QComboBox(editable=True)
        names = decision_names(model)
        for box, name in ((self.then, names[:1]), (self.otherwise, names[-1:])):
            box.addItems(names)
            box.setCurrentText("".join(name))
            box.editTextChanged.connect(self._check)
        self.outcome = label(wrap=True)
        buttons, self.confirm = accept_or_cancel(self, "Compare")
        form = QFormLayout(self)
        form.addRow(label("The old decision", "strong"))
        form.addRow("&If", self.condition)
        form.addRow("&Then", self.then)
        form.addRow("&Otherwise", self.otherwise)
        form.addRow(self.outcome)
        form.addRow(buttons)
        self.condition.textChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        words, is_usable = "", False
        if self.condition.text().strip():
            try:
                rows = int(matching_rows(self._table, [self.condition.text()]).sum())
                words, is_usable = f"{rows:,} of {counted(self._table.rows, 'row')} meet it.", True
            except InputError as error:
                words = error_in_window(error)
        self.outcome.setText(words)
        set_role(self.outcome, "muted" if is_usable else "warning")
        self.confirm.setEnabled(
            is_usable and all(box.currentText().strip() for box in (self.then, self.otherwise))
        )

    def accept(self) -> None:
        condition = self.condition.text().strip()
        then, otherwise = self.then.currentText().strip(), self.otherwise.currentText().strip()
        super().accept()
        self._done(OldPolicy(IfThen(condition, then, otherwise)))


class SwapView(QWidget):
    """A row for each new decision, and a column for each old one."""

    closed = Signal()

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.title, self.summary = ElidedLabel(role="strong"), ElidedLabel(role="small")
        self.problem = label(role="warning", wrap=True)
        self.close_button = tool_button("Close the swap set")
        self.close_button.setIcon(theme.icon("ph.x"))
        self.close_button.clicked.connect(self.closed)
        self.cells, self.view = TextTable(self), TableView("Swap set")
        self.view.setModel(self.cells)
        self.view.setSelectionMode(TableView.SelectionMode.NoSelection)
        self.view.setShowGrid(True)
        self.view.setFont(theme.font(12))
        self.view.setWordWrap(True)
        self.view.setMinimumSize(150, 50)
        head, layout = QHBoxLayout(), QVBoxLayout(self)
        head.addWidget(self.title, 1)
        head.addWidget(self.close_button)
        layout.setContentsMargins(10, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(head)
        layout.addWidget(self.problem)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.summary)

    def compare(
        self, segments: Segments, policy: OldPolicy, shown: Callable[[], None], old: Decisions | None = None
    ) -> None:
        """`old` are the policy's decisions, where a database gave them with its totals."""
        self.title.setText(f"Against {policy.words}")

        def done(found: SwapSet) -> None:
            self._show(segments, found)
            shown()

        self._document.jobs.run(
            _JOB,
            "",
            lambda _: swap_set(segments, old or policy.decide(segments.sample.table)),
            done,
            failed=self._fail,
        )

    def forget(self) -> None:
        self._document.jobs.drop(_JOB)
        self.cells.clear()
        self.summary.setText("")

    @property
    def wanted_width(self) -> int:
        return self.view.horizontalHeader().length() + 24

    def _fail(self, error: Exception) -> None:
        self.forget()
        if isinstance(error, InputError):
            show_or_hide(self.problem, error_in_window(error))
        else:
            self._document.jobs.failed.emit("Comparing", error)

    def _show(self, segments: Segments, found: SwapSet) -> None:
        totals, olds, news = found.totals, found.olds, list(dict.fromkeys(found.new))
        places = {pair: at for at, pair in enumerate(zip(found.old, found.new, strict=True))}
        swapped, measures, colours = found.is_swapped, totals.measures, theme.current()

        def cell(old: str | None, new: str | None) -> Cell:
            if (at := places.get((old, new))) is None:
                return Cell(MISSING, colour=QColor(colours.faint))
            lines = [f"{counted(int(totals.rows[at]), 'row')} · {segments.rate_words(totals.rate[at])}"]
            figures = [f"{name} {NumberStyle.NUMBER.short_text(own[at])}" for name, own in measures.items()]
            lines += [" · ".join(figures[first : first + 2]) for first in range(0, len(figures), 2)]
            is_marked = found.shares_names and swapped[at]
            return Cell("\n".join(lines), background=QColor(colours.accent_soft) if is_marked else None)

        rows = [[Cell(new or WITHOUT_ACTION, strong=True), *(cell(old, new) for old in olds)] for new in news]
        headings = [Heading("Now"), *(Heading(f"Was {shortened(old or BLANK_DECISION)}") for old in olds)]
        self.cells.show_rows(headings, len(rows), rows.__getitem__)
        self.view.resizeColumnsToContents()
        lines = 1 + (len(measures) + 1) // 2
        self.view.verticalHeader().setDefaultSectionSize(lines * self.view.fontMetrics().lineSpacing() + 8)
        moved = int(totals.rows[swapped].sum())
        words = (
            f"Shaded: {counted(moved, 'row')} ({percent(moved / totals.rows.sum())}) get another decision."
        )
        self.summary.setText(words if found.shares_names else "")
        show_or_hide(self.problem, "")
