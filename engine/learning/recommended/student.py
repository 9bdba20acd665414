"""One tree that imitates the teacher, on the real rows and on made-up rows near them."""

import math

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.data.table import Column, Table
from engine.learning.growth.grower import grow
from engine.learning.problem import Problem
from engine.learning.recommended.evidence import design_effect
from engine.learning.recommended.made_up import filled_up
from engine.learning.recommended.teacher import Teacher, as_number, with_target
from engine.progress import Progress
from engine.settings import Settings
from engine.tree.shape import Shape
from engine.tree.tree import Stop, Tree

_ROWS_WANTED = 16_000
_MOST_CELLS = 1_000_000
# A node is not grown if its share of the root's error is less than this times the unexplained share.
_LEAST_ERROR = 0.002
# For two classes, the most that the rank counts for.
_RANK = 0.55


def share_of_two_classes(problem: Problem) -> float:
    """A leaf's price is set against this share of the error, as among many classes it concerns only a few."""
    return 2 / max(2, len(problem.classes))


def student_of(
    teacher: Teacher, problem: Problem, weights: Floats | None, unexplained: float, progress: Progress
) -> Tree:
    """Unpruned, with the figures of the teacher's predictions. `unexplained` is the teacher's 1 - R²."""
    real, settings = problem.table.rows, problem.settings
    wanted = min(_ROWS_WANTED, _MOST_CELLS // len(problem.features))
    random = np.random.default_rng([settings.seed, 12])
    copied = np.resize(random.permutation(real), max(0, wanted - real))
    table = filled_up(problem.table, problem.rows(), copied, random)
    predicted = teacher.predict(table, progress)
    weights = None if weights is None else np.append(weights, weights[copied])
    if len(problem.classes) > 2:
        table, target, weights = _as_weighted_classes(problem, table, predicted, weights, random)
    elif problem.classes:
        # Where the classes are nearly separable, the order of rates near 0 and 1 is of no use.
        share = _RANK * (1 - (1 - unexplained) ** 3)
        target = as_number(problem, _with_rank(predicted[:, 1], weights, share))
    else:
        target = as_number(problem, predicted[:, 0])
    copies = table.rows / real
    limits = Settings(
        max_depth=settings.max_depth,
        max_leaves=settings.max_leaves,
        # The noisier the target, the more rows a leaf needs for its own rate to be near the teacher's.
        min_leaf=math.ceil((settings.min_leaf or 1) * copies * (0.5 + 2 * unexplained)),
        seed=settings.seed,
    )
    lesson = with_target(problem, table, target, limits)
    rows = lesson.rows()
    root = lesson.estimates(Shape.of([None]), weights=weights)
    least_share = max(_LEAST_ERROR * unexplained * share_of_two_classes(problem), settings.complexity)
    least_error = least_share * float(root.train.weight[0] * root.impurity[0])
    tree = grow(
        lesson,
        rows,
        progress,
        weights=weights,
        least_error=least_error,
        copies=copies * design_effect(problem, problem.rows()),
    )
    shape, stop = _within_limits(problem, tree)
    return lesson.tree(lesson.estimates(shape, weights=weights), stop)


def _with_rank(rates: Floats, weights: Floats | None, share: float) -> Floats:
    """Mixed with their ranks, scaled to the same spread, so that low rates are told apart as well."""
    _, places = np.unique(rates, return_inverse=True)
    amounts = np.bincount(places, weights)
    ranks = (np.cumsum(amounts) - amounts / 2)[places] / amounts.sum()
    spread = np.sqrt(np.cov(rates, aweights=weights, ddof=0))
    return np.asarray((1 - share) * rates + share * spread * np.sqrt(12) * ranks)


def _as_weighted_classes(
    problem: Problem, table: Table, predicted: Floats, weights: Floats | None, random: np.random.Generator
) -> tuple[Table, Column, Floats]:
    """Each row twice: with its likeliest class, and with one drawn from the rest, weighted by their odds."""
    rows, likeliest = np.arange(table.rows), predicted.argmax(axis=1)
    rest = predicted + 1e-9
    rest[rows, likeliest] = 0.0
    running = rest.cumsum(axis=1)
    drawn = (running < random.random((table.rows, 1)) * running[:, -1:]).sum(axis=1)
    doubled = Table(tuple(Column(column.spec, np.tile(column.values, 2)) for column in table.columns))
    shares = np.append(predicted[rows, likeliest], running[:, -1])
    target = Column(problem.target.spec, np.append(likeliest, drawn).astype(np.float64))
    return doubled, target, shares * np.tile(weights_of(weights, rows), 2)


def _within_limits(problem: Problem, tree: Tree) -> tuple[Shape, Ints]:
    """Limits are on real rows. A split that leaves too few in a branch gives way to its other branch."""
    shape, settings = tree.shape, problem.settings
    rows, nodes, splits, stops = problem.estimates(shape).train.rows, [0], [], []
    for node in nodes:
        stop = Stop(tree.stop[node])
        while stop is Stop.NONE and rows[shape.children(node)].min() < (settings.min_leaf or 1):
            node = max(shape.children(node), key=lambda child: rows[child])
            stop = Stop(tree.stop[node])
        if stop is Stop.NONE and rows[node] < (settings.min_split or 2):
            stop = Stop.TOO_FEW_ROWS
        splits.append(shape.split(node) if stop is Stop.NONE else None)
        stops.append(stop)
        nodes += shape.children(node) if stop is Stop.NONE else ()
    return Shape.of(splits), np.array(stops, np.int8)
