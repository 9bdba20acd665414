"""A tree's conditions in one dialect of SQL, and the test that stops a query at a cell it cannot read."""

from __future__ import annotations

from collections.abc import Iterable

from engine.data.formulas.terms import Term
from engine.data.text import quoted
from engine.export.code.cleaning import Cleanings, bounds
from engine.export.code.formulas import Formulas
from engine.export.code.sql.dialects import Dialect
from engine.export.code.sql.formulas import SqlExpressions
from engine.export.code.sql.readings import LabelReading, reading_of
from engine.export.code.sql.syntax import Syntax
from engine.tree.conditions import Condition, Membership, Rule

# Under Oracle's limit on the WHENs of a CASE.
_COLUMNS_A_CASE = 100


class SqlConditions(Syntax):
    """Every condition is true for exactly the rows that meet it, and false or NULL for the others."""

    def __init__(self, dialect: Dialect, cleanings: Cleanings, qualifier: str = "") -> None:
        super().__init__(dialect)
        self.readings = {column: reading_of(self, each, qualifier) for column, each in cleanings.items()}
        self._cleanings, self._formulas = cleanings, Formulas(cleanings)
        self._expressions = SqlExpressions(self, self.readings)

    def formula(self, term: Term) -> str:
        """A number, which is NULL for a blank."""
        return self._expressions.text(self._formulas.number(term), quoted(term.sql))

    def is_blank(self, term: Term) -> str:
        """A condition, for a term of any kind."""
        return self._expressions.text(self._formulas.is_blank(term), quoted(term.sql))

    def values(self) -> dict[str, str]:
        """What conditions compare, by the column's name."""
        values = {reading.spec.name: reading.value for reading in self.readings.values()}
        for column in self._cleanings.derived:
            name = self._cleanings.columns[column].name
            values[name] = self._expressions.text(self._formulas.column(column).value, quoted(name))
        return values

    def condition(self, column: int, condition: Condition) -> str:
        """In brackets where it would not survive an AND."""
        if (spec := self._cleanings.columns[column]).formula:
            return self._expressions.text(self._formulas.column(column).test(condition), quoted(spec.name))
        reading = self.readings[column]
        if isinstance(condition, Membership):
            assert isinstance(reading, LabelReading)
            return reading.test(condition)
        value = reading.value
        if not condition.admits_values:
            return f"{value} IS NULL" if condition.blank else "1 = 0"
        tests = " AND ".join(
            f"{value} {operator} {self.compared(reading.bound(cut))}" for operator, cut in bounds(condition)
        )
        if not tests:
            return "1 = 1" if condition.blank else f"{value} IS NOT NULL"
        return f"({tests} OR {value} IS NULL)" if condition.blank else tests

    def guards(self, stops: Iterable[tuple[Rule, str]] = ()) -> list[str]:
        """Conditions that hold for every row, or else raise an error that names the column and its need.

        `stops` are further rules that no row may meet, each with its error's words.
        """
        whens = []
        for reading in self.readings.values():
            if reading.refusal:
                words = self.text(f"Column {reading.spec.name} needs {reading.needs}. It holds: ")
                failure = self.dialect.fail_one.format(self.joined(words, reading.text))
                whens.append(f"\n      WHEN {reading.refusal}\n      THEN {failure}")
        for rule, words in stops:
            tests = " AND ".join(self.condition(*test) for test in rule.items())
            whens.append(f"\n      WHEN {tests}\n      THEN {self.dialect.fail_one.format(self.text(words))}")
        return [
            self.dialect.fail_any.format(f"CASE{''.join(whens[start : start + _COLUMNS_A_CASE])}\n    END")
            + " IS NULL"
            for start in range(0, len(whens), _COLUMNS_A_CASE)
        ]
