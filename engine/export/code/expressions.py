"""The few operations that every export can spell, in which formulas reach code.

A number or a text may be blank, and then so is whatever is worked out from it. A test is never blank: a
comparison with a blank fails. There is no "not", so a language whose tests can be unknown needs no more care.

leaves:  constant; and of a file's column: value, year, month, hour, weekday, cell, and the test meets
numbers: + - * /, abs, floor, ln, ten to, numeral (of a text), and nonzero and finite, which are else blank
texts:   lower, left
tests:   < <= > >= = <>, in, not in, like, unlike, blank, present, and, or
either:  if, which takes tests, each with its result, and last the result for the rest
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

COMPARISONS = ("<", "<=", ">", ">=", "=", "<>")
TESTS = (*COMPARISONS, "in", "not in", "like", "unlike", "blank", "present", "and", "or", "meets")
ARITHMETIC = ("+", "-", "*", "/")
# For languages that must spell a step out again wherever it is used.
MOST_SPELLED_OUT = 20_000


@dataclass(frozen=True, eq=False)
class Expression:
    """One that is used twice is the same object, so code can work it out once."""

    operation: str
    arguments: tuple[Expression, ...] = ()
    # A constant's value (None for a blank), the values of "in", a pattern, a length, or what a column meets.
    detail: Any = None
    # The position of the column that a leaf reads.
    column: int = -1

    @cached_property
    def is_text(self) -> bool:
        if self.operation == "if":
            return any(each.is_text for each in self.arguments)
        is_constant = self.operation == "constant" and isinstance(self.detail, str)
        return is_constant or self.operation in ("cell", "lower", "left")

    @cached_property
    def size(self) -> int:
        """Its steps, if each is spelled out wherever it is used."""
        return 1 + sum(each.size for each in self.arguments)

    def __add__(self, other: Operand) -> Expression:
        return step("+", self, other)

    def __sub__(self, other: Operand) -> Expression:
        return step("-", self, other)

    def __mul__(self, other: Operand) -> Expression:
        return self if other == 1 else step("*", self, other)

    def __truediv__(self, other: Operand) -> Expression:
        return self if other == 1 else step("/", self, other)

    def __floordiv__(self, other: float) -> Expression:
        return step("floor", self / other)

    def __mod__(self, other: float) -> Expression:
        return self - self // other * other


Operand = Expression | float | str
BLANK = Expression("constant")
ALWAYS, NEVER = Expression("and"), Expression("or")


def constant(value: Operand) -> Expression:
    if isinstance(value, Expression):
        return value
    if isinstance(value, str):
        return Expression("constant", detail=value)
    return Expression("constant", detail=float(value)) if math.isfinite(value) else BLANK


def step(operation: str, *operands: Operand, detail: Any = None) -> Expression:
    """A blank constant goes no further, since a database could not tell its type."""
    arguments = tuple(map(constant, operands))
    if BLANK in arguments:
        return ALWAYS if operation == "blank" else NEVER if operation in TESTS else BLANK
    return Expression(operation, arguments, detail)


def joined(operation: str, tests: Iterable[Expression]) -> Expression:
    """By "and" or "or"."""
    idle, decisive = (ALWAYS, NEVER) if operation == "and" else (NEVER, ALWAYS)
    kept = tuple(
        each for test in tests for each in (test.arguments if test.operation == operation else [test])
    )
    if decisive in kept or not kept:
        return decisive if kept else idle
    return kept[0] if len(kept) == 1 else Expression(operation, kept)


def choice(pairs: Iterable[tuple[Expression, Operand]], otherwise: Operand = BLANK) -> Expression:
    """The result of the first test that holds."""
    arguments, rest = list[Expression](), constant(otherwise)
    for test, result in pairs:
        if test is ALWAYS:
            rest = constant(result)
            break
        if test is not NEVER:
            arguments += [test, constant(result)]
    if all(result is rest for result in arguments[1::2]):
        return rest
    return Expression("if", (*arguments, rest))


def among(value: Expression, listed: Sequence[str | float], holds: bool = True) -> Expression:
    if not listed:
        return NEVER if holds else step("present", value)
    return step("in" if holds else "not in", value, detail=tuple(dict.fromkeys(listed)))


def in_order(expressions: Iterable[Expression]) -> Iterator[Expression]:
    """Every step once, after its arguments."""
    seen, waiting = set[Expression](), [(each, False) for each in expressions][::-1]
    while waiting:
        expression, is_ready = waiting.pop()
        if is_ready:
            yield expression
        elif expression not in seen:
            seen.add(expression)
            waiting += [(expression, True), *((each, False) for each in reversed(expression.arguments))]


def spelled(
    expression: Expression, spell: Callable[[Expression, list[str]], str], known: dict[Expression, str]
) -> str:
    """`spell` is given a step and its arguments' spellings. `known` keeps those for later calls."""
    for each in () if expression in known else in_order([expression]):
        if each not in known:
            known[each] = spell(each, [known[argument] for argument in each.arguments])
    return known[expression]


def like_pattern(pattern: str, wildcards: Sequence[str] = (".*", "."), escaped: str = r"\{}") -> str:
    """With a set for each letter, since languages differ in which letters they can lower.

    `wildcards` stand for % and _. By default the result is a regular expression.
    """
    signs = r".^$*+?()[]{}|\\" if "\\" in escaped else "*?["

    def spelling(sign: str) -> str:
        if sign in "%_":
            return wildcards[sign == "_"]
        cases = sorted({case for case in (sign, sign.lower(), sign.upper()) if len(case) == 1})
        return f"[{''.join(cases)}]" if len(cases) > 1 else escaped.format(sign) if sign in signs else sign

    return "".join(map(spelling, re.sub("%+", "%", pattern)))
