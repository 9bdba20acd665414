"""Trying splits of one node on one column, quickly enough to follow a dragged cut.

Running sums over the sorted rows give each leaf's figures, where the edit itself would route every row.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints, weights_of
from engine.data.table import Column, Kind
from engine.data.text import value_text
from engine.editing.effect import Effect, KeptLeaves, row_predictions, scores_on_rows
from engine.editing.grafting import Skeleton
from engine.editing.splitting import Below
from engine.editing.sweep import Sweep
from engine.errors import InputError
from engine.learning.model import Model
from engine.tree.routing import Placement, route
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.statistics import node_statistics
from engine.tree.tree import NodeEstimates, Tree, cheapest_classes

# What is summed over rows. The last two, weighted deviations of the target, are for numbers alone.
_ROWS, _LEARNED, _TRAIN, _HOLDOUT, _TRAIN_SHIFT, _HOLDOUT_SHIFT = range(6)
_LEAST_BLOCK = 4096
# Keeping subtrees takes memory for every row in each of them, and for every class in each of their leaves.
_MOST_KEPT = 6
_MOST_CELLS = 400_000


class _RunningSums:
    """Sums of each layer by cell over any stretch of rows, from totals that are kept at intervals."""

    def __init__(self, layers: Sequence[Floats], leaves: Ints, cells: Ints, count: int) -> None:
        self.leaves, self._layers, self._cells, self.count = leaves, layers, cells, count
        self._block = max(_LEAST_BLOCK, 2 * count)
        self._totals = np.zeros((len(cells) // self._block + 1, len(layers), count))
        for block, own in enumerate(self._totals[1:]):
            self._add_rows(block * self._block, (block + 1) * self._block, own)
            own += self._totals[block]

    def _add_rows(self, start: int, end: int, sums: Floats) -> None:
        if start < end:
            for own, layer in zip(sums, self._layers, strict=True):
                own += np.bincount(self._cells[start:end], layer[start:end], self.count)

    def add(self, start: int, end: int, sums: Floats) -> None:
        """To `sums`, of shape (layers, cells)."""
        first, last = -(-start // self._block), end // self._block
        if first >= last:
            self._add_rows(start, end, sums)
            return
        sums += self._totals[last] - self._totals[first]
        self._add_rows(start, first * self._block, sums)
        self._add_rows(last * self._block, end, sums)


@dataclass(frozen=True, eq=False)
class _Subtree:
    """A shape that takes its figures from sums by leaf, in preorder."""

    shape: Shape

    @cached_property
    def leaves(self) -> Ints:
        return self.shape.preorder.compress(self.shape.branches[self.shape.preorder] == 0)

    @cached_property
    def stretches(self) -> Ints:
        """Shape (2, nodes): where each node's leaves start and end."""
        shape = self.shape
        before = np.append(0, np.cumsum(shape.branches[shape.preorder] == 0))
        return before[np.array([shape.position, shape.position + shape.span])]

    def filled(self, sums: Floats, has_rows: Bools) -> Floats:
        """Of shape (parts, leaves). A leaf without rows gets the sums of the nearest node that has some."""
        empty, reached = np.flatnonzero(~has_rows), np.append(0, np.cumsum(has_rows))
        if not len(empty) or not reached[-1]:
            return sums
        (start, end), nodes = self.stretches, self.leaves[empty]
        rising = np.arange(len(nodes))
        while len(rising):
            above = nodes[rising] = self.shape.parent[nodes[rising]]
            rising = rising[reached[start[above]] == reached[end[above]]]
        nodes, places = np.unique(nodes, return_inverse=True)
        order = np.argsort(start[nodes])
        padded = np.pad(sums, ((0, 0), (0, 1)))
        theirs = np.add.reduceat(padded, self.stretches[:, nodes[order]].T.ravel(), axis=1)[:, ::2]
        padded[:, empty] = theirs[:, np.argsort(order)[places]]
        return padded[:, :-1]


@dataclass(frozen=True, eq=False)
class SplitOutcome:
    """What one split would make of its node's training rows."""

    # The split alone, with a leaf on each branch. It gives the gain and the predictions.
    stump: Tree
    # Training rows, one count a branch.
    rows: Ints
    # Shape (branches, classes): each class's share, which is never balanced.
    shares: Floats


class SplitTrial:
    """Makes and judges any split of one node on one column, without editing the tree."""

    def __init__(self, sweep: Sweep) -> None:
        model, rows = sweep.model, sweep.rows
        if model.tree.estimates.stated is not None:
            # The edit will count the other leaves of an imported tree again too.
            model = model.with_shape(model.tree.shape, model.tree.stop, model.tree.annotations)
        problem, tree = model.data, model.tree
        self.sweep, self._tree = sweep, tree
        self._width = len(tree.classes) or 1
        self._origin = 0.0 if tree.classes else float(tree.train.mean[sweep.node])
        target = problem.target.values[rows] - self._origin
        self._codes = target.astype(np.intp) if tree.classes else np.zeros(len(rows), np.intp)

        scored = weights_of(problem.row_weights, rows)
        train, holdout = scored * sweep.is_train, scored * ~sweep.is_train
        learned = problem.weights[rows] * sweep.is_train if problem.weights is not None else train
        self._layers = [sweep.is_train.astype(np.float64), learned, train, holdout]
        self._layers += [] if tree.classes else [train * target, holdout * target]
        self._plain = _RunningSums(self._layers, np.zeros(0, np.intp), self._codes, self._width)

        self._below = tree.shape.reached(tree.is_leaf, sweep.node)
        self._leaves = self._below[tree.is_leaf[self._below]]
        self._elsewhere = KeptLeaves(model, tree.leaves[~np.isin(tree.leaves, self._leaves)])
        self._subtree = _Subtree(tree.shape.renumbered(tree.shape.breadth_first(self._below)))
        were = row_predictions(model)[rows] - self._origin
        # What each row adds to the headline score: its cost, its being right, or the error that it removes.
        if tree.estimates.costs is not None:
            credit = tree.estimates.costs[self._codes, were.astype(np.intp)]
        else:
            credit = were == target if tree.classes else were * (2 * target - were)
        self._credit = [float((credit * weights).sum()) for weights in (train, holdout)]
        # Coarser numbers hide the rounding of sums that were taken in another order.
        self._spread = float(np.abs(were).max(initial=0) + np.abs(target).max(initial=0)) or 1.0
        self._were = self._coarse(were)
        self._scores = scores_on_rows(model)
        self._kept = self._kept_subtrees()

    @staticmethod
    def of(model: Model, node: int, column: int) -> SplitTrial:
        return SplitTrial(Sweep.of(model, node, column))

    def _kept_subtrees(self) -> list[_RunningSums]:
        """For each subtree of the present split, sums by the leaf that every row would reach in it."""
        tree, table, kept = self._tree, self.sweep.model.data.table, list[_RunningSums]()
        children = tree.children(self.sweep.node)
        if len(children) > _MOST_KEPT or len(self._leaves) * self._width > _MOST_CELLS:
            return kept
        # Rows are routed in the table's order, which reads its columns several times faster.
        rows, ends = np.sort(self.sweep.rows), np.empty(table.rows, np.int32)
        for child in children:
            below = tree.shape.reached(tree.is_leaf, child)
            order, leaves = tree.shape.breadth_first(below), below[tree.is_leaf[below]]
            place = np.zeros(len(tree.shape), np.intp)
            place[leaves] = np.arange(len(leaves))
            ends[rows] = route(tree.shape.renumbered(order), table, rows)
            places = place[order][ends[self.sweep.rows]]
            cells = places * self._width + self._codes
            kept.append(_RunningSums(self._layers, places, cells, len(leaves) * self._width))
        return kept

    def split(
        self, cuts: Sequence[float] = (), groups: Sequence[Sequence[int]] = (), blank: int | None = None
    ) -> Split:
        """`blank` is a branch, or the one after the last for blanks alone. None takes the best branch.

        Unseen categories go with the heaviest branch, and so do blanks if the node has none.
        """
        spec = self.sweep.spec
        if repeated := [cut for cut in cuts if cuts.count(cut) > 1]:
            raise InputError(f"The cut {value_text(spec, repeated[0])} is given twice.")
        valued = len(groups) if spec.kind is Kind.CATEGORY else len(cuts) + 1
        if blank is not None and not 0 <= blank <= valued:
            raise InputError(f"Blanks cannot take branch {blank + 1}, as the split has {valued}.")
        branches = valued + 1 if blank == valued else valued
        if branches < 2:
            raise InputError("A split needs two branches: add a cut or a group, or give blanks their own.")
        listed = [tuple(sorted(group)) for group in groups]
        if groups and blank == valued:
            listed.append(())
        saw_blanks = blank is not None or self.sweep.blank_rows > 0
        split = Split(self.sweep.column, branches, 0, 0, tuple(sorted(cuts)), tuple(listed), saw_blanks)

        *runs, (_, start, end) = self.sweep.runs(split)
        sums, blanks = self._by_branch(runs, branches), self._by_branch([(0, start, end)], 1)[:, 0]

        if blank is None and self.sweep.blank_rows:
            added = self._losses(sums + blanks[:, None]) - self._losses(sums)
            blank = int(np.argmax(added <= added.min() + 1e-12 * np.abs(added).max()))
        sums[:, blank or 0] += blanks
        heaviest = int(sums[_LEARNED, :valued].sum(axis=1).argmax())
        return replace(split, blank=heaviest if blank is None else blank, unseen=heaviest)

    def _losses(self, sums: Floats) -> Floats:
        return self.sweep.loss(
            sums[_LEARNED].T if self._tree.classes else sums[[_LEARNED, _TRAIN_SHIFT], :, 0]
        )

    def outcome(self, split: Split) -> SplitOutcome:
        sums = self._by_branch(list(self.sweep.runs(split)), split.branches)
        skeleton = Skeleton.stump(split)
        estimates = self._estimates(skeleton.shape, sums)
        estimates = replace(
            estimates, train=replace(estimates.train, mean=estimates.train.mean + self._origin)
        )
        stump = Tree(self._tree.columns, self._tree.target, estimates, skeleton.stop)
        weights = sums[_TRAIN]
        totals = weights.sum(axis=1, keepdims=True)
        shares = weights / np.where(totals > 0, totals, np.nan)
        return SplitOutcome(stump, sums[_ROWS].sum(axis=1).astype(np.int64), shares)

    def effect(self, split: Split, below: Below) -> Effect | None:
        """On the whole tree. None if only the edit itself can tell, as when it regrows or copies subtrees."""
        keep = below is Below.KEEP and len(self._below) > 1
        if below is Below.REGROW or (keep and len(self._kept) != split.branches):
            return None
        runs, model = list(self.sweep.runs(split)), self.sweep.model
        if keep:
            firsts = np.cumsum([0] + [kept.count for kept in self._kept])
            sums = np.zeros((len(self._layers), firsts[-1]))
            for branch, start, end in runs:
                self._kept[branch].add(start, end, sums[:, firsts[branch] : firsts[branch + 1]])
            sums, firsts = sums.reshape(len(self._layers), -1, self._width), firsts // self._width
        else:
            sums = self._by_branch(runs, split.branches)
        learned, fitted = self._fitted(self._subtree if keep else _Subtree(Skeleton.stump(split).shape), sums)
        predicted = fitted.copy()
        for node, annotation in self._tree.remarks.items() if keep else ():
            if annotation.override is not None:
                predicted[self._leaves == node] = annotation.override - self._origin

        changed, coarse = 0, self._coarse(predicted)
        for branch, start, end in runs:
            now = (
                coarse[firsts[branch] :].take(self._kept[branch].leaves[start:end])
                if keep
                else coarse[branch]
            )
            changed += int(np.count_nonzero(self._were[start:end] != now))

        scores, others = [], self._elsewhere.others_with(self._scores, learned, fitted, sums[_TRAIN:])
        for part, (before, counts) in enumerate(
            zip(self._scores, (model.train, model.holdout), strict=False)
        ):
            assert counts is not None
            weights, whole = sums[_TRAIN + part], counts.weight[0]
            if (costs := self._tree.estimates.costs) is not None:
                credit = (weights * costs.T[predicted.astype(np.intp)]).sum()
            elif self._tree.classes:
                credit = weights.take(
                    np.arange(0, weights.size, self._width) + predicted.astype(np.intp)
                ).sum()
            else:
                credit = (predicted * (2 * sums[_TRAIN_SHIFT + part, :, 0] - predicted * weights[:, 0])).sum()
                whole *= counts.variance[0]
            change = float((credit - self._credit[part]) / whole) if whole > 0 else 0.0
            scores.append((before, replace(before, value=before.value + change, others=others[part])))
        leaves = len(self._tree.leaves)
        after = leaves - len(self._leaves) + len(predicted)
        return Effect((leaves, after), tuple(scores), changed, sum(score.rows for score in self._scores))

    def _fitted(self, subtree: _Subtree, sums: Floats) -> tuple[Floats, Floats]:
        """What the leaves learn from, of shape (classes, leaves), and their predictions."""
        learned = np.ascontiguousarray(sums[_LEARNED].T)
        has_rows = learned.sum(axis=0) > 0
        if self._tree.classes:
            learned = subtree.filled(learned, has_rows)
            return learned, cheapest_classes(learned, self._tree.estimates.costs)
        weight, shift = subtree.filled(np.vstack([learned, sums[_TRAIN_SHIFT].T]), has_rows)
        return learned, shift / np.where(weight > 0, weight, np.inf)

    def _coarse(self, predictions: Floats) -> Ints:
        return np.rint(predictions / self._spread * 2**30).astype(np.int32)

    def _by_branch(self, runs: Sequence[tuple[int, int, int]], branches: int) -> Floats:
        """Shape (layers, branches, classes)."""
        sums = np.zeros((len(self._layers), branches, self._width))
        for branch, start, end in runs:
            self._plain.add(start, end, sums[:, branch])
        return sums

    def _estimates(self, shape: Shape, sums: Floats) -> NodeEstimates:
        """From the leaves' sums, in preorder. Each sum stands in as one weighted row, so counts are void."""
        weights, estimates = sums[_LEARNED].ravel(), self._tree.estimates
        if self._tree.classes:
            values = np.tile(np.arange(float(self._width)), sums.shape[1])
        else:
            values = sums[_TRAIN_SHIFT].ravel() / np.where(weights > 0, weights, np.inf)
        placed = Placement(np.arange(len(values)), *_Subtree(shape).stretches * self._width)
        counts = node_statistics(shape, placed, Column(self._tree.target_spec, values), weights)
        return NodeEstimates(shape, counts, estimates.criterion, estimates.costs)
