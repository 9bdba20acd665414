"""What a set of rows adds up to in every node."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints, ranges, weights_of
from engine.data.table import Column
from engine.jit import kernel
from engine.tree.routing import Placement
from engine.tree.shape import Shape


@dataclass(frozen=True, eq=False)
class NodeStatistics:
    """Indexed by node. Rows are counted and weights summed, and the two are kept apart.

    A numeric target fills `mean` and `variance`. Classes fill the entries, which list only the
    classes that a node has, because a full matrix of a thousand classes would not fit in memory.
    """

    classes: int
    rows: Ints
    weight: Floats
    mean: Floats
    variance: Floats
    # A node's entries are entry_start[node]:entry_start[node + 1], in class order.
    entry_start: Ints
    entry_class: Ints
    entry_rows: Ints
    entry_weight: Floats

    @cached_property
    def entry_node(self) -> Ints:
        return np.repeat(np.arange(len(self.rows)), np.diff(self.entry_start))

    def per_node(self, entry_values: Floats) -> Floats:
        """Sums one value an entry over each node."""
        return np.bincount(self.entry_node, entry_values, len(self.rows)).astype(np.float64, copy=False)

    def heaviest(self) -> Floats:
        """The weight of each node's heaviest class."""
        heaviest = np.zeros(len(self.rows))
        np.maximum.at(heaviest, self.entry_node, self.entry_weight)
        return heaviest

    def class_rows(self, nodes: Ints | list[int]) -> Ints:
        """Shape (nodes, classes)."""
        return self._dense(np.asarray(nodes, np.intp), self.entry_rows).astype(np.int64)

    def class_weights(self, nodes: Ints | list[int]) -> Floats:
        """Shape (nodes, classes)."""
        return self._dense(np.asarray(nodes, np.intp), self.entry_weight)

    def weight_of(self, nodes: Ints, classes: Ints) -> Floats:
        """The weight of one given class in each given node."""
        return self._looked_up(nodes, classes, self.entry_weight)

    def rows_of(self, nodes: Ints, classes: Ints) -> Floats:
        """As `weight_of`, in rows."""
        return self._looked_up(nodes, classes, self.entry_rows)

    def _looked_up(self, nodes: Ints, classes: Ints, entry_values: Floats | Ints) -> Floats:
        start, end = self.entry_start.take(nodes), self.entry_start[1:].take(nodes)
        found = np.zeros(len(nodes))
        _look_up(start, end, classes.astype(np.int64), self.entry_class, entry_values, found)
        return found

    def _entries(self, nodes: Ints) -> tuple[Ints, Ints]:
        counts = self.entry_start[nodes + 1] - self.entry_start[nodes]
        return ranges(self.entry_start[nodes], counts), counts

    def _dense(self, nodes: Ints, entry_values: Floats | Ints) -> Floats:
        dense = np.zeros((len(nodes), self.classes))
        if len(nodes) == 1:
            # As for every card and the inspector.
            own = slice(self.entry_start[nodes[0]], self.entry_start[nodes[0] + 1])
            dense[0, self.entry_class[own]] = entry_values[own]
            return dense
        entries, counts = self._entries(nodes)
        dense[np.repeat(np.arange(len(nodes)), counts), self.entry_class[entries]] = entry_values[entries]
        return dense

    def renumbered(self, order: Ints) -> NodeStatistics:
        entries, counts = self._entries(order)
        return NodeStatistics(
            classes=self.classes,
            rows=self.rows[order],
            weight=self.weight[order],
            mean=self.mean[order],
            variance=self.variance[order],
            entry_start=np.append(0, np.cumsum(counts)),
            entry_class=self.entry_class[entries],
            entry_rows=self.entry_rows[entries],
            entry_weight=self.entry_weight[entries],
        )


def node_statistics(
    shape: Shape, placement: Placement, target: Column, weights: Floats | None = None
) -> NodeStatistics:
    """`weights` has one value for each row of the table. The placed rows all have a target."""
    nodes, classes = len(shape), len(target.spec.labels)
    start, end = (np.ascontiguousarray(each, np.int32) for each in (placement.start, placement.end))
    rows = np.subtract(end, start, dtype=np.int64)
    weight, mean, variance = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    room = int(np.minimum(rows, classes).sum()) if classes else 0
    entry_start = np.zeros(nodes + 1, np.int64)
    entries = np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room)
    spans = (shape.first_child, shape.branches, start, end)
    if classes:
        scratch = np.zeros(classes, np.int64), np.zeros(classes)
        weighs = np.empty(0) if weights is None else weights.take(placement.rows)
        _count_classes(
            *spans, target.codes.take(placement.rows), weighs, weight, entry_start, *entries, *scratch
        )
    else:
        values, weighs = target.values.take(placement.rows), weights_of(weights, placement.rows)
        _measure_spread(*spans, values, weighs, weight, mean, variance)
    used = slice(entry_start[0], None)
    if used.start:
        entry_start -= used.start
    return NodeStatistics(
        classes,
        rows,
        weight,
        mean,
        variance,
        entry_start,
        entries[0][used],
        entries[1][used],
        entries[2][used],
    )


@kernel
def _look_up(
    start: Ints, end: Ints, classes: Ints, entry_class: Ints, entry_values: Floats | Ints, found: Floats
) -> None:
    for index in range(len(found)):
        low, high = start[index], end[index]
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (low, middle) if entry_class[middle] > classes[index] else (middle, high)
        if low < high and entry_class[low] == classes[index]:
            found[index] = entry_values[low]


@kernel
def _count_classes(
    first_child: Ints,
    branches: Ints,
    start: Ints,
    end: Ints,
    labels: Ints,
    weights: Floats,
    weight: Floats,
    entry_start: Ints,
    entry_class: Ints,
    entry_rows: Ints,
    entry_weight: Floats,
    class_rows: Ints,
    class_weight: Floats,
) -> None:
    """`weights` is empty if all are 1."""
    # Children come first, so the entries are filled from the back.
    free = len(entry_class)
    entry_start[len(branches)] = free
    for node in range(len(branches) - 1, -1, -1):
        if branches[node]:
            first = first_child[node]
            for entry in range(entry_start[first], entry_start[first + branches[node]]):
                class_rows[entry_class[entry]] += entry_rows[entry]
                class_weight[entry_class[entry]] += entry_weight[entry]
        else:
            own = labels[start[node] : end[node]]
            if len(class_rows) == 2:
                # A sum is vectorised, while each count would wait for the one before.
                class_rows[1] = own.sum()
                class_rows[0] = len(own) - class_rows[1]
            else:
                for label in own:
                    class_rows[np.uint32(label)] += 1
            for index in range(start[node], end[node] if len(weights) else 0):
                class_weight[labels[index]] += weights[index]
        for label in range(len(class_rows) - 1, -1, -1):
            if class_rows[label]:
                free -= 1
                entry_class[free] = label
                entry_rows[free] = class_rows[label]
                entry_weight[free] = class_weight[label] if len(weights) else class_rows[label]
                weight[node] += entry_weight[free]
                class_rows[label] = 0
                class_weight[label] = 0.0
        entry_start[node] = free


@kernel
def _measure_spread(
    first_child: Ints,
    branches: Ints,
    start: Ints,
    end: Ints,
    values: Floats,
    weights: Floats,
    weight: Floats,
    mean: Floats,
    variance: Floats,
) -> None:
    """A node's variance is the weighted mean, over its parts, of (distance to its mean)^2 + own variance."""
    for node in range(len(branches) - 1, -1, -1):
        if end[node] == start[node]:
            continue
        if end[node] - start[node] == 1 and not branches[node] and weights[start[node]]:
            weight[node], mean[node] = weights[start[node]], values[start[node]] + 0.0
            continue
        # A leaf pools its rows, and a parent its children, which have a variance of their own.
        if branches[node]:
            first, last, means, weighs = first_child[node], first_child[node] + branches[node], mean, weight
        else:
            first, last, means, weighs = start[node], end[node], values, weights
        # Sums are taken about a value in the node, so large values keep their small differences.
        origin = values[start[node]]
        total = shift = squares = 0.0
        for index in range(first, last):
            total += weighs[index]
            shift += weighs[index] * (means[index] - origin)
        if total == 0:
            continue
        shift /= total
        for index in range(first, last):
            distance = means[index] - origin - shift
            squares += weighs[index] * (distance * distance + (variance[index] if branches[node] else 0.0))
        weight[node] = total
        mean[node] = origin + shift
        variance[node] = squares / total
