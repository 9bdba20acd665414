"""The weekday, month and hour of a date. They come round again, where a cut on the date itself does not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from engine.data.formulas.columns import derived_column, named_by
from engine.data.formulas.terms import DATE_PARTS, date_part_sql, parsed
from engine.data.names import folded
from engine.data.table import Column, ColumnSpec, Kind, Table

# The same objects serve every tree, so that they are sorted and saved once.
_parts: WeakKeyDictionary[Column, list[Column]] = WeakKeyDictionary()


def _varying_parts(date: Column) -> list[Column]:
    if date not in _parts:
        plain = ColumnSpec("", Kind.NUMBER, is_automatic=True)
        specs = (
            replace(plain, name=f"{part.lower()} of {date.name}", formula=date_part_sql(part, date.name))
            for part in DATE_PARTS
        )
        made = (derived_column(Table((date,)), spec) for spec in specs)
        _parts[date] = [each for each in made if np.fmin.reduce(each.values) < np.fmax.reduce(each.values)]
    return _parts[date]


def date_of(specs: Sequence[ColumnSpec], part: ColumnSpec) -> str:
    (name,) = named_by(specs, part.name).values()
    return name


def with_parts_like(table: Table, earlier: Table) -> Table:
    """With the parts that the earlier table was given, of those of its dates that are dates here."""
    specs, names = earlier.specs, {folded(column.name) for column in table.columns}
    dates = {column.name: column for column in table.columns if column.kind is Kind.DATE}
    parts = [
        part if date is earlier[date.name] else derived_column(Table((date,)), part.spec)
        for part in earlier.columns
        if part.spec.is_automatic and folded(part.name) not in names
        if (date := dates.get(date_of(specs, part.spec)))
    ]
    return replace(table, columns=(*table.columns, *parts)) if parts else table


def with_date_parts(table: Table, positions: Iterable[int]) -> Table:
    """For the dates among these columns. A part whose name or formula the table has already is not added."""
    dates = [table.columns[at] for at in positions if table.columns[at].kind is Kind.DATE]
    if not dates:
        return table
    specs = table.specs
    names, made = {folded(spec.name) for spec in specs}, set[tuple[str, str]]()
    for spec in specs:
        if spec.formula and len(terms := list(parsed(spec.formula).walk())) == 2:
            made.add((terms[0].operation, table.spelled(terms[1].text)))
    added = [
        part
        for date in dates
        for part in _varying_parts(date)
        if folded(part.name) not in names and (parsed(part.spec.formula).operation, date.name) not in made
    ]
    return replace(table, columns=(*table.columns, *added)) if added else table
