"""Which nodes moved between the rows that a tree was grown on and later ones. Monitor and Recount share it.

level: A node's rate of the event or, for a numeric target, its mean.
reach: A node's share of all the weight.
rest: Where a part of the tree's own table is monitored, its other training and holdout rows.
squares: Statistics whose weights are the squares of the rows' own. Unequal weights add to chance.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.analysis.design_effects import movement_effects
from engine.analysis.out_of_fold import flattery
from engine.analysis.totals import node_levels
from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column
from engine.learning.cross_validation import fold_count
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.learning.tally import Moments, Tally
from engine.progress import SILENT, Progress
from engine.tree.routing import Placement, place
from engine.tree.shape import Shape
from engine.tree.statistics import NodeStatistics, node_statistics
from engine.validation.significance import means_alike, rates_alike

# The chance that anything is flagged in a population that has not changed. All the tests share it.
_FALSE_ALARMS = 0.05
_FACTOR = 1.25
# In standard deviations of the target. It is about what _FACTOR is to the odds.
_MEAN_SHIFT = 0.1
RULE = (
    "A node has moved if its odds of the event or its share of the rows changed by a quarter, or its mean by "
    "a tenth of the target's standard deviation, and the change passes a test that allows for the number of "
    "nodes."
)


class Counted(NamedTuple):
    """What one set of rows adds up to in every node."""

    statistics: NodeStatistics
    # None where the rows had weights, and were not saved.
    squares: NodeStatistics | None

    @staticmethod
    def of(shape: Shape, placement: Placement, target: Column, weights: Floats | None) -> Counted:
        statistics = node_statistics(shape, placement, target, weights)
        if weights is None:
            return Counted(statistics, statistics)
        return Counted(statistics, node_statistics(shape, placement, target, weights**2))

    @staticmethod
    def of_tally(shape: Shape, tally: Tally, groups: Ints, target: Column) -> Counted:
        """A group adds up as two rows of half its weight would, one deviation either side of its mean."""
        # Classes are counted where the shape ends, which may be below a pruned leaf.
        ends = tally.leaves[groups]
        while shape.branches[ends].any():
            ends = np.where(shape.branches[ends] > 0, shape.first_child[ends], ends)
        places = np.tile(shape.position[ends], 2)
        order = np.argsort(places, kind="stable")
        start, end = np.searchsorted(places[order], [shape.position, shape.position + shape.span.clip(0)])
        placement = Placement(order, start, end)

        def added(moments: Moments) -> NodeStatistics:
            values = np.tile(target.values[groups], 2)
            if not target.spec.labels:
                mean, deviation = moments.mean[groups], np.sqrt(moments.variance[groups])
                values = np.append(mean - deviation, mean + deviation)
            halves = np.tile(moments.weight[groups], 2) / 2
            return node_statistics(shape, placement, Column(target.spec, values), halves)

        sizes = added(tally.plain._replace(weight=tally.rows))
        rows, entry_rows = sizes.weight.astype(np.int64), sizes.entry_weight.astype(np.int64)
        plain, squared = (
            replace(added(each), rows=rows, entry_rows=entry_rows) for each in (tally.plain, tally.squared)
        )
        return Counted(plain, squared)

    @staticmethod
    def own(model: Model, role: Role = Role.TRAIN) -> Counted:
        statistics = model.train if role is Role.TRAIN else model.holdout
        assert statistics is not None
        if model.settings.weight is None or not model.has_rows:
            return Counted(statistics, statistics if model.settings.weight is None else None)
        problem, shape = model.data, model.tree.shape
        return Counted.of(shape, problem.placement(shape, role), problem.target, problem.row_weights)

    @staticmethod
    def among(model: Model, rows: Ints) -> Counted:
        """Some rows of the model's own table."""
        problem, shape = model.data, model.tree.shape
        return Counted.of(shape, place(shape, problem.table, rows), problem.target, problem.row_weights)


@dataclass(frozen=True, eq=False)
class Movement:
    """Pairs are (then, now). Every array follows `nodes`: the moved ones, the other leaves, then the rest."""

    nodes: Ints
    # Then, these are of the training rows, or of the rest.
    rows: tuple[Ints, Ints]
    reach: tuple[Floats, Floats]
    # NaN where a node has no outcomes.
    level: tuple[Floats, Floats]
    # The class that a node's rate is of: the event or, without one, its commonest. None for a number.
    labels: Ints | None
    # Where the earlier levels are from: "holdout", "out-of-fold", "training" or "rest".
    source: str
    has_outcomes: bool
    # For each way of moving, in words, the nodes that moved so.
    reasons: dict[str, Bools]
    moved: int

    @property
    def flagged(self) -> Ints:
        return self.nodes[: self.moved]

    def reason(self, position: int) -> str:
        return ", ".join(words for words, holds in self.reasons.items() if holds[position]).capitalize()


def recount_movement(before: Model, after: Model, progress: Progress = SILENT) -> Movement:
    now = Counted.own(after)
    return movement(before, now, now, progress)


def movement(
    model: Model, every: Counted, known: Counted | None, progress: Progress = SILENT, rest: Ints | None = None
) -> Movement:
    """`every` counts all the later rows, and `known` those that have an outcome."""
    tree = model.tree
    nodes = tree.shape.breadth_first(tree.nodes)
    labels = _labels(model, nodes)
    if rest is None:
        train = Counted.own(model)
        then = train if model.holdout is None else Counted.own(model, Role.HOLDOUT)
        source = "training" if model.holdout is None else "holdout"
    else:
        train = then = Counted.among(model, rest)
        source = "rest"
    with np.errstate(invalid="ignore", divide="ignore"):
        earlier = node_levels(then.statistics, nodes, labels)
        later = np.full(len(nodes), np.nan) if known is None else node_levels(known.statistics, nodes, labels)
        shown, doubt = earlier, np.zeros(len(nodes))
        if known is not None and source != "holdout" and model.has_rows and fold_count(model.data) > 1:
            if rest is None:
                source, doubt = "out-of-fold", doubt + 1
                earlier = earlier - flattery(model, nodes, labels, progress)
                shown = earlier = earlier if labels is None else earlier.clip(0, 1)
            elif (doubt := _excess_of_training(model, rest, then, known, nodes)).any():
                # Levels are shown as they are, but what flattery explains of a change is not tested.
                fair = earlier - doubt * flattery(model, nodes, labels, progress)
                earlier = fair.clip(np.fmin(earlier, later), np.fmax(earlier, later))
        reach_effect, level_effect = movement_effects(
            model, nodes, None if labels is None else labels[0], progress
        )
        # Flattery is about as unsure as a training level, so taking all of it off halves the rows' worth.
        worth = np.array([1 / (1 + doubt**2), np.ones(len(nodes))]) / level_effect
        reach = _reach(train, nodes), _reach(every, nodes)
        tests = len(nodes) - 1 + int(np.count_nonzero(~np.isnan(later - earlier)))
        threshold = _FALSE_ALARMS / max(1, tests)
        resized = _chance_of_shares(*reach, 1 / reach_effect) < threshold
        old, new = reach[0].share, reach[1].share
        if known is None:
            shifted = np.zeros(len(nodes), bool)
        elif labels is None:
            is_large = np.abs(later - earlier) >= _MEAN_SHIFT * np.sqrt(model.train.variance[0])
            shifted = is_large & (
                _chance_of_means(then, known, nodes, np.array([earlier, later]), worth) < threshold
            )
        else:
            rates = _rate(then, nodes, labels, earlier), _rate(known, nodes, labels, later)
            is_large = _differ_by_factor(earlier * (1 - later), later * (1 - earlier))
            shifted = is_large & (_chance_of_shares(*rates, worth) < threshold)
    resized &= _differ_by_factor(old, new)
    level = "mean" if labels is None else "rate"
    reasons = {
        f"higher {level}": shifted & (later > earlier),
        f"lower {level}": shifted & (later < earlier),
        "more rows": resized & (new > old),
        "fewer rows": resized & (new < old) & (new > 0),
        "no rows": resized & (new == 0),
    }
    moved = shifted | resized
    order = np.argsort(np.where(moved, 0, np.where(tree.is_leaf[nodes], 1, 2)), kind="stable")
    return Movement(
        nodes=nodes[order],
        rows=(train.statistics.rows[nodes[order]], every.statistics.rows[nodes[order]]),
        reach=(old[order], new[order]),
        level=(shown[order], later[order]),
        labels=None if labels is None else labels[order],
        source=source,
        has_outcomes=known is not None,
        reasons={words: holds[order] for words, holds in reasons.items()},
        moved=int(moved.sum()),
    )


def _excess_of_training(model: Model, rest: Ints, then: Counted, now: Counted, nodes: Ints) -> Floats:
    """For each node, the share of training rows in the rest, less their share in the part."""
    trained = Counted.among(model, rest[model.data.roles[rest] == Role.TRAIN]).statistics.rows
    excess = trained / then.statistics.rows - (model.train.rows - trained) / now.statistics.rows
    return np.asarray(np.nan_to_num(excess[nodes]))


def _labels(model: Model, nodes: Ints) -> Ints | None:
    if not model.classes:
        return None
    if model.event is not None:
        return np.full(len(nodes), model.event)
    train, commonest = model.train, np.zeros(len(model.tree.shape), np.int64)
    heaviest = np.flatnonzero(train.entry_weight == train.heaviest()[train.entry_node])
    owners, first = np.unique(train.entry_node[heaviest], return_index=True)
    commonest[owners] = train.entry_class[heaviest[first]]
    return commonest[nodes]


def _differ_by_factor(one: Floats, other: Floats) -> Bools:
    return np.asarray(np.maximum(one, other) >= np.minimum(one, other) * _FACTOR * (1 - 1e-12))


class _Share(NamedTuple):
    """A part of some rows' weight, for each node. Weights are scaled to a mean of 1."""

    share: Floats
    # Both of shape (2, nodes): the part, and the rest.
    weight: Floats
    squares: Floats


def _share(counted: Counted, share: Floats, weight: list[Floats], squares: list[Floats] | None) -> _Share:
    """The lists hold the part and the whole."""
    mean = counted.statistics.weight[0] / counted.statistics.rows[0]

    def parts(part: Floats, whole: Floats) -> Floats:
        return np.stack([part, np.maximum(whole - part, 0)])

    scaled = parts(*weight) / mean
    return _Share(
        share, scaled, np.full_like(scaled, np.nan) if squares is None else parts(*squares) / mean**2
    )


def _reach(counted: Counted, nodes: Ints) -> _Share:
    def sums(statistics: NodeStatistics) -> list[Floats]:
        return [statistics.weight[nodes], statistics.weight[:1]]

    part, whole = weight = sums(counted.statistics)
    return _share(counted, part / whole, weight, sums(counted.squares) if counted.squares else None)


def _rate(counted: Counted, nodes: Ints, labels: Ints, rate: Floats) -> _Share:
    def sums(statistics: NodeStatistics) -> list[Floats]:
        return [statistics.weight_of(nodes, labels), statistics.weight[nodes]]

    return _share(counted, rate, sums(counted.statistics), sums(counted.squares) if counted.squares else None)


def _chance_of_shares(one: _Share, other: _Share, worth: Floats) -> Floats:
    """Each side counts as the number of equal rows that would give its share the same variance."""
    shares, weight, squares = (np.array(pair) for pair in zip(one, other, strict=True))
    totals = weight.sum(axis=1)
    pooled = (shares * totals).sum(axis=0) / totals.sum(axis=0)
    # Squares over weight is what a typical row weighs. A side with few rows may have missed the heavy ones.
    typical = np.nansum(squares, axis=0) / np.where(np.isnan(squares), 0, weight).sum(axis=0)
    heavy = np.nan_to_num(np.fmax(squares / weight, typical), nan=1.0, posinf=1.0)
    return rates_alike(worth * totals / (heavy[:, 0] * (1 - pooled) + heavy[:, 1] * pooled), shares)


def _chance_of_means(then: Counted, now: Counted, nodes: Ints, means: Floats, worth: Floats) -> Floats:
    def sureness(side: Counted) -> Floats:
        """Kish's effective rows, as a share of the real ones."""
        assert side.squares is not None
        return np.asarray(side.statistics.weight**2 / side.squares.weight / side.statistics.rows)

    rows = [side.statistics.rows * sureness(side if side.squares else now) for side in (then, now)]
    variances = [_variance(side, nodes) for side in (then, now)]
    return means_alike(worth * np.array(rows)[:, nodes], means, np.array(variances))


def _variance(counted: Counted, nodes: Ints) -> Floats:
    """Or, if it is larger, the one in which heavy rows count as much as they move the mean."""
    plain, squares = counted.statistics, counted.squares or counted.statistics
    heavy = squares.variance[nodes] + (squares.mean[nodes] - plain.mean[nodes]) ** 2
    return np.asarray(np.maximum(plain.variance[nodes], heavy))
