"""Carrying out a split: making its children, and moving every column's entries to them."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Ints
from engine.jit import inlined
from engine.learning.growth.kernels.held import MOST_HELD, MOST_IN_A_CHILD, hold, is_held
from engine.learning.growth.kernels.layout import (
    FIRST_BLANK_ENTRY,
    GINI,
    RANK_END,
    SPLIT,
    Data,
    Focus,
    Records,
    Scratch,
)
from engine.learning.growth.kernels.merit import count_up_to, is_constant, present_count, row_of, weight_sum
from engine.learning.growth.kernels.prefetch import AHEAD, LINE, prefetch

_SHORT = 8000


@inlined
def make_children(data: Data, focus: Focus, nodes: Records, keys: Ints, column: int) -> None:
    """Gives the node in hand the column's split, and notes each row's branch.

    A category's key is (a row that has it, its branch, the column). A cut's has the rows before and after it.
    """
    state, finding = focus.state[0], focus.findings[column]
    node = nodes[state.node]
    children = nodes[state.node_count : state.node_count + finding.branches]
    node.first_child, node.branches, node.column = state.node_count, finding.branches, column
    node.merit, node.stop, node.key_start, node.saw_blanks = finding.merit, SPLIT, state.key_count, False
    for child in children:
        child.end, child.merit = 0, 0.0

    entries = data.entries[column, node.start : node.end]
    groups, is_category = focus.groups[data.columns[column].group_start :], data.columns[column].is_category
    start = run = before = 0
    while start < len(entries):
        # A run is one bucket, or else one side of the cut, or the blanks.
        is_blank = entries[start] >= FIRST_BLANK_ENTRY
        if finding.is_grouped:
            branch, rows = groups[run] + 0, count_up_to(entries[start:], entries[start] | RANK_END)
        elif is_blank:
            branch, rows = finding.blank + 0, len(entries) - start
        else:
            branch, rows = run, present_count(entries) - start if run else finding.left_count + 0
        if is_blank:
            node.blank, node.saw_blanks = branch, True
        elif is_category or (start and branch != before):
            keys[state.key_count, 0] = row_of(entries[start if is_category else start - 1])
            keys[state.key_count, 1] = branch if is_category else row_of(entries[start])
            keys[state.key_count, 2] = column
            state.key_count += 1
        own = entries[start : start + rows]
        for index in range(len(own)):
            if len(children) == 2:
                focus.side_of[row_of(own[index])] = branch
            else:
                focus.branch_of[row_of(own[index])] = branch
        children[branch].end += rows
        children[branch].merit += weight_sum(own, data)
        start, run, before = start + rows, run + 1, branch
    node.key_count = state.key_count - node.key_start

    start, node.unseen = node.start + 0, 0
    for branch in range(len(children)):
        child = children[branch]
        child.start, child.end = start, start + child.end
        child.depth, child.branches = node.depth + 1, 0
        start = child.end
        if child.merit > children[node.unseen].merit * (1 + 1e-12):
            node.unseen = branch
    if not node.saw_blanks:
        node.blank = node.unseen
    state.node_count += len(children)


@inlined
def _deal(
    entries: Ints, start: int, count: int, spare: Ints, side_of: NDArray[np.uint8], kept: int, moved: int
) -> tuple[int, int]:
    """Keeps each entry or moves it. Both writes always happen, so that there is no branch to mispredict."""
    for index in range(count):
        entry = entries[np.uint64(start + index)]
        entries[np.uint64(kept + index)] = spare[np.uint64(moved)] = entry
        side = int(side_of[row_of(entry)])
        kept, moved = kept - side, moved + side
    return kept + count, moved


@inlined
def partition(
    data: Data, focus: Focus, scratch: Scratch, nodes: Records, first: int, last: int, may_hold: bool
) -> None:
    """Sorts these columns' entries by branch, keeping their order within each, unless its rows are held."""
    rules, node, branch_of = data.rules[0], nodes[focus.state[0].node], focus.branch_of
    children = nodes[node.first_child : node.first_child + node.branches]
    spare, largest = scratch.spare, 0
    for child in children:
        largest = max(largest, child.end - child.start)
    # With whole weights, a child of several classes has a Gini error of at least a half.
    is_whole = rules.measure == GINI and (rules.is_counted or not len(data.weights))
    are_pure = is_whole and node.merit > focus.state[0].error - 0.25
    will_search = node.depth + 1 < rules.max_depth and largest >= rules.min_split and not are_pure
    is_small = node.end - node.start <= MOST_HELD and largest <= MOST_IN_A_CHILD
    if may_hold and will_search and is_small and not is_held(focus, node):
        hold(data, focus, scratch.held, node)
    # The first column doubles as the list of each node's rows.
    last = last if will_search and not is_held(focus, node) else min(last, 1)
    # A cut leaves its own column in order, unless blanks go left.
    is_cut = not focus.findings[node.column].is_grouped and not (node.saw_blanks and node.blank == 0)
    in_order = node.column + 0 if is_cut else -1
    for column in range(first, last):
        entries = data.entries[column, node.start : node.end]
        # A constant column is left as it is, so below it has other nodes' rows, which must not be dealt.
        if column == in_order or (column and is_constant(entries)):
            continue
        kept = moved = 0
        if len(children) == 2:
            # A short stretch is soon over, so what comes next is the next column's.
            ahead = AHEAD if len(entries) > _SHORT else data.entries.shape[1]
            in_lines = len(entries) // LINE * LINE
            for line in range(0, in_lines, LINE):
                prefetch(entries, line + ahead)
                kept, moved = _deal(entries, line, LINE, spare, focus.side_of, kept, moved)
            kept, moved = _deal(entries, in_lines, len(entries) - in_lines, spare, focus.side_of, kept, moved)
        else:
            free = spare[len(entries) :]
            for branch in range(len(children)):
                free[branch] = children[branch].start - node.start
            for entry in entries:
                spare[free[branch_of[row_of(entry)]]] = entry
                free[branch_of[row_of(entry)]] += 1
        tail = entries[kept:]
        for index in range(len(tail)):
            tail[index] = spare[index]
