"""A formula once it has been read: a tree of the few operations that are allowed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import import_module

from engine.data.text import quoted
from engine.errors import InputError

AGGREGATES = ("SUM", "AVG", "COUNT")
FUNCTIONS = (
    *("IF", "COALESCE", "ROUND", "ABS", "LN", "LEAST", "GREATEST", "LEFT"),
    *("YEAR", "MONTH", "HOUR", "WEEKDAY", "DAYS_BETWEEN"),
)
# The operations whose result is true, false or blank.
CONDITIONS = ("=", "<>", "<", "<=", ">", ">=", "AND", "OR", "NOT", "IS", "IN", "BETWEEN", "LIKE")
DATE_PARTS = ("WEEKDAY", "MONTH", "HOUR")
_DATE_PART = re.compile(rf'({"|".join(DATE_PARTS)})\(("((?:[^"]|"")+)")\)')


@dataclass(frozen=True)
class Term:
    """`operation` is a sign or a function's name. Without arguments it is column, number, text or NULL."""

    operation: str
    arguments: tuple[Term, ...] = ()
    # The column's name, the number or the text, as it was typed.
    text: str = ""
    # The whole term, for messages.
    sql: str = field(default="", compare=False)

    def walk(self) -> Iterator[Term]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    @property
    def has_text(self) -> bool:
        return any(term.operation == "text" for term in self.walk())

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.text for term in self.walk() if term.operation == "column"))


@lru_cache(maxsize=256)
def parsed(formula: str) -> Term:
    # sqlglot takes a fifth of a second to load, which a project without formulas of its own should not pay.
    if part := _DATE_PART.fullmatch(formula):
        return Term(part[1], (Term("column", text=part[3].replace('""', '"'), sql=part[2]),), sql=formula)
    term: Term = import_module("engine.data.formulas.parsing").parse(formula)
    return term


def column_sql(name: str) -> str:
    """A column as a formula names it, in quotation marks only if it needs them."""
    sql: str = import_module("engine.data.formulas.parsing").column_sql(name)
    return sql


def date_part_sql(function: str, name: str) -> str:
    return function + '("' + name.replace('"', '""') + '")'


def named_formula(text: str, what: str, example: str) -> tuple[str, str]:
    """The two sides of NAME=FORMULA. `what` is the kind of thing that it makes."""
    typed, sign, formula = text.partition("=")
    name = " ".join(typed.split())
    if not sign or not name or name.count("(") > name.count(")") or name[-1] in "<>!":
        raise InputError(f"Write a {what} as NAME=FORMULA, like '{example}', and not {quoted(text)}.")
    return name, formula.strip()


def text_sql(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
