"""Rows as the data view lists them, with what the tree makes of each."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa

from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import DAY, counted
from engine.data.values.times import time_cells
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.problem import Role, Seal
from engine.tree.names import named_nodes, node_name
from engine.tree.tree import Tree
from engine.validation.metrics import score_on

# A number counts as mispredicted when it is off by more than this many of the tree's typical errors.
FAR_OFF = 2.0
_ROLE = ColumnSpec("role", Kind.ORDERED, ("training", "holdout", "sealed", "left out", "filtered out"))


@dataclass(frozen=True, eq=False)
class RowList:
    """Some of a table's rows in the order listed, with the columns that the view adds."""

    table: Table
    # Such as "node 4".
    title: str
    # Each has a value for every row of the table. The table's own come after the `added` ones.
    columns: tuple[Column, ...]
    added: int
    # Positions in the table, as listed.
    rows: Ints
    # For every row of the table. None in a list without predictions.
    mispredicted: Bools | None = None
    # How many rows there are, mispredicted or not.
    words: str = ""

    @property
    def mistakes(self) -> int:
        return 0 if self.mispredicted is None else int(np.count_nonzero(self.mispredicted))

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def sorted_by(self, name: str, descending: bool) -> RowList:
        """Blanks come last either way, and equal values keep their order. An unknown name is ignored."""
        if name not in self.names:
            return self
        values = self.columns[self.names.index(name)].values[self.rows]
        return replace(self, rows=self.rows[np.argsort(-values if descending else values, kind="stable")])

    def cells(self, listed: Ints | None = None) -> pa.Table:
        """All the listed rows, or those at the given places, with values as the tree sees them."""
        rows = self.rows if listed is None else self.rows[listed]
        arrays = [_typed(column.spec, column.values[rows]) for column in self.columns]
        return pa.Table.from_arrays(arrays, self.names)


def whole_table(table: Table) -> RowList:
    columns, words = _with_added(table, [], table.columns), counted(table.rows, "row")
    return RowList(table, "rows", columns, 1, np.arange(table.rows), words=words)


def _outermost_first(tree: Tree) -> list[int]:
    return sorted(named_nodes(tree), key=lambda node: tree.shape.position[node])


def node_rows(
    model: Model,
    node: int | None,
    roles: Collection[Role],
    only_mistakes: bool = False,
    seal: Seal | None = None,
) -> RowList:
    """Of one node, or with None of all the named nodes. The target and the columns asked about come first."""
    if Role.SEALED in roles:
        raise InputError("Sealed rows are only ever scored together.")
    problem, tree = model.data, model.tree
    table, inside = problem.table, np.zeros(problem.table.rows, bool)
    nodes = _outermost_first(tree) if node is None else [node]
    for each, role in product(nodes, roles):
        inside[model.rows_in(each, role)] = True
    rows = np.flatnonzero(inside & ~problem.is_hidden(slice(None), seal))
    leaves = tree.leaf_of(table, rows)

    def for_table(values: Floats | Ints | Bools) -> Floats:
        placed = np.full(table.rows, np.nan)
        placed[rows] = values
        return placed

    predicted = for_table(tree.prediction[leaves])
    error = predicted - problem.target.values
    mispredicted = np.abs(error) > _tolerance(model)
    verdict = ColumnSpec("wrong" if tree.classes else "far off", Kind.CATEGORY, ("no", "yes"))
    added = [
        Column(_ROLE, for_table(problem.roles[rows])),
        Column(ColumnSpec("leaf", Kind.NUMBER), for_table(leaves)),
        Column(verdict, np.where(np.isnan(error), np.nan, mispredicted)),
        *([] if tree.classes else [Column(ColumnSpec("error", Kind.NUMBER), error)]),
        Column(replace(tree.target_spec, name="prediction"), predicted),
    ]
    names = _leaf_names(tree)
    if not np.isnan(names.values[leaves]).all():
        added.insert(2, Column(names.spec, for_table(names.values[leaves])))
    steps = (step for each in nodes for step in tree.shape.path(each))
    asked = [int(tree.shape.column[step]) for step in steps if not tree.is_leaf[step]]
    own = tuple(table.columns[at] for at in dict.fromkeys([tree.target, *asked, *model.listed_columns]))
    listed = rows[mispredicted[rows]] if only_mistakes else rows
    title = counted(len(nodes), "named node") if node is None else f"node {node}"
    words = f"{title.capitalize()}: {counted(len(rows), 'row')}"
    if model.settings.sealed or len(rows) < np.count_nonzero(inside):
        words += "; sealed rows are not listed"
    return RowList(table, title, _with_added(table, added, own), len(added) + 1, listed, mispredicted, words)


def _leaf_names(tree: Tree) -> Column:
    """For each node, its own name or that of the nearest named node above it."""
    shape, nodes = tree.shape, _outermost_first(tree)
    labels = {name: at for at, name in enumerate(dict.fromkeys(node_name(tree, node) for node in nodes))}
    by_position = np.full(len(shape), np.nan)
    for node in nodes:
        start = shape.position[node]
        by_position[start : start + shape.span[node]] = labels[node_name(tree, node)]
    return Column(ColumnSpec("segment", Kind.CATEGORY, tuple(labels)), by_position[shape.position])


def may_predict(model: Model, table: Table, row: int, seal: Seal | None = None) -> bool:
    """Whether the row is one of the model's own, and not sealed. A change of kinds keeps a table's cells."""
    if not model.has_rows:
        return False
    own = model.data.table
    is_own = table is own or (table.cells is own.cells and table.cells is not None)
    return is_own and not model.data.is_hidden(row, seal)


def _tolerance(model: Model) -> float:
    tree, train = model.tree, model.train
    if tree.classes:
        return 0.0
    typical = float(np.sqrt(max(0.0, 1 - score_on(tree, train)) * train.variance[0]))
    # A perfect fit still has rounding in its means.
    return max(FAR_OFF * typical, 1e-12 * float(np.abs(tree.prediction[tree.leaves]).max()))


def _with_added(table: Table, added: list[Column], own: tuple[Column, ...]) -> tuple[Column, ...]:
    numbers = Column(ColumnSpec("row", Kind.NUMBER), np.arange(1.0, table.rows + 1))
    taken, renamed = {column.name.lower() for column in own}, []
    for column in (numbers, *added):
        name = column.name
        while name in taken:
            name += "_"
        renamed.append(Column(replace(column.spec, name=name), column.values))
    return (*renamed, *own)


def _typed(spec: ColumnSpec, values: Floats) -> pa.Array:
    blank = np.isnan(values)
    filled = np.where(blank, 0.0, values)
    if spec.kind.has_labels:
        return pa.array(spec.labels, pa.large_string()).take(pa.array(filled.astype(np.int32), mask=blank))
    if spec.kind is Kind.TIME:
        return time_cells(values)
    if spec.kind is Kind.DATE:
        moments = pa.array(np.round(filled * 1e6).astype("datetime64[us]"), mask=blank)
        return moments if (filled % DAY).any() else moments.cast(pa.date32())
    is_whole = (np.abs(filled) < 2**53).all() and (filled == np.floor(filled)).all()
    return pa.array(filled.astype(np.int64) if is_whole else values, mask=blank)
