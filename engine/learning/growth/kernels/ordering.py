"""Turning a column into sorted entries."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.jit import inlined, inner, kernel
from engine.learning.growth.kernels.layout import BLANK_RANK, CLASS_BITS, ROW_BITS, ROW_MASK

Order = NDArray[np.uint32]
# In an order, the bit above the row marks a value that differs from the one before.
NEW_VALUE = ROW_MASK + 1
_SPAN, _TILE = 4096, 1024
_MANY, _MOST_DECIMALS = 2**15, 6
_MAGNITUDE = (1 << 63) - 1
_INFINITY = 0x7FF << 52


@kernel
def begin_order(values: Floats, row_mask: int, words: Ints, order: Order) -> tuple[int, bool, bool]:
    """Fills in the order, or else the words to sort. Threads would queue for the GIL between smaller steps.

    Returns the number of present values, whether the order is made, and whether the words lost bits.
    """
    values = _as_whole_numbers(values) if len(values) > _MANY else values
    present = _order_by_counting(values, order)
    if present >= 0:
        return present, True, False
    present, lost_bits = _pack(values.view(np.int64), row_mask, words)
    return present, False, lost_bits


@kernel
def finish_order(
    words: Ints, present: int, row_mask: int, values: Floats, lost_bits: bool, order: Order
) -> bool:
    """From the sorted words. It gives up if their lost bits have left many out of place."""
    if not _unpack(words, present, row_mask, order) or not lost_bits:
        return True
    if not _mend(words[:present], row_mask, values):
        return False
    _unpack(words, present, row_mask, order)
    for index in range(1, present):
        if order[index] < NEW_VALUE:
            order[index] |= (values[order[index]] != values[words[index - 1] & row_mask]) * NEW_VALUE
    return True


@inner
def _unpack(words: Ints, present: int, row_mask: int, order: Order) -> bool:
    """Marks each word that differs above the row. Returns whether any present ones do not."""
    order[0], later, ties = words[0] & row_mask, order[1:], 0
    for index in range(len(later)):
        differs = words[index + 1] > words[index] | row_mask
        later[index] = words[index + 1] & row_mask | differs * NEW_VALUE
        ties += (not differs) & (index + 1 < present)
    return ties > 0


@inner
def _as_whole_numbers(values: Floats) -> Floats:
    """Rounded decimals, scaled up. They then lose no bits to the row, so their many ties need no mending."""
    some, whole = values[len(values) // 2 :][:200], np.empty(len(values))
    for digits in range(_MOST_DECIMALS + 1):
        if _is_whole_times(10.0**digits, some, whole):
            return whole if digits and _is_whole_times(10.0**digits, values, whole) else values
    return values


@inner
def _is_whole_times(scale: float, values: Floats, whole: Floats) -> bool:
    is_whole = True
    for row in range(len(values)):
        whole[row] = np.rint(values[row] * scale)
        is_whole &= not abs(whole[row] / scale - values[row]) > 0
    return is_whole


@inner
def _order_by_counting(values: Floats, order: Order) -> int:
    """For whole numbers that lie close together, as categories' do. Returns how many are present, or -1."""
    lowest = 0.0
    for value in values:
        if value == value:
            lowest = np.floor(value) - _SPAN // 2
            break
    # The last place is for blanks.
    free, places = np.zeros(_SPAN + 1, np.uint32), np.empty(len(values), np.uint16)
    for start in range(0, len(values), _TILE):
        own, own_places, is_whole = values[start : start + _TILE], places[start:], abs(lowest) < 1e15
        # Without a branch, this is vectorised.
        for index in range(len(own)):
            value = own[index]
            is_near = (value == np.floor(value)) & (value >= lowest) & (value < lowest + _SPAN)
            is_whole &= is_near | (value != value)
            own_places[index] = np.int32(value - lowest if is_near else float(_SPAN))
        if not is_whole:
            return -1
    for own_place in places:
        free[own_place] += 1
    start = 0
    for place in range(len(free)):
        free[place], start = start, start + int(free[place])
    for row in range(len(values)):
        own_place = places[row]
        at = free[own_place]
        order[at], free[own_place] = row, at + 1
    for end in free[:_SPAN]:
        if 0 < end < len(order):
            order[end] |= NEW_VALUE
    return int(free[_SPAN - 1])


@inner
def _pack(bits: Ints, row_mask: int, words: Ints) -> tuple[int, bool]:
    """Puts the row in place of each value's lowest bits, so that numpy's fast plain sort carries it along.

    Returns the number of present values, and whether any lost a set bit.
    """
    present = lost = 0
    for row in range(len(bits)):
        magnitude = bits[row] & _MAGNITUDE
        is_present = magnitude <= _INFINITY
        key = (-magnitude if bits[row] < 0 else magnitude) if is_present else _MAGNITUDE
        words[row] = key & ~row_mask | row
        lost |= magnitude if is_present else 0
        present += is_present
    return present, lost & row_mask != 0


@inner
def _mend(words: Ints, row_mask: int, values: Floats) -> bool:
    """Sorts the values that only their lost bits tell apart. Gives up if there are many."""
    moves_left = 4 * len(words)
    for index in range(1, len(words)):
        word, place = words[np.uint64(index)], index
        if (word ^ words[np.uint64(index - 1)]) & ~row_mask:
            continue
        while place and (word ^ words[place - 1]) & ~row_mask == 0:
            if values[words[place - 1] & row_mask] <= values[word & row_mask]:
                break
            words[place], words[place - 1] = words[place - 1], word
            place -= 1
            moves_left -= 1
        if moves_left < 0:
            return False
    return True


@kernel
def fill_entries(order: Order, present: int, labels: Ints, entries: Ints) -> None:
    """`labels` has each table row's level, or -1 to leave it out. `entries` needs one place to spare."""
    # Where no row is left out, no write waits for the level before it.
    if len(entries) > len(order):
        _fill(order, present, labels, entries, True)
    else:
        _fill(order, present, labels, entries, False)


@inlined
def _fill(order: Order, present: int, labels: Ints, entries: Ints, takes_all: bool) -> None:
    count = np.uint64(0)
    for part, first_rank, mark in ((order[:present], 0, NEW_VALUE), (order[present:], BLANK_RANK, 0)):
        rank = np.int64(first_rank << CLASS_BITS)
        for index in range(len(part)):
            word = np.int64(part[index])
            rank += (word & mark) >> ROW_BITS - CLASS_BITS
            label = np.int64(labels[word & ROW_MASK])
            entries[count] = (rank + label << ROW_BITS) + (word & ROW_MASK)
            count += np.uint64(takes_all or label >= 0)
