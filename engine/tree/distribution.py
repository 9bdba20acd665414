"""How one column's values are spread over some rows, and what the target does across them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, weights_of
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import DAY, counted, shown_value
from engine.tree.split import Split

_BINS = 36
# Only the choice of the axis looks at a sample. Every row is counted.
_AXIS_SAMPLE = 20_000
_TAIL = 0.005
_FEW_ROWS = 20
# In seconds.
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)


class Line(NamedTuple):
    """One category in a list, or several that are pooled."""

    words: str
    branch: int
    # As a bar of `Distribution.rows`.
    rows: Ints
    mean: float


@dataclass(frozen=True, eq=False)
class Distribution:
    """One bar for each label or interval, and a last one for blanks."""

    column: int
    spec: ColumnSpec
    # Bar i holds edges[i] < value <= edges[i + 1], as a cut does; the end bars also hold what lies beyond.
    # Categories have none, and for ordered columns they are label positions.
    edges: Floats
    # The least and the greatest value.
    low: float
    high: float
    # Every value is a multiple of this: 1 for whole numbers, a day or a minute for dates and times, else 0.
    unit: float
    # Empty for a numeric target.
    classes: tuple[str, ...]
    # Shape (bars, classes), or for a numeric target (bars, 1) or (bars, its own bars).
    rows: Ints
    weights: Floats
    # In each bar, a numeric target's mean or the event's rate; NaN where a bar has no rows.
    means: Floats | None
    event: int | None = None

    @property
    def is_solid(self) -> Bools:
        """Which bars have enough rows for their mean to say something."""
        rows = self.rows.sum(axis=1)
        return np.asarray(rows >= max(min(_FEW_ROWS, rows.max() / 4), 1))

    def words(self, bar: int) -> str:
        """The values that a bar holds."""
        if bar == len(self.rows) - 1:
            return "(blank)"
        if self.spec.kind.has_labels:
            return self.spec.shown_labels[bar]
        low = self.low if bar == 0 else self.edges[bar] + self.unit
        high = self.high if bar == len(self.rows) - 2 else self.edges[bar + 1]
        if low == high:
            return shown_value(self.spec, high)
        over = "over " if bar > 0 and not self.unit else ""
        return f"{over}{shown_value(self.spec, low)} to {shown_value(self.spec, high)}"

    def line(self, bars: list[int], branch: int = 0, is_named: bool = True) -> Line:
        """A named line of several bars says the first, and how many more."""
        more = f" + {len(bars) - 1:,} more" if len(bars) > 1 else ""
        words = self.words(bars[0]) + more if is_named else counted(len(bars), "other")
        weights, mean = self.weights[bars], math.nan
        if self.means is not None and weights.sum() > 0:
            mean = float(np.nan_to_num(self.means[bars]) @ (weights / weights.sum()))
        return Line(words, branch, self.rows[bars].sum(axis=0), mean)

    def lines(self, split: Split | None, most: int, only_named: bool = False) -> list[Line]:
        """The commonest categories, branch by branch, with the rest of each branch pooled.

        With `only_named`, a category that the split does not name is always among the rest.
        """
        totals = self.rows.sum(axis=1)
        branches, may_name = (
            np.full(len(totals), split.unseen if split else 0),
            np.full(len(totals), not only_named),
        )
        for branch, group in enumerate(split.groups if split else ()):
            branches[list(group)], may_name[list(group)] = branch, True
        branches[-1], may_name[-1] = split.blank if split else 0, True
        bars = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        # Past the room for a line a branch, the branches of the rarer categories share one.
        present = list(dict.fromkeys(branches[bars].tolist()))
        if len(present) > most:
            branches[np.isin(branches, present[most - 1 :])] = branches.max() + 1
        rest = {
            branch: bars[branches[bars] == branch].tolist() for branch in np.unique(branches[bars]).tolist()
        }
        named: dict[int, list[int]] = {branch: [] for branch in rest}
        room = most - len(rest)
        for bar in bars[may_name[bars]][: 2 * most].tolist():
            branch = int(branches[bar])
            if room and len(rest[branch]) > 1:
                rest[branch].remove(bar)
                named[branch].append(bar)
                room -= 1
        groups = [
            (sorted(group, key=lambda bar: not may_name[bar]), branch)
            for branch in rest
            for group in (*([bar] for bar in named[branch]), rest[branch])
        ]
        # Two pools that were both called "2 others" could not be told apart.
        names_pools = sum(len(group) > 1 or not may_name[group[0]] for group, _ in groups) > 1
        return [
            self.line(group, branch, bool(may_name[group[0]]) and (len(group) == 1 or names_pools))
            for group, branch in groups
        ]

    def step(self, least: float) -> float:
        """A round distance along the axis, of at least `least`."""
        return _step(least, self.unit, self.spec.kind)

    def snapped(self, value: float, precision: float) -> float:
        """A short cut within `precision` of the value, that leaves rows on both sides."""
        if self.spec.kind is Kind.TIME and precision >= 1:
            step = self.step(precision / 2)
            return max(self.low, min(round(value / step) * step, self.high - (self.unit or 1)))
        if self.unit:
            step = self.unit * max(1.0, 10.0 ** math.floor(math.log10(precision / self.unit)))
            return max(self.low, min(round(value / step) * step, self.high - self.unit))
        digits = -math.floor(math.log10(precision))
        below_high = round(self.high - 10.0**-digits, digits)
        return max(self.low, min(round(float(value), digits), below_high))


def distribution(
    table: Table,
    target: Column,
    weights: Floats | None,
    rows: Ints,
    column: int,
    cuts: Sequence[float] = (),
    event: int | None = None,
    bins: int = _BINS,
    target_edges: Floats | None = None,
) -> Distribution:
    """Bars count rows, and means follow the weights. Long tails join the end bars, but never hide a cut."""
    spec = table.columns[column].spec
    values = table.columns[column].values[rows]
    blank = np.isnan(values)
    present = values[~blank] if blank.any() else values
    low, high = (float(present.min()), float(present.max())) if len(present) else (0.0, 0.0)
    if spec.kind.has_labels:
        unit, bars = 1.0, len(spec.labels)
        edges = np.arange(-1.0, bars) if spec.kind is Kind.ORDERED else np.empty(0)
        bar = np.where(blank, bars, values).astype(np.intp)
    else:
        unit = _unit(present, spec.kind)
        edges = _edges(present, low, high, unit, spec.kind, cuts, bins)
        bars = len(edges) - 1
        bar = np.where(blank, bars, np.searchsorted(edges[1:-1], values))
    means = None
    if classes := len(target.spec.labels):
        levels, cells = classes, bar * classes + target.codes[rows]
    elif target_edges is not None:
        levels = len(target_edges) - 1
        cells = bar * levels + np.searchsorted(target_edges[1:-1], target.values[rows])
    else:
        levels, cells = 1, bar
    counts = np.bincount(cells, minlength=(bars + 1) * levels).reshape(bars + 1, levels)
    weights = weights_of(weights, rows)
    totals = np.asarray(np.bincount(bar, weights, bars + 1), np.float64)
    if not classes or event is not None:
        outcomes = target.codes[rows] == event if classes else target.values[rows]
        sums = np.bincount(bar, weights * outcomes, bars + 1)
        means = sums / np.where(totals > 0, totals, np.nan)
    return Distribution(
        column, spec, edges, low, high, unit, target.spec.shown_labels, counts, totals, means, event
    )


def mean_ticks(means: Floats, from_zero: bool) -> list[float]:
    """Round values for an axis that holds these rates or means."""
    means = means[np.isfinite(means)]
    low, high = 0.0 if from_zero else float(means.min()), float(means.max())
    step = round_step((high / 3 - low / 3) or abs(high) / 10 or 0.5)
    first = math.floor(low / step + 1e-9)
    return [count * step for count in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def round_step(least: float, unit: float = 0.0) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`, counted in units if given."""
    if unit:
        return unit * round_step(max(least / unit, 1.0))
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least)


def _step(least: float, unit: float, kind: Kind) -> float:
    if kind is not Kind.TIME or max(least, unit) < 1:
        return round_step(least, unit)
    return float(next((step for step in _CLOCK_STEPS if step >= max(least, unit)), round_step(least, DAY)))


def _unit(present: Floats, kind: Kind) -> float:
    for unit in {Kind.DATE: (DAY, 1), Kind.TIME: (60, 1)}.get(kind, (1,)):
        units = present / unit
        if (units == np.rint(units)).all() and np.abs(units).max(initial=0) < 2**52:
            return float(unit)
    return 0.0


def _edges(
    present: Floats, low: float, high: float, unit: float, kind: Kind, cuts: Sequence[float], bins: int
) -> Floats:
    # Halves, because the whole range of doubles would overflow.
    if len(present) > 1 / _TAIL:
        sample = present[:: 1 + len(present) // _AXIS_SAMPLE]
        inner = [*np.quantile(sample, [_TAIL, 1 - _TAIL], method="nearest").tolist(), *cuts]
        half = max(inner) / 2 - min(inner) / 2
        if 0 < half < (high / 2 - low / 2) * 0.6:
            low, high = max(low, min(inner) - half / 8), min(high, max(inner) + half / 8)
    low, high = min([low, *cuts]), max([high, *cuts])
    least = max((high / 2 - low / 2) / (bins / 2), 4 * math.ulp(max(abs(low), abs(high))), 1e-300)
    step = _step(least if high > low or unit else max(least, abs(high) / 10), unit, kind)
    first, last = math.ceil(low / step) - 1, math.ceil(high / step)
    largest = np.finfo(np.float64).max
    # Through text, so that an edge is 0.3 and not 0.30000000000000004, and agrees with a cut there.
    edges = [float(f"{count * step:.15g}") for count in range(first, last + 1)]
    if len(set(edges)) < len(edges) or unit:
        edges = [count * step for count in range(first, last + 1)]
    return np.clip(edges, -largest, largest)
