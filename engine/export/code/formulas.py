"""Formulas as expressions over a file's own columns. They give what `Evaluator` gives on the table.

Code sees a category's cell, and not the label that reading made of it. It lists a label only where the cell
would give another answer, so a formula gives away no more of a column than it must.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from engine.data.formulas.columns import TRUTHS, with_sources
from engine.data.formulas.evaluation import Evaluator, numbers_of
from engine.data.formulas.terms import CONDITIONS, Term, parsed
from engine.data.inference.building import parse_value, typed_place
from engine.data.names import meant
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import DAY
from engine.data.values.labels import NUMBER
from engine.errors import InputError
from engine.export.code.cleaning import Cleanings, bounds
from engine.export.code.expressions import (
    ALWAYS,
    BLANK,
    NEVER,
    Expression,
    among,
    choice,
    constant,
    joined,
    like_pattern,
    step,
)
from engine.tree.conditions import Condition, Membership

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "<>", "<>": "="}
_CHOOSING = ("IF", "COALESCE", "LEAST", "GREATEST")
_DATES = ColumnSpec("DAYS_BETWEEN", Kind.DATE)
_ZERO = constant(0)
# What matters of a text to the step that uses it.
View = Callable[[str], object]


@dataclass(frozen=True)
class Derived:
    """A derived column as code has it."""

    value: Expression
    # What the value is for each of the column's labels.
    keys: tuple[str | float, ...] = ()

    def test(self, condition: Condition) -> Expression:
        if isinstance(condition, Membership):
            present = among(self.value, [self.keys[code] for code in condition.named], not condition.negated)
        elif condition.admits_values:
            tests = [step(sign, self.value, cut) for sign, cut in bounds(condition)]
            present = joined("and", tests or [step("present", self.value)])
        else:
            present = NEVER
        return joined("or", [present, step("blank", self.value)]) if condition.blank else present


class Formulas:
    """Translates the formulas of one table. The cleanings must cover the columns that they read."""

    def __init__(self, cleanings: Cleanings) -> None:
        self._cleanings, self._specs = cleanings, cleanings.columns
        # A table without rows tells the kind of each term, and the value of one that reads no column.
        self._evaluator = Evaluator(Table.without_rows(self._specs))
        self._spec = cache(lambda term: self._evaluator.column(term).spec)
        self._own = cache(lambda at: self._resolved(parsed(self._specs[at].formula), at))
        self._number, self._place = cache(self._new_number), cache(self._new_place)
        self._holds, self.column = cache(self._new_test), cache(self._new_column)

    def number(self, term: Term) -> Expression:
        return self._number(self._resolved(term, len(self._specs)))

    def is_blank(self, term: Term) -> Expression:
        return self._is_blank(self._resolved(term, len(self._specs)), True)

    def _resolved(self, term: Term, before: int) -> Term:
        """With each column's real name."""
        if term.operation == "column":
            return replace(term, text=meant(term.text, [s.name for s in self._specs[:before]]) or term.text)
        return replace(term, arguments=tuple(self._resolved(each, before) for each in term.arguments))

    def _position(self, term: Term) -> int:
        return self._evaluator.table.position(term.text)

    def _inlined(self, term: Term) -> Term:
        """A derived column's formula. Any other term stays."""
        while term.operation == "column" and self._specs[at := self._position(term)].formula:
            term = self._own(at)
        return term

    def _new_column(self, at: int) -> Derived:
        spec, term = self._specs[at], self._own(at)
        made = self._spec(self._inlined(term))
        if not spec.kind.has_labels:
            return Derived(self._number(term))
        if not made.kind.has_labels:
            return Derived(self._number(term), tuple(map(_number_of, spec.labels)))
        if made.kind is Kind.ORDERED:
            places = (typed_place(made, label) for label in spec.labels)
            return Derived(self._place(term), tuple(places))
        key = str.lower if spec.ignores_case else str
        view = _telling(spec.labels, spec.ignores_case)
        text = self._text(Term("column", text=spec.name), view)
        return Derived(step("lower", text) if spec.ignores_case else text, tuple(map(key, spec.labels)))

    # Numbers, among them the seconds of dates and times.

    def _new_number(self, term: Term) -> Expression:
        term = self._inlined(term)
        operation, arguments = term.operation, term.arguments
        if not term.columns:
            column = self._evaluator.column(term)
            value = float(column.values[0])
            is_label = column.kind.has_labels and value == value
            return constant(_number_of(column.spec.labels[int(value)]) if is_label else value)
        if operation in CONDITIONS:
            return choice([(self._holds(term, True), 1), (self._holds(term, False), 0)])
        if operation in _CHOOSING:
            spec = self._spec(term)
            return self._chosen(term, lambda each: self._on_scale(spec, each))
        match operation:
            case "column" if self._spec(term).kind.has_labels:
                return self._label_number(self._position(term))
            case "column":
                return Expression("value", column=self._position(term))
            case "+" | "-" | "*" | "/":
                return step("finite", self._unbounded(term))
            case "negative":
                return _ZERO - self._number(arguments[0])
            case "ABS":
                return step("abs", self._number(arguments[0]))
            case "LN":
                number = self._number(arguments[0])
                return step("ln", choice([(step(">", number, 0), number)]))
            case "ROUND":
                return _rounded(*map(self._number, arguments))
            case "LEFT":
                return step("numeral", self._text(term, _spelled_number))
            case "DAYS_BETWEEN":
                first, last = (self._on_scale(_DATES, each) // DAY for each in arguments)
                return last - first
            case "HOUR" if self._spec(arguments[0]).kind is Kind.TIME:
                return self._number(arguments[0]) // 3600 % 24
        return self._date_part(operation, arguments[0])

    def _unbounded(self, term: Term) -> Expression:
        """What overflows stays infinite, or no number, through these steps. One test at the end will do."""
        if term.operation not in ("+", "-", "*", "/") or not term.columns:
            return self._number(term)
        first, second = term.arguments
        if term.operation != "/":
            return step(term.operation, self._unbounded(first), self._unbounded(second))
        divisor = self._number(second)
        is_safe = divisor.operation == "constant" and divisor.detail
        return step("/", self._unbounded(first), divisor if is_safe else step("nonzero", divisor))

    def _on_scale(self, spec: ColumnSpec, term: Term) -> Expression:
        if term.operation == "text" and not spec.kind.has_labels:
            return constant(parse_value(replace(spec, blank_numbers=()), term.text))
        return self._number(term)

    def _date_part(self, function: str, date: Term) -> Expression:
        date = self._inlined(date)
        if date.operation in _CHOOSING:
            return self._chosen(date, lambda each: self._date_part(function, each))
        if date.operation == "column":
            return Expression(function.lower(), column=self._position(date))
        return constant(self._evaluator.column(Term(function, (date,))).values[0])

    def _label_number(self, at: int) -> Expression:
        numbers = list(map(_number_of, self._specs[at].labels))
        listed = self._listed(at, lambda text, code: _spelled_number(text) != numbers[code])
        return choice([(_is(at, code), numbers[code]) for code in listed], step("numeral", _cell(at)))

    def _chosen(self, term: Term, result: Callable[[Term], Expression]) -> Expression:
        """`result` of whichever argument IF, COALESCE, LEAST or GREATEST picks."""
        terms = term.arguments

        def picked(each: Term) -> Expression:
            return BLANK if each.operation == "NULL" else result(each)

        if term.operation == "IF":
            tests = [self._holds(each, True) for each in terms[:-1:2]] + [ALWAYS] * (len(terms) % 2)
            return choice(zip(tests, map(picked, terms[1::2] + terms[-1:]), strict=False))
        if term.operation == "COALESCE":
            tests = [self._is_blank(each, False) for each in terms[:-1]]
            return choice(zip([*tests, ALWAYS], map(picked, terms), strict=True))
        values, sign = self._ranked(terms), "<=" if term.operation == "LEAST" else ">="
        # Beside a blank, no argument wins.
        tests = [
            joined("and", [step(sign, value, other) for other in (*values[:at], *values[at + 1 :])])
            for at, value in enumerate(values)
        ]
        return choice(zip(tests, map(picked, terms), strict=True))

    # Labels, as places in an order or as texts.

    def _scale(self, terms: Sequence[Term]) -> ColumnSpec:
        """What they are compared as: the first that has no labels, or else the first that is no constant."""
        specs = [self._spec(each) for each in terms if each.operation not in ("text", "NULL")]
        return min(specs or [ColumnSpec("", Kind.CATEGORY)], key=lambda spec: spec.kind.has_labels)

    def _ranked(self, terms: Sequence[Term]) -> list[Expression]:
        spec = self._scale(terms)
        if not spec.kind.has_labels:
            return [self._on_scale(spec, each) for each in terms]
        return [
            constant(typed_place(spec, each.text)) if each.operation == "text" else self._place(each)
            for each in terms
        ]

    def _new_place(self, term: Term) -> Expression:
        term = self._inlined(term)
        if term.operation == "WEEKDAY":
            return self._date_part("WEEKDAY", term.arguments[0])
        if term.operation == "column":
            at = self._position(term)
            return choice((_is(at, code), code) for code in range(len(self._specs[at].labels)))
        if term.operation == "NULL":
            return BLANK
        # A text that lies between two labels counts as the lower.
        places = dict(zip(term.arguments, self._ranked(term.arguments), strict=True))
        return self._chosen(
            term,
            lambda each: constant(places[each].detail // 1) if each.operation == "text" else places[each],
        )

    def _text(self, term: Term, view: View) -> Expression:
        spec = self._spec(term)
        if term.operation == "text":
            return constant(term.text)
        if (
            spec.formula
            and term.operation == "column"
            and self._spec(self._inlined(term)).kind is Kind.CATEGORY
        ):
            own = self._own(self._position(term))
            text = self._text(own, view)
            can_be_empty = any(each.text in ("", "0") and not each.arguments for each in own.walk())
            return choice([(step("<>", text, ""), text)]) if can_be_empty else text
        if spec.formula and term.operation == "column":
            derived = self.column(self._position(term))
            pairs = zip(derived.keys, spec.labels, strict=True)
            return choice((step("=", derived.value, key), label) for key, label in pairs)
        if term.operation == "column":
            at = self._position(term)
            listed = self._listed(at, lambda text, code: view(text) != view(spec.labels[code]))
            return choice([(_is(at, code), spec.labels[code]) for code in listed], _cell(at))
        if spec.kind is Kind.ORDERED:
            return choice((step("=", self._place(term), at), label) for at, label in enumerate(spec.labels))
        if term.operation == "LEFT":
            length = int(term.arguments[1].text)
            return step(
                "left", self._text(term.arguments[0], lambda text: view(text[:length])), detail=length
            )
        return BLANK if term.operation == "NULL" else self._chosen(term, lambda each: self._text(each, view))

    def _listed(self, at: int, differs: Callable[[str, int], bool]) -> list[int]:
        """The labels of which some spelling differs."""
        cleaning = self._cleanings[at]
        spellings = [(text.strip(" "), code) for text, code in cleaning.meanings.items() if code >= 0]
        if cleaning.ignores_case:
            spellings += [(case(text), code) for text, code in spellings for case in (str.lower, str.upper)]
        return sorted({code for text, code in spellings if differs(text, code)})

    def _ignores_case(self, term: Term) -> bool:
        return self._spec(term).kind.has_labels and self._spec(term).ignores_case

    # Tests.

    def _new_test(self, term: Term, outcome: bool) -> Expression:
        """Whether the term is true or, for the outcome False, whether it is false. A blank is neither."""
        term = self._inlined(term)
        operation, terms = term.operation, term.arguments
        if not term.columns:
            value = self._number(term).detail
            return ALWAYS if value is not None and bool(value) == outcome else NEVER
        match operation:
            case "NOT":
                return self._holds(terms[0], not outcome)
            case "AND" | "OR":
                is_all = (operation == "AND") == outcome
                return joined("and" if is_all else "or", [self._holds(each, outcome) for each in terms])
            case "BETWEEN":
                ends = (Term(">=", terms[:2]), Term("<=", terms[::2]))
                return self._holds(Term("AND", ends), outcome)
            case "IS":
                return self._is_blank(terms[0], outcome)
            case "LIKE":
                pattern = re.compile(like_pattern(terms[1].text), re.DOTALL)
                text = self._text(terms[0], lambda text: bool(pattern.fullmatch(text)))
                return step("like" if outcome else "unlike", text, detail=terms[1].text)
            case "IN":
                return self._among(terms[0], terms[1:], outcome)
            case "=" | "<>":
                sought, other = terms[::-1] if terms[0].operation == "text" else terms
                return self._among(sought, [other], outcome == (operation == "="))
            case "<" | "<=" | ">" | ">=":
                return step(operation if outcome else _OPPOSITES[operation], *self._ranked(terms))
        return step("<>" if outcome else "=", self._number(term), 0)

    def _is_blank(self, term: Term, outcome: bool) -> Expression:
        spec = self._spec(term)
        if spec.kind.has_labels and term.operation == "column" and not spec.formula:
            return _meets(self._position(term), Membership(frozenset(), not outcome, outcome))
        value = self._text(term, bool) if spec.kind.has_labels else self._number(term)
        if value.operation == "constant":
            return ALWAYS if (value is BLANK) == outcome else NEVER
        return step("blank" if outcome else "present", value)

    def _among(self, sought: Term, listed: Sequence[Term], outcome: bool) -> Expression:
        spec, kinds = self._spec(sought), {each.operation for each in listed}
        if spec.kind.has_labels and kinds in ({"text"}, {"number"}):
            texts = [each.text for each in listed]
            with suppress(InputError):
                if kinds == {"number"} and len(numbers_of(Column(spec, np.empty(0)))) == 0:
                    return among(self._number(sought), list(map(float, texts)), outcome)
            return self._among_texts(sought, [meant(text, spec.labels) or text for text in texts], outcome)
        terms = (sought, *listed)
        if not self._scale(terms).kind.has_labels:
            value, *others = self._ranked(terms)
        elif any(map(self._ignores_case, terms)):
            value, *others = (step("lower", self._text(each, str.lower)) for each in terms)
        else:
            value, *others = (self._text(each, str) for each in terms)
        if all(each.operation == "constant" and each is not BLANK for each in others):
            return among(value, [each.detail for each in others], outcome)
        sign, operation = ("=", "or") if outcome else ("<>", "and")
        return joined(operation, [step(sign, value, each) for each in others])

    def _among_texts(self, sought: Term, texts: Sequence[str], outcome: bool) -> Expression:
        spec = self._spec(sought)
        codes = frozenset(code for code, label in enumerate(spec.labels) if label in texts)
        if sought.operation == "column" and set(texts) <= set(spec.labels):
            at, membership = self._position(sought), Membership(codes, not outcome, False)
            return self.column(at).test(membership) if spec.formula else _meets(at, membership)
        if spec.kind is Kind.ORDERED:
            return among(self._place(sought), sorted(map(float, codes)), outcome)
        is_loose = self._ignores_case(sought)
        text = self._text(sought, _telling(texts, is_loose))
        if is_loose:
            return among(step("lower", text), [each.lower() for each in texts], outcome)
        return among(text, texts, outcome)


def formula_lines(cleanings: Cleanings) -> list[str]:
    """For a comment."""
    made = with_sources(cleanings.columns, [cleanings.columns[at].name for at in cleanings.derived])
    return [f"{spec.name!r} is worked out as {spec.formula!r}" for spec in made if spec.formula]


def _meets(at: int, membership: Membership) -> Expression:
    return Expression("meets", detail=membership, column=at)


def _is(at: int, code: int) -> Expression:
    return _meets(at, Membership(frozenset([code]), False, False))


def _cell(at: int) -> Expression:
    """Without its outer spaces."""
    return choice([(_meets(at, Membership(frozenset(), True, False)), Expression("cell", column=at))])


def _telling(texts: Sequence[str], ignores_case: bool) -> View:
    """Which of these texts a text is, if any."""
    if not ignores_case:
        return {text: text for text in texts}.get
    lowered = {text.lower() for text in texts}
    return lambda text: text.lower() if text.lower() in lowered else None


def _spelled_number(text: str) -> float | None:
    return float(text) if NUMBER.fullmatch(text) else None


def _number_of(label: str) -> float:
    if label.lower() in TRUTHS:
        return float(TRUTHS.index(label.lower()))
    return float(label) if NUMBER.fullmatch(label) else math.nan


def _rounded(value: Expression, digits: Expression = _ZERO) -> Expression:
    """Step for step as the table rounds, since no two databases agree on their own ROUND."""
    up: Expression | float
    down: Expression | float
    if digits.operation == "constant" and digits is not BLANK:
        with np.errstate(over="ignore"):
            up, down = (float(np.float64(10) ** max(sign * math.trunc(digits.detail), 0)) for sign in (1, -1))
    else:
        power = step("ten to", step("abs", digits) // 1)
        up = choice([(step(">", digits, 0), power), (step("<=", digits, 0), 1)])
        down = choice([(step("<", digits, 0), power)], 1)
    scaled = step("abs", value) * up / down
    hair = choice([(step("<", scaled, 1e-4 * 2**51), scaled / 2**51)], 1e-4)
    whole = (scaled + (hair + 0.5)) // 1
    sign = choice([(step("<", value, 0), -1)], 1)
    return choice([(step(">=", scaled, 2**52), value)], sign * whole * down / up)
