"""The data that the kernels share.

entry   One row in one column, packed in 64 bits: the value's rank, the row's level, and the row.
        Each column's entries are sorted, with blanks last, and a node owns one stretch of them.
level   A row's class, or its numeric target rounded to one of 1,024 even steps. With two classes it is the
        row's count, in the lower or the upper half of the bits: its weight if all are small and whole, or 1.
slot    A class's position among those that the node has. A numeric target has one slot.
bucket  The rows of a node that share one value of a column.
merit   A split's gain times the node's weight or, for chi-square, the statistic.
excess  A branch's total in a slot, less its fair share: (branch's weight / node's weight) * node's total.

For squared error, Gini impurity and chi-square, a split's merit is the sum over its branches and slots of
scale * excess^2 / the branch's weight. Two branches have opposite excesses, so with weights w and W - w it is
W * sum(scale * excess^2) / (w * (W - w)). For entropy it is a sum of terms x log x.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.jit import borrowed, inlined

Records = NDArray[Any]
Record = Any

CLASS_BITS = 10
CLASS_MASK = (1 << CLASS_BITS) - 1
COUNT_BITS = CLASS_BITS // 2
COUNT_MASK = (1 << COUNT_BITS) - 1
ROW_BITS = 27
ROW_MASK = (1 << ROW_BITS) - 1
RANK_SHIFT = ROW_BITS + CLASS_BITS
# With these bits set, an entry is the greatest that its rank can have.
RANK_END = (1 << RANK_SHIFT) - 1
BLANK_RANK = (1 << 26) - 1
FIRST_BLANK_ENTRY = BLANK_RANK << RANK_SHIFT
MOST_BRANCHES = 1 << 16

# What a split is measured by.
SQUARES, GINI, ENTROPY, CHI_SQUARE = range(4)

# The values of engine.tree.tree.Stop. They are repeated because the cache key covers only this package.
SPLIT, PURE, NO_GAIN, TOO_DEEP, TOO_FEW_ROWS, PRUNED = range(6)

# In Focus.drawn: a column that is not searched, a number without blanks in the node, and any other.
NOT_DRAWN, PLAIN_NUMBER, OTHER = range(3)

# Merits that differ by less than this share of the largest possible merit are a tie.
TIE = 1e-11
# C4.5 tries no cut between neighbours that are this close.
C45_LEAST_GAP = 1e-5


def _record(whole: str, real: str, small: str = "") -> np.dtype[Any]:
    kinds = {"f8": real, "i4": whole, "u2": small}
    return np.dtype([(name, kind) for kind, names in kinds.items() for name in names.split()], align=True)


RULES = _record(
    "measure classes max_depth min_split min_leaf columns_per_split seed "
    # Flags. `is_counted` says that there are two classes, whose levels hold the weights.
    "one_branch_a_value by_ratio is_c45 is_random counts_mistakes is_fair is_counted",
    # `copies` is how many of the rows stand for one real row.
    "min_gain least_error significance level_step copies",
)
# C4.5 leaves some columns out of its average gain, and needs the values of those with close ones.
COLUMN = _record("is_category group_start is_averaged has_close_values value_start", "")
# What CHAID's merging knows of a group. It is linked to its neighbours by rank and by `place`.
GROUP = _record("partner before after lower higher changed_at searched_at", "place")
# `start` and `end` bound the node's entries. A full tree's nodes outgrow the cache, so two fields serve
# twice: until a node is split, `merit` is its weight, and `first_child` links the stack of nodes that wait.
NODE = _record(
    "first_child branches column key_start key_count start end depth", "merit", "blank unseen saw_blanks stop"
)
# numpy copies plain bytes several times faster than records.
NODE_BYTES = np.dtype((np.void, NODE.itemsize))
# The node in hand. Numeric targets are taken less `origin`, so that sums stay small.
# Columns outside `found_start` to `found_end` have no finding. The held rows are a stretch of the entries.
STATE = _record(
    "node top node_count key_count slots found_start found_end held_start held_end",
    "weight error origin tolerance entropy_sum square_sum most_merit mean_level floor",
)
# A column's best split. A cut has `left_count` present rows on its left; groups are in Focus.groups.
FINDING = _record("branches left_count blank is_grouped is_allowed", "merit gain score")
# The sums of some entries' levels. See `bounds`.
BLOCK = _record("", "weight total rise")
BUCKET = _record("rows order branch best_branch", "weight key")


class Data(NamedTuple):
    """Shared by every thread."""

    rules: Records
    columns: Records
    # Shape (columns, rows + 1).
    entries: Ints
    # By table row. `target` is used for numbers only, and `weights` is empty if all are 1.
    target: Floats
    weights: Floats
    # x log2 x of each whole number, or empty if weights are not whole.
    x_log_x: Floats
    # The value of each rank, from COLUMN.value_start on.
    values: Floats


class Focus(NamedTuple):
    """What is known about the node in hand. Threads that share a node share this."""

    state: Records
    # By level, for classes.
    slot: Ints
    # By slot: the weight of each class, or the sum of a numeric target; and each one's factor in merit.
    totals: Floats
    scale: Floats
    # By column.
    drawn: Ints
    findings: Records
    # The branch of each bucket, from COLUMN.group_start on.
    groups: NDArray[np.uint16]
    # By table row, for two branches and for more. A byte a row is kinder to the processor's cache.
    side_of: NDArray[np.uint8]
    branch_of: NDArray[np.uint16]


class Held(NamedTuple):
    """The rows of a small subtree, which have numbers of their own. See `held`."""

    # By table row.
    number_of: NDArray[np.uint8]
    # Shape (columns, rows), as they stood at the subtree's root.
    entries: Ints
    # These three have a flat row for each block of columns, with a lane a column. `marks` is by number.
    marks: Ints
    # For each row of the node in hand, its places at the subtree's root and in the node.
    before: Ints
    places: Ints


class Scratch(NamedTuple):
    """One thread's own."""

    # By slot.
    left: Floats
    axis: Floats
    buckets: Records
    # The buckets' totals, flat, with a row of `cell_width` values for each.
    cells: Floats
    spare: Ints
    blocks: Records
    # By column. They take three factors for each cut, lanes for each row and two steps for each slot.
    ceilings: Floats
    per_row: Floats
    excesses: Floats
    steps: Ints
    held: Held


@inlined
def all_borrowed(data: Data, focus: Focus, scratch: Scratch) -> tuple[Data, Focus, Scratch]:
    """numba cannot map over a tuple of unlike arrays, so each is named."""
    rules, columns, entries, target, weights, x_log_x, values = data
    state, slot, totals, scale, drawn, findings, groups, side_of, branch_of = focus
    left, axis, buckets, cells, spare, blocks, ceilings, per_row, excesses, steps, held = scratch
    number_of, own_entries, marks, before, places = held
    b = borrowed
    of_columns, of_rows = (b(drawn), b(findings), b(groups)), (b(side_of), b(branch_of))
    for_ceilings = b(ceilings), b(per_row), b(excesses), b(steps)
    held = Held(b(number_of), b(own_entries), b(marks), b(before), b(places))
    return (
        Data(b(rules), b(columns), b(entries), b(target), b(weights), b(x_log_x), b(values)),
        Focus(b(state), b(slot), b(totals), b(scale), *of_columns, *of_rows),
        Scratch(b(left), b(axis), b(buckets), b(cells), b(spare), b(blocks), *for_ceilings, held),
    )
