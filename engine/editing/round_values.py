"""Which values are rounder than a cut."""

import math
from decimal import Decimal
from itertools import takewhile

import numpy as np

from engine.data.table import Kind
from engine.data.text import DAY

# The roundest first: years, quarters and months, and then steps in seconds.
_MONTHS = (12, 3, 1)
_SECONDS = (DAY, 3600, 1800, 900, 300, 60, 30, 15, 5, 1)


def rounder_cuts(cut: float, kind: Kind, has_whole_days: bool) -> list[tuple[float, float]]:
    """The nearest values below and above a cut, for each step that is rounder than it, the roundest first.

    A number of one significant digit is round already. A period of whole days ends on its last day.
    """
    pairs: list[tuple[float, float]] = []
    if kind is Kind.DATE:
        early = DAY if has_whole_days else 0
        month = int(np.datetime64(int((cut + early) // 1), "s").astype("M8[M]").astype(np.int64))
        for step in _MONTHS:
            starts = (month // step * step + np.array([0, step])).astype("M8[M]").astype("M8[s]")
            below, above = (starts.astype(np.float64) - early).tolist()
            pairs.append((below, above))
    if kind in (Kind.DATE, Kind.TIME):
        pairs += [(cut // step * step, cut // step * step + step) for step in _SECONDS]
    elif len((exact := Decimal(repr(cut)).normalize()).as_tuple().digits) > 1:
        for power in range(exact.adjusted(), exact.adjusted() - len(exact.as_tuple().digits), -1):
            for size in (Decimal(10).scaleb(power), Decimal(5).scaleb(power)):
                whole = math.floor(exact / size)
                pairs.append((float(whole * size), float((whole + 1) * size)))
    return list(takewhile(lambda pair: cut not in pair, pairs))
