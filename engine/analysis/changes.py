"""The smallest changes to one row that would give it another prediction or action.

smaller: Changing fewer of the file's columns or, with as many, moving them a shorter distance in all.
distance: A number's move in standard deviations, an ordered value's as a share of its scale, and else 1.
bundle: Columns that formulas tie together. Most columns are a bundle by themselves.
option: The row with some of a bundle's columns changed, or with none.

Between two of the tree's cuts, the nearest value is next to one of them, so a column has few options. Every
step down the tree only rules options out. So a search that always goes on from the node with the smallest
change meets the leaves in order of size.

A formula has no inverse, so its sources are tried: each at all its values, then each again from a spread of
those, and then from whatever was new or smaller. Two columns with few values are thus tried in every pair.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.one_row import keys_of, path_of, source_columns, varied
from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column, Kind, Table
from engine.data.text import DAY
from engine.learning.maker import gaps_of
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.tree.routing import branch_of
from engine.tree.tree import Tree

MOST_CHANGES = 5
# How far a formula's source is tried either way, step by step. In hours it is over a year.
_STEPS_TRIED = 9000
_MOST_VALUES_TRIED = 50_000
# In one round of trying a bundle's columns together.
_MOST_CHOICES = 500_000
_HOUR = 3600
_MOST_DECIMALS = 9


@dataclass(frozen=True)
class Change:
    """New values for some of the file's columns, by position, and the leaf that the row then reaches."""

    values: Mapping[int, float]
    leaf: int
    distance: float


class _Scale(NamedTuple):
    """What a column's training rows say of the changes that can be made to it."""

    # All of its values are multiples of this. It is 0 if that is not known.
    step: float = 0.0
    spread: float = 0.0
    middle: float = 0.0
    # Its different values, or some from all over their range; for a category, the rows of each label.
    values: Floats = np.empty(0)


class _Options(NamedTuple):
    """Of one bundle, by rising size. The first changes nothing."""

    rows: Table
    # For each option, which of the bundle's columns.
    changes: Bools
    distance: Floats


_scales: WeakKeyDictionary[Column, tuple[Ints, _Scale]] = WeakKeyDictionary()


def smallest_changes(
    model: Model,
    row: Table,
    held: Collection[int] = (),
    most: int = MOST_CHANGES,
    progress: Progress = SILENT,
) -> list[Change]:
    """Smallest first. One that changes all that an earlier one does, to the same end, is left out.

    No value is made blank, and the `held` columns keep their values. Those may be derived ones.
    """
    tree = model.tree
    outcomes = _outcomes(tree)
    is_wanted = tree.is_current & tree.is_leaf & (outcomes != outcomes[path_of(tree, row)[-1]])
    has_wanted, wanted = tree.shape.subtree_sums(is_wanted) > 0, set(outcomes[is_wanted].tolist())
    bundles, gaps = _bundles(tree), gaps_of(model.maker, tree)
    options: dict[tuple[int, ...], _Options] = {}
    found: list[Change] = []
    # The bundles that each of them changes, and its outcome.
    reached: list[tuple[set[tuple[int, ...]], int]] = []
    # For a node: the size of its change, and each bundle's options that lead there.
    waiting: list[tuple[int, float, int, dict[tuple[int, ...], Ints]]] = [(0, 0.0, 0, {})] if wanted else []
    while waiting and len(found) < most:
        progress.check()
        _, distance, node, left = heapq.heappop(waiting)
        changed = {bundle for bundle, places in left.items() if places[0]}
        settled = {outcome for earlier, outcome in reached if earlier <= changed}
        if (split := tree.split(node)) is None:
            if outcomes[node] not in settled:
                values = {
                    at: float(options[bundle].rows.columns[at].values[places[0]])
                    for bundle, places in left.items()
                    for at in compress(bundle, options[bundle].changes[places[0]])
                }
                found.append(Change(values, node, distance))
                reached.append((changed, int(outcomes[node])))
        elif len(settled) < len(wanted):
            bundle = bundles[split.column]
            if bundle not in options:
                options[bundle] = _Bundle(model, row, bundle, held).options(progress)
            places = left.get(bundle, np.arange(len(options[bundle].distance), dtype=np.int32))
            for gap in gaps.get(node, ()):
                places = places[~gap.holds(tree, options[bundle].rows.columns[gap.column].values[places])]
            taken = branch_of(split, options[bundle].rows, places)
            for branch in np.unique(taken).tolist():
                if has_wanted[child := tree.children(node)[branch]]:
                    below = {**left, bundle: places[taken == branch]}
                    moves = [(options[each], places[0]) for each, places in below.items() if places[0]]
                    count = sum(int(own.changes[at].sum()) for own, at in moves)
                    length = sum(float(own.distance[at]) for own, at in moves)
                    heapq.heappush(waiting, (count, length, child, below))
    return found


def _outcomes(tree: Tree) -> Ints:
    """For each node, a number that stands for its prediction and its action together."""
    predictions = np.unique(tree.prediction, return_inverse=True)[1]
    return np.asarray(predictions * (len(tree.actions) + 1) + tree.action_index)


def _bundles(tree: Tree) -> dict[int, tuple[int, ...]]:
    """For each column that is asked about, the file's columns in its bundle."""
    sources = {at: source_columns(tree, [at]) for at in tree.used_columns}
    joined: dict[int, tuple[int, ...]] = {}
    for own in sources.values():
        bundle = tuple(sorted({member for at in own for member in joined.get(at, (at,))}))
        joined |= dict.fromkeys(bundle, bundle)
    return {at: joined[own[0]] for at, own in sources.items()}


class _Bundle:
    """Finds a bundle's options. A choice is a place among each column's values; 0 is the row's own."""

    def __init__(self, model: Model, row: Table, columns: tuple[int, ...], held: Collection[int]) -> None:
        tree = self._tree = model.tree
        self._row, self._columns, self._held = row, columns, held
        self._asked = [at for at in tree.used_columns if source_columns(tree, [at])[0] in columns]
        feeds_formula = any(tree.columns[at].formula for at in self._asked)
        self._values: list[Floats] = []
        self._distances: list[Floats] = []
        for at in columns:
            own = row.columns[at]
            values, distances = ((), ()) if at in held else _other_values(model, own, at, feeds_formula)
            self._values.append(np.append(own.values, values))
            self._distances.append(np.append(0.0, distances))

    def options(self, progress: Progress) -> _Options:
        unchanged = np.zeros((1, len(self._columns)), np.int32)
        singles = self._neighbours(unchanged)
        best = self._smallest(singles)
        if sum(len(values) > 1 for values in self._values) > 1:
            most = max(_MOST_CHOICES // len(singles), 2)
            starts = np.concatenate([best[:most], singles[:: math.ceil(len(singles) / most)]])
            for _ in range(len(self._columns) + 1):
                progress.check()
                known = set(map(tuple, best.tolist()))
                best = self._smallest(np.concatenate([best, self._neighbours(starts)]))
                starts = best[[tuple(each) not in known for each in best.tolist()]][:most]
        return _Options(self._rows(best), best > 0, self._distance(best))

    def _neighbours(self, starts: Ints) -> Ints:
        """Each of them with each value of each column in turn."""
        parts = []
        for place, values in enumerate(self._values):
            parts.append(np.repeat(starts, len(values), axis=0))
            parts[-1][:, place] = np.tile(np.arange(len(values)), len(starts))
        return np.concatenate(parts)

    def _distance(self, choices: Ints) -> Floats:
        return np.asarray(sum(own[places] for own, places in zip(self._distances, choices.T, strict=True)))

    def _rows(self, choices: Ints) -> Table:
        values = {at: self._values[place][choices[:, place]] for place, at in enumerate(self._columns)}
        return varied(self._tree, self._row, values, self._held)

    def _smallest(self, choices: Ints) -> Ints:
        """By rising size, the first of each set that no split of the tree tells apart."""
        rows = self._rows(choices)
        # An option must keep what is held, and must not leave a formula without a value.
        is_fit = np.ones(len(choices), bool)
        for at, (old, new) in enumerate(zip(self._row.columns, rows.columns, strict=True)):
            if old.spec.formula and not np.isnan(old.values[0]):
                is_fit &= new.values == old.values[0] if at in self._held else ~np.isnan(new.values)
        is_fit[0] = True
        order = np.lexsort((self._distance(choices), np.count_nonzero(choices, axis=1)))
        order = order[is_fit[order]]
        sets = np.zeros(len(order), np.int64)
        for at in self._asked:
            values = rows.columns[at].values[order]
            own = values if rows.columns[at].kind.has_labels else keys_of(self._tree, at).searchsorted(values)
            own = np.where(np.isnan(values), 0, own + 1).astype(np.int64)
            if sets.max() > 2**31:
                sets = np.unique(sets, return_inverse=True)[1]
            sets = sets * (own.max() + 1) + own
        return np.asarray(choices[order[np.sort(np.unique(sets, return_index=True)[1])]])


def _other_values(model: Model, own: Column, position: int, feeds_formula: bool) -> tuple[Floats, Floats]:
    """The values that the row could have instead, and their distances. Of equals, the most usual is first."""
    tree, spec, value = model.tree, model.tree.columns[position], float(own.values[0])
    keys, scale = keys_of(tree, position), _scale(model, position)
    if spec.kind.has_labels:
        values = np.arange(len(spec.labels), dtype=np.float64)
        if spec.kind is Kind.CATEGORY:
            rows = scale.values if len(scale.values) else np.zeros(len(values))
            values = values[np.lexsort((-rows, ~np.isin(values, keys)))]
        is_placed = spec.kind is Kind.ORDERED and value < len(values)
        distances = np.abs(values - value) / max(len(values) - 1, 1) if is_placed else np.ones(len(values))
        return values[values != value], distances[values != value]
    known = keys if value != value else np.append(keys, value)
    # Unrounded measurements move by a tenth of the cuts' last digit.
    step = scale.step or _step(known, spec.kind) or (_step(keys, spec.kind) or 10.0**-_MOST_DECIMALS) / 10
    if spec.is_flag:
        values = np.array([0.0, 1.0])
    else:
        # A blank may need any value at all.
        filling = [scale.middle] if value != value else []
        values = np.array([*_beside(keys, step, spec.blank_numbers), *filling])
        if feeds_formula:
            values = np.concatenate([values, _around(value, step, spec.kind, scale), scale.values])
    values = np.setdiff1d(values, [value, *spec.blank_numbers])
    values = values[np.argsort(np.abs(values - scale.middle), kind="stable")]
    spread = scale.spread or float(np.ptp(known) if len(known) else 0) or 1.0
    return values, np.abs(values - value) / spread if value == value else np.ones(len(values))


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


def _around(value: float, step: float, kind: Kind, scale: _Scale) -> Floats:
    """Step by step from the row's value. A number stays within the training range, or keeps its sign."""
    if value != value:
        return np.empty(0)
    if kind is not Kind.NUMBER:
        stride = max(step, _HOUR if kind is Kind.DATE else 60)
        values = value + stride * np.arange(-_STEPS_TRIED, _STEPS_TRIED + 1)
        return np.asarray(
            values if kind is Kind.DATE else values[(values >= 0) & (values < max(DAY, 2 * value))]
        )
    values = np.round(
        (round(value / step) + np.arange(-_STEPS_TRIED, _STEPS_TRIED + 1.0)) * step, _MOST_DECIMALS
    )
    if len(scale.values):
        low, high = min(value, scale.values[0]), max(value, scale.values[-1])
        return np.asarray(values[(values >= low) & (values <= high)])
    return np.asarray(values[(values < 0) == (value < 0)])


def _step(values: Floats, kind: Kind) -> float:
    """The largest round step of which all are multiples, or 0."""
    for step in {Kind.DATE: (DAY, _HOUR, 60), Kind.TIME: (60,)}.get(kind, ()):
        if not (values % step).any():
            return float(step)
    for decimals in range(_MOST_DECIMALS + 1):
        if (np.round(values, decimals) == values).all():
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
    different = np.unique(values)
    tried = different[
        np.linspace(0, len(different) - 1, min(len(different), _MOST_VALUES_TRIED)).astype(np.intp)
    ]
    middle = float(np.quantile(values, 0.5, method="lower"))
    return _Scale(_step(different, column.kind), float(values.std()), middle, tried)
