"""A column in PMML: its declaration, the fields that clean it, and tests of those."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from engine.data import arrow
from engine.data.names import free_names
from engine.data.table import Kind
from engine.data.text import EPOCH, exact_number, some_quoted, time_text
from engine.data.values import labels
from engine.data.values.numbers import ALWAYS_BLANK, NOT_VALUES
from engine.errors import InputError
from engine.export.captions import NOT_IN_XML, xml_text
from engine.export.code.cleaning import (
    BLANK,
    INFINITIES,
    Cleaning,
    bounds,
    listed_meanings,
)
from engine.export.code.pmml.rewriting import CODE_CHANGES, LOOSELY, Substitution, rewriting, rewritten
from engine.export.code.trial_rows import tried_rows
from engine.notes import Note, Wording
from engine.tree.conditions import Condition, Interval, Membership

OPERATORS = {">": "greaterThan", "<=": "lessOrEqual", "<": "lessThan", ">=": "greaterOrEqual"}
# Scorers differ in which spellings of a date they read, so it becomes the numbers yyyymmdd and hhmmss.
_PARTS = {
    Kind.DATE: {
        "day": [(r"^(\d{4})-(\d\d)-(\d\d).*$", "$1$2$3")],
        "time": [(r"^.{10}(?:.(\d\d):(\d\d):([\d.]+).*)?$", "0$1$2$3")],
    },
    Kind.TIME: {"hhmmss": [(r":(\d\d)", "$1")]},
}
_PLAIN = {Kind.NUMBER: "1200.5", Kind.DATE: "2024-02-13 09:30:00 (in UTC)", Kind.TIME: "25:30:00"}
_MOST_TRIED = 10_000
_READ_AS_TEXT = Wording(
    "pmml-reads-text",
    "{column} is read as text, such as {plain}. A cell that cannot be read gets no prediction.",
)


def element(tag: str, *inside: str, **attributes: object) -> str:
    start = tag + "".join(f' {name}="{xml_text(str(value))}"' for name, value in attributes.items())
    return f"<{start}>{''.join(inside)}</{tag}>" if inside else f"<{start}/>"


def joined(operator: str, predicates: list[str]) -> str:
    if len(predicates) <= 1:
        return predicates[0] if predicates else "<True/>" if operator == "and" else "<False/>"
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(predicates)}</CompoundPredicate>'


def simple(field: str, operator: str, value: str | None = None) -> str:
    compared = "" if value is None else f' value="{xml_text(value)}"'
    return f'<SimplePredicate field="{xml_text(field)}" operator="{operator}"{compared}/>'


def types(is_number: bool) -> dict[str, str]:
    if is_number:
        return {"optype": "continuous", "dataType": "double"}
    return {"optype": "categorical", "dataType": "string"}


def applied(function: str, *arguments: str) -> str:
    return element("Apply", *arguments, function=function)


def constant(value: str | float) -> str:
    """Users' text comes only within a pattern, where it is escaped and so cannot end the CDATA."""
    if isinstance(value, str):
        # Of a text that its XML parser hands over in pieces, pypmml keeps only the last. CDATA comes whole.
        return element("Constant", f"<![CDATA[{value}]]>", dataType="string")
    return element("Constant", exact_number(value), dataType="double")


def _changed(value: str, changes: Iterable[Substitution]) -> str:
    for change in changes:
        value = applied("replace", value, *map(constant, change))
    return value


def is_among(value: str, texts: Iterable[str]) -> str:
    return applied("matches", value, constant(f"^({'|'.join(map(re.escape, dict.fromkeys(texts)))})$"))


def reference(name: str) -> str:
    return element("FieldRef", field=name)


def listed(field: str, texts: list[str], negated: bool) -> str:
    # An Array has no sure way to hold quotation marks, backslashes or the empty text.
    plain = [text for text in texts if text and text.isprintable() and not {'"', "\\"} & set(text)]
    apart = sorted(set(texts).difference(plain))
    tests = [simple(field, "notEqual" if negated else "equal", text) for text in apart]
    if plain:
        array = element("Array", " ".join(f'"{xml_text(text)}"' for text in plain), type="string")
        operator = "isNotIn" if negated else "isIn"
        tests.insert(0, element("SimpleSetPredicate", array, field=field, booleanOperator=operator))
    return joined("and" if negated else "or", tests)


def derived_field(name: str, body: str, data_type: str) -> str:
    optype = "continuous" if data_type == "double" else "categorical"
    return element("DerivedField", body, name=name, optype=optype, dataType=data_type)


TRUE, FALSE = (element("Constant", text, dataType="boolean") for text in ("true", "false"))


class Field(ABC):
    """One input, with the derived fields that clean it."""

    is_number = False
    # Whether its numbers come in 32 bits.
    is_single = False
    # The fields that hold a number, a time as hhmmss, or a date as yyyymmdd and hhmmss.
    numbers: Sequence[str] = ()
    # Whether the table itself has cells that get no prediction.
    has_unread = False

    def __init__(self, cleaning: Cleaning, taken: list[str]) -> None:
        self.spec, self._taken = cleaning.spec, taken
        if NOT_IN_XML.search("".join([self.spec.name, self.spec.unit, *cleaning.meanings])):
            raise InputError(f"{self.spec.name!r} has a control character, which PMML cannot hold.")
        self.blanks = [text for text, meaning in cleaning.meanings.items() if meaning == BLANK]
        self.blanks += {"NaN"} - set(cleaning.meanings)
        self.derived: list[str] = []
        # An expression that is false for a cell that cannot be read, if there can be one.
        self.readable = ""
        # What the column must hold. It is said in the document, so it quotes no cell.
        self.needs = ""
        # For the user who exports.
        self.notes: list[Note] = []

    def declaration(self) -> str:
        values = (element("Value", value=text, property="missing") for text in dict.fromkeys(self.blanks))
        return element("DataField", *values, name=self.spec.name, **types(self.is_number))

    @abstractmethod
    def predicate(self, condition: Condition) -> str: ...

    def meets(self, membership: Membership) -> str:
        """As `predicate`, but an expression."""
        raise NotImplementedError

    def _derive(self, part: str, body: str, is_number: bool = False) -> str:
        (name,), _ = free_names([f"{self.spec.name} ({part})"], self._taken)
        self._taken.append(name)
        self.derived.append(derived_field(name, body, "double" if is_number else "string"))
        return name

    def trimmed(self) -> str:
        # Strict scorers refuse to trim a missing value.
        return applied("trimBlanks", element("FieldRef", field=self.spec.name, mapMissingTo="?"))


class _Labelled(Field):
    def __init__(self, cleaning: Cleaning, taken: list[str]) -> None:
        super().__init__(cleaning, taken)
        meanings = cleaning.placed_words if cleaning.ignores_case else {}
        meanings |= dict.fromkeys(ALWAYS_BLANK, BLANK) | cleaning.meanings
        trimmed = [(text.strip(" \t\r\n"), meaning) for text, meaning in meanings.items()]
        value, changes = self.trimmed(), list[Substitution]()
        if cleaning.ignores_case:
            trimmed = [(text.lower(), meaning) for text, meaning in trimmed]
            value = applied("lowercase", value)
        for wanted, more in ((cleaning.ignores_case, LOOSELY), (bool(cleaning.codes), CODE_CHANGES)):
            if wanted and len(meanings) <= labels.MOST_TIDIED:
                merged = {(rewritten(text, more), meaning) for text, meaning in trimmed}
                if len(merged) == len(dict(merged)):
                    trimmed, changes = sorted(merged), [*changes, *more]
        self._spellings: dict[int, list[str]] = {}
        for text, meaning in dict(trimmed).items():
            self._spellings.setdefault(meaning, []).append(text)
        self._cleaned = self._derive("cleaned", _changed(value, changes))
        if self.spec.kind is Kind.ORDERED:
            self.readable = is_among(reference(self._cleaned), dict(trimmed))

    def predicate(self, condition: Condition) -> str:
        assert isinstance(condition, Membership)
        present = listed(self._cleaned, self._texts(condition), condition.negated)
        if condition.blank:
            return joined("or", [simple(self.spec.name, "isMissing"), present])
        return joined("and", [simple(self.spec.name, "isNotMissing"), present])

    def meets(self, membership: Membership) -> str:
        blank, texts = applied("isMissing", reference(self.spec.name)), self._texts(membership)
        fits = is_among(reference(self._cleaned), texts) if texts else FALSE
        present = applied("not", fits) if membership.negated else fits
        return applied("if", blank, TRUE if membership.blank else FALSE, present)

    def _texts(self, membership: Membership) -> list[str]:
        return [text for code in listed_meanings(membership) for text in self._spellings.get(code, ())]


class _Measured(Field):
    """Tested through fields that hold numbers, and are missing for a blank."""

    def predicate(self, condition: Condition) -> str:
        assert isinstance(condition, Interval)
        missing = [simple(self.numbers[0], "isMissing")] if condition.blank else []
        if not condition.admits_values:
            return joined("or", missing)
        tests = [self._compared(*bound) for bound in bounds(condition)]
        return joined("or", [*missing, joined("and", tests or [simple(self.numbers[0], "isNotMissing")])])

    def _compared(self, sign: str, cut: float) -> str:
        return simple(self.numbers[0], OPERATORS[sign], exact_number(cut))


class _Number(_Measured):
    is_number = True

    def __init__(self, cleaning: Cleaning, taken: list[str]) -> None:
        super().__init__(cleaning, taken)
        self.blanks += [*map(exact_number, self.spec.blank_numbers), "Infinity", "-Infinity"]
        self.numbers = [self.spec.name]
        self.is_single = cleaning.is_single

    def _compared(self, sign: str, cut: float) -> str:
        # The 32-bit 4.8 means 4.8, and reaches a scorer as 4.800000190734863.
        if self.is_single and float(str(single := np.float32(cut))) <= cut:
            cut = max(cut, float(single))
        return super()._compared(sign, cut)


class _Spelled(_Measured):
    """Numbers, dates or times that come as text."""

    def __init__(self, cleaning: Cleaning, taken: list[str]) -> None:
        super().__init__(cleaning, taken)
        spec, way = self.spec, rewriting(cleaning)
        blanks = [*(text.strip(" \t\r\n") for text in self.blanks), *NOT_VALUES, *INFINITIES]
        trimmed = reference(self._derive("trimmed", self.trimmed()))
        without_blanks = applied("if", is_among(trimmed, blanks), constant("blank"), trimmed)
        cleaned = reference(self._derive("cleaned", _changed(without_blanks, way.changes)))
        is_plain = applied("matches", cleaned, constant(way.plain))
        self.readable = applied("or", is_plain, is_among(trimmed, blanks))
        self.numbers = [
            self._derive(part, applied("if", is_plain, _changed(cleaned, changes)), True)
            for part, changes in _PARTS.get(spec.kind, {"number": []}).items()
        ]
        if spec.kind is Kind.NUMBER and spec.blank_numbers:
            number = element("FieldRef", field=self.numbers[0], mapMissingTo=spec.blank_numbers[0])
            is_value = applied("isNotIn", number, *map(constant, spec.blank_numbers))
            self.numbers = [self._derive("value", applied("if", is_value, number), True)]
        for stray in cleaning.strays:
            if way.reads(stray.strip(" \t\r\n")):
                raise cleaning.misread(stray, "PMML")
        own = cleaning.own_texts
        tried = arrow.taken(own, np.arange(0, len(own), len(own) // _MOST_TRIED + 1)).to_pylist()
        checked = labels.as_texts(arrow.taken(cleaning.cells, tried_rows(len(cleaning.cells))))
        tried += set(checked.to_pylist()).difference(cleaning.strays)
        texts = sorted({(text or "").strip(" \t\r\n") for text in tried}.difference(blanks), key=len)
        plain = _PLAIN[spec.kind]
        if spec.kind is Kind.NUMBER:
            plain = plain.replace(".", spec.decimal) + ("%" if spec.unit == "%" else "")
        needs = _READ_AS_TEXT(column=spec.name, plain=plain)
        self.needs = needs.text
        if unread := [text for text in texts if not way.reads(text)]:
            self.has_unread = True
            self.notes.append(needs.after(f"PMML cannot read {some_quoted(unread, 3)}."))
        elif spec.kind is Kind.NUMBER:
            self.notes.append(needs)

    def _compared(self, sign: str, cut: float) -> str:
        if self.spec.kind is Kind.TIME:
            cut = float(time_text(cut, in_full=True).replace(":", ""))
        if self.spec.kind is not Kind.DATE:
            return super()._compared(sign, cut)
        moment, (day, time) = EPOCH + timedelta(seconds=cut), self.numbers
        date, clock = moment.date().isoformat().replace("-", ""), exact_number(float(f"{moment:%H%M%S.%f}"))
        that_day = joined("and", [simple(day, "equal", date), simple(time, OPERATORS[sign], clock)])
        return joined("or", [simple(day, "greaterThan" if sign == ">" else "lessThan", date), that_day])


class _Ranked(_Spelled):
    """An ordered column of numbers, in which any other number counts as the nearest label."""

    def __init__(self, cleaning: Cleaning, taken: list[str]) -> None:
        spec = replace(cleaning.spec, kind=Kind.NUMBER, decimal=".")
        super().__init__(replace(cleaning, spec=spec, cells=cleaning.cells.slice(0, 0)), taken)
        self._edges = [-math.inf, *cleaning.midpoints, math.inf]
        self.needs, self.notes = "", []

    def predicate(self, condition: Condition) -> str:
        assert isinstance(condition, Membership)
        codes = condition.admitted(self.spec)
        low, high = (self._edges[codes[0]], self._edges[codes[-1] + 1]) if codes else (0.0, 0.0)
        return super().predicate(Interval(low, high, condition.blank))


def field_for(cleaning: Cleaning, taken: list[str]) -> Field:
    """The derived fields' names are added to `taken`."""
    spec = cleaning.spec
    if spec.kind.has_labels:
        is_ranked = cleaning.midpoints and not any(
            cell.removesuffix(".0") != label for cell, label in spec.aliases
        )
        return _Ranked(cleaning, taken) if is_ranked else _Labelled(cleaning, taken)
    # A scorer may take a word in a field of numbers for a blank.
    is_spelled = cleaning.strays or (cleaning.is_formatted and arrow.is_text(cleaning.cells))
    if spec.kind is Kind.NUMBER and not is_spelled:
        return _Number(cleaning, taken)
    return _Spelled(cleaning, taken)
