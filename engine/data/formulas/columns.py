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
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import exact_number, quoted, some_quoted
from engine.data.values.labels import natural_order
from engine.errors import InputError

TRUTHS = ("false", "true")


def named_by(specs: Sequence[ColumnSpec], name: str) -> dict[str, str]:
    """The columns that this one's formula names: each as it was typed, and its real name."""
    names = [spec.name for spec in specs]
    position = names.index(name)
    typed = parsed(specs[position].formula).columns if specs[position].formula else ()
    return {each: found for each in typed if (found := meant(each, names[:position])) is not None}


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
    for spec in specs:
        if spec.formula and not {*names, *found}.isdisjoint(named_by(specs, spec.name).values()):
            found.append(spec.name)
    return found


def derived_column(table: Table, name: str, formula: str, is_strict: bool = True) -> Column:
    """Raises InputError unless the formula suits the table. See `Evaluator.is_strict`."""
    term = parsed(formula)
    if total := next((each for each in term.walk() if each.operation in AGGREGATES), None):
        raise InputError(f"{quoted(total.sql)} totals many rows. That suits a measure, but not a column.")
    if not term.columns:
        raise InputError("The formula names no column, so it is the same in every row.")
    made = _worked_out(Evaluator(table, is_strict), term)
    spec = ColumnSpec(name, made.kind, made.spec.labels, as_stored=False, formula=formula)
    if made.kind is Kind.CATEGORY and term.operation not in CONDITIONS:
        made = _labelled(made, replace(spec, labels=(), ignores_case=_ignores_case(table, term)))
        spec = made.spec
    return Column(replace(spec, has_blanks=bool(np.isnan(made.values).any())), made.values)


def derived_again(table: Table, spec: ColumnSpec, scales: Mapping[str, tuple[str, ...]]) -> Column:
    """For other rows, on the scale of `spec`. New values become labels after its own."""
    made = _worked_out(Evaluator(table, scales=scales), parsed(spec.formula))
    if not spec.kind.has_labels:
        return Column(spec, numbers_of(made) if made.kind.has_labels else made.values)
    if not made.kind.has_labels:
        # A target whose few numbers became classes.
        different, codes = np.unique(made.values, return_inverse=True)
        texts = tuple(exact_number(value) if value == value else "" for value in different.tolist())
        made = Column(replace(spec, labels=texts), codes.astype(np.float64))
    return _labelled(made, spec)


def _worked_out(evaluator: Evaluator, term: Term) -> Column:
    made = evaluator.column(term)
    if term.operation in CONDITIONS:
        return Column(ColumnSpec(made.name, Kind.CATEGORY, TRUTHS), made.values)
    return made


def _labelled(made: Column, spec: ColumnSpec) -> Column:
    """With the labels of `spec`, and after them any other texts that rows hold."""
    key = str.lower if spec.ignores_case else str
    known = set(map(key, ("", *spec.labels)))
    held = (made.spec.labels[at] for at in np.flatnonzero(np.bincount(made.codes + 1)[1:]).tolist())
    new = {key(text): text for text in sorted(held, reverse=True) if key(text) not in known}
    spec = replace(spec, labels=(*spec.labels, *natural_order(new.values())))
    positions = {key(label): at for at, label in enumerate(spec.labels)}
    return Column(spec, by_label(made, [positions.get(key(text), np.nan) for text in made.spec.labels]))


def _ignores_case(table: Table, term: Term) -> bool:
    """Where London and LONDON are one value, so are their first letters."""
    texts = {each.text for each in term.walk() if each.operation == "text"}
    sources = [column for name in term.columns if (column := table[table.spelled(name)]).kind.has_labels]
    is_loose = bool(sources) and all(column.spec.ignores_case for column in sources)
    return is_loose and len({text.lower() for text in texts}) == len(texts)


def with_derived(table: Table, name: str, formula: str) -> Table:
    """With a new last column, or with another formula for the derived column of that name."""
    name, formula = name.strip(), formula.strip()
    if not name:
        raise InputError("The column needs a name.")
    taken = next((at for at, spec in enumerate(table.specs) if folded(spec.name) == folded(name)), None)
    if taken is not None and not (table.specs[taken].formula and table.specs[taken].name == name):
        raise InputError(f"{table.name} already has a column {quoted(table.specs[taken].name)}.")
    at = len(table.columns) if taken is None else taken
    before, later = table.columns[:at], [spec.name for spec in table.specs[at:]]
    for typed in parsed(formula).columns:
        if meant(typed, later):
            raise InputError(f"{quoted(name)} can use only the columns before it, unlike {quoted(typed)}.")
    column = derived_column(replace(table, columns=before), name, formula)
    return rederived(replace(table, columns=(*before, column, *table.columns[at + 1 :])), [name])


def rederived(table: Table, changed: Collection[str]) -> Table:
    """With the columns that are made from the changed ones worked out again."""
    columns = list(table.columns)
    for name in made_from(table.specs, changed):
        at = table.position(name)
        try:
            before = replace(table, columns=tuple(columns[:at]))
            columns[at] = derived_column(before, name, columns[at].spec.formula, is_strict=False)
        except InputError as error:
            raise InputError(f"The formula of {quoted(name)} would no longer work. {error}") from None
    return replace(table, columns=tuple(columns))


def without_derived(table: Table, name: str) -> Table:
    if users := made_from(table.specs, [name]):
        raise InputError(f"{quoted(name)} cannot be removed while {some_quoted(users)} is made from it.")
    return replace(table, columns=tuple(column for column in table.columns if column.name != name))
