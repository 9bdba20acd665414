"""Opening a table in the window: read in the background, and ask only when something is in doubt."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from engine.data.location import Location
from engine.data.options import ChoiceNeeded, ReadOptions
from engine.data.profile import suggest_target
from engine.data.readers.registry import SUFFIXES
from engine.data.reading import read_table
from engine.data.table import Table
from engine.errors import InputError
from engine.progress import Progress
from engine.project.operations.settings import new_project, set_table
from engine.project.project import Project
from gui.dialogs.reading.database import DatabaseDialog
from gui.dialogs.reading.import_preview import ImportPreview
from gui.document.document import Document
from gui.widgets.messages import show_error

TABLE_FILTERS = f"All files (*);;Tables ({' '.join(f'*.{suffix}' for suffix in SUFFIXES)})"


def _preview(
    document: Document,
    origin: Location | str | None,
    start: Table | ChoiceNeeded,
    parent: QWidget,
    use: Callable[[Table], None],
    verb: str,
) -> None:

    dialog = ImportPreview(document.jobs, origin, start, verb, parent)
    dialog.chosen.connect(use)
    dialog.open()


def _read(origin: Location | str, progress: Progress) -> Table | ChoiceNeeded:
    try:
        table = read_table(origin, ReadOptions(), progress)
    except ChoiceNeeded as question:
        return question
    # What it learns about the columns is kept, so asking again in the window costs nothing.
    suggest_target(table)
    return table


def _use(
    document: Document,
    parent: QWidget,
    enter: Callable[[Project], None],
    origin: Location | str,
    read: Table | ChoiceNeeded,
) -> None:
    if isinstance(read, ChoiceNeeded) or read.source.doubts:
        _preview(document, origin, read, parent, lambda table: enter(new_project(table)), "Open")
    else:
        enter(new_project(read))


def _open(
    document: Document, origin: Path | str, label: str, parent: QWidget, enter: Callable[[Project], None]
) -> None:
    use = partial(_use, document, parent, enter, origin)
    document.jobs.run(
        "open", label, partial(_read, origin), use, failed=lambda error: show_error(parent, error, label)
    )


def open_database(document: Document, parent: QWidget, enter: Callable[[Project], None]) -> None:
    use = partial(_use, document, parent, enter)
    DatabaseDialog(document, parent, "Open from a database", "Open", _read, use, fetches=True).open()


def open_table(document: Document, path: Path, parent: QWidget, enter: Callable[[Project], None]) -> None:
    _open(document, path, f"Opening {path.name}", parent, enter)


def paste_table(document: Document, parent: QWidget, enter: Callable[[Project], None]) -> None:
    text = QGuiApplication.clipboard().text()
    if text.strip():
        _open(document, text, "Pasting cells", parent, enter)
    else:
        show_error(parent, InputError("The clipboard holds no cells. Copy some from a spreadsheet first."))


def review_import(document: Document, parent: QWidget) -> None:
    table = document.table
    if table is not None:
        _preview(
            document,
            table.source.origin,
            table,
            parent,
            lambda new: document.perform(set_table("Read the table again", new)),
            "Apply",
        )
