"""Scores of any predictions, with the words that say which rows they are from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.arrays import Ints
from engine.data.table import ColumnSpec
from engine.data.text import counted, rounded_number, value_text
from engine.notes import Note
from engine.settings import Settings
from engine.validation.intervals import Interval
from engine.validation.metrics import UNKNOWN, AnyMetric, metrics_for
from engine.validation.scores import ClassOutcomes, NumberOutcomes, Outcomes


class RowSet(StrEnum):
    """The sets of rows that can be scored."""

    TRAINING = "training"
    HOLDOUT = "holdout"
    CV = "cv"
    SEALED = "sealed"
    FILE = "file"


def choice_of_rows(settings: Settings, source: str) -> str:
    """How a set of rows was chosen, in a few words. Empty if at random."""
    if source == RowSet.HOLDOUT and settings.holdout_where:
        return f"where {' and '.join(settings.holdout_where)}"
    if source in (RowSet.HOLDOUT, RowSet.SEALED) and settings.holdout_time:
        return f"latest by {settings.holdout_time}"
    return f"forward by {settings.holdout_time}" if source == RowSet.CV and settings.holdout_time else ""


@dataclass(frozen=True)
class Origin:
    """Which rows some figures are from."""

    source: RowSet
    # Such as "holdout", "10-fold cross-validation" or a file's name.
    name: str
    # The column that weighs the rows.
    weight: str | None = None
    caveat: str = ""
    notes: tuple[Note, ...] = ()
    # How the rows were chosen, unless at random, such as "latest by date".
    choice: str = ""

    def words(self, rows: int, groups: int | None = None) -> str:
        size = counted(rows, "row") + (f" in {counted(groups, 'group')}" if groups else "")
        parts = (size, self.choice, self.weight and f"weighted by {self.weight}", self.caveat)
        return f"{self.name} ({', '.join(filter(None, parts))})"


@dataclass(frozen=True)
class Estimate:
    """A metric's value, with its confidence interval."""

    metric: AnyMetric
    value: float
    interval: Interval
    # The same metric for always giving the plain guess.
    baseline: float

    @property
    def interval_text(self) -> str:
        return " to ".join(map(self.metric.text, self.interval)) if self.interval else UNKNOWN


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every listed metric of one set of rows, and the outcomes that they were taken from."""

    origin: Origin
    target: ColumnSpec
    outcomes: Outcomes
    estimates: tuple[Estimate, ...]
    # What is best to predict for every training row alike: a class's position, or the mean.
    guess: float
    # The position of the class that the predictor's rates are of.
    event: int | None = None

    @property
    def rows(self) -> int:
        return int(self.outcomes.rows.sum())

    @property
    def words(self) -> str:
        clusters = self.outcomes.clusters
        return self.origin.words(self.rows, None if clusters is None else int(clusters.cluster.max()) + 1)

    @property
    def classes(self) -> list[str]:
        """With one more than the target's, if rows have classes that the model never saw."""
        count = self.outcomes.classes if isinstance(self.outcomes, ClassOutcomes) else 0
        return [value_text(self.target, label) for label in range(count)]

    @property
    def shown_classes(self) -> list[str]:
        return [self.target.shown(name) for name in self.classes]

    @property
    def guess_text(self) -> str:
        return value_text(self.target, self.guess) if self.target.labels else rounded_number(self.guess)

    def with_caveat(self, caveat: str) -> Evaluation:
        return replace(self, origin=replace(self.origin, caveat=caveat))


def assess(
    outcomes: Outcomes, origin: Origin, target: ColumnSpec, guess: float, event: int | None = None
) -> Evaluation:
    # One cluster says nothing of how clusters vary.
    varies = outcomes.clusters is None or outcomes.clusters.cluster.any()
    estimates = tuple(
        Estimate(
            metric,
            metric.of(outcomes),
            metric.interval(outcomes) if varies else None,
            metric.baseline(outcomes, guess),
        )
        for metric in metrics_for(isinstance(outcomes, ClassOutcomes))
        if metric.is_listed
    )
    return Evaluation(origin, target, outcomes, estimates, guess, event)


def shown_entries(outcomes: NumberOutcomes, most: int) -> Ints:
    """For a plot of predicted against actual: every entry, or a fixed random draw of them."""
    count = len(outcomes.actual)
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
