"""Rows on which to try exported code: the table's own, and rows made to sit on the edge of every split."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.data import arrow
from engine.data.formulas.columns import derived_again, with_sources
from engine.data.formulas.terms import parsed
from engine.data.table import Column, Kind, Table
from engine.data.text import DAY, date_text, time_text
from engine.data.values import labels
from engine.data.values.dates import EARLIEST, LATEST
from engine.export.code.cleaning import BLANK, Cleaning, Cleanings
from engine.learning.maker import every_gap, gaps_of, past_gaps, stopped_at
from engine.learning.model import Model
from engine.tree.conditions import Condition, Interval, Membership, all_rules
from engine.tree.split import Split

MOST_TABLE_ROWS = 10_000
_SMALLEST_BATCH = 2000
# Past this many, only some of a split's categories and spellings get a row of their own.
_MOST_SPELLINGS = 40
# Each row passes many of a split's tests, so a row for each of thousands would take quadratic time.
_MOST_EDGES = 2000

# The rows that are drawn for each derived column, since a formula cannot be solved for its cuts.
_DRAWN = 400
# 28 December 2023. Steps of 9 days and 5 hours from there meet every month, weekday and hour.
_FIRST_DRAWN_DATE, _DATE_STEP = 19_719 * DAY, 9 * DAY + 5 * 3600

# A raw cell, and the value that the tree should take it for.
Cell = tuple[Any, float]


@dataclass(frozen=True)
class TrialRows:
    """A batch of rows to run the code on, and the right answers."""

    # Raw cells, a tuple a row, in the order of the cleanings.
    rows: list[tuple[Any, ...]]
    # Where the tree sends each.
    leaves: Ints
    # The share of all trials that is done after this one.
    done: float


def tried_rows(count: int) -> Ints:
    """Those of a table that code is tried on."""
    return np.unique(np.linspace(0, count - 1, min(count, MOST_TABLE_ROWS)).astype(np.int32))


def trials(model: Model, cleanings: Cleanings, stored: Collection[int] = ()) -> Iterator[TrialRows]:
    """The table's cells come as the file has them, but in the `stored` columns as numbers or ISO text.

    A stray, at which code stops, comes as a blank. A row that stops at a gap of an imported tree is left out.
    """
    # Code spends time on each split that a batch reaches, however few rows do.
    batch = max(_SMALLEST_BATCH, len(model.tree.nodes) // 2)
    if model.has_rows:
        table = model.data.table
        rows = tried_rows(table.rows)
        rows = rows[stopped_at(every_gap(model.maker, model.tree), model.tree, table, rows) < 0]
        cells = [_own_cells(table, column, cleanings[column], rows, column in stored) for column in cleanings]
        raw = list(zip(*cells, strict=True)) or [()] * len(rows)
        leaves = model.tree.leaf_of(table, rows)
        for start in range(0, len(rows), batch):
            yield TrialRows(raw[start : start + batch], leaves[start : start + batch], 0.0)
    # Splits near each other often ask for the same row.
    made: dict[tuple[Cell, ...], None] = {}
    for done, row in _made_rows(model, cleanings):
        made[row] = None
        if len(made) == batch:
            yield _routed(model, cleanings, list(made), done)
            made = {}
    if made:
        yield _routed(model, cleanings, list(made), 1.0)


def _own_cells(table: Table, column: int, cleaning: Cleaning, rows: Ints, is_stored: bool) -> list[Any]:
    values = table.columns[column].values[rows].tolist()
    if table.cells is None:
        return [_cell(cleaning, value)[0] for value in values]
    cells = arrow.taken(cleaning.cells, rows)
    if cleaning.spec.kind.has_labels:
        is_typed = pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)
        raw = (cells if is_typed else labels.as_texts(cells)).to_pylist()
        return [str(cell) if type(cell) is int and abs(cell) >= 2**63 else cell for cell in raw]
    counts_days = cleaning.spec.kind is Kind.DATE and pa.types.is_integer(cells.type)
    if not is_stored and (arrow.is_text(cells) or counts_days):
        strays = set(cleaning.strays)
        return [None if str(cell) in strays else cell for cell in cells.to_pylist()]
    blanks = {*cleaning.meanings, *cleaning.spec.blank_numbers}
    pairs = zip(cells.to_pylist(), values, strict=True)
    return [cell if value != value and cell in blanks else _cell(cleaning, value)[0] for cell, value in pairs]


def _cell(cleaning: Cleaning, value: float) -> Cell:
    spec = cleaning.spec
    if value != value or (value in spec.blank_numbers and spec.kind is Kind.NUMBER):
        return (None if value != value else value), math.nan
    if spec.kind is Kind.NUMBER:
        return value, value
    if spec.kind is Kind.DATE:
        return date_text(value), value
    if spec.kind is Kind.TIME:
        return time_text(value, in_full=True), value
    if value < len(spec.labels):
        return spec.labels[int(value)], value
    return cleaning.unseen, value


def _beside(cleaning: Cleaning, cut: float, side: int) -> float:
    """The nearest value above or below."""
    if cleaning.is_single and cleaning.spec.kind is Kind.NUMBER and abs(cut) < 1e38:
        return float(str(np.nextafter(np.float32(cut), np.float32(side * math.inf))))
    if cleaning.spec.kind is Kind.NUMBER:
        near = math.nextafter(cut, side * math.inf)
        return near if math.isfinite(near) else cut
    if not cleaning.is_fine:
        return min(max(cut + side, EARLIEST), LATEST)
    # Far from 1970, a double is too coarse for microseconds.
    return round(cut * 1e6 + side * max(1, 4e6 * math.ulp(cut))) / 1e6


def _inside(cleaning: Cleaning, condition: Condition) -> Cell:
    """A cell that meets the condition, if any does."""
    value = math.nan
    if isinstance(condition, Membership) and condition.negated and cleaning.spec.kind is Kind.CATEGORY:
        value = len(cleaning.spec.labels)
    elif isinstance(condition, Membership):
        value = next(iter(condition.admitted(cleaning.spec)), value)
    elif condition.admits_values and math.isfinite(condition.high):
        value = condition.high
    elif condition.admits_values:
        value = _beside(cleaning, condition.low if math.isfinite(condition.low) else 0.0, 1)
    return _cell(cleaning, value)


def _edges(cleaning: Cleaning, split: Split, is_first: bool) -> list[Cell]:
    """Cells to try at one split. At a column's first split they include its other spellings."""
    spec = cleaning.spec
    if spec.kind.has_labels:
        named = [code for group in split.groups for code in group[:_MOST_SPELLINGS]]
        named += [code for cut in split.cuts for code in (math.floor(cut), math.floor(cut) + 1) if code >= 0]
        # An ordered column has no place for just any text.
        values: list[float] = (
            [*named, len(spec.labels)]
            if spec.kind is Kind.CATEGORY
            else [code for code in named if code < len(spec.labels)]
        )
    else:
        values = [value for cut in split.cuts for value in (cut, _beside(cleaning, cut, 1))] or [0.0]
    values = values[:: -(1 + len(values) // _MOST_EDGES)]
    cells = [_cell(cleaning, value) for value in (*values, math.nan)]
    if is_first:
        meanings = list(cleaning.meanings.items())[:_MOST_SPELLINGS]
        cells += [(text, math.nan if meaning == BLANK else meaning) for text, meaning in meanings]
        if spec.kind.has_labels:
            cells += [(f" {text} ", code) for code, text in enumerate(spec.labels[:_MOST_SPELLINGS])]
        elif spec.kind is Kind.NUMBER:
            cells += [(number, math.nan) for number in spec.blank_numbers]
    return cells


def _drawn_values(
    cleaning: Cleaning, own: Floats, constants: Sequence[float], random: np.random.Generator
) -> Floats:
    """First those of some of the table's rows, and then any mix of those and awkward ones."""
    spec = cleaning.spec
    if spec.kind.has_labels:
        unseen = [len(spec.labels)] if spec.kind is Kind.CATEGORY else []
        awkward = random.choice([*range(len(spec.labels)), *unseen], 50).tolist()
    elif spec.kind is Kind.DATE:
        awkward = [-1, 0, *(_FIRST_DRAWN_DATE + _DATE_STEP * np.arange(48)).tolist()]
    elif spec.kind is Kind.TIME:
        awkward = [DAY - 1, *range(0, DAY + 3600, 1800)]
    else:
        sizes = np.round(10 ** random.uniform(0, 7, 30)) / 100
        near = (each + side for each in constants for side in (-1, 0, 1))
        awkward = [0, 0, 0, 1, -1, 0.5, -2.5, *near, *sizes]
    mixed = random.choice([*awkward, *own[:50], *[math.nan] * 8], _DRAWN - len(own))
    return np.concatenate([own, mixed])


class _Drawn:
    """Cells for the columns that a derived one is made from, and the value that each set of them gives."""

    def __init__(self, model: Model, cleanings: Cleanings, column: int) -> None:
        self.spec, random = cleanings.columns[column], np.random.default_rng(column)
        used = with_sources(cleanings.columns, [self.spec.name])
        terms = [term for spec in used if spec.formula for term in parsed(spec.formula).walk()]
        constants = [float(term.text) for term in terms if term.operation == "number"]
        table = model.data.table if model.has_rows else None
        rows = random.integers(table.rows if table else 1, size=_DRAWN // 2)
        self.cells = {
            at: [
                _cell(cleaning, value)
                for value in _drawn_values(
                    cleaning, table.columns[at].values[rows] if table else np.empty(0), constants, random
                ).tolist()
            ]
            for at, cleaning in cleanings.items()
            if cleaning.spec in used
        }
        values = {at: np.array([value for _, value in cells]) for at, cells in self.cells.items()}
        self.values = _table_of(cleanings, values, [column], _DRAWN).columns[column].values

    def _set(self, row: int) -> dict[int, Cell]:
        return {at: cells[row] for at, cells in self.cells.items()}

    def inside(self, condition: Condition) -> dict[int, Cell]:
        if isinstance(condition, Interval):
            meets = (condition.low < self.values) & (self.values <= condition.high)
        else:
            meets = (np.isin(self.values, condition.named) != condition.negated) & ~np.isnan(self.values)
        return self._set(int(np.argmax(meets if meets.any() else np.isnan(self.values))))

    def edges(self, split: Split, is_first: bool) -> list[dict[int, Cell]]:
        """All of them at the column's first split, and later the nearest to each cut, and a blank."""
        if is_first:
            return [self._set(row) for row in range(_DRAWN)]
        different, rows = np.unique(self.values, return_index=True)
        if self.spec.kind.has_labels:
            return [self._set(row) for row in rows[-_MOST_SPELLINGS:].tolist()]
        above = np.searchsorted(different, split.cuts, "right")
        return [self._set(row) for row in rows.take([*above - 1, *above, -1], mode="clip").tolist()]


def _made_rows(model: Model, cleanings: Cleanings) -> Iterator[tuple[float, tuple[Cell, ...]]]:
    """For each split, a row that reaches it, with the asked column set to each edge in turn."""
    tree, drawn = model.tree, {column: _Drawn(model, cleanings, column) for column in cleanings.derived}
    reaching: dict[int, dict[int, Cell]] = {0: dict.fromkeys(cleanings, (None, math.nan))}
    gaps = gaps_of(model.maker, tree)
    for at in {int(tree.shape.column[node]) for node in gaps}:
        reaching[0][at] = _cell(cleanings[at], 0.0)
    asked: set[int] = set()
    if tree.is_leaf[0]:
        yield 1.0, ()
    for count, (node, rule) in enumerate(all_rules(tree)):
        row = reaching.pop(node)
        if node:
            at = int(tree.shape.column[tree.shape.parent[node]])
            way = past_gaps(gaps, tree, tree.shape.path(node)[:-1] if gaps else (), {at: rule[at]})[at]
            row = row | (drawn[at].inside(way) if at in drawn else {at: _inside(cleanings[at], way)})
        if split := tree.split(node):
            reaching.update(dict.fromkeys(tree.children(node), row))
            at, is_first = split.column, split.column not in asked
            if at in drawn:
                edges = drawn[at].edges(split, is_first)
            else:
                edges = [{at: cell} for cell in _edges(cleanings[at], split, is_first)]
            for edge in edges:
                yield count / len(tree.nodes), tuple((row | edge).values())
            asked.add(at)


def _table_of(cleanings: Cleanings, values: Mapping[int, Floats], derived: Sequence[int], rows: int) -> Table:
    """With these values, the derived columns worked out from them, and blanks in all others."""
    specs, blank = cleanings.columns, np.full(rows, np.nan)
    columns = [Column(spec, values.get(at, blank)) for at, spec in enumerate(specs)]
    used = {spec.name for spec in with_sources(specs, [specs[at].name for at in derived])}
    written: list[Column] = []
    for at, spec in enumerate(specs):
        if spec.name in used and spec.formula:
            written.append(derived_again(Table(tuple(written)), spec, {}))
            unseen = len(spec.labels) if spec.kind.has_labels else math.inf
            columns[at] = Column(spec, np.minimum(written[-1].values, unseen))
        elif spec.name in used:
            unseen_labels = [cleanings[at].unseen] if spec.kind is Kind.CATEGORY else []
            written.append(Column(replace(spec, labels=(*spec.labels, *unseen_labels)), values[at]))
    return Table(tuple(columns))


def _routed(model: Model, cleanings: Cleanings, rows: list[tuple[Cell, ...]], done: float) -> TrialRows:
    values = {
        column: np.array([row[place][1] for row in rows], np.float64)
        for place, column in enumerate(cleanings)
    }
    table = _table_of(cleanings, values, cleanings.derived, len(rows))
    stops = stopped_at(every_gap(model.maker, model.tree), model.tree, table)
    kept = np.flatnonzero(stops < 0).astype(np.int32)
    raw = [tuple([cell[0] for cell in rows[at]]) for at in kept.tolist()]
    return TrialRows(raw, model.tree.leaf_of(table, kept), done)
