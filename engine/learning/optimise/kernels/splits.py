"""Choosing one split of a sketch: greedily for a leaf, or for a node with the rest held fixed."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import borrowed, inlined, inner
from engine.learning.growth.kernels.layout import Record, Records
from engine.learning.growth.kernels.prefetch import prefetch
from engine.learning.optimise.kernels.sketch import LEAF, Rows, borrowed_rows, divide, goes_right, leaf_below
from engine.learning.optimise.kernels.vectors import LANES, add_four, four_from

_ROWS_AHEAD = 8


@inlined
def _ask_ahead(data: Rows, order: Ints, at: int) -> None:
    row = np.int64(order[min(at + _ROWS_AHEAD, len(order) - 1)])
    prefetch(data.bins, row * data.bins.shape[1])
    prefetch(data.bins, (row + 1) * data.bins.shape[1] - 1)
    prefetch(data.amounts, row * data.amounts.shape[1])


@inner
def propose(
    data: Rows, node: Record, order: Ints, first: int, last: int, cells: Floats, queue: Ints
) -> float:
    """Gives the node the split on these columns that lowers squared error most. Returns that fall.

    With `share` of the weight on the left, the fall is the sum over the targets of
    (left total - share * whole total)^2, over left weight * (1 - share).
    `cells` has a row for each bin, and two more. Its width is that of the amounts, rounded up to whole lanes.
    """
    data, cells = borrowed_rows(data), borrowed(cells)
    width = data.amounts.shape[1]
    whole, left = cells[-1, :width], cells[-2, :width]
    flat = cells[data.offsets[first] : data.offsets[last]]
    for place in range(len(flat)):
        for part in range(flat.shape[1]):
            flat[place, part] = 0.0
    for part in range(cells.shape[1]):
        cells[-1, part] = 0.0
    for at in range(node.start, node.end):
        _ask_ahead(data, order, at)
        amounts, bins = data.amounts[np.uint64(order[at])], data.bins[np.uint64(order[at])]
        for part in range(0, width, LANES):
            four = four_from(amounts, part)
            add_four(cells, len(cells) - 1, part, four)
            for column in range(np.uint64(first), np.uint64(last)):
                add_four(cells, data.offsets[column] + bins[column], part, four)
    weight, rows = whole[-2], whole[-1]
    main = 0
    for part in range(width - 2):
        main = part if whole[part] > whole[main] else main

    best = 0.0
    for column in range(first, last):
        own, is_category = cells[data.offsets[column] : data.offsets[column + 1]], data.is_category[column]
        count = 0
        for place in range(len(own)):
            if own[place, width - 2] > 0 and (place or is_category):
                # Categories are put in order of the main class's share, or of the mean.
                at = count
                while (
                    is_category
                    and at
                    and (
                        own[queue[at - 1], main] * own[place, width - 2]
                        > own[place, main] * own[queue[at - 1], width - 2]
                    )
                ):
                    queue[at] = queue[at - 1]
                    at -= 1
                queue[at] = place
                count += 1
        for blank_left in range(1 if is_category or own[0, width - 2] == 0 else 2):
            for part in range(width):
                left[part] = own[0, part] * blank_left
            mask = -1 if is_category else 1 - blank_left
            for place in queue[:count]:
                for part in range(width):
                    left[part] += own[place, part]
                mask &= ~(1 << place) if is_category else -1
                if data.min_leaf <= left[-1] <= rows - data.min_leaf:
                    share, squares = left[-2] / weight, 0.0
                    for part in range(width - 2):
                        squares += (left[part] - share * whole[part]) ** 2
                    # Cross-multiplied, to spare the division.
                    if share < 1 and squares > best * left[-2] * (1 - share):
                        best = squares / (left[-2] * (1 - share))
                        node.column, node.cut, node.mask = column, place, mask
    return best


@inner
def refit_splits(
    data: Rows, nodes: Records, totals: Floats, order: Ints, spare: Ints, pulls: Floats, least_gain: float
) -> None:
    """From the top down, gives each node the split that best suits the subtrees and leaves below it.

    This is Carreira-Perpiñán and Tavallali's alternating optimisation. `pulls` has a place for each bin.
    """
    data, nodes = borrowed_rows(data), borrowed(nodes)
    # What a row is worth in a leaf is linear in its amounts: -(y - mean)^2 is 2 * mean * y - mean^2,
    # apart from y^2, which is the same in every leaf.
    rates = np.zeros((len(nodes), totals.shape[1] - 1))
    for index in range(len(nodes)):
        total, main = totals[index], 0
        for part in range(len(total) - 2):
            mean = total[part] / total[-2] if total[-2] > 0 else 0.0
            rates[index, part] = (1 - data.hardness) * 2 * mean
            rates[index, -1] -= (1 - data.hardness) * mean * mean
            main = part if total[part] > total[main] else main
        rates[index, main] += data.hardness

    # Each row's leaf on the left and on the right of the last node that it passed.
    ends = np.empty((len(order), 2), np.int32)
    for index in range(len(nodes)):
        node = nodes[index]
        if node.column == LEAF:
            continue
        for place in range(len(pulls)):
            pulls[place] = 0.0
        # A row's pull is how much more it is worth on the right than on the left.
        whole = best = 0.0
        for at in range(node.start, node.end):
            _ask_ahead(data, order, at)
            row = np.uint64(order[at])
            bins = data.bins[row]
            side = goes_right(node, bins[node.column], data.is_category)
            # The parent has already followed the row's own way down. Left children have odd places.
            if index:
                ends[row, side] = ends[row, 1 - index % 2]
            else:
                ends[row, side] = leaf_below(nodes, node.left + side, bins, data.is_category)
            ends[row, 1 - side] = leaf_below(nodes, node.left + 1 - side, bins, data.is_category)
            one, other = np.uint64(ends[row, 0]), np.uint64(ends[row, 1])
            pull = 0.0
            for part in range(rates.shape[1]):
                pull += data.amounts[row, part] * (rates[other, part] - rates[one, part])
            whole += pull
            best += pull * side
            for column in range(len(bins)):
                pulls[np.uint64(data.offsets[column] + bins[column])] += pull
        best += least_gain
        for column in range(len(data.is_category)):
            own = pulls[data.offsets[column] : data.offsets[column + 1]]
            if data.is_category[column]:
                right, mask = 0.0, 0
                for place in range(len(own)):
                    right, mask = right + max(own[place], 0.0), mask | (own[place] > 0) << place
                if right > best:
                    best, node.column, node.mask = right, column, mask
                continue
            right = whole - min(own[0], 0.0)
            for place in range(1, len(own)):
                right -= own[place]
                if right > best:
                    best, node.column, node.cut, node.mask = right, column, place, own[0] > 0
        divide(data, nodes, index, order, spare)
