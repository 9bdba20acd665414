"""Asks for a table or a query in a database, and stays open until the work on it has succeeded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from engine.data.limits import MOST_ROWS
from engine.data.location import Database, may_be_kept
from engine.errors import InputError, error_in_window
from engine.progress import Progress
from gui.dialogs.base import Dialog, accept_or_cancel
from gui.document.document import Document
from gui.widgets import preferences
from gui.widgets.controls import button, label, plain_tip, show_or_hide
from gui.widgets.messages import show_error

_JOB, _REMEMBERED = "database", "database"
_USUAL_SAMPLE = 100_000
_EXAMPLES = (
    "postgresql://user@host:5432/name\nmysql+pymysql://user@host/name\n"
    "mssql+pyodbc://user@dsn\nduckdb:///path/to/file.duckdb"
)


class _Last:
    """What was last asked for. It is forgotten when the window closes."""

    def __init__(self, _: Document) -> None:
        self.database = Database(str(preferences.store().value(_REMEMBERED, "")))


def _tables(database: Database, progress: Progress) -> list[str]:
    from engine.data.readers.connection import list_tables

    return list_tables(database, progress)


class DatabaseDialog(Dialog):
    """Nothing connects until a button is pressed."""

    def __init__(
        self,
        document: Document,
        parent: QWidget,
        title: str,
        verb: str,
        work: Callable[[Database, Progress], Any],
        use: Callable[[Database, Any], None],
        fetches: bool = False,
    ) -> None:
        """`use` gets what `work` returns. Work that `fetches` rows is offered a sample."""
        super().__init__(title, parent)
        self._jobs, self._work, self._use = document.jobs, work, use
        self._last = document.service(_Last)
        last = self._last.database
        self.url = QLineEdit(last.url, placeholderText=_EXAMPLES.partition("\n")[0])
        self.url.setToolTip(plain_tip(_EXAMPLES))
        self.password = QLineEdit(last.password, placeholderText="If it needs one. It is never saved.")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.table = QComboBox(editable=True)
        self.table.setAccessibleName("Table")
        self.table.setEditText(last.table or "")
        self.list = button("List tables", self._list_tables)
        self.query = QPlainTextEdit(last.query or "", placeholderText="SELECT … FROM … WHERE …")
        self.query.setTabChangesFocus(True)
        self.query.setMinimumHeight(70)
        self.sampled = QCheckBox("A random sample of")
        self.sampled.setChecked(fetches and last.sample is not None)
        self.size_of_sample = QSpinBox(minimum=1, maximum=MOST_ROWS, singleStep=10_000, suffix=" rows")
        self.size_of_sample.setGroupSeparatorShown(True)
        self.size_of_sample.setAccessibleName("Rows in the sample")
        self.size_of_sample.setValue(last.sample or _USUAL_SAMPLE)
        self.problem, self.doing = label(role="warning", wrap=True), label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self._fields = QWidget()
        buttons, self.confirm = accept_or_cancel(self, verb)
        self._lay_out(buttons, fetches)
        for signal in (self.url.textChanged, self.table.editTextChanged, self.query.textChanged):
            signal.connect(self._show_state)
        self.url.textEdited.connect(self._forget_password)
        self.sampled.toggled.connect(self._show_state)
        self._jobs.changed.connect(self._show_state)
        self._show_state()

    def _lay_out(self, buttons: QWidget, fetches: bool) -> None:
        tables, sample, foot = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        tables.addWidget(self.table, 1)
        tables.addWidget(self.list)
        sample.addWidget(self.sampled)
        sample.addWidget(self.size_of_sample)
        sample.addStretch()
        form = QFormLayout(self._fields)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&URL", self.url)
        form.addRow("&Password", self.password)
        form.addRow("Table", tables)
        form.addRow("Or a &query", self.query)
        form.addRow("", sample)
        form.setRowVisible(sample, fetches)
        about = (
            "Treewright only reads. For a very large table, grow on a sample: Segments and Monitor can "
            "then count all its rows in the database."
            if fetches
            else "The database counts all the rows by the tree's own SQL. Only totals come back."
        )
        foot.addWidget(self.bar, 1)
        foot.addWidget(self.doing, 1)
        foot.addWidget(buttons)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(16, 14, 16, 14)
        whole.addWidget(self._fields, 1)
        whole.addWidget(label(about, "small", wrap=True))
        whole.addWidget(self.problem)
        whole.addLayout(foot)
        self.problem.hide()
        self.resize(600, 340)

    @property
    def database(self) -> Database:
        query = self.query.toPlainText().strip() or None
        table = None if query else self.table.currentText().strip() or None
        sample = self.size_of_sample.value() if self.sampled.isChecked() else None
        return Database(self.url.text().strip(), table, query, sample, password=self.password.text())

    def _forget_password(self) -> None:
        """One that was filled in for the last server must not go to another."""
        if not self.password.isModified():
            self.password.clear()

    def _show_state(self) -> None:
        job, database = next((job for job in self._jobs.running if job.key == _JOB), None), self.database
        self._fields.setEnabled(job is None)
        self.table.setEnabled(not database.query)
        self.list.setEnabled(bool(database.url) and not database.query)
        self.size_of_sample.setEnabled(self.sampled.isChecked())
        self.confirm.setEnabled(job is None and bool(database.url and (database.table or database.query)))
        self.bar.setVisible(job is not None)
        self.doing.setText(job.text if job else "")
        if job is not None:
            # A database does not say how far it is with a statement.
            self.bar.setMaximum(100 if job.share else 0)
            self.bar.setValue(round(100 * job.share))

    def _start(self, work: Callable[[Database, Progress], Any], done: Callable[[Any], None]) -> None:
        show_or_hide(self.problem, "")
        self._jobs.run(_JOB, "", partial(work, self.database), done, failed=self._fail)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            show_or_hide(self.problem, error_in_window(error))
        else:
            show_error(self, error)

    def _list_tables(self) -> None:
        def offer(tables: list[str]) -> None:
            typed = self.table.currentText()
            self.table.clear()
            self.table.addItems(tables)
            self.table.setEditText(typed or "".join(tables[:1]))
            self.table.setFocus()
            self.table.showPopup()
            show_or_hide(
                self.problem, "" if tables else "Its default schema has no table. Type schema.table."
            )

        self._start(_tables, offer)

    def accept(self) -> None:
        if self.confirm.isEnabled():
            self._start(self._work, partial(self._finish, self.database))

    def _finish(self, database: Database, result: object) -> None:
        self._last.database = database
        if may_be_kept(database.url):
            preferences.store().setValue(_REMEMBERED, database.url)
        super().accept()
        self._use(database, result)

    def reject(self) -> None:
        """The first Cancel stops the work, and keeps what was typed."""
        if self._jobs.is_running(_JOB):
            self._jobs.drop(_JOB)
        else:
            super().reject()
