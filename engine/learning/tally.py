"""Rows that stay in a database, as the totals that it gave for them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.formulas.measures import Sums


class Moments(NamedTuple):
    """For each group, its weight, and the weighted mean and variance of a numeric target."""

    weight: Floats
    mean: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class Tally:
    """Groups of rows that are alike in their leaf, their class, and whether they have an outcome or a weight.

    It goes with a table in which each row stands for a group, and holds its class or mean and its weight.
    So whatever chooses among a file's rows can choose among the groups.
    """

    leaves: Ints
    rows: Floats
    # Whether the group passes the training filter, if that was asked.
    passing: Bools
    # A row without a weight counts once.
    plain: Moments
    # With the squares of the weights, which say how sure a figure is.
    squared: Moments
    sums: Sums


def row_count(chosen: Bools | Ints, tally: Tally | None) -> int:
    """Of a table's chosen rows or, with a tally, of the rows that they stand for."""
    if tally is not None:
        return int(tally.rows[chosen].sum())
    return int(np.count_nonzero(chosen)) if chosen.dtype == np.bool_ else len(chosen)
