"""A grown forest, and what it predicts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.data.table import ColumnSpec, Table
from engine.data.text import counted
from engine.errors import InputError
from engine.learning.forest.member import Member
from engine.learning.predictor import Predictions, Predictor
from engine.learning.problem import Problem
from engine.parallel import parallel_map, thread_count
from engine.progress import SILENT, Progress
from engine.settings import Settings
from engine.validation.scores import Outcomes, class_outcomes, number_outcomes

_MOST_VOTES = 250_000_000


@dataclass(frozen=True, eq=False)
class Forest(Predictor):
    """Many unpruned trees, whose votes are averaged."""

    kind: ClassVar[str] = "forest"
    columns: tuple[ColumnSpec, ...]
    target: int
    members: tuple[Member, ...]
    # Resolved, as in Problem.
    settings: Settings
    problem: Problem | None
    columns_per_split: int
    costs: Floats | None
    baseline: tuple[float, ...]
    # Accuracy or R² after each tree, on the training rows that some tree so far left out. NaN if none.
    out_of_bag: Floats
    out_of_bag_rows: int
    # Accuracy or R².
    holdout: float | None
    holdout_rows: int
    # By column: the mean over the trees of its share of their gain.
    gain: Floats
    # Set where the forest is what the project was made for, and not a yardstick for its tree.
    is_main: bool = False
    # The holdout's cost per row, where there are costs.
    holdout_cost: float | None = None

    @property
    def size_words(self) -> str:
        return counted(len(self.members), "tree")

    @cached_property
    def splits(self) -> Ints:
        counts = [np.bincount(member.column, minlength=len(self.columns)) for member in self.members]
        return np.asarray(np.sum(counts, axis=0))

    def predict(self, table: Table, rows: Ints | None = None, progress: Progress = SILENT) -> Predictions:
        votes = self._mean_votes(table, rows, progress)
        return Predictions(decide(votes, bool(self.classes), self.costs), votes if self.classes else None)

    def _mean_votes(self, table: Table, rows: Ints | None, progress: Progress) -> Floats:
        sums = no_votes(table.rows if rows is None else len(rows), len(self.classes))
        # Votes are added in the trees' order, so that the number of threads cannot change their rounding.
        step = 2 * thread_count()
        for start in range(0, len(self.members), step):
            progress.report(start / len(self.members), "Scoring")
            wave = self.members[start : start + step]
            for member, ends in zip(wave, parallel_map(lambda own: own.ends(table, rows), wave), strict=True):
                member.add_votes(ends, sums)
        sums /= len(self.members)
        return sums

    def outcomes(
        self, table: Table, rows: Ints, weights: Floats | None = None, progress: Progress = SILENT
    ) -> Outcomes:
        actual, votes = table.columns[self.target].values[rows], self._mean_votes(table, rows, progress)
        return voted_outcomes(actual, votes, bool(self.classes), self.costs, weights_of(weights, rows))


def no_votes(rows: int, classes: int) -> Floats:
    if rows * classes > _MOST_VOTES:
        raise InputError(
            f"A forest keeps a vote for each of {classes:,} classes in each of {rows:,} rows; "
            f"the limit is {_MOST_VOTES:,} votes."
        )
    return np.zeros((rows, max(classes, 1)))


def decide(votes: Floats, has_classes: bool, costs: Floats | None) -> Floats:
    """From the mean of the votes: the number, or the class that costs least. Ties go to the first."""
    if not has_classes:
        return votes[:, 0]
    if costs is None and votes.shape[1] == 2:
        # numpy is slow to search short rows.
        return np.asarray(votes[:, 1] > votes[:, 0], np.float64)
    chosen = votes.argmax(axis=1) if costs is None else (votes @ costs).argmin(axis=1)
    return np.asarray(chosen, np.float64)


def voted_outcomes(
    actual: Floats, votes: Floats, has_classes: bool, costs: Floats | None, weights: Floats
) -> Outcomes:
    """From the mean of the votes. The arrays have one entry for each scored row."""
    predicted = decide(votes, has_classes, costs)
    if has_classes:
        return class_outcomes(actual, predicted, votes, weights, costs)
    return number_outcomes(actual, predicted, weights)
