"""Which splits the rows support beyond chance."""

import math

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.learning.problem import Problem
from engine.learning.pruning.complexity import pruned_at
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Tree
from engine.validation.intervals import effective_count

# The best of all the cuts of one column of noise reaches this chi-square about once in a hundred tries.
_BY_CHANCE = 14.0
# Beyond this, a few large groups would hide all that varies within them.
_MOST_DESIGN_EFFECT = 10.0


def design_effect(problem: Problem, rows: Ints) -> float:
    """How many rows say as much as one, where copies or groups have like targets."""
    groups = problem.splitter.groups_of(rows)
    if groups is None:
        return 1.0
    values, weights = problem.target.values[rows], weights_of(problem.weights, rows)
    if problem.classes:
        values = (values == np.bincount(values.astype(np.intp), weights).argmax()).astype(np.float64)
    residuals = weights * (values - np.average(values, weights=weights))
    effect = (np.bincount(groups, residuals) ** 2).sum() / ((residuals**2).sum() or 1.0)
    return float(np.clip(effect, 1.0, _MOST_DESIGN_EFFECT))


def effective_rows(problem: Problem, rows: Ints) -> float:
    """Kish's: unequal weights say less than as many equal ones, and so do groups."""
    return effective_count(weights_of(problem.weights, rows)) / design_effect(problem, rows)


def chance_level(problem: Problem) -> float:
    """The chi-square that a split must beat, for having been picked from all cuts of all columns."""
    return _BY_CHANCE + 2 * math.log(max(1, len(problem.features)))


def without_chance_splits(problem: Problem, tree: Tree, rows: Ints) -> Tree:
    """A weak split stays if those below it make up for it, as in an interaction."""
    chi_squares = _chi_squares(tree) * effective_rows(problem, rows) / tree.train.weight[0]
    # Each further category or class is a degree of freedom, which adds 1 by chance.
    freedom = np.maximum(tree.shape.key_count - 2, 0) + np.maximum(np.diff(tree.train.entry_start) - 2, 0)
    evidence = np.where(tree.is_leaf, 0.0, np.maximum(chi_squares - freedom, 0.0))
    return pruned_at(tree, tree.shape.subtree_sums(evidence), chance_level(problem))


def deviances(train: NodeStatistics) -> Floats:
    """Twice the log loss of each node's rows, with the node as a leaf."""
    shares = train.entry_weight / train.weight[train.entry_node]
    return np.asarray(-2 * train.per_node(train.entry_weight * np.log(shares)))


def _chi_squares(tree: Tree) -> Floats:
    """Of each split, in forms that rare events and heavy tails do not inflate."""
    train, shape = tree.train, tree.shape
    below = shape.preorder[1:]
    if train.classes:
        deviance = deviances(train)
        return np.asarray(deviance - np.bincount(shape.parent[below], deviance[below], len(shape)))
    # Welch's test, in which a small branch's own spread counts most, unless the pooled spread is wider.
    parents = shape.parent[below]
    shares = train.weight[below] / train.weight[parents]
    pooled, welch = (
        np.bincount(parents, part * train.variance[below], len(shape)) for part in (shares, 1 - shares)
    )
    spread = np.maximum(np.maximum(pooled, welch), 1e-9 * train.variance + 1e-300)
    return np.asarray(train.weight * tree.estimates.gain / spread)
