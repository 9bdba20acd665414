"""The tool that an imported tree came from, and the rows for which we cannot do what it did."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.table import Table
from engine.data.text import counted, some_quoted
from engine.errors import InputError
from engine.notes import Note, Wording
from engine.tree.routing import route
from engine.tree.tree import Tree

_GAPS = Wording(
    "blanks-not-reproduced",
    "For a blank in {columns}, its maker uses {causes}. Treewright cannot reproduce that, and refuses to "
    "score such a row. Exported code sends it down the split's branch for blanks.",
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
    # Whether some counts or spreads stand in for those that its file lacks, so that it has no score.
    lacks_figures: bool = False
    # (column, what the maker does with its blanks), for that column's splits that have not `saw_blanks`.
    gaps: tuple[tuple[str, str], ...] = ()


def _open_gaps(maker: Maker | None, tree: Tree) -> dict[int, str]:
    """By column. Once its figures are counted here, the tree no longer claims to be its maker's."""
    if maker is None or tree.estimates.stated is None:
        return {}
    causes, nodes = dict(maker.gaps), tree.internal_nodes
    columns = np.unique(tree.shape.column[nodes[~tree.shape.saw_blanks[nodes]]]).tolist()
    return {at: causes[tree.columns[at].name] for at in columns if tree.columns[at].name in causes}


def gap_notes(maker: Maker | None, tree: Tree) -> list[Note]:
    if not (gaps := _open_gaps(maker, tree)):
        return []
    columns = some_quoted([tree.columns[at].name for at in gaps])
    return [_GAPS(columns=columns, causes=" and ".join(dict.fromkeys(gaps.values())))]


def check_blanks(maker: Maker | None, tree: Tree, table: Table) -> None:
    """Refuses a table in which any row would get another prediction than the maker's."""
    shape = tree.shape
    for at, cause in _open_gaps(maker, tree).items():
        blank = np.flatnonzero(np.isnan(table.columns[at].values)).astype(np.int32)
        is_gap = (shape.column == at) & ~shape.saw_blanks & ~tree.is_leaf
        ends = route(shape, table, blank, is_gap | tree.is_leaf)
        if count := int(np.count_nonzero(is_gap[ends])):
            rows, name = counted(count, "row"), tree.columns[at].name
            raise InputError(_BLANK_IN_GAP(table=table.name, rows=rows, column=name, cause=cause))
