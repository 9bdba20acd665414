"""The best cut of a number, a date or an ordered column."""

import math

from engine.arrays import Floats, Ints
from engine.jit import inlined, inner
from engine.learning.growth.kernels.bounds import (
    LEAST_BLOCK,
    MOST_CLASSES_IN_BLOCKS,
    MOST_IN_A_BYTE,
    block_size,
    classes_block,
    promising_cuts,
    sum_blocks,
)
from engine.learning.growth.kernels.layout import (
    C45_LEAST_GAP,
    CLASS_MASK,
    ENTROPY,
    GINI,
    RANK_END,
    RANK_SHIFT,
    SQUARES,
    Data,
    Focus,
    Record,
    Scratch,
)
from engine.learning.growth.kernels.merit import (
    add_rows,
    counts_of,
    level_of,
    present_count,
    random_below,
    row_of,
    weight_of,
    x_log_x,
)

# Running sums are made afresh this often, so that rounding cannot build up in them.
_REFRESH = 4096
_C45_MOST_ROWS_A_SIDE = 25
# The rows of one sum: numbers without weights, two classes whose levels hold the weights, and any others.
_PLAIN, _COUNTED, _WEIGHTED = range(3)


@inlined
def search_number(
    data: Data, focus: Focus, scratch: Scratch, node: Record, column: int, floor: float
) -> float:
    """Fills in the column's finding if a cut's merit is above the floor. Returns its left weight."""
    rules, state, finding = data.rules[0], focus.state[0], focus.findings[column]
    entries = data.entries[column, node.start : node.end]
    rows, present = len(entries), present_count(entries)
    least = rules.min_leaf + 0
    if rules.is_c45:
        least = max(least, min(_C45_MOST_ROWS_A_SIDE, math.ceil(0.1 * rows / rules.classes - 1e-6)))
    finding.is_grouped = False
    if rows < 2 * least:
        return 0.0
    if data.columns[column].has_close_values:
        values = data.values[data.columns[column].value_start :]
        entries = _with_close_values_tied(entries, present, values, scratch.spare[:rows])

    # A cut is known by the number of present rows on its left.
    lowest, highest = max(1, least - (rows - present)), min(present, rows - least)
    cuts = 0
    if rules.is_c45 or rules.is_random:
        cuts = _count_cuts(entries, lowest, highest, rows)
    if rules.is_random and cuts:
        lowest = highest = _count_cuts(entries, lowest, highest, random_below(cuts, rules.seed, node, column))

    # Two classes have the tighter bounds, which pay in smaller nodes.
    is_in_blocks = rules.level_step > 0 and highest > (2 if rules.is_counted else 10) * LEAST_BLOCK
    if is_in_blocks:
        sum_blocks(entries[: highest + 1], state.mean_level, rules.is_counted != 0, scratch.blocks)
    left = scratch.left
    left_weight = 0.0
    # Blanks go right, where the last cut parts them from all that is present; and then they go left.
    for blanks_left in range(2 if present < rows else 1):
        carried = entries[present : rows if blanks_left else present]
        first, last = max(lowest, least - len(carried)), min(highest, rows - least - len(carried))
        if first > last:
            continue
        finding.is_allowed |= (entries[first - 1] ^ entries[last]) >> RANK_SHIFT != 0
        # The second pass also looks at ties with the first, which a lower cut wins.
        bar = max(floor, finding.merit - 2 * state.tolerance) + state.tolerance
        if is_in_blocks:
            first, last = promising_cuts(
                entries[: highest + 1], carried, first, last, bar, rules, focus, scratch.blocks
            )
        if first > last:
            continue
        for slot in range(state.slots):
            left[slot] = 0.0
        weight = 0.0
        if first > 1 or blanks_left:
            for part in (carried, entries[: first - 1]):
                weight += add_rows(left, part, data, focus.slot, state.origin)
        scanned = entries[first - 1 : last + 1]
        # The scans are compiled for each kind of row, which makes the plain ones nearly twice as quick.
        if rules.measure == SQUARES and not len(data.weights):
            count, merit, weight = _scan_one_sum(scanned, weight, bar, data, focus, left, _PLAIN)
        elif rules.is_counted and rules.measure != ENTROPY:
            count, merit, weight = _scan_one_sum(scanned, weight, bar, data, focus, left, _COUNTED)
        elif rules.measure == SQUARES or (state.slots == 2 and rules.measure != ENTROPY):
            count, merit, weight = _scan_one_sum(scanned, weight, bar, data, focus, left, _WEIGHTED)
        elif rules.measure == GINI and not len(data.weights):
            count, merit, weight = _scan_classes(scanned, weight, bar, data, focus, scratch, True)
        else:
            count, merit, weight = _scan_classes(scanned, weight, bar, data, focus, scratch, False)
        count += first - 1 if count else 0
        if count and (merit > finding.merit + state.tolerance or count < finding.left_count):
            finding.branches, finding.left_count, finding.blank = 2, count, 1 - blanks_left
            finding.merit, left_weight = merit, weight
    if rules.is_c45 and finding.branches:
        finding.gain = -math.log2(cuts) / rows
    return left_weight


@inner
def _with_close_values_tied(entries: Ints, present: int, values: Floats, copy: Ints) -> Ints:
    """Ranks the entries afresh. Which values are neighbours depends on the node."""
    rank, before = 0, -math.inf
    for index in range(present):
        value = values[entries[index] >> RANK_SHIFT]
        rank += before + C45_LEAST_GAP < value
        copy[index], before = entries[index] & RANK_END | rank << RANK_SHIFT, value
    for index in range(present, len(entries)):
        copy[index] = entries[index]
    return copy


@inner
def _count_cuts(entries: Ints, lowest: int, highest: int, wanted: int) -> int:
    """The number of cuts in the range or, if it has more than `wanted`, the cut that follows those."""
    cuts = 0
    for count in range(lowest, highest + 1):
        cuts += (entries[count - 1] ^ entries[count]) >> RANK_SHIFT != 0
        if cuts > wanted:
            return count
    return cuts


@inlined
def _scan_one_sum(
    entries: Ints, weight: float, bar: float, data: Data, focus: Focus, left: Floats, kind: int
) -> tuple[int, float, float]:
    """For a numeric target, and for two classes, which act as the numbers 0 and 1.

    A cut's merit is factor * excess^2 / sizes, where `sizes` is the product of the two sides' weights.
    Returns the best cut above the bar, its merit and its left weight.
    """
    state, target, weights, slot = focus.state[0], data.target, data.weights, focus.slot
    last_slot = state.slots - 1
    whole, origin, tolerance = state.weight, state.origin, state.tolerance
    mean = focus.totals[last_slot] / whole
    factor = whole * (focus.scale[0] + focus.scale[1] * last_slot)
    total = left[last_slot]
    best_count, best_merit, best_weight = 0, 0.0, 0.0
    bar /= factor
    for index in range(len(entries) - 1):
        entry = entries[index]
        if kind == _COUNTED:
            count, second = counts_of(entry)
            weight, total = weight + count, total + second
        else:
            own = 1.0 if kind == _PLAIN else weight_of(entry, weights)
            is_number = kind == _PLAIN or len(target) > 0
            weight += own
            total += own * (target[row_of(entry)] - origin if is_number else float(slot[level_of(entry)]))
        excess = total - weight * mean
        sizes = weight * (whole - weight)
        # Cross-multiplied, and the test that rarely passes comes first.
        if excess * excess > bar * sizes and (entry ^ entries[index + 1]) >> RANK_SHIFT != 0 and sizes > 0:
            best_count, best_merit, best_weight = index + 1, factor * excess**2 / sizes, weight
            bar = (best_merit + tolerance) / factor
    return best_count, best_merit, best_weight


@inlined
def _scan_classes(
    entries: Ints, weight: float, bar: float, data: Data, focus: Focus, scratch: Scratch, is_plain: bool
) -> tuple[int, float, float]:
    """Keeps each side's sum of squares, or of x log x, so a row costs the same for any number of classes.

    A cut's merit is above / below - unsplit. With squares, above / below is left_sum / left weight +
    right_sum / right weight, kept as a fraction to spare the division. A row of weight `own` changes a
    class's square by (had + own)^2 - had^2 = own * (2 * had + own). Plain is Gini without weights.
    """
    state, totals, scale, table = focus.state[0], focus.totals, focus.scale, data.x_log_x
    in_bits, classes = not is_plain and data.rules[0].measure == ENTROPY, data.rules[0].classes + 0
    whole, tolerance, left = state.weight, state.tolerance, scratch.left
    unsplit = state.entropy_sum if in_bits else state.square_sum
    bar += unsplit
    best_count, best_merit, best_weight = 0, 0.0, 0.0
    skips = (
        not (in_bits or len(data.weights))
        and classes <= MOST_CLASSES_IN_BLOCKS
        and len(entries) > 4 * LEAST_BLOCK
    )
    size = min(block_size(len(entries)), MOST_IN_A_BYTE) if skips else _REFRESH
    for start in range(0, len(entries) - 1, size):
        block = entries[start : start + size + 1]
        if skips and classes_block(
            block, classes, weight, bar - unsplit - tolerance, focus, left, scratch.axis
        ):
            weight += len(block) - 1
            continue
        left_sum = right_sum = 0.0
        for slot in range(state.slots):
            had, rest = left[slot], totals[slot] - left[slot]
            left_sum += x_log_x(had, table) if in_bits else scale[slot] * had * had
            right_sum += x_log_x(rest, table) if in_bits else scale[slot] * rest * rest
        for index in range(len(block) - 1):
            entry = block[index]
            own = 1.0 if is_plain else weight_of(entry, data.weights)
            place = focus.slot[level_of(entry)] & CLASS_MASK
            had = left[place]
            rest = totals[place] - had
            left[place] = had + own
            weight += own
            if in_bits:
                left_sum += x_log_x(had + own, table) - x_log_x(had, table)
                right_sum += x_log_x(rest - own, table) - x_log_x(rest, table)
                above = left_sum + right_sum - x_log_x(weight, table) - x_log_x(whole - weight, table)
                below = 1.0
            else:
                scaled = 1.0 if is_plain else scale[place] * own
                left_sum += scaled * (2 * had + own)
                right_sum -= scaled * (2 * rest - own)
                above = left_sum * (whole - weight) + right_sum * weight
                below = weight * (whole - weight)
            if above > bar * below and (entry ^ block[index + 1]) >> RANK_SHIFT != 0 and below > 0:
                best_count, best_merit, best_weight = start + index + 1, above / below - unsplit, weight
                bar = above / below + tolerance
    return best_count, best_merit, best_weight
