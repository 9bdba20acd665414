"""A tree's size and scores as cells, for the lists that set trees beside each other."""

from __future__ import annotations

from collections.abc import Iterable

from engine.data.text import capitalised
from engine.learning.headline import Score, headline_scores
from engine.learning.model import Model
from engine.validation.metrics import AUC
from gui.widgets.text_table import Cell, Heading

_MEASURE = "Accuracy (with costs, the cost per row), or R² for a number"
_STAR = " A star marks a tree that was edited or imported; point at the figure to see what that means."
_SOURCES = {
    "training": Heading("Training", f"{_MEASURE}, on the rows that the tree learned from.", True),
    "holdout": Heading("Holdout", f"{_MEASURE}, on the rows that were kept back.{_STAR}", True),
    "cross-validated": Heading("Cross-validated", f"{_MEASURE}, on each fold in turn.{_STAR}", True),
}
ABSENT = Cell("–", "This tree has no such score.")
SCORE_HEADINGS = (
    Heading("Leaves", "The number of leaves, which is the number of rules.", True),
    *_SOURCES.values(),
    Heading("Holdout AUC", f"{AUC.about}{_STAR}", True),
)


def score_cells(model: Model | None) -> list[Cell]:

    if model is None:
        return [Cell("")] * len(SCORE_HEADINGS)
    scores = {score.source: score for score in headline_scores(model)}
    cells = {source: _cell(score, score.figure) for source, score in scores.items()}
    holdout = scores.get("holdout")
    areas = (
        [_cell(holdout, AUC.figure(value)) for own, value in holdout.others if own is AUC] if holdout else []
    )
    leaves = Cell(f"{len(model.tree.leaves):,}")
    return [leaves, *(cells.get(source, ABSENT) for source in _SOURCES), *(areas or [ABSENT])]


def key_to_scores(models: Iterable[Model]) -> str:
    """What the figures are, and what their stars mean."""
    scores = [score for model in models for score in headline_scores(model)]
    measures = dict.fromkeys(score.measure for score in scores)
    caveats = dict.fromkeys(f"{score.source}: {score.caveat}" for score in scores if score.caveat)
    said = f"Scores are {' or '.join(measures)}." if measures else ""
    return f"{said} * {capitalised('; '.join(caveats))}." if caveats else said


def _cell(score: Score, figure: str) -> Cell:
    return Cell(f"* {figure}" if score.caveat else figure, score.words)
