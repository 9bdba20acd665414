"""The shortest decimal between two values."""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inlined, kernel

# Powers of ten up to this one are exact doubles, so one multiplication or division rounds correctly.
_EXACT_POWER = 22
_POWERS = np.array([float(10**power) for power in range(_EXACT_POWER + 1)])
_MOST_DIGITS = 17
SETTLED, UNTRIED = 1000, 1001


@inlined
def _is_central(cut: float, lower: float, upper: float) -> bool:
    quarter = upper / 4 - lower / 4
    return (lower + quarter <= cut) & (cut <= upper - quarter) & (cut < upper)


@kernel
def shortest_between(low: Floats, high: Floats, cuts: Floats, powers: Ints) -> None:
    """Rounds the middle of each gap to ever smaller powers of ten, until it lies in the middle half.

    Where doubles cannot round it exactly, it leaves the middle in `cuts` and the power in `powers`.
    The caller rounds that cut, and calls again.
    """
    waiting, smallest, count = np.empty(len(low), np.uint32), np.empty_like(powers), 0
    for at in range(len(low)):
        lower, upper = low[at], high[at]
        if powers[at] == SETTLED or (powers[at] != UNTRIED and _is_central(cuts[at], lower, upper)):
            cuts[at], powers[at] = cuts[at] + 0.0, SETTLED
            continue
        quarter = upper / 4 - lower / 4
        # No gap holds two multiples of a power of ten this large, so the search can start there.
        largest = math.floor(math.log10(max(quarter, 5e-324))) + 2 if quarter == quarter else 0
        is_whole = lower == np.floor(lower) and upper == np.floor(upper)
        smallest[at] = (
            max(largest - _MOST_DIGITS + 1, 0 if is_whole else -SETTLED) if quarter == quarter else 1
        )
        powers[at], waiting[count], count = min(powers[at] - 1, largest), at, count + 1
    # Each round tries one power on all that wait. Which of them it settles is then no branch to mispredict.
    while count:
        tried, count = waiting[:count], 0
        for index in tried:
            lower, upper, power = low[index], high[index], powers[index]
            middle = lower + 2 * (upper / 4 - lower / 4)
            up, down = _POWERS[min(max(-power, 0), _EXACT_POWER)], _POWERS[min(max(power, 0), _EXACT_POWER)]
            steps = np.rint(middle * up / down)
            if power < smallest[index]:
                cuts[index], powers[index] = lower, SETTLED
            elif abs(power) > _EXACT_POWER or abs(steps) > 1e15:
                cuts[index] = middle
            else:
                cut = cuts[index] = steps * down / up + 0.0
                waits = 1 - _is_central(cut, lower, upper)
                powers[index] = SETTLED + waits * (power - 1 - SETTLED)
                waiting[count], count = index, count + waits
