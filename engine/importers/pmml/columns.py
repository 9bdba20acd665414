"""The columns that a TreeModel asks about, and the values at which its tests change their answer."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.data.names import folded
from engine.data.table import ColumnSpec, Kind
from engine.data.text import quoted
from engine.data.values.numbers import ALWAYS_BLANK
from engine.importers.foreign import LARGEST, category_spec, last_passing, not_reproduced
from engine.importers.pmml.fields import Field, Input, label
from engine.importers.pmml.predicates import Test

_OTHERS = -1


class Probes(NamedTuple):
    """The values to try some tests on."""

    cuts: list[float]
    # For each label, or for each range, the key of a value that gets the same answers.
    keys: Sequence[int]
    values: dict[int, Any]


class AskedColumn:
    """One column, once all of the tree's tests of it are known."""

    def __init__(self, source: Input, tests: Sequence[Test]) -> None:
        self._source = source
        # A category's values, in the order of its labels.
        self.values: list[Any] = []
        self._edges: dict[tuple[Field, Any], tuple[float, float]] = {}
        self._labels: dict[Field, dict[Any, list[int]]] = {}
        if source.is_number:
            self.spec = _number_spec(source)
            self._find_edges(tests)
        else:
            self.spec = self._category_spec()

    def _cuts(self, tests: Iterable[Test]) -> list[float]:
        """Between two of these, none of the tests changes its answer."""
        edges = {edge for test in tests for own in test.constants for edge in self._edges[test.field, own]}
        return sorted(edge for edge in edges if -LARGEST <= edge < LARGEST)

    def probes(self, tests: Sequence[Test]) -> Probes:
        if self._source.is_number:
            cuts = self._cuts(tests)
            edges = np.array([*cuts, LARGEST])
            values = np.floor(edges) if self._source.data_type == "integer" else edges
            return Probes(cuts, range(len(values)), dict(enumerate(values)))
        # The labels that no test names all go one way, and may be thousands.
        keys = [_OTHERS] * len(self.values)
        for test in tests:
            labels = self._labels_by_value(test.field)
            for value in labels if test.is_of_order else (*test.constants, None):
                for at in labels.get(value, ()):
                    keys[at] = at
        return Probes([], keys, dict(zip(keys, self.values, strict=True)))

    def _labels_by_value(self, field: Field) -> dict[Any, list[int]]:
        if field not in self._labels:
            labels = self._labels[field] = {}
            for at, value in enumerate(self.values):
                labels.setdefault(field.of(value), []).append(at)
        return self._labels[field]

    def _find_edges(self, tests: Sequence[Test]) -> None:
        constants: dict[Field, set[Any]] = {}
        for test in tests:
            constants.setdefault(test.field, set()).update(test.constants)
        for field, own in constants.items():
            if own and not field.is_numeric:
                raise not_reproduced(f"{quoted(self._source.name)} both as a number and as text")
            values = np.array(list(own))
            edges = _edges(field, values) if own else ()
            if self._source.data_type == "integer":
                # No whole number lies between, so the plainer cut does the same.
                edges = [tuple(_plain(edge, pair) for edge in pair) for pair in edges]  # type: ignore[misc]
            self._edges.update(zip(((field, value) for value in own), edges, strict=True))

    def _category_spec(self) -> ColumnSpec:
        source = self._source
        if source.is_limited and not source.valid and source.treatment in ("asMissing", "asValue"):
            raise _replaces_invalid(source)
        key = folded if source.ignores_case else str
        blanks = {key(text.strip()) for text in (*source.missing, *ALWAYS_BLANK)}
        values = {key(label(value)): value for value in source.valid}
        for value in source.named:
            # A test may name the ways to write a blank beside its categories, as our own export does.
            if key(label(value)) not in blanks:
                values.setdefault(key(label(value)), value)
        known = list(values.values())
        spec, order = category_spec(source.name, list(map(label, known)))
        if not order:
            raise not_reproduced(f"the text column {quoted(source.name)} without naming any of its values")
        self.values = [known[at] for at in order]
        return replace(
            spec,
            ignores_case=spec.ignores_case or source.ignores_case,
            blank_texts=tuple(text.strip() for text in source.missing),
            has_unlisted=not source.valid and source.data_type != "boolean",
        )


def _edges(field: Field, constants: Any) -> list[tuple[float, float]]:
    """For each constant, the last value that the field puts below it, and the last that is not above."""
    below = last_passing(lambda values: field.of(values) < constants, len(constants))
    up_to = last_passing(lambda values: field.of(values) <= constants, len(constants))
    return list(zip(below.tolist(), up_to.tolist(), strict=True))


def _plain(edge: float, pair: tuple[float, ...]) -> float:
    if not abs(edge) < 2**52:
        return edge
    whole = math.floor(edge)
    return whole + 0.5 if all(abs(own - whole - 0.5) < 0.25 for own in pair) else float(whole)


def _number_spec(source: Input) -> ColumnSpec:
    if source.is_limited and source.treatment in ("asMissing", "asValue"):
        raise _replaces_invalid(source)
    numbers, texts = [], []
    for text in source.missing:
        texts.append(text.strip())
        with suppress(ValueError):
            if math.isfinite(float(text)):
                numbers.append(float(texts.pop()))
    return ColumnSpec(
        source.name, Kind.NUMBER, blank_texts=tuple(texts), blank_numbers=tuple(numbers), as_stored=False
    )


def _replaces_invalid(source: Input) -> Exception:
    treatment = f"the invalid-value treatment {quoted(source.treatment)}"
    return not_reproduced(f"{treatment} for numbers outside a range of {quoted(source.name)}")
