"""CHAID's search: merge a column's values while they do not differ, then test what is left."""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import borrowed, inner, kernel
from engine.learning.growth.kernels.categories import fill_buckets
from engine.learning.growth.kernels.layout import (
    FIRST_BLANK_ENTRY,
    GROUP,
    RANK_END,
    RANK_SHIFT,
    Data,
    Focus,
    Records,
    Scratch,
    all_borrowed,
)
from engine.learning.growth.kernels.merging import Merging, difference_of, link_groups, merge_groups
from engine.learning.growth.kernels.merit import row_of, weight_of
from engine.learning.growth.kernels.tails import log_groupings

MergingRoom = tuple[Ints, Records, Floats, Ints]


def merging_room(buckets: int) -> MergingRoom:
    """For the groups' names, the groups, and the scores and winners of two rankings."""
    names, groups = np.empty(buckets, np.int64), np.empty(buckets + 2, GROUP)
    return names, groups, np.empty((4, buckets)), np.empty((2, 2 * buckets), np.int64)


@kernel
def rank_by_interval(entries: Ints, values: Floats, bounds: Floats) -> None:
    """Gives each entry, as its rank, the interval that its value is in."""
    interval = 0
    for index in range(len(entries)):
        if entries[index] < FIRST_BLANK_ENTRY:
            while interval < len(bounds) and values[row_of(entries[index])] > bounds[interval]:
                interval += 1
            entries[index] = entries[index] & RANK_END | interval << RANK_SHIFT


@kernel
def search_by_merging(
    first: int, last: int, data: Data, focus: Focus, scratch: Scratch, nodes: Records, room: MergingRoom
) -> None:
    """Fills in these columns' findings. A score is -log10 of the adjusted p-value."""
    data, focus, scratch = all_borrowed(data, focus, scratch)
    rules, state = data.rules[0], focus.state[0]
    node = nodes[state.node]
    log_alpha = math.log(rules.significance)
    members, linked, scores, winners = (
        borrowed(room[0]),
        borrowed(room[1]),
        borrowed(room[2]),
        borrowed(room[3]),
    )
    for column in range(first, last):
        finding, entries = focus.findings[column], data.entries[column, node.start : node.end]
        if not focus.drawn[column]:
            continue
        count = fill_buckets(entries, data, focus, scratch)
        buckets = scratch.buckets[:count]
        is_ordered, has_blank = not data.columns[column].is_category, entries[-1] >= FIRST_BLANK_ENTRY
        merging = Merging(
            buckets,
            linked[: count + 2],
            scratch.cells,
            members[:2],
            state.slots + 0,
            len(data.target) > 0,
            is_ordered,
            count - 1 if is_ordered and has_blank else -1,
            len(entries) / state.weight,
            state.tolerance + 0.0,
        )
        link_groups(merging)
        _sum_squares(entries, buckets, data, state.origin)
        groups = merge_groups(merging, log_alpha, rules.min_leaf + 0, scores, winners)
        finding.is_allowed = groups > 1
        if groups < 2:
            continue

        branches = 0
        for index in range(count):
            place = data.columns[column].group_start + index
            if buckets[index].branch == index:
                members[branches], focus.groups[place] = index, branches
                branches += 1
            else:
                focus.groups[place] = focus.groups[place - index + buckets[index].branch]
        log_p, statistic = difference_of(members[:groups], merging)
        log_p = min(0.0, log_p + log_groupings(count, groups, is_ordered, has_blank, scores[0]))
        if log_p <= log_alpha and statistic > state.tolerance:
            finding.branches, finding.is_grouped = groups, True
            finding.merit = finding.score = max(-log_p / math.log(10), 1e-300)
            finding.gain = statistic / state.weight if len(data.target) else statistic


@inner
def _sum_squares(entries: Ints, buckets: Records, data: Data, origin: float) -> None:
    """The F test also needs each bucket's sum of squares, which goes in `key`."""
    start = 0
    for bucket in buckets:
        bucket.key = 0.0
        for entry in entries[start : start + (bucket.rows if len(data.target) else 0)]:
            bucket.key += weight_of(entry, data.weights) * (data.target[row_of(entry)] - origin) ** 2
        start += bucket.rows
