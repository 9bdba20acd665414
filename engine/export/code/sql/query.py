"""The tree as one SELECT that adds a prediction, a leaf and any action to each row of a table."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from engine.analysis.leaf_columns import EVENT_PROBABILITY, NO_COLUMNS, LeafColumns
from engine.data.names import free_names, table_parts
from engine.data.text import quoted
from engine.errors import InputError
from engine.export.captions import event_words, remark, summary
from engine.export.code.cleaning import Cleanings
from engine.export.code.formulas import formula_lines
from engine.export.code.sql.conditions import SqlConditions
from engine.export.code.sql.dialects import SQLITE, Dialect
from engine.export.code.sql.syntax import QUOTED, nesting
from engine.export.steps import merged_where_alike, shallow_steps
from engine.learning.maker import stopping_rules
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.tree.names import described_nodes
from engine.tree.tree import Tree

# SQL Server nests CASE ten deep, and cleaning a value takes up to three.
_MOST_CASES, _CASES_OF_CLEANING = 7, 3
_ROOM_FOR_BRACKETS = 8
_SNOWFLAKE_ADVICE = 10**6
_GUARDING = "-- Never true, but stops with an error at a cell that it cannot read."
_TOO_LONG_TO_KEEP = Wording(
    "long-query", "The query is over 1 MB. Snowflake runs it, but cannot keep or retry it."
)


@dataclass(frozen=True)
class Query:
    """The text of a SELECT, and what it was written for."""

    text: str
    dialect: Dialect
    # The table's name in its parts, such as a schema and a table.
    table: tuple[str, ...]
    notes: tuple[Note, ...]
    # The columns that follow the prediction and the leaf.
    added: LeafColumns


def sql_query(
    model: Model,
    cleanings: Cleanings,
    dialect: Dialect,
    table: str,
    added: LeafColumns = NO_COLUMNS,
) -> Query:
    tree = model.tree
    sql = SqlConditions(dialect, cleanings, "t.")
    parts = _table_parts(table, dialect)
    names, notes = free_names(["prediction", "leaf", *added], (spec.name for spec in tree.columns))

    def literal(value: str | float | None) -> str:
        if value is None:
            return "NULL"
        return sql.text(value) if isinstance(value, str) else sql.number(value, most_digits=17)

    # In each column, since a database may run a WHERE on rows that a view goes on to leave out.
    guards = sql.guards(stopping_rules(model.maker, tree))
    lines = _case_lines(tree, sql, guards)
    remarks = {leaf: f" -- {remark(tree, leaf)}" for leaf in described_nodes(tree) if tree.is_leaf[leaf]}

    def case(value: Callable[[int], str | float | None], is_number: bool) -> str:
        merged, values = merged_where_alike(tree, lambda leaf: literal(value(leaf)))
        text = _case(lines if merged is tree else _case_lines(merged, sql, guards), values.__getitem__, {})
        return f"CAST({text} AS {dialect.double_type})" if is_number else text

    cases = [case(tree.predicted, not tree.classes), _case(lines, str, remarks)]
    cases += [case(values.get, name == EVENT_PROBABILITY) for name, values in added.items()]
    about = [*summary(model), *(f"Node {node}: {remark(tree, node)}" for node in described_nodes(tree))]
    about += [
        f"In {each.spec.name!r}, 12% is 12, not 0.12" for each in cleanings.values() if each.spec.unit == "%"
    ]
    about += formula_lines(cleanings)
    if EVENT_PROBABILITY in added:
        about.append(event_words(model))
    names = [sql.name(name.upper() if dialect.capitalises else name) for name in names]
    text = (
        "SELECT\n"
        + "".join(f"  -- {line}\n" for line in about)
        + ",\n".join(["  t.*", *(f"  {text} AS {name}" for text, name in zip(cases, names, strict=True))])
        + f"\nFROM {'.'.join(map(sql.name, parts))} t\n"
    )
    _check_limits(text, "".join(cases), dialect)
    if dialect.sqlglot == "snowflake" and len(text.encode()) > _SNOWFLAKE_ADVICE:
        notes.append(_TOO_LONG_TO_KEEP())
    return Query(text, dialect, parts, tuple(notes), added)


def leaf_case(tree: Tree, sql: SqlConditions) -> str:
    """An expression for the leaf that a row reaches."""
    return _case(_case_lines(tree, sql), str, {})


def _table_parts(table: str, dialect: Dialect) -> tuple[str, ...]:
    is_plain = re.fullmatch(r"[\w$.]+", table, re.ASCII)
    return tuple(part.upper() if dialect.capitalises and is_plain else part for part in table_parts(table))


def _most_cases(sql: SqlConditions) -> int:
    """How deep the tree's own CASEs may nest. SQLite's parser has one small stack for CASEs and brackets."""
    most = _MOST_CASES
    for name, value in sql.values().items():
        brackets, cases = nesting(value)
        if cases >= sql.dialect.most_cases:
            raise InputError(
                f"{sql.dialect.title} nests CASE {sql.dialect.most_cases} deep, which is too little for the "
                f"formula of {quoted(name)}. Simplify it, or export Python or PMML."
            )
        most = min(most, _MOST_CASES + _CASES_OF_CLEANING - cases)
        if sql.dialect is SQLITE:
            brackets += 2 * max(0, cases - _CASES_OF_CLEANING)
            most = min(most, _MOST_CASES + _ROOM_FOR_BRACKETS - brackets)
    return max(1, most)


def _case_lines(tree: Tree, sql: SqlConditions, guards: Sequence[str] = ()) -> list[tuple[str, int | None]]:
    """Each line's start, and the leaf whose value ends it."""
    if tree.is_leaf[0]:
        return [("", 0)]
    lines: list[tuple[str, int | None]] = [("CASE", None)]
    lines += [(f"    {_GUARDING}\n    WHEN NOT ({guard}) THEN NULL", None) for guard in guards]
    indent = "    "
    # For each open CASE, its WHENs so far. Past the dialect's limit, it goes on in the ELSE of another.
    whens, most = [len(guards)], sql.dialect.most_whens

    def end() -> str:
        return " ".join(["END"] * max(1, math.ceil(whens.pop() / most)))

    for step in shallow_steps(tree, _most_cases(sql), in_groups=True):
        if step is None:
            indent = indent[2:]
            lines.append((f"{indent}{end()}", None))
            continue
        tests = " AND ".join([sql.condition(*test) for test in step.tests])
        if tests and whens[-1] and not whens[-1] % most:
            lines.append((f"{indent}ELSE CASE", None))
        if tests:
            whens[-1] += 1
        start = f"{indent}WHEN {tests} THEN " if tests else f"{indent}ELSE "
        lines.append((start, step.node) if step.is_leaf else (f"{start}CASE", None))
        if not step.is_leaf:
            indent += "  "
            whens.append(0)
    return [*lines, (f"  {end()}", None)]


def _case(
    lines: Sequence[tuple[str, int | None]], value: Callable[[int], str], remarks: Mapping[int, str]
) -> str:
    if len(lines) == 1:
        return value(0)
    return "\n".join(
        start if leaf is None else start + value(leaf) + remarks.get(leaf, "") for start, leaf in lines
    )


def _check_limits(text: str, expressions: str, dialect: Dialect) -> None:
    if "\0" in text:
        raise InputError("A name or value in the tree has a NUL character, which SQL cannot hold.")
    sizes = [(len(text.encode()), dialect.most_bytes, "bytes in a query")]
    if len(expressions) > dialect.most_terms:
        bare, texts = QUOTED.subn(" ", expressions)
        terms = texts + len(re.findall(r"(?<![\w.])(?<!CHAR\()\d[\d.e+-]*", bare))
        sizes.append((terms, dialect.most_terms, "names and constants in a query"))
    for size, most, unit in sizes:
        if size > most:
            other = "export Python" if dialect is SQLITE else "export Python or another dialect"
            raise InputError(
                f"{dialect.title} allows {most:,} {unit}, and this tree needs {size:,}. Prune it, or {other}."
            )
