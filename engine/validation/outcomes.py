"""What a tree made of a set of rows, in the form that scores are taken from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from engine.arrays import Floats, Ints, ranges, weights_of
from engine.data.table import Table
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Tree
from engine.validation.groups import Groups
from engine.validation.scores import (
    Chances,
    ClassOutcomes,
    Clusters,
    NumberOutcomes,
    Outcomes,
    number_outcomes,
)


def tree_outcomes(tree: Tree, table: Table, rows: Ints, weights: Floats | None = None) -> Outcomes:
    """The rows all have a target. `weights` has one value for each row of the table.

    For classes, the groups are the tree's node ids.
    """
    leaf, actual = tree.leaf_of(table, rows), table.columns[tree.target].values[rows]
    weight = None if weights is None else weights[rows]
    if not tree.classes:
        return number_outcomes(actual, tree.prediction[leaf], weight)
    classes = max(len(tree.classes), int(actual.max()) + 1)
    keys, entry = _distinct(leaf.astype(np.int64) * classes + actual.astype(np.int64))
    counts = np.bincount(entry)
    sums, squares = (np.bincount(entry, None if weight is None else weight**power) for power in (1, 2))
    return ClassOutcomes(
        classes,
        tree.prediction.astype(np.int32),
        _leaf_chances(tree),
        keys // classes,
        keys % classes,
        counts,
        sums.astype(np.float64),
        squares.astype(np.float64),
        tree.estimates.costs,
        entry,
    )


def in_groups(outcomes: Outcomes, groups: Groups | None, rows: Ints, weights: Floats | None) -> Outcomes:
    """The outcomes of these rows, in this order, for intervals that count their groups."""
    if groups is None or not groups.widen_intervals(rows):
        return outcomes
    return replace(outcomes, clusters=Clusters(groups.of(rows), weights_of(weights, rows)))


def _distinct(keys: Ints) -> tuple[Ints, Ints]:
    """As np.unique with its inverse, but without a sort where the keys are few."""
    if keys.max() > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[keys]


def leaf_outcomes(tree: Tree, statistics: NodeStatistics, weighted: bool = True) -> Outcomes:
    """Without the rows. Statistics do not say how weights, or numbers, are spread within a leaf."""
    if not tree.classes:
        leaves = tree.leaves[statistics.rows[tree.leaves] > 0]
        figures = (tree.prediction, statistics.mean, statistics.rows, statistics.weight, statistics.variance)
        return NumberOutcomes(*(figure[leaves] for figure in figures))  # type: ignore[arg-type]
    entries = np.flatnonzero((tree.is_leaf & tree.is_current)[statistics.entry_node])
    weight = statistics.entry_weight[entries]
    return ClassOutcomes(
        statistics.classes,
        tree.prediction.astype(np.int32),
        _leaf_chances(tree),
        statistics.entry_node[entries],
        # Or each count by class would convert them.
        statistics.entry_class[entries].astype(np.intp),
        statistics.entry_rows[entries],
        weight,
        None if weighted else weight,
        tree.estimates.costs,
    )


def leaf_losses(tree: Tree, statistics: NodeStatistics) -> Floats:
    """For each of `tree.leaves`, the weight of its mistakes, or its sum of squared errors."""
    leaves = tree.leaves
    predicted = tree.prediction[leaves]
    if tree.classes:
        return statistics.weight[leaves] - statistics.weight_of(leaves, predicted.astype(np.int64))
    return statistics.weight[leaves] * (
        statistics.variance[leaves] + (statistics.mean[leaves] - predicted) ** 2
    )


def _leaf_chances(tree: Tree) -> Chances:
    """Sorted only when first asked for, as most metrics need no probabilities."""
    chances = cache(partial(_sorted_chances, tree))
    return lambda label: chances()(label)


def _sorted_chances(tree: Tree) -> Chances:
    train, leaves = tree.train, np.flatnonzero(tree.is_leaf & tree.is_current)
    basis = tree.estimates.basis[leaves]
    starts = train.entry_start[basis]
    counts = train.entry_start[1:][basis] - starts
    entries = ranges(starts, counts)
    order = np.argsort(train.entry_class[entries].astype(np.int16), kind="stable")
    entries, groups = entries[order], np.repeat(leaves, counts)[order]
    shares = train.entry_weight[entries] / train.weight[train.entry_node[entries]]
    # One more class than the tree knows, for those that it never saw.
    starts = np.searchsorted(train.entry_class[entries], np.arange(train.classes + 2))

    def chances(label: int) -> tuple[Ints, Floats]:
        own = slice(starts[label], starts[label + 1])
        return groups[own], shares[own]

    return chances


def pooled(parts: Sequence[Outcomes]) -> Outcomes:
    """The rows of several folds as one set."""

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(part, name) for part in parts])

    folds = [part for part in parts if isinstance(part, ClassOutcomes)]
    if not folds:
        return number_outcomes(joined("actual"), joined("predicted"), joined("weight"))
    offsets = np.cumsum([0] + [len(fold.predicted) for fold in folds[:-1]])
    starts = np.cumsum([0] + [len(fold.group) for fold in folds[:-1]])
    sources = [fold.chances for fold in folds]

    def chances(label: int) -> tuple[Ints, Floats]:
        groups, shares = zip(*(source(label) for source in sources), strict=True)
        return np.concatenate(list(map(np.add, groups, offsets))), np.concatenate(shares)

    return ClassOutcomes(
        max(fold.classes for fold in folds),
        joined("predicted"),
        chances,
        np.concatenate([fold.group + offset for fold, offset in zip(folds, offsets, strict=True)]),
        joined("actual"),
        joined("rows"),
        joined("weight"),
        joined("square_weight"),
        folds[0].costs,
        np.concatenate([fold.row_entry + start for fold, start in zip(folds, starts, strict=True)]),
    )
