"""Counting the same tree on other rows, and showing which nodes moved."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.drift_report import basis_words, moved_words, new_predictions
from engine.analysis.evaluation import sealed_rows
from engine.analysis.movement import RULE, Movement, recount_movement
from engine.data.location import Location
from engine.editing.recount import recount_on_file
from engine.editing.replacing import newer_table
from engine.learning.model import Model
from engine.notes import window_text
from engine.project.operations import columns, trees
from engine.project.operations.base import EDITING, Operation, Result
from gui.dialogs.base import Dialog
from gui.dialogs.movement_table import MovementTable
from gui.dialogs.reading.other_file import ask_for_rows, read_other_file
from gui.document.document import Document
from gui.widgets.controls import button, label
from gui.widgets.messages import choose, confirm

_FILTERED = "Only such rows"


def recount_all_rows(document: Document, parent: QWidget) -> None:
    model = document.model
    assert model is not None
    question = "A recount on all rows takes in the sealed ones, and counts as opening them."
    if not sealed_rows(model) or confirm(parent, "Recount on all rows", question, "Recount"):
        _recount(document, parent, model, trees.recount_on_all(as_variant=True))


def recount_new_rows(document: Document, parent: QWidget, in_database: bool = False) -> None:
    title, model = f"Recount on a {'table in a database' if in_database else 'new file'}", document.model
    assert model is not None

    def read(source: Location) -> None:
        rows: str | None = _FILTERED
        if where := model.settings.where:
            question = (
                f"The tree learned from the rows with {' and '.join(where)}. Which of the new rows count?"
            )
            rows = choose(parent, title, question, [_FILTERED, "Every row"])
        if rows:
            read_other_file(
                document.jobs,
                EDITING,
                parent,
                source,
                "Recount",
                partial(recount_on_file, model, source, filtered=rows == _FILTERED),
                lambda after: after.data.table,
                lambda after: _recount(
                    document, parent, model, trees.set_recounted(source.name, after, as_variant=True)
                ),
            )

    ask_for_rows(document, parent, title, in_database, read)


def replace_table(document: Document, parent: QWidget, in_database: bool = False) -> None:
    title = f"Replace the table {'from a database' if in_database else 'with a newer file'}"
    model = document.model
    assert model is not None

    def read(source: Location) -> None:
        read_other_file(
            document.jobs,
            EDITING,
            parent,
            source,
            "Replace",
            partial(newer_table, model, document.table, source),
            lambda made: made[1].data.table,
            lambda made: _recount(document, parent, model, columns.replace_table(*made)),
        )

    ask_for_rows(document, parent, title, in_database, read)


def _recount(document: Document, parent: QWidget, before: Model, recounting: Operation) -> None:
    def compare(result: Result) -> None:
        after = result.project.shown

        def show(moved: Movement) -> None:
            if document.model is after:
                RecountDialog(document, parent, before, after, moved).show()

        document.jobs.run("recount moves", "Comparing", partial(recount_movement, before, after), show)

    document.perform(recounting, compare)


class RecountDialog(Dialog):
    """Lists the nodes before and after a recount, and lights those that moved."""

    def __init__(
        self, document: Document, parent: QWidget, before: Model, after: Model, moved: Movement
    ) -> None:
        super().__init__("Recount", parent)
        self._document = document
        self._lit = moved.flagged if moved.moved else None
        self.summary = label(moved_words(moved), "title", tip=RULE)
        self.view = MovementTable(document)
        self.view.show_movement(before, moved)
        said = window_text(after.notes), new_predictions(before, after), basis_words(before, moved)
        self.notes = label(" ".join(filter(None, said)), "muted", wrap=True)
        foot = QHBoxLayout()
        is_kept = document.project is not None and document.project.variant_of(before)
        kept = (
            "The tree as it was is kept as a variant." if is_kept else "Undo brings back the earlier table."
        )
        foot.addWidget(label(kept, "muted"), 1)
        foot.addWidget(button("Close", self.reject))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 14, 16, 12)
        layout.addWidget(self.summary)
        layout.addWidget(self.notes)
        layout.addWidget(self.view, 1)
        layout.addLayout(foot)
        self.resize(900, 330)
        # Low in the window, so that the lit nodes show above it.
        frame = parent.window().geometry()
        self.move(
            frame.center().x() - self.width() // 2, max(frame.top(), frame.bottom() - self.height() - 30)
        )
        document.light(self._lit)
        document.model_changed.connect(self.reject)
        self.finished.connect(self._put_out)

    def _put_out(self) -> None:
        self._document.put_out(self._lit)
