"""How sure a segment's rate is, and whether the holdout contradicts it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from engine.analysis.design_effects import effective_rows, kept_rate_effects, kish_counts
from engine.analysis.segments import OwnRows, Segments
from engine.arrays import Bools, Floats, Ints
from engine.learning.model import Model
from engine.tree.tree import Stop
from engine.validation.intervals import LEVEL, wilson
from engine.validation.scores import ratio
from engine.validation.significance import means_alike, rates_alike


class Certainty:
    """Of each segment's rate, or its mean, in the counted rows."""

    def __init__(self, segments: Segments) -> None:
        self.is_mean, self.rate = segments.event is None, segments.totals.rate
        self.rows = _effective_rows(segments)
        distance = self.rate - segments.model.baseline[0]
        self.variance = np.maximum(ratio(segments.totals.squares, segments.totals.weight) - distance**2, 0.0)

    def interval(self, place: int) -> tuple[float, float]:
        """Wilson's for a rate, and Student's for a mean. NaN where the rows are too few."""
        rate, rows = float(self.rate[place]), float(self.rows[place])
        if not self.is_mean and rows > 0:
            return wilson(rate, rows)
        if not rows > 1.5:
            return np.nan, np.nan
        reach = float(stdtrit(rows - 1, 0.5 + LEVEL / 2) * np.sqrt(self.variance[place] / (rows - 1)))
        return rate - reach, rate + reach


def end_intervals(model: Model, folded: Ints) -> Callable[[int], tuple[float, float]]:
    """By node, for the leaves and the folded nodes, each of which counts as one segment."""
    cut = model.with_tree(model.tree.with_stop(folded, Stop.PRUNED)) if len(folded) else model
    segments = Segments.of(cut)
    certainty, ranks = Certainty(segments), np.zeros(len(model.tree.shape), np.intp)
    ranks[segments.leaves] = np.arange(len(segments.leaves))
    return lambda node: certainty.interval(int(ranks[node]))


def _effective_rows(segments: Segments) -> Floats:
    totals, model = segments.totals, segments.model
    if isinstance(segments.source, OwnRows):
        if model.has_rows and (segments.weight or model.data.groups):
            return effective_rows(model, segments.leaves, segments.source)
        return totals.rows / kept_rate_effects(model, segments.leaves, segments.source)
    sample, ranks = segments.sample, segments.row_ranks
    if sample.tally is not None:
        squares = np.bincount(ranks, sample.tally.squared.weight[sample.rows], len(totals))
        return np.nan_to_num(ratio(totals.weight**2, squares.astype(np.float64)))
    groups = sample.groups if sample.groups and sample.groups.widen_intervals(sample.rows) else None
    sizes = np.bincount(ranks, minlength=len(totals))[None]
    ends = sizes.cumsum(axis=1)
    return kish_counts([sample.rows[np.argsort(ranks)]], ends - sizes, ends, groups, sample.weights)


def holdout_differs(segments: Segments, own: Certainty | None = None) -> Bools:
    """For each leaf. Where no leaf really differs, at most one tree in twenty gets any mark.

    Pass the segments' own certainty if it is at hand.
    """
    if segments.holdout is None:
        return np.zeros(len(segments.leaves), bool)
    first, second = (
        own if own and rows is segments.source else Certainty(replace(segments, source=rows))
        for rows in (OwnRows.TRAINING, OwnRows.HOLDOUT)
    )
    rows, rates = np.array([first.rows, second.rows]), np.array([first.rate, second.rate])
    variances = np.array([first.variance, second.variance])
    with np.errstate(invalid="ignore", divide="ignore"):
        chances = means_alike(rows, rates, variances) if first.is_mean else rates_alike(rows, rates)
    return np.asarray(chances < (1 - LEVEL) / max(1, int((~np.isnan(chances)).sum())))
