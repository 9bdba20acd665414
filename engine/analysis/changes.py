"""The smallest changes to one row that would give it another prediction or action.

smaller: Changing fewer of the file's columns or, with as many, moving them a shorter distance in all.
distance: A number's move in standard deviations, an ordered value's as a share of its scale, and else 1.
bundle: Columns that formulas tie together. Most columns are a bundle by themselves.
option: The row with one column of a bundle changed, or with none.

Between two of the tree's cuts, the nearest value is next to one of them, so a column has few options. Every
step down the tree only rules options out. So a search that always goes on from the node with the smallest
change meets the leaves in order of size.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.one_row import keys_of, path_of, source_columns, varied
from engine.arrays import Floats, Ints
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
    """Of one bundle, by rising distance. The first changes nothing."""

    rows: Table
    column: Ints
    value: Floats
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
                chosen = ((options[bundle], places[0]) for bundle, places in left.items() if places[0])
                found.append(
                    Change({int(own.column[at]): float(own.value[at]) for own, at in chosen}, node, distance)
                )
                reached.append((changed, int(outcomes[node])))
        elif len(settled) < len(wanted):
            bundle = bundles[split.column]
            if bundle not in options:
                options[bundle] = _options(model, row, bundle, held)
            places = left.get(bundle, np.arange(len(options[bundle].value), dtype=np.int32))
            if node in gaps:
                places = places[~np.isnan(options[bundle].rows.columns[split.column].values[places])]
            taken = branch_of(split, options[bundle].rows, places)
            for branch in np.unique(taken).tolist():
                if has_wanted[child := tree.children(node)[branch]]:
                    below = {**left, bundle: places[taken == branch]}
                    moves = [float(options[each].distance[own[0]]) for each, own in below.items() if own[0]]
                    heapq.heappush(waiting, (len(moves), sum(moves), child, below))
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


def _options(model: Model, row: Table, bundle: tuple[int, ...], held: Collection[int]) -> _Options:
    tree = model.tree
    derived = [at for at in tree.used_columns if tree.columns[at].formula]
    feeding = set(source_columns(tree, derived))
    parts = [(np.full(1, -1), np.full(1, np.nan), np.zeros(1))]
    for at in set(bundle).difference(held):
        values, distances = _other_values(model, row.columns[at], at, at in feeding)
        parts.append((np.full(len(values), at), values, distances))
    column, value, distance = map(np.concatenate, zip(*parts, strict=True))
    rows = varied(
        tree, row, {at: np.where(column == at, value, row.columns[at].values) for at in bundle}, held
    )
    # An option must keep what is held, and must not leave a formula without a value.
    is_fit = np.ones(len(value), bool)
    for at, (old, new) in enumerate(zip(row.columns, rows.columns, strict=True)):
        if old.spec.formula and not np.isnan(old.values[0]):
            is_fit &= new.values == old.values[0] if at in held else ~np.isnan(new.values)
    is_fit[0] = True
    kept = np.flatnonzero(is_fit)[np.argsort(distance[is_fit], kind="stable")]
    asked = {*bundle, *derived}
    columns = (
        Column(each.spec, each.values[kept] if at in asked else each.values[: len(kept)])
        for at, each in enumerate(rows.columns)
    )
    return _Options(Table(tuple(columns)), column[kept], value[kept], distance[kept])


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
