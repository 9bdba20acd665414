"""The pruning sequence of a tree as it now stands, which the size slider runs along. It needs no rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.text import counted
from engine.editing.annotating import annotated, held_open
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.monotone import boxes_of, has_order
from engine.learning.problem import Problem
from engine.learning.pruning.complexity import collapse_points, node_errors
from engine.learning.pruning.cross_validation import grow_to_prune, size_curve
from engine.learning.pruning.curve import SizeCurve
from engine.learning.recommended.learner import recommended_tree
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, PruneBy
from engine.tree.boxes import Box, Clash
from engine.tree.tree import Stop, Tree


@dataclass(frozen=True, eq=False)
class Sizes:
    """Every tree in it keeps locks, edits by hand and monotone columns. None adds a split on an excluded one.

    It runs through the tree that it sets out from, which a learner need not have chosen by training error.
    """

    start: tuple[int, ...]
    # What the monotone columns ask for.
    asked: object

    # Indexed by node: the splits that every size has, and the nodes that no size goes below.
    held: Bools
    closed: Bools
    # The other splits, and those of them that some size has, from the most useful down, parents first.
    free: Ints
    order: Ints
    # Of the tree that has the first 0, 1, 2, ... of those.
    leaves: Ints
    train_error: Floats
    # The positions in `leaves` of the trees that keep the monotone columns.
    allowed: Ints
    # Those of them whose trees are the best at some complexity.
    steps: Ints
    keeps_edits: bool

    @staticmethod
    def of(model: Model) -> Sizes:
        tree, shape = model.tree, model.tree.shape
        held, closed = held_open(tree), _closed(model)
        errors = node_errors(tree, model.settings.prune_by)
        start, nodes = _start(model), shape.reached(closed)
        free = nodes[~closed[nodes] & ~held[nodes]]
        ends = closed | ~(held | np.isin(np.arange(len(shape)), start))
        is_open = np.zeros(len(shape), bool)
        is_open[shape.reached(ends)] = True
        is_open &= ~ends
        points = np.where(
            is_open,
            collapse_points(shape, errors, ends, held),
            collapse_points(shape, errors, closed, held | is_open),
        )
        order = free[np.lexsort((shape.depth[free], -points[free], ~is_open[free]))]
        opened = int(is_open[order].sum())
        allowed = np.arange(len(order) + 1)
        if has_order(model):
            order, allowed = _in_order(model, order, opened)

        removed = errors - np.bincount(shape.parent[nodes[1:]], errors[nodes[1:]], len(shape))
        added = shape.branches - 1
        leaves = np.cumsum(np.append(1 + added[held].sum(), added[order]))
        train_error = errors[0] - np.cumsum(np.append(removed[held].sum(), removed[order]))
        # Collapse points that differ only by rounding are one step.
        ranked = np.concatenate([[np.inf], points[order], [-np.inf]])
        is_step = ranked[1:] < ranked[:-1] * (1 - 1e-9)
        is_step[[allowed[0], opened]] = True
        steps = allowed[is_step[allowed]]
        keeps_edits = bool(held.any() or (_closed_by_hand(tree) & (shape.branches > 0))[nodes].any())
        train_error = np.maximum(train_error, 0.0)
        return Sizes(
            start, _asked(model), held, closed, free, order, leaves, train_error, allowed, steps, keeps_edits
        )

    def suits(self, before: Model, after: Model) -> bool:
        """Whether these sizes, which are those of `before`, are those of `after` too."""
        tree = after.tree
        return (
            tree.estimates is before.tree.estimates
            and _asked(after) == self.asked
            and np.array_equal(_closed(after), self.closed)
            and np.array_equal(held_open(tree), self.held)
            and _start(after) == self.start
        )

    def nearest(self, leaves: int) -> int:
        sizes = self.leaves[self.steps]
        return int(sizes[np.abs(sizes - leaves).argmin()])

    def resized(self, model: Model, leaves: int) -> Model:
        """The largest tree that has at most this many leaves. It is `model` itself if nothing changes."""
        sizes = self.leaves[self.allowed]
        if leaves < sizes[0]:
            least = counted(int(sizes[0]), "leaf", "leaves")
            kept = "locked nodes, its actions" if model.tree.actions else "locked nodes"
            cause = f" to keep its {kept} and splits made by hand" if self.held.any() else ""
            raise InputError(f"The tree needs at least {least}{cause}, so it cannot have {leaves}.")
        opened = self.allowed[np.searchsorted(sizes, leaves, "right") - 1]
        tree = _opened(model.tree, self.free, self.order[:opened])
        if np.array_equal(tree.nodes, model.tree.nodes):
            return model
        return replace(model.with_tree(tree), resized_from=self.start)


def _start(model: Model) -> tuple[int, ...]:
    start = model.resized_from
    return tuple(model.tree.internal_nodes.tolist()) if start is None else start


def _asked(model: Model) -> object:
    return model.settings.monotone and (model.settings.monotone, model.event)


def _opened(tree: Tree, free: Ints, opened: Ints) -> Tree:
    stop = tree.stop.copy()
    stop[free], stop[opened] = Stop.PRUNED, Stop.NONE
    return replace(tree, stop=stop)


def _in_order(model: Model, order: Ints, opened: int) -> tuple[Ints, Ints]:
    """The order without the further splits that break a monotone column, and the sizes that break none.

    The first `opened` splits make the tree to start from. What that one breaks already does not count.
    """
    shape, start = model.tree.shape, _opened(model.tree, order, order[:opened])
    boxes, values = boxes_of(model, start)
    leaves = {box.node: box for box in boxes.leaves()}
    marked = {clash.split.node for box in leaves.values() for clash in boxes.clashes(box)}

    def new_clashes(box: Box) -> Iterator[Clash]:
        return (clash for clash in boxes.clashes(box) if clash.split.node not in marked)

    kept = order[:opened].tolist()
    for node in order[opened:].tolist():
        if (box := leaves.get(node)) and (split := shape.split(node)):
            children = boxes.divide(box, split, shape.children(node), values[shape.children(node)].tolist())
            if any(any(new_clashes(child)) for child in children):
                boxes.close(box)
            else:
                kept.append(node)
                leaves.update({child.node: child for child in children})
    allowed = list(range(len(kept), opened - 1, -1))

    boxes, _ = boxes_of(model, start)
    every, clashing = {box.node: box for box in boxes.every()}, list[Clash]()
    for count in range(opened - 1, -1, -1):
        if box := every.get(kept[count]):
            clashing = [each for each in clashing if box not in (each.leaf.parent, each.other.parent)]
            boxes.close(box)
            clashing += new_clashes(box)
        if not clashing:
            allowed.append(count)
    return np.array(kept, order.dtype), np.array(allowed[::-1])


def error_name(model: Model) -> str:
    """What both curves measure."""
    if not model.tree.classes:
        return "Squared error"
    if model.settings.prune_by is PruneBy.COST:
        return "Cost per row" if model.settings.costs else "Error rate"
    return "Brier score"


def cross_validated(problem: Problem, progress: Progress = SILENT) -> SizeCurve:
    """The curve of the settings, for a tree that came without one. Edits by hand do not enter it."""
    rows = problem.rows()
    share = 1.5 / (problem.settings.folds + 1)
    is_recommended = problem.settings.algorithm is Algorithm.AUTO
    grower = recommended_tree if is_recommended else grow_to_prune
    tree = grower(problem, rows, progress.part(0, share))
    curve = size_curve(problem, tree, rows, progress.part(share, 1), grower)
    # That learner chooses its own size, which stays the advice.
    nearest = int(np.abs(curve.leaves - len(tree.leaves)).argmin())
    return replace(curve, chosen=nearest) if is_recommended else curve


def _closed(model: Model) -> Bools:
    tree = model.tree
    is_pruned = tree.is_leaf | ~tree.is_current
    return np.asarray(_closed_by_hand(tree) | (is_pruned & np.isin(tree.shape.column, list(model.excluded))))


def _closed_by_hand(tree: Tree) -> Bools:
    locked_leaves = tree.is_leaf & annotated(tree, lambda annotation: annotation.locked)
    return np.asarray((tree.shape.branches == 0) | (tree.stop == Stop.PRUNED_BY_HAND.value) | locked_leaves)
