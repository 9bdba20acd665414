"""The Monitor tab: what has changed in a later file, or in some of the rows. It leaves the tree alone."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from engine.analysis import drift_report as report
from engine.analysis.drift import Drift, monitor, monitor_part, period_column, read_later_file
from engine.analysis.movement import RULE
from engine.arrays import Ints
from engine.data.location import Database, file_of
from engine.data.schema import Schema
from engine.data.table import Table
from engine.data.text import counted
from engine.data.writing import TABLE_FILES
from engine.errors import InputError, error_in_window
from engine.export.privacy import with_named_labels
from engine.files import refuse_to_replace
from engine.learning.model import Model
from engine.learning.problem import Seal
from engine.notes import Note, window_text
from engine.progress import Progress
from gui.dialogs.exporting import may_share_tree, protect_inputs, suggested_name
from gui.dialogs.movement_table import MovementTable
from gui.dialogs.reading.database import DatabaseDialog
from gui.dialogs.reading.other_file import read_other_file
from gui.dialogs.row_filter import RowFilter
from gui.document.document import Document
from gui.panels.base import Panel
from gui.widgets import theme
from gui.widgets.controls import (
    CELL_MARGINS,
    ElidedLabel,
    TableView,
    button,
    empty_state,
    label,
    menu_button,
    plain_tip,
)
from gui.widgets.messages import ask_open_path, ask_save_path, inform
from gui.widgets.text_table import Cell, Heading, TextTable

_JOB, _READING = "monitor", "monitor file"
# A longer name takes several lines.
_WIDEST_COLUMNS = 200
_INVITATION = (
    "See what has changed in a later file or table, with or without outcomes, "
    "or in some of these rows, such as one month. The tree stays as it is."
)


@dataclass(frozen=True, eq=False)
class _File:
    path: Path
    table: Table
    # The model that it was read for.
    model: Model


# Conditions choose a part of the tree's own table.
_Later = _File | Database | tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Result:
    file: _Later
    model: Model
    drift: Drift


def _monitor(model: Model, seal: Seal | None, filtered: bool, file: _Later, progress: Progress) -> _Result:
    if isinstance(file, tuple):
        return _Result(file, model, monitor_part(model, file, filtered, progress, seal))
    if isinstance(file, Database):
        from engine.export.counting.counter import monitor_database

        return _Result(file, model, monitor_database(model, file, filtered, progress))
    asks_more = not Schema.of(file.model).covers(Schema.of(model))
    if asks_more or (model.columns, model.settings) != (file.model.columns, file.model.settings):
        table = read_later_file(model, file.path, file.table.options, progress.part(0, 0.4))
        file = replace(file, table=table, model=model)
    return _Result(file, model, monitor(model, file.table, filtered, progress.part(0.4, 1)))


class MonitorPanel(Panel):
    """Compares the chosen file with the open tree's rows, again after each edit, and lights what moved."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self._file: _Later | None = None
        self._result: _Result | None = None
        self._lit: Ints | None = None
        self._is_waiting = False
        # A database is asked only at the user's word, and not after each edit.
        self._may_connect = False
        sources = QMenu(self)
        sources.addAction("A later file…", self._choose_file)
        sources.addAction("A table in a database…", self._choose_table)
        self._own_rows = sources.addAction("Some of these rows, against the rest…", self._choose_part)
        self.choose = menu_button("Choose rows", sources, _INVITATION)
        self.summary = ElidedLabel(role="strong")
        self.filtered = QCheckBox("Training filter")
        self.filtered.setChecked(True)
        self.filtered.toggled.connect(self._ask_again)
        self.again = button("Try again", self._ask_again, "link")
        self.save = button("Save…", self._save, tip="Write every node's figures, the moved ones first.")
        self.message = empty_state()
        self.nodes = MovementTable(document)
        self.columns = TableView("Population stability index of each column")
        self._indices = TextTable(self)
        self.columns.setModel(self._indices)
        self.columns.wrap(0)
        self.columns.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.caption = label(role="small", wrap=True)
        self._lay_out()
        document.opened.connect(self._forget)
        document.model_changed.connect(self._start_again)
        document.jobs.changed.connect(self._notice_cancel)

    def _lay_out(self) -> None:
        bar = QHBoxLayout()
        bar.setSpacing(10)
        bar.addWidget(self.choose)
        bar.addWidget(self.summary, 1)
        for control in (self.again, self.filtered, self.save):
            bar.addWidget(control)
        tables = QHBoxLayout()
        tables.setSpacing(10)
        tables.addWidget(self.nodes, 1)
        tables.addWidget(self.columns)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 4, 12, 4)
        layout.setSpacing(4)
        layout.addLayout(bar)
        layout.addWidget(self.message, 1)
        layout.addLayout(tables, 1)
        layout.addWidget(self.caption)

    @property
    def drift(self) -> Drift | None:
        return self._result.drift if self._result and self._result.model is self.document.model else None

    def refresh(self) -> None:
        model, jobs = self.document.model, self.document.jobs
        self.choose.setVisible(model is not None)
        self._own_rows.setEnabled(model is not None and model.has_rows)
        self.again.setText("Count again" if isinstance(self._file, Database) else "Try again")
        where = model.settings.where if model and self._file else ()
        self.filtered.setVisible(bool(where))
        self.filtered.setToolTip(
            plain_tip(f"Count only the rows with {' and '.join(where)}, as in training.")
        )
        if model is None or self._file is None:
            self._say(_INVITATION if model else "Grow a tree to monitor it on a later file.")
        elif self.drift is not None:
            self._show(model, self.drift)
        elif jobs.is_running(_JOB):
            return
        elif isinstance(self._file, Database) and not self._may_connect:
            self._say(f"{self._file.name} has not been counted by the tree as it is now.", can_retry=True)
        else:
            self._may_connect = False
            self._say("Comparing…")
            work = partial(
                _monitor, model, self.document.seal_for(model), self.filtered.isChecked(), self._file
            )
            jobs.run(_JOB, "Monitoring", work, self._finish, failed=self._fail)
            self._is_waiting = jobs.is_running(_JOB)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self._light()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.document.put_out(self._lit)

    def _light(self) -> None:
        self.document.put_out(self._lit)
        self._lit = self.drift.movement.flagged if self.drift and self.drift.movement.moved else None
        if self._lit is not None:
            self.document.light(self._lit)

    def _say(self, text: str, can_retry: bool = False) -> None:
        self.message.setText(text)
        self.message.show()
        self.summary.setText("")
        self.again.setVisible(can_retry)
        self.nodes.clear()
        for part in (self.nodes, self.columns, self.caption, self.save):
            part.hide()

    def _show(self, model: Model, drift: Drift) -> None:
        moved, index = drift.movement, f"{drift.psi:.3f} ({report.psi_words(drift.psi)})"
        self.summary.setText(
            f"{report.moved_words(moved)} · PSI of the leaves {index}",
            f"{RULE}\n\n{report.ABOUT_PSI}",
        )
        said = report.basis_words(model, moved), window_text(drift.notes)
        self.caption.setText(" ".join(filter(None, [f"{drift.file}: {counted(drift.rows, 'row')}.", *said])))
        self.nodes.show_movement(model, moved)
        indices = report.shown_indices(model, drift)
        headings = Heading("Column"), Heading("PSI", report.ABOUT_PSI, True)
        self._indices.show_rows(headings, len(indices), lambda row: _index_cells(*indices[row]))
        self.columns.resizeColumnsToContents()
        frame = self.columns.verticalScrollBar().sizeHint().width() + 2 * self.columns.frameWidth()
        spare = _WIDEST_COLUMNS - frame - self.columns.columnWidth(1)
        longest = max((name for name, _ in indices), key=len, default="")
        wanted = max(map(self.fontMetrics().horizontalAdvance, ("Column", longest))) + 2 * CELL_MARGINS
        self.columns.setColumnWidth(0, min(wanted, spare))
        self.columns.setFixedWidth(self.columns.horizontalHeader().length() + frame)
        self.columns.setVisible(bool(indices))
        self.message.hide()
        self.again.hide()
        for part in (self.nodes, self.caption, self.save):
            part.show()
        self._light()

    def _choose_file(self) -> None:
        model = self.document.model
        if model and (path := ask_open_path(self, "Monitor on a later file")):
            read, use = partial(read_later_file, model, path), partial(self._use_file, model, path)
            read_other_file(
                self.document.jobs, _READING, self, path, "Monitor", read, lambda table: table, use
            )

    def _choose_table(self) -> None:
        def use(_: Database, result: _Result) -> None:
            self._start_again()
            self._finish(result)

        if (model := self.document.model) is not None:
            work = partial(_monitor, model, None, self.filtered.isChecked())
            DatabaseDialog(self.document, self, "Monitor in a database", "Count", work, use).open()

    def _choose_part(self) -> None:
        def use(where: tuple[str, ...]) -> None:
            self._file = where or None
            self._start_again()

        if (model := self.document.model) is not None:
            heading = "Compare the rows that meet every condition with the rest"
            where = self._file if isinstance(self._file, tuple) else ()
            table, name = model.data.table, period_column(model)
            RowFilter(self.document, self, "Monitor some rows", heading, table, where, use, name).open()

    def _ask_again(self) -> None:
        self._may_connect = isinstance(self._file, Database)
        self._start_again()

    def _use_file(self, model: Model, path: Path, table: Table) -> None:
        self._file = _File(path, table, model)
        self._start_again()

    def _start_again(self) -> None:
        self._result, self._is_waiting = None, False
        self.document.jobs.drop(_JOB)
        self._light()
        self.invalidate()

    def _finish(self, result: _Result) -> None:
        self._file, self._result, self._is_waiting = result.file, result, False
        self.invalidate()

    def _fail(self, error: Exception) -> None:
        self._is_waiting = False
        self._say(error_in_window(error), can_retry=True)
        if not isinstance(error, InputError):
            raise error

    def _notice_cancel(self) -> None:
        if self._is_waiting and not self.document.jobs.is_running(_JOB):
            self._is_waiting = False
            self._say("Stopped.", can_retry=True)

    def _forget(self) -> None:
        self.document.jobs.drop(_READING)
        self._file = None
        self.filtered.setChecked(True)
        self._start_again()

    def _save(self) -> None:
        result = self._result
        if result is None or not may_share_tree(self, self.document):
            return
        name = f"{suggested_name(self.document, 'monitor')}.csv"
        if (path := ask_save_path(self, "Save the nodes", name, TABLE_FILES)) is None:
            return
        protect_inputs(self.document, path)
        if not isinstance(file := result.file, tuple):
            refuse_to_replace(path, file_of(file) if isinstance(file, Database) else file.path)

        def done(notes: list[Note]) -> None:
            self.document.message.emit(
                f"Saved {counted(len(result.drift.movement.nodes), 'node')} to {path}."
            )
            if notes:
                inform(self, "Save the nodes", window_text(notes))

        work = partial(report.write_drift, with_named_labels(result.model), result.drift, path)
        self.document.jobs.run(f"save {path}", "Saving nodes", work, done)


def _index_cells(name: str, psi: float) -> list[Cell]:
    words = report.psi_words(psi)
    colour = None if words == report.STABLE else QColor(theme.current().warning)
    return [Cell(name), Cell(f"{psi:.3f}", words.capitalize(), colour, strong=colour is not None)]
