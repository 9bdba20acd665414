"""Which of a split's categories have the most rows, so that labels can name those first."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from engine.arrays import Ints
from engine.tree.shape import CUT, Shape

# The places of a split's keys, from the category with the most training rows at that node to the fewest.
Order = tuple[int, ...]


class ValueOrders:
    """By node. While the rows are at hand, an order is counted only when a label first asks for it."""

    def __init__(
        self, known: Mapping[int, Order] | None = None, codes_in: Callable[[Shape, int], Ints] | None = None
    ) -> None:
        """`codes_in` gives the split column's label positions for a node's training rows."""
        self._known, self._codes_in = dict(known or {}), codes_in

    def largest_first(self, shape: Shape, node: int) -> list[int]:
        """The label positions that a split on a category names."""
        keys = _keys(shape, node)
        return list(keys[list(self._order(shape, node))].tolist())

    def of_splits(self, shape: Shape, nodes: Ints) -> dict[int, Order]:
        """For those nodes at which a branch can have several categories. It needs no rows afterwards."""
        nodes = nodes[shape.key_count[nodes] > 1]
        first, second = (shape.key_branch[shape.key_start[nodes] + place] for place in (0, 1))
        nodes = nodes[(first != CUT) & ((shape.key_count[nodes] > 2) | (first == second))]
        return {node: self._order(shape, node) for node in nodes.tolist()}

    def learn(self, saved: Mapping[int, Order]) -> None:
        self._known.update(saved)

    def renumbered(self, order: Ints) -> ValueOrders:
        kept = np.flatnonzero(np.isin(order, list(self._known))).tolist()
        return ValueOrders({node: self._known[int(order[node])] for node in kept}, self._codes_in)

    def _order(self, shape: Shape, node: int) -> Order:
        count = int(shape.key_count[node])
        if len(self._known.get(node, ())) == count:
            return self._known[node]
        if self._codes_in is None or count < 2:
            return tuple(range(count))
        keys = _keys(shape, node)
        # A blank's position is -1.
        rows = np.bincount(self._codes_in(shape, node) + 1, minlength=keys[-1] + 2)[keys + 1]
        self._known[node] = tuple(np.argsort(-rows, kind="stable").tolist())
        return self._known[node]


def _keys(shape: Shape, node: int) -> Ints:
    return shape.keys[shape.key_start[node] :][: shape.key_count[node]].astype(np.intp)
