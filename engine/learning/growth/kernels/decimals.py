"""The shortest decimal between two values."""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import kernel

# Powers of ten up to this one are exact doubles, so one multiplication or division rounds correctly.
_EXACT_POWER = 22
_POWERS = np.array([float(10**power) for power in range(_EXACT_POWER + 1)])
_MOST_DIGITS = 17
SETTLED, UNTRIED = 1000, 1001


@kernel
def shortest_between(low: Floats, high: Floats, cuts: Floats, powers: Ints) -> None:
    """Rounds the middle of each gap to ever smaller powers of ten, until it lies in the middle half.

    Where doubles cannot round it exactly, it leaves the middle in `cuts` and the power in `powers`.
    The caller rounds that cut, and calls again.
    """
    for index in range(len(low)):
        if powers[index] == SETTLED:
            continue
        lower, upper = low[index], high[index]
        quarter = upper / 4 - lower / 4
        middle = lower + 2 * quarter
        # No gap holds two multiples of a power of ten this large, so the search can start there.
        largest = math.floor(math.log10(max(quarter, 5e-324))) + 2 if quarter == quarter else 0
        is_whole = lower == np.floor(lower) and upper == np.floor(upper)
        smallest = max(largest - _MOST_DIGITS + 1, 0 if is_whole else -SETTLED) if quarter == quarter else 1
        given, cut = powers[index] + 0, cuts[index]
        cuts[index], powers[index] = lower, SETTLED
        for power in range(min(given, largest), smallest - 1, -1):
            if power != given:
                scale = _POWERS[min(abs(power), _EXACT_POWER)]
                steps = np.rint(middle * scale if power < 0 else middle / scale)
                if abs(power) > _EXACT_POWER or abs(steps) > 1e15:
                    cuts[index], powers[index] = middle, power
                    break
                cut = steps / scale if power < 0 else steps * scale
            if (lower + quarter <= cut) & (cut <= upper - quarter) & (cut < upper):
                cuts[index] = cut + 0.0
                break
