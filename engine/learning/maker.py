"""The tool that an imported tree came from, and the rows for which we cannot do what it did."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.schema import with_unseen_labels
from engine.data.table import Kind, Table
from engine.data.text import counted, some_quoted
from engine.errors import InputError
from engine.notes import Note, Wording
from engine.tree.conditions import Condition, Interval, Membership, Rule, both, only_blank, rule_of
from engine.tree.routing import place
from engine.tree.tree import Tree

UNNAMED = "a category that no branch names"
# Between two causes of one gap.
EITHER = ", or else "
_WAY_OUT = {
    "command": "To send them down one branch instead, import the tree without DATA and use edit --recount.",
    "window": "To send them down one branch instead, open the tree alone and choose “Recount on a new file”.",
}

_UNNAMED_GAPS = Wording(
    "categories-not-scored",
    "For a category of {columns} that no branch names, its maker uses {causes}. So Treewright refuses to "
    "score such a row, and so does exported code.",
)
_GAPS = Wording(
    "blanks-not-reproduced",
    "For a blank in {columns}, its maker uses {causes}. Treewright cannot reproduce that, so it refuses to "
    "score such a row, and so does exported code.",
)
NEEDS_FIGURES = Wording(
    "needs-figures",
    "{what} needs figures that the imported file lacks.",
    command="Import it with its table as DATA.",
    window="Open its table.",
)
_BLANK_IN_GAP = Wording(
    "blank-in-gap",
    "{table} has {rows} with a blank in {column} at a split where the tree's maker uses {cause}. "
    "Treewright cannot reproduce that.",
    **_WAY_OUT,
)
_UNNAMED_IN_GAP = Wording(
    "category-in-gap",
    "{table} has {rows} with a category of {column} that no branch of a split names: {values}. "
    "There the tree's maker uses {cause}.",
    **_WAY_OUT,
)


@dataclass(frozen=True)
class Maker:
    """Projects store these fields."""

    name: str
    # Whether its file lacks some figures. Those that stand in for them are for pruning, and are never shown.
    lacks_figures: bool = False
    # (column, what the maker does with its blanks), for that column's splits that have not `saw_blanks`.
    gaps: tuple[tuple[str, str], ...] = ()
    # With `lacks_figures`: whether even the nodes' numbers of rows are among them.
    lacks_counts: bool = False
    # With `lacks_figures`: whether some leaf has only its class, and so no probabilities.
    lacks_probabilities: bool = False
    # (node, what the maker does with a category that is in none of its split's groups).
    unnamed: tuple[tuple[int, str], ...] = ()

    def renumbered(self, new_ids: Ints) -> Maker:
        ids = dict(enumerate(new_ids.tolist()))
        return replace(self, unnamed=tuple((ids[node], cause) for node, cause in self.unnamed if node in ids))


@dataclass(frozen=True)
class Gap:
    """Values for which no branch of a split does what the maker does: blanks, or categories in no group."""

    node: int
    column: int
    # What the maker does with them.
    cause: str
    is_blank: bool

    def _named(self, tree: Tree) -> list[int]:
        split = tree.shape.split(self.node)
        assert split is not None
        return [code for group in split.groups for code in group]

    def holds(self, tree: Tree, values: Floats) -> Bools:
        blank = np.isnan(values)
        return blank if self.is_blank else ~(blank | np.isin(values, self._named(tree)))

    def condition(self, tree: Tree, inside: bool) -> Condition:
        """For the values inside the gap, or else for all others."""
        if not self.is_blank:
            return Membership(frozenset(self._named(tree)), inside, not inside)
        spec = tree.columns[self.column]
        if inside:
            return only_blank(spec)
        return (
            Membership(frozenset(), True, False)
            if spec.kind.has_labels
            else Interval(-math.inf, math.inf, False)
        )

    def words(self, tree: Tree) -> str:
        """What exported code says as it stops."""
        state = "is blank" if self.is_blank else f"has {UNNAMED}"
        return f"Column {tree.columns[self.column].name} {state} where the tree's maker uses {self.cause}"


# By node, in preorder.
Gaps = dict[int, list[Gap]]


def gaps_of(maker: Maker | None, tree: Tree) -> Gaps:
    """Once its figures are counted here, the tree no longer claims to be its maker's, and has none."""
    if maker is None or not (maker.gaps or maker.unnamed) or tree.estimates.stated is None:
        return {}
    blanks, unnamed, gaps = dict(maker.gaps), dict(maker.unnamed), Gaps()
    nodes = tree.internal_nodes
    for node, at in zip(nodes.tolist(), tree.shape.column[nodes].tolist(), strict=True):
        spec = tree.columns[at]
        if spec.name in blanks and not tree.shape.saw_blanks[node]:
            gaps[node] = [Gap(node, at, blanks[spec.name], True)]
        if node in unnamed and spec.kind is Kind.CATEGORY:
            gaps.setdefault(node, []).append(Gap(node, at, unnamed[node], False))
    return gaps


def every_gap(maker: Maker | None, tree: Tree) -> list[Gap]:
    return [gap for own in gaps_of(maker, tree).values() for gap in own]


def gap_notes(maker: Maker | None, tree: Tree) -> list[Note]:
    notes, gaps = [], every_gap(maker, tree)
    for wording, is_blank in ((_UNNAMED_GAPS, False), (_GAPS, True)):
        if own := [gap for gap in gaps if gap.is_blank == is_blank]:
            columns = some_quoted([tree.columns[at].name for at in sorted({gap.column for gap in own})])
            causes = dict.fromkeys(cause for gap in own for cause in gap.cause.split(EITHER))
            notes.append(wording(columns=columns, causes=" and ".join(causes)))
    return notes


def past_gaps(gaps: Gaps, tree: Tree, nodes: Iterable[int], rule: Rule) -> Rule:
    """The rule, less the values that are refused at these nodes."""
    rule = dict(rule)
    for gap in (gap for node in nodes for gap in gaps.get(node, ())):
        if before := rule.get(gap.column):
            rest = both(before, gap.condition(tree, inside=False))
            if isinstance(before, Membership) and isinstance(rest, Membership):
                rest = replace(rest, node=before.node)
            rule[gap.column] = rest
    return rule


def stopping_rules(maker: Maker | None, tree: Tree, above: int | None = None) -> Iterator[tuple[Rule, str]]:
    """The rows that meet each gap, with its words. With `above`, only the gaps on the way to that node."""
    gaps = gaps_of(maker, tree)
    for node in gaps if above is None else (each for each in tree.shape.path(above)[:-1] if each in gaps):
        rule = past_gaps(gaps, tree, tree.shape.path(node)[:-1], rule_of(tree, node))
        for gap in gaps[node]:
            inside = gap.condition(tree, inside=True)
            met = both(rule.get(gap.column, inside), inside)
            if met.blank or (isinstance(met, Membership) and (met.negated or met.codes)):
                yield rule | {gap.column: met}, gap.words(tree)


def stopped_at(gaps: Sequence[Gap], tree: Tree, table: Table, rows: Ints | None = None) -> Ints:
    """For each row, the position of the first gap that it falls into, or -1. The gaps are in preorder."""
    rows = np.arange(table.rows, dtype=np.int32) if rows is None else rows
    stops = np.full(table.rows, -1, np.int32)
    if gaps:
        placed = place(tree.shape, table, rows)
        for at, gap in reversed(list(enumerate(gaps))):
            if len(own := placed.rows_in(gap.node)):
                stops[own[gap.holds(tree, table.columns[gap.column].values[own])]] = at
    return stops[rows]


def check_gaps(maker: Maker | None, tree: Tree, table: Table) -> None:
    """Refuses a table in which any row would get another prediction than the maker's."""
    if not (gaps := every_gap(maker, tree)):
        return
    stops = stopped_at(gaps, tree, table)
    if not len(stopped := np.flatnonzero(stops >= 0)):
        return
    first = gaps[stops[stopped[0]]]
    is_alike = np.array([(gap.column, gap.is_blank) == (first.column, first.is_blank) for gap in gaps])
    stopped, spec = stopped[is_alike[stops[stopped]]], tree.columns[first.column]
    said = {"table": table.name, "rows": counted(len(stopped), "row"), "column": spec.name}
    if first.is_blank:
        raise InputError(_BLANK_IN_GAP(**said, cause=first.cause))
    column = (table if table.cells is None else with_unseen_labels(table)).columns[first.column]
    labels, codes = column.spec.labels, np.unique(column.values[stopped]).astype(int).tolist()
    values = some_quoted([labels[code] for code in codes if code < len(labels)], 3) or "a new one"
    raise InputError(_UNNAMED_IN_GAP(**said, values=values, cause=first.cause))
