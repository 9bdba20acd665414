"""The data view: the whole table, or the selected node's rows with what the tree predicts for them."""

from __future__ import annotations

from functools import partial
from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.row_list import FAR_OFF, RowList, may_predict, node_rows, whole_table
from engine.data.table import Kind
from engine.data.text import counted, rounded_number, shown_value
from engine.data.writing import TABLE_FILES, clipboard_text, write_table
from engine.errors import InputError
from engine.learning.problem import Role
from engine.notes import Note, window_text
from engine.progress import Progress
from engine.project.operations.importing import awaits_table
from engine.project.project import Project
from gui.dialogs.exporting import protect_inputs, suggested_name
from gui.document.document import Document
from gui.panels.base import Panel
from gui.panels.rows.what_if import WhatIfRowPanel
from gui.widgets import theme
from gui.widgets.controls import ElidedLabel, button, empty_state, plain_tip
from gui.widgets.data_table import DataTable
from gui.widgets.messages import ask_save_path, inform
from gui.widgets.text_table import Cell, Heading, TextTable

_TIPS = {
    "row": "The row's place in the table, from 1.",
    "role": "Training rows shaped the tree; holdout rows only score it. Left out: no target, or no weight.",
    "leaf": "The id of the leaf that the row reaches.",
    "segment": "The name of the row's leaf, or of the nearest named node above it.",
    "wrong": "The predicted class is not the row's own.",
    "far off": (
        f"The predicted number is off by more than {FAR_OFF:g} times "
        "the tree's root mean squared error on its training rows."
    ),
    "error": "The prediction less the actual value.",
    "prediction": "What the row's leaf predicts.",
}
# Rows of the first screen, and columns of the first few, decide the widths.
_MEASURED_ROWS, _MEASURED_COLUMNS = 20, 100
_LONGEST_TEXT = 500


def show_list(table: TextTable, rows: RowList) -> None:
    headings = [
        Heading(
            column.name if at < rows.added else column.spec.heading,
            _TIPS[column.name.rstrip("_")] if at < rows.added else f"{column.name} ({column.kind})",
            column.kind is Kind.NUMBER,
        )
        for at, column in enumerate(rows.columns)
    ]
    table.show_cells(headings, len(rows.rows), partial(_cell, rows))


def widths(rows: RowList, metrics: QFontMetrics) -> list[int]:
    places = range(len(rows.rows))
    sample = [*places[:_MEASURED_ROWS], *places[-1:]]
    found = []
    for at, column in enumerate(rows.columns[:_MEASURED_COLUMNS]):
        texts = [_cell(rows, place, at).text for place in sample] + [
            label[:40] for label in column.spec.shown_labels[:20]
        ]
        texts.append("blank" if at >= rows.added else "")
        widest = max(metrics.horizontalAdvance(text) + 16 for text in texts)
        found.append(min(max(widest, metrics.horizontalAdvance(column.spec.heading) + 20), 220))
    return found


def _cell(rows: RowList, place: int, at: int) -> Cell:
    row, column, colours = int(rows.rows[place]), rows.columns[at], theme.current()
    value = float(column.values[row])
    added = column.name.rstrip("_") if at < rows.added else ""
    is_wrong = rows.mispredicted is not None and bool(rows.mispredicted[row])
    tint = None
    if is_wrong:
        tint = QColor(colours.warning)
        tint.setAlpha(30)
    if value != value:
        return Cell("" if added else "blank", colour=QColor(colours.faint), background=tint)
    text = shown_value(column.spec, value)[:_LONGEST_TEXT]
    if added in ("wrong", "far off"):
        return Cell("✕" if is_wrong else "", colour=QColor(colours.warning), background=tint, strong=True)
    if added in ("prediction", "error") and column.kind is Kind.NUMBER:
        return Cell(rounded_number(value), text, background=tint)
    is_aside = added in ("row", "role", "leaf")
    return Cell(text, colour=QColor(colours.muted) if is_aside else None, background=tint)


_WHOLE_TABLE, _NAMED = "Whole table", "Named nodes"
# The roles that each choice lists.
_SCOPES: dict[str, tuple[Role, ...]] = {
    "Node's rows": (Role.TRAIN, Role.HOLDOUT),
    "Training": (Role.TRAIN,),
    "Holdout": (Role.HOLDOUT,),
    "Left out": (Role.UNUSABLE, Role.FILTERED),
    _NAMED: (Role.TRAIN, Role.HOLDOUT),
    _WHOLE_TABLE: (),
}
_NO_UPDATE = QItemSelectionModel.SelectionFlag.NoUpdate
_SORT_KEYS: dict[int, Qt.SortOrder] = {
    Qt.Key.Key_Up: Qt.SortOrder.AscendingOrder,
    Qt.Key.Key_Down: Qt.SortOrder.DescendingOrder,
}
# No spreadsheet takes more than this from the clipboard in good time.
_MOST_COPIED = 5_000_000


def _spans(selection: QItemSelection) -> list[tuple[int, int]]:
    """The first and last row of each."""
    return [(span.top(), span.bottom()) for span in map(selection.at, range(selection.count()))]


def _why_no_rows(project: Project | None) -> str:
    if project is not None and awaits_table(project):
        return "An imported tree has no rows until you open its table."
    return "This project was saved without its rows."


class _RowsView(DataTable):
    copy_requested = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_requested.emit()
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.key() in _SORT_KEYS:
            self.horizontalHeader().setSortIndicator(self.currentIndex().column(), _SORT_KEYS[event.key()])
        else:
            super().keyPressEvent(event)


class RowsPanel(Panel):
    """The Rows tab: a list of rows to sort, copy or save, beside the path of the chosen one."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self.rows: RowList | None = None
        # The column's name, and whether it falls.
        self._sorting: tuple[str, bool] | None = None
        self._table = TextTable(self)
        self.view = _RowsView("Rows")
        self.view.setModel(self._table)
        self.view.copy_requested.connect(self._copy)
        self.view.selectionModel().selectionChanged.connect(self._try_chosen)
        header = self.view.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        # A click on a heading sorts. By default it would also select a million cells.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        self.scope = QComboBox()
        self.scope.setAccessibleName("Rows to show")
        self.scope.addItems(list(_SCOPES))
        self.scope.currentIndexChanged.connect(self.invalidate)
        self.only_mistakes = QCheckBox("Mispredicted")
        self.only_mistakes.setToolTip(plain_tip("List only the rows that the tree gets wrong."))
        self.only_mistakes.toggled.connect(self.invalidate)
        self.summary = ElidedLabel(role="muted")
        self.try_row = button("Try a row", self.type_a_row, tip="Type a row's values, and see where it goes.")
        self.copy = button("Copy", self._copy, tip="Copy the selected rows, or all if none is selected.")
        self.save = button("Save…", self._save, tip="Save the listed rows as CSV, Excel or Parquet.")
        self._empty = empty_state()
        self.what_if = WhatIfRowPanel(document, self)
        self.what_if.setFixedWidth(250)
        self.what_if.hide()
        self.what_if.dismissed.connect(self._stop_trying)
        self._lay_out()
        document.opened.connect(self._start_afresh)
        self.refresh_on(document.table_changed, document.model_changed, document.selection_changed)

    def _lay_out(self) -> None:
        bar = QHBoxLayout()
        for widget in (self.scope, self.only_mistakes, self.summary, self.try_row, self.copy, self.save):
            bar.addWidget(widget, 1 if widget is self.summary else 0)
        left = QVBoxLayout()
        left.addLayout(bar)
        left.addWidget(self.view, 1)
        left.addWidget(self._empty, 1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 4)
        layout.setSpacing(12)
        left.setSpacing(6)
        layout.addLayout(left, 1)
        layout.addWidget(self.what_if)

    def show_node(self) -> None:
        if self.scope.currentText() in (_WHOLE_TABLE, _NAMED):
            self.scope.setCurrentIndex(0)
        self.view.setFocus()

    def type_a_row(self) -> None:
        self.view.clearSelection()
        self.what_if.start_from(None)
        self._show_what_if(True)
        self.what_if.focus_first()

    def refresh(self) -> None:
        model, table = self.document.model, self.document.table
        has_rows = model is not None and model.has_rows
        table = table or (model.data.table if model and has_rows else None)
        of_node = has_rows and self.scope.currentText() != _WHOLE_TABLE
        self.scope.setVisible(has_rows)
        self.only_mistakes.setVisible(of_node)
        if model is None:
            self.what_if.hide()
        self._show_what_if(not self.what_if.isHidden())
        if not of_node and table is None:
            self.document.jobs.drop("rows")
            self._show(None)
            return
        roles = _SCOPES[self.scope.currentText()]
        node = None if self.scope.currentText() == _NAMED else self.document.selected or 0
        only_mistakes, sorting = self.only_mistakes.isChecked(), self._sorting
        seal = self.document.seal_for(model)

        def work(_: Progress) -> RowList:
            if model is not None and of_node:
                rows = node_rows(model, node, roles, only_mistakes, seal)
            else:
                assert table is not None
                rows = whole_table(table)
            return rows.sorted_by(*sorting) if sorting else rows

        self.document.jobs.run("rows", "", work, self._show)

    def _show(self, rows: RowList | None) -> None:
        before, self.rows = self.rows, rows
        has_any = rows is not None and len(rows.rows) > 0
        self.view.setVisible(has_any)
        self._empty.setVisible(not has_any)
        self.copy.setEnabled(has_any)
        self.save.setEnabled(has_any)
        self.summary.setText(rows.words if rows else "")
        self.only_mistakes.setText(f"{rows.mistakes:,} mispredicted" if rows else "Mispredicted")
        is_named = self.scope.currentText() == _NAMED
        hint = " Name nodes with F2, and their rows are listed here." if is_named else ""
        self._empty.setText(f"No such rows.{hint}" if rows else _why_no_rows(self.document.project))
        if rows is None:
            self._table.clear()
            return

        header, across = self.view.horizontalHeader(), self.view.horizontalScrollBar().value()
        is_alike = before is not None and before.names == rows.names
        sizes = [header.sectionSize(at) for at in range(header.count())] if is_alike else []
        column = self.view.currentIndex().column() if is_alike else 0
        # The same rows again, as in another theme or after an edit: the reader keeps their place.
        stays = before is not None and before.table is rows.table and np.array_equal(before.rows, rows.rows)
        chosen, last = self.view.selectionModel(), len(rows.names) - 1
        spans = _spans(chosen.selection()) if stays else []
        row, down = (
            (self.view.currentIndex().row(), self.view.verticalScrollBar().value()) if stays else (0, 0)
        )
        show_list(self._table, rows)
        chosen.setCurrentIndex(self._table.index(row, column), _NO_UPDATE)
        # Silently, or the values that were typed into the chosen row would be reset.
        with QSignalBlocker(chosen):
            for top, bottom in spans:
                cells = QItemSelection(self._table.index(top, 0), self._table.index(bottom, last))
                chosen.select(cells, QItemSelectionModel.SelectionFlag.Select)
        for at, size in enumerate(zip_longest(sizes, widths(rows, self.view.fontMetrics()), fillvalue=0)):
            header.resizeSection(at, max(size))
        name, falls = self._sorting or ("", False)
        header.blockSignals(True)
        order = Qt.SortOrder.DescendingOrder if falls else Qt.SortOrder.AscendingOrder
        header.setSortIndicator(rows.names.index(name) if name in rows.names else -1, order)
        header.blockSignals(False)
        self.view.verticalScrollBar().setValue(down)
        self.view.horizontalScrollBar().setValue(across if is_alike else 0)

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        if self.rows is not None:
            self._sorting = (
                (self.rows.names[column], order is Qt.SortOrder.DescendingOrder) if column >= 0 else None
            )
            self.invalidate()

    def _start_afresh(self) -> None:
        self._sorting = None
        self.what_if.hide()
        self._show(None)
        self._empty.setText("")

    def _show_what_if(self, shown: bool) -> None:
        self.what_if.setVisible(shown)
        self.try_row.setVisible(self.document.model is not None and not shown)

    def _stop_trying(self) -> None:
        self.view.clearSelection()
        self._show_what_if(False)
        self.view.setFocus()

    def _try_chosen(self) -> None:
        model, spans = self.document.model, self.view.selectionModel().selection()
        if model is None or self.rows is None or spans.count() != 1 or spans.at(0).height() != 1:
            return
        source = self.rows.table, int(self.rows.rows[spans.at(0).top()])
        if may_predict(model, *source, self.document.seal_for(model)):
            self.what_if.start_from(source)
            self._show_what_if(True)
        else:
            self._show_what_if(False)
            self.document.message.emit(
                "That row's path is not shown: it is sealed, or not among this tree's rows."
            )

    def _copy(self) -> None:
        rows, selection = self.rows, self.view.selectionModel().selection()
        if rows is None:
            return
        spans = [np.arange(top, bottom + 1) for top, bottom in _spans(selection)]
        places = np.unique(np.concatenate(spans)) if spans else np.arange(len(rows.rows))
        if len(places) * len(rows.columns) > _MOST_COPIED:
            raise InputError(
                f"At most {_MOST_COPIED:,} cells can be copied. Select fewer rows, or save them."
            )

        def done(copied: tuple[str, list[Note]]) -> None:
            QApplication.clipboard().setText(copied[0])
            self.document.message.emit(
                f"Copied {counted(len(places), 'row')}. {window_text(copied[1])}".rstrip()
            )

        self.document.jobs.run(
            "copy rows", "Copying rows", lambda _: clipboard_text(rows.cells(places)), done
        )

    def _save(self) -> None:
        rows = self.rows
        assert rows is not None
        path = ask_save_path(
            self, "Save the rows", f"{suggested_name(self.document, rows.title)}.csv", TABLE_FILES
        )
        if path is None:
            return
        protect_inputs(self.document, path)

        def done(notes: list[Note]) -> None:
            self.document.message.emit(f"Saved {counted(len(rows.rows), 'row')} to {path}.")
            if notes:
                inform(self, "Save the rows", window_text(notes))

        self.document.jobs.run(
            f"save {path}", "Saving rows", lambda progress: write_table(rows.cells(), path, progress), done
        )
