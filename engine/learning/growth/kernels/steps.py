"""Splitting a node, in steps. Large nodes take them one at a time, to share each among threads."""

import math

from engine.arrays import Ints
from engine.jit import borrowed, inlined, kernel
from engine.learning.growth.kernels.bounds import assured_merit
from engine.learning.growth.kernels.ceilings import find_ceilings, has_ceilings
from engine.learning.growth.kernels.divide import make_children, partition
from engine.learning.growth.kernels.layout import (
    PLAIN_NUMBER,
    PURE,
    SPLIT,
    Data,
    Focus,
    Record,
    Records,
    Scratch,
    all_borrowed,
)
from engine.learning.growth.kernels.search import (
    choose_column,
    clear_findings,
    draw_columns,
    open_node,
    search_column,
)

OPEN, SEARCH, CHOOSE, DIVIDE, PARTITION = 1, 2, 4, 8, 16
# With OPEN and SEARCH: a column that cannot be the best may be left without a finding.
BEST_ONLY = 32
ONE_SPLIT = OPEN | SEARCH | BEST_ONLY | CHOOSE | DIVIDE | PARTITION
WHOLE_SUBTREE = ONE_SPLIT | 64
NO_MORE = -1
# A kernel cannot be interrupted, so it hands back after about this many entries.
_ENTRIES_A_CALL = 20_000_000


@kernel
def take_steps(
    steps: int, first: int, last: int, data: Data, focus: Focus, scratch: Scratch, nodes: Records, keys: Ints
) -> None:
    """Works on the node in hand, and on columns first to last. DIVIDE without CHOOSE splits by `first`.

    WHOLE_SUBTREE goes on through the stack of waiting nodes. The caller repeats it, with
    room for one more node's keys, until the node in hand is NO_MORE.
    """
    data, focus, scratch = all_borrowed(data, focus, scratch)
    nodes, keys = borrowed(nodes), borrowed(keys)
    rules, state = data.rules[0], focus.state[0]
    # Scores that rise with merit let each column start from the best so far, which saves most updates.
    shares_floor = steps & BEST_ONLY != 0 and not (rules.by_ratio or rules.is_c45)
    work = 0
    while (
        state.node != NO_MORE
        and work < _ENTRIES_A_CALL
        and state.key_count + len(scratch.buckets) <= len(keys)
    ):
        node = nodes[state.node]
        if steps & OPEN:
            node.stop = open_node(data, focus, node)
            if node.stop == SPLIT:
                draw_columns(data, focus, scratch.held, node)
                clear_findings(focus, not steps & SEARCH)
                is_assured = shares_floor and rules.level_step > 0 and not rules.is_random
                state.floor = assured_merit(data, focus, node) if is_assured else 0.0
        if steps & SEARCH and node.stop == SPLIT:
            _search_columns(data, focus, scratch, node, first, last, shares_floor)
        if steps & DIVIDE and node.stop == SPLIT:
            chosen = choose_column(data, focus, node) if steps & CHOOSE else first
            if chosen >= 0:
                make_children(data, focus, nodes, keys, chosen)
        if steps & PARTITION and node.branches:
            partition(data, focus, scratch, nodes, first, last, steps == WHOLE_SUBTREE)
        if steps != WHOLE_SUBTREE:
            return
        work += (node.end - node.start) * (last - first)
        for child in range(node.first_child, node.first_child + node.branches):
            # A single row is a leaf at sight.
            nodes[child].first_child, nodes[child].stop = state.top, PURE
            state.top = child if nodes[child].end - nodes[child].start != 1 else state.top + 0
        state.node = state.top
        if state.top != NO_MORE:
            state.top = nodes[state.top].first_child


@inlined
def _search_columns(
    data: Data, focus: Focus, scratch: Scratch, node: Record, first: int, last: int, shares_floor: bool
) -> None:
    """In order, as the earlier column wins a tie. Before them all, the likeliest has two turns."""
    state, floor = focus.state[0], focus.state[0].floor + 0.0
    # Other threads may not have finished the earlier columns, which costs only time.
    for column in range(first if shares_floor else 0):
        floor = max(floor, focus.findings[column].merit)
    is_bounded = shares_floor and has_ceilings(data, node.end - node.start)
    likeliest, highest = (
        find_ceilings(data, focus, scratch, node, first, last) if is_bounded else (-1, math.inf)
    )
    for turn in range(first - 2 * (likeliest >= 0), last):
        column = likeliest if turn < first else turn
        finding, drawn = focus.findings[column], focus.drawn[column]
        ceiling = scratch.ceilings[column] if is_bounded and drawn == PLAIN_NUMBER else math.inf
        # Until there is a split, even a column without gain has to say whether it allows one.
        may_win = ceiling > floor + state.tolerance / 2 or floor == 0
        if may_win and drawn and not finding.branches:
            # Unless equal values are in the way, it reaches its ceiling, and no lesser cut need be noted.
            own = max(floor, ceiling - 4 * state.tolerance) if turn == first - 2 else floor
            search_column(data, focus, scratch, node, column, own)
        if shares_floor and finding.branches:
            floor = max(floor, finding.merit - 2 * state.tolerance * (turn < first))
            # Most of a full tree's many tiny nodes have a split that nothing could beat.
            if max(floor - state.most_merit, finding.merit - highest) >= -state.tolerance / 2:
                break
