"""From the kernels' records to a Shape."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Ints
from engine.data.table import Column, Kind
from engine.learning.growth.cuts import c45_cuts, readable_cuts
from engine.learning.growth.kernels.layout import NODE, NODE_BYTES
from engine.learning.growth.kernels.levels import FIELDS, in_level_order
from engine.learning.growth.sorting import sorted_values
from engine.learning.growth.workspace import GrowthWorkspace, Subtree
from engine.parallel import parallel_map
from engine.settings import Algorithm
from engine.tree.shape import CUT, Shape

_KEYS_TO_SHARE = 15_000


class Subtrees:
    """Subtrees in the order in which they were grown. Each takes the place of an earlier one's end node."""

    def __init__(self) -> None:
        self._subtrees: list[tuple[int, Subtree]] = []
        self._node_count = 1
        self._key_count = 0

    def add(self, node: int, subtree: Subtree) -> int:
        """Returns the shift from the subtree's own indices to ids, for all but its root."""
        shift, nodes = self._node_count - 1, subtree.nodes
        nodes["first_child"] += shift
        nodes["key_start"] += self._key_count
        self._subtrees.append((node, subtree))
        self._node_count += len(nodes) - 1
        self._key_count += len(subtree.keys)
        return shift

    def joined(self) -> Subtree:
        """Uses up the subtrees."""
        subtrees, self._subtrees = self._subtrees, []
        nodes = np.concatenate(
            [
                subtrees[0][1].nodes[:1].view(NODE_BYTES),
                *(subtree.nodes[1:].view(NODE_BYTES) for _, subtree in subtrees),
            ]
        )
        for node, subtree in subtrees:
            nodes[node] = subtree.nodes.view(NODE_BYTES)[0]
        return Subtree(nodes.view(NODE), np.concatenate([subtree.keys for _, subtree in subtrees]))


@dataclass(frozen=True, eq=False)
class Grown:
    """A grown shape, why each leaf is one, and where each node's rows are."""

    shape: Shape
    stop: Ints
    # Each node's stretch of the entries.
    start: Ints
    end: Ints


def assemble(subtree: Subtree, workspace: GrowthWorkspace) -> Grown:
    """Numbers the nodes level by level, while other threads work out the keys. It uses up the subtree."""
    matrix = np.empty((len(FIELDS), len(subtree.nodes)), np.int32)
    rows, others, feature = subtree.keys.T
    keys, key_branch = np.empty(len(rows)), np.full(len(rows), CUT, np.int32)
    key_order = np.empty(len(rows), np.intp)

    def number() -> tuple[int, int]:
        features, order = np.array(workspace.problem.features, np.int32), np.empty_like(matrix[0])
        nodes, subtree.nodes = subtree.nodes, subtree.nodes[:0].copy()
        return in_level_order(nodes, features, order, matrix, key_order)

    def work_out(column: Column, places: Ints) -> None:
        """Turns the rows that the kernels noted into cuts and categories."""
        low, other = column.values.take(rows[places]), others[places]
        if column.kind is Kind.CATEGORY:
            keys[places], key_branch[places] = low, other
        elif workspace.problem.settings.algorithm is Algorithm.C45:
            keys[places] = c45_cuts(low, column.values[other], sorted_values(column, workspace.training_rows))
        else:
            keys[places] = readable_cuts(low, column.values.take(other), column.kind)

    # numpy sorts 16-bit numbers in linear time.
    feature = feature.astype(np.min_scalar_type(len(workspace.columns)))
    by_column = np.argsort(feature, kind="stable")
    ends = np.searchsorted(
        feature, np.arange(len(workspace.columns), dtype=feature.dtype), "right", by_column
    )
    counts = np.diff(ends, prepend=0)
    jobs: list[Callable[[], Any]] = [
        partial(work_out, workspace.columns[at], by_column[ends[at] - counts[at] : ends[at]])
        for at in np.flatnonzero(counts)
    ]
    count, key_count = parallel_map(lambda job: job(), [number, *jobs], len(keys) < _KEYS_TO_SHARE)[0]
    fields, key_order = dict(zip(FIELDS, matrix[:, :count], strict=True)), key_order[:key_count]
    stop, start, end, saw_blanks = (fields.pop(name) for name in ("stop", "start", "end", "saw_blanks"))
    shape = Shape(
        saw_blanks=saw_blanks.astype(bool),
        keys=keys.take(key_order),
        key_branch=key_branch.take(key_order),
        **fields,
    )
    return Grown(shape, stop.astype(np.int8), start, end)
