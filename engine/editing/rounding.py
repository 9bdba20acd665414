"""Moving cuts to the roundest values that cost next to nothing on the training rows.

error   The squared error of the leaves' means or probabilities, with each leaf counted again.
budget  How much error all the cuts together may add.

It goes from the top down. Nodes of one level share no rows, so they all try a value at once.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, ranges, weights_of
from engine.data.table import Kind
from engine.data.text import DAY, value_text
from engine.editing.annotating import annotated, check_node
from engine.editing.grafting import Skeleton
from engine.editing.round_values import rounder_cuts
from engine.learning.model import Model
from engine.learning.monotone import breaks_order
from engine.learning.pruning.complexity import node_errors
from engine.progress import SILENT, Progress
from engine.settings import PruneBy
from engine.tree.routing import placed_at, route
from engine.tree.shape import Shape
from engine.tree.tree import Tree

# The budget is the smaller of these shares of the error that the subtree leaves, and that it removes.
_OF_ERROR_LEFT, _OF_ERROR_REMOVED = 0.01, 0.02
# Most cuts cost nothing, so one may take this many even parts of what is left of the budget.
# In a large tree, the cuts near the top are those that people read. They take a part by their rows instead.
_PARTS = 3
# Of the rows of the smaller branch beside a cut. Beyond it, this would be another split.
_MOST_MOVED = 0.25
# Of a number's size, so that 3,450 is not "rounded" to 0.
_FURTHEST = 0.34


class _Move(NamedTuple):
    node: int
    # The cut's position among the shape's keys.
    key: int
    value: float
    # Those that change branch.
    rows: Ints


class _After(NamedTuple):
    """What some moves would make of their rows, of the sums that those touch, and of each node."""

    rows: Ints
    leaves: Ints
    cells: Ints
    sums: Floats
    squares: Floats
    weight: Floats
    counts: Floats


def roundable(tree: Tree, node: int) -> Ints:
    """The splits at or below the node that cut a number, a date or a time, and are not locked."""
    return _roundable_among(tree, tree.shape.reached(tree.is_leaf, node))


def has_roundable(tree: Tree, node: int) -> bool:
    """The menu asks after every edit, and the node itself mostly tells."""
    return bool(len(_roundable_among(tree, np.array([node]))) or len(roundable(tree, node)))


def _roundable_among(tree: Tree, nodes: Ints) -> Ints:
    has_scale = np.array([not (spec.kind.has_labels or spec.is_automatic) for spec in tree.columns])
    below = nodes[~(tree.is_leaf | annotated(tree, lambda annotation: annotation.locked))[nodes]]
    return np.asarray(below[has_scale[tree.shape.column[below]] & (tree.shape.key_count[below] > 0)])


def rounded(model: Model, node: int, progress: Progress = SILENT) -> Model:
    """Every node keeps its id. It is `model` itself if no cut moves."""
    check_node(model.tree, node)
    rounding = _Rounding(model, node)
    nodes = roundable(model.tree, node)
    depths = model.tree.shape.depth[nodes]
    levels = np.unique(depths)
    for done, depth in enumerate(levels):
        progress.report(done / len(levels))
        rounding.round_level(nodes[depths == depth], progress)
    return model if rounding.shape is model.tree.shape else rounding.counted(rounding.shape)


def moved_cuts(before: Tree, after: Tree, node: int) -> tuple[list[str], int]:
    """Such as "Income 88 → 90", for each cut that `rounded` moved, and how many it might have."""
    shape, nodes = before.shape, before.shape.breadth_first(roundable(before, node))
    keys = ranges(shape.key_start[nodes], shape.key_count[nodes])
    columns = np.repeat(shape.column[nodes], shape.key_count[nodes])
    words = []
    for column, old, new in zip(columns, shape.keys[keys], after.shape.keys[keys], strict=True):
        if old != new:
            spec = before.columns[column]
            words.append(f"{spec.shown_name} {value_text(spec, old)} → {value_text(spec, new)}")
    return words, len(keys)


class _Rounding:
    """The subtree's rows in their leaves, and the sums from which the cost of moving some of them follows."""

    def __init__(self, model: Model, top: int) -> None:
        tree, problem, settings = model.tree, model.data, model.settings
        self._model, self._table, self.shape = model, problem.table, tree.shape
        self._rows = rows = np.sort(model.rows_in(top))
        self._leaf = np.zeros(problem.table.rows, np.int32)
        self._leaf[rows] = tree.leaf_of(problem.table, rows)
        self._has_other_rows = np.zeros(len(tree.shape), bool)

        # A leaf's error is a constant less its squared sums over its weight: one sum, or one a class.
        self._width = max(len(tree.classes), 1)
        self._sums = np.zeros(len(tree.shape) * self._width)
        self._weight, self._origin = tree.train.weight, tree.train.mean[top]
        cells, amounts, _ = self._entries(rows, self._leaf[rows])
        np.add.at(self._sums, cells, amounts)
        self._squares: Floats = np.zeros(len(tree.shape))
        np.add.at(self._squares, self._leaf[rows], amounts * self._sums[cells])
        self._counts = tree.train.rows.astype(np.float64)
        limits = np.where(tree.is_leaf, settings.min_leaf or 1, settings.min_split or 2)
        self._fewest = np.minimum(limits, tree.train.rows) * tree.is_current

        errors = node_errors(tree, PruneBy.PROBABILITY) * tree.train.weight[0]
        left = float(tree.shape.subtree_sums(errors * (tree.is_leaf & tree.is_current))[top])
        self._budget = max(min(_OF_ERROR_LEFT * left, _OF_ERROR_REMOVED * (errors[top] - left)), 0.0)
        nodes = roundable(tree, top)
        self._cuts_left = int(tree.shape.key_count[nodes].sum())
        self._rows_left = float(tree.shape.key_count[nodes] @ self._counts[nodes])

    def counted(self, shape: Shape) -> Model:
        changed = np.flatnonzero(self._has_other_rows)
        return Skeleton.of(self._model.tree).rerouted(shape, changed).counted_in(self._model)

    def round_level(self, nodes: Ints, progress: Progress) -> None:
        # Each row's leaf is known, so none is routed.
        placement = placed_at(self._model.tree.shape, self._rows, self._leaf[self._rows])
        self._rows = placement.rows
        for index in range(self.shape.key_count[nodes].max()):
            asking = nodes[self.shape.key_count[nodes] > index].tolist()
            offers = {node: self._offers(node, index, placement.rows_in(node)) for node in asking}
            rows = self._model.tree.train.rows
            allowance = self._budget * np.maximum(_PARTS / self._cuts_left, rows / max(self._rows_left, 1.0))
            while moves := [move for each in offers.values() if (move := next(each, None))]:
                progress.check()
                taken = {move.node for move in self._take(self._affordable(moves, allowance))}
                offers = {move.node: offers[move.node] for move in moves if move.node not in taken}
            self._cuts_left -= len(asking)
            self._rows_left -= float(rows[asking].sum())

    def _offers(self, node: int, index: int, rows: Ints) -> Iterator[_Move]:
        """The roundest first and, of two as round, the one that fewer rows cross."""
        shape, column = self.shape, self._table.columns[self.shape.column[node]]
        first = int(shape.key_start[node])
        low, cut, high = [-np.inf, *shape.keys[first:][: shape.key_count[node]], np.inf][index : index + 3]
        values = column.values[rows]
        has_whole_days = column.kind is Kind.DATE and not (values % DAY > 0).any()
        pairs = rounder_cuts(float(cut), column.kind, has_whole_days)
        if not pairs:
            return
        ordered = np.sort(values)
        start, middle, end = np.searchsorted(ordered, [low, cut, high], "right").tolist()
        most = _MOST_MOVED * min(middle - start, end - middle)
        crossing = np.abs(np.searchsorted(ordered, pairs, "right") - middle).tolist()
        reach, tried = _FURTHEST * abs(cut) if column.kind is Kind.NUMBER else np.inf, set()
        for pair, counts in zip(pairs, crossing, strict=True):
            for count, far, value in sorted(
                zip(counts, [abs(each - cut) for each in pair], pair, strict=True)
            ):
                if count <= most and far <= reach and low < value < high and value not in tried:
                    tried.add(value)
                    yield _Move(node, first + index, value, rows[(values > cut) != (values > value)])

    def _entries(self, rows: Ints, leaves: Ints) -> tuple[Ints, Floats, Floats]:
        """For rows in these leaves: the sum that each adds to, what it adds, and its weight."""
        problem = self._model.data
        weights, cells = weights_of(problem.weights, rows), leaves.astype(np.int64) * self._width
        if problem.classes:
            return cells + problem.target.codes[rows], weights, weights
        return cells, weights * (problem.target.values[rows] - self._origin), weights

    def _shape_after(self, moves: list[_Move]) -> Shape:
        keys = self.shape.keys.copy()
        keys[[move.key for move in moves]] = [move.value for move in moves]
        return replace(self.shape, keys=keys)

    def _after(self, moves: list[_Move]) -> _After:
        rows, size = np.concatenate([move.rows for move in moves]), len(self.shape)
        leaves = route(self._shape_after(moves), self._table, rows, self._model.tree.is_leaf)
        both, signs = np.append(self._leaf[rows], leaves), np.repeat([-1.0, 1.0], len(rows))
        cells, amounts, weights = self._entries(np.tile(rows, 2), both)
        cells, places = np.unique(cells, return_inverse=True)
        sums = self._sums[cells] + np.bincount(places, signs * amounts)
        return _After(
            rows,
            leaves,
            cells,
            sums,
            self._squares + np.bincount(cells // self._width, sums**2 - self._sums[cells] ** 2, size),
            self._weight + np.bincount(both, signs * weights, size),
            self._counts + self._model.tree.shape.subtree_sums(np.bincount(both, signs, size)),
        )

    def _affordable(self, moves: list[_Move], allowance: Floats) -> list[tuple[_Move, float]]:
        """With what each costs. They keep to the limits on rows, and together to the budget."""
        after, below = self._after(moves), self._model.tree.shape.subtree_sums
        nodes = [move.node for move in moves]
        lost = _explained(self._squares, self._weight) - _explained(after.squares, after.weight)
        costs = np.maximum(below(lost)[nodes], 0.0)
        fits: Bools = (costs <= allowance[nodes]) & (below(after.counts < self._fewest)[nodes] == 0)
        cheapest = np.flatnonzero(fits)[np.argsort(costs[fits], kind="stable")]
        return [(moves[at], costs[at]) for at in cheapest[np.cumsum(costs[cheapest]) <= self._budget]]

    def _take(self, priced: list[tuple[_Move, float]]) -> list[_Move]:
        """Makes those that keep the monotone columns so, and returns them."""
        moves = [move for move, _ in priced]
        if not moves:
            return []
        shape = self._shape_after(moves)
        if self._model.settings.monotone and breaks_order(self._model, self.counted(shape)):
            half = len(priced) // 2
            return self._take(priced[:half]) + self._take(priced[half:]) if half else []
        after = self._after(moves)
        self._has_other_rows[self._leaf[after.rows]] = self._has_other_rows[after.leaves] = True
        self._leaf[after.rows], self._sums[after.cells] = after.leaves, after.sums
        self._squares, self._weight, self._counts = after.squares, after.weight, after.counts
        self.shape = shape
        self._budget = max(self._budget - sum(cost for _, cost in priced), 0.0)
        return moves


def _explained(squares: Floats, weight: Floats) -> Floats:
    return squares / np.where(weight > 0, weight, np.inf)
