"""Opening a node, searching its columns, and choosing among them."""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inlined
from engine.learning.growth.kernels.bounds import LEAST_BLOCK
from engine.learning.growth.kernels.categories import (
    fair_share,
    fill_buckets,
    merit_between,
    split_by_value,
    split_in_two,
)
from engine.learning.growth.kernels.held import find_places, is_held, lay_out
from engine.learning.growth.kernels.layout import (
    CHI_SQUARE,
    ENTROPY,
    FIRST_BLANK_ENTRY,
    GINI,
    NO_GAIN,
    NOT_DRAWN,
    OTHER,
    PLAIN_NUMBER,
    PRUNED,
    PURE,
    SPLIT,
    TIE,
    TOO_DEEP,
    TOO_FEW_ROWS,
    Data,
    Focus,
    Held,
    Record,
    Scratch,
)
from engine.learning.growth.kernels.merit import (
    add_rows,
    is_constant,
    level_sums,
    present_count,
    random_below,
    row_of,
    weight_of,
    weight_sum,
    x_log_x,
)
from engine.learning.growth.kernels.numbers import search_number

# C4.5 considers columns whose gain is at least the average less this.
_C45_SLACK = 0.001
_MOST_CANCELLED = 16


@inlined
def _spread(entries: Ints, target: Floats, weights: Floats) -> tuple[float, float, float, float]:
    """The mean, the weight, and the sums of the distances from that mean and of their squares.

    They are summed about the first row's value, and again only if that is so far out as to cost precision.
    """
    mean = target[row_of(entries[0])]
    for _ in range(2):
        origin, weight, total, squares = mean, 0.0, 0.0, 0.0
        for index in range(len(entries)):
            own, distance = weight_of(entries[index], weights), target[row_of(entries[index])] - origin
            weight, total, squares = weight + own, total + own * distance, squares + own * distance * distance
        mean = origin + total / weight
        # The mean is rounded, so a little is left.
        left = total - weight * (mean - origin)
        error = squares - (mean - origin) * (total + left)
        if squares <= _MOST_CANCELLED * error:
            break
    return mean, weight, left, error


@inlined
def open_node(data: Data, focus: Focus, node: Record) -> int:
    """Totals the node's rows. Returns SPLIT, or the reason not to search it."""
    rules, state, totals = data.rules[0], focus.state[0], focus.totals
    entries = data.entries[0, node.start : node.end]
    if len(entries) == 1:
        return PURE
    weight = error = 0.0
    if len(data.target):
        state.origin, weight, total, error = _spread(entries, data.target, data.weights)
        state.slots, totals[0], focus.scale[0] = 1, total, 1.0
        state.tolerance, state.most_merit = TIE * error, error
        is_pure, state.error = error == 0, error
    else:
        # The low levels of two classes are all the first one's counts.
        is_pair = rules.classes == 2
        for label in range(rules.classes):
            totals[label] = 0.0
            focus.slot[label] = 0 if is_pair else label
        add_rows(totals, entries, data, focus.slot, 0.0)
        slots, heaviest = 0, 0.0
        for label in range(rules.classes):
            if totals[label] > 0:
                weight, heaviest = weight + totals[label], max(heaviest, totals[label])
                focus.slot[label], totals[slots] = 0 if is_pair else slots, totals[label]
                slots += 1
        state.slots, state.square_sum = slots, 0.0
        state.entropy_sum = -x_log_x(weight, data.x_log_x) if rules.measure == ENTROPY else 0.0
        for slot in range(slots):
            error += totals[slot] * (1 - totals[slot] / weight)
            state.entropy_sum += x_log_x(totals[slot], data.x_log_x) if rules.measure == ENTROPY else 0.0
            focus.scale[slot] = weight / totals[slot] if rules.measure == CHI_SQUARE else 1.0
            state.square_sum += focus.scale[slot] * totals[slot] * totals[slot] / weight
        state.tolerance = TIE * weight
        state.most_merit = error if rules.measure == GINI else weight * slots
        is_pure, state.error = slots == 1, error
        error = weight - heaviest if rules.counts_mistakes else error
    state.weight = weight
    if is_pure:
        return PURE
    if node.depth >= rules.max_depth:
        return TOO_DEEP
    if len(entries) < rules.min_split:
        return TOO_FEW_ROWS
    if rules.level_step > 0 and len(entries) > LEAST_BLOCK:
        state.mean_level = (totals[1] if rules.is_counted else level_sums(entries, False)[1]) / weight
    return PRUNED if error < rules.least_error else SPLIT


@inlined
def draw_columns(data: Data, focus: Focus, held: Held, node: Record) -> None:
    """Marks the columns to search: all that vary in the node, or a forest's draw from those."""
    rules, drawn, columns = data.rules[0], focus.drawn, len(data.columns)
    if is_held(focus, node):
        find_places(data, focus, held, node)
    else:
        for column in range(columns):
            entries = data.entries[column, node.start : node.end]
            is_other = data.columns[column].is_category or entries[-1] >= FIRST_BLANK_ENTRY
            drawn[column] = NOT_DRAWN if is_constant(entries) else OTHER if is_other else PLAIN_NUMBER
    wanted, varying = rules.columns_per_split + 0, 0
    for column in range(columns if wanted < columns else 0):
        varying += drawn[column] != NOT_DRAWN
    for column in range(columns if wanted < varying else 0):
        if drawn[column]:
            is_drawn = random_below(varying, rules.seed, node, -1 - column) < wanted
            drawn[column] *= is_drawn
            wanted, varying = wanted - is_drawn, varying - 1


@inlined
def clear_findings(focus: Focus, is_shared: bool) -> None:
    """A thread that has a node to itself keeps track of where the findings are, as most nodes have one."""
    state, columns = focus.state[0], len(focus.findings)
    for column in range(state.found_start, state.found_end):
        finding = focus.findings[np.uint64(column)]
        finding.branches = finding.is_allowed = finding.left_count = 0
        finding.merit = finding.gain = finding.score = 0.0
    state.found_start, state.found_end = (0, columns) if is_shared else (columns, 0)


@inlined
def search_column(
    data: Data, focus: Focus, scratch: Scratch, node: Record, column: int, floor: float
) -> None:
    """Fills in the column's finding. Splits whose merit is not above the floor may be passed over."""
    rules, state, finding = data.rules[0], focus.state[0], focus.findings[column]
    entries, table = data.entries[column, node.start : node.end], data.x_log_x
    state.found_start, state.found_end = min(state.found_start, column), max(state.found_end, column + 1)
    if is_held(focus, node):
        lay_out(data, scratch.held, node, column)
    spread = left_weight = 0.0
    by_value = data.columns[column].is_category and rules.one_branch_a_value
    if data.columns[column].is_category:
        finding.is_grouped = True
        count = fill_buckets(entries, data, focus, scratch)
        between = merit_between(data, focus, scratch, count)
        if by_value:
            spread = split_by_value(data, focus, scratch, column, count, between)
        elif between > floor or floor == 0:
            share = fair_share(entries, data, focus, count, between) if rules.is_fair and count > 2 else 1.0
            left_weight = split_in_two(data, focus, scratch, node, column, count, share)
    else:
        left_weight = search_number(data, focus, scratch, node, column, floor)
    if not finding.branches:
        return

    gain = finding.merit if rules.measure == CHI_SQUARE else finding.merit / state.weight
    if rules.is_c45:
        blank_weight = weight_sum(entries[present_count(entries) :], data)
        # A number's finding already holds C4.5's charge for the cuts that were tried.
        gain = gain * (1 - blank_weight / state.weight) + finding.gain
        if gain <= 0 and not by_value:
            finding.branches = 0
    finding.gain = finding.score = gain
    if rules.by_ratio:
        # The split's own entropy is (W log W - the sum of w log w over its branches) / W.
        if not by_value:
            spread = x_log_x(left_weight, table) + x_log_x(state.weight - left_weight, table)
        finding.score = gain * state.weight / (x_log_x(state.weight, table) - spread)


@inlined
def choose_column(data: Data, focus: Focus, node: Record) -> int:
    """The column to split by. If there is none, it returns -1 and gives the node its reason."""
    rules, state = data.rules[0], focus.state[0]
    least_gain = 0.0
    if rules.is_c45:
        total = count = 0.0
        for column in range(len(focus.findings)):
            if focus.findings[column].branches and data.columns[column].is_averaged:
                total, count = total + focus.findings[column].gain, count + 1
        least_gain = total / count - _C45_SLACK if count else math.inf
    tolerance = state.tolerance if rules.measure == CHI_SQUARE else state.tolerance / state.weight
    best, bar = -1, 0.0
    least_gain = max(least_gain, rules.min_gain - tolerance)
    for column in range(state.found_start, state.found_end):
        finding = focus.findings[np.uint64(column)]
        if finding.score > bar and finding.branches and finding.gain >= least_gain:
            best, bar = column, finding.score + tolerance
    if best < 0:
        varies = allowed = False
        for column in range(len(focus.findings)):
            varies |= focus.drawn[column] != NOT_DRAWN
            allowed |= focus.findings[column].is_allowed != 0
        node.stop = TOO_FEW_ROWS if varies and not allowed else NO_GAIN
    return best
