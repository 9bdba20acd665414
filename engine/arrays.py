"""Names for the array types that the engine passes around, and two ways to index them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]

# Once it has freed a block this large, glibc reuses the memory of smaller ones (see mallopt). Until then
# it maps each large array afresh, and the page faults take a sixth of a forest's time.
np.empty(31 * 2**20, np.uint8)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The runs start, start + 1, ... of the given lengths, end to end."""
    ends = np.cumsum(counts, dtype=np.int64)
    total = int(ends[-1]) if len(ends) else 0
    return np.asarray(np.repeat(starts - (ends - counts), counts) + np.arange(total))


def weights_of(weights: Floats | None, rows: Ints) -> Floats:
    """From one weight for each row of the table, or None where every row counts once."""
    return np.ones(len(rows)) if weights is None else weights.take(rows)
