"""What the search fits. A closer fit to a small table's rows would only learn their noise, so most of
the weight goes to made-up rows near them, with a forest's predictions as their targets.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.data.table import Table
from engine.learning.growth.grower import grow, usual_columns
from engine.learning.problem import Problem
from engine.learning.recommended.made_up import filled_up
from engine.progress import Progress
from engine.settings import Algorithm, Criterion, CutSearch
from engine.validation.splitter import Purpose

_ROWS_WANTED = 4000
_MOST_MADE_UP_A_ROW = 20
_REAL_WEIGHT = 0.4
_TREES = 40


@dataclass(frozen=True, eq=False)
class Distillation:
    """The rows that the search fits, with their targets and weights."""

    # The real rows, and then the made-up ones.
    table: Table
    # For each, its row in the problem's table, or -1.
    rows: Ints
    # As kernels.sketch.Rows has them.
    amounts: Floats


def distilled(problem: Problem, rows: Ints, with_forest: bool, progress: Progress) -> Distillation:
    made_up = max(0, min(_ROWS_WANTED - len(rows), _MOST_MADE_UP_A_ROW * len(rows))) if with_forest else 0
    random = np.random.default_rng([problem.settings.seed, 8])
    copied = random.integers(0, len(rows), made_up)
    table = filled_up(problem.table, rows, copied, random)
    y = problem.target.values[rows]
    targets = np.eye(len(problem.classes))[y.astype(np.intp)] if problem.classes else y[:, None]
    weights = weights_of(problem.weights, rows)
    if made_up:
        votes = _forest_votes(problem, rows, table, np.arange(len(rows), table.rows), progress)
        targets = np.vstack([targets, votes])
        weights = np.append(
            weights * _REAL_WEIGHT, weights[copied] * (1 - _REAL_WEIGHT) * len(rows) / made_up
        )

    if not problem.classes:
        targets = (targets - y.mean()) / (y.std() or 1.0)
    elif problem.costs is not None:
        # Exact for two classes: a class whose mistakes cost more weighs more.
        targets = targets * np.maximum(problem.costs.sum(axis=1), 1e-9 * problem.costs.max() or 1.0)
        weights = weights * targets.sum(axis=1)
        targets /= targets.sum(axis=1, keepdims=True)
    weights = weights / weights.sum()
    amounts = np.column_stack([targets * weights[:, None], weights, np.arange(table.rows) < len(rows)])
    return Distillation(table, np.append(rows, np.full(made_up, -1, np.int32)), amounts)


def _forest_votes(problem: Problem, rows: Ints, table: Table, asked: Ints, progress: Progress) -> Floats:
    full_trees = replace(
        problem.settings,
        algorithm=Algorithm.CART,
        criterion=Criterion.GINI if problem.classes else Criterion.MSE,
        splitter=CutSearch.BEST,
        max_depth=None,
        max_leaves=None,
        min_split=2,
        min_leaf=1,
        min_gain=0.0,
    )
    votes = np.zeros((len(asked), max(1, len(problem.classes))))
    for number in range(_TREES):
        draw = problem.splitter.bootstrap(rows, Purpose.DISTILLATION, number)
        tree = grow(
            replace(problem, settings=replace(full_trees, seed=number)),
            draw.train,
            progress.silent(),
            weights=draw.weights(problem.weights),
            columns_per_split=usual_columns(problem),
        )
        leaves = tree.leaf_of(table, asked)
        votes += tree.probabilities(leaves) if problem.classes else tree.prediction[leaves, None]
    return votes / _TREES
