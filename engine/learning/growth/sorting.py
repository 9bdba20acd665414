"""Each column is sorted once. Regrowing, folds, tuning and forests all reuse that order."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column
from engine.learning.growth.kernels.ordering import NEW_VALUE, Order, begin_order, finish_order


@dataclass(frozen=True, eq=False)
class SortedColumn:
    """The order of a column's rows, and how many are not blank."""

    # Rows by rising value, then the blank ones. Each new value is marked.
    order: Order
    present: int

    @property
    def present_rows(self) -> Ints:
        return (self.order[: self.present] & np.uint32(NEW_VALUE - 1)).view(np.int32)


_FEW = 30
_TRIED, _FIRST = 20, 500
_sorted: WeakKeyDictionary[Column, SortedColumn] = WeakKeyDictionary()
_sorting: WeakKeyDictionary[Column, Lock] = WeakKeyDictionary()


def kernel_view(values: Floats) -> Floats:
    """Read-only and contiguous, whatever it was, since each other kind of array would compile again."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


def sorted_column(column: Column) -> SortedColumn:
    with _sorting.setdefault(column, Lock()):
        if column not in _sorted:
            _sorted[column] = _sort(kernel_view(column.values))
        return _sorted[column]


def sorted_among(column: Column, rows: Ints) -> SortedColumn:
    """An order that has at least these rows. A few are quicker to sort afresh than to pick from all."""
    if len(rows) * _FEW > len(column.values):
        return sorted_column(column)
    own = _sort(kernel_view(column.values[rows]))
    marks = own.order & np.uint32(NEW_VALUE)
    return SortedColumn(rows[own.order ^ marks].astype(np.uint32) | marks, own.present)


def one_never_repeats(columns: Sequence[Column]) -> bool:
    """Whether the likeliest of them has another value in each row. A tree needs its order anyway."""
    for column in columns[: -_TRIED - 1 : -1]:
        first = column.values[:_FIRST]
        if not column.kind.has_labels and len(set(first[first == first].tolist())) == _FIRST:
            found = sorted_column(column)
            return found.present == len(found.order) and bool(found.order[1:].min() >= NEW_VALUE)
    return False


def sorted_values(column: Column, among: Bools) -> Floats:
    """The present values of the marked rows, in order."""
    rows = sorted_column(column).present_rows
    return column.values[rows[among[rows]]]


def without_repeats(ordered: Floats) -> Floats:
    """As np.unique, without sorting again."""
    return ordered[np.append(ordered[1:] != ordered[:-1], True)] if len(ordered) else ordered


def _sort(values: Floats) -> SortedColumn:
    words, order = np.empty(len(values), np.int64), np.empty(len(values), np.uint32)
    row_mask = (1 << len(values).bit_length()) - 1
    present, is_made, lost_bits = begin_order(values, row_mask, words, order)
    if not is_made:
        words.sort()
        if not finish_order(words, present, row_mask, values, lost_bits, order):
            finish_order(np.argsort(values, kind="stable"), present, row_mask, values, lost_bits, order)
    return SortedColumn(order, present)
