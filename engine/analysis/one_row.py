"""One row's way through a tree. A row is a table of one row, with the tree's columns."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from engine.analysis.node_measures import leading_measure
from engine.arrays import Floats, ranges
from engine.data.formulas.columns import derived_again, made_from, with_sources
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.learning.model import Model
from engine.tree.tree import Tree


@dataclass(frozen=True)
class Step:
    """A node's question, and the child that the row goes on to."""

    node: int
    column: int
    child: int
    # Whether the branch's words leave this value out: it goes the way of blanks, or of values not seen here.
    is_unnamed: bool


def row_of(table: Table, position: int) -> Table:
    return Table(
        tuple(Column(each.spec, each.values[position:][:1].copy()) for each in table.columns), table.name
    )


def blank_row(tree: Tree) -> Table:
    row = Table(tuple(Column(spec, np.full(1, np.nan)) for spec in tree.columns))
    # A formula can give a value for blanks.
    return varied(tree, row, {at: np.full(1, np.nan) for at in source_columns(tree, tree.used_columns)})


def source_columns(tree: Tree, columns: Collection[int]) -> list[int]:
    """The file's own columns behind these, in the same order."""
    places = {spec.name: at for at, spec in enumerate(tree.columns)}
    found: list[int] = []
    for at in columns:
        own = (
            with_sources(tree.columns, [tree.columns[at].name])
            if tree.columns[at].formula
            else [tree.columns[at]]
        )
        found += [places[spec.name] for spec in own if not spec.formula]
    return list(dict.fromkeys(found))


def varied(tree: Tree, row: Table, values: Mapping[int, Floats], also: Collection[int] = ()) -> Table:
    """Copies of the row with these values in the file's columns.

    The derived columns follow, if the tree asks about them or they are among `also`.
    """
    count = len(next(iter(values.values()), row.columns[0].values))
    columns = [
        Column(each.spec, values[at] if at in values else np.broadcast_to(each.values, count))
        for at, each in enumerate(row.columns)
    ]
    stale = set(made_from(row.specs, [row.columns[at].name for at in values]))
    needed = (
        with_sources(row.specs, (tree.columns[at].name for at in (*tree.used_columns, *also)))
        if stale
        else []
    )
    scales = {spec.name: spec.labels for spec in needed if spec.kind is Kind.ORDERED}
    for spec in needed:
        if spec.name in stale:
            at = row.position(spec.name)
            columns[at] = as_scored(spec, derived_again(Table(tuple(columns[:at])), spec, scales))
    return replace(row, columns=tuple(columns))


def as_scored(spec: ColumnSpec, made: Column) -> Column:
    """As in a file that is scored, a derived column's new value has no place in its order."""
    if spec.kind is not Kind.ORDERED:
        return made
    return Column(spec, np.where(made.values < len(spec.labels), made.values, np.nan))


def with_values(tree: Tree, row: Table, values: Mapping[int, float]) -> Table:
    return varied(tree, row, {at: np.array([value]) for at, value in values.items()})


def keys_of(tree: Tree, column: int) -> Floats:
    """The cuts, or the categories, that the tree's splits name in a column, in rising order."""
    shape = tree.shape
    asking = tree.internal_nodes[shape.column[tree.internal_nodes] == column]
    return np.unique(shape.keys[ranges(shape.key_start[asking], shape.key_count[asking])])


def path_of(tree: Tree, row: Table) -> list[int]:
    """From the root to the leaf."""
    return tree.shape.path(int(tree.leaf_of(row)[0]))


def steps_of(tree: Tree, row: Table) -> list[Step]:
    path, steps = path_of(tree, row), []
    for node, child in pairwise(path):
        split = tree.split(node)
        assert split is not None
        value = float(row.columns[split.column].values[0])
        if value != value:
            is_unnamed = not split.saw_blanks
        else:
            is_unnamed = bool(split.groups) and not any(value in group for group in split.groups)
        steps.append(Step(node, split.column, child, is_unnamed))
    return steps


def followed_class(model: Model, leaf: int) -> int | None:
    """The class whose rate runs along a path: the event, or else the one that the leaf predicts."""
    if not model.classes:
        return None
    return int(model.tree.prediction[leaf]) if model.event is None else model.event


def rates(model: Model, label: int | None, nodes: list[int]) -> list[float]:
    """The class's rate, or the mean. A node without training rows has that of the one above."""
    measure = leading_measure(model, None if label is None else model.classes[label])
    return list(measure.values(model, model.tree.estimates.basis[nodes]).tolist())
