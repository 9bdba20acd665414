"""Names, literals and patterns in one dialect of SQL. sqlglot quotes all of users' text."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate

from sqlglot import exp

from engine.data.text import exact_number
from engine.export.code.sql.dialects import SQLITE, Dialect

_EXACT_WHOLE, _EXACT_POWER, _EXACT_DIGITS = 2**53, 22, 15
_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
_MOST_BARE = 1000
QUOTED = re.compile(r"'(?:[^']|'')*'|\[(?:[^\]]|\]\])*\]|--.*")


class Syntax:
    """Writes the pieces of one query."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._texts: dict[str, str] = {}
        self._compared: set[str] = set()

    def name(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.dialect.sqlglot)

    def text(self, text: str) -> str:
        if text not in self._texts:
            literal = exp.Literal.string(text or self.dialect.empty).sql(self.dialect.sqlglot)
            if self.dialect.sqlglot == "mysql" and "\\" in literal:
                # What a backslash means depends on the server's sql_mode.
                literal = f" X'{text.encode().hex()}'"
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

    def compared(self, literal: str) -> str:
        """SQLite looks for each bare constant among all before it, in quadratic time. It skips a call."""
        if self.dialect is not SQLITE:
            return literal
        if len(self._compared) < _MOST_BARE:
            self._compared.add(literal)
        return literal if literal in self._compared else f"IFNULL({literal}, NULL)"

    def among(self, value: str, literals: Sequence[str], negated: bool = False) -> str:
        if not literals:
            return "1 = 1" if negated else "1 = 0"
        if len(literals) == 1:
            return f"{value} {'<>' if negated else '='} {self.compared(literals[0])}"
        if len(literals) == 2:
            literals = list(map(self.compared, literals))
        size, operator = self.dialect.most_listed, "NOT IN" if negated else "IN"
        lists = [
            f"{value} {operator} ({', '.join(literals[start : start + size])})"
            for start in range(0, len(literals), size)
        ]
        return " AND ".join(lists) if negated else either(*lists)

    def among_texts(self, value: str, texts: Sequence[str], negated: bool = False) -> str:
        return self.among(value, list(map(self.text, texts)), negated)

    def matches(self, text: str, *globs: str) -> str:
        """Whether the whole text fits any glob. A glob has only letters, `*` and sets such as [0-9]."""
        if self.dialect.regex:
            pattern = "|".join(f"^{glob}$".replace("*", ".*").removeprefix("^.*") for glob in globs)
            return self.dialect.regex.format(text, f"'{pattern.replace('.*$', '')}'")
        if self.dialect is SQLITE:
            return either(*(f"{text} GLOB '{glob}'" for glob in globs))
        return either(*(f"{text} LIKE '{glob.replace('*', '%')}'" for glob in globs))

    def is_number(self, text: str) -> str:
        return self.dialect.is_number.format(text) or self.dialect.regex.format(text, f"'{_NUMBER}'")

    @staticmethod
    def spells_number(text: str) -> bool:
        """What `is_number` would say."""
        return re.fullmatch(_NUMBER, text) is not None

    def replaced(self, text: str, changes: Sequence[tuple[str, str]]) -> str:
        for old, new in changes:
            text = f"REPLACE({text}, {self.text(old)}, '{new}')"
        return text

    def joined(self, *texts: str) -> str:
        return " || ".join(texts) if self.dialect.has_pipes else f"CONCAT({', '.join(texts)})"

    def double(self, value: str) -> str:
        return f"CAST({value} AS {self.dialect.double_type})"


def either(*tests: str) -> str:
    """In brackets where it would not survive an AND."""
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"


def case(whens: Sequence[tuple[str, str]], otherwise: str = "") -> str:
    if not whens:
        return otherwise
    last = f" ELSE {otherwise}" if otherwise else ""
    return f"CASE {' '.join(f'WHEN {test} THEN {value}' for test, value in whens)}{last} END"


def nesting(text: str) -> tuple[int, int]:
    """How deep its brackets go, and its CASEs."""
    bare = QUOTED.sub("", text)
    brackets, cases = (
        max(accumulate(1 if opens else -1 for opens in re.findall(marks, bare)), default=0)
        for marks in (r"(\()|\)", r"\b(?:(CASE)|END)\b")
    )
    return brackets, cases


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
