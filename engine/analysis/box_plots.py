"""A numeric target's quartiles and whiskers in some nodes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.learning.model import Model

_QUARTILES = np.array([0.25, 0.5, 0.75])
_WHISKER = 1.5


class BoxPlot(NamedTuple):
    """Tukey's: a whisker ends at the furthest value within 1.5 times the box's length of the box."""

    low: float
    first_quartile: float
    median: float
    third_quartile: float
    high: float


def box_plots(model: Model, nodes: Iterable[int]) -> list[BoxPlot | None]:
    """None for an empty node, and for all in a project without rows: only means and variances are saved."""
    if not model.has_rows:
        return [None for _ in nodes]
    values, weights = model.data.target.values, model.data.row_weights
    rows = (model.rows_in(node) for node in nodes)
    return [box_plot(values[own], None if weights is None else weights[own]) for own in rows]


def box_plot(values: Floats, weights: Floats | None = None) -> BoxPlot | None:
    """A weight of 2 counts as two rows. A quartile that falls between two values is their mean."""
    if weights is None:
        values, reached = np.sort(values), np.arange(1.0, len(values) + 1)
    else:
        order = np.flatnonzero(weights > 0)
        order = order[np.argsort(values[order])]
        values, reached = values[order], np.cumsum(weights[order])
    if not len(values):
        return None
    # The slack keeps a tie that the rounding of summed weights would break.
    before, after = (
        reached.searchsorted(_QUARTILES * reached[-1] * (1 + slack)) for slack in (-1e-12, 1e-12)
    )
    first, median, third = (values[before] / 2 + values[after] / 2).tolist()
    reach = _WHISKER * (third - first)
    low, high = (
        values[values.searchsorted(first - reach)],
        values[values.searchsorted(third + reach, "right") - 1],
    )
    return BoxPlot(min(float(low), first), first, median, third, max(float(high), third))
