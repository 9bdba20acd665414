"""Sending rows down a tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.data.table import Kind, Table
from engine.jit import inlined, kernel
from engine.parallel import parallel_map
from engine.tree.shape import CUT, Shape
from engine.tree.split import Split

# A thread takes a block of rows, and routes it in tiles whose part of each column stays in the cache.
_BLOCK, _TILE, _COLUMNS_FETCHED = 32_768, 256, 32


@dataclass(frozen=True, eq=False)
class Placement:
    """Rows, ordered so that those of any node are `rows[start[node]:end[node]]`."""

    rows: Ints
    start: Ints
    end: Ints

    def rows_in(self, node: int) -> Ints:
        return self.rows[self.start[node] : self.end[node]]


class Router(NamedTuple):
    """A shape and a table, as kernels take them."""

    # numba has no quick list of arrays, and one matrix would copy the table, so it gets addresses.
    addresses: Ints
    # The first value that is none of an ordered column's labels; infinite for other columns.
    label_counts: Floats
    first_child: Ints
    branches: Ints
    column: Ints
    blank: Ints
    unseen: Ints
    key_start: Ints
    key_count: Ints
    keys: Floats
    key_branch: Ints


def router(shape: Shape, table: Table, closed: Bools | None = None) -> tuple[Router, list[Floats]]:
    """The router, and the arrays at its addresses, which must be kept for as long as it is used."""
    branches = shape.branches if closed is None else np.where(closed, 0, shape.branches)
    addresses = np.zeros(len(table.columns), np.intp)
    label_counts = np.full(len(table.columns), np.inf)
    values: list[Floats] = []
    for position in np.flatnonzero(np.bincount(shape.column[branches > 0])):
        column = table.columns[position]
        values.append(np.ascontiguousarray(column.values, np.float64))
        addresses[position] = values[-1].ctypes.data
        if column.kind is Kind.ORDERED:
            label_counts[position] = len(column.spec.labels)
    splits = {name: getattr(shape, name) for name in Router._fields[4:]}
    return Router(addresses, label_counts, shape.first_child, branches, **splits), values


def route(shape: Shape, table: Table, rows: Ints | None = None, closed: Bools | None = None) -> Ints:
    """The node at which each row ends: a closed one, or else the last one grown."""
    rows = np.arange(table.rows, dtype=np.int32) if rows is None else np.ascontiguousarray(rows, np.int32)
    if len(rows) and not 0 <= rows.min() <= rows.max() < table.rows:
        raise IndexError("A row is outside the table.")
    routes, _alive = router(shape, table, closed)
    ends = np.empty(len(rows), np.int32)
    # The usual split, one cut on a number, needs only an address and a cut. NaN marks the others.
    asks = routes.branches > 0
    address = np.where(asks, routes.addresses[shape.column], 0)
    cut = np.full(len(shape), np.nan)
    simple = np.flatnonzero(asks & (shape.key_count == 1) & np.isinf(routes.label_counts[shape.column]))
    simple = simple[shape.key_branch[shape.key_start[simple]] == CUT]
    cut[simple] = shape.keys[shape.key_start[simple]]
    # Low ids are near the root, so theirs are the columns that most rows are asked about.
    busy = np.fromiter(dict.fromkeys(address[asks][:1000].tolist()), np.intp)[:_COLUMNS_FETCHED]
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)]
    parallel_map(
        lambda at: _route(routes, address, cut, busy, rows[at], np.empty(_TILE, np.uint32), ends[at]), blocks
    )
    return ends


def branch_of(split: Split, table: Table, rows: Ints) -> Ints:
    """The branch that each row takes."""
    return route(Shape.of([split] + [None] * split.branches), table, rows) - 1


def place(shape: Shape, table: Table, rows: Ints) -> Placement:
    """Follows the rows through pruned nodes too, so pruning and restoring need no new placement."""
    return placed_at(shape, rows, route(shape, table, rows))


def placed_at(shape: Shape, rows: Ints, ends: Ints) -> Placement:
    """For rows whose last nodes are known. Those of one node keep their order."""
    rows, positions = np.ascontiguousarray(rows, np.int32), shape.position[ends]
    offsets = np.append(0, np.cumsum(np.bincount(positions, minlength=len(shape.preorder))))
    ordered = np.empty_like(rows)
    _group(rows, positions, offsets.copy(), ordered)
    first = np.maximum(shape.position, 0)
    return Placement(ordered, offsets[first], offsets[first + shape.span])


@kernel
def _group(rows: Ints, positions: Ints, free: Ints, ordered: Ints) -> None:
    for index in range(len(rows)):
        ordered[free[positions[index]]] = rows[index]
        free[positions[index]] += 1


def _typed_read(_: Any, address: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        double = context.get_value_type(numba.float64)
        column = builder.inttoptr(arguments[0], double.as_pointer())
        return builder.load(builder.gep(column, [arguments[1]]))

    return numba.float64(address, row), generate


_read = intrinsic(_typed_read)


@inlined
def branch_taken(routes: Router, node: np.uint32, row: int) -> np.int32:
    asked = np.uint32(routes.column[node])
    value = _read(routes.addresses[asked], row)
    first, size = np.uint32(routes.key_start[node]), routes.key_count[node]
    if value != value:
        return np.int32(routes.blank[node])
    if value >= routes.label_counts[asked]:
        return np.int32(routes.unseen[node])
    if size == 1 and routes.key_branch[first] == CUT:
        return np.int32(value > routes.keys[first])
    below, left = 0, size
    while left > 0:
        half = left >> 1
        above = value > routes.keys[first + below + half]
        below += half + 1 if above else 0
        left = left - half - 1 if above else half
    if size == 0 or routes.key_branch[first] == CUT:
        return np.int32(below)
    if below < size and routes.keys[first + below] == value:
        return np.int32(routes.key_branch[first + below])
    return np.int32(routes.unseen[node])


@kernel
def _route(
    routes: Router, address: Ints, cut: Floats, busy: Ints, rows: Ints, moving: NDArray[np.uint32], ends: Ints
) -> float:
    """The result means nothing. It keeps the compiler from dropping the reads that fill the cache."""
    fetched = 0.0
    for start in range(0, len(rows), len(moving)):
        count = min(len(moving), len(rows) - start)
        # One read for each cache line, in order, costs far less than the scattered misses that it saves.
        step = max(1, 8 * count // (abs(rows[start + count - 1] - rows[start]) + 1))
        for column in busy:
            for index in range(start, start + count, step):
                fetched += _read(column, rows[np.uint64(index)])
        for index in range(count):
            ends[start + index] = 0
            moving[index] = start + index
        # A tile's rows step down one level together, so the reads do not wait for one another.
        while count and address[0]:
            still = np.uint64(0)
            for index in range(count):
                place = moving[np.uint64(index)]
                node = np.uint32(ends[place])
                value = _read(address[node], rows[place])
                if value != value or cut[node] != cut[node]:
                    branch = branch_taken(routes, node, rows[place])
                else:
                    branch = np.int32(value > cut[node])
                child = np.uint32(routes.first_child[node] + branch)
                ends[place] = child
                moving[still] = place
                still += np.uint64(address[child] != 0)
            count = int(np.int64(still))
    return fetched
