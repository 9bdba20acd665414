"""Logarithms of p-values. scipy's underflow to -inf on large tables, and kernels cannot call them."""

import math

from engine.arrays import Floats
from engine.jit import inner, kernel

_MOST_TERMS = 100_000
_SETTLED = 1e-15
_TINY = 1e-300


@inner
def _lentz_step(numerator: float, denominator: float, upper: float, lower: float) -> tuple[float, float]:
    """One more term of a continued fraction. The product of the results is the change in its value."""
    upper, lower = denominator + numerator / upper, denominator + numerator * lower
    return upper if upper != 0 else _TINY, 1 / (lower if lower != 0 else _TINY)


@kernel
def log_chi_square_tail(statistic: float, degrees: int) -> float:
    """The incomplete gamma Q(a, x): by a series below a + 1, and by a continued fraction above."""
    if statistic <= 0 or degrees < 1:
        return 0.0
    a, x = degrees / 2, statistic / 2
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = series = 1 / a
        for count in range(1, _MOST_TERMS):
            term *= x / (a + count)
            series += term
            if term < series * _SETTLED:
                break
        return math.log1p(-series * math.exp(log_front))
    fraction = upper = x + 1 - a
    lower = 0.0
    for count in range(1, _MOST_TERMS):
        upper, lower = _lentz_step(count * (a - count), x + 1 - a + 2 * count, upper, lower)
        fraction *= upper * lower
        if abs(upper * lower - 1) < _SETTLED:
            break
    return log_front - math.log(fraction)


@kernel
def log_f_tail(ratio: float, between: int, within: int) -> float:
    """`ratio` is the sum of squares between groups over that within. The tail is the beta I_x(a, b)."""
    a, b, x, rest = within / 2, between / 2, 1 / (1 + ratio), ratio / (1 + ratio)
    # The incomplete beta function's fraction settles quickly on one side only.
    mirrored = x > (a + 1) / (a + b + 2)
    if mirrored:
        a, b, x, rest = b, a, rest, x
    fraction, upper, lower = 1.0, 1.0, 0.0
    for count in range(1, _MOST_TERMS):
        half = count // 2
        top = -(a + half) * (a + b + half) if count % 2 else half * (b - half)
        upper, lower = _lentz_step(top * x / ((a + count - 1) * (a + count)), 1.0, upper, lower)
        fraction *= upper * lower
        if abs(upper * lower - 1) < _SETTLED:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_part = a * math.log(x) + b * math.log(rest) - log_beta - math.log(a * fraction)
    return math.log1p(-math.exp(log_part)) if mirrored else log_part


@inner
def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1.0) - math.lgamma(chosen + 1.0) - math.lgamma(count - chosen + 1.0)


@inner
def log_groupings(values: int, groups: int, is_ordered: bool, has_blank: bool, scratch: Floats) -> float:
    """Bonferroni's multiplier: the ways to merge these values into that many groups."""
    if groups == values:
        return 0.0
    if is_ordered:
        ways = _log_choose(values - 1, groups - 1)
        if has_blank:
            ways += math.log((groups - 1 + groups * (values - groups)) / (values - 1))
        return ways
    # Stirling numbers of the second kind; scratch[k - 1] is for k groups.
    scratch[0] = 0.0
    for count in range(2, values + 1):
        for size in range(min(count, groups), 1, -1):
            alone = scratch[size - 2]
            joined = scratch[size - 1] + math.log(size) if size < count else -math.inf
            scratch[size - 1] = max(alone, joined) + math.log1p(math.exp(-abs(alone - joined)))
    return scratch[groups - 1]  # type: ignore[no-any-return]
