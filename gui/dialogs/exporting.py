"""Asking where to write an export or a scored file, and doing it in the background."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from engine.analysis.prediction import write_scored
from engine.analysis.rules import ALL_RULES, RuleFilter
from engine.analysis.top import Top
from engine.data.location import Location, file_of
from engine.data.schema import Schema
from engine.data.table import Table
from engine.data.writing import TABLE_FILES
from engine.errors import InputError
from engine.export.code.filters import rule_as
from engine.export.code.sql.dialects import DEFAULT_DIALECT, DEFAULT_TABLE, DIALECTS
from engine.export.formats import FORMATS, Group, formats_in
from engine.export.options import USUAL, ExportOptions
from engine.export.pictures import SMALLEST_TEXT
from engine.export.privacy import identifier_words, identifiers_in, single_rows_in_export, with_named_labels
from engine.export.writing import NOT_THE_FOREST, write_export
from engine.files import has_name, refuse_to_replace
from engine.learning.predictor import Predictor
from engine.notes import Note, window_text
from engine.progress import Progress
from gui.diagram.figures.formats import export_painter
from gui.dialogs.base import accept_or_cancel
from gui.dialogs.reading.other_file import ask_for_rows, read_other_file
from gui.document.document import Document
from gui.widgets import preferences
from gui.widgets.controls import label
from gui.widgets.messages import ask_save_path, choose, confirm, inform

_KEY, _SEGMENT_KEY = "export/dialect", "export/with_segment"


def adds_segment() -> bool:
    """Whether code and scored files give the segment's name and the event's probability."""
    return bool(preferences.store().value(_SEGMENT_KEY, False, bool))


def toggle_segment() -> None:
    preferences.store().setValue(_SEGMENT_KEY, not adds_segment())


def remembered_dialect() -> str:
    name = str(preferences.store().value(_KEY))
    return name if name in DIALECTS else DEFAULT_DIALECT


class SqlDialog(QDialog):
    """Asks which database and table a query is for."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export SQL")
        self.setMinimumWidth(400)
        self.dialect = QComboBox()
        for name, dialect in DIALECTS.items():
            self.dialect.addItem(dialect.title, name)
        self.dialect.setCurrentIndex(self.dialect.findData(remembered_dialect()))
        self.table = QLineEdit(DEFAULT_TABLE, placeholderText="table, or schema.table")
        buttons, self.confirm = accept_or_cancel(self, "Export…")
        self.table.textChanged.connect(self._check_table)

        about = (
            "One SELECT that adds a prediction, a leaf and any action to each row. "
            "Its SQLite version is checked against the tree first."
        )
        form = QFormLayout(self)
        form.addRow(label(about, "muted", wrap=True))
        form.addRow("&Database", self.dialect)
        form.addRow("&Table", self.table)
        form.addRow(buttons)
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))

    def _check_table(self, name: str) -> None:
        self.confirm.setEnabled(bool(name.strip()))

    def accept(self) -> None:
        preferences.store().setValue(_KEY, self.dialect.currentData())
        super().accept()


RULE_FORMS = {
    "words": "Copy rule as words",
    "sql": "Copy rule as SQL WHERE",
    "pandas": "Copy rule as pandas filter",
}


def suggested_name(document: Document, what: str) -> str:
    """After the table, so that the files of one job sort together. Python can import it too."""
    table = Path(document.table.name).stem if document.table else ""
    return re.sub(r"\W+", "_", f"{table} {what}").strip("_")


def protect_inputs(document: Document, path: Path) -> None:
    """Refuses to write over the project, or its tables, of which a saved one knows only the names."""
    project = document.project
    if project is None:
        return
    refuse_to_replace(path, document.path)
    tables = [each.data.table for each in (*project.models, project.forest) if each and each.has_rows]
    for table in filter(None, [project.table, *tables]):
        refuse_to_replace(path, file_of(table.source.origin))
        if path.exists() and has_name(path, table.name):
            raise InputError(
                f"Writing {path} would replace {path.name}, a table of this project. Choose another name."
            )


def may_share(parent: QWidget, identifiers: Sequence[str], single_rows: Sequence[Note] = ()) -> bool:
    """Asks once, if there are any of either."""
    told = [identifier_words(identifiers)] if identifiers else []
    told += [note.text for note in single_rows]
    if not told:
        return True
    question = "\n\n".join(told) + " Share them?"
    return confirm(
        parent, "Identifiers" if identifiers else "Single rows", question, "Share them", is_risky=True
    )


def may_share_tree(parent: QWidget, document: Document) -> bool:
    """Whichever way it leaves: as a file, by the clipboard or on paper."""
    assert document.model is not None
    return may_share(parent, identifiers_in(document.model))


def export(
    parent: QWidget, document: Document, formats: Sequence[str], options: ExportOptions = USUAL
) -> bool:
    """The suffix that the user picks decides between the formats. False if the user backs out."""
    model, offered = document.model, {FORMATS[name].suffix: FORMATS[name] for name in formats}
    if model is None or not may_share_tree(parent, document):
        return False
    first = FORMATS[formats[0]]
    what = "rules" if first.group is Group.RULES else "tree"
    stem = suggested_name(document, options.explained.name.lower() if options.explained else what)
    kinds = {suffix: each.title for suffix, each in offered.items()}
    path = ask_save_path(parent, "Export", stem + first.suffix, kinds)
    if path is None:
        return False
    name = offered[path.suffix.lower()].name
    options = replace(options, with_segment=adds_segment(), colouring=options.colouring or document.colouring)
    caveats = [] if document.forest is None else [NOT_THE_FOREST()]
    caveats += single_rows_in_export(model, name)

    def write(progress: Progress) -> list[Note]:
        notes = write_export(model, name, path, options, progress, export_painter)
        # The preview has stated it.
        return [note for note in notes if note.code != SMALLEST_TEXT.code] + caveats

    write_file(parent, document, path, write)
    return True


def export_rules(parent: QWidget, document: Document, keep: RuleFilter = ALL_RULES) -> None:
    export(parent, document, formats_in(Group.RULES), ExportOptions(keep=keep))


def export_sql(parent: QWidget, document: Document) -> None:
    dialog = SqlDialog(parent)
    accepted, dialect, table = dialog.exec(), dialog.dialect.currentData(), dialog.table.text()
    dialog.deleteLater()
    if accepted:
        export(parent, document, ["sql"], ExportOptions(dialect, table))


def score_new_file(parent: QWidget, document: Document, in_database: bool = False) -> None:
    scorers = {"The tree": document.model, "The forest": document.forest}
    present = [name for name in scorers if scorers[name] is not None]
    question = "Which should score it?"
    if document.project and document.project.has_stale_forest and document.forest:
        grown_on = document.forest.data.table.name
        question += (
            f" The forest learned from other rows than the tree, in {grown_on}, and may be out of date."
        )
    name = present[0] if len(present) == 1 else choose(parent, "Score a file", question, present)
    scorer = scorers.get(name or "")
    if scorer is not None:
        score_file_with(parent, document, scorer, in_database=in_database)


def score_file_with(
    parent: QWidget, document: Document, scorer: Predictor, top: Top | None = None, in_database: bool = False
) -> None:
    title = f"Choose a {'table' if in_database else 'file'} to score"
    ask_for_rows(document, parent, title, in_database, partial(_score, parent, document, scorer, top))


def _score(parent: QWidget, document: Document, scorer: Predictor, top: Top | None, source: Location) -> None:
    stem = source.stem if isinstance(source, Path) else source.name
    path = ask_save_path(
        parent, "Save the scored file", f"{stem}_{'list' if top else 'scored'}.csv", TABLE_FILES
    )
    if path is None:
        return
    protect_inputs(document, path)
    refuse_to_replace(path, file_of(source))

    def write(table: Table) -> None:
        work = partial(write_scored, scorer, table, path, top=top, with_segment=adds_segment())
        write_file(parent, document, path, work)

    read = partial(Schema.of(scorer).read, source)
    read_other_file(
        document.jobs, f"export {path}", parent, source, "Score", read, lambda table: table, write
    )


def write_file(
    parent: QWidget, document: Document, path: Path, work: Callable[[Progress], list[Note]]
) -> None:
    # A dialog has closed by the time that the file is written.
    owner = parent.parentWidget() if isinstance(parent, QDialog) else parent

    def done(notes: list[Note]) -> None:
        document.message.emit(f"Wrote {path.name}. {window_text(notes[:1])}".rstrip())
        if notes:
            inform(
                owner or parent, f"Wrote {path.name}", f"Wrote {path.name}.\n\n" + window_text(notes, "\n\n")
            )

    protect_inputs(document, path)
    document.jobs.run(f"export {path}", f"Writing {path.name}", work, done)


def copy_rule(document: Document, form: str, parent: QWidget) -> None:
    model, node = document.model, document.selected
    if model is not None and node is not None and may_share_tree(parent, document):
        dialect = remembered_dialect()
        shared = with_named_labels(model, keeps_sources=form != "words")
        QGuiApplication.clipboard().setText(rule_as(shared, node, form, dialect))
        target = f" for {DIALECTS[dialect].title}" if form == "sql" else ""
        document.message.emit(f"Copied the rule of node {node}{target}.")
