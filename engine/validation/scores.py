"""Scores of any predictions: a tree's, a forest's, or those of several folds pooled.

Rows that got the same answer, as those of a leaf do, form a *group*, and a group's rows of one actual
class form an *entry*. Scores are sums over entries, so a tree needs no matrix of rows by classes.
A score that the rows cannot give, such as the recall of an absent class, is NaN.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.validation.ranking import Ranking, rank

# For one class: the groups that give it any probability, in rising order, and those probabilities.
Chances = Callable[[int], tuple[Ints, Floats]]


def ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _mean_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


@dataclass(frozen=True, eq=False)
class Clusters:
    """Scored rows that are not independent: the splitter's groups, which here would be a second meaning."""

    # One a row, in the order in which they were scored: its cluster, numbered from 0, and its weight.
    cluster: Ints
    weight: Floats

    def sums(self, row_values: Floats | float) -> Floats:
        """Weighted, one a cluster."""
        return np.bincount(self.cluster, self.weight * row_values).astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class ClassOutcomes:
    """The predicted and the actual classes of some rows."""

    classes: int
    # One a group.
    predicted: Ints
    chances: Chances
    # One an entry.
    group: Ints
    actual: Ints
    rows: Ints
    weight: Floats
    # The sum of the rows' squared weights, which intervals need. None if it is not known.
    square_weight: Floats | None
    # Indexed [actual, predicted]. Mistakes that it does not cover cost 1.
    costs: Floats | None = None
    # Each scored row's entry. None if the outcomes are from statistics.
    row_entry: Ints | None = None
    clusters: Clusters | None = None

    @cached_property
    def total_weight(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def guessed(self) -> Ints:
        """Each entry's predicted class."""
        return self.predicted[self.group]

    @cached_property
    def is_right(self) -> Floats:
        return np.asarray(self.guessed == self.actual, np.float64)

    def per_class(self, entry_values: Floats | Ints) -> Floats:
        return np.bincount(self.actual, entry_values, self.classes).astype(np.float64, copy=False)

    def confusion(self, weighted: bool = True) -> Floats:
        """Indexed [actual, predicted]."""
        cells = self.actual.astype(np.int64) * self.classes + self.guessed
        sums = np.bincount(cells, self.weight if weighted else self.rows, self.classes**2)
        return sums.astype(np.float64, copy=False).reshape(self.classes, self.classes)

    @cached_property
    def class_rows(self) -> Floats:
        return self.per_class(self.rows)

    @cached_property
    def class_weight(self) -> Floats:
        return self.per_class(self.weight)

    @cached_property
    def _hits(self) -> Floats:
        return self.per_class(self.weight * self.is_right)

    @cached_property
    def _false_alarms(self) -> Floats:
        return np.bincount(self.guessed, self.weight * (1 - self.is_right), self.classes).astype(np.float64)

    @property
    def accuracy(self) -> float:
        return float(self._hits.sum() / self.class_weight.sum())

    @cached_property
    def precision(self) -> Floats:
        return ratio(self._hits, self._hits + self._false_alarms)

    @cached_property
    def recall(self) -> Floats:
        return ratio(self._hits, self.class_weight)

    @cached_property
    def specificity(self) -> Floats:
        others = self.class_weight.sum() - self.class_weight
        return np.maximum(1 - ratio(self._false_alarms, others), 0.0)

    @cached_property
    def f1(self) -> Floats:
        return ratio(2 * self._hits, self._hits + self._false_alarms + self.class_weight)

    @property
    def balanced_accuracy(self) -> float:
        return _mean_of_known(self.recall)

    @property
    def macro_f1(self) -> float:
        return _mean_of_known(self.f1)

    @property
    def entry_costs(self) -> Floats:
        paid = 1 - self.is_right
        if self.costs is not None:
            covered = self.actual < len(self.costs)
            paid[covered] = self.costs[self.actual[covered], self.guessed[covered]]
        return paid

    @property
    def mean_cost(self) -> float:
        return float((self.entry_costs * self.weight).sum() / self.total_weight)

    @cached_property
    def group_weight(self) -> Floats:
        return np.bincount(self.group, self.weight, len(self.predicted)).astype(np.float64, copy=False)

    @cached_property
    def _entries_by_class(self) -> list[Ints]:
        order = np.argsort(self.actual.astype(np.int16), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.actual, minlength=self.classes))[:-1])

    def entries_of(self, label: int) -> Ints:
        return np.flatnonzero(self.actual == label) if self.classes == 2 else self._entries_by_class[label]

    def ranking(self, label: int) -> Ranking:
        """One class against the rest, by its probability."""
        own = self.entries_of(label)
        return rank(*self.chances(label), self.group_weight, self.group[own], self.weight[own])

    @cached_property
    def areas(self) -> Floats:
        """Shape (3, classes): each class's AUC, average precision and KS."""
        rankings = map(self.ranking, range(self.classes))
        return np.array([(own.roc_area, own.average_precision, own.ks) for own in rankings]).T

    @cached_property
    def _separation(self) -> tuple[float, float]:
        """AUC and KS. Of two classes each has the same, so one ranking will do after an edit."""
        if self.classes == 2:
            ranking = self.ranking(1)
            return ranking.roc_area, ranking.ks
        return _mean_of_known(self.areas[0]), _mean_of_known(self.areas[2])

    @property
    def roc_area(self) -> float:
        """The mean over the classes that have rows."""
        return self._separation[0]

    @property
    def ks(self) -> float:
        """The mean over the classes that have rows."""
        return self._separation[1]


@dataclass(frozen=True, eq=False)
class NumberOutcomes:
    """Predicted and actual numbers. An entry is one row or, from statistics, all the rows of a leaf."""

    predicted: Floats
    # The entry's mean.
    actual: Floats
    rows: Ints
    weight: Floats
    # Of the actual values within each entry. None if every entry is one row.
    variance: Floats | None = None
    # The variance that R² is taken against. None is that of these rows.
    reference: float | None = None
    clusters: Clusters | None = None

    @cached_property
    def total_weight(self) -> float:
        return float(self.weight.sum())

    def mean_of(self, entry_values: Floats) -> float:
        return float((entry_values * self.weight).sum() / self.total_weight)

    def squares_about(self, centre: Floats | float) -> Floats:
        return (self.actual - centre) ** 2 + (0.0 if self.variance is None else self.variance)

    @cached_property
    def actual_mean(self) -> float:
        # Taken about one of the values, so that equal values have no spread at all.
        return float(self.actual[0]) + self.mean_of(self.actual - self.actual[0])

    @property
    def actual_variance(self) -> float:
        return self.mean_of(self.squares_about(self.actual_mean))

    @cached_property
    def mse(self) -> float:
        return self.mean_of(self.squares_about(self.predicted))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.mse))

    @property
    def mae(self) -> float:
        return self.mean_of(np.abs(self.actual - self.predicted)) if self.variance is None else np.nan

    @property
    def r2(self) -> float:
        spread = self.actual_variance if self.reference is None else self.reference
        return 1 - self.mse / spread if spread > 0 else float(self.mse == 0)


Outcomes = ClassOutcomes | NumberOutcomes


def class_outcomes(
    actual: Ints | Floats,
    predicted: Ints | Floats,
    probabilities: Floats,
    weights: Floats | None = None,
    costs: Floats | None = None,
) -> ClassOutcomes:
    """From class positions, one a row, and probabilities of shape (rows, classes).

    An actual class past the last column is one that the model never saw.
    """
    known, count = probabilities.shape[1], len(actual)

    def chances(label: int) -> tuple[Ints, Floats]:
        column = probabilities[:, label] if label < known else np.zeros(0)
        groups = np.flatnonzero(column)
        return groups, column[groups].astype(np.float64, copy=False)

    weight = np.ones(count) if weights is None else weights
    return ClassOutcomes(
        classes=max(known, int(actual.max()) + 1),
        predicted=predicted.astype(np.int32),
        chances=chances,
        group=np.arange(count, dtype=np.int32),
        actual=actual.astype(np.int32),
        rows=np.ones(count, np.int32),
        weight=weight,
        square_weight=weight**2,
        costs=costs,
        row_entry=np.arange(count, dtype=np.int32),
    )


def number_outcomes(actual: Floats, predicted: Floats, weights: Floats | None = None) -> NumberOutcomes:
    weight = np.ones(len(actual)) if weights is None else weights
    return NumberOutcomes(predicted, actual, np.ones(len(actual), np.int32), weight)
