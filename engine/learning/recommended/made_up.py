"""Made-up rows near the real ones, on which a tree can learn what a better model predicts."""

import numpy as np

from engine.arrays import Ints
from engine.data.table import Column, Table

# The chance that a made-up row takes a value from some other row than the one that it copies.
_SWAP = 0.12


def filled_up(table: Table, rows: Ints, copied: Ints, random: np.random.Generator) -> Table:
    """The rows, and then a copy of each of `rows[copied]`, in which a share of the cells come from others."""
    count = len(copied)

    def extended(column: Column) -> Column:
        sources = np.where(random.random(count) < _SWAP, random.integers(0, len(rows), count), copied)
        return Column(column.spec, column.values[np.append(rows, rows[sources])])

    return Table(tuple(map(extended, table.columns)))
