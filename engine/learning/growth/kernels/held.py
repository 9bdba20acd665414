"""Small subtrees, whose columns are not partitioned.

The rows of the subtree's root are held, each with its place in every column. A node below finds its own
rows' places by counting, for many columns at once, and lays out only the columns that it has to scan.
"""

import numpy as np

from engine.jit import inlined
from engine.learning.growth.kernels.lanes import BYTE_LANES, load, spread, store
from engine.learning.growth.kernels.layout import RANK_SHIFT, Data, Focus, Held, Record
from engine.learning.growth.kernels.merit import is_constant, present_count, row_of

# A place fits in a byte. Counting takes time as the square of a node's rows.
MOST_HELD, MOST_IN_A_CHILD = 127, 72
# A held row's marks, for a block of columns: its places, and then its ranks.
MARKS = 2 * BYTE_LANES
# A rank with this bit is a category's or a blank's.
_SIGN = 128


@inlined
def is_held(focus: Focus, node: Record) -> bool:
    return focus.state[0].held_start <= node.start < focus.state[0].held_end  # type: ignore[no-any-return]


@inlined
def hold(data: Data, focus: Focus, held: Held, node: Record) -> None:
    focus.state[0].held_start, focus.state[0].held_end = node.start, node.end
    rows = data.entries[0, node.start : node.end]
    for place in range(len(rows)):
        held.number_of[row_of(rows[place])] = place
    for column in range(len(data.columns)):
        entries = data.entries[column, node.start : node.end]
        marks = held.marks[column // BYTE_LANES, column % BYTE_LANES :]
        before, rank = entries[0], _SIGN * data.columns[column].is_category
        # A column that stopped varying above was not partitioned.
        has_own_rows = not is_constant(entries)
        for place in range(len(entries)):
            entry = held.entries[column, place] = entries[place]
            at = np.uint8(held.number_of[row_of(entry)] if has_own_rows else place) * MARKS
            rank, before = rank + ((entry ^ before) >> RANK_SHIFT != 0), entry
            marks[at], marks[at + BYTE_LANES] = place, rank
        for entry in entries[present_count(entries) if has_own_rows else len(entries) :]:
            marks[held.number_of[row_of(entry)] * MARKS + BYTE_LANES] |= _SIGN


@inlined
def find_places(data: Data, focus: Focus, held: Held, node: Record) -> None:
    """Of the node's rows, in each column. It also marks the columns that vary, as `draw_columns` would."""
    entries, zero = data.entries[0, node.start : node.end], spread(np.int8(0))
    for block in range(len(held.marks)):
        marks, before, places = held.marks[block], held.before[block], held.places[block]
        first_rank = load(marks, held.number_of[row_of(entries[0])] * MARKS + BYTE_LANES)
        varies = signs = zero
        for index in range(len(entries)):
            at = held.number_of[row_of(entries[index])] * MARKS
            store(before, index * BYTE_LANES, load(marks, at))
            rank = load(marks, at + BYTE_LANES)
            varies, signs = varies | (rank != first_rank), signs | rank
        store(focus.drawn, block * BYTE_LANES, varies + (varies & (signs < zero)))
        # Two rows at a time, as their counts do not wait for each other.
        for index in range((len(entries) + 1) // 2):
            at = 2 * index * BYTE_LANES
            one, two, first, second = load(before, at), load(before, at + BYTE_LANES), zero, zero
            for other in range(len(entries)):
                rival = load(before, other * BYTE_LANES)
                first, second = first + (rival < one), second + (rival < two)
            store(places, at, first)
            store(places, at + BYTE_LANES, second)


@inlined
def lay_out(data: Data, held: Held, node: Record, column: int) -> None:
    """Puts a column's entries where partitions would have."""
    entries, own = data.entries[column, node.start : node.end], held.entries[column]
    block, lane = np.uint64(column // BYTE_LANES), column % BYTE_LANES
    for index in range(len(entries)):
        at = np.uint64(index * BYTE_LANES + lane)
        entries[np.uint8(held.places[block, at])] = own[np.uint8(held.before[block, at])]
