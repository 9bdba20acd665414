"""Derived columns: those that a formula makes from the columns before them.

They stand after the file's own columns, and have no cells. A condition gives the category false or true, a
text gives a category, and anything else keeps its kind. The empty text is blank, as it is in a file.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.data.formulas.evaluation import Evaluator, by_label, numbers_of
from engine.data.formulas.terms import AGGREGATES, CONDITIONS, Term, parsed
from engine.data.names import folded, meant
from engine.data.profile import label_counts
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import exact_number, quoted, some_quoted
from engine.data.values.labels import natural_order
from engine.errors import InputError

TRUTHS = ("false", "true")
# For `named_formula`.
COLUMN_EXAMPLE = "column", "Share=Amount / Price"
# What a copy without rows has in place of a formula that its trees do not need.
WITHHELD = "NULL"
_NONE = ("", WITHHELD)
# So many rows often answer for all.
_FIRST = 10_000


def named_by(specs: Sequence[ColumnSpec], name: str) -> dict[str, str]:
    """The columns that this one's formula names: each as it was typed, and its real name."""
    names = [spec.name for spec in specs]
    position = names.index(name)
    typed = () if specs[position].formula in _NONE else parsed(specs[position].formula).columns
    return {each: found for each in typed if (found := meant(each, names[:position])) is not None}


def are_sound(specs: Sequence[ColumnSpec]) -> bool:
    """Whether each formula names some columns, and only those before it."""
    named = ((parsed(spec.formula).columns, spec.name) for spec in specs if spec.formula not in _NONE)
    return all(0 < len(typed) == len(named_by(specs, name)) for typed, name in named)


def with_sources(specs: Sequence[ColumnSpec], names: Iterable[str]) -> list[ColumnSpec]:
    """These columns and all that they are made from, however indirectly. Sources come first."""
    wanted = set(names)
    for spec in reversed(specs):
        if spec.formula and spec.name in wanted:
            wanted.update(named_by(specs, spec.name).values())
    return [spec for spec in specs if spec.name in wanted]


def made_from(specs: Sequence[ColumnSpec], names: Collection[str]) -> list[str]:
    """The derived columns that use any of these, however indirectly."""
    found: list[str] = []
    for spec in specs if names else ():
        if spec.formula and not {*names, *found}.isdisjoint(named_by(specs, spec.name).values()):
            found.append(spec.name)
    return found


def sources_first(columns: Sequence[Column]) -> tuple[Column, ...]:
    """In the same order, except that a column moves ahead of any that is made from it."""
    by_name, ordered = {column.name: column for column in columns}, dict[str, Column]()

    def put(column: Column) -> None:
        if column.name not in ordered:
            for typed in parsed(column.spec.formula).columns if column.spec.formula not in _NONE else ():
                put(by_name[meant(typed, by_name) or typed])
            ordered[column.name] = column

    for column in columns:
        put(column)
    return tuple(ordered.values())


def derived_column(table: Table, spec: ColumnSpec, is_strict: bool = False) -> Column:
    """Its kind and labels are found afresh. Raises InputError unless the formula suits the table."""
    term = parsed(spec.formula)
    if total := next((each for each in term.walk() if each.operation in AGGREGATES), None):
        raise InputError(f"{quoted(total.sql)} totals many rows. That suits a measure, but not a column.")
    if not term.columns:
        raise InputError("The formula names no column, so it is the same in every row.")
    made = with_truths(term, Evaluator(table, is_strict).column(term))
    own = made.spec
    spec = replace(spec, kind=own.kind, labels=own.labels, ignores_case=own.ignores_case, as_stored=False)
    if made.kind is Kind.CATEGORY and term.operation not in CONDITIONS:
        made = _labelled(made, replace(spec, labels=()))
        spec = made.spec
    has_blanks = any(np.isnan(part).any() for part in (made.values[:_FIRST], made.values))
    return Column(replace(spec, has_blanks=has_blanks), made.values).flagged()


def derived_again(table: Table, spec: ColumnSpec, scales: Mapping[str, tuple[str, ...]]) -> Column:
    """For other rows, on the scale of `spec`. New values become labels after its own."""
    if spec.formula == WITHHELD:
        raise InputError("The project was saved without its formula.")
    term = parsed(spec.formula)
    return on_scale_of(spec, with_truths(term, Evaluator(table, scales=scales).column(term)))


def on_scale_of(spec: ColumnSpec, made: Column) -> Column:
    """What its formula gave, as the derived column holds it."""
    if not spec.kind.has_labels:
        return Column(spec, numbers_of(made) if made.kind.has_labels else made.values)
    if not made.kind.has_labels:
        # A target whose few numbers became classes.
        different, codes = np.unique(made.values, return_inverse=True)
        texts = tuple(exact_number(value) if value == value else "" for value in different.tolist())
        made = Column(replace(spec, labels=texts), codes.astype(np.float64))
    return _labelled(made, spec)


def with_truths(term: Term, made: Column) -> Column:
    if term.operation in CONDITIONS:
        return Column(ColumnSpec(made.name, Kind.CATEGORY, TRUTHS), made.values)
    return made


def _labelled(made: Column, spec: ColumnSpec) -> Column:
    """With the labels of `spec`, and after them any other texts that rows hold."""
    key = str.lower if spec.ignores_case else str
    known = set(map(key, ("", *spec.labels)))
    counts = label_counts(Column(made.spec, made.values[:_FIRST]))
    held = (
        made.spec.labels[at] for at in np.flatnonzero(counts if counts.all() else label_counts(made)).tolist()
    )
    new = {key(text): text for text in sorted(held, reverse=True) if key(text) not in known}
    spec = replace(spec, labels=(*spec.labels, *natural_order(new.values())))
    if spec.labels == made.spec.labels:
        return Column(spec, made.values)
    positions = {key(label): at for at, label in enumerate(spec.labels)}
    return Column(spec, by_label(made, [positions.get(key(text), np.nan) for text in made.spec.labels]))


def with_derived(table: Table, name: str, formula: str, is_new: bool = False) -> Table:
    """With a new last column, or unless `is_new` with another formula for the derived column of that name."""
    name, formula = name.strip(), formula.strip()
    if not name:
        raise InputError("The column needs a name.")
    specs = table.specs
    at = next((at for at, spec in enumerate(specs) if folded(spec.name) == folded(name)), len(specs))
    if at < len(specs) and (is_new or not specs[at].formula or specs[at].name != name):
        raise InputError(f"{table.name} already has a column {quoted(specs[at].name)}.")
    before, names = table.columns[:at], [spec.name for spec in specs]
    for typed in parsed(formula).columns:
        if meant(typed, names) in names[at:]:
            raise InputError(f"{quoted(name)} can use only the columns before it, unlike {quoted(typed)}.")
    spec = replace(specs[at] if at < len(specs) else ColumnSpec(name, Kind.NUMBER), formula=formula)
    column = derived_column(replace(table, columns=before), spec, is_strict=True)
    return rederived(replace(table, columns=(*before, column, *table.columns[at + 1 :])), [name])


def rederived(table: Table, changed: Collection[str]) -> Table:
    """With the columns that are made from the changed ones worked out again."""
    return _with_new(table, made_from(table.specs, changed))


def _with_new(table: Table, names: Sequence[str]) -> Table:
    columns = list(table.columns)
    for at in map(table.position, names):
        try:
            columns[at] = derived_column(replace(table, columns=tuple(columns[:at])), columns[at].spec)
        except InputError as error:
            raise InputError(
                f"The formula of {quoted(columns[at].name)} would no longer work. {error}"
            ) from None
    return replace(table, columns=tuple(columns)) if names else table


def with_formulas(table: Table, specs: Sequence[ColumnSpec]) -> Table:
    """The file's own columns, and in place of any derived ones those that the user made among `specs`."""
    own = tuple(column for column in table.columns if not column.spec.formula)
    added = [spec for spec in specs if spec.formula not in _NONE and not spec.is_automatic]
    taken = {folded(column.name) for column in own}
    if clash := next((spec.name for spec in added if folded(spec.name) in taken), None):
        raise InputError(f"{table.name} has a column {quoted(clash)} of its own, which a formula also makes.")
    if not added and len(own) == len(table.columns):
        return table
    columns = (*own, *(Column(spec, np.empty(0)) for spec in added))
    return _with_new(replace(table, columns=columns), [spec.name for spec in added])


def without_derived(table: Table, name: str) -> Table:
    if not table[name].spec.formula:
        raise InputError(f"{quoted(name)} is one of the file's own columns, so it cannot be removed.")
    if users := made_from(table.specs, [name]):
        raise InputError(f"{quoted(name)} cannot be removed while {some_quoted(users)} is made from it.")
    return replace(table, columns=tuple(column for column in table.columns if column.name != name))
