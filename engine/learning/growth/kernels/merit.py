"""The arithmetic that every search shares."""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inlined, inner
from engine.learning.growth.kernels.layout import (
    CLASS_MASK,
    COUNT_BITS,
    COUNT_MASK,
    FIRST_BLANK_ENTRY,
    RANK_SHIFT,
    ROW_BITS,
    ROW_MASK,
    Data,
    Record,
)


@inlined
def row_of(entry: int) -> int:
    return entry & ROW_MASK


@inlined
def level_of(entry: int) -> int:
    return entry >> ROW_BITS & CLASS_MASK


@inlined
def weight_of(entry: int, weights: Floats) -> float:
    return weights[row_of(entry)] if len(weights) else 1.0


@inlined
def is_constant(entries: Ints) -> bool:
    return (entries[0] ^ entries[len(entries) - 1]) >> RANK_SHIFT == 0  # type: ignore[no-any-return]


@inlined
def count_up_to(entries: Ints, last: int) -> int:
    """How many entries are no greater than `last`, which ends a rank."""
    count, left = 0, len(entries)
    while left:
        half = left >> 1
        is_within = entries[np.uint64(count + half)] <= last
        count += half + 1 if is_within else 0
        left = left - half - 1 if is_within else half
    return count


@inlined
def present_count(entries: Ints) -> int:
    return len(entries) if entries[-1] < FIRST_BLANK_ENTRY else count_up_to(entries, FIRST_BLANK_ENTRY - 1)


@inlined
def counts_of(entry: int) -> tuple[int, int]:
    """Of two classes: the row's count, and the same if it is of the second class, or else 0."""
    second = level_of(entry) >> COUNT_BITS
    return second + (level_of(entry) & COUNT_MASK), second


@inlined
def level_sums(entries: Ints, is_counted: bool) -> tuple[int, int]:
    """The weight, and the sum of the levels or, of two classes, the second one's weight. It is vectorised."""
    sums = 0
    if not is_counted:
        for index in range(len(entries)):
            sums += entries[index] & CLASS_MASK << ROW_BITS
        return len(entries), sums >> ROW_BITS
    for index in range(len(entries)):
        # One word holds both classes' sums.
        level = level_of(entries[index])
        sums += (level >> COUNT_BITS << 32) + (level & COUNT_MASK)
    return (sums >> 32) + (sums & 0xFFFFFFFF), sums >> 32


@inlined
def weight_sum(entries: Ints, data: Data) -> float:
    if not len(data.weights):
        return float(len(entries))
    if data.rules[0].is_counted:
        return float(level_sums(entries, True)[0])
    weight = 0.0
    for entry in entries:
        weight += weight_of(entry, data.weights)
    return weight


@inlined
def add_rows(totals: Floats, entries: Ints, data: Data, slot: Ints, origin: float) -> float:
    """Adds the entries to the slots' totals, and returns their weight."""
    if data.rules[0].is_counted:
        both, second = level_sums(entries, True)
        totals[0] += both - second
        totals[1] += second
        return float(both)
    weight = total = 0.0
    for entry in entries:
        own = weight_of(entry, data.weights)
        weight += own
        if len(data.target):
            total += own * (data.target[row_of(entry)] - origin)
        else:
            totals[slot[level_of(entry)]] += own
    totals[0] += total
    return weight


@inlined
def x_log_x(x: float, table: Floats) -> float:
    if len(table):
        return table[int(x) & 0x7FFFFFFF]  # type: ignore[no-any-return]
    return x * math.log2(x) if x > 0 else 0.0


@inlined
def branch_merit(
    part: Floats,
    weight: float,
    is_rest: bool,
    state: Record,
    totals: Floats,
    scale: Floats,
    in_bits: bool,
    table: Floats,
) -> float:
    """What one branch adds to a split's merit. With `is_rest`, the branch is the node less this part.

    That is sum(scale * excess^2) / weight. In bits, weight times entropy is w log w - sum(x log x), and the
    branch adds its share of the node's less its own.
    """
    if is_rest:
        weight = state.weight - weight
    share = weight / state.weight
    merit = 0.0
    for slot in range(state.slots):
        amount = totals[slot] - part[slot] if is_rest else part[slot]
        if in_bits:
            merit += x_log_x(amount, table)
        else:
            excess = amount - share * totals[slot]
            merit += scale[slot] * excess * excess
    if in_bits:
        return merit - x_log_x(weight, table) - share * state.entropy_sum  # type: ignore[no-any-return]
    return merit / weight if weight > 0 else 0.0


@inner
def random_below(limit: int, seed: int, node: Record, draw: int) -> int:
    """A draw that depends on the node's place in the tree alone, and not on the order of work."""
    mixed = seed
    for part in (node.start + 0, node.depth + 0, draw):
        mixed = (mixed + part + 1) * 0x2545F4914F6CDD1D
        mixed = (mixed ^ ((mixed >> 32) & 0xFFFFFFFF)) * 0x5851F42D4C957F2D
        mixed ^= (mixed >> 29) & 0x7FFFFFFFF
    return ((mixed >> 8) & 0xFFFFFFFFFFFF) % limit
