"""What groups of rows add up to. Totals can be pooled, so those of leaves give those of any set of leaves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.data.formulas.measures import Measure, measure_sums
from engine.learning.model import Model
from engine.learning.predictor import Predictor
from engine.learning.problem import Role
from engine.learning.samples import ScoredRows
from engine.tree.statistics import NodeStatistics
from engine.validation.scores import ratio


@dataclass(frozen=True, eq=False)
class Totals:
    """Each array has one entry for each group."""

    rows: Floats
    weight: Floats
    # The rows that have the event; NaN for a numeric target.
    events: Floats
    # The weight of those rows, or the weighted sum of a numeric target.
    outcome: Floats
    # For a numeric target, the weighted sum of squared distances from the training mean. Else 0.
    squares: Floats
    # What each measure is worked out from, of shape (groups, the measure's sums).
    sums: dict[Measure, Floats]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rate(self) -> Floats:
        """Or the mean. NaN for a group without rows."""
        return ratio(self.outcome, self.weight)

    @property
    def share(self) -> Floats:
        """Of the weight of all the groups."""
        return ratio(self.weight, self.weight.sum(keepdims=True))

    @cached_property
    def measures(self) -> dict[str, Floats]:
        return {measure.name: measure.value(sums) for measure, sums in self.sums.items()}

    def _changed(self, change: Callable[[Floats], Any]) -> Totals:
        rows, weight, events, outcome, squares = map(change, self._figures)
        sums = {measure: change(own) for measure, own in self.sums.items()}
        return Totals(rows, weight, events, outcome, squares, sums)

    @property
    def _figures(self) -> tuple[Floats, ...]:
        return self.rows, self.weight, self.events, self.outcome, self.squares

    def taken(self, groups: Ints) -> Totals:
        return self._changed(lambda values: values[groups])

    def pooled(self, groups: Ints, count: int) -> Totals:
        """`groups` has, for each present group, the new one that it joins."""
        return self._summed(lambda values: np.bincount(groups, values, count).astype(np.float64, copy=False))

    def combined(self, parts: Floats) -> Totals:
        """One group, which has the given part, from 0 to 1, of each."""
        # A matrix product would wake a pool of threads, which costs more than the sum.
        return self._summed(lambda values: np.einsum("i,i->", parts, values)[None])

    def _summed(self, add: Callable[[Floats], Floats]) -> Totals:
        """A measure's sums go one at a time, since numpy is slow across so short an axis."""
        return self._changed(lambda own: add(own) if own.ndim == 1 else np.column_stack([*map(add, own.T)]))

    def __add__(self, other: Totals) -> Totals:
        rows, weight, events, outcome, squares = map(np.add, self._figures, other._figures)
        sums = {measure: own + other.sums[measure] for measure, own in self.sums.items()}
        return Totals(rows, weight, events, outcome, squares, sums)


def leading_class(model: Predictor) -> int | None:
    """The event or, without one, the commonest class, so that a column never mixes classes."""
    if not model.classes or model.event is not None:
        return model.event
    return int(np.argmax(model.baseline))


def node_levels(statistics: NodeStatistics, nodes: Ints, labels: Ints | None) -> Floats:
    """Each node's rate of its label or, without labels, its mean. NaN for a node without rows."""
    if labels is None:
        return np.where(statistics.weight[nodes] > 0, statistics.mean[nodes], np.nan)
    return ratio(statistics.weight_of(nodes, labels), statistics.weight[nodes])


def node_totals(model: Model, nodes: Ints, role: Role, event: int | None) -> Totals:
    """Of the training or holdout rows. It needs no rows."""
    statistics = model.holdout if role is Role.HOLDOUT else model.train
    assert statistics is not None
    weight = statistics.weight[nodes]
    if event is None:
        events, outcome = np.full(len(nodes), np.nan), weight * statistics.mean[nodes]
        squares = weight * (statistics.variance[nodes] + (statistics.mean[nodes] - model.baseline[0]) ** 2)
    else:
        squares, labels = np.zeros(len(nodes)), np.full(len(nodes), event)
        events, outcome = statistics.rows_of(nodes, labels), statistics.weight_of(nodes, labels)
    sums = {each: model.measure_sums[role][each.name].sums.take(nodes, axis=0) for each in model.measures}
    return Totals(statistics.rows[nodes].astype(np.float64), weight, events, outcome, squares, sums)


def row_totals(model: Model, sample: ScoredRows, groups: Ints, count: int, event: int | None) -> Totals:
    """`groups` has the group of each of the sample's rows. Without outcomes, what needs them is NaN."""
    weights = weights_of(sample.weights, sample.rows)
    target = sample.table[model.settings.target].values[sample.rows]
    outcome = target if event is None else (target == event).astype(np.float64)

    def total(values: Floats) -> Floats:
        return np.bincount(groups, values, count).astype(np.float64, copy=False)

    tally = sample.tally
    sizes = np.ones(len(groups)) if tally is None else tally.rows[sample.rows]
    events = np.full(count, np.nan) if event is None else total(sizes * outcome)
    spread = 0.0 if tally is None else tally.plain.variance[sample.rows]
    squares = np.zeros(count)
    if event is None:
        squares = total(weights * ((target - model.baseline[0]) ** 2 + spread))
    outcome = total(weights * outcome)
    if np.isnan(target[:1]).any():
        events = outcome = squares = np.full(count, np.nan)
    if tally is None:
        by_name = measure_sums(model.measures, sample.table, sample.rows, groups, count, sample.weights)
    else:
        by_name = {}
        for name, own in tally.sums.items():
            by_name[name] = np.column_stack([total(part[sample.rows]) for part in own.T])
            # A measure that cannot be had is so for an empty group too.
            by_name[name][:, ~np.isfinite(own[0])] = np.nan
    sums = {measure: by_name[measure.name] for measure in model.measures}
    return Totals(total(sizes), total(weights), events, outcome, squares, sums)
