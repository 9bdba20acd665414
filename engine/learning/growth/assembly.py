"""From the kernels' records to a Shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.table import Kind
from engine.learning.growth.cuts import c45_cuts, readable_cuts
from engine.learning.growth.kernels.layout import NODE, NODE_BYTES, Records
from engine.learning.growth.kernels.levels import FIELDS, in_level_order
from engine.learning.growth.sorting import sorted_values
from engine.learning.growth.workspace import GrowthWorkspace, Subtree
from engine.parallel import Result, parallel_map
from engine.settings import Algorithm
from engine.tree.shape import CUT, Shape

_KEYS_TO_SHARE = 15_000


class Subtrees:
    """Subtrees in the order in which they were grown. Each takes the place of an earlier one's end node."""

    def __init__(self) -> None:
        self._nodes: list[tuple[int, Records]] = []
        self._keys: list[Ints] = []
        self._node_count = 1
        self.key_count = 0

    def add(self, node: int, subtree: Subtree) -> int:
        """Returns the shift from the subtree's own indices to ids, for all but its root."""
        shift, nodes = self._node_count - 1, subtree.nodes
        nodes["first_child"] += shift
        nodes["key_start"] += self.key_count
        self._nodes.append((node, nodes.view(NODE_BYTES)))
        self._keys.append(subtree.keys)
        self._node_count += len(nodes) - 1
        self.key_count += len(subtree.keys)
        return shift

    def keys(self) -> Ints:
        return np.concatenate(self._keys)

    def nodes(self) -> Records:
        """Uses them up."""
        parts, self._nodes = self._nodes, []
        nodes = np.concatenate([parts[0][1][:1], *(part[1:] for _, part in parts)])
        for node, part in parts:
            nodes[node] = part[0]
        return nodes.view(NODE)


@dataclass(frozen=True, eq=False)
class Grown:
    """A grown shape, why each leaf is one, and where each node's rows are."""

    shape: Shape
    stop: Ints
    # Each node's stretch of the entries.
    start: Ints
    end: Ints


def assemble(
    subtrees: Subtrees, workspace: GrowthWorkspace, meanwhile: Callable[[Grown], Result]
) -> tuple[Grown, Result]:
    """Numbers the nodes level by level, while another thread works out the keys. It uses up the subtrees.

    `meanwhile` is given the numbered nodes before they have their keys.
    """

    def number() -> tuple[Grown, Ints, Result]:
        bare, key_order = _numbered(subtrees.nodes(), workspace.problem.features, subtrees.key_count)
        return bare, key_order, meanwhile(bare)

    jobs: list[Callable[[], Any]] = [number, lambda: _worked_out(subtrees.keys(), workspace)]
    (bare, order, result), (keys, key_branch) = parallel_map(
        lambda job: job(), jobs, subtrees.key_count < _KEYS_TO_SHARE
    )
    shape = replace(bare.shape, keys=keys.take(order), key_branch=key_branch.take(order))
    return replace(bare, shape=shape), result


def _worked_out(noted: Ints, workspace: GrowthWorkspace) -> tuple[Floats, Ints]:
    """Turns the rows that the kernels noted into cuts and categories, with the categories' branches."""
    rows, others, feature = noted.T
    keys, key_branch = np.empty(len(rows)), np.full(len(rows), CUT, np.int32)
    # numpy sorts 16-bit numbers in linear time.
    by_column = np.argsort(feature.astype(np.min_scalar_type(len(workspace.columns))), kind="stable")
    counts = np.bincount(feature)
    used, ends = np.flatnonzero(counts), np.cumsum(counts)
    for at in used:
        column, places = workspace.columns[at], by_column[ends[at] - counts[at] : ends[at]]
        low, other = column.values.take(rows[places]), others[places]
        if column.kind is Kind.CATEGORY:
            keys[places], key_branch[places] = low, other
        elif workspace.problem.settings.algorithm is Algorithm.C45:
            keys[places] = c45_cuts(low, column.values[other], sorted_values(column, workspace.training_rows))
        else:
            keys[places] = readable_cuts(low, column.values.take(other), column.kind)
    return keys, key_branch


def _numbered(nodes: Records, features: Sequence[int], most_keys: int) -> tuple[Grown, Ints]:
    """Without keys, but with their places."""
    matrix, key_order = np.empty((len(FIELDS), len(nodes)), np.int32), np.empty(most_keys, np.intp)
    count, key_count = in_level_order(
        nodes, np.array(features, np.int32), np.empty_like(matrix[0]), matrix, key_order
    )
    fields = dict(zip(FIELDS, matrix[:, :count], strict=True))
    stop, start, end, saw_blanks = (fields.pop(name) for name in ("stop", "start", "end", "saw_blanks"))
    shape = Shape(
        saw_blanks=saw_blanks.astype(bool), keys=np.empty(0), key_branch=np.empty(0, np.int32), **fields
    )
    return Grown(shape, stop.astype(np.int8), start, end), key_order[:key_count]
