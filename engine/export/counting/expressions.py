"""What there is to know of one row, in SQL: its leaf, its class, its bins, and whether it passes a filter."""

from __future__ import annotations

import math
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from engine.analysis.drift import Bins
from engine.data.filters import BLANK_TESTS, parse_test
from engine.data.formulas.terms import Term
from engine.data.inference.building import typed_place
from engine.data.table import ColumnSpec, Kind, Table
from engine.export.code.cleaning import BLANK, cleanings
from engine.export.code.sql.conditions import SqlConditions
from engine.export.code.sql.dialects import Dialect
from engine.export.code.sql.query import leaf_case
from engine.export.code.sql.syntax import case
from engine.learning.maker import stopping_rules
from engine.learning.model import Model
from engine.tree.conditions import Condition, Interval, Membership, only_blank


class RowSql:
    """Reads the named columns of the table `t` as the model reads them."""

    def __init__(self, model: Model, dialect: Dialect, names: Iterable[str], plain: Collection[str]) -> None:
        """The `plain` columns are stored as integers or doubles."""
        self.model, self._positions = model, {spec.name: at for at, spec in enumerate(model.columns)}
        own = cleanings(model, [self._positions[name] for name in dict.fromkeys(names)])
        # Exported code is shared, and so lists no stray cell. This query goes only to the user's database.
        for at, each in own.items():
            own[at] = replace(each, meanings=each.meanings | dict.fromkeys(each.strays, BLANK))
        self.sql = SqlConditions(dialect, own, "t.")
        for reading in self.sql.readings.values():
            spec, number = reading.spec, self.sql.double(reading.column)
            if spec.name in plain and spec.kind is Kind.NUMBER and not spec.blank_numbers:
                # An export must allow for any type, and goes by the cell's text, which is many times slower.
                is_finite = f"ABS({number}) <= {self.sql.number(sys.float_info.max)}"
                reading.value, reading.refusal = case([(is_finite, number)]), ""

    def leaf(self) -> str:
        return leaf_case(self.model.tree, self.sql)

    def leaf_guards(self) -> list[str]:
        """They stop the query at a row whose leaf cannot be told."""
        return self.sql.guards(stopping_rules(self.model.maker, self.model.tree))

    def number(self, name: str) -> str:
        return self.sql.formula(Term("column", text=name))

    def part(self, part: Term) -> str:
        """What the row adds to a measure's SUM or COUNT."""
        (argument,) = part.arguments
        return self._held(argument) if part.operation == "COUNT" else self.sql.formula(argument)

    def holds_value(self, name: str) -> str:
        return self._held(Term("column", text=name))

    def _held(self, term: Term) -> str:
        """1, or 0 for a blank."""
        return case([(self.sql.is_blank(term), "0")], "1")

    def value(self, name: str) -> str:
        """As a Column holds it: the number, or the label's position."""
        spec = self.model.columns[self._positions[name]]
        if not spec.kind.has_labels:
            return self.number(name)
        return self._by_label(name, range(len(spec.labels) + 1), "NULL")

    def _by_label(self, name: str, results: Sequence[int], blank: str) -> str:
        """`results` has one for each label, and then one for unseen values."""
        at, groups = self._positions[name], dict[int, list[int]]()
        for code, result in enumerate(results):
            if result != results[-1]:
                groups.setdefault(result, []).append(code)
        whens: list[tuple[Condition, str]] = [
            (Membership(frozenset(codes), False, False), str(each)) for each, codes in groups.items()
        ]
        whens.append((only_blank(self.model.columns[at]), blank))
        return case([(self.sql.condition(at, test), result) for test, result in whens], str(results[-1]))

    def bin(self, name: str, bins: Bins) -> str:
        """A cell that cannot be read is blank, as it is in a file's columns that the tree does not need."""
        at = self._positions[name]
        spec, readings = self.model.columns[at], self.sql.readings.values()
        unread = [(each.refusal, "0") for each in readings if each.refusal and not each.spec.kind.has_labels]
        if spec.kind.has_labels:
            results = bins.of(np.arange(len(spec.labels) + 1.0)).tolist()
            return case(unread, self._by_label(name, results, "0"))
        assert bins.edges is not None
        edges = bins.edges
        if spec.kind is not Kind.NUMBER:
            # An edge may lie between two moments that a database can tell apart.
            steps = 1e6 if any(each.cleaning.is_fine for each in readings) else 1
            edges = np.floor(edges * steps) / steps
        tests = [only_blank(spec), *(Interval(-math.inf, edge, False) for edge in edges.tolist())]
        whens = [(self.sql.condition(at, test), str(place)) for place, test in enumerate(tests)]
        return case(unread + whens, str(len(tests)))

    def passes(self, where: Sequence[str]) -> str:
        """1 or 0, as `matching_rows` has it."""
        return case([(" AND ".join(self._passes(text) for text in where), "1")], "0") if where else "1"

    def _passes(self, text: str) -> str:
        test = parse_test(Table.without_rows(self.model.columns), text)
        if test.test in BLANK_TESTS:
            return f"{self.holds_value(test.column)} = {int(test.test != 'is blank')}"
        spec = self.model.columns[self._positions[test.column]]
        values = (Term("text", text=_label_meant(spec, value)) for value in test.values)
        sign = test.test if test.test[0] in "<>" else "IN"
        holds = self.sql.formula(Term(sign, (Term("column", text=test.column), *values)))
        return f"COALESCE({holds}, 0) = {int(test.test not in ('!=', 'not in'))}"


def _label_meant(spec: ColumnSpec, typed: str) -> str:
    place = typed_place(spec, typed) if spec.kind.has_labels else math.nan
    return spec.labels[int(place)] if place % 1 == 0 and place < len(spec.labels) else typed
