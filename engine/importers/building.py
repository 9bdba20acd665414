"""From another tool's tree to a model without rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.table import ColumnSpec, Kind
from engine.data.text import quoted
from engine.errors import InputError
from engine.importers.foreign import LARGEST_FIGURE, Foreign, Fork, Node, damaged, not_reproduced
from engine.learning.maker import EITHER, Maker, gap_notes
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.progress import Progress
from engine.settings import Pruning, Settings
from engine.tree.cuts import written
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import NodeEstimates, Stop, Tree

_MOST_ROWS = 1e15
# The weight of a leaf that no row reached and that has probabilities of its own. It scales them exactly.
TRACE = 2.0**-40

LACKS_FIGURES = Wording(
    "lacks-figures",
    "The file lacks some of its nodes' counts or spreads, so the tree shows no rates or scores.",
    command="Give the table as DATA for those.",
    window="Open the table for those.",
)()
_IN_32_BITS = Wording("cuts-in-32-bits", "Its cuts compare numbers in 32 bits, as its maker does.")


@dataclass(frozen=True)
class _Reach:
    """What the way to a node has left of one column's values."""

    low: float = -math.inf
    high: float = math.inf
    # None for all of them.
    labels: Sequence[int] | None = None
    blank: bool = True
    unseen: bool = True


_Branches = list[tuple[Node, _Reach]]


def model_of(foreign: Foreign, progress: Progress) -> Model:
    nodes, splits, gaps, unnamed = _walk(foreign, progress)
    shape, columns = Shape.of(splits), foreign.columns
    classes = len(columns[-1].labels)
    leaves = [node for node, split in zip(nodes, splits, strict=True) if split is None]
    lacks_counts = any(node.rows is None for node in leaves)
    lacks_probabilities = bool(classes) and any(node.weights is None and node.rows != 0 for node in leaves)
    lacks_figures = _fill_in(nodes, shape, classes) or foreign.lacks_figures
    counted, weighted = _statistics(nodes, shape, classes)
    # Some makers write each leaf's shares in place of its counts.
    is_one_row = counted.rows[counted.entry_node] == 1
    lacks_counts |= has_no_counts(shape, counted) and bool((counted.entry_weight[is_one_row] < 1).any())
    lacks_figures |= lacks_counts
    shape = _naming_blanks(shape, counted, gaps)
    with_blanks = set(shape.column[shape.saw_blanks].tolist())
    specs = tuple(replace(spec, has_blanks=at in with_blanks) for at, spec in enumerate(columns))
    stated = np.array([node.value for node in nodes], np.float64)
    stop = np.where(shape.branches > 0, Stop.NONE, Stop.IMPORTED).astype(np.int8)
    estimates = NodeEstimates(shape, weighted, foreign.criterion, stated=stated)
    tree = Tree(specs, len(specs) - 1, estimates, stop)
    settings = Settings(columns[-1].name, criterion=foreign.criterion, prune=Pruning.NONE, holdout=0.0)
    named_gaps = {columns[column].name: gap for column, gap in gaps.values()}
    maker = Maker(
        foreign.maker,
        lacks_figures,
        tuple(named_gaps.items()),
        lacks_counts,
        lacks_probabilities,
        tuple(unnamed.items()),
    )
    notes = (*([LACKS_FIGURES] if lacks_figures else []), *gap_notes(maker, tree), *_single_notes(tree))
    resolved = settings.resolved(classes, int(counted.rows[0]))
    return Model(tree, resolved, None, counted, None, notes=notes, maker=maker)


def _single_notes(tree: Tree) -> Iterator[Note]:
    columns = np.repeat(tree.shape.column, tree.shape.key_count).tolist()
    cuts = zip(columns, tree.shape.keys.tolist(), strict=True)
    if any(written(tree.columns[at], cut).is_single for at, cut in cuts):
        yield _IN_32_BITS()


def has_no_counts(shape: Shape, counted: NodeStatistics) -> bool:
    """Whether each leaf stands as one row."""
    return bool(counted.rows[shape.branches == 0].max() == 1)


def _walk(
    foreign: Foreign, progress: Progress
) -> tuple[list[Node], list[Split | None], dict[int, tuple[int, str]], dict[int, str]]:
    """The nodes that a row can reach, level by level, with their splits, and then the gaps by node.

    Those for blanks are a column and a cause, and those for categories that no branch names are a cause.
    """
    nodes, splits, gaps, unnamed = [foreign.root], list[Split | None](), {}, {}
    reaches: dict[int, Mapping[int, _Reach]] = {0: {}}
    while (at := len(splits)) < len(nodes):
        progress.check()
        fork, reach = nodes[at].fork, reaches.pop(at, {})
        if fork is None:
            splits.append(None)
            continue
        if fork.column is None:
            nodes[at], reaches[at] = _only(fork.targets), reach
            continue
        own = reach.get(fork.column, _Reach())
        spec = foreign.columns[fork.column]
        left_out = fork.left_out if _leaves_out(fork, spec, own) else ""
        causes = EITHER.join(filter(None, (fork.unknown if own.unseen else "", left_out)))
        split, branches = _split(fork, fork.column, spec, own)
        if left_out and (len(branches) < 2 or spec.kind is not Kind.CATEGORY):
            raise InputError(
                f"It has no branch for some values of {quoted(spec.name)}, and there uses {left_out}."
            )
        if len(branches) < 2:
            if own.blank and fork.gap:
                raise not_reproduced(fork.gap)
            nodes[at], reaches[at] = _only([child for child, _ in branches]), reach
            continue
        if own.blank and fork.gap:
            gaps[at] = fork.column, fork.gap
        if causes:
            unnamed[at] = causes
        splits.append(split)
        for child, left in branches:
            reaches[len(nodes)] = {**reach, fork.column: replace(left, unseen=False) if causes else left}
            nodes.append(child)
    return nodes, splits, gaps, unnamed


def _leaves_out(fork: Fork, spec: ColumnSpec, reach: _Reach) -> bool:
    """Whether a value that the maker accepts, and that comes this way, gets no prediction."""
    if spec.kind is not Kind.CATEGORY:
        return any(target is None for target, _ in _reached(fork, reach))
    labels = range(len(fork.targets)) if reach.labels is None else reach.labels
    has_unseen = reach.unseen and not fork.unknown
    return (has_unseen and fork.unseen is None) or any(fork.targets[label] is None for label in labels)


def _only(targets: Sequence[Node | None]) -> Node:
    """Where every row goes one way, that node takes its parent's place."""
    if not targets or targets[0] is None:
        raise InputError("It has a node below which no row gets a prediction.")
    return targets[0]


def _split(fork: Fork, column: int, spec: ColumnSpec, reach: _Reach) -> tuple[Split, _Branches]:
    """A value that the maker leaves without a prediction has the largest branch, for after a recount."""
    is_category = spec.kind is Kind.CATEGORY
    branches = _groups(fork, reach) if is_category else _ranges(fork, spec, reach)
    cuts = () if is_category else tuple(left.high for _, left in branches[:-1])
    if is_category and not branches and fork.targets:
        branches = _groups(fork, _Reach())[:1]

    def branch_for(target: Node | None, is_reached: bool) -> int:
        children = [child for child, _ in branches]
        if target in children:
            return children.index(target)
        if target is None or not is_reached:
            return max(range(len(children)), key=lambda at: children[at].rows or 0, default=0)
        branches.append((target, _Reach(0.0, 0.0, ())))
        return len(children)

    unseen = branch_for(fork.unseen, reach.unseen and is_category)
    blank = branch_for(fork.blank, reach.blank)
    groups = tuple(tuple(left.labels or ()) for _, left in branches) if is_category else ()
    return Split(column, len(branches), blank, unseen, cuts, groups), [
        (child, replace(left, blank=reach.blank and at == blank, unseen=reach.unseen and at == unseen))
        for at, (child, left) in enumerate(branches)
    ]


def _groups(fork: Fork, reach: _Reach) -> _Branches:
    groups: dict[Node, list[int]] = {}
    for label in range(len(fork.targets)) if reach.labels is None else reach.labels:
        if (target := fork.targets[label]) is not None:
            groups.setdefault(target, []).append(label)
    return [(child, _Reach(labels=labels)) for child, labels in groups.items()]


def _reached(fork: Fork, reach: _Reach) -> list[tuple[Node | None, float]]:
    """The target and the upper end of each range that values can come to."""
    edges = [-math.inf, *fork.cuts, math.inf]
    return [
        (target, high)
        for target, low, high in zip(fork.targets, edges, edges[1:], strict=False)
        if max(low, reach.low) < min(high, reach.high)
    ]


def _ranges(fork: Fork, spec: ColumnSpec, reach: _Reach) -> _Branches:
    reached = [(target, high) for target, high in _reached(fork, reach) if target is not None]
    branches, seen, low = list[tuple[Node, _Reach]](), set[Node](), reach.low
    for child, run in groupby(reached, lambda pair: pair[0]):
        if child in seen and (child.fork or child.rows != 0):
            raise not_reproduced(f"a branch for separate ranges of {quoted(spec.name)}")
        high = list(run)[-1][1]
        branches.append((child, _Reach(low, min(high, reach.high))))
        seen.add(child)
        low = high
    if branches:
        branches[-1] = branches[-1][0], replace(branches[-1][1], high=reach.high)
    return branches


def _fill_in(nodes: list[Node], shape: Shape, classes: int) -> bool:
    """A parent's missing figures are its children's, pooled. Says whether any of a leaf's were made up."""
    is_made_up = False
    for at in reversed(range(len(nodes))):
        node, below = nodes[at], [nodes[child] for child in shape.children(at)]
        if node.rows is None:
            node.rows = sum(child.rows or 0 for child in below) if below else 1.0
            is_made_up |= not below
        if classes and node.weights is None:
            if below:
                node.counts = _stacked(below, "counts").sum(axis=0)
                node.weights = _stacked(below, "weights")[_stacked(below, "rows") > 0].sum(axis=0)
            else:
                node.counts = node.weights = node.rows * (np.arange(classes) == node.value)
                is_made_up |= node.rows > 0
        if not classes:
            is_made_up |= not below and node.variance is None and node.rows > 0
            _fill_in_spread(node, below)
        if node.value is None and node.weights is not None:
            node.value = float(node.weights.argmax())
    return is_made_up


def _fill_in_spread(node: Node, below: list[Node]) -> None:
    node.weight = node.rows if node.weight is None else node.weight
    mean = variance = 0.0
    if below and (node.value is None or node.variance is None):
        means, weights = _stacked(below, "value"), _stacked(below, "weight") + TRACE
        mean = float(np.average(means, weights=weights))
        variance = float(np.average((means - mean) ** 2 + _stacked(below, "variance"), weights=weights))
    node.value = mean if node.value is None else node.value
    node.variance = variance if node.variance is None else node.variance


def _stacked(nodes: Sequence[Node], figure: str) -> Floats:
    figures = np.array([getattr(node, figure) for node in nodes], np.float64)
    if not (np.abs(figures) <= (_MOST_ROWS if figure in ("rows", "counts") else LARGEST_FIGURE)).all():
        raise damaged("a node's figure is too large, or is not a number")
    if figure != "value" and (figures < 0).any():
        raise damaged("a node's count is negative")
    return figures


def _statistics(nodes: list[Node], shape: Shape, classes: int) -> tuple[NodeStatistics, NodeStatistics]:
    """What the maker's rows add up to, and the same with the weights that it predicts by."""
    sizes = _stacked(nodes, "rows")
    # Weighted rows can add up to less than one.
    rows = np.maximum(np.rint(sizes), sizes > 0).astype(np.int64)
    if not classes:
        weight, mean, variance = (_stacked(nodes, figure) for figure in ("weight", "value", "variance"))
        none = np.zeros((len(nodes), 0))
        counted = replace(dense_statistics(rows, none, none), weight=weight, mean=mean, variance=variance)
        weighted = counted
    else:
        counts, weights = _stacked(nodes, "counts"), _stacked(nodes, "weights")
        whole = np.diff(np.rint(_shares(counts).cumsum(axis=1) * rows[:, None]), prepend=0)
        empty = np.flatnonzero(rows[1:] == 0) + 1
        is_like_parent = (_shares(weights[empty]) == _shares(weights[shape.parent[empty]])).all(axis=1)
        weights[empty] *= np.where(is_like_parent, 0.0, TRACE)[:, None]
        counted = dense_statistics(rows, whole, counts)
        weighted = counted if (counts == weights).all() else dense_statistics(rows, whole, weights)
    if not (rows[0] and counted.weight[0] and weighted.weight[0]):
        raise damaged("its root has no rows")
    return counted, weighted


def _shares(weights: Floats) -> Floats:
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1.0))


def dense_statistics(rows: Ints, class_rows: Floats, class_weights: Floats) -> NodeStatistics:
    """The last two have the shape (nodes, classes)."""
    is_listed = (class_rows > 0) | (class_weights > 0)
    return NodeStatistics(
        classes=class_rows.shape[1],
        rows=rows.astype(np.int64),
        weight=class_weights.sum(axis=1),
        mean=np.zeros(len(rows)),
        variance=np.zeros(len(rows)),
        entry_start=np.append(0, np.cumsum(is_listed.sum(axis=1))),
        entry_class=np.nonzero(is_listed)[1].astype(np.int32),
        entry_rows=class_rows[is_listed].astype(np.int64),
        entry_weight=class_weights[is_listed],
    )


def _naming_blanks(shape: Shape, counted: NodeStatistics, gaps: Mapping[int, tuple[int, str]]) -> Shape:
    """Makers that met no blanks send them to the largest branch. Any other way is worth naming."""
    asking = np.flatnonzero(shape.branches)
    largest = np.zeros(len(shape), np.int64)
    np.maximum.at(largest, shape.parent[1:], counted.rows[1:])
    is_chosen = counted.rows[shape.first_child[asking] + shape.blank[asking]] < largest[asking]
    columns = [*shape.column[asking[is_chosen]], *(column for column, _ in gaps.values())]
    saw_blanks = np.isin(shape.column, columns)
    saw_blanks[list(gaps)] = False
    return replace(shape, saw_blanks=saw_blanks)
