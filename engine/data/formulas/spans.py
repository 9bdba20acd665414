"""Interval arithmetic: all that a formula can give while its columns stay within ranges.

box: A range of values for each column. Many boxes are worked out at once.
span: A range of values that a step may give in one box. Labels and blanks have spans of one value each.

Each step's spans cover all that it gives, and perhaps more. They are cut so that the next step only rises or
only falls along each. Rounding keeps that order, so working the step out at their ends is enough.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, ranges
from engine.data.formulas.evaluation import OF_NUMBERS, ORDERINGS, Evaluator, numbers_of
from engine.data.formulas.terms import CONDITIONS, Term
from engine.data.names import meant
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import DAY

_NUMBERS = ColumnSpec("", Kind.NUMBER)
_LARGEST, _SMALLEST = np.finfo(np.float64).max, np.finfo(np.float64).smallest_subnormal
_CONSTANTS = ("number", "text", "NULL")
# These turn, or have no value, at 0.
_BY_SIGN = ("/", "ABS", "LN", "AND", "OR", "NOT")
# Besides arithmetic, the steps whose least and greatest values lie at their arguments' ends.
_MONOTONE = (*ORDERINGS, "LEAST", "GREATEST", "YEAR", "DAYS_BETWEEN", "IS")
# A stride in seconds that skips none of the part's values, and how many of them come full circle.
_CYCLES = {"HOUR": (3600, 24), "WEEKDAY": (DAY, 7), "MONTH": (28 * DAY, 14)}
# For each box, on average: beyond the first, spans are merged, and beyond the second, nothing is known.
_SPANS_KEPT, _MOST_SPANS = 8, 512


class UnboundedError(Exception):
    """The formula could give anything."""


class Spans(NamedTuple):
    """By rising box. Every box has at least one."""

    spec: ColumnSpec
    box: Ints
    low: Floats
    high: Floats

    @property
    def is_wide(self) -> bool:
        return bool((self.low < self.high).any())

    def at(self, places: Ints | Bools) -> Spans:
        return Spans(self.spec, self.box[places], self.low[places], self.high[places])

    def any(self, holds: Bools) -> Bools:
        """For each box, whether it holds for any of its spans."""
        return np.bincount(self.box[holds], minlength=self.box[-1] + 1) > 0


class SpanEvaluator:
    """Works out terms in so many boxes, given the spans of some of these columns."""

    def __init__(self, names: Sequence[str], columns: Mapping[str, Spans], boxes: int) -> None:
        self._names, self._columns, self._boxes = names, columns, boxes
        self._known: dict[Term, Spans] = {}

    def spans(self, term: Term) -> Spans:
        if term not in self._known:
            with np.errstate(all="ignore"):
                self._known[term] = self._fewer(self._spans(term))
        return self._known[term]

    def _spans(self, term: Term) -> Spans:
        operation = term.operation
        if operation == "column":
            if (name := meant(term.text, self._names) or term.text) not in self._columns:
                raise UnboundedError
            return self._columns[name]
        if operation in _CONSTANTS:
            constant = Evaluator(Table(())).column(term)
            values = np.repeat(constant.values, self._boxes)
            return Spans(constant.spec, np.arange(self._boxes), values, values)
        if operation in ("IF", "COALESCE"):
            return self._chosen(term)
        given = [self.spans(each) for each in term.arguments]
        if operation in OF_NUMBERS:
            return self._arithmetic(operation, [_as_numbers(each) for each in given])
        if operation in _CYCLES:
            given = [_sampled(given[0], *_CYCLES[operation])]
        elif operation not in _MONOTONE and any(each.is_wide for each in given):
            return self.spans(_by_orderings(term, given[0].spec))
        box, corners = self._corners(given)
        evaluator, arguments = _standing_for(term.arguments, given, corners)
        made = evaluator.column(replace(term, arguments=arguments))
        ends = np.broadcast_to(made.values, 4 * len(box)).reshape(4, -1)
        low, high = ends.min(axis=0), ends.max(axis=0)
        if operation in CONDITIONS:
            return _together(
                [Spans(made.spec, box, low, low), Spans(made.spec, box, high, high).at(low < high)]
            )
        return Spans(made.spec, box, low, high)

    def _arithmetic(self, operation: str, given: list[Spans]) -> Spans:
        if operation == "ROUND" and any(digits.is_wide for digits in given[1:]):
            raise UnboundedError
        if operation in _BY_SIGN:
            given = [*map(_by_sign, given)] if operation != "/" else [given[0], _by_sign(given[1])]
        box, corners = self._corners(given)
        values = OF_NUMBERS[operation](*corners).reshape(4, -1)
        if operation in ("/", "LN"):
            values[corners[-1].reshape(4, -1) == 0] = np.nan
        ends = np.clip([values.min(axis=0), values.max(axis=0)], -_LARGEST, _LARGEST)
        blanks = np.full(len(box), np.nan)
        # What overflows is blank.
        overflows = Spans(_NUMBERS, box, blanks, blanks).at(np.isinf(values).sum(axis=0) > 0)
        return _together([Spans(_NUMBERS, box, *ends), overflows])

    def _corners(self, given: Sequence[Spans]) -> tuple[Ints, list[Floats]]:
        """Every choice of one span from each, four times: the first at either end, and the rest at either."""
        box, places = np.arange(self._boxes), list[Ints]()
        for each in given:
            counts = np.bincount(each.box)
            starts, counts = (np.cumsum(counts) - counts)[box], counts[box]
            if counts.sum() > _MOST_SPANS * self._boxes:
                raise UnboundedError
            places = [*(np.repeat(earlier, counts) for earlier in places), ranges(starts, counts)]
            box = np.repeat(box, counts)
        first, *rest = (each.at(own) for each, own in zip(given, places, strict=True))
        return box, [
            np.concatenate([first.low, first.low, first.high, first.high]),
            *(np.concatenate([each.low, each.high] * 2) for each in rest),
        ]

    def _chosen(self, term: Term) -> Spans:
        """In each box, the spans of all the results that it may come to."""
        is_if, results = term.operation == "IF", term.arguments
        if is_if:
            results = (*results[1::2], results[-1] if len(results) % 2 else Term("NULL"))
        given = [self.spans(each) for each in results]
        evaluator, arguments = _standing_for(
            results, given, [np.append(each.low, each.high) for each in given]
        )
        # As for rows, the last result of an IF settles the scale.
        spec, (_, *scaled) = evaluator.alike((arguments[-1 if is_if else 0], *arguments))
        is_open, parts = np.ones(self._boxes, bool), []
        for place, (own, values) in enumerate(zip(given, scaled, strict=True)):
            result = Spans(spec, own.box, *np.broadcast_to(values, 2 * len(own.box)).reshape(2, -1))
            is_taken = is_open[own.box]
            if place < len(given) - 1 and is_if:
                test = _as_numbers(self.spans(term.arguments[2 * place]))
                is_taken &= test.any((test.low < 0) | (test.high > 0))[own.box]
                is_open &= test.any(~((test.low > 0) | (test.high < 0)))
            elif place < len(given) - 1:
                is_taken &= ~np.isnan(result.low)
                is_open &= result.any(np.isnan(result.low))
            parts.append(result.at(is_taken))
        return _together(parts)

    def _fewer(self, spans: Spans) -> Spans:
        """Without repeats. If numbers still have too many, a box keeps one span for all its values."""
        if len(spans.box) <= 2 * self._boxes:
            return spans
        spans = spans.at(np.lexsort((spans.low, spans.box)))
        is_blank, is_first = np.isnan(spans.low), np.diff(spans.box, prepend=-1) > 0
        starts = np.flatnonzero(is_first | (np.diff(np.nan_to_num(spans.low), prepend=0) != 0) | is_blank)
        if len(starts) > _SPANS_KEPT * self._boxes and not spans.spec.kind.has_labels:
            starts = np.flatnonzero(is_first | is_blank)
        starts = starts[(is_first | ~np.roll(is_blank, 1))[starts]]
        return spans.at(starts)._replace(high=np.maximum.reduceat(spans.high, starts))


def _together(parts: Sequence[Spans]) -> Spans:
    box, low, high = (np.concatenate(each) for each in zip(*(part[1:] for part in parts), strict=True))
    return Spans(parts[0].spec, box, low, high).at(np.argsort(box, kind="stable"))


def _as_numbers(spans: Spans) -> Spans:
    return Spans(_NUMBERS, spans.box, *(numbers_of(Column(spans.spec, end)) for end in spans[2:]))


def _by_sign(spans: Spans) -> Spans:
    spec, box, low, high = spans
    if not (has_zero := (low <= 0) & (high >= 0)).any():
        return spans
    zeros = np.zeros(len(box))
    below = Spans(spec, box, low, zeros - _SMALLEST).at(has_zero & (low < 0))
    above = Spans(spec, box, zeros + _SMALLEST, high).at(has_zero & (high > 0))
    return _together([spans.at(~has_zero), below, Spans(spec, box, zeros, zeros).at(has_zero), above])


def _sampled(spans: Spans, stride: float, most: int) -> Spans:
    """Single moments that have, between them, all the values that a part of these dates can have."""
    counts = np.minimum(np.ceil(np.nan_to_num(spans.high - spans.low) / stride) + 1, most).astype(np.intp)
    each = spans.at(np.repeat(np.arange(len(counts)), counts))
    values = np.minimum(each.low + stride * ranges(np.zeros_like(counts), counts), each.high)
    return each._replace(low=values, high=values)


def _by_orderings(term: Term, sought: ColumnSpec) -> Term:
    """A test of equality, in terms that are monotone."""
    value, *others = term.arguments
    if term.operation == "<>":
        return Term("NOT", (Term("=", term.arguments),))
    if term.operation == "IN" and len(others) > 1 and not sought.kind.has_labels:
        halves = others[::2], others[1::2]
        return Term("OR", tuple(Term("IN", (value, *half)) for half in halves))
    if term.operation in ("=", "IN") and len(others) == 1:
        return Term("AND", (Term(">=", term.arguments), Term("<=", term.arguments)))
    if term.operation == "BETWEEN" and not sought.kind.has_labels:
        return Term("AND", (Term(">=", (value, others[0])), Term("<=", (value, others[1]))))
    raise UnboundedError


def _standing_for(
    terms: Sequence[Term], given: Sequence[Spans], values: Sequence[Floats]
) -> tuple[Evaluator, tuple[Term, ...]]:
    """Columns with these values take the terms' places. Constants stay, as a text is read by its context."""
    columns = [Column(replace(each.spec, name=str(at)), values[at]) for at, each in enumerate(given)]
    return Evaluator(Table(tuple(columns))), tuple(
        term if term.operation in _CONSTANTS else Term("column", text=str(at))
        for at, term in enumerate(terms)
    )
