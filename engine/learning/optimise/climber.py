"""The local search on one set of rows, taken from size to size."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import Cancelled
from engine.learning.growth.candidates import each_candidate
from engine.learning.growth.grower import grow
from engine.learning.growth.kernels.layout import Records
from engine.learning.optimise.binning import Binning, binnings
from engine.learning.optimise.distillation import distilled
from engine.learning.optimise.finishing import tree_of
from engine.learning.optimise.kernels.sketch import LEAF, NODE, Rows, send_down, worth
from engine.learning.optimise.kernels.steps import COLUMN, DRAWS, DROP, POLISH, SOURCE, WHAT, take_steps
from engine.learning.problem import Problem
from engine.learning.pruning.complexity import collapse_points, node_errors
from engine.progress import SILENT, Progress
from engine.settings import PruneBy
from engine.tree.column_use import gain_importance
from engine.tree.tree import Stop, Tree

# In a distillation's units, in which a perfect tree is worth about 1.
LEAST_GAIN = 1e-9
# Right answers alone give the search no slope to follow, so squared error keeps a share.
_HARDNESS = 0.7
# Steps are handed over in batches of about this many rows, so that cancelling is quick.
_ROWS_A_BATCH = 200_000
# The fewest leaves at which a split can pay off a level later on both sides.
_LOOKAHEAD_LEAVES = 4
_MOST_COLUMNS = 200


def hardness(problem: Problem) -> float:
    """The share of a tree's worth that comes from right answers."""
    return _HARDNESS if problem.classes and problem.settings.prune_by is PruneBy.COST else 0.0


def _with_likeliest_columns(problem: Problem, rows: Ints, progress: Progress) -> Problem:
    """Every step reads every column. Each fold chooses by its own rows, or noise would seem to predict."""
    if len(problem.features) <= _MOST_COLUMNS:
        return problem
    gains = gain_importance(grow(problem, rows, progress.silent()))
    used = [at for at in np.argsort(-gains, kind="stable").tolist() if gains[at] > 0][: _MOST_COLUMNS // 2]
    others = (each.split.column for each in each_candidate(problem, rows, progress.silent(), 0.0))
    chosen = {*used, *islice((at for at in others if at not in used), _MOST_COLUMNS - len(used))}
    return replace(
        problem, features=tuple(at for at in problem.features if at in chosen) or problem.features[:1]
    )


class Climber:
    """Improves a tree of these rows at each size, and keeps the best of each."""

    def __init__(self, problem: Problem, rows: Ints, progress: Progress, fits_closely: bool = False) -> None:
        """To fit closely is to aim at the training error alone."""
        problem = _with_likeliest_columns(problem, rows, progress)
        self._problem, self._rows, self._progress = problem, rows, progress
        self._distillation = distilled(problem, rows, not fits_closely, progress)
        self._hardness = 0.999 if fits_closely and problem.classes else hardness(problem)
        self._binnings = binnings(problem, rows, is_exact=False)
        self._data = self._binned(self._binnings)
        self._random = np.random.default_rng([problem.settings.seed, 9])
        self._order = np.arange(len(self._distillation.rows), dtype=np.int32)
        self._sketch = np.zeros(1, NODE)
        self._sketch["column"], self._sketch["end"] = LEAF, len(self._order)
        self._leaves = 1
        # The sketch and the order of its rows at each size so far.
        self._reached = {1: (self._sketch, self._order)}

    def _binned(self, chosen: list[Binning]) -> Rows:
        settings, columns = self._problem.settings, self._distillation.table.columns
        bins = np.empty((len(self._distillation.rows), len(chosen)), np.int32)
        for index, position in enumerate(self._problem.features):
            bins[:, index] = chosen[index].bins(columns[position].values)
        return Rows(
            bins=bins,
            offsets=np.cumsum([0, *(binning.count for binning in chosen)]),
            is_category=np.array([binning.is_category for binning in chosen]),
            amounts=self._distillation.amounts,
            hardness=self._hardness,
            min_leaf=settings.min_leaf or 1,
            min_split=settings.min_split or 2,
            max_depth=len(bins) if settings.max_depth is None else settings.max_depth,
        )

    def climb(self, leaves: int, steps: int) -> None:
        """Grows to this many leaves, and then tries that many changes."""
        # Draws of 0 ask for the plainest step: to extend the whole tree.
        draws = [np.zeros((1, DRAWS)), self._random.random((steps, DRAWS))]
        if self._leaves < _LOOKAHEAD_LEAVES <= leaves:
            draws.insert(1, self._each_column_at_the_root(10 * steps))
        self._reached[leaves] = _take(
            self._data, self._sketch, self._order, np.vstack(draws), leaves, self._progress
        )
        self._leaves, (self._sketch, self._order) = leaves, self._reached[leaves]

    def try_afresh(self, steps: int) -> None:
        """Starts again from a greedy tree of the present size, and keeps the better of the two."""
        leaves, worth_before = self._leaves, self.worth_of(self.tree())
        before = self._reached[leaves]
        self._sketch = self._reached[1][0]
        self.climb(leaves, steps)
        if self.worth_of(self.tree()) <= worth_before:
            self._reached[leaves] = before
            self._sketch, self._order = before

    def take_over(self, other: Climber, leaves: int) -> None:
        """Goes on from the tree of this size that another reached on some of these rows."""
        self._problem, self._binnings = other._problem, other._binnings
        self._data = self._binned(self._binnings)
        self._go_on_from(other._reached[leaves][0].copy(), leaves)

    def try_from(self, tree: Tree, leaves: int, steps: int) -> None:
        """Climbs from a two-way tree to a size that was reached, and keeps the better at that size."""
        before = self._reached[leaves]
        self._sketch, self._order = before
        worth_before = self.worth_of(self.tree())
        # The kernels grow a sketch to the size that is asked for, but never shrink it.
        errors = node_errors(tree, PruneBy.PROBABILITY)
        points = collapse_points(tree.shape, errors, tree.is_leaf)
        splits = tree.internal_nodes
        weakest = splits[np.lexsort((tree.shape.depth[splits], -points[splits]))][leaves - 1 :]
        tree = tree.with_stop(weakest, Stop.PRUNED)
        self._go_on_from(self._sketch_of(tree), len(tree.leaves))
        try:
            self.climb(leaves, steps)
        except Cancelled:
            self._reached[leaves] = before
            raise
        if self.worth_of(self.tree()) <= worth_before:
            self._reached[leaves] = before
        self._leaves, (self._sketch, self._order) = leaves, self._reached[leaves]

    def _sketch_of(self, tree: Tree) -> Records:
        """As near as the bins allow. A split on a column that is not in use becomes a leaf."""
        nodes, features = [0], self._problem.features
        sketch = np.zeros(len(tree.nodes), NODE)
        sketch["column"] = LEAF
        for index, node in enumerate(nodes):
            split = tree.split(node)
            if split is None or split.branches != 2 or split.column not in features:
                continue
            column = features.index(split.column)
            binning, own = self._binnings[column], sketch[index]
            right = set(binning.label_bins[list(split.groups[1])].tolist()) if split.groups else set()
            own["column"], own["left"] = column, len(nodes)
            own["mask"] = split.blank + sum(1 << place for place in right)
            own["cut"] = np.searchsorted(binning.tops, split.cuts[0] if split.cuts else np.inf, "right")
            nodes += tree.children(node)
        return sketch

    def _go_on_from(self, source: Records, leaves: int) -> None:
        order = self._order.copy()
        source[0]["end"] = len(order)
        sketch = np.empty(len(source) + 2, NODE)
        count = send_down(self._data, source, sketch, order, np.empty_like(order))
        self._leaves, self._sketch, self._order = leaves, sketch[:count], order
        self._reached[leaves] = (self._sketch, order)

    def _each_column_at_the_root(self, most: int) -> Floats:
        columns = self._random.permutation(len(self._binnings))[:most]
        draws = self._random.random((len(columns), DRAWS)) * np.eye(DRAWS)[-1]
        draws[:, WHAT], draws[:, SOURCE], draws[:, COLUMN] = DROP, 1.0, (columns + 0.5) / len(self._binnings)
        return np.asarray(draws)

    def tree(self) -> Tree:
        return tree_of(self._problem, self._sketch, self._distillation.rows[self._order])

    def finished(self, leaves: int) -> Tree:
        """The tree of a size that was reached, with each split refitted over finer cuts of every number."""
        (sketch, order), used = self._reached[leaves], self._binnings
        exact = binnings(self._problem, self._rows, is_exact=True)
        draws = np.zeros((1, DRAWS))
        draws[:, WHAT] = POLISH - 1
        # The second turn has every cut beside those that the first one found.
        for _ in range(2):
            sketch, used = _with_finer_cuts(sketch, used, exact)
            # This also finishes the best so far after a cancel, so it cannot be cancelled.
            sketch, order = _take(self._binned(used), sketch, order, draws, leaves, SILENT)
        return tree_of(self._problem, sketch, self._distillation.rows[order])

    def worth_of(self, tree: Tree) -> float:
        """What any tree is worth by the search's own measure."""
        leaves, amounts = tree.leaf_of(self._distillation.table), self._distillation.amounts
        totals = np.column_stack([np.bincount(leaves, part, len(tree.shape)) for part in amounts.T])
        return sum(worth(total, self._hardness) for total in totals[totals[:, -2] > 0])


def _with_finer_cuts(
    sketch: Records, used: list[Binning], exact: list[Binning]
) -> tuple[Records, list[Binning]]:
    """The same sketch, in the terms of finer binnings."""
    sketch, finer = sketch.copy(), list(used)
    for column, own in enumerate(used):
        if len(exact[column].tops):
            asks = (sketch["column"] == column) & (sketch["cut"] > 0)
            cuts = own.tops[sketch["cut"][asks] - 1]
            finer[column] = exact[column].thinned(cuts)
            sketch["cut"][asks] = np.searchsorted(finer[column].tops, cuts) + 1
    return sketch, finer


def _take(
    data: Rows, sketch: Records, order: Ints, draws: Floats, leaves: int, progress: Progress
) -> tuple[Records, Ints]:
    # With each node's rows side by side, a large table is read in order and not at random.
    data = data._replace(bins=data.bins.take(order, axis=0), amounts=data.amounts.take(order, axis=0))
    places = np.arange(len(order), dtype=np.int32)
    batch = max(1, _ROWS_A_BATCH // len(order))
    for start in range(0, len(draws), batch):
        progress.check()
        sketch = take_steps(data, sketch, places, leaves, draws[start : start + batch], LEAST_GAIN)
    return sketch, order[places]
