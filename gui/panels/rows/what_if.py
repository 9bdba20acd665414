"""One row's values, to type or change, and the path that they take."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QHBoxLayout, QLabel, QLineEdit, QVBoxLayout, QWidget

from engine.analysis.finding import columns_from_the_top, outcome_words
from engine.analysis.one_row import blank_row, path_of, row_of, source_columns, with_values
from engine.analysis.row_list import may_predict
from engine.arrays import Ints
from engine.data.inference.building import parse_value
from engine.data.table import ColumnSpec, Table
from engine.data.text import shown_value
from engine.data.values.places import as_listed
from engine.errors import InputError, error_in_window
from engine.learning.maker import every_gap, stopped_at
from engine.tree.tree import Tree
from gui.dialogs.explanation import ExplanationDialog
from gui.document.document import Document
from gui.panels.base import Panel
from gui.widgets.controls import ElidedLabel, button, label, plain_tip, scrolling, set_role
from gui.widgets.wrapping import lines_of

# Further columns get a field when the path asks about them.
_FIELDS_AT_FIRST = 30
# A column with more labels than this is typed and not chosen.
_MOST_CHOICES = 500
_NAME_WIDTH = 136
_BLANK = float("nan")


class WhatIfRowPanel(Panel):
    """A field for each input, and the leaf that those values reach, lit on the diagram."""

    # The user closed it.
    dismissed = Signal()

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        # The row that the values started from, if any.
        self._source: tuple[Table, int] | None = None
        # What was typed, by column name, so that it outlasts a new tree.
        self._typed: dict[str, str] = {}
        self._names: dict[int, QLabel] = {}
        self.fields: dict[str, QLineEdit] = {}
        self._is_filling = False
        # With what was typed. None while that cannot be read.
        self._row: Table | None = None
        self._held: set[str] = set()
        self._lit: Ints | None = None
        self.title = ElidedLabel(role="strong")
        self.outcome = label(
            role="box", wrap=True, tip="The leaf that these values reach, and what it predicts."
        )
        self.explain = button(
            "Explain…",
            self._explain,
            "link",
            tip="Each step, and the smallest changes that give another outcome.",
        )
        self.reset = button("Reset", self._reset, "link", tip="Take back what you typed.")
        self.dismiss = button("Close", self.dismissed.emit, "link")
        self._area = scrolling(QWidget())
        self._grid = QGridLayout()
        head = QHBoxLayout()
        head.setSpacing(10)
        head.addWidget(self.title, 1)
        head.addWidget(self.explain)
        head.addWidget(self.reset)
        head.addWidget(self.dismiss)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(5)
        layout.addLayout(head)
        layout.addWidget(self.outcome)
        layout.addWidget(self._area, 1)
        self.refresh_on(document.model_changed)
        document.opened.connect(self._forget)

    def start_from(self, source: tuple[Table, int] | None) -> None:
        """A row of the current tree's table, or None for a row of blanks."""
        self._source = source
        self._reset()

    def focus_first(self) -> None:
        if self.fields:
            next(iter(self.fields.values())).setFocus()

    def refresh(self) -> None:
        model = self.document.model
        if self._source and not (model and may_predict(model, *self._source, self.document.seal_for(model))):
            self._source = None
        self._names, self.fields = {}, {}
        form = QWidget()
        self._grid = QGridLayout()
        self._grid.setSpacing(4)
        # Names get the room that they need, and the fields what is left.
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnMinimumWidth(1, 80)
        column = QVBoxLayout(form)
        column.setContentsMargins(0, 0, 2, 0)
        column.addLayout(self._grid)
        column.addStretch()
        self._area.setWidget(form)
        if model is not None:
            for position in source_columns(model.tree, columns_from_the_top(model.tree))[:_FIELDS_AT_FIRST]:
                self._add_field(model.tree, position)
            self._trace()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.document.close_paths()
            self.document.put_out(self._lit)
            self.invalidate()

    def hasHeightForWidth(self) -> bool:
        # Or the wrapped outcome would make the whole tab scroll.
        return False

    def _forget(self) -> None:
        self._source, self._typed, self._held = None, {}, set()

    def _reset(self) -> None:
        self._typed = {}
        self.document.close_paths()
        tree = self.document.tree
        if tree is None or not self.isVisible():
            self.invalidate()
            return
        self._is_filling = True
        for position in self._names:
            self._fill(tree.columns[position], position)
        self._is_filling = False
        self._trace()

    def _fill(self, spec: ColumnSpec, position: int) -> None:
        self.fields[spec.name].setText(
            self._typed.get(spec.name, shown_value(spec, self._own_value(position)))
        )
        self.fields[spec.name].setCursorPosition(0)

    def _own_value(self, position: int) -> float:
        if self._source is None or self.document.model is None:
            return _BLANK
        return float(self.document.model.data.table.columns[position].values[self._source[1]])

    def _add_field(self, tree: Tree, position: int) -> None:
        spec, line = tree.columns[position], len(self.fields)
        editor, field = _editor(spec)
        editor.setAccessibleName(spec.shown_name)
        field.setPlaceholderText("blank")
        self.fields[spec.name] = field
        self._fill(spec, position)
        field.textChanged.connect(partial(self._change, spec.name))
        self._names[position] = label("\n".join(lines_of(spec.shown_name, _NAME_WIDTH, strong=True)))
        self._grid.addWidget(self._names[position], line, 0)
        self._grid.addWidget(editor, line, 1)

    def _change(self, name: str, text: str) -> None:
        if not self._is_filling:
            self._typed[name] = text
            self._trace()

    def _explain(self) -> None:
        if (model := self.document.model) is not None and (row := self._row) is not None:
            if self._typed:
                # What became of the row says nothing of a changed one.
                row = with_values(model.tree, row, {model.tree.target: np.nan})
            ExplanationDialog(self.document, model, row, self._title(), self._held, self).open()

    def _title(self) -> str:
        changed = ", changed" if self._typed else ""
        return f"Row {self._source[1] + 1:,}{changed}" if self._source else "A new row"

    def _trace(self) -> None:
        model, document = self.document.model, self.document
        if model is None:
            return
        tree = model.tree
        self.title.setText(self._title())
        self.reset.setEnabled(bool(self._typed))
        own = row_of(model.data.table, self._source[1]) if self._source else blank_row(tree)
        specs = {position: tree.columns[position] for position in source_columns(tree, tree.used_columns)}
        self._row = None
        self.explain.setEnabled(False)
        try:
            typed = {
                at: parse_value(s, s.in_file(self._typed[s.name]))
                for at, s in specs.items()
                if s.name in self._typed
            }
        except InputError as error:
            self.outcome.setText(error_in_window(error))
            document.light(None)
            return
        self._row = with_values(tree, own, typed)
        path, gaps = path_of(tree, self._row), every_gap(model.maker, tree)
        if (stop := int(stopped_at(gaps, tree, self._row)[0])) >= 0:
            path = path[: path.index(gaps[stop].node) + 1]
            self.outcome.setText(f"No prediction. {gaps[stop].words(tree)}.")
        else:
            self.explain.setEnabled(True)
            before = path_of(tree, own)[-1] if self._source else path[-1]
            self.outcome.setText(outcome_words(model, path[-1], before, typed))
        asked = source_columns(tree, [tree.shape.column[node] for node in path if not tree.is_leaf[node]])
        for position in asked:
            if position not in self._names:
                self._add_field(tree, position)
        for position, name in self._names.items():
            set_role(name, "strong" if position in asked else "muted")
        document.open_path(path)
        self._lit = np.array(path)
        document.light(self._lit)


def _editor(spec: ColumnSpec) -> tuple[QWidget, QLineEdit]:
    if not 0 < len(spec.labels) <= _MOST_CHOICES:
        plain = QLineEdit()
        plain.setMinimumWidth(60)
        return plain, plain
    choices = QComboBox(editable=True, minimumContentsLength=5, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    choices.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choices.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    choices.addItems(["", *map(spec.shown, as_listed(spec, spec.labels))])
    choices.setToolTip(plain_tip("Choose a value, or type one that the tree has never seen."))
    field = choices.lineEdit()
    assert field is not None
    field.textChanged.connect(lambda text: _follow(choices, text))
    return choices, field


def _follow(choices: QComboBox, text: str) -> None:
    """So that the arrow keys step on from the value that is shown."""
    if (index := choices.findText(text)) >= 0:
        choices.setCurrentIndex(index)
