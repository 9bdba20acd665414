"""Chooses between the plain tree and the student, and gives the one that is chosen its size.

plain tree  Grown on the rows by the fair measure, without the splits that chance could have made.
teacher     Boosted trees, which are asked only if the table is small enough for them to be quick.
student     A tree of the teacher's predictions. It is taken if they hold something that the plain tree lacks.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.data.table import Column, Table
from engine.learning.growth.grower import grow
from engine.learning.problem import Problem
from engine.learning.pruning.complexity import node_errors, pruned_at
from engine.learning.recommended.evidence import (
    design_effect,
    deviances,
    effective_rows,
    without_chance_splits,
)
from engine.learning.recommended.student import share_of_two_classes, student_of
from engine.learning.recommended.teacher import Teacher, targets_of, taught
from engine.learning.resampling import narrowed
from engine.progress import SILENT, Progress
from engine.settings import SMALL_TABLE, PruneBy
from engine.tree.routing import place
from engine.tree.shape import Shape
from engine.tree.tree import Stop, Tree

# Beyond these, a teacher would take many seconds.
_MOST_ROWS, _MOST_CELLS, _MOST_CLASSES = 20_000, 2_000_000, 64
# In standard errors. More is asked where the teacher alone finds any signal.
_KNOWS_MORE, _KNOWS_ANYTHING = 1.5, 3.5
# A leaf must remove this share of the explained error times the unexplained share.
_PRICE_OF_NUMBERS, _PRICE_OF_CLASSES, _STUDENT_PRICE = 0.00474, 0.0055, 0.00575
# A student's leaf must also remove this many times the unexplained error of one row.
_NOISE_OF_CLASSES, _NOISE_OF_NUMBERS = 0.5, 12.0
# The squared error of one row that is surely put in the wrong class.
_FENCED_ROW = 2.0
# Targets are capped at this many times the distance from the median to this quantile of those beyond it.
_FENCE, _FENCE_QUANTILE = 1.5, 0.99


def recommended_tree(problem: Problem, rows: Ints, progress: Progress = SILENT) -> Tree:
    """What was pruned is kept below its leaves. Every figure is from the real rows, as they are."""
    progress.report(0, "Growing")
    tamed = _tamed(problem, rows)
    can_teach = (
        SMALL_TABLE <= len(rows) <= _MOST_ROWS
        and 0 < len(rows) * len(problem.features) <= _MOST_CELLS
        and len(problem.classes) <= _MOST_CLASSES
    )
    tree = _plain_tree(tamed, rows, progress.part(0, 0.05 if can_teach else 1, "Growing"))
    student = None
    if can_teach and tree.estimates.impurity[tree.leaves].any():
        student = _student(tamed, rows, tree, progress.part(0.05, 1, "Growing"))
    if student is not None or tamed is not problem:
        found = student or tree
        estimates = problem.estimates(found.shape, place(found.shape, problem.table, rows))
        tree = problem.tree(estimates, found.stop).refitted(estimates, Stop.PRUNED)
    if student is not None:
        tree = _without_idle_splits(tree, problem.settings.min_gain)
    return tree.renumbered()


def _tamed(problem: Problem, rows: Ints) -> Problem:
    """With wild targets capped, so that a few rows cannot decide the splits."""
    if problem.classes or not len(rows):
        return problem
    values = problem.target.values[rows]
    middle = np.median(values)
    reach = [
        _FENCE * np.quantile(beyond, _FENCE_QUANTILE, method="lower") if len(beyond) else 0.0
        for beyond in (middle - values[values < middle], values[values > middle] - middle)
    ]
    low, high = middle - reach[0], middle + reach[1]
    if low <= values.min() and values.max() <= high:
        return problem
    capped = Column(problem.target.spec, np.clip(problem.target.values, low, high))
    columns = tuple(capped if column is problem.target else column for column in problem.table.columns)
    return replace(problem, table=Table(columns))


def _plain_tree(problem: Problem, rows: Ints, progress: Progress) -> Tree:
    problem = replace(problem, settings=replace(problem.settings, prune_by=PruneBy.PROBABILITY))
    stump = Shape.of([None])
    root = problem.estimates(stump, place(stump, problem.table, rows))
    least_error = problem.settings.complexity * float(root.train.weight[0] * root.impurity[0])
    tree = grow(problem, rows, progress, least_error=least_error, copies=design_effect(problem, rows))
    if tree.is_leaf[0]:
        return tree
    tree = without_chance_splits(problem, tree, rows)
    errors = node_errors(tree, PruneBy.PROBABILITY)
    unexplained = errors[tree.leaves].sum() / errors[0]
    price = _PRICE_OF_CLASSES * share_of_two_classes(problem) if problem.classes else _PRICE_OF_NUMBERS
    share = max(price * (1 - unexplained) * unexplained, problem.settings.complexity)
    # Squared error makes little of 1% against 5%, which matters to the ranking.
    errors = deviances(tree.train) if problem.classes else errors
    return pruned_at(tree, errors, share * errors[0])


def _student(whole: Problem, rows: Ints, plain: Tree, progress: Progress) -> Tree | None:
    problem = narrowed(whole, rows)
    weights = None if whole.weights is None else whole.weights[rows] / whole.weights[rows].mean()
    teacher = taught(problem, weights, progress.part(0, 0.8))
    if teacher is None or not teacher.steps:
        return None
    targets, tested = targets_of(problem)[teacher.tested], weights_of(weights, teacher.tested)
    lead = _lead(teacher, targets, tested, plain.leaf_of(whole.table, rows[teacher.tested]))
    if lead / design_effect(whole, rows) ** 0.5 < (_KNOWS_ANYTHING if plain.is_leaf[0] else _KNOWS_MORE):
        return None
    spread = tested @ (targets - np.average(targets, axis=0, weights=tested)) ** 2
    unexplained = min(1.0, float((tested @ (targets - teacher.out_of_fold) ** 2).sum() / spread.sum()))
    tree = student_of(teacher, problem, weights, unexplained, progress.part(0.8, 1))
    if tree.is_leaf[0]:
        return None
    errors = node_errors(tree, PruneBy.PROBABILITY)
    # Only as weighted classes do the teacher's predictions keep the noise that it cannot explain.
    explained = errors[0] * (1 - unexplained if len(problem.classes) > 2 else 1)
    noise = float(spread.sum() / tested.sum()) * unexplained / (2 if len(problem.classes) == 2 else 1)
    floor = (
        (_NOISE_OF_CLASSES if problem.classes else _NOISE_OF_NUMBERS) * noise / effective_rows(whole, rows)
    )
    # With two classes, further leaves would only sort rows whose class is already clear.
    share = np.cbrt(unexplained) if len(problem.classes) == 2 else unexplained
    share *= share_of_two_classes(problem)
    price = max(_STUDENT_PRICE * explained * share, floor, problem.settings.complexity * errors[0])
    tree = pruned_at(tree, errors, price)
    return None if tree.is_leaf[0] else tree


def _lead(teacher: Teacher, targets: Floats, weights: Floats, leaves: Ints) -> float:
    """How surely the teacher predicts what varies within the plain tree's leaves, in standard errors."""
    totals = np.maximum(np.bincount(leaves, weights), 1e-300)

    def within_leaves(values: Floats) -> Floats:
        means = np.column_stack([np.bincount(leaves, weights * one) / totals for one in values.T])
        return np.asarray(values - means[leaves])

    agreement = weights * (within_leaves(targets) * within_leaves(teacher.out_of_fold)).sum(axis=1)
    return float(agreement.sum() / (np.sqrt((agreement**2).sum()) or 1.0))


def _without_idle_splits(tree: Tree, min_gain: float) -> Tree:
    """Prunes what the teacher saw a reason for, but the real rows do not."""
    tree = tree.with_stop(np.flatnonzero(~tree.is_leaf & (tree.estimates.gain < min_gain)), Stop.PRUNED)
    errors = node_errors(tree, PruneBy.PROBABILITY)
    if len(tree.classes) <= 2:
        return pruned_at(tree, errors, 1e-9 * errors[0])
    # Many classes are told apart, not ranked. A leaf must mend a mistake, or do more than fence one off.
    errors = errors + _FENCED_ROW * node_errors(tree, PruneBy.COST)
    return pruned_at(tree, errors, _FENCED_ROW / tree.train.rows[0])
