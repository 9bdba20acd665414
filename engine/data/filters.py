"""Choosing rows by conditions such as `age >= 30`, `region in EU, US` and `price is not blank`."""

import csv
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools
from engine.data.inference.building import parse_value, typed_place
from engine.data.names import meant
from engine.data.table import Column, Kind, Table
from engine.data.text import no_such_value, quoted, some_quoted
from engine.errors import InputError

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SPELLINGS = {"==": "=", "is": "=", "<>": "!=", "≠": "!=", "is not": "!=", "≤": "<=", "≥": ">="}
_TEST = re.compile(
    r"(?i)\s*(<=|>=|==|!=|<>|[<>=≤≥≠])|\s+(is not blank$|is blank$|(?:is not|not in|is|in)(?=[\s(]))"
)
BLANK_TESTS = ("is blank", "is not blank")
LIST_TESTS = ("in", "not in")
_AS_LIST = {"=": "in", "in": "in", "!=": "not in", "not in": "not in"}


@dataclass(frozen=True)
class RowTest:
    """One condition of a filter, with its values as they were typed."""

    column: str
    test: str
    values: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.column} {self.test} {join_values(self.values)}".strip()


def tests_for(kind: Kind) -> tuple[str, ...]:
    orderings = () if kind is Kind.CATEGORY else (">=", ">", "<=", "<")
    return (*orderings, "=", "!=", *LIST_TESTS, *BLANK_TESTS)


def join_values(values: Sequence[str]) -> str:
    """The text that `split_values` takes apart again."""
    awkward = re.compile(r"""[,"'()\[]|^[<>=]|^blank$""")
    return ", ".join(
        '"' + value.replace('"', '""') + '"' if awkward.search(value) else value for value in values
    )


def split_values(text: str) -> tuple[str, ...]:
    """Values parted by commas. One that holds a comma is put in quotation marks."""
    quote = "'" if text.lstrip().startswith("'") else '"'
    parts = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True, quotechar=quote), [])
    return tuple(part.strip() for part in parts if part.strip())


def _listed_labels(column: Column, text: str) -> tuple[str, ...]:
    """Those of a list as rules word it, such as "Oct, Nov or Dec". A label that reads so stays whole."""

    def is_label(value: str) -> bool:
        return typed_place(column.spec, value) < len(column.spec.labels)

    if not column.kind.has_labels or is_label(text):
        return ()
    values = tuple(
        each for value in split_values(text) for each in ([value] if is_label(value) else value.split(" or "))
    )
    return values if len(values) > 1 and all(map(is_label, values)) else ()


def parse_test(table: Table, text: str) -> RowTest:
    text = text.strip()
    names = [column.name for column in table.columns]
    found = list(_TEST.finditer(text))
    if not found:
        raise InputError(f"Cannot read the filter {quoted(text)}. Write it like: age >= 30")
    # A name may itself hold a sign or a word such as "in", so the longest that is a column wins.
    for match in reversed(found):
        typed = text[: match.start()].strip()
        if name := meant(typed, names) or meant(typed.strip("\"'`"), names):
            test = (match[1] or match[2]).lower()
            test, rest = _SPELLINGS.get(test, test), text[match.end() :].strip()
            if test in _AS_LIST and (listed := _listed_labels(table[name], rest)):
                return RowTest(name, _AS_LIST[test], listed)
            if test in LIST_TESTS and rest[:1] + rest[-1:] in ("()", "[]"):
                rest = rest[1:-1]
            values = (
                split_values(rest)
                if test in LIST_TESTS or rest[:1] in ("'", '"')
                else (rest,)
                if rest
                else ()
            )
            if test not in BLANK_TESTS and (not values or (test not in LIST_TESTS and len(values) > 1)):
                raise InputError(f"The filter {quoted(text)} needs one value after {test}.")
            return RowTest(name, test, values)
    raise InputError(
        f"The filter {quoted(text)} names no column of {table.name}. "
        f"Its columns are {some_quoted(names, 20)}."
    )


def _value(column: Column, text: str, test: str) -> float:
    value = (typed_place if column.kind.has_labels else parse_value)(column.spec, text)
    if value != value:
        raise InputError(
            f"{quoted(text)} means blank in {quoted(column.name)}. Write: {column.name} is blank"
        )
    if column.kind.has_labels and (
        value == len(column.spec.labels) or (value % 1 and test not in _ORDERINGS)
    ):
        raise no_such_value(column.spec, text)
    return value


def _passing(column: Column, test: RowTest) -> Bools:
    blank = np.isnan(column.values)
    if test.test in BLANK_TESTS:
        return blank if test.test == "is blank" else ~blank
    values = [_value(column, text, test.test) for text in test.values]
    if test.test in _ORDERINGS:
        if column.kind is Kind.CATEGORY:
            raise InputError(f"{quoted(column.name)} is a category, which has no order for {test.test}.")
        return np.asarray(_ORDERINGS[test.test](column.values, values[0]))
    return np.isin(column.values, values, invert=test.test in ("!=", "not in"))


def tested_columns(table: Table, where: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(parse_test(table, text).column for text in where))


def matching_rows(table: Table, where: Sequence[str]) -> Bools:
    """The rows that pass every test. A blank passes `is blank`, `!=` and `not in`, and no other."""
    passing = np.ones(table.rows, np.bool_)
    for text in where:
        test = parse_test(table, text)
        passing &= _passing(table[test.column], test)
    return passing
