"""A sketch: a two-way tree over binned rows, cheap to change. Its root is 0, and parents come first.

worth   What a node's rows are worth as one leaf. The search raises the sum over the leaves.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.jit import borrowed, inlined, inner, kernel
from engine.learning.growth.kernels.layout import Record, Records

LEAF = -1
# A category goes right if its bin's bit is set in `mask`, and another value if its bin is above `cut`.
# Bin 0 is blank, and always goes by the mask. The right child follows the left one.
NODE = np.dtype([(name, "i8") for name in ("column", "cut", "mask", "left", "start", "end", "depth")])
MOST_CATEGORY_BINS = 63


class Rows(NamedTuple):
    """What the search fits, and the limits that it keeps to."""

    # Shape (rows, columns).
    bins: Ints
    # Where each column's bins start in a histogram, and where the last one's end.
    offsets: Ints
    is_category: Bools
    # Shape (rows, targets + 2): weight times each class's probability, or times the number;
    # then the weight; then 1 for a real row and 0 for a made-up one.
    amounts: Floats
    # The share of worth that comes from right answers. The rest comes from squared error.
    hardness: float
    min_leaf: int
    min_split: int
    max_depth: int


@inlined
def borrowed_rows(data: Rows) -> Rows:
    arrays = borrowed(data.bins), borrowed(data.offsets), borrowed(data.is_category), borrowed(data.amounts)
    return Rows(*arrays, data.hardness, data.min_leaf, data.min_split, data.max_depth)


@inlined
def goes_right(node: Record, place: int, is_category: Bools) -> int:
    # Both are worked out, since a jump that hangs on the row would often be mispredicted.
    by_mask, by_cut = node.mask >> (place & 63) & 1, np.int64(place > node.cut)
    return by_mask if (place == 0) | is_category[np.uint64(node.column)] else by_cut  # type: ignore[return-value]


@inlined
def leaf_below(nodes: Records, index: int, bins: Ints, is_category: Bools) -> int:
    while nodes[np.uint64(index)].column != LEAF:
        node = nodes[np.uint64(index)]
        index = node.left + goes_right(node, bins[np.uint64(node.column)], is_category)
    return index


@inner
def divide(data: Rows, nodes: Records, index: int, order: Ints, spare: Ints) -> None:
    """Sorts the node's stretch of `order` by branch, and hands its children their parts."""
    node = nodes[index]
    rows = order[node.start : node.end]
    kept = moved = 0
    for row in rows:
        side = goes_right(node, data.bins[row, node.column], data.is_category)
        rows[kept] = spare[moved] = row
        kept, moved = kept + 1 - side, moved + side
    for place in range(moved):
        rows[kept + place] = spare[place]
    left, right = nodes[node.left], nodes[node.left + 1]
    left.start, left.end, right.start, right.end = node.start, node.start + kept, node.start + kept, node.end
    left.depth = right.depth = node.depth + 1


@inner
def add_up(data: Rows, nodes: Records, order: Ints, totals: Floats) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        node, total = nodes[index], totals[index]
        for part in range(len(total)):
            total[part] = (
                0.0 if node.column == LEAF else totals[node.left, part] + totals[node.left + 1, part]
            )
        for row in order[node.start : node.end if node.column == LEAF else node.start]:
            for part in range(len(total)):
                total[part] += data.amounts[np.uint64(row), part]


@kernel
def worth(total: Floats, hardness: float) -> float:
    """A leaf gets its heaviest class right. Its squared error is a constant less sum(total^2) / weight."""
    most = squares = 0.0
    for part in total[:-2]:
        most, squares = max(most, part), squares + part * part
    return hardness * most + (1 - hardness) * squares / total[-2]  # type: ignore[no-any-return]


@inner
def copy_subtree(source: Records, root: int, target: Records) -> int:
    """Level by level, to the front of `target`. Returns the number of nodes."""
    target[0] = source[root]
    count, index = 1, 0
    while index < count:
        node = target[index]
        if node.column != LEAF:
            target[count], target[count + 1] = source[node.left], source[node.left + 1]
            node.left = count
            count += 2
        index += 1
    return count


@kernel
def send_down(data: Rows, source: Records, target: Records, order: Ints, spare: Ints) -> int:
    """Copies a sketch while sorting the rows afresh, less the splits that part none. Returns its size.

    Branches of the source may share a subtree, and each gets its own copy.
    """
    target[0] = source[0]
    count, index = 1, 0
    while index < count:
        node = target[index]
        if node.column == LEAF or node.depth >= data.max_depth:
            node.column = LEAF
            index += 1
            continue
        target[count], target[count + 1] = source[node.left], source[node.left + 1]
        node.left = count
        divide(data, target, index, order, spare)
        middle = target[count].end
        if node.start < middle < node.end:
            count, index = count + 2, index + 1
        else:
            target[index] = target[count + (middle == node.start)]
            node.depth -= 1
    return count


@inner
def keep_best_leaves(data: Rows, nodes: Records, totals: Floats, most: int, least_gain: float) -> float:
    """Prunes to the subtree of at most this many leaves that is worth most, and returns that worth.

    Each leaf is charged `least_gain`, so that none is kept for nothing. `best[node, k]` is the most
    that the node's subtree is worth with k leaves, found from the best way to share k between its children.
    """
    best = np.full((len(nodes), most + 1), -np.inf)
    on_left, size = np.zeros((len(nodes), most + 1), np.int64), np.ones(len(nodes), np.int64)
    for index in range(len(nodes) - 1, -1, -1):
        if totals[index, -1] >= data.min_leaf or not index:
            best[index, 1] = worth(totals[index], data.hardness) - least_gain
        if nodes[index].column != LEAF and totals[index, -1] >= data.min_split:
            left = nodes[index].left
            size[index] = min(most, size[left] + size[left + 1])
            for one in range(1, size[left] + 1):
                for other in range(1, min(size[left + 1], most - one) + 1):
                    if best[left, one] + best[left + 1, other] > best[index, one + other]:
                        best[index, one + other] = best[left, one] + best[left + 1, other]
                        on_left[index, one + other] = one
    chosen = 1
    for leaves in range(2, size[0] + 1):
        chosen = leaves if best[0, leaves] > best[0, chosen] else chosen
    for index in range(len(nodes)):
        size[index] = 0 if index else chosen
    for index in range(len(nodes)):
        node = nodes[index]
        if size[index] <= 1:
            node.column = LEAF
        else:
            size[node.left] = on_left[index, size[index]]
            size[node.left + 1] = size[index] - size[node.left]
    return best[0, chosen]  # type: ignore[no-any-return]
