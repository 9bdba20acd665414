"""The swap set: the rows that each pair of an old and a new decision holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.segments import Segments
from engine.analysis.totals import Totals, row_totals
from engine.arrays import Bools, Ints
from engine.data.filters import matching_rows
from engine.data.findings import Findings
from engine.data.inference.building import table_from_cells
from engine.data.names import meant
from engine.data.profile import few_numbers
from engine.data.schema import Schema
from engine.data.table import Column, Table
from engine.data.text import quoted, value_text
from engine.errors import InputError
from engine.learning.model import Model
from engine.notes import Wording
from engine.progress import SILENT
from engine.tree.actions import NO_ACTION
from engine.tree.tree import Tree

MOST_DECISIONS = 50
_NO_DECISIONS = Wording(
    "no-decisions",
    "{tree} predicts a number and has no actions, so it has no decisions to compare.",
    command="edit --action assigns one.",
    window="Assign an action first.",
)


@dataclass(frozen=True, eq=False)
class Decisions:
    """One for each row of a table, as a position in `names`. None is a blank, or no action."""

    names: Sequence[str | None]
    positions: Ints


@dataclass(frozen=True, eq=False)
class OldTree:
    """A variant, which decides by its leaves."""

    model: Model
    name: str

    def decisions(self, leaves: Ints) -> Decisions:
        by_node = _by_node(self.model.tree, f"The variant {quoted(self.name)}")
        return Decisions(by_node.names, by_node.positions[leaves])


@dataclass(frozen=True)
class IfThen:
    """Such as Decline if "Records is yes", and otherwise Approve."""

    condition: str
    then: str
    otherwise: str

    def decisions(self, meets: Bools) -> Decisions:
        names = list(dict.fromkeys([self.then, self.otherwise]))
        return Decisions(names, np.where(meets, 0, names.index(self.otherwise)))


# What old decisions go by. A str names a column that holds them.
Basis = str | OldTree | IfThen


@dataclass(frozen=True)
class OldPolicy:
    """What the tree's decisions are set against."""

    basis: Basis

    @property
    def words(self) -> str:
        basis = self.basis
        if isinstance(basis, OldTree):
            return f"the variant {basis.name}"
        return f"{basis.then} if {basis.condition}" if isinstance(basis, IfThen) else basis

    def decide(self, table: Table) -> Decisions:
        basis = self.basis
        if isinstance(basis, OldTree):
            return basis.decisions(tree_leaves(basis.model, table))
        if isinstance(basis, IfThen):
            return basis.decisions(matching_rows(table, [basis.condition]))
        return column_decisions(table[basis])


@dataclass(frozen=True, eq=False)
class SwapSet:
    """One entry for each pair that has rows."""

    old: list[str | None]
    new: list[str | None]
    totals: Totals
    # The old decisions that occur, in their own order.
    olds: list[str | None]

    @property
    def is_swapped(self) -> list[bool]:
        """Letter case is no difference: a column's "approve" is the action Approve."""
        return [
            (old or "").casefold() != (new or "").casefold()
            for old, new in zip(self.old, self.new, strict=True)
        ]

    @property
    def shares_names(self) -> bool:
        """Otherwise, as with 0 and 1 against Approve and Decline, nothing says which rows swapped."""
        return not {old.casefold() for old in self.old if old}.isdisjoint(
            new.casefold() for new in self.new if new
        )


def swap_set(segments: Segments, old: Decisions) -> SwapSet:
    """`old` is for the table of the segments' rows."""
    sample = segments.sample
    new = _by_node(segments.model.tree, "The tree")
    decided = new.positions[segments.leaves]
    # A new decision goes by the place of its best leaf, which orders them as the segments are.
    _, best, alike = np.unique(decided, return_index=True, return_inverse=True)
    pairs = best[alike][segments.row_ranks] * len(old.names)
    pairs += old.positions[sample.rows]
    found, groups = np.unique(pairs, return_inverse=True)
    news, olds = np.divmod(found, len(old.names))
    totals = row_totals(segments.model, sample, groups, len(found), segments.event)
    occurring = [old.names[at] for at in np.unique(olds)]
    return SwapSet([old.names[at] for at in olds], [new.names[at] for at in decided[news]], totals, occurring)


def _by_node(tree: Tree, called: str) -> Decisions:
    """A tree decides by its actions or, if it has none, by the class that it predicts."""
    if tree.actions:
        positions = np.where(tree.action_index == NO_ACTION, len(tree.actions), tree.action_index)
        return Decisions([*(action.name for action in tree.actions), None], positions)
    if not tree.classes:
        raise InputError(_NO_DECISIONS(tree=called))
    return Decisions(tree.classes, tree.prediction.astype(np.int64))


def decision_names(model: Model) -> list[str]:
    """The tree's own decisions, from that of its best leaf to that of its last."""
    if not model.tree.actions and not model.classes:
        return []
    decisions = _by_node(model.tree, "The tree")
    positions = decisions.positions[Segments.of(model).leaves].tolist()
    return [name for at in dict.fromkeys(positions) if (name := decisions.names[at])]


def decision_columns(model: Model) -> list[str]:
    """Those with few enough values to be decisions."""
    return [
        column.name
        for column in model.data.table.columns
        if column.name != model.settings.target
        and 0 < len(column.spec.labels or few_numbers(column)) <= MOST_DECISIONS
    ]


def tree_leaves(other: Model, table: Table) -> Ints:
    """For each row of another tree's table, which may be another file or have other kinds of column."""
    schema = Schema.of(other)
    # A column may keep its formula while one that it is made from has another.
    used = (at for at, spec in enumerate(other.columns) if spec.name in schema.used)
    is_alike = all(table.specs[at : at + 1] == other.columns[at : at + 1] for at in used)
    if not is_alike or (table.cells is not None and not schema.needed <= schema.places(table.cells).keys()):
        assert table.cells is not None
        table = schema.table_of(table.cells, table.name, table.options, Findings(), SILENT)
    return other.tree.leaf_of(table)


def check_decisions(name: str, different: int) -> None:
    if different > MOST_DECISIONS:
        raise InputError(
            f"{quoted(name)} has {different:,} different values, "
            f"and a column of decisions can have at most {MOST_DECISIONS}."
        )


def column_decisions(column: Column) -> Decisions:
    values, positions = np.unique(column.values, return_inverse=True)
    check_decisions(column.name, len(values))
    return Decisions([value_text(column.spec, value) or None for value in values.tolist()], positions)


def file_column(table: Table, name: str) -> Column | None:
    """Read afresh from the file's cells, since training may have had other values, or no such column."""
    assert table.cells is not None
    found = meant(name, table.cells.column_names)
    return None if found is None else table_from_cells(table.cells.select([found]), table.name).columns[0]
