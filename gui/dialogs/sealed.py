"""The sealed test: a score on request, with a record of every look."""

from __future__ import annotations

from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QVBoxLayout, QWidget

from engine.analysis.evaluation import sealed_rows, sealed_score, seen_words
from engine.data.text import counted
from engine.learning.headline import Score
from engine.learning.model import Model
from engine.learning.sealing import seal_notes
from engine.project.openings import opening_words
from engine.project.operations.trees import seal
from gui.dialogs.base import Dialog
from gui.document.document import Document
from gui.widgets.controls import TableView, button, label, show_or_hide
from gui.widgets.text_table import Cell, Heading, TextTable

_WHY = (
    "Editing while you watch the holdout slowly fits the tree to it. Sealed rows take no part in growing, "
    "pruning or any score until you open them. Open them once, when the tree is final: each further look "
    "makes them more like the holdout."
)
_OFFER = (
    "This tree has no sealed rows. Sealing some grows a new tree without them, and keeps this one as a "
    "variant. It is best done before you edit, since the trees so far have seen these rows."
)


class SealedDialog(Dialog):
    """Seals rows or opens them, and lists every look."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__("Sealed test", parent)
        self._document = document
        self.state = label(role="title")
        self.figure = label(role="display", tip="Accuracy, cost per row or R² on the sealed rows.")
        self.figure.hide()
        self._offer = label(_OFFER, wrap=True)
        self.seen = label(role="warning", wrap=True)
        self._table = TextTable(self)
        self.looks = TableView("Looks at the sealed rows")
        self.looks.setModel(self._table)
        self.looks.horizontalHeader().setStretchLastSection(True)
        self.looks.setMinimumHeight(110)
        self.share = QSpinBox(minimum=1, maximum=50, value=15, suffix="% of the rows")
        self.share.setAccessibleName("Share of the rows to seal")
        self.seal = button("Seal and grow", self._seal, "primary")
        self.score = button(
            "Open and score", self._score, "primary", tip="This is counted, and cannot be undone."
        )
        close = button("Close", self.reject)
        foot = QHBoxLayout()
        foot.addStretch()
        for widget in (self.share, self.seal, self.score, close):
            foot.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 14)
        layout.setSpacing(10)
        why = label(_WHY, "muted", wrap=True)
        for part in (self.state, why, self.seen, self._offer, self.figure, self.looks):
            layout.addWidget(part, int(part is self.looks))
        layout.addStretch()
        layout.addLayout(foot)
        self.setMinimumWidth(560)
        # A stray key press must not open the rows.
        close.setFocus()
        self._refresh()

    def _refresh(self) -> None:
        project, model = self._document.project, self._document.model
        assert project is not None and model is not None
        rows, openings = sealed_rows(model), project.openings[::-1]
        self.state.setText(
            f"{counted(rows, 'sealed row')}, {project.openings_words}" if rows else "No sealed rows"
        )
        notes = seal_notes(model.data, project.seal) if model.settings.sealed else []
        warnings = (seen_words(model, _every_model(self._document)), *(note.in_window for note in notes))
        show_or_hide(self.seen, " ".join(filter(None, warnings)))
        self.score.setVisible(rows > 0)
        for widget in (self._offer, self.share, self.seal):
            widget.setVisible(rows == 0)
        self.looks.setVisible(bool(openings))
        self._table.show_rows(
            (Heading("Opened"), Heading("What was seen")),
            len(openings),
            lambda row: (Cell(openings[row].time[:16].replace("T", " ")), Cell(openings[row].result)),
        )
        self.looks.setColumnWidth(0, 130)
        self.adjustSize()

    def _score(self) -> None:
        model = self._document.model
        assert model is not None
        self.score.setEnabled(False)
        self.finished.connect(lambda: self._document.jobs.drop("sealed"))
        self._document.jobs.run(
            "sealed",
            "Scoring the sealed rows",
            lambda _: sealed_score(model),
            lambda made: self._show(model, made),
        )

    def _show(self, model: Model, score: Score) -> None:
        self._document.record_opening(opening_words(model, score))
        self.figure.setText(f"{score.figure} {score.measure}")
        self.figure.show()
        self._refresh()

    def _seal(self) -> None:
        self._document.perform(seal(self.share.value() / 100))
        self.accept()


def _every_model(document: Document) -> list[Model]:
    """The variants, and the trees of every step that can be undone or redone."""
    assert document.project is not None
    models = [project.model for change in document.changes for project in (change.before, change.after)]
    return [*filter(None, models), *(variant.model for variant in document.project.variants)]
