"""The tool that an imported tree came from, and the rows for which we cannot do what it did."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.data.table import Table
from engine.data.text import counted, some_quoted
from engine.errors import InputError
from engine.notes import Note, Wording
from engine.tree.conditions import Rule, only_blank, rule_of
from engine.tree.routing import route
from engine.tree.tree import Tree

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
    command="To send them down one branch instead, import the tree without DATA and use edit --recount.",
    window="To send them down one branch instead, open the tree alone and choose “Recount on a new file”.",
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


def gaps_of(maker: Maker | None, tree: Tree) -> dict[int, str]:
    """What the maker does with a blank, by the node at which no branch can do the same.

    Once its figures are counted here, the tree no longer claims to be its maker's, and has none.
    """
    if maker is None or not maker.gaps or tree.estimates.stated is None:
        return {}
    causes, nodes = dict(maker.gaps), tree.internal_nodes
    nodes = nodes[~tree.shape.saw_blanks[nodes]]
    names = (tree.columns[at].name for at in tree.shape.column[nodes].tolist())
    return {node: causes[name] for node, name in zip(nodes.tolist(), names, strict=True) if name in causes}


def gap_columns(maker: Maker | None, tree: Tree) -> list[int]:
    return sorted({int(tree.shape.column[node]) for node in gaps_of(maker, tree)})


def gap_notes(maker: Maker | None, tree: Tree) -> list[Note]:
    if not (gaps := gaps_of(maker, tree)):
        return []
    columns = some_quoted([tree.columns[at].name for at in gap_columns(maker, tree)])
    return [_GAPS(columns=columns, causes=" and ".join(dict.fromkeys(gaps.values())))]


def gap_words(tree: Tree, node: int, cause: str) -> str:
    """What exported code says as it stops."""
    return f"Column {tree.columns[tree.shape.column[node]].name} is blank where the tree's maker uses {cause}"


def stopping_rules(maker: Maker | None, tree: Tree, above: int | None = None) -> Iterator[tuple[Rule, str]]:
    """The rows that meet each gap, with `gap_words`. With `above`, only the gaps on the way to that node."""
    gaps = gaps_of(maker, tree)
    for node in gaps if above is None else (each for each in tree.shape.path(above)[:-1] if each in gaps):
        rule, at = rule_of(tree, node), int(tree.shape.column[node])
        if at not in rule or rule[at].blank:
            yield rule | {at: only_blank(tree.columns[at])}, gap_words(tree, node, gaps[node])


def stopped_at(maker: Maker | None, tree: Tree, table: Table, rows: Ints | None = None) -> Ints:
    """For each row, a gap that it meets with a blank, or -1."""
    rows = np.arange(table.rows, dtype=np.int32) if rows is None else rows
    stops, is_gap = np.full(len(rows), -1, np.int32), np.zeros(len(tree.shape), bool)
    is_gap[list(gaps_of(maker, tree))] = True
    for at in gap_columns(maker, tree):
        blank = np.flatnonzero(np.isnan(table.columns[at].values[rows]))
        is_own = is_gap & (tree.shape.column == at)
        ends = route(tree.shape, table, rows[blank], is_own | tree.is_leaf)
        stops[blank[is_own[ends]]] = ends[is_own[ends]]
    return stops


def check_blanks(maker: Maker | None, tree: Tree, table: Table) -> None:
    """Refuses a table in which any row would get another prediction than the maker's."""
    if not (gaps := gaps_of(maker, tree)):
        return
    stops = stopped_at(maker, tree, table)
    if len(stops := stops[stops >= 0]):
        columns = tree.shape.column[stops]
        rows, name = counted(int((columns == columns[0]).sum()), "row"), tree.columns[columns[0]].name
        raise InputError(_BLANK_IN_GAP(table=table.name, rows=rows, column=name, cause=gaps[int(stops[0])]))
