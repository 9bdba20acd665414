"""Scoring a new file with a tree or a forest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.analysis.leaf_columns import leaf_columns
from engine.analysis.top import Top, top_rows
from engine.arrays import Floats
from engine.data import arrow
from engine.data.inference.kinds import SECONDS
from engine.data.location import Location, file_of
from engine.data.names import free_names
from engine.data.options import ReadOptions
from engine.data.schema import Schema, places_in_file
from engine.data.table import Kind, Table
from engine.data.text import counted
from engine.data.values.numbers import Numbers, parse_numbers
from engine.data.writing import Amounts, check_table_path, write_table
from engine.files import refuse_to_replace
from engine.learning.model import Model
from engine.learning.predictor import Predictions, Predictor
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress


def prediction_cells(classes: Sequence[str], values: Floats) -> arrow.Cells:
    """`values` are positions among the classes or, without classes, the numbers themselves."""
    if not classes:
        return arrow.from_numpy(values)
    return arrow.from_texts(classes).take(arrow.from_numpy(values.astype(np.int64)))


# No leading zero, and no more digits than a double keeps.
_WHOLE = r"^(-?[1-9]\d{0,14}|0)?$"
_DECIMAL = r"^(-?(0|[1-9]\d{0,14})(\.\d+)?)?$"
# Padded, or longer than Excel keeps.
_CODE = r"^\s*[+-]?(0\d+|\d{16,})\s*$"
_TWO_MARKS = Wording(
    "two-decimal-marks",
    "The file's own numbers keep their decimal comma, and the added ones have a point. "
    "An Excel workbook would hold both as numbers.",
)
_SCORED = Wording("scored", "Scored {rows} with {predictor}.")
_UNSEEN = Wording(
    "unseen-categories",
    "{column} has an unseen category in {rows}. Each split sends those down its branch for unseen values.",
)


def score_file(
    predictor: Predictor,
    source: Location,
    output: Path,
    options: ReadOptions,
    progress: Progress = SILENT,
    top: Top | None = None,
    with_segment: bool = False,
) -> list[Note]:
    """Writes the file's own cells and then the added columns. Returns notes for the user."""
    check_table_path(output)
    refuse_to_replace(output, file_of(source))
    table = Schema.of(predictor).read(source, options, progress.part(0, 0.5, "Reading"))
    return write_scored(predictor, table, output, progress.part(0.5, 1), top, with_segment)


def write_scored(
    predictor: Predictor,
    table: Table,
    output: Path,
    progress: Progress = SILENT,
    top: Top | None = None,
    with_segment: bool = False,
) -> list[Note]:
    """`table` is the predictor's own, or was read by its schema. Returns notes for the user."""
    progress.report(0, "Scoring")
    assert table.cells is not None
    cells = arrow.all_decoded(table.cells)
    suffix = output.suffix.lower()
    # A saved project no longer knows whether its table was a text file.
    is_own = top is not None and top.among is not None
    if suffix != ".csv" and (is_own or table.source.found.separator is not None):
        cells = _with_numbers(cells, table)
    predictions = predictor.predict(table, progress=progress.part(0, 0.4, "Scoring"))
    added = _added_columns(predictor, predictions, with_segment)
    if top is not None:
        # A list is in another order than its table, which may have no ids.
        added = {"row": arrow.from_numpy(np.arange(1, table.rows + 1)), **added}
    names, renamed = free_names(list(added), cells.column_names)
    scored = pa.table([*cells.columns, *added.values()], names=[*cells.column_names, *names])
    amounts = _amounts(cells, table) if suffix == ".xlsx" else None
    kept: list[Note] = []
    if top is not None:
        rows, kept = top_rows(predictor, predictions, top)
        scored = scored.take(arrow.from_numpy(rows))
        amounts = amounts and {at: replace(own, values=own.values[rows]) for at, own in amounts.items()}
    written = write_table(scored, output, progress.part(0.4, 1), amounts)
    if suffix == ".csv" and _decimal_mark(table) == ",":
        written.append(_TWO_MARKS())
    by = "the tree" if predictor.kind == "tree" else f"the {predictor.title.lower()}"
    done = _SCORED(rows=counted(table.rows, "row"), predictor=by)
    if is_own:
        # What there was to say of reading the project's own table was said when it was opened.
        return [*kept, *renamed, *written]
    return [done, *kept, *table.notes, *_unseen_notes(table, Schema.of(predictor).inputs), *renamed, *written]


def _added_columns(predictor: Predictor, predictions: Predictions, with_segment: bool) -> dict[str, Any]:
    classes = predictor.classes
    added = {"prediction": prediction_cells(classes, predictions.values)}
    if predictions.leaves is not None:
        added["leaf"] = arrow.from_numpy(predictions.leaves)
    if predictions.probabilities is not None:
        for label, shares in zip(classes, predictions.probabilities.T, strict=True):
            added[f"probability_{label}"] = arrow.from_numpy(shares)
    if isinstance(predictor, Model):
        for name, by_leaf in leaf_columns(predictor, with_segment).items():
            by_node = pa.array([by_leaf.get(node) for node in range(len(predictor.tree.shape))])
            added[name] = by_node.take(added["leaf"])
    return added


def _unseen_notes(table: Table, asked: Sequence[str]) -> list[Note]:
    notes = []
    for column in (table[name] for name in asked):
        if column.kind.has_labels and (count := int((column.values == len(column.spec.labels)).sum())):
            notes.append(_UNSEEN(column=column.name, rows=counted(count, "row")))
    return notes


def _with_numbers(cells: pa.Table, table: Table) -> pa.Table:
    """A text file has no types. For a typed one, its columns of plainly written numbers become numbers."""
    kinds = {spec.name: spec.kind for spec in table.specs}
    for place, (name, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        if kinds.get(name, Kind.NUMBER) is not Kind.NUMBER or not arrow.is_text(column):
            continue
        # In a column that the tree does not know, 1.10 could be a code.
        forms = [(_WHOLE, pa.int64()), (_DECIMAL, pa.float64())]
        for pattern, kind in forms if name in kinds else forms[:1]:
            if pc.all(pc.match_substring_regex(column, pattern)).as_py():
                numbers = arrow.trimmed(column).cast(kind)
                if pa.types.is_floating(kind):
                    # With a decimal comma, 1.169 only looks plain.
                    numbers = arrow.from_numpy(_own_numbers(column, table, name).values)
                cells = cells.set_column(place, name, numbers)
                break
    return cells


def _decimal_mark(table: Table) -> str:
    return table.options.decimal or table.source.found.decimal or "."


def _amounts(cells: pa.Table, table: Table) -> dict[int, Amounts]:
    """For the columns that are text in `cells`, and that the tree read as numbers."""
    amounts = {}
    for name, place in places_in_file(table).items():
        texts, column = cells.column(place), table[name]
        if column.kind is Kind.NUMBER and arrow.is_text(texts):
            own = _own_numbers(texts, table, name)
            stays_text = np.isinf(own.values) | arrow.matches(texts, _CODE)
            amounts[place] = Amounts(np.where(stays_text, np.nan, own.values), own.unit)
    return amounts


def _own_numbers(texts: arrow.Cells, table: Table, name: str) -> Numbers:
    """What the tree read, unless that was rescaled to meet the training file's percentages or seconds."""
    column = table[name]
    spelled = parse_numbers(texts, _decimal_mark(table), column.spec.has_suffixes)
    is_rescaled = table.options.percent == "0.12" and (spelled.unit == "%") != (column.spec.unit == "%")
    if is_rescaled or column.spec.unit == SECONDS:
        return spelled
    # A number that means blank to the tree, such as -200, is still the file's own cell.
    return Numbers(np.where(np.isnan(column.values), spelled.values, column.values), spelled.unit)
