"""The best way to divide a column's categories. Blank counts as one more."""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inlined, inner
from engine.learning.growth.kernels.layout import (
    ENTROPY,
    MOST_BRANCHES,
    RANK_END,
    Data,
    Focus,
    Record,
    Records,
    Scratch,
)
from engine.learning.growth.kernels.merit import (
    add_rows,
    branch_merit,
    count_up_to,
    level_of,
    random_below,
    row_of,
    weight_of,
    x_log_x,
)

# Up to this many values, every grouping can be tried.
_EXHAUSTIVE = 12
_POWER_STEPS = 8
_MOVE_ROUNDS = 10
# Mallows' Cp: each mean that is fitted costs twice the variance of the noise.
_CHARGE = 2.0
_FEW_VALUES = 12
# Among so few, it is quicker to step to the next value than to search for it.
_FEW_ROWS = 400


@inner
def fill_buckets(entries: Ints, data: Data, focus: Focus, scratch: Scratch) -> int:
    """Totals the rows of each value, in rank order. Returns the number of buckets."""
    state = focus.state[0]
    count = index = 0
    while index < len(entries):
        bucket, cells = scratch.buckets[count], scratch.cells[count * state.slots :]
        for slot in range(state.slots):
            cells[slot] = 0.0
        rest, rows = entries[index:], 1
        if len(entries) > _FEW_ROWS:
            rows = count_up_to(rest, rest[0] | RANK_END)
        else:
            while rows < len(rest) and rest[np.uint64(rows)] <= rest[0] | RANK_END:
                rows += 1
        bucket.rows, bucket.order = rows, count
        bucket.weight = add_rows(cells, rest[: bucket.rows], data, focus.slot, state.origin)
        index += bucket.rows
        bucket.branch = bucket.best_branch = 0
        count += 1
    return count


@inner
def split_by_value(
    data: Data, focus: Focus, scratch: Scratch, column: int, count: int, merit: float
) -> float:
    """One branch for each bucket. Returns the sum of x log x over the branches' weights."""
    rules, state, finding = data.rules[0], focus.state[0], focus.findings[column]
    spread = 0.0
    large_enough = 0
    for index in range(count):
        bucket = scratch.buckets[index]
        spread += x_log_x(bucket.weight, data.x_log_x) if rules.by_ratio else 0.0
        large_enough += bucket.rows >= rules.min_leaf
        focus.groups[data.columns[column].group_start + index] = index
    finding.is_allowed = large_enough >= (2 if rules.is_c45 else count) and count <= MOST_BRANCHES
    if finding.is_allowed:
        finding.branches, finding.merit = count, merit if merit > state.tolerance else 0.0
    return spread


@inner
def split_in_two(
    data: Data, focus: Focus, scratch: Scratch, node: Record, column: int, count: int, share: float
) -> float:
    """Two groups of buckets, credited with this share of their merit. Returns the weight of one of them.

    Every stage is a series of moves of one bucket to the other side, each of which is then judged.
    """
    rules, state, finding = data.rules[0], focus.state[0], focus.findings[column]
    buckets, left, slots = scratch.buckets[:count], scratch.left, state.slots
    rows, in_bits = node.end - node.start, rules.measure == ENTROPY
    # A random grouping is a way to spare many values their advantage, which the fair measure does already.
    is_random = rules.is_random != 0 and not rules.is_fair
    by_order, every_grouping, single_moves = 0, 1, 2
    stage = every_grouping if slots > 2 and count <= _EXHAUSTIVE and not is_random else by_order
    if stage == by_order:
        for index in range(count if is_random else 0):
            buckets[index].key = random_below(1 << 30, rules.seed, node, (column << 32) + index)
        if not is_random:
            _key_by_main_contrast(buckets, scratch.cells, focus.totals, state, scratch.axis, left)
        sort_by_key(buckets)
    only_step = random_below(count - 1, rules.seed, node, column) if is_random else -1

    best = best_barred = best_weight = 0.0
    for _ in range(1 + _MOVE_ROUNDS):
        left_rows, weight, best_step = 0, 0.0, -1
        for slot in range(slots):
            left[slot] = 0.0
        for index in range(count):
            buckets[index].branch = 0
            if stage == single_moves and buckets[index].best_branch:
                left_rows, weight = _move(buckets, index, scratch.cells, left, slots, left_rows, weight)
        steps = count - 1 if stage == by_order else count
        if stage == every_grouping:
            steps = (1 << count - 1) - 1
        for step in range(steps):
            moved = buckets[step].order + 0 if stage == by_order else step
            if stage == every_grouping:
                # A Gray code: the lowest set bit of the step's number visits each grouping once.
                moved = 0
                while not (step + 1) >> moved & 1:
                    moved += 1
            left_rows, weight = _move(buckets, moved, scratch.cells, left, slots, left_rows, weight)
            merit = 0.0
            is_judged = 0 < left_rows < rows and (only_step < 0 or step == only_step)
            for side in range(2 if is_judged else 0):
                merit += branch_merit(
                    left, weight, side > 0, state, focus.totals, focus.scale, in_bits, data.x_log_x
                )
            allowed = rules.min_leaf <= left_rows <= rows - rules.min_leaf
            finding.is_allowed |= allowed
            if allowed and merit > best + state.tolerance:
                best, best_weight, best_step = merit, weight, step
            elif stage == single_moves:
                left_rows, weight = _move(buckets, moved, scratch.cells, left, slots, left_rows, weight)
            elif not allowed:
                best_barred = max(best_barred, merit)
        if best_step >= 0:
            _keep_grouping(buckets, best_step, stage == by_order, stage == every_grouping)
        if stage == by_order:
            # The order holds the best grouping of numbers and of two classes, unless a limit bars it.
            if is_random or (slots <= 2 and best_barred <= best + state.tolerance):
                break
            stage = every_grouping if count <= _EXHAUSTIVE else single_moves
        elif stage == every_grouping or best_step < 0:
            break

    # Other threads take the merit as their floor at any moment, so it is written only once.
    if best * share > 0:
        finding.branches, finding.merit = 2, best * share
        for index in range(count):
            branch = buckets[index].best_branch != buckets[0].best_branch
            focus.groups[data.columns[column].group_start + index] = branch
    return best_weight


@inlined
def merit_between(data: Data, focus: Focus, scratch: Scratch, count: int) -> float:
    """Of one branch for each bucket, which no grouping can beat."""
    state, in_bits, merit = focus.state[0], data.rules[0].measure == ENTROPY, 0.0
    for index in range(count):
        cells, weight = scratch.cells[index * state.slots :], scratch.buckets[index].weight
        merit += branch_merit(
            cells, weight, index < 0, state, focus.totals, focus.scale, in_bits, data.x_log_x
        )
    return merit


@inner
def fair_share(entries: Ints, data: Data, focus: Focus, count: int, between: float) -> float:
    """The share of a grouping's merit that is left once each value beyond two has been charged for.

    The error between the buckets is set against what the error within them would put there by chance.
    """
    state = focus.state[0]
    rows = len(entries) / data.rules[0].copies
    # Many values leave few rows to show the noise, so it is drawn towards the node's whole variance.
    doubt = max(count - _FEW_VALUES, 0)
    within = max(state.error - between, 0.0) + doubt * state.error / rows
    noise = within / (rows - count + doubt) if rows - count >= 1 else state.error
    if len(data.weights):
        noise *= _effect_of_weights(entries, data, focus)
    return max(1 - _CHARGE * (count - 2) * noise / between, 0.0) if between > 0 else 0.0


@inlined
def _effect_of_weights(entries: Ints, data: Data, focus: Focus) -> float:
    """How many times less certain a bucket's mean is than it would be with equal weights."""
    state, squares = focus.state[0], 0.0
    for entry in entries:
        if len(data.target):
            error = (data.target[row_of(entry)] - state.origin) ** 2
        else:
            # The squared distance of the row's class from the node's shares, whose squares sum to 1 - Gini.
            own = focus.totals[focus.slot[level_of(entry)]]
            error = 2 * (1 - own / state.weight) - state.error / state.weight
        squares += weight_of(entry, data.weights) ** 2 * error
    return squares / state.weight * len(entries) / state.error if state.error > 0 else 1.0


@inlined
def _move(
    buckets: Records, index: int, cells: Floats, left: Floats, slots: int, rows: int, weight: float
) -> tuple[int, float]:
    bucket = buckets[index]
    sign = 1 - 2 * bucket.branch
    bucket.branch = 1 - bucket.branch
    for slot in range(slots):
        left[slot] += sign * cells[index * slots + slot]
    return rows + sign * bucket.rows, weight + sign * bucket.weight


@inner
def _keep_grouping(buckets: Records, step: int, by_order: bool, by_gray_code: bool) -> None:
    for index in range(len(buckets)):
        if by_order:
            buckets[buckets[index].order].best_branch = index <= step
        elif by_gray_code:
            buckets[index].best_branch = ((step + 1) ^ (step + 1) >> 1) >> index & 1
        else:
            buckets[index].best_branch = buckets[index].branch


@inner
def _key_by_main_contrast(
    buckets: Records, cells: Floats, totals: Floats, state: Record, axis: Floats, turned: Floats
) -> None:
    """Keys buckets by their mean, one class's share, or the first principal component of their shares.

    That is found by power iteration: `turned` is the covariance of the buckets' shares times `axis`.
    """
    slots = state.slots
    for slot in range(slots):
        # Any start will do that is not at right angles to the answer, which a regular one often is.
        axis[slot] = math.sin(1.0 + slot * slot) if slots > 2 else 1.0 - slot
    for remaining in range(_POWER_STEPS if slots > 2 else 0, -1, -1):
        centre = 0.0
        for slot in range(slots):
            centre += axis[slot] * totals[slot] / state.weight
            turned[slot] = 0.0
        for index in range(len(buckets)):
            along = 0.0
            for slot in range(slots):
                along += axis[slot] * cells[index * slots + slot]
            key = along / buckets[index].weight - centre
            buckets[index].key = key
            for slot in range(slots if remaining else 0):
                turned[slot] += key * cells[index * slots + slot] / state.weight
        for slot in range(slots):
            axis[slot] = turned[slot]


@inner
def sort_by_key(buckets: Records) -> None:
    """A Shell sort of the `order` field, in place, as numpy's would make an array."""
    gap = len(buckets)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for index in range(gap, len(buckets)):
            held, place = buckets[index].order, index
            while place >= gap and buckets[buckets[place - gap].order].key > buckets[held].key:
                buckets[place].order = buckets[place - gap].order
                place -= gap
            buckets[place].order = held
