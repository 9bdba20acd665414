"""Expressions in PMML, as a derived field for each step.

Scorers differ in what a function makes of a missing value, so none is ever given one. They also differ on an
empty text and on spaces at a text's ends, so every text is held between apostrophes.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from functools import cache

from engine.data.table import ColumnSpec, Kind
from engine.data.text import DAY, exact_number, quoted
from engine.data.values.labels import NUMBER
from engine.errors import InputError
from engine.export.captions import NOT_IN_XML
from engine.export.code.cleaning import Cleanings, bounds
from engine.export.code.expressions import BLANK, TESTS, Expression, choice, like_pattern, spelled, step
from engine.export.code.formulas import Formulas
from engine.export.code.pmml.fields import (
    FALSE,
    OPERATORS,
    TRUE,
    Field,
    applied,
    constant,
    derived_field,
    element,
    is_among,
    joined,
    listed,
    reference,
    simple,
)
from engine.tree.conditions import Condition, Membership

_FUNCTIONS = OPERATORS | {
    "=": "equal",
    "<>": "notEqual",
    "in": "isIn",
    "not in": "isNotIn",
    "lower": "lowercase",
}
_MISSING = applied("if", FALSE, constant(0.0))


def _held(text: str) -> str:
    return f"'{text}'"


def _text(text: str) -> str:
    """In pieces where it would end its CDATA."""
    pieces = _held(text).replace("]]>", "]]\0>").split("\0")
    return applied("concat", *map(constant, pieces)) if len(pieces) > 1 else constant(pieces[0])


def _all_of(tests: list[str]) -> str:
    if len(tests) > 1:
        return applied("and", *tests)
    return tests[0] if tests else TRUE


class DerivedColumns:
    """The fields that work out a tree's derived columns, and tests of them."""

    def __init__(self, cleanings: Cleanings, fields: Mapping[int, Field], taken: list[str]) -> None:
        self._fields, self._taken, self._specs = fields, taken, cleanings.columns
        self.derived: list[str] = []
        # The name of the field that has each body.
        self._names: dict[str, str] = {}
        self._known: dict[Expression, str] = {}
        self._worked_out = cache(self._new_part)
        formulas = Formulas(cleanings)
        self._columns = {at: formulas.column(at) for at in cleanings.derived}
        self._tested = {at: self._column(self._specs[at], own.value) for at, own in self._columns.items()}

    def predicate(self, column: int, condition: Condition) -> str:
        name, own = self._tested[column], self._columns[column]
        if not isinstance(condition, Membership):
            tests = [simple(name, OPERATORS[sign], exact_number(cut)) for sign, cut in bounds(condition)]
            tests += [] if condition.admits_values else ["<False/>"]
        elif own.value.is_text:
            tests = [
                listed(name, [_held(str(own.keys[code])) for code in condition.named], condition.negated)
            ]
        else:
            operator, joint = ("notEqual", "and") if condition.negated else ("equal", "or")
            numbers = [exact_number(float(own.keys[code])) for code in condition.named]
            tests = [joined(joint, [simple(name, operator, number) for number in numbers])]
        present = joined("and", [simple(name, "isNotMissing"), *tests])
        return joined("or", [simple(name, "isMissing"), present]) if condition.blank else present

    def _column(self, spec: ColumnSpec, value: Expression) -> str:
        self._current = spec.name
        body = self._argument(value, spelled(value, self._spell, self._known))
        self.derived.append(derived_field(spec.name, body, "string" if value.is_text else "double"))
        if NOT_IN_XML.search("".join([*self.derived, *spec.labels, spec.name])):
            raise InputError(f"{quoted(spec.name)} has a control character, which PMML cannot hold.")
        return spec.name

    def _spell(self, expression: Expression, names: list[str]) -> str:
        """The name of its field. A constant has none."""
        operation = expression.operation
        if operation == "constant":
            return ""
        if operation == "field":
            return str(expression.detail)
        if expression.column < 0:
            body = self._body(expression, names)
        elif operation == "meets":
            body = self._fields[expression.column].meets(expression.detail)
        elif operation == "cell":
            mark = constant("'")
            body = applied("concat", mark, self._fields[expression.column].trimmed(), mark)
        else:
            return spelled(self._worked_out(expression.column, operation), self._spell, self._known)
        if body not in self._names:
            name = f"{self._current} (step {len(self._names) + 1})"
            while name in self._taken:
                name += "_"
            self._names[body] = name
            kind = "boolean" if operation in TESTS else "string" if expression.is_text else "double"
            self.derived.append(derived_field(name, body, kind))
        return self._names[body]

    @staticmethod
    def _argument(expression: Expression, name: str, is_filled: bool = False) -> str:
        """If `is_filled`, any value stands in for a missing one."""
        if not name:
            value = expression.detail
            return (
                _MISSING if expression is BLANK else _text(value) if expression.is_text else constant(value)
            )
        return element("FieldRef", field=name, mapMissingTo="1") if is_filled else reference(name)

    def _body(self, expression: Expression, names: list[str]) -> str:
        operation, arguments = expression.operation, expression.arguments
        is_filled = operation not in ("if", "and", "or", "blank", "present")
        parts = [self._argument(*each, is_filled) for each in zip(arguments, names, strict=True)]
        if operation == "if":
            rest = [] if arguments[-1] is BLANK else parts[-1:]
            for test, result in reversed([*zip(parts[:-1:2], parts[1::2], strict=True)]):
                rest = [applied("if", test, result, *rest)]
            return rest[0]
        if operation in ("and", "or"):
            return applied(operation, *parts) if parts else TRUE if operation == "and" else FALSE
        if not is_filled:
            return applied("isMissing" if operation == "blank" else "isNotMissing", *parts)
        needs = [applied("isNotMissing", reference(name)) for name in dict.fromkeys(names) if name]
        *more, result = _of_present(operation, parts, expression)
        if operation in TESTS:
            return _all_of([*needs, *more, result])
        return applied("if", _all_of([*needs, *more]), result)

    def _new_part(self, column: int, part: str) -> Expression:
        """PMML's own date functions read other spellings in every scorer, so these work on the digits."""
        field = self._fields[column]
        digits = [Expression("field", detail=name) for name in field.numbers]
        if field.spec.kind is Kind.NUMBER:
            return _shortest(digits[0]) if field.is_single else digits[0]
        clock = step("abs", digits[-1])
        # Each hundred of hhmmss is only sixty.
        seconds = ((clock - clock // 100 * 40 - clock // 10_000 * 2400) * 1e6 + 0.5) // 1 / 1e6
        if field.spec.kind is Kind.TIME:
            return seconds * choice([(step("<", digits[0], 0), -1)], 1)
        year, month = digits[0] // 10_000, digits[0] // 100 % 100
        # Counted from March, a leap day is its year's last.
        months = year * 12 + month - 3
        years = months // 12
        leap_days = years // 4 - years // 100 + years // 400
        days = years * 365 + leap_days + (months % 12 * 153 + 2) // 5 + digits[0] % 100 - 719_469
        parts = {"year": year, "month": month, "hour": clock // 10_000, "weekday": (days + 3) % 7}
        return parts.get(part, days * DAY + seconds)


def _shortest(value: Expression) -> Expression:
    """The shortest decimal of a 32-bit number, as 4.8 for 4.800000190734863. Any other number stays."""
    size = step("abs", value)
    logarithm = step("ln", step("nonzero", size))
    # The hair is for exact powers, and is far less than the gap between two such numbers.
    twos, tens = ((logarithm / math.log(base) + 1e-9) // 1 for base in (2, 10))
    gap, whens = step("two to", twos - 23), []
    for digits in range(6, 10):
        places = tens * -1 + (digits - 1)
        up, down = (step("ten to", (step("abs", places) + places * sign) / 2) for sign in (1, -1))
        raised = size * up / down + 0.5
        # Halves go to the even neighbour.
        decimal = choice([(step("=", raised % 2, 1), raised - 1)], raised // 1) * down / up
        whens.append((step("<", step("abs", decimal - size), gap / 2), decimal))
    gaps = size / step("nonzero", gap)
    return choice(
        [(step("=", gaps, gaps // 1), choice(whens, size) * (value / step("nonzero", size)))], value
    )


def _of_present(operation: str, parts: list[str], expression: Expression) -> list[str]:
    """What else must hold for there to be a result, if anything, and then the result."""
    first, detail = parts[0], expression.detail
    match operation:
        case "nonzero":
            return [applied("notEqual", first, constant(0.0)), first]
        case "finite":
            return [applied("lessOrEqual", applied("abs", first), constant(sys.float_info.max)), first]
        case "ten to" | "two to":
            return [applied("pow", constant(10.0 if operation == "ten to" else 2.0), first)]
        case "numeral":
            is_number = applied("matches", first, constant(f"^'{NUMBER.pattern}'$"))
            return [is_number, applied("replace", first, constant("^'(.*)'$"), constant("$1"))]
        case "left":
            kept = constant(f"(?s)^('.{{0,{min(detail, 10**6)}}}).*'$")
            return [applied("replace", first, kept, constant("$1'"))]
        case "like" | "unlike":
            fits = applied("matches", first, constant(f"(?s)^'{like_pattern(detail)}'$"))
            return [fits if operation == "like" else applied("not", fits)]
        case "in" | "not in" if expression.arguments[0].is_text:
            fits = is_among(first, map(_held, detail))
            return [fits if operation == "in" else applied("not", fits)]
        case "in" | "not in":
            parts = [first, *map(constant, detail)]
    return [applied(_FUNCTIONS.get(operation, operation), *parts)]
