"""Working out a formula for every row of a table, with numpy.

Every step gives a Column, named for its part of the formula. A constant has one value, which numpy repeats.
As in SQL, a blank makes a step blank, and a condition is 1, 0 or blank.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Bools, Floats
from engine.data.formulas.terms import Term
from engine.data.inference.building import parse_value, typed_place
from engine.data.names import meant
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import DAY, no_such_value, quoted, some_quoted
from engine.data.values.dates import WEEKDAYS
from engine.data.values.labels import NUMBER
from engine.errors import InputError

_NUMBERS = ColumnSpec("", Kind.NUMBER)
_WEEKDAYS = ColumnSpec("", Kind.ORDERED, tuple(map(str.title, WEEKDAYS)))
_TRUTHS = {"true": "1", "false": "0"}
ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


def _rounded(values: Floats, digits: Floats | float = 0.0) -> Floats:
    """Halves go away from zero, also where binary stores one a hair short, as it does 1.005."""
    digits = np.trunc(digits)
    up, down = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
    scaled = np.abs(values) * up / down
    whole = np.floor(scaled + (0.5 + np.minimum(scaled * 2.0**-51, 1e-4)))
    return np.where(scaled >= 2**52, values, np.sign(values) * whole * down / up)


def _holds(values: Floats) -> Bools:
    return (values > 0) | (values < 0)


def _truth(holds: Bools, is_blank: Bools) -> Floats:
    values = np.array(holds, np.float64)
    np.copyto(values, np.nan, where=is_blank)
    return values


def _both(first: Floats, second: Floats) -> Floats:
    none_fails = (first != 0) & (second != 0)
    return _truth(none_fails, none_fails & (np.isnan(first) | np.isnan(second)))


def _not(values: Floats) -> Floats:
    return _truth(values == 0, np.isnan(values))


def _either(first: Floats, second: Floats) -> Floats:
    holds = _holds(first) | _holds(second)
    return _truth(holds, ~holds & (np.isnan(first) | np.isnan(second)))


def _days(seconds: Floats) -> Floats:
    # Several times faster than //, as is `_remainder` than %.
    return np.floor(seconds / DAY)


def _remainder(whole: Floats, divisor: int) -> Floats:
    return np.asarray(whole - divisor * np.floor(whole / divisor))


def _months(seconds: Floats) -> Floats:
    """Since January 1970."""
    days = np.nan_to_num(_days(seconds)).astype(np.int64).astype("datetime64[D]")
    return np.where(np.isnan(seconds), np.nan, days.astype("datetime64[M]").astype(np.int64))


def _tested(test: np.ufunc, left: Floats, right: Floats) -> Floats:
    first, second = np.isnan(left), np.isnan(right)
    # Joining an array of truths with a single one is slow.
    return _truth(test(left, right), first | second if second.any() else first)


OF_NUMBERS: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "negative": np.negative,
    "ABS": np.abs,
    "LN": np.log,
    "ROUND": _rounded,
    "AND": _both,
    "OR": _either,
    "NOT": _not,
}
_OF_DATES: dict[str, Callable[..., Floats]] = {
    "YEAR": lambda seconds: np.floor(_months(seconds) / 12) + 1970,
    "MONTH": lambda seconds: _remainder(_months(seconds), 12) + 1,
    "HOUR": lambda seconds: _remainder(np.floor(seconds / 3600), 24),
    # 1 January 1970 was a Thursday.
    "WEEKDAY": lambda seconds: _remainder(_days(seconds) + 3, 7),
    "DAYS_BETWEEN": lambda first, last: _days(last) - _days(first),
}


def column_named(table: Table, typed: str) -> Column:
    names = [column.name for column in table.columns]
    if (name := meant(typed, names)) is not None:
        return table[name]
    raise InputError(
        f"{table.name} has no column {quoted(typed)}. Its columns are {some_quoted(names, 20)}. "
        "A text needs 'single quotes'."
    )


def numbers_of(column: Column) -> Floats:
    """A time counts as its seconds. Labels must all be numbers, or true and false."""
    if column.kind is Kind.DATE:
        raise InputError(
            f"{quoted(column.name)} is a date, where a number is needed. Try DAYS_BETWEEN or YEAR."
        )
    if not column.kind.has_labels:
        return column.values
    texts = [str(_TRUTHS.get(label.lower(), label)) for label in column.spec.labels]
    # float() alone would also take codes such as 1_2, and words such as Inf.
    if not all(map(NUMBER.fullmatch, texts)):
        example = some_quoted(column.spec.labels, 3)
        raise InputError(f"{quoted(column.name)} holds text ({example}), where a number is needed.")
    return by_label(column, _finite(np.array([float(text) for text in texts])).tolist())


def by_label(column: Column, values: Sequence[float]) -> Floats:
    """An unseen value, like a blank, has none."""
    return np.array([*values, np.nan, np.nan], np.float64)[column.codes]


def _made(term: Term, values: Floats, like: ColumnSpec = _NUMBERS) -> Column:
    return Column(ColumnSpec(term.sql, like.kind, like.labels, ignores_case=like.ignores_case), values)


def _finite(values: Floats) -> Floats:
    """What has no value, as after a division by zero, becomes blank in this very array."""
    values = np.asarray(values)
    np.copyto(values, np.nan, where=np.isinf(values))
    return values


def _merged(columns: Sequence[Column], length: int | None = None) -> tuple[ColumnSpec, list[Floats]]:
    """On one list of labels, each cut to the length. Case is ignored if any of the columns ignores it."""
    ignores_case = any(column.spec.ignores_case for column in columns)
    key, found = str.lower if ignores_case else str, dict[str, tuple[int, str]]()

    def place(text: str) -> int:
        return found.setdefault(key(text), (len(found), text))[0]

    values = [by_label(column, [place(label[:length]) for label in column.spec.labels]) for column in columns]
    labels = tuple(text for _, text in found.values())
    return ColumnSpec("", Kind.CATEGORY, labels, ignores_case=ignores_case), values


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Works out terms on one table."""

    table: Table
    # Whether a text that a column never holds is refused as a slip. In a later file it is just absent.
    is_strict: bool = False
    # Terms that were worked out elsewhere, as a measure's sums are.
    known: Mapping[Term, Floats] = field(default_factory=dict)
    # For ordered columns whose labels go on with a later file's new values: the labels that have a place.
    scales: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def numbers(self, term: Term) -> Floats:
        return numbers_of(self.column(term))

    def column(self, term: Term) -> Column:
        with np.errstate(all="ignore"):
            if term in self.known:
                return _made(term, _finite(np.array(self.known[term])))
            return self._column(term)

    def _column(self, term: Term) -> Column:
        operation, arguments = term.operation, term.arguments
        if operation in OF_NUMBERS:
            given, faults = [*map(self.numbers, arguments)], list[str]()
            # Looking for infinities would take as long as the arithmetic, so numpy is asked to tell of them.
            with np.errstate(over="call", divide="call", call=lambda fault, _: faults.append(fault)):
                values = OF_NUMBERS[operation](*given)
            return _made(term, _finite(values) if faults else values)
        if operation in _OF_DATES:
            values = _OF_DATES[operation](*(self._seconds(each, operation) for each in arguments))
            return _made(term, values, _WEEKDAYS if operation == "WEEKDAY" else _NUMBERS)
        if operation in ("=", "<>", *ORDERINGS):
            return _made(term, self._compared(operation, *arguments))
        match operation:
            case "column":
                return column_named(self.table, term.text)
            case "text":
                return _made(term, np.zeros(1), ColumnSpec("", Kind.CATEGORY, (term.text,)))
            case "number" | "NULL":
                return _made(term, np.array([float(term.text or "nan")]))
            case "IS":
                return _made(term, np.isnan(self.column(arguments[0]).values).astype(np.float64))
            case "IN":
                return _made(term, self._among(arguments[0], arguments[1:]))
            case "BETWEEN":
                value, low, high = arguments
                return _made(term, _both(self._compared(">=", value, low), self._compared("<=", value, high)))
            case "LIKE":
                return _made(term, self._like(*arguments))
            case "LEFT":
                return self._left(term, *arguments)
            case "IF":
                return self._chosen(term)
            case "COALESCE":
                spec, choices = self.alike(arguments)
                values = reduce(lambda first, later: np.where(np.isnan(first), later, first), choices)
                return _made(term, values, spec)
            case "LEAST" | "GREATEST":
                spec, choices = self.alike(arguments, needs_order=True)
                values = reduce(np.minimum if operation == "LEAST" else np.maximum, choices)
                return _made(term, values, spec)
        raise InputError(f"{quoted(term.sql)} totals many rows, so it cannot stand inside another total.")

    def _seconds(self, term: Term, function: str) -> Floats:
        column = self.column(term)
        if term.operation == "text":
            return np.array([parse_value(ColumnSpec(function, Kind.DATE), term.text)])
        if column.kind is Kind.DATE or (column.kind is Kind.TIME and function == "HOUR"):
            return column.values
        raise InputError(f"{function} needs a date, and {quoted(column.name)} is not one.")

    def alike(self, terms: Sequence[Term], needs_order: bool = False) -> tuple[ColumnSpec, list[Floats]]:
        """The terms' values on one scale, and a spec that describes it."""
        columns = {term: self.column(term) for term in terms if term.operation != "NULL"}
        settled = [column for term, column in columns.items() if term.operation != "text"]
        measured = next((column.spec for column in settled if not column.kind.has_labels), None)
        if measured is not None or not columns:
            spec = measured or ColumnSpec("NULL", Kind.NUMBER)
            values = {term: _on_scale(spec, term, column) for term, column in columns.items()}
        elif needs_order:
            spec, values = _in_order({term: self._on_own_scale(each) for term, each in columns.items()})
        else:
            spec, merged = _merged(list(columns.values()))
            values = dict(zip(columns, merged, strict=True))
        return spec, [values.get(term, np.full(1, np.nan)) for term in terms]

    def _on_own_scale(self, column: Column) -> Column:
        """A value that has no place in the order is unseen again."""
        if (labels := self.scales.get(column.name)) is None:
            return column
        return Column(replace(column.spec, labels=labels), np.minimum(column.values, len(labels)))

    def _compared(self, sign: str, first: Term, second: Term) -> Floats:
        if sign not in ORDERINGS:
            same = self._among(*((second, [first]) if first.operation == "text" else (first, [second])))
            return same if sign == "=" else _not(same)
        _, (left, right) = self.alike((first, second), needs_order=True)
        return _tested(ORDERINGS[sign], left, right)

    def _among(self, sought: Term, listed: Sequence[Term]) -> Floats:
        column = self.column(sought)
        if column.kind.has_labels and all(each.operation == "text" for each in listed):
            wanted = {self._label(column, each.text) for each in listed}
            return by_label(column, [label in wanted for label in column.spec.labels])
        if column.kind.has_labels and all(each.operation == "number" for each in listed):
            # Such as Rooms = 2, where other labels are not numbers.
            with suppress(InputError):
                return self._among_values(sought, listed)
            return self._among(sought, [replace(each, operation="text") for each in listed])
        return self._among_values(sought, listed)

    def _among_values(self, sought: Term, listed: Sequence[Term]) -> Floats:
        _, (values, *others) = self.alike((sought, *listed))
        return reduce(_either, (_tested(np.equal, values, each) for each in others))

    def _label(self, column: Column, text: str) -> str | None:
        label = meant(text, column.spec.labels)
        if label is None and self.is_strict:
            raise no_such_value(column.spec, text)
        return label

    def _chosen(self, term: Term) -> Column:
        """The arguments are conditions, each with its result, and then perhaps a result for the rest."""
        tests, results = term.arguments[:-1:2], term.arguments[1::2]
        rest = term.arguments[-1] if len(term.arguments) % 2 else Term("NULL")
        spec, (values, *choices) = self.alike((rest, *results))
        for test, choice in zip(reversed(tests), reversed(choices), strict=True):
            values = np.where(self._is_true(test), choice, values)
        return _made(term, values, spec)

    def _is_true(self, test: Term) -> Bools:
        """Quicker than working the test out, as false and blank need not be told apart."""
        if test.operation in ("AND", "OR"):
            first, second = map(self._is_true, test.arguments)
            return first & second if test.operation == "AND" else first | second
        if test.operation in ORDERINGS:
            return np.asarray(ORDERINGS[test.operation](*self.alike(test.arguments, needs_order=True)[1]))
        return _holds(self.numbers(test))

    def _texts(self, term: Term, function: str) -> Column:
        column = self.column(term)
        if not column.kind.has_labels:
            raise InputError(f"{function} needs text, and {quoted(column.name)} is a {column.kind}.")
        return column

    def _like(self, term: Term, pattern: Term) -> Floats:
        column = self._texts(term, "LIKE")
        if pattern.operation != "text":
            raise InputError("LIKE needs a pattern in single quotes, such as 'north%'.")
        # Arrow takes a backslash as an escape, which standard SQL does not.
        plain = pattern.text.replace("\\", "\\\\")
        labels = pa.array(column.spec.labels, pa.string())
        return by_label(column, pc.match_like(labels, plain, ignore_case=True).to_pylist())

    def _left(self, whole: Term, term: Term, count: Term) -> Column:
        column = self._texts(term, "LEFT")
        if count.operation != "number" or not count.text.isdecimal():
            raise InputError("LEFT needs a whole number of characters, as in LEFT(Postcode, 2).")
        spec, (values,) = _merged([column], int(float(count.text)))
        return _made(whole, values, spec)


def _on_scale(spec: ColumnSpec, term: Term, column: Column) -> Floats:
    """Beside the numbers, dates or times that `spec` describes. A text is read as one of them."""
    if term.operation == "text":
        return np.array([parse_value(replace(spec, blank_numbers=()), term.text)])
    if spec.kind is not Kind.DATE:
        return numbers_of(column)
    if column.kind is not Kind.DATE:
        raise InputError(
            f"{quoted(spec.name)} is a date and {quoted(column.name)} is not. Write '2024-01-31'."
        )
    return column.values


def _in_order(columns: Mapping[Term, Column]) -> tuple[ColumnSpec, dict[Term, Floats]]:
    """For labels, which must all be of one ordered scale."""
    settled = [column for term, column in columns.items() if term.operation != "text"] or [*columns.values()]
    spec = settled[0].spec
    for column in settled:
        if column.kind is not Kind.ORDERED or column.spec.labels != spec.labels:
            raise InputError(f"{quoted(column.name)} has no order to compare by.")

    def places(term: Term, column: Column) -> Floats:
        if term.operation != "text":
            return by_label(column, range(len(spec.labels)))
        if not (place := typed_place(spec, term.text)) < len(spec.labels):
            raise InputError(f"{quoted(term.text)} has no place in the order of {quoted(spec.name)}.")
        return np.array([place])

    return spec, {term: places(term, column) for term, column in columns.items()}
