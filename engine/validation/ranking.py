"""Rows ranked by one class's probability: ROC, precision and recall, gains and lift."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Ranking:
    """One step for each distinct probability, highest first. Rows that tie make one step."""

    thresholds: Floats
    # The step's weight in the class, and outside it.
    positive: Floats
    negative: Floats

    @cached_property
    def true_rate(self) -> Floats:
        """Recall, from 0 before the first step."""
        return _running_share(self.positive)

    @cached_property
    def false_rate(self) -> Floats:
        return _running_share(self.negative)

    @cached_property
    def depth(self) -> Floats:
        """The share of all rows taken so far, from 0 before the first step."""
        return _running_share(self.positive + self.negative)

    @cached_property
    def precision(self) -> Floats:
        """After each step."""
        return np.cumsum(self.positive) / np.cumsum(self.positive + self.negative)

    @property
    def prevalence(self) -> float:
        return float(self.precision[-1])

    @property
    def roc_area(self) -> float:
        if np.isnan(self.false_rate[-1]):
            return np.nan
        return float(np.trapezoid(self.true_rate, self.false_rate))

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the widest lead of the class's share found over the others'."""
        return float((self.true_rate - self.false_rate).max())

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.true_rate) * self.precision).sum())

    def gains_at(self, depths: Floats) -> Floats:
        """The share of the class in the top shares of the rows. Tied rows come in no set order."""
        return np.interp(depths, self.depth, self.true_rate)

    def lift_at(self, depths: Floats) -> Floats:
        return self.gains_at(depths) / depths

    def steps_of(self, probabilities: Floats) -> Ints:
        return np.searchsorted(-self.thresholds, -probabilities)


def _running_share(weights: Floats) -> Floats:
    running = np.append(0.0, np.cumsum(weights))
    return np.asarray(running / (running[-1] or np.nan))


def chance_in(groups: Ints, probabilities: Floats, wanted: Ints) -> Floats:
    """The probability of each wanted group, where `groups` rises and the others have 0."""
    place = np.searchsorted(groups, wanted)
    return np.where(np.append(groups, -1)[place] == wanted, np.append(probabilities, 0.0)[place], 0.0)


def rank(
    groups: Ints, probabilities: Floats, group_weight: Floats, own_group: Ints, own_weight: Floats
) -> Ranking:
    """`groups` give the class those probabilities, and the rest give it 0. `own_*` are its entries."""
    levels, step = np.unique(np.append(probabilities, 0.0), return_inverse=True)
    total = np.bincount(step[:-1], group_weight[groups], len(levels)).astype(np.float64)
    total[0] += group_weight.sum() - total.sum()
    step_of = np.zeros(len(group_weight), np.intp)
    step_of[groups] = step[:-1]
    positive = np.bincount(step_of[own_group], own_weight, len(levels)).astype(np.float64)
    negative = total - positive
    # Subtracting sums leaves crumbs where there are no rows.
    negative[negative < 1e-12 * np.where(levels > 0, total, total.sum())] = 0.0
    filled = np.flatnonzero(positive + negative)[::-1]
    return Ranking(levels[filled], positive[filled], negative[filled])
