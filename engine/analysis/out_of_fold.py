"""By how much a node's training rate flatters it, for a tree that has no holdout to tell.

Each fold grows another tree, so its leaves are not this tree's. But each of its leaves has a gap between the
rows that it learned from and those that the fold left out. A node takes the mean gap of the leaves that its
own rows were in, over all the folds.
"""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Bools, Floats, Ints, weights_of
from engine.learning.fit import fit
from engine.learning.model import Model
from engine.learning.problem import Problem
from engine.progress import SILENT, Progress
from engine.tree.routing import route
from engine.tree.shape import Shape

# An edit by hand keeps the problem, and so the folds' trees. A whole tree would keep its problem alive.
_fold_shapes: WeakKeyDictionary[Problem, list[tuple[Shape, Bools]]] = WeakKeyDictionary()


def _shapes_of_folds(problem: Problem, progress: Progress) -> list[tuple[Shape, Bools]]:
    """Each fold's tree, as its shape and which nodes are leaves."""
    if problem not in _fold_shapes:
        folds = problem.splitter.folds(problem.rows())
        count = len(folds)
        trees = (
            fit(
                problem, fold.train, progress.part(at / count, (at + 1) / count, f"Fold {at + 1} of {count}")
            ).tree
            for at, fold in enumerate(folds)
        )
        _fold_shapes[problem] = [(tree.shape, tree.is_leaf) for tree in trees]
    return _fold_shapes[problem]


def flattery(model: Model, nodes: Ints, labels: Ints | None, progress: Progress = SILENT) -> Floats:
    """To be taken from each node's rate of its label or, without labels, from its mean."""
    problem, tree = model.data, model.tree
    table, target, size = problem.table, problem.target.values, len(tree.shape)
    wanted = [None] if labels is None else np.unique(labels).tolist()
    gaps, evidence = np.zeros((len(wanted), size)), np.zeros(size)
    for fold, (shape, is_leaf) in zip(
        problem.splitter.folds(problem.rows()), _shapes_of_folds(problem, progress), strict=True
    ):
        own, theirs = tree.leaf_of(table, fold.train), route(shape, table, fold.train, is_leaf)
        tested, leaves = route(shape, table, fold.test, is_leaf), len(shape)
        weights, test_weights = (weights_of(problem.row_weights, rows) for rows in (fold.train, fold.test))
        learned = np.bincount(theirs, weights, leaves)
        learned[learned == 0] = 1
        left_out = np.bincount(tested, test_weights, leaves)
        # Each row carries its part of its fold leaf, whose gap counts by the weight that was left out there.
        part = weights / learned[theirs]
        evidence += np.bincount(own, part * left_out[theirs], size)
        for at, label in enumerate(wanted):
            progress.check()
            values = target if label is None else target == label
            expected = np.bincount(theirs, weights * values[fold.train], leaves) / learned * left_out
            gap = expected - np.bincount(tested, test_weights * values[fold.test], leaves)
            gaps[at] += np.bincount(own, part * gap[theirs], size)
    evidence = tree.shape.subtree_sums(evidence)[nodes]
    found = np.zeros(len(nodes))
    for label, own_gaps in zip(wanted, gaps, strict=True):
        # No split chose the root's rows, so nothing flatters it.
        chosen = (evidence > 0) & (nodes != 0) & (labels is None or labels == label)
        found[chosen] = tree.shape.subtree_sums(own_gaps)[nodes[chosen]] / evidence[chosen]
    return found
