"""The values that one of a row's columns could be given, and how far away they are.

distance: A number's move in standard deviations, an ordered value's as a share of its scale, and else 1.
oddness: What decides between equal distances. A category's is its rank, and a number's grows from the median.
run: All the multiples of the column's step from one value to another. It may be a single value.

Between two of the tree's cuts, the nearest value is next to one of them, so a column needs only those. A
formula has no inverse, so its sources have long runs instead.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.one_row import keys_of
from engine.arrays import Floats, Ints, ranges
from engine.data.table import Column, Kind
from engine.data.text import DAY
from engine.learning.model import Model

_HOUR, _YEAR = 3600, 366 * DAY
_MOST_DECIMALS = 9
_NEARLY_ALL = 0.98
# The digits of a run's range that unrounded measurements move in, and of its ends that any values do.
_UNROUNDED_DIGITS, _MOST_DIGITS = 6, 14
# Without training rows, a number may grow so many times.
_GROWTH = 1000


class _Scale(NamedTuple):
    """What a column's training rows say of the changes that can be made to it."""

    # All of its values are multiples of this. It is 0 if that is not known.
    step: float = 0.0
    spread: float = 0.0
    middle: float = 0.0
    # Its least and greatest value; for a category, the rows of each label.
    values: Floats = np.empty(0)
    # The step of nearly all of them: whole years, say, where only infants' ages have decimals.
    usual_step: float = 0.0


_scales: WeakKeyDictionary[Column, tuple[Ints, _Scale]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Moves:
    """Of one column in one row."""

    own: float
    # The ends of its runs.
    low: Floats
    high: Floats
    # The move whose distance is 1. It is NaN if all moves are as far.
    spread: float
    middle: float = 0.0
    step: float = 1.0
    # For a category, the oddness of each label.
    ranks: Ints | None = None

    def nearest(self, low: Floats, high: Floats) -> Floats:
        return np.asarray(np.clip(self.own if self.own == self.own else self.middle, low, high))

    def distance(self, values: Floats) -> Floats:
        return np.asarray(np.nan_to_num(np.abs(values - self.own) / self.spread, nan=1.0))

    def oddness(self, values: Floats) -> Floats | Ints:
        if self.ranks is not None:
            return self.ranks[values.astype(np.intp)]
        return np.abs(values - self.middle) / (self.spread if self.spread == self.spread else 1)

    def divided(self, low: Floats, high: Floats, most: int) -> tuple[Ints, Floats, Floats]:
        """These runs in up to so many parts each: the run that a part is from, and its ends."""
        first = np.rint(low / self.step)
        length = np.rint(high / self.step) - first + 1
        size = np.ceil(length / most)
        counts = np.ceil(length / size).astype(np.intp)
        run = np.repeat(np.arange(len(low)), counts)
        starts = first[run] + size[run] * ranges(np.zeros_like(counts), counts)
        ends = np.minimum(starts + size[run], (first + length)[run]) - 1
        return run, _multiples(starts, self.step), _multiples(ends, self.step)


def moves_of(model: Model, position: int, value: float, feeds_formula: bool) -> Moves:
    spec, keys, scale = model.tree.columns[position], keys_of(model.tree, position), _scale(model, position)
    if spec.kind.has_labels:
        labels = np.arange(len(spec.labels), dtype=np.float64)
        others = labels[labels != value]
        if spec.kind is Kind.ORDERED:
            return Moves(value, others, others, max(len(labels) - 1, 1) if value < len(labels) else math.nan)
        rows = scale.values if len(scale.values) else np.zeros(len(labels))
        ranks = np.argsort(np.lexsort((-rows, ~np.isin(labels, keys))))
        return Moves(value, others, others, math.nan, ranks=ranks)
    known = keys if value != value else np.append(keys, value)
    spread = scale.spread or float(np.ptp(known) if len(known) else 0) or 1.0
    step = scale.step or _step(known, spec.kind)
    if feeds_formula and not spec.is_flag:
        first, last = _reach(known, spec.kind, scale)
        if len(scale.values) and not scale.step:
            step = 0.0
        step = step or _digit(last - first or last, _UNROUNDED_DIGITS)
        step = max(step, _digit(max(-first, last), _MOST_DIGITS))
        # The range takes in both sides of each cut.
        beside = [*_beside(keys, step, spec.blank_numbers)]
        low, high = _runs(min([first, *beside]), max([last, *beside]), step, spec.blank_numbers)
        middle = float(_multiples(np.rint(np.array(scale.middle / step)), step))
        return Moves(value, low, high, spread, middle, step)
    # A step that is as fine as the cuts still reaches every branch.
    step = max(step, min(scale.usual_step, _step(keys, spec.kind)))
    # Unrounded measurements move by a tenth of the cuts' last digit.
    step = step or (_step(keys, spec.kind) or 10.0**-_MOST_DECIMALS) / 10
    # A blank may need any value at all.
    filling = [scale.middle] if value != value else []
    wanted = [0.0, 1.0] if spec.is_flag else [*_beside(keys, step, spec.blank_numbers), *filling]
    others = np.setdiff1d(wanted, [value, *spec.blank_numbers])
    return Moves(value, others, others, spread, scale.middle)


def _beside(cuts: Floats, step: float, barred: Collection[float]) -> Iterator[float]:
    """The nearest multiples of the step on either side of each cut. Decimals keep 0.3 from being 0.30…04."""
    unit = Decimal(f"{step:.12g}")
    for cut in cuts.tolist():
        below = math.floor(Decimal(repr(cut)) / unit)
        for count, way in ((below, -1), (below + 1, 1)):
            value = float(count * unit)
            yield float((count + way) * unit) if value in barred else value
        if float((below + 1) * unit) <= cut:
            yield math.nextafter(cut, math.inf)


def _reach(known: Floats, kind: Kind, scale: _Scale) -> tuple[float, float]:
    """The range of a formula's source. `known` has its cuts and the row's value."""
    values = [*known.tolist(), *scale.values.tolist()] or [0.0]
    first, last = min(values), max(values)
    if kind is Kind.DATE:
        return first - _YEAR, last + _YEAR
    if kind is Kind.TIME:
        return min(first, 0), max(last, DAY - 1)
    if len(scale.values):
        return first, last
    return _GROWTH * min(first, 0), _GROWTH * max(last, 1)


def _runs(first: float, last: float, step: float, barred: Collection[float]) -> tuple[Floats, Floats]:
    """The multiples of the step in this range, around those that would be read as blank."""
    start, end = np.rint(np.array([first, last]) / step)
    start, end = start + (_multiples(start, step) < first), end - (_multiples(end, step) > last)
    holes = np.unique(np.rint(np.array([*barred]) / step))
    holes = holes[np.isin(_multiples(holes, step), [*barred]) & (holes >= start) & (holes <= end)]
    starts, ends = np.append(start, holes + 1), np.append(holes - 1, end)
    return _multiples(starts[starts <= ends], step), _multiples(ends[starts <= ends], step)


def _multiples(counts: Floats, step: float) -> Floats:
    """Dividing keeps 0.3 from being 0.30…04, and adding 0 keeps it from being -0."""
    return (counts * step if step >= 1 else counts / np.rint(1 / step)) + 0.0


def _digit(value: float, place: int) -> float:
    """The unit of the digit that stands so many places after this value's first."""
    return float(f"1e{max(math.floor(math.log10(abs(value) or 1)) - place, -300)}")


def _step(values: Floats, kind: Kind, share: float = 1.0) -> float:
    """The largest round step of which all, or this share of them, are multiples; or 0."""
    least = share * len(values)
    for step in {Kind.DATE: (DAY, _HOUR, 60), Kind.TIME: (60,)}.get(kind, ()):
        if np.count_nonzero(values % step == 0) >= least:
            return float(step)
    for decimals in range(_MOST_DECIMALS + 1):
        if np.count_nonzero(np.round(values, decimals) == values) >= least:
            return float(f"1e-{decimals}")
    return 0.0


def _scale(model: Model, position: int) -> _Scale:
    if not model.has_rows:
        return _Scale()
    column, roles = model.data.table.columns[position], model.data.roles
    if column not in _scales or _scales[column][0] is not roles:
        _scales[column] = roles, _measured(column, model.data.rows())
    return _scales[column][1]


def _measured(column: Column, rows: Ints) -> _Scale:
    values = column.values[rows]
    values = values[values == values]
    if column.kind.has_labels:
        return _Scale(
            values=np.bincount(values.astype(np.intp), minlength=len(column.spec.labels)).astype(np.float64)
        )
    if not len(values):
        return _Scale()
    different, middle = np.unique(values), float(np.quantile(values, 0.5, method="lower"))
    step, usual = (
        _step(different, column.kind),
        _step(values[:: len(values) // 10_000 + 1], column.kind, _NEARLY_ALL),
    )
    return _Scale(step, float(values.std()), middle, different[[0, -1]], usual)
