"""PMML's predicates, which are true, false, or None where a blank leaves them unknown."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from engine.data.text import quoted, some_quoted
from engine.errors import InputError
from engine.importers.foreign import damaged, not_reproduced
from engine.importers.pmml.document import needed, parts
from engine.importers.pmml.fields import UNSEEN, Field, Fields, Input, typed

_ORDERS = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
_NAMING = {"equal": True, "notEqual": False, "isIn": True, "isNotIn": False}
_TAGS = ("True", "False", "SimplePredicate", "SimpleSetPredicate", "CompoundPredicate")
_ARRAY_ITEM = re.compile(r'"((?:\\"|[^"])*+)"|(\S+)')


class AsksElsewhere(Exception):
    """A surrogate on another column would have to decide."""


@dataclass(frozen=True, eq=False)
class Test:
    """A SimplePredicate or a SimpleSetPredicate."""

    field: Field
    operator: str
    constants: frozenset[Any]

    @property
    def is_of_order(self) -> bool:
        return self.operator in _ORDERS

    def holds(self, raw: Any) -> bool | None:
        value = self.field.of(raw)
        if self.operator in ("isMissing", "isNotMissing"):
            return (value is None) == (self.operator == "isMissing")
        if value is None:
            return None
        if self.operator in _NAMING:
            return (value in self.constants) == _NAMING[self.operator]
        if value is UNSEEN:
            return False
        (constant,) = self.constants
        if not self.field.is_numeric:
            order = list(self.field.input.valid)
            if value not in order or constant not in order:
                raise not_reproduced(f"an order of {quoted(self.field.input.name)} that it does not list")
            value, constant = order.index(value), order.index(constant)
        return bool(_ORDERS[self.operator](value, constant))


@dataclass(frozen=True, eq=False)
class Compound:
    """True is an "and" of nothing, and False an "or" of nothing."""

    operator: str
    parts: tuple[Test | Compound, ...] = ()
    # Whether surrogates on other columns follow the parts.
    goes_on: bool = False

    def holds(self, raw: Any) -> bool | None:
        answers = [part.holds(raw) for part in self.parts]
        if self.operator == "surrogate":
            answer = next((answer for answer in answers if answer is not None), None)
            if answer is None and self.goes_on:
                raise AsksElsewhere
            return answer
        if self.operator == "xor":
            return None if None in answers else answers.count(True) % 2 == 1
        deciding = self.operator == "or"
        return deciding if deciding in answers else None if None in answers else not deciding


Predicate = Test | Compound


def tests_in(predicate: Predicate) -> Iterator[Test]:
    if isinstance(predicate, Test):
        yield predicate
    else:
        for part in predicate.parts:
            yield from tests_in(part)


def input_of(predicate: Predicate) -> Input | None:
    if isinstance(predicate, Test):
        return predicate.field.input
    inputs = list(dict.fromkeys(test.field.input for test in tests_in(predicate)))
    if len(inputs) > 1:
        names = some_quoted([own.name for own in inputs], 3)
        raise not_reproduced(f"a CompoundPredicate on several columns ({names})")
    return inputs[0] if inputs else None


def predicate_of(node: Element, fields: Fields) -> Predicate:
    element = next((part for part in node if part.tag in _TAGS), None)
    if element is None:
        raise damaged("a Node has no predicate")
    return _read(element, fields)


def _read(element: Element, fields: Fields) -> Predicate:
    if element.tag in ("True", "False"):
        return Compound("and" if element.tag == "True" else "or")
    if element.tag == "CompoundPredicate":
        joint = needed(element, "booleanOperator")
        if joint == "surrogate":
            return _surrogates(parts(element), fields)
        if joint not in ("and", "or", "xor"):
            raise not_reproduced(f"the operator {quoted(joint)}")
        return Compound(joint, tuple(_read(part, fields) for part in parts(element)))
    field = fields[needed(element, "field")]
    if element.tag == "SimpleSetPredicate":
        test, items = needed(element, "booleanOperator"), _ARRAY_ITEM.findall(element.findtext("Array", ""))
        texts = [bare or inner.replace('\\"', '"') for inner, bare in items]
    else:
        test = needed(element, "operator")
        texts = [] if test in ("isMissing", "isNotMissing") else [needed(element, "value")]
    if test in _NAMING and field.is_plain:
        for text in texts:
            field.input.name_value(text)
    elif test in _ORDERS and len(texts) == 1:
        field.input.is_compared |= field.is_numeric
    elif test not in (*_NAMING, "isMissing", "isNotMissing"):
        raise not_reproduced(f"the operator {quoted(test)}")
    return Test(field, test, frozenset(typed(text, field.data_type) for text in texts))


def _surrogates(elements: list[Element], fields: Fields) -> Compound:
    """As far as they stay on the first one's column."""
    kept = [_read(elements[0], fields)]
    for element in elements[1:]:
        try:
            asked = {fields[own.attrib["field"]].input for own in element.iter() if "field" in own.attrib}
        except InputError:
            break
        if asked - {input_of(kept[0])}:
            break
        kept.append(_read(element, fields))
    return Compound("surrogate", tuple(kept), len(kept) < len(elements))
