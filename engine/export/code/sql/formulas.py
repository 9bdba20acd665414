"""Expressions in one dialect of SQL."""

from __future__ import annotations

from collections.abc import Mapping

from engine.errors import InputError
from engine.export.code.cleaning import capitals, half_lowered
from engine.export.code.expressions import (
    ARITHMETIC,
    BLANK,
    COMPARISONS,
    MOST_SPELLED_OUT,
    Expression,
    like_pattern,
    spelled,
)
from engine.export.code.sql.dialects import SQLITE
from engine.export.code.sql.readings import DateReading, LabelReading, Reading
from engine.export.code.sql.syntax import Syntax, case, nesting

_PATTERNS = {
    "abs": "ABS({0})",
    "floor": "FLOOR({0})",
    "nonzero": "NULLIF({0}, 0)",
    "blank": "{0} IS NULL",
    "present": "{0} IS NOT NULL",
}
# In brackets, of which a CASE counts as two: what SQLite's parser takes whole, and as one step of several.
_DEEPEST_WHOLE, _DEEPEST_STEP = 24, 8
_DOUBLES = (*ARITHMETIC, "finite", "ln", "ten to", "numeral")


class SqlExpressions:
    """A test is true where it holds, and false or NULL elsewhere. Every result survives an AND."""

    def __init__(self, sql: Syntax, readings: Mapping[int, Reading]) -> None:
        self._sql, self._dialect, self._readings = sql, sql.dialect, readings
        self._known: dict[Expression, str] = {}

    def text(self, expression: Expression, name: str) -> str:
        """`name` says which formula is meant, if it is refused."""
        if expression.size > MOST_SPELLED_OUT:
            raise InputError(
                f"The formula of {name} is too long for SQL, which must repeat its steps. "
                "Simplify it, or export Python or PMML."
            )
        whole = spelled(expression, self._spell, self._known)
        if self._dialect is not SQLITE or _depth(whole) <= _DEEPEST_WHOLE:
            return whole
        steps: list[str] = []

        def in_steps(each: Expression, parts: list[str]) -> str:
            text = self._spell(each, parts)
            if each is expression or _depth(text) < _DEEPEST_STEP:
                return text
            steps.append(f"step{len(steps) + 1} AS (SELECT {text})")
            return f"((SELECT * FROM step{len(steps)}))"

        last = spelled(expression, in_steps, {})
        return f"(WITH {', '.join(steps)} SELECT {last})" if steps else last

    def _spell(self, expression: Expression, parts: list[str]) -> str:
        sql, dialect, operation = self._sql, self._dialect, expression.operation
        arguments, detail = expression.arguments, expression.detail
        if expression.column >= 0:
            return self._read(expression)
        if operation in _PATTERNS:
            return _PATTERNS[operation].format(*parts)
        if operation in ARITHMETIC:
            # A database would otherwise work in whole numbers or decimals.
            first = parts[0] if any(map(self._is_double, arguments)) else sql.double(parts[0])
            inner = arguments[0].operation
            if inner in ("*", "/") or {inner, operation} <= {"+", "-"}:
                # A long sum would otherwise have more brackets than SQLite can nest.
                first = first[1:-1]
            return f"({first} {operation} {parts[1]})"
        if operation in COMPARISONS:
            if arguments[0].operation == "lower":
                parts = list(map(self._wholly_lowered, parts))
            return f" {operation} ".join(map(dialect.exact.format, parts) if arguments[0].is_text else parts)
        match operation:
            case "constant" if detail is None:
                return sql.double("NULL")
            case "constant":
                return sql.text(detail) if expression.is_text else sql.number(detail)
            case "if":
                parts = [
                    "NULL" if each is BLANK else part for each, part in zip(arguments, parts, strict=True)
                ]
                whens = list(zip(parts[:-1:2], parts[1::2], strict=True))
                return case(whens, "" if arguments[-1] is BLANK else parts[-1])
            case "and" | "or":
                nothing = "1 = 1" if operation == "and" else "1 = 0"
                return f"({f' {operation.upper()} '.join(parts)})" if parts else nothing
            case "finite" if dialect.infinity:
                return case([(f"ABS({parts[0]}) < {dialect.infinity}", parts[0])])
            case "finite":
                return parts[0]
            case "ln":
                return dialect.ln.format(sql.double(parts[0]))
            case "ten to":
                return f"POWER({sql.double('10')}, {parts[0]})"
            case "numeral":
                return case([(sql.is_number(parts[0]), sql.double(parts[0]))])
            case "lower":
                return dialect.lower.format(parts[0])
            case "left":
                return f"{dialect.substring}({parts[0]}, 1, {min(detail, 2**31 - 1)})"
            case "in" | "not in":
                return self._among(arguments[0], parts[0], detail, operation == "not in")
        return f"{'NOT ' if operation == 'unlike' else ''}({self._like(parts[0], detail)})"

    def _read(self, expression: Expression) -> str:
        reading = self._readings[expression.column]
        if expression.operation == "value":
            return reading.number
        if isinstance(reading, DateReading):
            return reading.part(expression.operation)
        assert isinstance(reading, LabelReading)
        return reading.text if expression.operation == "cell" else reading.test(expression.detail)

    def _is_double(self, expression: Expression) -> bool:
        if expression.operation in ("abs", "nonzero"):
            return self._is_double(expression.arguments[0])
        if expression.operation == "value":
            return not self._readings[expression.column].cleaning.spelled_numbers
        return expression.operation in _DOUBLES

    @property
    def _spellings(self) -> list[str]:
        return [text for reading in self._readings.values() for text in reading.cleaning.meanings]

    def _wholly_lowered(self, text: str) -> str:
        """For comparing two columns, whose spellings cannot be listed."""
        sql, letters = self._sql, capitals(self._spellings)
        if self._dialect.translate:
            lowered = "".join(map(str.lower, letters))
            text = self._dialect.translate.format(text, sql.text(letters), sql.text(lowered))
        if "Σ" in letters:
            # No database gives it the form that it has at a word's end.
            text = f"REPLACE({text}, {sql.text('ς')}, {sql.text('ς'.upper().lower())})"
        return text

    def _among(self, value: Expression, text: str, listed: tuple[str | float, ...], negated: bool) -> str:
        sql, exact = self._sql, self._dialect.exact.format
        if not value.is_text:
            return sql.among(text, [sql.number(float(number)) for number in listed], negated)
        texts = list(map(str, listed))
        if value.operation == "lower":
            texts = half_lowered(texts, self._spellings)
        return sql.among(exact(text), [exact(sql.text(each)) for each in texts], negated)

    def _like(self, text: str, pattern: str) -> str:
        sql, dialect = self._sql, self._dialect
        if dialect is SQLITE:
            return f"{text} GLOB {sql.text(like_pattern(pattern, '*?', '[{}]'))}"
        if dialect.regex:
            return dialect.regex.format(text, sql.text(f"{dialect.any_character}^{like_pattern(pattern)}$"))
        whole = sql.text(like_pattern(pattern, "%_", "[{}]"))
        return f"{dialect.exact.format(text)} LIKE {dialect.exact.format(whole)}"


def _depth(text: str) -> int:
    brackets, cases = nesting(text)
    return brackets + 2 * cases
