"""Everything that the own-split editor needs to know of one column in one node."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.table import Kind
from engine.editing.splitting import best_split
from engine.editing.trial import SplitTrial
from engine.errors import InputError
from engine.learning.growth.candidates import barred_by_smallest_leaf, candidates
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.tree.distribution import Distribution, distribution
from engine.tree.split import Split


@dataclass(frozen=True, eq=False)
class Study:
    """A column in a node: its distribution, the gain at every cut, and the split to start from."""

    trial: SplitTrial
    distribution: Distribution
    # The node's own split if it is on this column, or else the best one. None if no split helps.
    start: Split | None
    # One for each gap between the sweep's distinct values. Empty for categories.
    gains: Floats
    best_gain: float | None

    def best_cut(self) -> float:
        return self.trial.sweep.cut_in(int(self.gains.argmax()))

    def next_cut(self, cuts: list[float]) -> float | None:
        """The further cut that gains most. None if every gap has one.

        It keeps to the smallest leaf, and takes more than one row, unless no cut does.
        """
        sweep = self.trial.sweep
        rows = sweep.fewest_rows(cuts)
        for least in (max(sweep.model.settings.min_leaf or 1, 2), 2, 1):
            if (rows >= least).any():
                return sweep.cut_in(int(np.where(rows >= least, sweep.gains(cuts=cuts), -1.0).argmax()))
        return None

    def gain_curve(self, points: int) -> tuple[Floats, Floats]:
        """The gain as steps along the histogram's axis. Where many cuts share a point, it is their best."""
        distinct, edges = self.trial.sweep.distinct, self.distribution.edges
        first = max(int(np.searchsorted(distinct, edges[0], "right")) - 1, 0)
        last = min(int(np.searchsorted(distinct, edges[-1], "right")), len(self.gains))
        starts = np.arange(first, last)
        if len(starts) > points:
            shares = np.linspace(0, 1, points)
            marks = np.searchsorted(distinct, edges[0] * (1 - shares) + edges[-1] * shares, "right") - 1
            starts = np.unique(np.clip(marks, first, last - 1))
        if not len(starts):
            return np.empty(0), np.empty(0)
        values = np.clip(distinct[np.append(starts, last)], edges[0], edges[-1])
        return values, np.maximum.reduceat(self.gains[:last], starts)


def study(model: Model, node: int, column: int | None, progress: Progress = SILENT) -> Study:
    """Without a column, that of the node's split, or of its best candidate, however small its branches."""
    rows, start = model.rows_in(node), model.tree.split(node)
    if column is None:
        if start is None:
            found = candidates(model.data, rows, progress)
            best = found[0] if found else barred_by_smallest_leaf(model.data, rows, progress)
            start = best.split if best else None
        others = [at for at in range(len(model.tree.columns)) if at != model.tree.target]
        if not others:
            raise InputError("The table has no column to split on besides the target.")
        column = start.column if start else (model.data.features or others)[0]
    if start is None or start.column != column:
        start = None
        with suppress(InputError):
            start = best_split(model, node, column)
    progress.check()
    trial = SplitTrial.of(model, node, column)
    gains = np.empty(0) if trial.sweep.spec.kind is Kind.CATEGORY else trial.sweep.gains(progress)
    shown = distribution(
        model.data.table,
        model.data.target,
        model.data.row_weights,
        rows,
        column,
        start.cuts if start else (),
        model.event,
    )
    return Study(trial, shown, start, gains, float(gains.max()) if len(gains) else None)
