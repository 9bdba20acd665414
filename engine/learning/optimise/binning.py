"""Columns as small whole numbers, in which form the search can try a change in one pass."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column, Kind
from engine.learning.growth.sorting import sorted_values, without_repeats
from engine.learning.optimise.kernels.sketch import MOST_CATEGORY_BINS
from engine.learning.problem import Problem

# A coarse column has this many cuts spaced by rows, and as many spaced by distinct values.
_COARSE_CUTS = 40
# The sums of more bins than this would not fit in the processor's cache.
_FINE_CUTS = 2**15


@dataclass(frozen=True, eq=False)
class Binning:
    """Bin 0 is blank. A category has a bin for each label, and any other column a top value for each bin."""

    column: Column
    label_bins: Ints
    tops: Floats

    @property
    def is_category(self) -> bool:
        return self.column.kind is Kind.CATEGORY

    @property
    def count(self) -> int:
        return 1 + (int(self.label_bins.max(initial=0)) if self.is_category else max(1, len(self.tops)))

    def thinned(self, cuts: Floats) -> "Binning":
        """Of very many tops, only evenly spaced ones and all those beside these cuts."""
        step, is_kept = len(self.tops) // _FINE_CUTS + 1, np.zeros(len(self.tops), bool)
        is_kept[::-step] = True
        for place in np.searchsorted(self.tops, cuts).tolist():
            is_kept[max(place - step, 0) : place + step] = True
        return replace(self, tops=self.tops[is_kept])

    def bins(self, values: Floats) -> Ints:
        blank = np.isnan(values)
        if self.is_category:
            return np.where(
                blank, 0, np.append(self.label_bins, 0)[np.where(blank, -1, values).astype(np.intp)]
            )
        # Among many tops, values are found several times as fast if they come in order.
        order, bins = np.argsort(np.where(blank, 0, values)), np.empty(len(values), np.intp)
        bins[order] = 1 + np.searchsorted(self.tops[:-1], values[order])
        return np.where(blank, 0, bins)


def binnings(problem: Problem, rows: Ints, is_exact: bool) -> list[Binning]:
    """For each column in use. An exact binning has a bin for every value of a number."""
    among = np.zeros(problem.table.rows, bool)
    among[rows] = True
    columns = (problem.table.columns[position] for position in problem.features)
    return [
        Binning(column, _label_bins(problem, column, rows), np.empty(0))
        if column.kind is Kind.CATEGORY
        else Binning(column, np.empty(0, np.intp), _tops(column, among, is_exact))
        for column in columns
    ]


def _tops(column: Column, among: Bools, is_exact: bool) -> Floats:
    values = sorted_values(column, among)
    distinct = without_repeats(values)
    if is_exact or len(distinct) <= 2 * _COARSE_CUTS:
        return distinct
    steps = np.arange(1, _COARSE_CUTS + 1)
    return np.union1d(*(some[steps * len(some) // _COARSE_CUTS - 1] for some in (values, distinct)))


def _label_bins(problem: Problem, column: Column, rows: Ints) -> Ints:
    """Too many labels share bins with those that have a similar target."""
    labels, most = len(column.spec.labels), MOST_CATEGORY_BINS - 1
    if labels <= most:
        return np.arange(1, labels + 1)
    rows = rows[column.codes[rows] >= 0]
    codes = column.codes[rows]
    means = np.bincount(codes, problem.target.values[rows], labels) / np.maximum(
        np.bincount(codes, None, labels), 1
    )
    bins = np.empty(labels, np.intp)
    bins[np.argsort(means, kind="stable")] = 1 + np.arange(labels) * most // labels
    return bins
