"""One step of the search: rebuild part of the sketch with as many leaves, and keep it if it is worth more."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inner, kernel
from engine.learning.growth.kernels.layout import Records
from engine.learning.optimise.kernels.sketch import (
    LEAF,
    Rows,
    add_up,
    copy_subtree,
    divide,
    keep_best_leaves,
    send_down,
)
from engine.learning.optimise.kernels.splits import propose, refit_splits
from engine.learning.optimise.kernels.vectors import LANES

# The columns of a step's draws, each from 0 to 1.
WHERE, WHAT, REPLACED, SOURCE, COLUMN, CUT = range(6)
DRAWS = 6
# The kind of step is the first whose bound is above the draw WHAT. Past them all, a split is inserted.
POLISH, EXTEND, DROP, REPLACE = 0.0, 0.05, 0.2, 0.55
# Where a new split comes from, by the draw SOURCE: elsewhere in the sketch, a column's best, or its middle.
BORROWED, BEST_CUT = 0.3, 0.65


@kernel
def take_steps(
    data: Rows, sketch: Records, order: Ints, most_leaves: int, draws: Floats, least_gain: float
) -> Records:
    """Returns the new sketch. `order` lists the rows node by node, and is kept that way."""
    room = 8 * most_leaves + 16
    nodes, trial, other = (
        np.empty(room, sketch.dtype),
        np.empty(room, sketch.dtype),
        np.empty(room, sketch.dtype),
    )
    count = copy_subtree(sketch, 0, nodes)
    totals, gains = np.empty((room, data.amounts.shape[1])), np.empty(room)
    rows, spare = np.empty_like(order), np.empty_like(order)
    cells = np.empty((data.offsets[-1] + 2, -(-data.amounts.shape[1] // LANES) * LANES))
    queue, pulls = np.empty(data.offsets[-1], np.int64), np.empty(data.offsets[-1])
    for draw in draws:
        top = _some_split(nodes[:count], draw[WHERE])
        start, end = nodes[top].start, nodes[top].end
        size = copy_subtree(nodes, top, trial)
        for place in range(start, end):
            rows[place] = order[place]
        leaves = most_leaves - (count - size) // 2
        add_up(data, trial[:size], rows, totals)
        before = keep_best_leaves(data, trial[:size], totals, leaves, least_gain)

        if draw[WHAT] >= EXTEND:
            _change(data, trial, size, rows, draw, cells, queue)
        size = send_down(data, trial, other, rows, spare)
        if draw[WHAT] >= POLISH:
            size = _overgrow(
                data, other, size, max(leaves, size // 2) + leaves // 2 + 2, rows, spare, gains, cells, queue
            )
        after = -np.inf
        for turn in range(4):
            add_up(data, other[:size], rows, totals)
            last, after = after, keep_best_leaves(data, other[:size], totals, leaves, least_gain)
            size = copy_subtree(other, 0, trial)
            # Refitting stops once it has settled, or is too far behind to catch up.
            if turn == 3 or after <= last + least_gain or (turn and after + 2 * (after - last) < before):
                break
            copy_subtree(trial, 0, other)
            add_up(data, other[:size], rows, totals)
            refit_splits(data, other[:size], totals, rows, spare, pulls, least_gain)

        if after > before + least_gain:
            for place in range(start, end):
                order[place] = rows[place]
            for index in range(size):
                trial[index].left += count - 1
                nodes[count + index - 1 if index else top] = trial[index]
            count = copy_subtree(nodes, 0, other)
            copy_subtree(other, 0, nodes)
    return nodes[:count].copy()


@inner
def _some_split(nodes: Records, draw: float) -> int:
    """The root, if the draw is not positive or nothing is split."""
    wanted = int(max(draw, 0.0) * (len(nodes) // 2))
    for index in range(len(nodes)):
        wanted -= nodes[index].column != LEAF
        if wanted < 0:
            return index
    return 0


@inner
def _change(
    data: Rows, nodes: Records, size: int, order: Ints, draw: Floats, cells: Floats, queue: Ints
) -> None:
    """Drops a split, or puts a new one in its place or above it."""
    index = _some_split(nodes[:size], 2 * draw[REPLACED] - 1)
    node = nodes[index]
    nodes[size] = nodes[size + 1] = node
    if draw[WHAT] < DROP and node.column != LEAF:
        other = nodes[node.left + (draw[CUT] < 0.5)]
        node.column, node.cut, node.mask, node.left = other.column, other.cut, other.mask, other.left
        return
    if draw[WHAT] < REPLACE:
        nodes[size].column = nodes[size + 1].column = LEAF
    column = int(draw[COLUMN] * len(data.is_category))
    if draw[SOURCE] < BORROWED:
        other = nodes[_some_split(nodes[:size], draw[CUT])]
        node.column, node.cut, node.mask = other.column, other.cut, other.mask
    elif draw[SOURCE] < BEST_CUT:
        propose(data, node, order, column, column + 1, cells, queue)
    else:
        # The middle of three rows' values. Such a cut can pay off a level later, when no cut gains now.
        rows = order[node.start : node.end]
        place = int(draw[CUT] * len(rows))
        one = data.bins[rows[place], column]
        two = data.bins[rows[(place + len(rows) // 3) % len(rows)], column]
        three = data.bins[rows[(place + 2 * len(rows) // 3) % len(rows)], column]
        node.column, node.cut = column, max(min(one, two), min(max(one, two), three))
        node.cut -= node.cut == data.offsets[column + 1] - data.offsets[column] - 1
        node.mask = int(draw[CUT] * 2.0**52) * 0x2545F4914F6CDD1D >> 1
    node.left = size


@inner
def _add_children(data: Rows, nodes: Records, index: int, size: int, order: Ints, spare: Ints) -> None:
    nodes[index].left = size
    nodes[size].column = nodes[size + 1].column = LEAF
    divide(data, nodes, index, order, spare)


@inner
def _overgrow(
    data: Rows,
    nodes: Records,
    size: int,
    leaves: int,
    order: Ints,
    spare: Ints,
    gains: Floats,
    cells: Floats,
    queue: Ints,
) -> int:
    """Grows best first to this many leaves. Returns the number of nodes.

    While a leaf waits, it holds its proposed split, and its gain is positive.
    """
    searched = 0
    while True:
        for index in range(searched, size):
            gains[index] = 0.0
            if nodes[index].column == LEAF and nodes[index].depth < data.max_depth and size < 2 * leaves - 1:
                gains[index] = propose(data, nodes[index], order, 0, len(data.is_category), cells, queue)
        searched, best = size, 0
        for index in range(size):
            best = index if gains[index] > gains[best] else best
        if gains[best] <= 0 or size >= 2 * leaves - 1:
            break
        gains[best] = 0.0
        _add_children(data, nodes, best, size, order, spare)
        size += 2
    for index in range(size):
        if gains[index] > 0:
            nodes[index].column = LEAF
    return size
