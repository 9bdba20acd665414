"""The most that each column of a small node could gain, so that only one or two need the exact scan.

A ceiling is the best merit of any cut, even one between equal values. Finding it takes no decision, and in
a small node it is the mispredicted decisions that cost. It is for squared error and Gini, without weights.
Each pass runs from both ends to the middle, as two running sums do not wait for each other.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inlined
from engine.learning.growth.kernels.layout import (
    CLASS_MASK,
    FIRST_BLANK_ENTRY,
    GINI,
    SQUARES,
    Data,
    Focus,
    Record,
    Scratch,
)
from engine.learning.growth.kernels.merit import counts_of, row_of

# Above these, the bounds on blocks are quicker.
_MOST_ROWS_OF_ONE_SUM, MOST_ROWS = 600, 2000
_TINY = 6
_HALF = 32


@inlined
def has_ceilings(data: Data, rows: int) -> bool:
    rules = data.rules[0]
    is_plain = rules.measure in (SQUARES, GINI) and not len(data.weights) and not rules.is_random
    return is_plain and 2 < rows <= (MOST_ROWS if rules.classes > 2 else _MOST_ROWS_OF_ONE_SUM)


@inlined
def find_ceilings(data: Data, focus: Focus, scratch: Scratch, node: Record, first: int, last: int) -> int:
    """Lowers the ceilings of numbers without blanks. Returns the first column with the highest, or -1."""
    rules, state, rows = data.rules[0], focus.state[0], node.end - node.start
    # For each cut, one over the rows on its near and on its far side, or 0 if they are too few.
    near, far, both = scratch.per_row[0], scratch.per_row[1], scratch.per_row[2]
    for index in range(rows // 2):
        per_product = (index + 1 >= rules.min_leaf) / ((index + 1.0) * (rows - index - 1.0))
        near[index], far[index] = per_product * (rows - index - 1), per_product * (index + 1)
        both[index] = per_product * rows
    # The origin is the mean but for rounding, which can move a merit by this much.
    blur = abs(focus.totals[0]) * (3 * math.sqrt(state.error) + 2 * abs(focus.totals[0]))
    enough = state.most_merit + 0.0
    if rows <= _TINY and not rules.classes:
        enough = _of_the_target(data.entries[0, node.start : node.end], data.target, state.origin, both)
    likeliest, highest = -1, 0.0
    for column in range(first, last):
        finding, entries = focus.findings[column], data.entries[column, node.start : node.end]
        if not finding.drawn or data.columns[column].is_category or entries[-1] >= FIRST_BLANK_ENTRY:
            continue
        if rules.classes > 2:
            ceiling = _of_classes(entries, focus, scratch.steps, near, far) - state.square_sum
        elif rules.classes:
            ceiling = 2 * _of_one_sum(entries, data.target, focus.totals[1] / rows, both, False)
        else:
            ceiling = _of_one_sum(entries, data.target, state.origin, both, True) + blur
        finding.ceiling = ceiling
        is_higher = ceiling > highest + state.tolerance
        likeliest, highest = column if is_higher else likeliest, ceiling if is_higher else highest
        if highest >= enough - state.tolerance / 4:
            break
    if not (rules.classes or rules.one_branch_a_value) and rules.min_leaf == 1:
        state.most_merit = min(state.most_merit, enough + blur)
    return likeliest


@inlined
def _greater(one: float, other: float) -> float:
    """As `max`, without its care for NaN, which takes three times as long."""
    return one if one > other else other


@inlined
def _of_the_target(entries: Ints, target: Floats, mean: float, factors: Floats) -> float:
    """The ceiling of the target itself, which no split in two can beat. In a tiny node some column has it."""
    best = 0.0
    for last in entries:
        cut, excess, count = target[row_of(last)], 0.0, 0
        for entry in entries:
            is_left = target[row_of(entry)] <= cut
            excess, count = excess + is_left * (target[row_of(entry)] - mean), count + is_left
        best = _greater(excess * excess * factors[max(min(count, len(entries) - count) - 1, 0)], best)
    return best


@inlined
def _of_one_sum(entries: Ints, target: Floats, mean: float, factors: Floats, is_number: bool) -> float:
    lower = upper = best = 0.0
    for index in range(len(entries) // 2):
        low, high = entries[index], entries[np.uint64(len(entries) - 1 - index)]
        lower += (target[row_of(low)] if is_number else float(counts_of(low)[1])) - mean
        upper += (target[row_of(high)] if is_number else float(counts_of(high)[1])) - mean
        best = _greater(_greater(lower * lower, upper * upper) * factors[index], best)
    return best


@inlined
def _of_classes(entries: Ints, focus: Focus, steps: Ints, near: Floats, far: Floats) -> float:
    """One word holds both sides' sums of squared counts. `steps` has what a class's next row adds to it."""
    squares = 0
    for slot in range(focus.state[0].slots):
        total = int(focus.totals[slot])
        steps[2 * slot] = steps[2 * slot + 1] = (1 << _HALF) + 1 - 2 * total
        squares += total * total
    lower, upper, best = squares, squares, 0.0
    for index in range(len(entries) // 2):
        low = np.uint32(2 * focus.slot[entries[index] & CLASS_MASK])
        high = np.uint32(2 * focus.slot[entries[np.uint64(len(entries) - 1 - index)] & CLASS_MASK] + 1)
        lower, upper = lower + steps[low], upper + steps[high]
        steps[low] += (2 << _HALF) + 2
        steps[high] += (2 << _HALF) + 2
        below = (lower >> _HALF) * near[index] + np.int32(lower) * far[index]
        above = (upper >> _HALF) * near[index] + np.int32(upper) * far[index]
        best = _greater(_greater(below, above), best)
    return best
