"""The most that each column of a small node could gain, so that only one or two need the exact scan.

A ceiling is the best merit of any cut, even one between equal values. Finding it takes no decision, and in
a small node it is the mispredicted decisions that cost. It is for squared error and Gini, without weights.
With one sum, several columns are done at once, a lane each.
Each pass runs from both ends to the middle, as two running sums do not wait for each other.
"""

import math
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inlined
from engine.learning.growth.kernels.held import is_held, lay_out
from engine.learning.growth.kernels.lanes import BYTE_LANES, FLOAT_LANES, load, spread, store
from engine.learning.growth.kernels.layout import (
    GINI,
    PLAIN_NUMBER,
    SQUARES,
    Data,
    Focus,
    Record,
    Scratch,
)
from engine.learning.growth.kernels.merit import counts_of, level_of, row_of

# Above these, the bounds on blocks are quicker.
MOST_ROWS_OF_ONE_SUM, MOST_ROWS = 600, 2000
_TINY = 6
_HALF = 32


@inlined
def has_ceilings(data: Data, rows: int) -> bool:
    rules = data.rules[0]
    is_plain = rules.measure in (SQUARES, GINI) and not len(data.weights) and not rules.is_random
    return is_plain and 2 < rows <= (MOST_ROWS if rules.classes > 2 else MOST_ROWS_OF_ONE_SUM)


@inlined
def find_ceilings(
    data: Data, focus: Focus, scratch: Scratch, node: Record, first: int, last: int
) -> tuple[int, float]:
    """For the numbers without blanks.

    Returns the first that ties for the highest, or -1, and a ceiling for every column, which may be infinite.
    """
    rules, state, rows = data.rules[0], focus.state[0], node.end - node.start
    # For each cut, one over the rows on its near and on its far side, or 0 if they are too few.
    near, far, both = scratch.per_row[0], scratch.per_row[1], scratch.per_row[2]
    for index in range(rows // 2):
        per_product = (index + 1 >= rules.min_leaf) / ((index + 1.0) * (rows - index - 1.0))
        near[index], far[index] = per_product * (rows - index - 1), per_product * (index + 1)
        both[index] = per_product * rows
    ceilings, highest = scratch.ceilings, 0.0
    # The origin is the mean but for rounding, which can move a merit by this much.
    blur = abs(focus.totals[0]) * (3 * math.sqrt(state.error) + 2 * abs(focus.totals[0]))
    if rules.classes > 2:
        for column in range(first, last):
            ceilings[column] = state.most_merit
            if focus.drawn[column] == PLAIN_NUMBER and highest < state.most_merit - state.tolerance / 4:
                if is_held(focus, node):
                    lay_out(data, scratch.held, node, column)
                entries = data.entries[column, node.start : node.end]
                ceilings[column] = _of_classes(entries, focus, scratch.steps, near, far) - state.square_sum
                highest = _greater(ceilings[column], highest)
    else:
        for block in range(first, last, FLOAT_LANES):
            _fill_excesses(data, focus, scratch, node, block, min(block + FLOAT_LANES, last))
            best = _of_one_sum(scratch.excesses, rows, both)
            store(ceilings, block, best + (best if rules.classes else spread(blur)))
    likeliest, highest, are_plain = _highest(ceilings[first:last], focus.drawn[first:last], state.tolerance)
    is_of_all = are_plain and last - first == len(data.columns)
    if not (is_of_all or rules.classes or rules.one_branch_a_value) and rows <= _TINY and rules.min_leaf == 1:
        best = _of_the_target(data.entries[0, node.start : node.end], data.target, state.origin, both)
        state.most_merit = min(state.most_merit, best + blur)
    return first + likeliest if likeliest >= 0 else -1, highest if is_of_all else math.inf


@inlined
def _highest(ceilings: Floats, drawn: Ints, tolerance: float) -> tuple[int, float, bool]:
    """The first that ties for it, or -1; the highest; and whether every drawn column has a ceiling."""
    highest, kinds = 0.0, 0
    for index in range(len(drawn)):
        highest = _greater(ceilings[index] if drawn[index] == PLAIN_NUMBER else 0.0, highest)
        kinds |= drawn[index]
    tie = max(highest - 2 * tolerance, 0.0)
    for index in range(len(drawn)):
        if ceilings[index] > tie and drawn[index] == PLAIN_NUMBER:
            return index, highest, kinds == PLAIN_NUMBER
    return -1, highest, False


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
def _fill_excesses(data: Data, focus: Focus, scratch: Scratch, node: Record, first: int, last: int) -> None:
    """Each row's excess over the mean, at its place in each of these columns' lanes."""
    excesses, is_number = scratch.excesses, len(data.target) > 0
    mean = focus.state[0].origin if is_number else focus.totals[1] / (node.end - node.start)
    if is_held(focus, node):
        entries = data.entries[0, node.start : node.end]
        places = scratch.held.places[first // BYTE_LANES, first % BYTE_LANES :]
        for index in range(len(entries)):
            excess = _value(entries[index], data.target, is_number) - mean
            for lane in range(FLOAT_LANES):
                excesses[np.uint8(places[np.uint64(index * BYTE_LANES + lane)]) * FLOAT_LANES + lane] = excess
        return
    for lane in range(last - first):
        if focus.drawn[first + lane] == PLAIN_NUMBER:
            entries = data.entries[first + lane, node.start : node.end]
            for index in range(len(entries)):
                excess = _value(entries[index], data.target, is_number) - mean
                excesses[np.uint64(index * FLOAT_LANES + lane)] = excess


@inlined
def _value(entry: int, target: Floats, is_number: bool) -> float:
    return target[row_of(entry)] if is_number else float(counts_of(entry)[1])


@inlined
def _of_one_sum(excesses: Floats, rows: int, factors: Floats) -> Any:
    lower = upper = best = spread(0.0)
    for index in range(rows // 2):
        lower = lower + load(excesses, index * FLOAT_LANES)
        upper = upper + load(excesses, (rows - 1 - index) * FLOAT_LANES)
        best = max(max(lower * lower, upper * upper) * spread(factors[index]), best)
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
        low = np.uint32(2 * focus.slot[level_of(entries[index])])
        high = np.uint32(2 * focus.slot[level_of(entries[np.uint64(len(entries) - 1 - index)])] + 1)
        lower, upper = lower + steps[low], upper + steps[high]
        steps[low] += (2 << _HALF) + 2
        steps[high] += (2 << _HALF) + 2
        below = (lower >> _HALF) * near[index] + np.int32(lower) * far[index]
        above = (upper >> _HALF) * near[index] + np.int32(upper) * far[index]
        best = _greater(_greater(below, above), best)
    return best
