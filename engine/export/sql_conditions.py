"""Names, values and conditions in one dialect of SQL. sqlglot quotes all of users' text."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from decimal import Decimal

from sqlglot import exp

from engine.data.table import Kind
from engine.data.text import EPOCH, exact_number
from engine.export.cleaning import Cleaning, bounds
from engine.export.dialects import DIALECTS, Dialect
from engine.tree.conditions import Condition, Interval, Membership

SQLITE = DIALECTS["sqlite"]
_YEAR_LAST = "^([0-9][0-9]?)[-/.]([0-9][0-9]?)[-/.]([0-9]{4})"
_EXACT_WHOLE, _EXACT_POWER, _EXACT_DIGITS = 2**53, 22, 15


class SqlConditions:
    """Every condition is true for exactly the rows that meet it, and false or NULL for the others."""

    def __init__(self, dialect: Dialect, cleanings: Mapping[int, Cleaning], qualifier: str = "") -> None:
        self.dialect, self._cleanings, self._qualifier = dialect, cleanings, qualifier
        self._texts: dict[str, str] = {}
        self._values = {column: self._value(cleaning) for column, cleaning in cleanings.items()}

    def name(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.dialect.sqlglot)

    def text(self, text: str) -> str:
        if text not in self._texts:
            literal = exp.Literal.string(text or self.dialect.empty).sql(self.dialect.sqlglot)
            self._texts[text] = self.dialect.text_prefix + literal
        return self._texts[text]

    def number(self, value: float, most_digits: int = _EXACT_DIGITS) -> str:
        """A literal, or a sum, that the database reads as exactly this double."""
        text = exact_number(value)
        if value % 1 == 0 and abs(value) < _EXACT_WHOLE:
            return text
        if self.dialect is SQLITE:
            return _sqlite_number(value, text, most_digits)
        if not 1e-100 < abs(value) < 1e100:
            text += self.dialect.wide_suffix
        return text if "e" in text and self.dialect.double == "{}e0" else self.dialect.double.format(text)

    def condition(self, column: int, condition: Condition) -> str:
        """In brackets where it would not survive an AND."""
        if isinstance(condition, Membership):
            return self._listed(
                self._values[column], self._cleanings[column].listed(condition), condition.negated
            )
        return self._interval(column, condition)

    def _listed(self, value: str, texts: Sequence[str], negated: bool) -> str:
        if len(texts) <= 1:
            return (
                f"{value} {'<>' if negated else '='} {self.text(texts[0])}"
                if texts
                else f"1 = {int(negated)}"
            )
        size, operator = self.dialect.most_listed, "NOT IN" if negated else "IN"
        lists = [
            f"{value} {operator} ({', '.join(map(self.text, texts[start : start + size]))})"
            for start in range(0, len(texts), size)
        ]
        return lists[0] if len(lists) == 1 else f"({(' AND ' if negated else ' OR ').join(lists)})"

    def _interval(self, column: int, interval: Interval) -> str:
        value, cleaning = self._values[column], self._cleanings[column]
        if not interval.admits_values:
            return f"{value} IS NULL" if interval.blank else "1 = 0"
        is_date = cleaning.spec.kind is Kind.DATE
        tests = " AND ".join(
            f"{value} {operator} {self._moment(cut, cleaning) if is_date else self.number(cut)}"
            for operator, cut in bounds(interval)
        )
        if not tests:
            return "1 = 1" if interval.blank else f"{value} IS NOT NULL"
        return f"({tests} OR {value} IS NULL)" if interval.blank else tests

    def _moment(self, seconds: float, cleaning: Cleaning) -> str:
        moment = EPOCH + timedelta(seconds=seconds)
        if self.dialect is SQLITE and cleaning.is_fine:
            # With every digit, so that any shorter spelling of the same moment sorts before it.
            return f"'{moment.isoformat(' ', 'microseconds')}999'"
        literal = f"'{moment.isoformat(' ')}'"
        if self.dialect is SQLITE:
            return f"julianday({literal})"
        return (self.dialect.moment or f"CAST({{}} AS {self.dialect.timestamp_type})").format(literal)

    def _value(self, cleaning: Cleaning) -> str:
        """The column, cleaned. A blank is the empty text for categories, and NULL for the other kinds."""
        column = self._qualifier + self.name(cleaning.spec.name)
        text = f"TRIM({self.dialect.text.format(column)})"
        if cleaning.spec.kind.has_labels:
            return f"COALESCE({f'LOWER({text})' if cleaning.ignores_case else text}, {self.text('')})"
        is_date = cleaning.spec.kind is Kind.DATE
        value = self._date(column, text, cleaning) if is_date else self._cast(column)
        cases = []
        if len(cleaning.blanks) > 1 or cleaning.is_dressed:
            cases.append(f"WHEN {self._listed(text, cleaning.blanks, False)} THEN NULL")
        if cleaning.zeros:
            cases.append(f"WHEN {self._listed(text, cleaning.zeros, False)} THEN 0")
        if cleaning.is_dressed and not is_date:
            cases.append(self._undressed(column, text, cleaning))
        if cases:
            value = f"CASE {' '.join(cases)} ELSE {value} END"
        if is_date:
            return value
        blanks = [*filter(None, [self.dialect.nan]), *map(self.number, cleaning.spec.blank_numbers)]
        if len(blanks) > 2:
            # SQL Server counts each NULLIF as one more level of CASE.
            return f"CASE WHEN {value} NOT IN ({', '.join(blanks)}) THEN {value} END"
        for blank in blanks:
            value = f"NULLIF({value}, {blank})"
        return value

    def _cast(self, value: str) -> str:
        if self.dialect is SQLITE:
            # It keeps text such as "" or "NA" even in a column of numbers, and would cast that to 0.
            return f"IIF({value} = CAST({value} AS NUMERIC), {value} + 0.0, NULL)"
        return f"CAST({value} AS {self.dialect.double_type})"

    def _undressed(self, column: str, text: str, cleaning: Cleaning) -> str:
        """For cells such as "1.234,5 €". A stored number has no comma, space or unit, and passes this by."""
        signs = [sign for sign in (cleaning.spec.unit, " ", ")" * cleaning.has_brackets) if sign]
        has_comma = cleaning.spec.decimal == ","
        changes = [(sign, "") for sign in (*signs, "." if has_comma else ",")] + [(",", ".")] * has_comma
        changes += [("(", "-")] * cleaning.has_brackets

        def replaced(changes: Sequence[tuple[str, str]]) -> str:
            value = text
            for old, new in changes:
                value = f"REPLACE({value}, {self.text(old)}, '{new}')"
            return value

        is_dressed = f"{text} <> {replaced([(sign, '') for sign in (*signs, ',')])}"
        if has_comma and self.dialect.holds_text:
            # As text, 1.500 has a group of thousands; as a stored number, 1.512 has decimals.
            holds_text = self.dialect.holds_text.format(column)
            is_dressed += f" OR {holds_text} AND {text} LIKE '%.___' AND {text} NOT LIKE '0.%'"
        return f"WHEN {is_dressed} THEN CAST({replaced(changes)} AS {self.dialect.double_type})"

    def _date(self, column: str, text: str, cleaning: Cleaning) -> str:
        order = cleaning.spec.date_order
        if order in ("dmy", "mdy") and self.dialect is SQLITE:
            column = _sqlite_year_first(text, order)
        elif order in ("dmy", "mdy") and self.dialect.replaces_patterns:
            swapped = r"\3-\2-\1" if order == "dmy" else r"\3-\1-\2"
            column = f"REGEXP_REPLACE({text}, '{_YEAR_LAST}', '{swapped}')"
        if self.dialect is not SQLITE:
            return f"CAST({column} AS {self.dialect.timestamp_type})"
        if cleaning.is_fine:
            # julianday rounds to a millisecond, so finer times are compared as ISO text.
            return f"NULLIF(RTRIM(REPLACE({column}, 'T', ' '), 'Z'), '')"
        return f"julianday({column})"


def _sqlite_year_first(text: str, order: str) -> str:
    """ISO text for a date like 1/2/2024. With no patterns to hand, %d takes a text's leading number."""
    second = f"SUBSTR(LTRIM({text}, '0123456789'), 2)"
    third = f"SUBSTR(LTRIM({second}, '0123456789'), 2)"
    day, month = (text, second) if order == "dmy" else (second, text)
    iso = f"printf('%.4s-%02d-%02d%s', {third}, {month}, {day}, SUBSTR({third}, 5))"
    return f"CASE WHEN CAST({text} AS INTEGER) BETWEEN 1 AND 31 THEN {iso} ELSE {text} END"


def _sqlite_number(value: float, text: str, most_digits: int) -> str:
    """SQLite rounds a decimal twice, which misreads those that lie nearly halfway between two doubles."""
    decimal = Decimal(text)
    _, digits, power = decimal.as_tuple()
    assert isinstance(power, int)
    if len(digits) <= most_digits and abs(power) <= _EXACT_POWER:
        if abs(decimal - Decimal(value)) < 0.495 * math.ulp(value):
            return text
        if len(digits) <= _EXACT_DIGITS:
            return f"({decimal.scaleb(-power):f} {'/' if power < 0 else '*'} 1e{abs(power)})"
    # Whole numbers are read exactly, and scaling by a power of two rounds nothing.
    fraction, exponent = math.frexp(value)
    times, rest = divmod(abs(exponent - 53), 62)
    factors = [f"CAST({int(fraction * _EXACT_WHOLE)} AS REAL)", *[str(2**62)] * times, str(2**rest)]
    return f"({(' * ' if exponent > 53 else ' / ').join(factors)})"
