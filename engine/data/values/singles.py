"""32-bit floats as the decimals that they were typed as: 4.7, and not 4.699999809265137."""

import numpy as np
import pyarrow as pa

from engine.arrays import Bools, Floats, Ints
from engine.data import arrow
from engine.jit import kernel

# For each exponent, the decimal places whose step is the largest not above the gap between two floats.
_PLACES = np.ceil((150 - np.arange(256)) * np.log10(2)).astype(np.int64)
# Beyond 1e22 a power of ten is no exact double. NaN sends those values the slow way.
_POWERS = np.array([float(10**power) if power <= 22 else np.nan for power in range(50)])
_UP, _DOWN = (_POWERS[np.maximum(sign * np.array([_PLACES - 1, _PLACES]), 0)] for sign in (1, -1))
_UP[1, np.isnan(_DOWN[0])] = np.nan
_TILE = 248


@kernel
def _shorten(values: Floats, bits: Ints, up: Floats, down: Floats, missed: Bools) -> None:
    """One place fewer has at most one decimal that reads back, and any shorter one is that one too.

    `bits` are the values' own as 32-bit floats. `up` and `down` scale by exponent, for the two lengths.
    """
    ups, downs = np.empty((2, _TILE)), np.empty((2, _TILE))
    for start in range(0, len(values), _TILE):
        own, own_bits, own_missed = values[start : start + _TILE], bits[start:], missed[start:]
        # The scales are looked up first, so that the divisions can be vectorised.
        for index in range(len(own)):
            exponent = own_bits[index] >> 23 & 255
            for length in range(2):
                ups[length, index], downs[length, index] = up[length, exponent], down[length, exponent]
        for index in range(len(own)):
            wide = own[index]
            found = np.rint(wide * ups[0, index] / downs[0, index]) * downs[0, index] / ups[0, index]
            longer = np.rint(wide * ups[1, index] / downs[1, index]) * downs[1, index] / ups[1, index]
            found = found if np.float32(found) == np.float32(wide) else longer
            reads_back = np.float32(found) == np.float32(wide)
            own[index] = found if reads_back else wide
            own_missed[index] = (not reads_back) & (abs(wide) < np.inf) & (wide != 0)


def shortest_decimals(cells: arrow.Cells) -> Floats:
    """What writing the cells as text and reading them back gives, in a small part of the time."""
    singles = np.require(np.asarray(cells), requirements="W")
    values, missed = singles.astype(np.float64), np.empty(len(singles), bool)
    _shorten(values, singles.view(np.int32), _UP, _DOWN, missed)
    if missed.any():
        values[missed] = arrow.to_floats(arrow.from_numpy(singles[missed]).cast(pa.string()))
    return values
