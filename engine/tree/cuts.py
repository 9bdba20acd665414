"""Cuts as the tool that made them wrote them.

Every cut is kept as the largest double that goes left. For another tool's `x < 2.45` that is
2.4499999999999997, and for its `x <= 3.5` on 32-bit numbers it is 3.5000001192092896.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.data.table import ColumnSpec, Kind
from engine.data.text import exact_number

# What `x < 0` is kept as. Some databases refuse a number so small.
BELOW_ZERO = math.nextafter(0.0, -1.0)
# A cut of up to this many characters was chosen as it stands.
_PLAIN = 12
# From here on, 32-bit numbers are all whole.
_LARGEST_SINGLE = 2.0**24


class Written(NamedTuple):
    """The same test as a cut: `x ≤ value`, or `x < value` if strict."""

    value: float
    is_strict: bool = False
    # Whether both sides are rounded to 32 bits first.
    is_single: bool = False

    @property
    def signs(self) -> tuple[str, str]:
        """For the values that go left, and for those that go right."""
        return ("<", "≥") if self.is_strict else ("≤", ">")


def written(spec: ColumnSpec, cut: float) -> Written:
    return _shortest(cut) if spec.kind is Kind.NUMBER else Written(cut)


@lru_cache(maxsize=4096)
def _shortest(cut: float) -> Written:
    if cut == BELOW_ZERO:
        return Written(0.0, True)
    length, above = len(exact_number(cut)), math.nextafter(cut, math.inf)
    if length <= _PLAIN:
        return Written(cut)
    if len(exact_number(above)) + 2 < length:
        return Written(above, True)
    if abs(cut) < _LARGEST_SINGLE and (last := np.float32(cut)) != (first := np.float32(above)):
        both = Written(float(str(last)), False, True), Written(float(str(first)), True, True)
        return min(both, key=lambda each: len(exact_number(each.value)))
    return Written(cut)
