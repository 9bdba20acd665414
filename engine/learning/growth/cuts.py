"""Choosing a cut that people can read, between two neighbouring values."""

import numpy as np

from engine.arrays import Floats
from engine.data.table import Kind
from engine.data.text import DAY
from engine.learning.growth.kernels.decimals import SETTLED, UNTRIED, shortest_between
from engine.learning.growth.sorting import kernel_view

# In seconds, the roundest first.
_STEPS = {Kind.DATE: (DAY, 3600, 60, 1), Kind.TIME: (DAY, 3600, 1800, 900, 300, 60, 30, 15, 5, 1)}


def readable_cuts(low: Floats, high: Floats, kind: Kind) -> Floats:
    """The shortest decimal in the middle half of each gap or, where none fits, the lower value.

    Whole numbers get whole cuts. Dates and times get whole days, or else hours, minutes or seconds.
    """
    if kind in _STEPS:
        return _round_times(low, high, kind)
    cuts, powers = np.empty(len(low)), np.full(len(low), UNTRIED, np.int16)
    low, high = kernel_view(low), kernel_view(high)
    while True:
        shortest_between(low, high, cuts, powers)
        if not len(unsettled := np.flatnonzero(powers != SETTLED)):
            return cuts
        for index in unsettled:
            try:
                cuts[index] = round(float(cuts[index]), -int(powers[index]))
            except OverflowError:
                cuts[index] = np.inf


def _round_times(low: Floats, high: Floats, kind: Kind) -> Floats:
    quarter = high / 4 - low / 4
    cuts, is_open = low.copy(), np.ones(len(low), bool)
    for unit in _STEPS[kind]:
        nearest = np.round((low + 2 * quarter) / unit) * unit + 0.0
        is_central = (low + quarter <= nearest) & (nearest <= high - quarter)
        # Shifts, fares and deadlines change on the hour, so an hour is taken from anywhere in the gap.
        fits = (
            is_open & (low < nearest if kind is Kind.TIME and unit == 3600 else is_central) & (nearest < high)
        )
        cuts[fits], is_open[fits] = nearest[fits], False
        # Between 9:00 and 10:00 the half hour is as round, and fairer to the times that come later.
        if kind is Kind.DATE or unit in (60, 1):
            is_open &= (low % unit != 0) | (high % unit != 0)
    return cuts


def c45_cuts(low: Floats, high: Floats, table_values: Floats) -> Floats:
    """The largest of the table's sorted values that is not above the middle of each gap."""
    middle = low / 2 + high / 2
    # A value such as 0.3 counts as the middle of 0.2 and 0.4, however that sum was rounded.
    found = np.searchsorted(table_values, middle + 2 * np.abs(np.spacing(middle)), side="right") - 1
    cuts = table_values[np.maximum(found, 0)]
    return np.where((low <= cuts) & (cuts < high), cuts, low) + 0.0
