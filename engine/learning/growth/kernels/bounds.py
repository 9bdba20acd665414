"""Proofs that no cut in a stretch of entries can beat a bar, so that the exact scan may pass over it.

They read only the entries' levels, a block at a time, which is vectorised. Any weights must be there too.
A cut's merit grows as excess^2 / (left rows * right rows). So the furthest that the excess can get from 0
within a block, over the least that product is there, bounds the merit of every cut in the block.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inlined, inner
from engine.learning.growth.kernels.layout import (
    CLASS_MASK,
    RANK_END,
    RANK_SHIFT,
    ROW_BITS,
    SQUARES,
    Data,
    Focus,
    Record,
    Records,
)
from engine.learning.growth.kernels.merit import (
    count_up_to,
    counts_of,
    is_constant,
    level_of,
    level_sums,
    present_count,
)
from engine.learning.growth.kernels.prefetch import AHEAD, LINE, prefetch

LEAST_BLOCK = 32
# Each class is counted in a byte, and every sixteen take a pass over the block.
MOST_CLASSES_IN_BLOCKS, MOST_IN_A_BYTE = 48, 240
_FEW_ROWS = 500
# The likeliest number is the one whose lowest and highest rows, one in so many each, differ most.
_ENDS = 16


@inlined
def block_size(rows: int) -> int:
    """Larger blocks are quicker, and bound less tightly. Loops of a constant length are not vectorised."""
    return LEAST_BLOCK << (3 if rows > 80_000 else 2 if rows > 12_000 else 1 if rows > 2000 else 0)


@inlined
def _least_sizes(weight: float, size: float, whole: float) -> float:
    """The least product of the two sides' weights, of all cuts in a block of that size after `weight`."""
    return min((weight + 1) * (whole - weight - 1), (weight + size) * (whole - weight - size))


@inlined
def _sums_and_rise(rows: Ints, mean: float, is_counted: bool) -> tuple[int, int, float]:
    """As `level_sums`, and at least the sum of how far the levels rise above the mean."""
    for index in range(0, len(rows), LINE):
        prefetch(rows, index + AHEAD)
    if is_counted:
        size, own = level_sums(rows, is_counted)
        return size, own, own * (1 - mean)
    # The levels are left where they are in the entries.
    below_mean, levels, raised = int(mean * (1 << ROW_BITS)), 0, 0
    for index in range(len(rows)):
        level = rows[index] & CLASS_MASK << ROW_BITS
        levels, raised = levels + level, raised + max(level, below_mean)
    return len(rows), levels >> ROW_BITS, (raised - len(rows) * below_mean) / (1 << ROW_BITS)


@inlined
def sum_blocks(entries: Ints, mean: float, is_counted: bool, blocks: Records) -> None:
    """Of all the entries but the last, which only shows whether there is a cut before it."""
    size = block_size(len(entries))
    for number in range((len(entries) + size - 2) // size):
        block, start = blocks[number], number * size
        end = min(start + size, len(entries) - 1)
        block.weight, block.total, block.rise = _sums_and_rise(entries[start:end], mean, is_counted)


@inlined
def _is_cut(entries: Ints, count: int, first: int, last: int) -> bool:
    differs = (entries[np.uint64(count - 1)] ^ entries[np.uint64(count)]) >> RANK_SHIFT != 0
    return differs & (first <= count) & (count <= last)  # type: ignore[no-any-return]


@inner
def _best_root_at_block_ends(
    entries: Ints, first: int, last: int, blocks: Records, weight: float, total: float, state: Record
) -> float:
    """The best of a few cuts is a bar that few others can clear."""
    best, size = 0.0, block_size(len(entries))
    for number in range((len(entries) - 1) // size):
        weight, total = weight + blocks[number].weight, total + blocks[number].total
        if _is_cut(entries, (number + 1) * size, first, last):
            best = max(best, (total - weight * state.mean_level) ** 2 / (weight * (state.weight - weight)))
    return math.sqrt(best)


@inlined
def _unit_and_blur(rules: Record, focus: Focus) -> tuple[float, float]:
    """Merits are compared in a unit in which rounding to levels moves their root by at most a half.

    The blur adds to that half as much as keeps every tie.
    """
    state = focus.state[0]
    unit = state.weight * (focus.scale[0] + focus.scale[1] * (state.slots - 1)) * rules.level_step**2
    rounding = 0.5 if rules.measure == SQUARES else 0.0
    return unit, rounding + math.sqrt(4 * state.tolerance / unit)


@inlined
def assured_merit(data: Data, focus: Focus, node: Record) -> float:
    """A merit that the node's best split is sure to beat: the middle cut's, of the likeliest number."""
    rules, state, rows = data.rules[0], focus.state[0], node.end - node.start
    likeliest, widest, some = -1, 0, rows // _ENDS
    for column in range(len(data.columns) if rules.measure == SQUARES and rows > _FEW_ROWS else 0):
        if focus.drawn[column] and not data.columns[column].is_category:
            entries = data.entries[column, node.start : node.end]
            present = entries[: max(present_count(entries), some)]
            gap = abs(level_sums(present[:some], False)[1] - level_sums(present[-some:], False)[1])
            likeliest, widest = (column, gap) if gap > widest else (likeliest, widest)
    if likeliest < 0:
        return 0.0
    entries = data.entries[likeliest, node.start : node.end]
    count = count_up_to(entries, entries[rows // 2] | RANK_END)
    if min(count, rows - count) < rules.min_leaf:
        return 0.0
    excess = level_sums(entries[:count], False)[1] - count * state.mean_level
    best = excess**2 / (count * (state.weight - count))
    unit, blur = _unit_and_blur(rules, focus)
    return unit * max(math.sqrt(best) - blur, 0.0) ** 2


@inlined
def promising_cuts(
    entries: Ints,
    carried: Ints,
    first: int,
    last: int,
    bar: float,
    rules: Record,
    focus: Focus,
    blocks: Records,
) -> tuple[int, int]:
    """The first and last cut that might be the best above the bar, for a number or for two classes.

    It goes by the levels, which spares a numeric target the fetching of each row's value.
    """
    state = focus.state[0]
    is_counted = rules.is_counted != 0
    whole, mean = state.weight, state.mean_level
    unit, blur = _unit_and_blur(rules, focus)
    added, own = level_sums(carried, is_counted)
    weight, total = at_first = float(added), float(own)
    root = math.sqrt(bar / unit) - blur
    is_raised = root <= 0
    if is_raised:
        root = _best_root_at_block_ends(entries, first, last, blocks, *at_first, state) - 2 * blur
        if root <= 0:
            return first, last
    bar, size, lowest, highest = root * root, block_size(len(entries)), 0, -1
    for number in range((len(entries) + size - 2) // size):
        block, start = blocks[number], number * size
        # No order of the rows goes further than all those above the mean first, or all those below it.
        excess = total - weight * mean
        furthest = max(excess + block.rise, block.rise - excess - block.total + block.weight * mean)
        if furthest**2 <= bar * _least_sizes(weight, block.weight, whole) or is_constant(
            entries[start : start + size + 1]
        ):
            weight, total = weight + block.weight, total + block.total
            continue
        for count in range(start + 1, min(start + size + 1, len(entries))):
            entry = entries[np.uint64(count - 1)]
            added, own = counts_of(entry) if is_counted else (1, level_of(entry))
            weight, total = weight + added, total + own
            if (total - weight * mean) ** 2 > bar * weight * (whole - weight) and _is_cut(
                entries, count, first, last
            ):
                if not is_raised:
                    best = _best_root_at_block_ends(entries, first, last, blocks, *at_first, state)
                    bar, is_raised = max(root, best - 2 * blur) ** 2, True
                    if (total - weight * mean) ** 2 <= bar * weight * (whole - weight):
                        continue
                lowest, highest = lowest or count, count
    return lowest, highest


@inlined
def _one_at(place: np.uint64) -> np.uint64:
    return np.uint64(1) << place if place < np.uint64(64) else np.uint64(0)


@inlined
def classes_block(
    block: Ints, classes: int, weight: float, bar: float, focus: Focus, left: Floats, counts: Floats
) -> bool:
    """For Gini and chi-square. If no cut in the block can beat the bar, its rows are added to `left`."""
    state, size = focus.state[0], len(block) - 1
    for slot in range(state.slots):
        counts[slot] = 0.0
    for index in range(0, size, LINE):
        prefetch(block, index + AHEAD)
    for lowest in range(0, classes, 16):
        low = high = np.uint64(0)
        for index in range(size):
            place = np.uint64(level_of(block[index]) - lowest << 3)
            low, high = low + _one_at(place), high + _one_at(place - np.uint64(64))
        for label in range(min(classes - lowest, 16)):
            word = low if label < 8 else high
            counts[focus.slot[lowest + label] & CLASS_MASK] += np.uint8(word >> np.uint64((label & 7) << 3))
    squares, per_row = 0.0, 1 / state.weight
    for slot in range(state.slots):
        share = focus.totals[slot] * per_row
        excess = left[slot] - weight * share
        furthest = max(excess + counts[slot] * (1 - share), (size - counts[slot]) * share - excess)
        squares += focus.scale[slot] * furthest * furthest
    if squares * state.weight > bar * _least_sizes(weight, size, state.weight) and not is_constant(block):
        return False
    for slot in range(state.slots):
        left[slot] += counts[slot]
    return True
