"""Measures: sums, means and counts over any set of rows, and arithmetic between them.

part: Something that adds up over rows. SUM and COUNT have one each, and AVG has a sum and a count.
sums: The parts, weighted and added up, of shape (..., parts). Those of several sets of rows add up too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.formulas.columns import with_sources
from engine.data.formulas.evaluation import Evaluator, column_named
from engine.data.formulas.terms import AGGREGATES, Term, parsed
from engine.data.names import meant
from engine.data.schema import with_unseen_labels
from engine.data.table import ColumnSpec, Table
from engine.data.text import quoted
from engine.errors import InputError
from engine.jit import kernel

# By the measure's name.
Sums = dict[str, Floats]


@dataclass(frozen=True)
class Measure:
    """A named formula such as `SUM(Amount) / COUNT(*)`."""

    name: str
    formula: str

    @property
    def term(self) -> Term:
        return parsed(self.formula)

    @cached_property
    def parts(self) -> tuple[Term, ...]:
        """Each is a SUM or a COUNT. Raises InputError if the formula is no measure."""
        totals = _totals(self.term)
        if not (parts := tuple(dict.fromkeys(part for total in totals for part in _parts_of(total)))):
            raise InputError(f"A measure needs SUM, AVG or COUNT, which {quoted(self.formula)} lacks.")
        return parts

    def columns(self, specs: Sequence[ColumnSpec]) -> list[str]:
        """The names of those among `specs` that the formula reads."""
        names = [spec.name for spec in specs]
        return [name for typed in self.term.columns if (name := meant(typed, names)) is not None]

    def value(self, sums: Floats) -> Floats:
        """NaN where there is none, as for the mean of no rows."""
        known = dict(zip(self.parts, np.moveaxis(sums, -1, 0), strict=True))
        with np.errstate(all="ignore"):
            for total in _totals(self.term):
                if total.operation == "AVG":
                    amount, count = _parts_of(total)
                    known[total] = known[amount] / known[count]
        values = Evaluator(Table(()), known=known).numbers(self.term)
        # Part by part, since numpy is slow to reduce along so short an axis.
        is_blank = reduce(np.logical_or, (np.isnan(known[part]) for part in self.parts))
        return np.where(is_blank, np.nan, values).reshape(sums.shape[:-1])

    def check(self, table: Table) -> None:
        """Raises InputError unless it can be worked out on this table. No row is read."""
        empty = tuple(replace(column, values=column.values[:0]) for column in table.columns)
        for part in self.parts:
            _row_values(Evaluator(Table(empty, table.name), is_strict=True), part)
        self.value(np.ones((1, len(self.parts))))


def _totals(term: Term) -> Iterator[Term]:
    if term.operation in AGGREGATES:
        yield term
    elif term.operation == "column":
        raise InputError(f"In a measure, {quoted(term.text)} must stand inside SUM, AVG or COUNT.")
    else:
        for argument in term.arguments:
            yield from _totals(argument)


def _parts_of(total: Term) -> list[Term]:
    names = ("SUM", "COUNT") if total.operation == "AVG" else (total.operation,)
    return [replace(total, operation=name) for name in names]


def _row_values(evaluator: Evaluator, part: Term) -> Floats:
    (argument,) = part.arguments
    if part.operation == "COUNT":
        return 1.0 - np.isnan(evaluator.column(argument).values)
    values = evaluator.numbers(argument)
    return np.where(np.isfinite(values), values, 0.0)


def _values_or_blank(part: Term, table: Table) -> Floats | float:
    """NaN if a column is absent, or no longer suits the formula."""
    try:
        read = dict.fromkeys(column_named(table, name) for name in part.columns)
        if any(np.isnan(column.values).all() for column in read):
            return np.nan
        used = with_sources(table.specs, [column.name for column in read])
        own = replace(table, columns=tuple(table[spec.name] for spec in used))
        return _row_values(Evaluator(own if own.cells is None else with_unseen_labels(own)), part)
    except InputError:
        return np.nan


# For each table, the parts that were last asked of it, and their values of shape (rows, parts).
_last_values: WeakKeyDictionary[Table, tuple[list[Term], Floats]] = WeakKeyDictionary()


def _values_of(parts: list[Term], table: Table) -> Floats:
    known = _last_values.get(table)
    if known is None or known[0] != parts:
        values = np.empty((table.rows, len(parts)))
        for place, part in enumerate(parts):
            values[:, place] = _values_or_blank(part, table)
        known = _last_values[table] = parts, values
    return known[1]


def sums_by_group(
    measures: Sequence[Measure], table: Table, group_of_row: Ints, count: int, weights: Floats | None
) -> Sums:
    """Of shape (count, parts). Both arrays have a value for each row of the table, and -1 is no group."""
    if not measures:
        return {}
    if len(group_of_row) != table.rows or (weights is not None and len(weights) != table.rows):
        raise IndexError("The groups or the weights do not match the table.")
    parts = list(dict.fromkeys(part for measure in measures for part in measure.parts))
    values = _values_of(parts, table)
    # A measure that is NaN for the rows is so for an empty group too.
    sums = np.zeros((count, len(parts))) + 0 * values[:1].sum(axis=0)
    _add_up(values, group_of_row, np.empty(0) if weights is None else weights, sums)
    return {measure.name: sums[:, [*map(parts.index, measure.parts)]] for measure in measures}


def measure_sums(
    measures: Sequence[Measure], table: Table, rows: Ints, groups: Ints, count: int, weights: Floats | None
) -> Sums:
    """As `sums_by_group`, for some rows, each given once. `rows[i]` is in `groups[i]`."""
    if not measures:
        return {}
    group_of_row = np.full(table.rows, -1, np.int32)
    group_of_row[rows] = groups
    return sums_by_group(measures, table, group_of_row, count, weights)


@kernel
def _add_up(parts: Floats, groups: Ints, weights: Floats, sums: Floats) -> None:
    """In the table's order, which is several times faster than by group. No weights count as ones."""
    for row in range(len(groups)):
        group, weight = groups[row], weights[row] if len(weights) else 1.0
        if 0 <= group < len(sums) and weight > 0:
            for part in range(parts.shape[1]):
                sums[np.uint32(group), part] += weight * parts[row, part]
