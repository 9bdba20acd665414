"""Reading a second table with a tree's columns: in the background, asking only when something is in doubt."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from engine.data.location import Database, Location
from engine.data.options import ChoiceNeeded, ReadOptions
from engine.data.table import Table
from engine.progress import Progress
from gui.dialogs.reading.database import DatabaseDialog
from gui.dialogs.reading.import_preview import ImportPreview
from gui.document.document import Document
from gui.document.jobs import Jobs
from gui.widgets.messages import ask_open_path

Result = TypeVar("Result")


def ask_for_rows(
    document: Document, parent: QWidget, title: str, in_database: bool, use: Callable[[Location], None]
) -> None:
    """`use` gets a file, or a table or query that its database has been found to know."""
    if in_database:
        dialog = DatabaseDialog(document, parent, title, "Read", _check, lambda found, _: use(found), True)
        # The sample that was drawn to grow on is seldom meant here.
        dialog.sampled.setChecked(False)
        dialog.open()
    elif path := ask_open_path(parent, title):
        use(path)


def _check(database: Database, progress: Progress) -> None:
    from engine.export.counting.counter import database_columns

    database_columns(database, progress)


def read_other_file(
    jobs: Jobs,
    key: str,
    parent: QWidget,
    path: Location,
    verb: str,
    work: Callable[[ReadOptions, Progress], Result],
    table_of: Callable[[Result], Table],
    done: Callable[[Result], None],
) -> None:
    """`work` reads the file and may run several times, so it must change nothing.

    `done` gets its result once nothing is in doubt, or the user has pressed `verb` in the import preview.
    """
    label = f"Reading {path.name}"

    def ask(start: Table | ChoiceNeeded, first: Result | None = None) -> None:

        def go_on(table: Table) -> None:
            if first is not None and table is start:
                done(first)
            else:
                jobs.run(key, label, partial(work, table.options), done)

        dialog = ImportPreview(
            jobs, path, start, verb, parent, lambda options, progress: table_of(work(options, progress))
        )
        dialog.chosen.connect(go_on)
        dialog.open()

    def check(result: Result) -> None:
        if table_of(result).source.doubts:
            ask(table_of(result), result)
        else:
            done(result)

    def failed(error: Exception) -> None:
        if isinstance(error, ChoiceNeeded):
            ask(error)
        else:
            jobs.failed.emit(label, error)

    jobs.run(key, label, partial(work, ReadOptions()), check, failed=failed)
