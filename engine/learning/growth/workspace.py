"""The arrays that the kernels work in, set up for one problem and one set of rows."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column, Kind
from engine.errors import InputError
from engine.learning.growth.kernels import layout
from engine.learning.growth.kernels.bounds import LEAST_BLOCK
from engine.learning.growth.kernels.ceilings import MOST_ROWS, MOST_ROWS_OF_ONE_SUM
from engine.learning.growth.kernels.chaid import merging_room, rank_by_interval, search_by_merging
from engine.learning.growth.kernels.held import MARKS, MOST_HELD
from engine.learning.growth.kernels.lanes import BYTE_LANES, FLOAT_LANES
from engine.learning.growth.kernels.layout import Data, Focus, Held, Record, Records, Scratch
from engine.learning.growth.kernels.ordering import fill_entries
from engine.learning.growth.kernels.steps import NO_MORE, OPEN, SEARCH, take_steps
from engine.learning.growth.sorting import kernel_view, sorted_among, sorted_values, without_repeats
from engine.learning.problem import Problem, Role
from engine.parallel import parallel_map, thread_count
from engine.progress import Progress
from engine.settings import Algorithm, Criterion, CutSearch, PruneBy

_MEASURES = {
    Criterion.MSE: layout.SQUARES,
    Criterion.GINI: layout.GINI,
    Criterion.ENTROPY: layout.ENTROPY,
    Criterion.GAIN_RATIO: layout.ENTROPY,
    Criterion.CHI_SQUARE: layout.CHI_SQUARE,
}
# A category with this many values for each training row gains much by chance alone.
_C45_MANY_VALUES = 0.3
_CHAID_INTERVALS = 10
_CHAID_MOST_VALUES = 5000
_MOST_CELLS = 100_000_000
_LEAST_STEP = 1e-100
_NO_LIMIT = 2**31 - 1
# Less work than this is not worth handing to another thread.
SHARED_WORK = 100_000
_LONG_WORK, _MOST_PARTS_EACH = 4_000_000, 3


@dataclass(eq=False)
class Subtree:
    """A node, at index 0, and what has been grown below it."""

    nodes: Records
    # Shape (keys, 3), as make_children writes them.
    keys: Ints


class GrowthWorkspace:
    """The sorted entries and the buffers for growing one tree. It hands the steps to the kernels."""

    def __init__(
        self,
        problem: Problem,
        rows: Ints,
        progress: Progress,
        weights: Floats | None = None,
        is_whole_table: bool = False,
    ) -> None:
        """`is_whole_table` says that the rows are all that may be learned from, as in a fold."""
        if problem.table.rows >= layout.BLANK_RANK:
            raise InputError(
                f"The table has {problem.table.rows:,} rows; the limit is {layout.BLANK_RANK - 1:,}."
            )
        self.problem, self.rows, self.progress = problem, rows, progress
        self.columns = [problem.table.columns[position] for position in problem.features]
        self.is_chaid = problem.settings.algorithm is Algorithm.CHAID
        self._is_whole_table = is_whole_table
        self._own = threading.local()
        self._slots = max(2, len(problem.classes))
        self._padded_columns = -(-len(self.columns) // BYTE_LANES) * BYTE_LANES
        self._bucket_counts = [self._most_buckets(column) for column in self.columns]
        described = np.zeros(len(self.columns), layout.COLUMN)
        described["is_category"] = [column.kind is Kind.CATEGORY for column in self.columns]
        described["group_start"] = np.cumsum(self._bucket_counts) - self._bucket_counts
        close_values = np.empty(0)
        if problem.settings.algorithm is Algorithm.C45:
            described["is_averaged"] = self._averaged_columns()
            by_rank = parallel_map(self._values_if_close, self.columns)
            sizes = np.array([len(values) for values in by_rank])
            described["has_close_values"], described["value_start"] = sizes > 0, np.cumsum(sizes) - sizes
            close_values = np.concatenate(by_rank)
        weights = problem.weights if weights is None else weights
        counts = _counts(problem, rows, weights)
        levels, step = _levels(problem, rows, 1 if counts is None else counts)
        self.data = Data(
            rules=_rules(problem, step if weights is None or counts is not None else 0.0, counts is not None),
            columns=described,
            entries=self._entries(levels),
            target=kernel_view(np.empty(0) if problem.classes else problem.target.values),
            weights=kernel_view(np.empty(0) if weights is None else weights),
            x_log_x=self._logarithms(weights),
            values=close_values,
        )

    @cached_property
    def training_rows(self) -> Bools:
        """The rows whose values set CHAID's intervals and C4.5's cuts."""
        marked = np.zeros(len(self.problem.roles), bool)
        marked[self.rows] = True
        return marked if self._is_whole_table else marked | (self.problem.roles == Role.TRAIN.value)

    def _averaged_columns(self) -> Bools:
        """C4.5's average gain leaves out categories with many values, unless there is no other column."""
        many = _C45_MANY_VALUES * np.count_nonzero(self.training_rows) - 1e-6
        has_many = np.array(
            [one.kind is Kind.CATEGORY and len(one.spec.labels) >= many for one in self.columns]
        )
        return np.asarray(~has_many | has_many.all())

    def _values_if_close(self, column: Column) -> Floats:
        """The value of each rank, if any two are too close for C4.5 to cut between them."""
        if column.kind.has_labels:
            return np.empty(0)
        values = without_repeats(column.values[sorted_among(column, self.rows).present_rows])
        return values if (values[:-1] + layout.C45_LEAST_GAP >= values[1:]).any() else np.empty(0)

    def _most_buckets(self, column: Column) -> int:
        values = len(column.spec.labels)
        if column.kind is not Kind.CATEGORY and not (self.is_chaid and values):
            return _CHAID_INTERVALS + 1
        most = _CHAID_MOST_VALUES if self.is_chaid else _MOST_CELLS // self._slots
        if values > most:
            raise InputError(
                f"{column.name!r} has {values:,} values; the limit here is {most:,}. Leave it out."
            )
        return values + 1

    def _entries(self, levels: Floats) -> Ints:
        labels = np.full(self.problem.table.rows, -1, np.int16)
        labels[self.rows.astype(np.intp)] = levels.astype(np.int16)
        entries = np.empty((len(self.columns), len(self.rows) + 1), np.int64)

        def fill(first: int, last: int) -> None:
            for index in range(first, last):
                self.progress.check()
                column = self.columns[index]
                order = sorted_among(column, self.rows)
                fill_entries(order.order, order.present, labels, entries[index])
                if self.is_chaid and not column.kind.has_labels:
                    bounds = _interval_bounds(sorted_values(column, self.training_rows))
                    rank_by_interval(entries[index, :-1], kernel_view(column.values), bounds)

        parallel_map(lambda part: fill(*part), self.column_parts(len(labels)))
        return entries

    def _logarithms(self, weights: Floats | None) -> Floats:
        if _measure(self.problem) != layout.ENTROPY:
            return np.empty(0)
        total = float(len(self.rows))
        if weights is not None:
            own = weights[self.rows]
            total = own.sum()
            if total > 4 * len(own) or (own != np.floor(own)).any():
                return np.empty(0)
        counts = np.arange(total + 1)
        return np.asarray(counts * np.log2(np.maximum(counts, 1)))

    def column_parts(self, rows: int) -> list[tuple[int, int]]:
        """Ranges of columns to hand to threads: one each or, if they take long, a few to even out their ends.

        A thread that takes over another's range has to fetch it from that core's cache.
        """
        columns, work = len(self.columns), rows * len(self.columns)
        each = _MOST_PARTS_EACH if self.is_chaid else min(1 + work // _LONG_WORK, _MOST_PARTS_EACH)
        parts = max(1, min(columns, each * thread_count(), work // SHARED_WORK))
        return [(columns * part // parts, columns * (part + 1) // parts) for part in range(parts)]

    @property
    def focus(self) -> Focus:
        """This thread's."""
        if not hasattr(self._own, "focus"):
            self._own.focus = Focus(
                state=np.zeros(1, layout.STATE),
                slot=(np.arange(layout.CLASS_MASK + 1) > layout.COUNT_MASK).astype(np.int32),
                totals=np.zeros(self._slots),
                scale=np.zeros(self._slots),
                drawn=np.zeros(self._padded_columns, np.int8),
                findings=np.zeros(len(self.columns), layout.FINDING),
                groups=np.zeros(sum(self._bucket_counts), np.uint16),
                side_of=np.empty(self.problem.table.rows, np.uint8),
                branch_of=np.empty(self.problem.table.rows, np.uint16),
            )
        return self._own.focus  # type: ignore[no-any-return]

    @property
    def scratch(self) -> Scratch:
        """This thread's."""
        if not hasattr(self._own, "scratch"):
            buckets, blocks = max(self._bucket_counts), self._padded_columns // BYTE_LANES
            self._own.scratch = Scratch(
                left=np.zeros(self._slots),
                axis=np.zeros(self._slots),
                buckets=np.zeros(buckets, layout.BUCKET),
                cells=np.empty(buckets * self._slots),
                spare=np.empty(len(self.rows) + buckets, np.int64),
                blocks=np.empty(len(self.rows) // LEAST_BLOCK + 1, layout.BLOCK),
                ceilings=np.zeros(self._padded_columns + FLOAT_LANES),
                per_row=np.empty((3, MOST_ROWS // 2)),
                excesses=np.zeros(MOST_ROWS_OF_ONE_SUM * FLOAT_LANES),
                steps=np.empty(2 * self._slots, np.int64),
                held=Held(
                    number_of=np.empty(self.problem.table.rows, np.uint8),
                    entries=np.empty((len(self.columns), min(len(self.rows), MOST_HELD)), np.int64),
                    marks=np.zeros((blocks, MOST_HELD * MARKS), np.int8),
                    before=np.empty((blocks, MOST_HELD * BYTE_LANES), np.int8),
                    places=np.empty((blocks, MOST_HELD * BYTE_LANES), np.int8),
                ),
            )
        return self._own.scratch  # type: ignore[no-any-return]

    def placed_rows(self) -> Ints:
        """The rows, each in its node's stretch."""
        return self.data.entries[0, :-1].astype(np.int32) & layout.ROW_MASK

    def release(self) -> None:
        """Frees the large arrays once no more steps will be taken."""
        del self.data, self._own

    def root(self, depth: int = 0) -> Record:
        node = np.zeros(1, layout.NODE)[0]
        node["end"], node["depth"] = len(self.rows), depth
        return node

    def most_leaves(self, node: Record) -> int:
        rules, rows = self.data.rules[0], int(node["end"] - node["start"])
        levels = max(int(rules["max_depth"] - node["depth"]), 0)
        return rows if rules["one_branch_a_value"] or levels >= rows.bit_length() else 2**levels

    def start_subtree(self, node: Record, most_nodes: int = 0) -> Subtree:
        """Takes the node in hand on this thread, with room for its children or for `most_nodes`."""
        buckets = max(self._bucket_counts)
        subtree = Subtree(
            np.empty(most_nodes or buckets + 1, layout.NODE), np.empty((2 * buckets, 3), np.int32)
        )
        subtree.nodes[0] = node
        state = self.focus.state[0]
        state["node"], state["top"], state["node_count"], state["key_count"] = 0, NO_MORE, 1, 0
        state["held_end"] = 0
        return subtree

    def finish_subtree(self, subtree: Subtree) -> Subtree:
        state = self.focus.state[0]
        nodes = subtree.nodes[: state["node_count"]]
        if 2 * len(nodes) < len(subtree.nodes):
            nodes = nodes.view(layout.NODE_BYTES).copy().view(layout.NODE)
        return Subtree(nodes, subtree.keys[: state["key_count"]].copy())

    def take(self, steps: int, subtree: Subtree, column: int = 0) -> None:
        """Takes the steps on this thread."""
        self.progress.check()
        last = len(self.columns)
        take_steps(steps, column, last, self.data, self.focus, self.scratch, subtree.nodes, subtree.keys)

    def share(self, step: int, subtree: Subtree) -> None:
        """Takes a step with the columns divided among threads."""
        focus = self.focus

        def take_part(part: tuple[int, int]) -> None:
            self.progress.check()
            if step & SEARCH and self.is_chaid:
                room = merging_room(len(self.scratch.buckets))
                search_by_merging(*part, self.data, focus, self.scratch, subtree.nodes, room)
            else:
                take_steps(step, *part, self.data, focus, self.scratch, subtree.nodes, subtree.keys)

        parallel_map(take_part, self.column_parts(int(subtree.nodes[0]["end"] - subtree.nodes[0]["start"])))

    def search(self, subtree: Subtree, manner: int = 0) -> bool:
        """Finds every column's best split of the subtree's root, unless it has a reason to be a leaf."""
        self.take(OPEN | manner, subtree)
        if subtree.nodes[0]["stop"] != layout.SPLIT:
            return False
        self.share(SEARCH | manner, subtree)
        return True


def _measure(problem: Problem) -> int:
    assert problem.settings.criterion
    return _MEASURES[problem.settings.criterion]


def _counts(problem: Problem, rows: Ints, weights: Floats | None) -> Floats | int | None:
    """The weights of two classes' rows, if the levels can hold them."""
    if len(problem.classes) != 2:
        return None
    if weights is None:
        return 1
    own = weights.take(rows)
    return own if own.max() <= layout.COUNT_MASK and (own == np.floor(own)).all() else None


def _levels(problem: Problem, rows: Ints, counts: Floats | int) -> tuple[Floats, float]:
    """Each row's level, and the step between levels if they say how good a cut is, or else 0."""
    values = problem.target.values.take(rows)
    if len(problem.classes) == 2:
        return (values * layout.COUNT_MASK + 1) * counts, 0.0 if _measure(problem) == layout.ENTROPY else 1.0
    if problem.classes:
        return values, 0.0
    values -= values.min()
    step = max(float(values.max()) / layout.CLASS_MASK, _LEAST_STEP)
    return np.rint(values / step), step


def _rules(problem: Problem, level_step: float, is_counted: bool) -> Records:
    settings = problem.settings
    assert settings.min_leaf and settings.min_split
    values = {
        "measure": _measure(problem),
        "classes": len(problem.classes),
        "max_depth": _NO_LIMIT if settings.max_depth is None else settings.max_depth,
        "min_split": max(settings.min_split, 2 * settings.min_leaf),
        "min_leaf": settings.min_leaf,
        "min_gain": settings.min_gain,
        "columns_per_split": _NO_LIMIT,
        "seed": settings.seed,
        "one_branch_a_value": settings.algorithm in (Algorithm.ID3, Algorithm.C45),
        "by_ratio": settings.criterion is Criterion.GAIN_RATIO,
        "is_c45": settings.algorithm is Algorithm.C45,
        "is_random": settings.splitter is CutSearch.RANDOM,
        "counts_mistakes": settings.prune_by is PruneBy.COST,
        "is_fair": settings.algorithm is Algorithm.AUTO,
        "is_counted": is_counted,
        "copies": 1.0,
        "significance": settings.significance,
        "level_step": level_step,
    }
    rules = np.zeros(1, layout.RULES)
    for name, value in values.items():
        rules[name] = value
    return rules


def _interval_bounds(values: Floats) -> Floats:
    """The upper ends of CHAID's intervals of equal count. Few values each keep their own."""
    distinct = without_repeats(values)
    if len(distinct) <= _CHAID_INTERVALS:
        return distinct
    ends = -(-np.arange(1, _CHAID_INTERVALS) * len(values) // _CHAID_INTERVALS) - 1
    # A commonest top value would otherwise swallow the interval before it.
    return np.unique(np.minimum(values[ends], distinct[-2]))
