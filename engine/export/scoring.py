"""Scoring a new file with a tree or a forest."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data import arrow
from engine.data.options import ReadOptions
from engine.data.reading import read_like
from engine.data.table import ColumnSpec, Kind, Table
from engine.data.text import counted
from engine.export.cells import prediction_cells
from engine.export.sheets import check_table_path, write_table
from engine.export.targets import free_names, refuse_to_replace
from engine.progress import SILENT, Progress
from engine.tree.tree import Tree

if TYPE_CHECKING:
    from engine.search.forest import Forest

# No leading zero, and no more digits than a double keeps.
_WHOLE = r"^(-?[1-9]\d{0,14}|0)?$"
_DECIMAL = r"^(-?(0|[1-9]\d{0,14})(\.\d+)?)?$"


def score_file(
    scorer: Tree | Forest, source: Path, output: Path, options: ReadOptions, progress: Progress = SILENT
) -> list[str]:
    """Writes the file's own cells and then the added columns. Returns lines for the user."""
    check_table_path(output)
    refuse_to_replace(output, source)
    table = read_to_score(scorer, source, options, progress.part(0, 0.5, "Reading"))
    return write_scored(scorer, table, output, progress.part(0.5, 1))


def read_to_score(
    scorer: Tree | Forest, source: Path, options: ReadOptions, progress: Progress = SILENT
) -> Table:
    return read_like(source, scorer.columns, _asked(scorer), options, progress)


def _asked(scorer: Tree | Forest) -> list[str]:
    return [scorer.columns[column].name for column in scorer.used_columns]


def write_scored(scorer: Tree | Forest, table: Table, output: Path, progress: Progress = SILENT) -> list[str]:
    """`table` is from `read_to_score`. Returns lines for the user."""
    progress.report(0, "Scoring")
    cells = table.cells
    assert cells is not None
    if output.suffix.lower() != ".csv" and table.source.found.separator is not None:
        cells = _with_numbers(cells, scorer.columns)
    if isinstance(scorer, Tree):
        by, added = "the tree", _tree_columns(scorer, table)
    else:
        by = f"the forest of {counted(len(scorer.members), 'tree')}"
        added = _forest_columns(scorer, table, progress.part(0, 0.4, "Scoring"))
    names, renamed = free_names(list(added), cells.column_names)
    scored = pa.table([*cells.columns, *added.values()], names=[*cells.column_names, *names])
    written = write_table(scored, output, progress.part(0.4, 1))
    done = f"Scored {counted(table.rows, 'row')} with {by}."
    return [done, *table.notes, *_unseen_notes(table, _asked(scorer)), *renamed, *written]


def _tree_columns(tree: Tree, table: Table) -> dict[str, Any]:
    leaves = tree.leaf_of(table)
    added = {
        "prediction": prediction_cells(tree.classes, tree.prediction.take(leaves)),
        "leaf": arrow.from_numpy(leaves),
    }
    if tree.classes:
        is_reached = np.bincount(leaves) > 0
        reached, place = np.flatnonzero(is_reached).astype(np.int32), (np.cumsum(is_reached) - 1)[leaves]
        for label, shares in zip(tree.classes, tree.probabilities(reached).T, strict=True):
            added[f"probability_{label}"] = arrow.from_numpy(shares[place])
    return added


def _forest_columns(forest: Forest, table: Table, progress: Progress) -> dict[str, Any]:
    predicted, probabilities = forest.predict(table, progress=progress)
    added = {"prediction": prediction_cells(forest.classes, predicted)}
    if probabilities is not None:
        for label, shares in zip(forest.classes, probabilities.T, strict=True):
            added[f"probability_{label}"] = arrow.from_numpy(shares)
    return added


def _unseen_notes(table: Table, asked: Sequence[str]) -> list[str]:
    notes = []
    for column in (table[name] for name in asked):
        if column.kind.has_labels and (count := int((column.values == len(column.spec.labels)).sum())):
            notes.append(
                f"{column.name!r} has an unseen category in {counted(count, 'row')}. "
                "Each split sends those down its branch for unseen values."
            )
    return notes


def _with_numbers(cells: pa.Table, specs: Sequence[ColumnSpec]) -> pa.Table:
    """A text file has no types. For a typed one, its columns of plainly written numbers become numbers."""
    kinds = {spec.name: spec.kind for spec in specs}
    for place, (name, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        if kinds.get(name, Kind.NUMBER) is not Kind.NUMBER or not arrow.is_text(column):
            continue
        # In a column that the tree does not know, 1.10 could be a code.
        for pattern, kind in [(_WHOLE, pa.int64())] + [(_DECIMAL, pa.float64())] * (name in kinds):
            if pc.all(pc.match_substring_regex(column, pattern)).as_py():
                present = arrow.trimmed(column)
                cells = cells.set_column(place, name, present.cast(kind))
                break
    return cells
