"""How a query reads a column, whether the database stores it as text or in a type of its own.

A reading has two parts. Its value is short, since every condition repeats it. Its refusal holds for each cell
that the value could get wrong, and is asked first, so that the query stops there.
"""

from __future__ import annotations

import math
import re
from dataclasses import replace
from datetime import timedelta

import numpy as np

from engine.data.table import Kind
from engine.data.text import EPOCH, exact_number
from engine.data.values.dates import MONTHS, looks_like_date
from engine.data.values.numbers import NOT_VALUES
from engine.export.code.cleaning import INFINITIES, Cleaning, listed_meanings
from engine.export.code.date_layouts import layout_globs
from engine.export.code.sql.dialects import SQLITE
from engine.export.code.sql.syntax import Syntax, case, either
from engine.tree.conditions import Membership

_DIGIT = "[0-9]"
_DAY = f"{_DIGIT * 4}-{_DIGIT * 2}-{_DIGIT * 2}"
# A time in a zone other than UTC.
ZONED = "*:*[-+]*[1-9]*"
_YEAR_LAST = "^([0-9][0-9]?)[-/.]([0-9][0-9]?)[-/.]([0-9]{4})"
_NOT_FINITE = (*INFINITIES, "Nan", "-nan", "infinity", "-infinity")


class Reading:
    """`value` is the cleaned cell, `refusal` is a condition or empty, and `needs` is for the error."""

    value: str
    refusal: str
    needs: str

    def __init__(self, sql: Syntax, cleaning: Cleaning, qualifier: str) -> None:
        self.sql, self.dialect, self.cleaning, self.spec = sql, sql.dialect, cleaning, cleaning.spec
        self.column = qualifier + sql.name(self.spec.name)
        as_text = {Kind.DATE: self.dialect.iso_text, Kind.TIME: self.dialect.time_text}.get(self.spec.kind)
        self.text = f"TRIM({(as_text or self.dialect.text).format(self.column)})"
        self.holds_text = self.dialect.holds_text.format(self.column)
        self.read()

    def read(self) -> None:
        raise NotImplementedError

    @property
    def number(self) -> str:
        """The value as a double for formulas. A date or a time is its seconds."""
        return self.value

    def bound(self, number: float) -> str:
        """What to compare the value with, so that a cell which spells this very number equals it."""
        literal = self.sql.number(number)
        if self.dialect is SQLITE and literal.startswith("("):
            # It misreads this number in a cell of text, and so must misread the cut alike.
            return case([(self.holds_text, self.sql.double(f"'{exact_number(number)}'"))], literal)
        return literal

    def _is_number(self, text: str) -> str:
        return either(
            *filter(None, [self.dialect.holds_number.format(self.column), self.sql.is_number(text)])
        )

    def _stored_number(self) -> str:
        """A 32-bit number is its shortest decimal, which is its text."""
        by_text = self.dialect.has_exact_text and not self.cleaning.is_widened
        return self.sql.double(self.text if by_text else self.column)

    def _narrowed(self, number: float) -> str:
        """The bound for a database whose text for a 32-bit number has too few digits to go by."""
        literal = Reading.bound(self, number)
        if not self.dialect.holds_float32 or self.cleaning.is_widened or not abs(number) < 1e38:
            return literal
        nearest = np.float32(number)
        shortest = float(str(nearest))
        if (float(nearest) <= number) == (shortest <= number) and (
            shortest != number or float(nearest) == number
        ):
            return literal
        last = nearest if shortest <= number else np.nextafter(nearest, np.float32(-math.inf))
        return case([(self.dialect.holds_float32.format(self.column), self.sql.number(float(last)))], literal)

    def _blank_whens(self) -> list[tuple[str, str]]:
        """Only blanks with a digit need naming, since a cell without one is blank or refused."""
        blanks = [text for text in self.cleaning.blanks if _has_digit(text)]
        return [(self.sql.among_texts(self.text, blanks), "NULL")] if blanks else []

    def _if_digit(self, value: str) -> str:
        return case([*self._blank_whens(), (self.sql.matches(self.text, f"*{_DIGIT}*"), value)])

    def _unless_blank(self, refusal: str) -> str:
        usual = (text for text in (*NOT_VALUES, *_NOT_FINITE) if not _has_digit(text))
        known = list(dict.fromkeys([*self.cleaning.blanks, *usual, *self.cleaning.spelled_numbers]))
        return f"{refusal} AND {self.sql.among_texts(self.text, known, negated=True)}"


def _has_digit(text: str) -> bool:
    return not set(text).isdisjoint("0123456789")


class NumberReading(Reading):
    """The value is a double, without the groups, signs and unit that the training file had."""

    needs = "a numeric type"

    def read(self) -> None:
        sql, text = self.sql, self.text
        whens = self._blank_whens()
        for number in sorted(set(self.cleaning.spelled_numbers.values())):
            spellings = [text for text, meant in self.cleaning.spelled_numbers.items() if meant == number]
            whens.append((sql.among_texts(text, spellings), str(number)))
        has_digit, bare = sql.matches(text, f"*{_DIGIT}*"), self._bare()
        if self.cleaning.is_formatted:
            whens.append((f"{self.holds_text} AND {has_digit}", sql.double(bare)))
        if self.dialect is SQLITE:
            # Quicker than making text of each number. Zero times infinity is NULL.
            whens.append((sql.is_number(self.column), f"{self.column} + 0.0 * {self.column}"))
        else:
            whens.append((has_digit, sql.double(text) if self._goes_by_text else self._stored_number()))
        self.value = case(whens)
        if blanks := list(map(self.bound, self.spec.blank_numbers)):
            self.value = case([(sql.among(self.value, blanks, negated=True), self.value)])
        refusal = f"NOT ({self._is_number(bare)})"
        if self.cleaning.is_formatted:
            refusal = either(refusal, f"{self.holds_text} AND {self._has_odd_groups()}")
        if self._needs_decimals:
            self.needs = "a numeric type other than a 32-bit float"
            tests = filter(None, (self.dialect.holds_float32, self.dialect.loses_digits))
            refusal = either(refusal, " AND ".join(tests).format(self.column))
        if self.dialect is SQLITE:
            # It is slow to make text of a number.
            refusal = f"typeof({self.column}) NOT IN ('integer', 'real') AND {refusal}"
        self.refusal = self._unless_blank(refusal)

    @property
    def _needs_decimals(self) -> bool:
        """A cut can be moved to suit a 32-bit number, but a formula needs the decimal that it stands for."""
        return bool(self.dialect.holds_float32) and self.cleaning.is_source and not self.cleaning.is_widened

    @property
    def _goes_by_text(self) -> bool:
        return self._needs_decimals and bool(self.dialect.loses_digits)

    def bound(self, number: float) -> str:
        return super().bound(number) if self._needs_decimals else self._narrowed(number)

    def _bare(self) -> str:
        """Text such as "1.234,5 €" or "$15.8M" as a program would write it."""
        if not self.cleaning.is_formatted:
            return self.text
        marks = [(".", ""), (",", ".")] if self.spec.decimal == "," else [(",", "")]
        unit = [(self.spec.unit, "")] if self.spec.unit else []
        return self.sql.replaced(self.text, [*unit, *self.cleaning.signs, *marks])

    def _has_odd_groups(self) -> str:
        """Where the mark for thousands stands anywhere else, as in 1,5 or 0,125, it may be for decimals."""
        group, mark = ".," if self.spec.decimal == "," else ",."
        three = f"*{_DIGIT}[{group}]{_DIGIT * 3}"
        odd = (
            f"*[{mark}]*[{group}]{_DIGIT}*",
            f"0[{group}]*",
            f"*[^0-9{group}]0[{group}]*",
            f"*{_DIGIT * 4}[{group}]*",
        )
        has_group, ends_well, is_odd = (
            self.sql.matches(self.text, *globs)
            for globs in ((f"*[{group}]{_DIGIT}*",), (three, f"{three}[^0-9{group}]*"), odd)
        )
        return f"{has_group} AND (NOT {ends_well} OR {is_odd})"


class TimeReading(Reading):
    """A time is compared by its digits: 9:05:30 as 90530, and 9:05 as 905."""

    needs = "TIME, or text such as 25:30:00"

    def read(self) -> None:
        sql, text = self.sql, self.text
        digits = sql.replaced(text, [(":", "")])
        self.value = self._if_digit(sql.double(digits))
        part = f":[0-5]{_DIGIT}"
        has_laps = self.spec.minutes_first or self.cleaning.is_fine
        good = (f"*{_DIGIT}{part}", f"*{_DIGIT}{part * (1 if has_laps else 2)}[.]{_DIGIT}*")
        bad = ("*[^0-9:.-]*", "*:*:*:*", "*[.]*:*", f"*:{_DIGIT}:*", "*:[6-9]*", f"*:{_DIGIT * 3}*", "*::*")
        self.refusal = self._unless_blank(
            f"(NOT ({sql.matches(text, *good)} AND {sql.is_number(digits)}) OR {sql.matches(text, *bad)})"
        )

    @property
    def number(self) -> str:
        digits = f"ABS({self.value})"
        # Each hundred of the digits is only sixty.
        short = f"({digits} - 40 * FLOOR({digits} / 100))"
        whens = [(f"{self.text} LIKE '%:%:%'", f"{short} - 2400 * FLOOR({digits} / 10000)")]
        if not self.spec.minutes_first:
            whens.append((f"{self.text} NOT LIKE '%.%'", f"60 * {short}"))
        seconds = case(whens, short)
        if self.cleaning.is_fine:
            seconds = f"FLOOR({seconds} * 1e6 + 0.5) / 1e6"
        return f"({seconds} * SIGN({self.value}))"

    def bound(self, number: float) -> str:
        minutes, micros = divmod(round(abs(number) * 1e6), 60 * 10**6)
        sign, hours, seconds = (
            "-" if number < 0 else "",
            f"{minutes // 60}{minutes % 60:02}",
            f"{micros / 1e6:09.6f}",
        )

        def literal(digits: str) -> str:
            is_read_as_text = self.dialect is SQLITE and float(digits) % 1
            return (
                self.sql.double(f"'{sign}{digits}'")
                if is_read_as_text
                else self.sql.number(float(sign + digits))
            )

        whens, lap = [(f"{self.text} LIKE '%:%:%'", literal(hours + seconds))], literal(f"{minutes}{seconds}")
        if self.spec.minutes_first:
            return case(whens, lap)
        if self.cleaning.is_fine:
            whens.append((f"{self.text} LIKE '%.%'", lap))
        return case(whens, literal(f"{hours}.5" if micros else hours))


class DateReading(Reading):
    """The value is a moment, by way of ISO text."""

    needs = "a date type without a zone, or text such as 2024-01-31"

    def read(self) -> None:
        sql, iso = self.sql, self._iso()
        # julianday rounds to a millisecond, so finer times are compared as ISO text.
        self._as_text = self.dialect is SQLITE and self.cleaning.is_fine
        moment = self.dialect.from_iso.format(iso)
        self.value = self._if_digit(f"RTRIM(REPLACE({iso}, 'T', ' '), 'Z')" if self._as_text else moment)
        bad = ["*[^0-9 T:.Z+-]*"]
        if self.dialect is not SQLITE or self._as_text:
            # A cast would drop the zone.
            bad.append(ZONED)
        day = f"{_DIGIT * 4}-{_DIGIT}*-{_DIGIT}*"
        is_unread = f"NOT ({sql.matches(iso, day)}) OR {sql.matches(iso, *bad)}"
        if self.dialect.casts_quietly:
            is_unread += f" OR {moment} IS NULL"
        if self.dialect is SQLITE and self.cleaning.strays:
            # It takes 30 February for a day in March.
            is_unread += f" OR date(SUBSTR({iso}, 1, 10), '+0 days') <> SUBSTR({iso}, 1, 10)"
        self.refusal = self._unless_blank(f"({is_unread})")

    @property
    def number(self) -> str:
        seconds = self.part("seconds")
        if self.dialect is not SQLITE:
            return self.sql.double(seconds)
        return f"({seconds} + ('0' || SUBSTR({self.value}, 20)))" if self._as_text else seconds

    def part(self, name: str) -> str:
        """`name` is a field of DateParts."""
        pattern: str = getattr(self.dialect.date_parts, name)
        return pattern.format(f"SUBSTR({self.value}, 1, 19)" if self._as_text else self.value)

    def bound(self, number: float) -> str:
        moment = EPOCH + timedelta(seconds=number)
        if self._as_text:
            # With every digit, so that any shorter spelling of the same moment sorts before it.
            return f"'{moment.isoformat(' ', 'microseconds')}999'"
        return self.dialect.from_iso.format(f"'{moment.isoformat(' ')}'")

    def _iso(self) -> str:
        text, order, layouts = self.text, self.spec.date_order, self.cleaning.layouts
        rest = self.sql.replaced(text, [("/", "-")]) if self.cleaning.is_formatted else text
        whens = []
        if order in ("dmy", "mdy") and (self.dialect is SQLITE or self.dialect.replaces_patterns):
            # One short expression takes days and months of either width.
            layouts = tuple(layout for layout in layouts if not _is_year_last(layout))
            if self.dialect is SQLITE:
                whens.append(_sqlite_year_first(text, order))
            else:
                swapped = r"\3-\2-\1" if order == "dmy" else r"\3-\1-\2"
                rest = f"REGEXP_REPLACE({rest}, '{_YEAR_LAST}', '{swapped}')"
        fixed = [
            (self.sql.matches(text, *layout_globs(layout)), self._rearranged(layout)) for layout in layouts
        ]
        iso = case(fixed + whens, rest)
        if self.dialect is SQLITE and self.cleaning.has_short_hours:
            return f"REPLACE({iso}, ' ', IIF({text} GLOB '* [0-9]:*', ' 0', ' '))"
        return iso

    def _rearranged(self, layout: str) -> str:
        def cut(start: int, length: int) -> str:
            return f"{self.dialect.substring}({self.text}, {start + 1}, {length})"

        def part(letter: str) -> list[str]:
            width = layout.count(letter)
            if not width:
                return ["'01'"]
            digits = cut(layout.index(letter), width)
            return ["'0'", digits] if width == 1 else [digits]

        year, month = part("y"), part("m")
        if layout.count("y") == 2:
            century, first = divmod(self.cleaning.first_year, 100)
            year.insert(0, case([(f"{year[0]} >= '{first:02}'", f"'{century:02}'")], f"'{century + 1:02}'"))
        if "n" in layout:
            names = " ".join(f"WHEN '{name[:3]}' THEN '{place:02}'" for place, name in enumerate(MONTHS, 1))
            month = [f"CASE {self.dialect.lower.format(part('n')[0])} {names} ELSE '?' END"]
        time = [cut(len(layout), 99)] if "d" in layout else []
        return self.sql.joined(*year, "'-'", *month, "'-'", *part("d"), *time)


def _is_year_last(layout: str) -> bool:
    return layout.endswith("-yyyy") and "d" in layout and "m" in layout


def _sqlite_year_first(text: str, order: str) -> tuple[str, str]:
    """A test for a date like 1/2/2024, and its ISO text. %d takes a text's leading number."""
    second = f"SUBSTR(LTRIM({text}, '0123456789'), 2)"
    third = f"SUBSTR(LTRIM({second}, '0123456789'), 2)"
    day, month = (text, second) if order == "dmy" else (second, text)
    iso = f"printf('%.4s-%02d-%02d%s', {third}, {month}, {day}, SUBSTR({third}, 5))"
    return f"CAST({text} AS INTEGER) BETWEEN 1 AND 31", iso


class LabelReading(Reading):
    """The value is text, which is empty for a blank. Codes that are numbers are compared as numbers."""

    needs = "text"

    def read(self) -> None:
        if self.cleaning.ignores_case and not self.cleaning.lowers_alike:
            meanings = {
                change(text): meaning
                for text, meaning in self.cleaning.meanings.items()
                for change in (str.lower, str.upper, str.title)
                if change(text).lower() == text.lower()
            }
            spec = replace(self.spec, ignores_case=False)
            self.cleaning = replace(self.cleaning, spec=spec, meanings=meanings | self.cleaning.meanings)
        sql, cleaning = self.sql, self.cleaning
        text = self.dialect.lower.format(self.text) if cleaning.ignores_case else self.text
        self.value = f"COALESCE({text}, {sql.text('')})"
        self._numbers: dict[int, list[float]] = {}
        for number, meaning in cleaning.codes.items():
            self._numbers.setdefault(meaning, []).append(number)
        everything = Membership(frozenset(range(len(self.spec.labels))), True, False)
        self.refusal = ""
        if self.spec.kind is Kind.ORDERED:
            self.needs, self.refusal = "a value that the tree has in its order", self.test(everything)
        elif cleaning.has_twin_codes:
            self.refusal = f"NOT ({self.holds_text}) AND {self.column} IS NOT NULL"
        elif any(map(looks_like_date, self.spec.labels)):
            # A database that stores them as dates or times may spell them in its own way.
            # A formula's source may have labels that no split names, so none is listed for it.
            is_odd = f"NOT ({self._is_number(self.text)})" if cleaning.is_source else self.test(everything)
            self.refusal = f"NOT ({self.holds_text}) AND {is_odd}"
            if all(re.fullmatch(_DAY, label) for label in self.spec.labels):
                self.refusal += f" AND NOT ({sql.matches(self.text, _DAY)})"

    def test(self, membership: Membership) -> str:
        sql, negated = self.sql, membership.negated
        texts = self.cleaning.listed(membership)
        numbers = [
            number for meaning in listed_meanings(membership) for number in self._numbers.get(meaning, ())
        ]
        if not self._numbers:
            return sql.among_texts(self.value, texts, negated)
        words = [text for text in texts if not Syntax.spells_number(text)]
        tests = [sql.among_texts(self.value, words, negated)] if words or not numbers else []
        if numbers:
            number = case([(self._is_number(self.text), self._stored_number())])
            listed = sql.among(number, list(map(self._narrowed, numbers)), negated)
            tests.append(either(listed, f"{number} IS NULL") if negated else listed)
        return " AND ".join(tests) if negated else either(*tests)


def reading_of(sql: Syntax, cleaning: Cleaning, qualifier: str = "") -> Reading:
    kinds = {Kind.NUMBER: NumberReading, Kind.DATE: DateReading, Kind.TIME: TimeReading}
    return kinds.get(cleaning.spec.kind, LabelReading)(sql, cleaning, qualifier)
