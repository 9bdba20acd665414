"""Monotone columns: making a learner's tree obey them, and finding where an edited tree does not.

Rates and means are never clipped, so a tree obeys by its splits alone. Those that break the order are
pruned, the least useful first, and the room is filled with the best splits that keep it.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.data.table import Kind
from engine.data.text import counted, quoted, rounded_number
from engine.errors import InputError
from engine.learning.growth.candidates import each_candidate
from engine.learning.model import Model
from engine.learning.problem import Problem
from engine.learning.pruning.complexity import collapse_points, node_errors
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.settings import Direction, PruneBy, Pruning
from engine.tree.boxes import Box, Boxes
from engine.tree.routing import branch_of, place
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.statistics import NodeStatistics, node_statistics
from engine.tree.tree import Stop, Tree

_SIGNS = {Direction.UP: 1, Direction.DOWN: -1}
# Where the best columns of a wide table all break the order, the rest are noise.
_MOST_TRIED = 50
_MADE_TO_OBEY = Wording("made-monotone", "{splits} gave way to keep the tree monotone.")
_NEEDS_EVENT = Wording(
    "monotone-needs-event",
    "A monotone column needs an event, and {column} has more than two classes.",
    command="Name one with --event.",
    window="Choose one beside the target.",
)
_broken: WeakKeyDictionary[Model, Mapping[int, str]] = WeakKeyDictionary()


def checked_signs(problem: Problem) -> dict[int, int]:
    """For the position of each monotone column, 1 if it is up and -1 if it is down."""
    settings, signs = problem.settings, dict[int, int]()
    for each in settings.monotone:
        name, sign = quoted(each.column), _SIGNS[each.direction]
        if each.column == settings.target:
            raise InputError(f"{name} is the target, so it cannot be a monotone column.")
        if problem.table[each.column].kind is Kind.CATEGORY:
            raise InputError(f"{name} is a category, and a monotone column needs an order. Give it one.")
        if signs.setdefault(problem.table.position(each.column), sign) != sign:
            raise InputError(f"{name} cannot be monotone both up and down.")
    if signs and len(problem.classes) > 2 and settings.event not in problem.classes:
        raise InputError(_NEEDS_EVENT(column=settings.target))
    return signs


def obeying(problem: Problem, tree: Tree, rows: Ints, progress: Progress) -> tuple[Tree, tuple[Note, ...]]:
    """A monotone tree of these rows, with no more leaves. It is `tree` itself if that is monotone."""
    signs, event = checked_signs(problem), _event(problem)
    placement = place(tree.shape, problem.table, rows)
    real = node_statistics(tree.shape, placement, problem.target, problem.row_weights)
    boxes = Boxes(tree, _values(real, event)[tree.estimates.basis], signs)
    errors = node_errors(tree, PruneBy.PROBABILITY)
    closed = _close_clashes(boxes, tree, errors, progress)
    if not closed:
        return tree, ()
    pruned = tree.with_stop([box.node for box in closed], Stop.PRUNED)
    note = _MADE_TO_OBEY(splits=counted(len(tree.internal_nodes) - len(pruned.internal_nodes), "split"))
    regrowth = _Regrowth(problem, boxes, pruned, event, _price(problem, tree, errors))
    for box in closed:
        if box.node in pruned:
            regrowth.offer(box, np.sort(placement.rows_in(box.node)), int(tree.shape.depth[box.node]))
    shape, stop = regrowth.grown(len(tree.leaves) - len(pruned.leaves), progress)
    made = problem.tree(problem.estimates(shape, place(shape, problem.table, rows)), stop)
    return made.refitted(made.estimates).renumbered(), (note,)


def broken_splits(model: Model) -> Mapping[int, str]:
    """The splits across which the rate or the mean moves the wrong way, each with a sentence on where."""
    if not has_order(model):
        return {}
    if model not in _broken:
        _broken[model] = _find_broken(model)
    return _broken[model]


def breaks_order(before: Model, after: Model) -> bool:
    """Whether an edit that keeps ids marks a split that was not marked."""
    return not broken_splits(after).keys() <= broken_splits(before).keys()


def has_order(model: Model) -> bool:
    return bool(model.settings.monotone) and not (model.classes and model.event is None)


def boxes_of(model: Model, tree: Tree) -> tuple[Boxes, Floats]:
    """For the model's tree, pruned in any way, with each node's rate or mean."""
    asked = {each.column: each.direction for each in model.settings.monotone}
    signs = {
        position: _SIGNS[asked[spec.name]]
        for position, spec in enumerate(tree.columns)
        if spec.name in asked and spec.kind is not Kind.CATEGORY
    }
    values = _values(model.train, model.event)[tree.estimates.basis] if tree.classes else tree.prediction
    return Boxes(tree, values, signs), values


def grown_in_order(
    model: Model, nodes: list[int], levels: int, room: int, like: Tree | None, progress: Progress
) -> tuple[Shape, Ints]:
    """With the best splits that keep the order in place of what is below the nodes, and `room` more leaves.

    Each must be worth as much as the weakest of `like`, a tree of some of the rows.
    """
    problem = replace(model.data, settings=replace(model.settings, max_depth=levels))
    tree, price = model.tree.with_stop(nodes, Stop.PRUNED), 0.0
    if like is not None:
        share = like.train.weight[0] / tree.train.weight[0]
        price = share * _price(problem, like, node_errors(like, PruneBy.PROBABILITY))
    boxes, _ = boxes_of(model, tree)
    regrowth, wanted = _Regrowth(problem, boxes, tree, model.event, price), set(nodes)
    for box in boxes.leaves():
        if box.node in wanted:
            progress.check()
            regrowth.offer(box, np.sort(model.rows_in(box.node)), 0)
    shape, stop = regrowth.grown(room, progress)
    # These limits were the edit's own, and not those of the settings.
    stop[np.isin(stop, (Stop.TOO_DEEP.value, Stop.LEAF_LIMIT.value))] = Stop.NOT_GROWN
    is_same = shape.first_child[: len(tree.shape)] == tree.shape.first_child
    stop[: len(tree.shape)][is_same] = model.tree.stop[is_same]
    return shape, stop


def _find_broken(model: Model) -> dict[int, str]:
    tree, asked = model.tree, {each.column: each.direction for each in model.settings.monotone}
    (boxes, _), broken = boxes_of(model, tree), dict[int, str]()
    what = f"the rate of {model.shown_event}" if tree.classes else "the mean"
    for leaf in boxes.leaves():
        for _, other, split in boxes.clashes(leaf):
            if split.node not in broken:
                spec = tree.columns[split.column]
                first, second = sorted((leaf, other), key=lambda box: box.sides[split.column].low)
                start, end = (
                    f"{box.value:.1%}" if tree.classes else rounded_number(box.value)
                    for box in (first, second)
                )
                broken[split.node] = (
                    f"{spec.shown_name} is monotone {asked[spec.name]}, but as it rises {what} goes from "
                    f"{start} in node {first.node} to {end} in node {second.node}."
                )
    return broken


def _event(problem: Problem) -> int | None:
    """The one that the tree of all the training rows will have, so that every fold obeys the same order."""
    if not problem.settings.monotone or not problem.classes:
        return None
    return Model.of(problem, problem.tree(problem.estimates(Shape.of([None])), _stops(Stop.NO_GAIN))).event


def _stops(*stops: Stop) -> Ints:
    return np.array(stops, np.int8)


def _values(statistics: NodeStatistics, event: int | None) -> Floats:
    if event is None:
        return statistics.mean
    events = statistics.per_node(statistics.entry_weight * (statistics.entry_class == event))
    return np.asarray(events / np.where(statistics.weight > 0, statistics.weight, 1.0))


def _close_clashes(boxes: Boxes, tree: Tree, errors: Floats, progress: Progress) -> list[Box]:
    """Of two leaves that clash, prunes the parent whose loss adds less error, until none clash."""
    is_leaf = tree.is_current & tree.is_leaf
    losses = (errors - tree.shape.subtree_sums(errors * is_leaf)).tolist()
    closed: list[Box] = []
    gone = np.zeros(len(tree.shape), bool)
    waiting = boxes.leaves()
    # A leaf that is in order stays so until a new leaf appears, and then that one finds the clash.
    while waiting:
        progress.check()
        leaf = waiting.pop()
        while not gone[leaf.node] and (clash := next(boxes.clashes(leaf), None)):
            parent = min(filter(None, (leaf.parent, clash.other.parent)), key=lambda box: losses[box.node])
            for above in tree.shape.path(parent.node)[:-1]:
                losses[above] -= losses[parent.node]
            gone[tree.shape.subtree(parent.node)[1:]] = True
            boxes.close(parent)
            closed.append(parent)
            waiting.append(parent)
    return closed


def _price(problem: Problem, tree: Tree, errors: Floats) -> float:
    """The share of the root's error that a new split must remove: what the learner's weakest one did."""
    if problem.settings.prune is Pruning.NONE:
        return 0.0
    return float(collapse_points(tree.shape, errors, tree.is_leaf)[tree.internal_nodes].min())


class _Regrowth:
    """Best-first growth below the pruned nodes, by each column's best split, if that keeps the order."""

    def __init__(self, problem: Problem, boxes: Boxes, tree: Tree, event: int | None, price: float) -> None:
        self._problem, self._boxes, self._event = problem, boxes, event
        self._least_removed = price * tree.train.weight[0]
        self._offers: list[tuple[float, int, Box, Ints, int, Split, Iterator[Split]]] = []
        self._turn = itertools.count()
        self._shape, self._stop = tree.shape, tree.stop.copy()

    def offer(self, box: Box, rows: Ints, depth: int) -> None:
        settings = self._problem.settings
        values = self._problem.target.values[rows]
        if len(rows) and values.min() == values.max():
            self._stop[box.node] = Stop.PURE
        elif depth >= (math.inf if settings.max_depth is None else settings.max_depth):
            self._stop[box.node] = Stop.TOO_DEEP
        elif len(rows) < max(settings.min_split or 2, 2 * (settings.min_leaf or 1)):
            self._stop[box.node] = Stop.TOO_FEW_ROWS
        else:
            found = each_candidate(self._problem, rows, SILENT, settings.min_gain)
            self._queue(box, rows, depth, (each.split for each in itertools.islice(found, _MOST_TRIED)))

    def _queue(self, box: Box, rows: Ints, depth: int, splits: Iterator[Split]) -> None:
        """Only the next that is worth its price. Most of the others are never needed."""
        for split in splits:
            # Unless one is taken, it is a leaf for the order's sake or the price's, and not for lack of gain.
            self._stop[box.node] = Stop.PRUNED
            if (removed := self._removed(split, rows)) >= self._least_removed:
                heapq.heappush(self._offers, (-removed, next(self._turn), box, rows, depth, split, splits))
                return

    def _removed(self, split: Split, rows: Ints) -> float:
        problem, shape = self._problem, Shape.of([split] + [None] * split.branches)
        stump = problem.tree(problem.estimates(shape, place(shape, problem.table, rows)), _stops())
        errors = node_errors(stump, PruneBy.PROBABILITY) * stump.train.weight[0]
        return float(errors[0] - errors[1:].sum())

    def _value(self, rows: Ints) -> float:
        values = self._problem.target.values[rows]
        values = values if self._event is None else values == self._event
        return float(np.average(values, weights=weights_of(self._problem.row_weights, rows)))

    def grown(self, room: int, progress: Progress) -> tuple[Shape, Ints]:
        """With at most `room` more leaves."""
        while self._offers and room > 0:
            progress.check()
            _, _, box, rows, depth, split, others = heapq.heappop(self._offers)
            taken = branch_of(split, self._problem.table, rows)
            parts = [rows[taken == branch] for branch in range(split.branches)]
            first = len(self._shape)
            nodes = range(first, first + split.branches)
            children = self._boxes.divide(box, split, nodes, [self._value(part) for part in parts])
            if split.branches - 1 > room or any(any(self._boxes.clashes(child)) for child in children):
                self._boxes.close(box)
                self._queue(box, rows, depth, others)
                continue
            room -= split.branches - 1
            self._shape = self._shape.grafted(box.node, Shape.of([split] + [None] * split.branches))
            self._stop = np.append(self._stop, _stops(*[Stop.NO_GAIN] * split.branches))
            self._stop[box.node] = Stop.NONE
            for child in children:
                self.offer(child, parts[child.node - first], depth + 1)
        for _, _, box, *_ in self._offers:
            if not self._shape.branches[box.node]:
                self._stop[box.node] = Stop.LEAF_LIMIT
        return self._shape, self._stop
