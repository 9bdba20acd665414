"""Reading numbers, dates and times by regular expressions alone, which is all that PMML has.

A cell is rewritten step by step towards one plain spelling. One that does not arrive there is not read.
The patterns mean the same in Python, Java and PCRE. No replacement is empty, which a scorer may take for
a missing value, and none has a digit after a group's number.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from engine.data.table import Kind
from engine.data.values import dates, labels, numbers
from engine.export.code.cleaning import Cleaning

# A pattern, and what replaces each match of it, with $1 for its first group.
Substitution = tuple[str, str]

_SPACE = "[ \u00a0\u2009\u202f]"
_EXPONENT = r"[eE][+-]?\d+"
_UNREAD = "unread"
_NUMBER = rf"^[+-]?(\d+\.?\d*|\.\d+)({_EXPONENT})?$"
_TIME = r"^-?\d+:[0-5]\d:[0-5]\d(\.\d+)?$"
_DATE = (
    r"^(?!0000)\d{4}-(?!02-3|(0[469]|11)-31)(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
    r"([T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)? ?(Z|UTC|GMT)?([+-]00(:?00)?)?)?$"
)
# 007, 7.0 and 7,00 are all the code 7.
LOOSELY = (("( ) +", "$1"), (r"(.[a-z])\.$", "$1"))
CODE_CHANGES = (
    (labels.COMMA_NUMBER.pattern, "$1.$2"),
    (r"^\+?\.(\d+)$", "0.$1"),
    (r"^-\.(\d+)$", "-0.$1"),
    (r"^(?:\+|(-))?0*(\d+)(?:(\.\d*[1-9])0*|\.0*)?$", "$1$2$3"),
)


@dataclass(frozen=True)
class Rewriting:
    """The steps that make one column's cells plain."""

    changes: tuple[Substitution, ...]
    # What a cell that can be read has become.
    plain: str

    def reads(self, text: str) -> bool:
        return re.search(self.plain, rewritten(text, self.changes), re.ASCII) is not None


def rewritten(text: str, changes: Iterable[Substitution]) -> str:
    for pattern, replacement in changes:
        text = re.sub(pattern, replacement.replace("$", "\\"), text, flags=re.ASCII)
    return text


def rewriting(cleaning: Cleaning) -> Rewriting:
    """The longer lists of changes are there only if the training file's cells need them."""
    if cleaning.spec.kind is Kind.DATE:
        return Rewriting(tuple(_date_changes(cleaning)), _DATE)
    if cleaning.spec.kind is Kind.TIME:
        return Rewriting(tuple(_time_changes(cleaning)), _TIME)
    return Rewriting(tuple(_number_changes(cleaning)), _NUMBER)


def _number_changes(cleaning: Cleaning) -> Iterable[Substitution]:
    yield "[−–]", "-"
    if cleaning.needs_percent_sign:
        yield r"^[+-]?(0?[.,]0*[1-9]\d*|1([.,]0*)?|\d([.,]\d+)?[eE]-\d+)$", _UNREAD
    if cleaning.spec.unit:
        unit = f"{_SPACE}?{re.escape(cleaning.spec.unit)}{_SPACE}?"
        if re.fullmatch(numbers.CURRENCY, cleaning.spec.unit):
            yield f"^({unit}{_SPACE}*-|-{_SPACE}*{unit})$", "0"
        yield f"^([-+(]?){unit}(.+)$", "$1$2"
        yield rf"^(.+?){unit}(\)?)$", "$1$2"
    yield r"^\((.+)\)$|^(.+)-$", "-$1$2"
    yield from _mark_changes(cleaning)
    for power, suffixes in numbers.POWERS.items() if cleaning.spec.has_suffixes else ():
        yield rf"(?i)(\d){_SPACE}?({suffixes})$", f"$1e{power}"


def _mark_changes(cleaning: Cleaning) -> Iterable[Substitution]:
    """Takes out the marks between groups of digits, and makes the decimal mark a point."""
    mark, other = cleaning.spec.decimal, "," if cleaning.spec.decimal == "." else "."
    group = f"(?:[{other}'’]|{_SPACE})"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"[1-9]\d?\d?(?:{group}\d{{3}})+{indian}"
    grouped = rf"[+-]?(?:{whole})(?:[{mark}]\d*)?(?:{_SPACE}?[A-Za-z]+)?$"
    if mark == "," and not cleaning.holds(r"\d\.\d{3}"):
        # A scorer turns the number 1.512 into this text too, and the file itself has no such cell.
        yield r"^[+-]?[1-9]\d?\d?\.\d{3}$", _UNREAD
    if not cleaning.spec.only_points:
        yield rf"^(?!{grouped})([+-]?\d*)[{other}](\d+[^.,]*)$", f"$1{mark}$2"
    yield rf"^(?!{grouped}).*\d{group}\d.*$", _UNREAD
    yield rf"(\d){group}(?=\d)", "$1"
    if mark == ",":
        yield ",", "."


def _half_day_changes(point: str) -> Iterable[Substitution]:
    """3 pm becomes 15:00. `point` is what may follow each of the two letters."""
    start, am, pm = r"(?i)(?<![\d:.-])", *(f"{_SPACE}?{letter}{point}m{point}" for letter in "ap")
    yield rf"{start}(\d\d?)({am}|{pm})$", "$1:00$2"
    for hour in range(1, 13):
        yield rf"{start}0?{hour}(:[\d:.]+){pm}$", f"{hour % 12 + 12}$1"
    yield rf"{start}12(:[\d:.]+){am}$", "0$1"
    yield rf"{start}((?:0?\d|1[01]):[\d:.]+){am}$", "$1"


def _time_changes(cleaning: Cleaning) -> Iterable[Substitution]:
    if cleaning.spec.minutes_first:
        yield r"^(\d\d?:\d\d)$", "0:$1"
    if cleaning.holds(r"(?i)[ap]\.?m"):
        yield from _half_day_changes("[.]?")
    yield r"^(\d\d?:\d\d\.\d+)$", "0:$1"
    yield r"^0:(\d):", "0:0$1:"
    if not cleaning.spec.minutes_first:
        yield r"^(-?\d+:\d\d)$", "$1:00"


def _date_changes(cleaning: Cleaning) -> Iterable[Substitution]:
    """On the way, y marks a year that has been found, and # a month that had a name."""
    year, two = r"(\d{4}|\d\d)(?![\d:])", r"(\d\d?)"
    if cleaning.spec.date_order in ("dmy", "mdy"):
        yield (
            rf"^{two}[-/.]{two}[-/.]{year}",
            "y$3-$2-$1" if cleaning.spec.date_order == "dmy" else "y$3-$1-$2",
        )
    elif cleaning.spec.date_order == "ymd":
        yield rf"^(\d\d)[-/.]{two}[-/.]{two}(?!\d)", "y$1-$2-$3"
    if cleaning.holds("[A-Za-z]{3}"):
        for month in range(1, 13):
            names = "|".join(name for name, number in dates.MONTH_NUMBERS.items() if number == month)
            yield f"(?i)(?<![a-z])({names})(?![a-zäéû])", f"#{month}"
        if cleaning.spec.date_order != "ymd":
            yield rf"^{two}[-/. ] ?#{two}[-/., ][-/., ]?{year}", "y$3-$2-$1"
        yield rf"^#{two}[-/. ] ?{two}[-/., ][-/., ]?{year}", "y$3-$1-$2"
        yield rf"^#{two}(?:[-/'](\d\d)|[-/. ] ?(\d{{4}}))$", "y$2$3-$1-01"
    century, first = divmod(cleaning.first_year, 100)
    tens, ones = divmod(first, 10)
    yield rf"^y({tens}[{ones}-9]|[^0-{tens}]\d)-", f"{century:02}$1-"
    yield r"^y(\d\d)-", f"{century + 1:02}$1-"
    yield rf"^y?(\d{{4}})[-/.]{two}[-/.]", "$1-$2-"
    yield r"^(\d{4})[-/](\d\d)$", "$1-$2-01"
    yield rf"^{two}[-/](\d{{4}})$", "$2-$1-01"
    if not cleaning.has_stray_numbers:
        yield r"^(\d{4})(\d\d)(\d\d)(\.0)?$", "$1-$2-$3"
        yield r"^([12]\d{3})(\.0)?$", "$1-01-01"
    yield r"-(\d)(?=[-T, ]|$)", "-0$1"
    if cleaning.holds(r"(?i)\d\s?[ap]m"):
        yield from _half_day_changes("")
    yield r"^(.{10})(?:T|,? +)(\d):", "$1T0$2:"
    yield r"^(.{10})(?:T|,? +)(\d\d:\d\d)(?![\d:])", "$1T$2:00"
