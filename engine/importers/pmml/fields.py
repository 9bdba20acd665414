"""PMML's fields, each as a function of one column of the table."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from engine.data.text import exact_number, quoted, some_quoted
from engine.errors import InputError
from engine.export.code.pmml.rewriting import CODE_CHANGES, LOOSELY
from engine.importers.foreign import NotReproduced, damaged, not_reproduced
from engine.importers.pmml.document import needed, number, parts

# A category that the file does not name.
UNSEEN = object()
_NUMERIC = ("double", "float", "integer")
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_TIDYING: dict[str, Callable[[str], str]] = {
    "trimBlanks": str.strip,
    "lowercase": str.lower,
    "uppercase": str.upper,
}


@dataclass(eq=False)
class Input:
    """A column of the table, and what the file's fields and tests have shown of it so far."""

    name: str
    data_type: str
    # The DataField's values, by what it says of them.
    valid: dict[Any, str]
    missing: dict[Any, str]
    # What becomes of any other value.
    treatment: str
    # Whether it lists the values or the ranges that are valid.
    is_limited: bool
    # The other values that are asked for by name.
    named: dict[Any, str] = field(default_factory=dict)
    is_compared: bool = False
    ignores_case: bool = False

    def name_value(self, text: str) -> None:
        self.named.setdefault(typed(text, self.data_type), text)

    @property
    def is_number(self) -> bool:
        """Numbers that are only asked for by name, or that are listed too, are codes."""
        is_coded = bool(self.named) and (bool(self.valid) or not self.is_compared)
        return self.data_type in _NUMERIC and not is_coded


@dataclass(frozen=True, eq=False)
class Field:
    """A field that a predicate can test."""

    input: Input
    data_type: str
    # It takes None for a blank, UNSEEN, a value, or an array of numbers. It never falls as a number rises.
    of: Callable[[Any], Any]
    # Whether its values are still the column's own, apart from their spelling.
    is_plain: bool = True

    @property
    def is_numeric(self) -> bool:
        return self.data_type in _NUMERIC

    def then(self, step: Callable[[Any], Any]) -> Field:
        """The step is only for values that are present and known."""
        return replace(
            self, of=lambda raw: own if (own := self.of(raw)) is None or own is UNSEEN else step(own)
        )

    def filled(self, fill: Any) -> Field:
        return replace(self, of=lambda raw: fill if (own := self.of(raw)) is None else own)

    def cast(self, data_type: str) -> Field:
        if data_type == self.data_type:
            return self
        if self.is_numeric and data_type in ("double", "float"):
            return replace(self.then(np.float32 if data_type == "float" else np.float64), data_type=data_type)
        if data_type == "string" and self.data_type in ("integer", "boolean"):
            return replace(self.then(label), data_type=data_type)
        if self.data_type == "boolean" and data_type in _NUMERIC:
            self.input.named |= {"false": "false", "true": "true"}
            numeric = self.then(lambda value: np.float64(value == "true"))
            return replace(numeric, data_type=data_type, is_plain=False)
        raise not_reproduced(f"{quoted(self.input.name)} as a {data_type}, though it is a {self.data_type}")


def typed(text: str, data_type: str) -> Any:
    if data_type == "boolean":
        return "true" if text.lower() in ("true", "1", "1.0") else "false"
    if data_type not in _NUMERIC:
        return text
    if data_type != "float":
        return np.float64(number(text))
    with np.errstate(over="ignore"):
        return np.float32(number(text))


def label(value: Any) -> str:
    return value if isinstance(value, str) else exact_number(float(str(value)))


def listed(data_field: Element, said: str) -> list[str]:
    return [
        needed(own, "value") for own in data_field.findall("Value") if own.get("property", "valid") == said
    ]


class Fields:
    """A field is read only once a predicate asks for it, so one that the tree never uses refuses nothing."""

    def __init__(self, document: Element, model: Element) -> None:
        self.declared = {needed(own, "name"): own for own in document.findall("DataDictionary/DataField")}
        self._mined = {needed(own, "name"): own for own in model.findall("MiningSchema/MiningField")}
        derived = document.findall("TransformationDictionary/DerivedField")
        derived += model.findall("LocalTransformations/DerivedField")
        self._derived = {needed(own, "name"): own for own in derived}
        self._read: dict[str, Field] = {}
        self._begun: set[str] = set()
        self._is_ours = document.find("Header/Application[@name='Treewright']") is not None

    def __getitem__(self, name: str) -> Field:
        if name not in self._read:
            if name in self._derived and name not in self._begun:
                self._begun.add(name)
                self._read[name] = self._derive(self._derived[name])
            elif name in self.declared:
                self._read[name] = self._column(name)
            else:
                raise damaged(f"the field {quoted(name)} is not declared, or is derived from itself")
        return self._read[name]

    def _derive(self, derived: Element) -> Field:
        try:
            made = self._expression(parts(derived)[0])
            return made.cast(derived.get("dataType", made.data_type))
        except NotReproduced as error:
            if not self._is_ours:
                raise
            # The function at fault is one that our export chose, and means nothing to the user.
            raise InputError(
                f"Treewright wrote it with steps that work on {some_quoted(self._sources(derived))}. "
                "It cannot import its own steps for dates, times, ordered categories, formatted numbers "
                "or formulas. Open the project, or a copy of it without rows."
            ) from error

    def _sources(self, derived: Element) -> list[str]:
        """The columns that a field is worked out from."""
        waiting, names = [derived], set[str]()
        while waiting:
            new = {own.get("field", "") for own in waiting.pop().iter("FieldRef")} - names
            names |= new
            waiting += [self._derived[name] for name in new if name in self._derived]
        return [name for name in self.declared if name in names]

    def _column(self, name: str) -> Field:
        declared, mined = self.declared[name], self._mined.get(name, Element("MiningField"))
        data_type = declared.get("dataType", "double" if declared.get("optype") == "continuous" else "string")
        if data_type not in (*_NUMERIC, "string", "boolean"):
            raise not_reproduced(f"the data type {quoted(data_type)} for {quoted(name)}")
        if (outliers := mined.get("outliers", "asIs")) != "asIs":
            raise not_reproduced(f"the outlier treatment {quoted(outliers)} for {quoted(name)}")
        valid = {typed(text, data_type): text for text in listed(declared, "valid")}
        treatment = mined.get("invalidValueTreatment", "returnInvalid")
        replaces = treatment in ("asMissing", "asValue")
        if replaces and listed(declared, "invalid"):
            raise not_reproduced(f"values of {quoted(name)} that are declared invalid")
        is_limited = bool(valid) or declared.find("Interval") is not None
        missing = {text: text for text in listed(declared, "missing")}
        column = Input(name, data_type, valid, missing, treatment, is_limited)
        instead = (
            typed(needed(mined, "invalidValueReplacement"), data_type) if treatment == "asValue" else None
        )

        def of(raw: Any) -> Any:
            if raw is None or column.is_number or not (replaces and valid):
                return raw
            return raw if raw in valid else instead

        made = Field(column, data_type, of)
        made = made.then(np.float32) if data_type == "float" else made
        return self._or_else(made, mined.get("missingValueReplacement"))

    def _or_else(self, made: Field, text: str | None) -> Field:
        return made if text is None else made.filled(typed(text, made.data_type))

    def _expression(self, element: Element) -> Field:
        if element.tag == "FieldRef":
            made = self[needed(element, "field")]
        elif element.tag == "NormDiscrete":
            made = self._looked_up(needed(element, "field"), {needed(element, "value"): "1"}, "0", "double")
        elif element.tag == "MapValues" and len(pairs := element.findall("FieldColumnPair")) == 1:
            columns = needed(pairs[0], "column"), needed(element, "outputColumn")
            table = {
                cells[columns[0].rpartition(":")[2]]: cells[columns[1].rpartition(":")[2]]
                for row in element.findall("InlineTable/row")
                for cells in [{cell.tag: cell.text or "" for cell in row}]
            }
            default, data_type = element.get("defaultValue"), element.get("dataType", "string")
            made = self._looked_up(needed(pairs[0], "field"), table, default, data_type)
        elif element.tag == "Apply":
            made = self._applied(needed(element, "function"), parts(element))
            made = self._or_else(made, element.get("mapMissingTo", element.get("defaultValue")))
        else:
            raise not_reproduced(f"the transformation {element.tag}")
        return self._or_else(made, element.get("mapMissingTo"))

    def _looked_up(self, name: str, table: dict[str, str], default: str | None, data_type: str) -> Field:
        source = self[name]
        if not source.is_plain:
            raise not_reproduced(f"a lookup of the derived field {quoted(name)}")
        for text in table:
            source.input.name_value(text)
        outputs = {typed(key, source.data_type): typed(own, data_type) for key, own in table.items()}
        other = None if default is None else typed(default, data_type)

        def of(raw: Any) -> Any:
            if isinstance(raw, np.ndarray):
                raise not_reproduced(f"{quoted(source.input.name)} both as a number and as categories")
            return None if (own := source.of(raw)) is None else outputs.get(own, other)

        return Field(source.input, data_type, of, False)

    def _applied(self, function: str, arguments: list[Element]) -> Field:
        texts = [own.text or "" for own in arguments if own.tag == "Constant"]
        variables = [own for own in arguments if own.tag != "Constant"]
        if function == "if" and len(arguments) == 3 and len(texts) == 1:
            return self._imputed(arguments, texts[0])
        if len(variables) != 1:
            raise not_reproduced(f"the function {quoted(function)} of several fields")
        source, is_first = self._expression(variables[0]), variables[0] is arguments[0]
        if function in _ARITHMETIC and len(texts) == 1 and source.is_numeric:
            constant = next(own for own in arguments if own.tag == "Constant")
            is_single = source.data_type == "float" and constant.get("dataType") in ("float", "integer")
            data_type = "float" if is_single else "double"
            term = typed(texts[0], data_type)
            if (is_first or function in "+*") and (term > 0 or function in "+-") and np.isfinite(term):
                made = source.cast(data_type).then(lambda value: _ARITHMETIC[function](value, term))
                return replace(made, is_plain=False)
        if function == "SAS-FORMAT-BESTw" and source.is_numeric:
            return replace(source.then(label), data_type="string")
        if source.data_type == "string" and (tidy := _tidying(function, texts)):
            source.input.ignores_case |= tidy("aA") != "aA"
            return source.then(tidy)
        raise not_reproduced(f"the function {quoted(function)}")

    def _imputed(self, arguments: list[Element], fill: str) -> Field:
        test, *outcomes = arguments
        kept = {"isMissing": outcomes[1], "isNotMissing": outcomes[0]}.get(test.get("function", ""))
        asked = [own.get("field") for own in parts(test)]
        if kept is None or kept.tag != "FieldRef" or asked != [kept.get("field")]:
            raise not_reproduced("the function 'if' for more than filling in blanks")
        return self._or_else(self._expression(kept), fill)


def _tidying(function: str, constants: list[str]) -> Callable[[str], str] | None:
    """For the functions that change only how a category is spelled."""
    if function == "replace" and tuple(constants) in (*LOOSELY, *CODE_CHANGES):
        # Our own export's, which do what reading a table does anyway. A file's patterns are never run.
        return str
    if function == "SAS-EM-String-Normalize":
        return lambda text: text.strip()[: int(constants[0])].upper()
    if function == "SAS-FORMAT-$CHARw":
        return lambda text: text[: int(constants[0])]
    return _TIDYING.get(function)
