"""A tree's size and scores as cells, for the lists that set trees beside each other."""

from __future__ import annotations

from engine.learning.headline import headline_scores
from engine.learning.model import Model
from gui.widgets.text_table import Cell, Heading

_MEASURE = "Accuracy (with costs, the cost per row), or R² for a number"
_STAR = " A star marks a tree that was edited or imported; point at the figure to see what that means."
_SOURCES = {
    "training": Heading("Training", f"{_MEASURE}, on the rows that the tree learned from.", True),
    "holdout": Heading("Holdout", f"{_MEASURE}, on the rows that were kept back.{_STAR}", True),
    "cross-validated": Heading("Cross-validated", f"{_MEASURE}, on each fold in turn.{_STAR}", True),
}
SCORE_HEADINGS = (
    Heading("Leaves", "The number of leaves, which is the number of rules.", True),
    *_SOURCES.values(),
)


def score_cells(model: Model | None) -> list[Cell]:

    if model is None:
        return [Cell("")] * len(SCORE_HEADINGS)
    scores = {
        score.source: Cell(f"* {score.figure}" if score.caveat else score.figure, score.words)
        for score in headline_scores(model)
    }
    absent = Cell("–", "This tree has no such score.")
    return [Cell(f"{len(model.tree.leaves):,}"), *(scores.get(source, absent) for source in _SOURCES)]
