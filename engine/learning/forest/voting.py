"""A forest's trees one at a time: to look at, to edit, and to ask about a row."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.text import counted, percent, rounded_number, shown_value
from engine.errors import InputError
from engine.learning.forest.bagging import draw_of
from engine.learning.forest.forest import Forest, decide, no_votes
from engine.learning.model import Model
from engine.learning.problem import Role, Seal
from engine.notes import Wording
from engine.progress import SILENT, Progress
from engine.tree.routing import place
from engine.tree.tree import Tree

_TAKEN = Wording(
    "forest-tree",
    "The splits are those of the forest's tree {number}, counted again on all the training rows.",
)
_CLASSES_NAMED = 4
_ROLE_WORDS = {
    Role.TRAIN: "training row",
    Role.HOLDOUT: "holdout row",
    Role.UNUSABLE: "row that was left out",
    Role.FILTERED: "row that was filtered out",
}


def member_as_grown(forest: Forest, number: int) -> Model:
    """With the figures of its own draw, so that it predicts as it votes. It is only to look at."""
    problem, member = forest.data, forest.members[number]
    draw, shape = draw_of(problem, number), member.shape()
    estimates = problem.estimates(
        shape, place(shape, problem.table, draw.train), draw.weights(problem.weights)
    )
    return Model(
        Tree(forest.columns, forest.target, estimates, member.stops()),
        forest.settings,
        None,
        estimates.train,
        None,
    )


def member_to_edit(forest: Forest, number: int) -> Model:
    """The same splits, counted on all the training rows like any other tree."""
    problem, tree = forest.data, member_as_grown(forest, number).tree
    model = Model.of(problem, tree.refitted(problem.estimates(tree.shape)))
    return replace(model, notes=(*model.notes, _TAKEN(number=number + 1)))


@dataclass(frozen=True, eq=False)
class Votes:
    """How each of a forest's trees votes on one row."""

    forest: Forest
    row: int
    # One a tree: the leaf that the row reaches, and what that leaf alone would predict.
    leaves: Ints
    predicted: Floats
    # The forest's own answer, and for classes the mean of the leaves' shares.
    decision: float
    probabilities: Floats | None

    def text(self, value: float) -> str:
        return self.forest.shown_classes[int(value)] if self.forest.classes else rounded_number(value)

    @property
    def counts(self) -> list[tuple[int, int]]:
        """(class, trees that predict it), commonest first."""
        counts = np.bincount(self.predicted.astype(np.intp))
        return [
            (int(label), int(counts[label])) for label in np.argsort(-counts, kind="stable") if counts[label]
        ]

    @property
    def words(self) -> str:
        forest, problem = self.forest, self.forest.data
        if self.probabilities is None:
            low, high = np.quantile(self.predicted, [0.05, 0.95])
            chance, votes = "", f"Nine trees in ten say from {self.text(low)} to {self.text(high)}."
        else:
            chance = f", with a probability of {percent(self.probabilities[int(self.decision)], 0)}"
            named = [f"{count:,} for {self.text(label)}" for label, count in self.counts[:_CLASSES_NAMED]]
            more = ", …" if len(self.counts) > _CLASSES_NAMED else ""
            votes = f"Votes: {', '.join(named)}{more}."
        actual = shown_value(forest.target_spec, problem.target.values[self.row]) or "blank"
        return (
            f"The forest predicts {self.text(self.decision)}{chance}. {votes} "
            f"In this {_ROLE_WORDS[Role(problem.roles[self.row])]}, {forest.target_spec.name} is {actual}."
        )


def votes_on(forest: Forest, row: int, progress: Progress = SILENT, seal: Seal | None = None) -> Votes:
    problem, has_classes = forest.data, bool(forest.classes)
    if not 0 <= row < problem.table.rows:
        raise InputError(f"The table has {counted(problem.table.rows, 'row')}.")
    if problem.is_hidden(row, seal):
        raise InputError(f"Row {row + 1:,} is sealed, so it gets no prediction.")
    leaves, votes = (
        np.zeros(len(forest.members), np.int32),
        no_votes(len(forest.members), len(forest.classes)),
    )
    total = no_votes(1, len(forest.classes))
    for number, member in enumerate(forest.members):
        progress.check()
        ends = member.ends(problem.table, np.array([row]))
        member.add_votes(ends, votes, np.array([number]))
        leaves[number] = ends[0]
        total += votes[number]
    total /= len(forest.members)
    decision = float(decide(total, has_classes, forest.costs)[0])
    predicted = decide(votes, has_classes, forest.costs)
    return Votes(forest, row, leaves, predicted, decision, total[0] if has_classes else None)


def first_unseen_row(forest: Forest) -> int:
    """A row to start from: the first of the holdout, if there is one."""
    return int((forest.data.rows(Role.HOLDOUT) if forest.holdout_rows else forest.data.rows())[0])
