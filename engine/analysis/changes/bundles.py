"""The smallest change to some columns that meets the conditions on them, by branch and bound.

bundle: The file's columns that formulas tie together. Most columns are a bundle by themselves.
cell: Values of a column that no split tells apart. The last is the blank.
box: A run of values for each column that changes. Its nearest row is the one with the least distance.

Changes to one column are searched first, then those to two, and so on. If a box's nearest row meets the
conditions, nothing else in the box is better. If not, the box is divided, unless interval arithmetic shows
that none of its rows meets them, or a nearer row is known that does. Without formulas, a box is one row.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.analysis.changes.moves import moves_of
from engine.analysis.one_row import as_scored, keys_of, source_columns, varied
from engine.arrays import Bools, Floats, Ints
from engine.data.formulas.columns import on_scale_of, with_sources, with_truths
from engine.data.formulas.spans import SpanEvaluator, Spans, UnboundedError
from engine.data.formulas.terms import parsed
from engine.data.table import Column, Table
from engine.learning.maker import Gap
from engine.learning.model import Model
from engine.progress import Progress
from engine.tree.routing import branch_of
from engine.tree.split import Split

# In one search. Each search that is given up lowers it for the rest, which keeps the whole short.
MOST_BOXES = 200_000
# A round divides so many of the nearest boxes, into about so many parts in all.
_DIVIDED, _PARTS = 1024, 512


class Found(NamedTuple):
    """New values for some of a bundle's columns, and the cells that they lead to."""

    values: Mapping[int, float]
    distance: float
    cells: Mapping[int, int]


class Option(NamedTuple):
    """What is known so far of the smallest change to a bundle that meets some conditions."""

    # For each column that is asked about, the cells that meet them.
    allowed: Mapping[int, Bools]
    # The change is no smaller than this.
    columns: int
    distance: float
    # The smallest, unless the search was given up.
    best: Found | None = None
    is_given_up: bool = False


class _Boxes(NamedTuple):
    """One in each row of these arrays. Those after the ends are of its nearest row."""

    # For each of the bundle's columns; NaN where it does not change.
    low: Floats
    high: Floats
    nearest: Floats
    distance: Floats
    oddness: Floats
    # For each column that is asked about.
    cells: Ints

    def at(self, places: Ints | Bools) -> _Boxes:
        return _Boxes._make(each[places] for each in self)

    def joined(self, other: _Boxes) -> _Boxes:
        return _Boxes._make(np.concatenate(pair) for pair in zip(self, other, strict=True))

    def order(self) -> Ints:
        return np.lexsort((self.oddness, self.distance))

    def beat(self, best: _Boxes) -> Bools:
        """`best` has one, or none."""
        distance, oddness = best.distance.min(initial=math.inf), best.oddness.min(initial=math.inf)
        is_tie = self.distance == distance
        return np.asarray(np.where(is_tie, self.oddness < oddness, self.distance < distance))


class Bundle:
    """Of one row. `asked` has the columns made from it that the tree asks about, or that are held."""

    def __init__(self, model: Model, row: Table, asked: Sequence[int], held: Collection[int]) -> None:
        tree = self._tree = model.tree
        self._row, self._asked, self._held, self._given_up = row, asked, held, 0
        names = [tree.columns[at].name for at in asked]
        is_tied = any(tree.columns[at].formula for at in asked)
        self._needed = (
            [row.position(spec.name) for spec in with_sources(row.specs, names)] if is_tied else asked
        )
        self._derived = [at for at in self._needed if tree.columns[at].formula]
        own = {at: float(row.columns[at].values[0]) for at in self._needed}
        moves = {at: moves_of(model, at, own[at], is_tied) for at in own if at not in (*self._derived, *held)}
        self._moves = {at: each for at, each in moves.items() if len(each.low)}
        self.free = tuple(self._moves)
        self._sources = np.array([np.isin(self.free, source_columns(tree, [at])) for at in asked])
        self._keys, allowed = dict[int, Floats](), {}
        for at in asked:
            spec, is_kept = row.columns[at].spec, at in held and at in self._derived
            keys = (
                np.arange(len(spec.labels), dtype=np.float64) if spec.kind.has_labels else keys_of(tree, at)
            )
            if is_kept and not spec.kind.has_labels and own[at] == own[at]:
                keys = np.union1d(keys, [math.nextafter(own[at], -math.inf), own[at]])
            self._keys[at] = keys
            # A change must keep what is held, and must not leave a formula without a value.
            allowed[at] = np.append(np.full(len(keys) + 1, not is_kept), False)
            allowed[at][self._cells(at, row.columns[at].values)] = True
        cells = {at: int(self._cells(at, row.columns[at].values)[0]) for at in asked}
        self.unchanged = Option(allowed, 0, 0.0, Found({}, 0.0, cells))
        self._firsts: dict[int, _Boxes] = {}

    def branches(self, option: Option, split: Split, gaps: Sequence[Gap]) -> Iterator[tuple[int, Option]]:
        """Those that may be taken, each with what is known of the option under its further condition."""
        at = split.column
        values, allowed = np.append(self._keys[at], [sys.float_info.max, math.nan]), option.allowed[at]
        for gap in gaps:
            allowed = allowed & ~gap.holds(self._tree, values)
        # The split reads no other column.
        table = Table((Column(self._row.columns[at].spec, values),) * (at + 1))
        taken = branch_of(split, table, np.arange(len(values)))
        for branch in np.unique(taken[allowed]).tolist():
            own = {**option.allowed, at: allowed & (taken == branch)}
            if option.best and not option.is_given_up and own[at][option.best.cells[at]]:
                yield branch, option._replace(allowed=own)
            elif self.free:
                yield branch, Option(own, max(option.columns, 1), option.distance)

    def searched(self, option: Option, progress: Progress) -> Option | None:
        """Among the changes to as many columns as it has. None means that there is no change at all."""
        allowed, count, most = option.allowed, option.columns, MOST_BOXES // (1 + self._given_up)
        # The polynomial's coefficients count the boxes that the search starts from.
        if count > 1 and np.poly([-len(moves.low) for moves in self._moves.values()])[count] > most:
            self._given_up += 1
            return option._replace(is_given_up=True)
        best, bound = self._search(self._first_boxes(count), allowed, most, progress)
        distance = float(best.distance.min(initial=math.inf))
        self._given_up += bound < distance
        if min(bound, distance) == math.inf:
            return Option(allowed, count + 1, 0.0) if count < len(self.free) else None
        found = None
        if len(best.distance):
            pairs = zip(self.free, best.nearest[0].tolist(), strict=True)
            cells = dict(zip(self._asked, best.cells[0].tolist(), strict=True))
            found = Found({at: new for at, new in pairs if new == new}, distance, cells)
        return Option(allowed, count, min(bound, distance), found, bound < distance)

    def _search(
        self, fresh: _Boxes, allowed: Mapping[int, Bools], most: int, progress: Progress
    ) -> tuple[_Boxes, float]:
        """The best of the boxes' rows that is allowed, if any, and the least distance left unsearched."""
        best = waiting = fresh.at(np.empty(0, np.intp))
        while True:
            progress.check()
            most -= len(fresh.distance)
            fails = self._failures(fresh, allowed).sum(axis=1) > 0
            best = best.joined(fresh.at(~fails))
            best = best.at(best.order()[:1])
            if not self._derived:
                return best, math.inf
            fresh = fresh.at(fails & fresh.beat(best))
            fresh = fresh.at(self._widths(fresh, allowed).max(axis=1) > 0)
            waiting = waiting.at(waiting.beat(best)).joined(self._possible(fresh, allowed))
            if not len(waiting.distance) or most < 0:
                return best, float(waiting.distance.min(initial=math.inf))
            nearest, rest = np.split(waiting.order(), [_DIVIDED])
            fresh, waiting = self._divided(waiting.at(nearest), allowed), waiting.at(rest)

    def _first_boxes(self, count: int) -> _Boxes:
        """For every choice of so many columns, every choice of one run from each."""
        if count not in self._firsts:
            moves, parts = list(self._moves.values()), []
            for chosen in combinations(range(len(moves)), count):
                runs = np.indices([len(moves[place].low) for place in chosen]).reshape(count, -1)
                parts.append(np.full((2, runs.shape[1], len(moves)), np.nan))
                for place, own in zip(chosen, runs, strict=True):
                    parts[-1][:, :, place] = moves[place].low[own], moves[place].high[own]
            self._firsts[count] = self._boxes(*np.concatenate(parts, axis=1))
        return self._firsts[count]

    def _boxes(self, low: Floats, high: Floats) -> _Boxes:
        nearest, distance, oddness = np.empty_like(low), np.zeros(len(low)), np.zeros(len(low))
        for place, moves in enumerate(self._moves.values()):
            values = nearest[:, place] = moves.nearest(low[:, place], high[:, place])
            changes = values == values
            distance[changes] += moves.distance(values[changes])
            oddness[changes] += moves.oddness(values[changes])
        rows = varied(self._tree, self._row, self._filled(nearest), self._held)
        cells = np.column_stack([self._cells(at, rows.columns[at].values) for at in self._asked])
        return _Boxes(low, high, nearest, distance, oddness, cells)

    def _filled(self, values: Floats) -> dict[int, Floats]:
        """By column, with the row's own values where they do not change."""
        pairs = zip(self._moves.items(), values.T, strict=True)
        return {at: np.where(np.isnan(new), moves.own, new) for (at, moves), new in pairs}

    def _cells(self, at: int, values: Floats) -> Ints:
        return np.where(np.isnan(values), len(self._keys[at]) + 1, self._keys[at].searchsorted(values))

    def _failures(self, boxes: _Boxes, allowed: Mapping[int, Bools]) -> Bools:
        return ~np.column_stack(
            [allowed[at][cells] for at, cells in zip(self._asked, boxes.cells.T, strict=True)]
        )

    def _widths(self, boxes: _Boxes, allowed: Mapping[int, Bools]) -> Floats:
        """As distances. Dividing a column is of no use, and it has none, unless a condition on it fails."""
        widths = np.nan_to_num((boxes.high - boxes.low) / [moves.spread for moves in self._moves.values()])
        return np.where(self._failures(boxes, allowed) @ self._sources, widths, 0)

    def _divided(self, boxes: _Boxes, allowed: Mapping[int, Bools]) -> _Boxes:
        """Each along its widest column."""
        widest, parts = self._widths(boxes, allowed).argmax(axis=1), []
        most = max(_PARTS // len(widest), 3)
        for place, moves in enumerate(self._moves.values()):
            ends = np.array([boxes.low[widest == place], boxes.high[widest == place]])
            run, low, high = moves.divided(ends[0, :, place], ends[1, :, place], most)
            parts.append(ends[:, run])
            parts[-1][:, :, place] = low, high
        return self._boxes(*np.concatenate(parts, axis=1))

    def _possible(self, boxes: _Boxes, allowed: Mapping[int, Bools]) -> _Boxes:
        """Without those in which some column can have no value that is allowed."""
        if not (count := len(boxes.distance)):
            return boxes
        lows, highs, row = self._filled(boxes.low), self._filled(boxes.high), self._row
        names, known = [column.name for column in row.columns], dict[str, Spans]()
        is_possible = np.ones(count, bool)
        for at in self._needed:
            spec = row.columns[at].spec
            with suppress(UnboundedError):
                if spec.formula:
                    term = parsed(spec.formula)
                    spans = SpanEvaluator(names[:at], known, count).spans(term)
                    made = with_truths(term, Column(spans.spec, spans.low))
                    if spec.kind.has_labels or made.kind.has_labels:
                        if spans.is_wide:
                            raise UnboundedError
                        made = as_scored(spec, on_scale_of(spec, made))
                        spans = Spans(made.spec, spans.box, made.values, made.values)
                else:
                    own = np.repeat(row.columns[at].values, count)
                    spans = Spans(spec, np.arange(count), lows.get(at, own), highs.get(at, own))
                known[spec.name] = spans
                if at in allowed:
                    before = np.append(0, np.cumsum(allowed[at]))
                    first, last = self._cells(at, spans.low), self._cells(at, spans.high)
                    is_possible &= spans.any(before[last + 1] > before[first])
        return boxes.at(is_possible)
