"""Scoring a document that we wrote, from its XML alone, for the self-check. A missing value is None.

It is as strict as the strictest scorer: a function that is given a missing value is an error.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from engine.data.values.labels import NUMBER
from engine.export.code.pmml.rewriting import rewritten

# The values of fields, by name.
Row = dict[str, Any]
Getter = Callable[[Row], Any]

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "abs": abs,
    "floor": lambda number: number // 1,
    "ln": math.log,
    "pow": lambda base, power: math.inf if power > 308 else base**power,
    "equal": operator.eq,
    "notEqual": operator.ne,
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
    "and": lambda *tests: all(tests),
    "or": lambda *tests: any(tests),
    "not": operator.not_,
    "isIn": lambda value, *listed: value in listed,
    "isNotIn": lambda value, *listed: value not in listed,
    "concat": lambda *texts: "".join(texts),
    "lowercase": str.lower,
    "trimBlanks": lambda text: text.strip(" \t\r\n"),
    "matches": lambda text, pattern: re.search(pattern, text, re.ASCII) is not None,
    "replace": lambda text, *change: rewritten(text, [change]),
}


def _typed(value: Any, data_type: str | None) -> Any:
    if value is None or data_type == "string":
        return value
    return value in (True, "true") if data_type == "boolean" else float(value)


class Scorer:
    """Gives the output fields for a row of raw cells. Raises ValueError where a scorer may fail."""

    def __init__(self, document: str) -> None:
        root = fromstring(document)
        for each in root.iter():
            each.tag = each.tag.rpartition("}")[2]
        declared = {each.attrib["name"]: each for each in root.iter("DataField")}
        active = [each.attrib["name"] for each in root.iter("MiningField") if not each.get("usageType")]
        derived = {each.attrib["name"]: each for each in root.iter("DerivedField")}
        self._types = {name: each.get("dataType") for name, each in (declared | derived).items()}
        self._fields = {name: _input(declared[name]) for name in active}
        self._fields |= {name: _derived(each, self._types) for name, each in derived.items()}
        self.outputs = {each.attrib["name"]: each for each in root.iter("OutputField")}
        self._transformed = {
            name: _derived(each, self._types) for name, each in self.outputs.items() if len(each)
        }
        self._root = next(root.iter("Node"))
        self._chooser = cache(self._chooser_at)
        self._stated = cache(self._stated_by)

    def __call__(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        row, node = dict(cells), self._root
        for name, value in self._fields.items():
            row[name] = value(row)
        while choose := self._chooser(node):
            if (child := choose(row)) is None:
                return dict.fromkeys(self.outputs)
            node = child
        row.update(self._stated(node))
        return self._stated(node) | {name: value(row) for name, value in self._transformed.items()}

    def _chooser_at(self, node: Element) -> Callable[[Row], Element | None] | None:
        """Gives the first child whose predicate holds. A leaf has none to choose from."""
        if not (children := node.findall("Node")):
            return None
        predicates = list(map(_predicate_of, children))
        tests = list(zip(map(self._predicate, predicates), children, strict=True))

        def first(row: Row) -> Element | None:
            for holds, child in tests:
                if holds(row):
                    return child
            return None

        return _remembering(first, predicates)

    def _stated_by(self, node: Element) -> dict[str, Any]:
        shares = {each.get("value"): each.get("probability") for each in node.iterfind("ScoreDistribution")}
        stated = {"predictedValue": node.get("score"), "entityId": node.get("id")}
        return {
            name: _typed(
                stated.get(each.attrib["feature"], shares.get(each.get("value"), 0)), each.get("dataType")
            )
            for name, each in self.outputs.items()
            if name not in self._transformed
        }

    def _predicate(self, element: Element) -> Getter:
        """Without "not" and "xor", an unknown outcome is as good as false."""
        if element.tag in ("True", "False"):
            return lambda row: element.tag == "True"
        if element.tag == "CompoundPredicate":
            parts = list(map(self._predicate, element))
            return reduce({"and": _both, "or": _either}[element.attrib["booleanOperator"]], parts)
        name, sign = element.attrib["field"], element.get("operator") or element.attrib["booleanOperator"]
        if sign in ("isMissing", "isNotMissing"):
            return lambda row: (row[name] is None) == (sign == "isMissing")
        if element.tag == "SimpleSetPredicate":
            listed = set(re.findall('"([^"]*)"', element[0].text or ""))
            return lambda row: row[name] is not None and (row[name] in listed) == (sign == "isIn")
        compare, value = _FUNCTIONS[sign], _typed(element.attrib["value"], self._types[name])
        return lambda row: row[name] is not None and compare(row[name], value)


def _both(one: Getter, other: Getter) -> Getter:
    return lambda row: one(row) and other(row)


def _either(one: Getter, other: Getter) -> Getter:
    return lambda row: one(row) or other(row)


def _remembering(value: Getter, elements: Sequence[Element]) -> Getter:
    """Worked out once for each set of the fields that they name, since the rows differ in few cells."""
    names = {each.get("field") for element in elements for each in element.iter()} - {None}
    if not names:
        return value
    inputs_of, known = operator.itemgetter(*names), dict[Any, Any]()

    def remembered(row: Row) -> Any:
        if (inputs := inputs_of(row)) not in known:
            known[inputs] = value(row)
        return known[inputs]

    return remembered


def _predicate_of(node: Element) -> Element:
    return next(each for each in node if each.tag != "Extension")


def _input(field: Element) -> Getter:
    name, data_type = field.attrib["name"], field.get("dataType")
    missing: set[Any] = {each.get("value") for each in field if each.get("property") == "missing"}
    if data_type == "double":
        missing |= {float(text) for text in missing if NUMBER.fullmatch(text) or "Infinity" in text}

    def value(row: Row) -> Any:
        cell = row[name]
        if cell is None or cell in missing:
            return None
        read = _typed(cell, data_type)
        return None if read in missing or read != read else read

    return value


def _derived(field: Element, types: Mapping[str, str | None]) -> Getter:
    value, data_type = _expression(field[0], types), field.get("dataType")
    return _remembering(lambda row: _typed(value(row), data_type), [field])


def _expression(element: Element, types: Mapping[str, str | None]) -> Getter:
    if element.tag == "Constant":
        fixed = _typed(element.text, element.get("dataType"))
        return lambda row: fixed
    if element.tag == "FieldRef":
        name = element.attrib["field"]
        filler = _typed(element.get("mapMissingTo"), types[name])
        return lambda row: filler if row[name] is None else row[name]
    if element.tag == "MapValues":
        pair, table = element
        key, output = pair.attrib["column"], element.attrib["outputColumn"]
        found = {line.findtext(key): line.findtext(output) for line in table}
        return lambda row: found.get(row[pair.attrib["field"]])
    name, parts = element.attrib["function"], [_expression(each, types) for each in element]
    if name in ("isMissing", "isNotMissing"):
        return lambda row: (parts[0](row) is None) == (name == "isMissing")
    if name == "if":
        test, then, otherwise, *_ = *parts, lambda row: None
        return lambda row: then(row) if test(row) else otherwise(row)
    function = _FUNCTIONS[name]

    def applied(row: Row) -> Any:
        values = [part(row) for part in parts]
        if None in values:
            raise ValueError(f"{name} is given a missing value")
        return function(*values)

    return applied
