"""One tree of a forest, packed into a fraction of the memory of a Tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, Ints, ranges
from engine.data.table import Table
from engine.jit import kernel
from engine.tree.routing import route
from engine.tree.shape import NO_NODE, Shape
from engine.tree.tree import Stop, Tree


def _narrow(values: Ints) -> Ints:
    largest = int(values.max(initial=0))
    return values.astype(np.int8 if largest < 2**7 else np.int16 if largest < 2**15 else np.int32)


def _starts(counts: Ints) -> Ints:
    return np.cumsum(counts, dtype=np.int32) - counts


@dataclass(frozen=True, eq=False)
class Member:
    """Nodes are in breadth-first order. Whole numbers have the narrowest signed type that holds them.

    A vote is a class and its share of a leaf's weight or, for a numeric target, class 0 and the leaf's mean.
    """

    # One a node.
    branches: Ints
    # One a split, and the splits' keys end to end, as in Shape.
    column: Ints
    blank: Ints
    unseen: Ints
    saw_blanks: Bools
    key_count: Ints
    keys: Floats
    key_branch: Ints
    # One a leaf, and the leaves' votes end to end.
    stop: Ints
    vote_count: Ints
    vote_class: Ints
    vote_value: Floats

    @staticmethod
    def of(tree: Tree) -> Member:
        """For a tree whose current nodes come first, level by level, as the grower numbers them."""
        shape, train = tree.shape, tree.train
        branches = (shape.branches * ~tree.is_leaf)[: len(tree.nodes)]
        splits, leaves = np.flatnonzero(branches), np.flatnonzero(branches == 0)
        keys = ranges(shape.key_start[splits], shape.key_count[splits])
        if tree.classes:
            vote_count = np.diff(train.entry_start)[leaves]
            entries = ranges(train.entry_start[leaves], vote_count)
            vote_class = train.entry_class[entries]
            vote_value = train.entry_weight[entries] / np.repeat(train.weight[leaves], vote_count)
        else:
            vote_count, vote_class = np.ones(len(leaves), np.int8), np.zeros(len(leaves), np.int8)
            vote_value = train.mean[leaves]
        return Member(
            branches=_narrow(branches),
            column=_narrow(shape.column[splits]),
            blank=_narrow(shape.blank[splits]),
            unseen=_narrow(shape.unseen[splits]),
            saw_blanks=shape.saw_blanks[splits],
            key_count=_narrow(shape.key_count[splits]),
            keys=shape.keys[keys],
            key_branch=_narrow(shape.key_branch[keys]),
            stop=tree.stop[leaves],
            vote_count=_narrow(vote_count),
            vote_class=_narrow(vote_class),
            vote_value=vote_value,
        )

    @property
    def leaves(self) -> int:
        return len(self.stop)

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in vars(self).values())

    def _by_node(self, values: Any, nodes: Ints, others: int, kind: type = np.int32) -> Any:
        spread_out: Any = np.full(len(self.branches), others, kind)
        spread_out[nodes] = values
        return spread_out

    def shape(self) -> Shape:
        branches = self.branches.astype(np.int32)
        splits = np.flatnonzero(branches > 0).astype(np.int32)
        key_count = self._by_node(self.key_count, splits, 0)
        return Shape(
            parent=np.append(np.int32(NO_NODE), np.repeat(splits, branches[splits])),
            first_child=1 + _starts(branches),
            branches=branches,
            column=self._by_node(self.column, splits, -1),
            blank=self._by_node(self.blank, splits, 0),
            unseen=self._by_node(self.unseen, splits, 0),
            saw_blanks=self._by_node(self.saw_blanks, splits, False, bool),
            key_start=_starts(key_count),
            key_count=key_count,
            keys=self.keys,
            key_branch=self.key_branch.astype(np.int32),
        )

    def stops(self) -> Ints:
        """By node, as in Tree."""
        stops: Ints = self._by_node(self.stop, np.flatnonzero(self.branches == 0), Stop.NONE.value, np.int8)
        return stops

    def ends(self, table: Table, rows: Ints | None = None) -> Ints:
        """The node at which each row ends."""
        return route(self.shape(), table, rows)

    def add_votes(self, ends: Ints, sums: Floats, places: Ints | None = None) -> None:
        """Adds to `sums`, of shape (rows, classes or 1), these nodes' votes: at `places`, or in turn."""
        counts = self._by_node(self.vote_count, np.flatnonzero(self.branches == 0), 0)
        places = np.arange(len(ends), dtype=np.int32) if places is None else places.astype(np.int32)
        _add(ends, places, _starts(counts), counts, self.vote_class.astype(np.int32), self.vote_value, sums)


@kernel
def _add(
    ends: Ints, places: Ints, starts: Ints, counts: Ints, classes: Ints, values: Floats, sums: Floats
) -> None:
    """A node's votes are a run of `classes` and `values`. Each row adds those of its end to its place."""
    for index in range(len(ends)):
        start = starts[ends[index]]
        for vote in range(start, start + counts[ends[index]]):
            sums[places[index], classes[vote]] += values[vote]
