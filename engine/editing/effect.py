"""What an edit would change: the size, the scores, and the rows' predictions and actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.text import counted
from engine.learning.headline import Score, headline_scores
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.tree.tree import Tree
from engine.validation.metrics import AnyMetric
from engine.validation.scores import ClassOutcomes


@dataclass(frozen=True)
class Effect:
    """The figures that a preview shows."""

    # Each pair is (before, after).
    leaves: tuple[int, int]
    # On the training rows, then on the holdout if both trees have one.
    scores: tuple[tuple[Score, Score], ...]
    # Of the training and holdout rows. None if the rows are needed to tell, and are absent.
    changed_rows: int | None
    rows: int
    # Those rows whose action changes.
    changed_actions: int = 0
    # Lines of phrases about leaves and actions. None if they are still to come.
    details: tuple[tuple[str, ...], ...] | None = None

    def parts(self, brief: bool = False) -> list[str]:
        """The size, each score and the rows, in words. The brief form names the measure only once.

        The baseline, AUC and KS stand beside the last score alone, which is the holdout's if there is one.
        """
        parts = [f"{self.leaves[0]:,} → {counted(self.leaves[1], 'leaf', 'leaves')}"]
        for place, (old, new) in enumerate(self.scores):
            name = old.source if brief and place else f"{old.source} {old.measure}"
            others = [
                f"{metric.short_name} {metric.figure(was)} → {metric.figure(now)}"
                for (metric, was), (_, now) in zip(old.others, new.others, strict=False)
                if place == len(self.scores) - 1
            ]
            change = f"{name} {old.figure} → {new.figure}"
            if new.baseline and place == len(self.scores) - 1:
                change += f" against {new.metric.figure(new.baseline[0])}"
            parts.append(", ".join([change, *others]))
        if (changed := self.changed_rows) is not None:
            verb = "changes" if changed == 1 else "change"
            whole = f"{changed:,} of {self.rows:,} rows {verb} prediction"
            parts.append(f"{counted(changed, 'row')} {verb}" if brief else whole)
        if moved := self.changed_actions:
            parts.append(f"{counted(moved, 'row')} {'changes' if moved == 1 else 'change'} action")
        return parts


def needs_rows(before: Model, after: Model) -> bool:
    """Whether `effect` passes over the rows. For prunes, restores and overrides it does not."""
    return before.tree.shape is not after.tree.shape


def scores_on_rows(model: Model) -> list[Score]:
    return [score for score in headline_scores(model) if score.source != "cross-validated"]


def effect(before: Model, after: Model) -> Effect:
    scores = scores_on_rows(before)
    return Effect(
        leaves=(len(before.tree.leaves), len(after.tree.leaves)),
        scores=tuple(zip(scores, scores_on_rows(after), strict=False)),
        changed_rows=_changed(before, after, before.tree.prediction, after.tree.prediction),
        rows=sum(score.rows for score in scores),
        changed_actions=changed_actions(before, after),
    )


def changed_actions(before: Model, after: Model) -> int:
    """How many of the training and holdout rows get another action, or lose theirs."""
    names = list(dict.fromkeys(action.name for model in (before, after) for action in model.tree.actions))
    if not names:
        return 0

    def codes(tree: Tree) -> Floats:
        # The last entry serves NO_ACTION.
        return np.array([*(names.index(action.name) for action in tree.actions), -1.0])[tree.action_index]

    return _changed(before, after, codes(before.tree), codes(after.tree)) or 0


def _changed(before: Model, after: Model, were: Floats, are: Floats) -> int | None:
    """The rows whose leaves have another value. The values are indexed by node."""
    count = _changed_by_rows if needs_rows(before, after) else _changed_by_statistics
    return count(before, after, were, are)


@dataclass(frozen=True, eq=False)
class KeptLeaves:
    """The leaves that an edit does not touch. Their figures are found once, for every step of a drag."""

    model: Model
    nodes: Ints

    @cached_property
    def _answers(self) -> tuple[Floats, Ints]:
        """The leaves' different answers, as probabilities and then the class, and each leaf's place there."""
        tree = self.model.tree
        answers = np.column_stack([tree.probabilities(self.nodes), tree.prediction[self.nodes]])
        order = np.lexsort(answers.T)
        is_first = np.ones(len(order), bool)
        is_first[1:] = np.diff(answers[order], axis=0).any(axis=1)
        return answers[order[is_first]], (np.cumsum(is_first) - 1)[np.argsort(order)]

    @cached_property
    def _weights(self) -> dict[str, Floats]:
        """By a score's source, each class's weight for each answer. A large tree has few answers."""
        counts, places = {"training": self.model.train, "holdout": self.model.holdout}, self._answers[1]
        return {
            source: np.column_stack([np.bincount(places, each) for each in own.class_weights(self.nodes).T])
            for source, own in counts.items()
            if own
        }

    def others_with(
        self, scores: Sequence[Score], learned: Floats, fitted: Floats, scored: Floats
    ) -> list[tuple[tuple[AnyMetric, float], ...]]:
        """Each score's other metrics for a tree of these leaves and some new ones, which predict `fitted`.

        `learned` has their weights, of shape (classes, leaves), and `scored` is (scores, leaves, classes).
        """
        if not scores[0].others:
            return [()] * len(scores)
        tree, answers = self.model.tree, self._answers[0]
        chances = np.hstack([answers[:, :-1].T, learned / learned.sum(axis=0)])
        predicted = np.append(answers[:, -1], fitted).astype(np.int32)

        def others(score: Score, weights: Floats) -> tuple[tuple[AnyMetric, float], ...]:
            weights = np.hstack([self._weights[score.source].T, weights.T])
            entries = np.flatnonzero(weights > 0)
            actual, group = np.divmod(entries, len(predicted))
            outcomes = ClassOutcomes(
                len(tree.classes),
                predicted,
                lambda label: (np.arange(len(predicted)), chances[label]),
                group,
                actual,
                np.ones(len(group), np.int64),
                weights.take(entries),
                None,
                tree.estimates.costs,
            )
            return tuple((metric, metric.of(outcomes)) for metric, _ in score.others)

        return list(map(others, scores, scored))


def _differ(before: Floats, after: Floats) -> Ints:
    """Where predictions differ by more than the rounding of sums that were taken in another order."""
    return np.flatnonzero(np.abs(before - after) > 1e-13 * np.abs(before))


def _changed_by_statistics(before: Model, after: Model, were: Floats, are: Floats) -> int:
    old, new = before.tree, after.tree
    is_old, is_new = old.is_leaf & old.is_current, new.is_leaf & new.is_current
    both = np.flatnonzero(is_old & is_new & (were != are))
    # Elsewhere, the leaves of whichever tree goes deeper: each lies within one leaf of the other.
    pruned, added = np.flatnonzero(is_old & ~new.is_current), np.flatnonzero(is_new & ~old.is_current)
    changed = np.concatenate(
        [
            both[_differ(were[both], are[both])],
            pruned[_differ(were[pruned], are[_leaf_above(new, pruned)])],
            added[_differ(were[_leaf_above(old, added)], are[added])],
        ]
    )
    return sum(
        int(statistics.rows[changed].sum()) for statistics in (before.train, before.holdout) if statistics
    )


def _leaf_above(tree: Tree, nodes: Ints) -> Ints:
    """The leaf at or above each node."""
    position = tree.shape.position
    above = np.searchsorted(position.take(tree.leaves), position.take(nodes), "right") - 1
    return tree.leaves.take(above)


def _changed_by_rows(before: Model, after: Model, were: Floats, are: Floats) -> int | None:
    if not (before.has_rows and after.has_rows):
        return None
    table, old, new = before.data.table, before.tree, after.tree
    if after.data.table.columns != table.columns or old.target != new.target:
        return None
    return len(_differ(_by_row(before, were), _by_row(after, are)))


def row_predictions(model: Model) -> Floats:
    """One for each row of the table. It is NaN for all but the training and holdout rows."""
    return _by_row(model, model.tree.prediction)


def _by_row(model: Model, values: Floats) -> Floats:
    tree, found = model.tree, np.full(model.data.table.rows, np.nan)
    for role, statistics in ((Role.TRAIN, model.train), (Role.HOLDOUT, model.holdout)):
        if statistics is not None:
            placed = model.data.placement(tree.shape, role)
            found[placed.rows] = np.repeat(values[tree.leaves], statistics.rows[tree.leaves])
    return found


def opened_nodes(before: Tree, after: Tree) -> Ints:
    """In preorder, the nodes of both whose children in the second are not in the first. Ids must agree."""
    known = slice(min(len(before.shape), len(after.shape)))
    is_split = before.is_current[known] & (after.is_current & ~after.is_leaf)[known]
    has_others = before.shape.first_child[known] != after.shape.first_child[known]
    opened = np.flatnonzero(is_split & (before.is_leaf[known] | has_others))
    return opened[before.shape.position[opened].argsort()]
