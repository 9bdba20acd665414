"""The one grower. Every learner, fold, trial and forest goes through `grow`."""

import heapq
import math
import threading
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.learning.growth.assembly import Subtrees, assemble
from engine.learning.growth.kernels.layout import Record
from engine.learning.growth.kernels.steps import (
    BEST_ONLY,
    CHOOSE,
    DIVIDE,
    NO_MORE,
    ONE_SPLIT,
    PARTITION,
    WHOLE_SUBTREE,
)
from engine.learning.growth.workspace import SHARED_WORK, GrowthWorkspace, Subtree
from engine.learning.problem import Problem
from engine.parallel import parallel_heap, thread_count
from engine.progress import SILENT, Progress
from engine.tree.routing import Placement, place
from engine.tree.shape import Shape
from engine.tree.tree import Stop, Tree

# Minus a node's rows, its id and its record.
_Task = tuple[int, int, Record]
# A node is left to one thread unless it is this many times a thread's share of the rows that wait.
_MOST_OF_A_SHARE = 1.5
# A large tree is grown in enough parts to report progress.
_STEPS_OF_PROGRESS, _ENTRIES_FOR_PROGRESS = 32, 2_000_000
# In best-first growth, it is quicker to grow a subtree this small whole than to steer it node by node.
_TRIFLING_ENTRIES = 10_000


def grow(
    problem: Problem,
    rows: Ints,
    progress: Progress = SILENT,
    *,
    depth: int = 0,
    weights: Floats | None = None,
    columns_per_split: int | None = None,
    least_error: float = 0.0,
    copies: float = 1.0,
) -> Tree:
    """An unpruned tree of these distinct rows, whose root counts as being at `depth`.

    `weights` has a positive value for each of the rows, at its place in the table, and replaces
    the problem's. A node whose error, as `prune_by` measures it, is below `least_error` is pruned unseen.
    `copies` tells the fair measure how many of the rows stand for one real row.
    """
    if not problem.features or not len(rows):
        return _single_leaf(problem, rows, weights)
    workspace = GrowthWorkspace(problem, rows, progress, weights, is_whole_table=depth == 0)
    workspace.data.rules["least_error"] = least_error
    workspace.data.rules["copies"] = copies
    if columns_per_split is not None:
        workspace.data.rules["columns_per_split"] = columns_per_split
    root, most_leaves = workspace.root(depth), problem.settings.max_leaves
    subtrees = _grow_all(workspace, root) if most_leaves is None else _grow_best(workspace, root, most_leaves)
    placed = workspace.placed_rows()
    # A full tree can be as large as its table, so each stage is let go of before the next is made.
    workspace.release()
    grown, estimates = assemble(
        subtrees,
        workspace,
        lambda bare: problem.estimates(bare.shape, Placement(placed, bare.start, bare.end), weights),
    )
    return problem.tree(replace(estimates, shape=grown.shape), grown.stop)


def usual_columns(problem: Problem) -> int:
    """How many columns a split of a forest's tree sees."""
    columns = len(problem.features)
    return max(1, round(math.sqrt(columns)) if problem.classes else math.ceil(columns / 2))


def _single_leaf(problem: Problem, rows: Ints, weights: Floats | None) -> Tree:
    shape, values = Shape.of([None]), problem.target.values[rows]
    stop = Stop.TOO_FEW_ROWS if not len(rows) else Stop.PURE if values.min() == values.max() else Stop.NO_GAIN
    estimates = problem.estimates(shape, place(shape, problem.table, rows), weights)
    return problem.tree(estimates, np.array([stop], np.int8))


def _size(node: Record) -> int:
    return int(node["end"] - node["start"])


def _split_once(workspace: GrowthWorkspace, node: Record) -> Subtree:
    subtree = workspace.start_subtree(node)
    if len(workspace.column_parts(_size(node))) == 1 and not workspace.is_chaid:
        workspace.take(ONE_SPLIT, subtree)
    elif workspace.search(subtree, BEST_ONLY):
        workspace.take(CHOOSE | DIVIDE, subtree)
        workspace.share(PARTITION, subtree)
    return workspace.finish_subtree(subtree)


def _grow_subtree(workspace: GrowthWorkspace, node: Record) -> Subtree:
    leaves = workspace.most_leaves(node)
    subtree = workspace.start_subtree(node, most_nodes=2 * leaves)
    state = workspace.focus.state[0]
    room = 2 * len(workspace.scratch.buckets) + leaves
    while state["node"] != NO_MORE:
        if state["key_count"] + room > len(subtree.keys):
            filled = subtree.keys[: state["key_count"]]
            subtree.keys = np.empty((2 * len(subtree.keys) + room, 3), np.int32)
            subtree.keys[: len(filled)] = filled
        workspace.take(WHOLE_SUBTREE, subtree)
    return workspace.finish_subtree(subtree)


def _grow_all(workspace: GrowthWorkspace, root: Record) -> Subtrees:
    """The largest node first. Threads share its columns while it is most of the work, then take one each."""
    rows, columns, threads = _size(root), len(workspace.columns), thread_count()
    largest = 0 if workspace.is_chaid else max(rows // _STEPS_OF_PROGRESS, _ENTRIES_FOR_PROGRESS // columns)
    too_few_to_share = 2 * SHARED_WORK // columns
    subtrees, joining, done, rows_left = Subtrees(), threading.Lock(), 0.0, rows

    def work(task: _Task) -> list[_Task]:
        nonlocal done, rows_left
        size, node_id, node = -task[0], task[1], task[2]
        with joining:
            # Subtrees get smaller towards the end, so that the threads finish together.
            share = max(rows_left / (2 * threads), too_few_to_share) if threads > 1 else rows
            is_whole = size <= min(share, largest)
            rows_left -= size * is_whole
        subtree = (_grow_subtree if is_whole else _split_once)(workspace, node)
        children = [] if is_whole else [(_size(child), child) for child in subtree.nodes[1:]]
        with joining:
            shift = subtrees.add(node_id, subtree)
            rows_left -= size * (not is_whole and not children)
            done += _effort(size) - sum(_effort(own) for own, _ in children)
            workspace.progress.report(min(done / _effort(rows), 1.0))
        return [(-own, shift + index, child) for index, (own, child) in enumerate(children, 1)]

    waiting = sorted(work((-rows, 0, root)))
    while waiting and -waiting[0][0] > max(_MOST_OF_A_SHARE * rows_left / threads, too_few_to_share):
        for task in work(heapq.heappop(waiting)):
            heapq.heappush(waiting, task)
    parallel_heap(work, waiting)
    return subtrees


def _effort(rows: int) -> float:
    """Of growing all that is below a node, roughly."""
    return rows * math.log2(rows + 1)


def _grow_best(workspace: GrowthWorkspace, root: Record, most_leaves: int) -> Subtrees:
    """Makes the split that gains most, again and again."""
    subtrees = Subtrees()
    # Each is (-merit, start, the subtree that holds the node's split, its index there, the subtree's shift).
    offers: list[tuple[float, int, Subtree, int, int]] = []
    trifling = 0 if workspace.is_chaid else _TRIFLING_ENTRIES // len(workspace.columns)

    root_merit = 0.0

    def offer(subtree: Subtree, index: int, shift: int) -> None:
        nonlocal root_merit
        node = subtree.nodes[index]
        if node["branches"]:
            root_merit = root_merit or node["merit"]
            # In single precision, merits that differ by rounding tie, and the leftmost node wins.
            merit = float(np.float32(node["merit"] / root_merit))
            heapq.heappush(offers, (-merit, int(node["start"]), subtree, index, shift))

    def search(node_id: int, node: Record) -> None:
        subtree = (_grow_subtree if _size(node) <= trifling else _split_once)(workspace, node)
        offer(subtree, 0, subtrees.add(node_id, subtree))

    search(0, root)
    leaves = 1
    while offers:
        _, _, subtree, index, shift = heapq.heappop(offers)
        node = subtree.nodes[index]
        if leaves + node["branches"] - 1 > most_leaves:
            node["stop"] = Stop.LEAF_LIMIT
            continue
        leaves += int(node["branches"]) - 1
        workspace.progress.report(leaves / most_leaves)
        for child in range(node["first_child"], node["first_child"] + node["branches"]):
            if _size(subtree.nodes[0]) <= trifling:
                offer(subtree, child - shift, shift)
            else:
                search(child, subtree.nodes[child - shift])
    return subtrees
