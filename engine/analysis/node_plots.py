"""What is plotted of one node's training rows: its split's column, or a numeric target."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.box_plots import BoxPlot, box_plots
from engine.arrays import Ints
from engine.learning.model import Model
from engine.learning.problem import Problem
from engine.tree.distribution import Distribution, distribution
from engine.tree.split import Split

_COLUMN_BINS, _TARGET_BINS = 30, 28
_axes: WeakKeyDictionary[Problem, Distribution] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class TargetSpread:
    """A numeric target in one node, in the bars of all training rows, so that nodes can be compared."""

    overall: Distribution
    rows: Ints
    box: BoxPlot | None

    def suits(self, split: Split | None) -> bool:
        return split is None


@dataclass(frozen=True, eq=False)
class ColumnSpread:
    """A split's column in its node. Each bar's rows are counted by a numeric target's bars."""

    column: Distribution
    target: Distribution | None

    def suits(self, split: Split | None) -> bool:
        """Any cuts on its axis will do, so that the axis stays while one is dragged."""
        if split is None or split.column != self.column.column:
            return False
        return all(self.column.edges[0] <= cut <= self.column.edges[-1] for cut in split.cuts)


NodePlot = TargetSpread | ColumnSpread


def has_plot(model: Model, node: int) -> bool:
    """A leaf's classes need none: their counts are at hand."""
    return not (model.classes and model.tree.is_leaf[node])


def node_plot(model: Model, node: int) -> NodePlot:
    data, split = model.data, model.tree.split(node)
    if split is None:
        return target_spread(model, node)
    target = None if model.classes else _overall(model)
    levels = None if target is None else target.edges
    rows = model.rows_in(node)
    shown = distribution(
        data.table,
        data.target,
        data.row_weights,
        rows,
        split.column,
        split.cuts,
        model.event,
        _COLUMN_BINS,
        levels,
    )
    return ColumnSpread(shown, target)


def target_spread(model: Model, node: int) -> TargetSpread:
    overall = _overall(model)
    bars = np.searchsorted(overall.edges[1:-1], model.data.target.values[model.rows_in(node)])
    return TargetSpread(
        overall, np.bincount(bars, minlength=len(overall.edges) - 1), box_plots(model, [node])[0]
    )


def _overall(model: Model) -> Distribution:
    data = model.data
    if data not in _axes:
        _axes[data] = distribution(
            data.table, data.target, None, model.rows_in(0), model.target, bins=_TARGET_BINS
        )
    return _axes[data]
