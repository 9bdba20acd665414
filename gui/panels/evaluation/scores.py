"""The metrics, each with its interval and beside the plain guess."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from engine.analysis.evaluation_report import INTERVAL_TITLE
from engine.data.text import counted, quoted, rounded_number
from engine.validation.assessment import Evaluation
from engine.validation.metrics import METRICS
from engine.validation.scores import ClassOutcomes
from gui.widgets.controls import label, plain_tip

_MOST_SCORES = len(METRICS)
_ABOUT_INTERVAL = (
    "Where the score would likely lie on a great many rows like these. "
    "It allows for the luck of the scored rows, not for that of the training rows."
)


class Scores(QWidget):
    """A line for each metric of an evaluation."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(9)
        grid.setVerticalSpacing(6)
        self.rows = label(role="small", wrap=True)
        self._guess = label("Guessing", "small")
        heads = [self.rows, label(), label(INTERVAL_TITLE, "small", tip=_ABOUT_INTERVAL), self._guess]
        self.lines: list[list[QLabel]] = [
            [label(), label(role="strong"), label(role="small"), label(role="muted")]
            for _ in range(_MOST_SCORES)
        ]
        for row, line in enumerate([heads, *self.lines]):
            for column, cell in enumerate(line):
                if column:
                    cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                if (row, column) != (0, 1):
                    grid.addWidget(cell, row, column, 1, 2 if cell is self.rows else 1)
        self.caveat, self.notes = label(role="warning", wrap=True), label(role="small", wrap=True)
        grid.addWidget(self.caveat, _MOST_SCORES + 1, 0, 1, 4)
        grid.addWidget(self.notes, _MOST_SCORES + 2, 0, 1, 4)
        grid.setRowStretch(_MOST_SCORES + 3, 1)
        grid.setColumnStretch(0, 1)

    def show_evaluation(self, evaluation: Evaluation) -> None:
        origin = evaluation.origin
        weight = f" · weight {rounded_number(evaluation.outcomes.total_weight)}" if origin.weight else ""
        self.rows.setText(counted(evaluation.rows, "row") + weight)
        self.rows.setToolTip(plain_tip(f"Scored on {evaluation.words}."))
        what = "mean"
        if isinstance(evaluation.outcomes, ClassOutcomes):
            what = "commonest class" if evaluation.outcomes.costs is None else "class that costs least"
        guess = (
            quoted(evaluation.target.shown(evaluation.guess_text))
            if evaluation.target.labels
            else evaluation.guess_text
        )
        guessing = f"Guessing: always {guess}, the {what} in training."
        self._guess.setToolTip(plain_tip(guessing))
        for line, estimate in zip(self.lines, evaluation.estimates, strict=False):
            metric = estimate.metric
            texts = (
                metric.label,
                metric.text(estimate.value),
                estimate.interval_text,
                metric.text(estimate.baseline),
            )
            tips = (metric.about, metric.about, _ABOUT_INTERVAL, guessing)
            for cell, text, tip in zip(line, texts, tips, strict=True):
                cell.setText(text)
                cell.setToolTip(plain_tip(tip))
        for place, line in enumerate(self.lines):
            for cell in line:
                cell.setVisible(place < len(evaluation.estimates))
        self.caveat.setText(f"{origin.caveat.capitalize()}.")
        self.caveat.setVisible(bool(origin.caveat))
        self.notes.setText(" ".join([*(note.text for note in origin.notes), guessing]))
