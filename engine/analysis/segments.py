"""Segments: a tree's leaves, best first, with what they hold, and the totals of each action."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from engine.analysis.node_measures import NumberStyle
from engine.analysis.totals import Totals, leading_class, node_levels, node_totals, row_totals
from engine.arrays import Floats, Ints
from engine.data.text import percent
from engine.editing.typed import class_position
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.learning.samples import ScoredRows, no_such_rows
from engine.validation.assessment import Origin, RowSet
from engine.validation.scores import ratio

WITHOUT_ACTION = "No action"
_ROUNDING = 1e-12


class OwnRows(StrEnum):
    """Which of a model's own rows are counted. Sealed rows never are."""

    TRAINING = "training"
    HOLDOUT = "holdout"
    ALL = "all"

    @property
    def words(self) -> str:
        return "training and holdout rows" if self is OwnRows.ALL else f"{self} rows"

    def roles(self, model: Model) -> list[Role]:
        if self is OwnRows.HOLDOUT and model.holdout is None:
            raise no_such_rows(RowSet.HOLDOUT)
        if self is OwnRows.TRAINING or model.holdout is None:
            return [Role.TRAIN]
        return [Role.HOLDOUT] if self is OwnRows.HOLDOUT else [Role.TRAIN, Role.HOLDOUT]


def ranked_leaves(model: Model, event: int | None) -> Ints:
    """By falling training rate or mean; of equals, the larger first. Leaves without rows come last."""
    leaves, train = model.tree.leaves, model.train
    levels = node_levels(train, leaves, None if event is None else np.full(len(leaves), event))
    return leaves[np.lexsort((-train.weight[leaves], -levels))]


@dataclass(frozen=True, eq=False)
class ActionTotals:
    """The actions that leaves have, that of the best first, and then None for those that have none."""

    # Positions in `tree.actions`.
    actions: list[int | None]
    names: list[str]
    totals: Totals


@dataclass(frozen=True, eq=False)
class CutOff:
    """The best share of the rows."""

    share: float
    # How many leaves lie wholly above it, and the part of the next one that does.
    whole: int
    part: float
    # That part for every leaf, so that `Totals.combined` counts a divided leaf in proportion.
    parts: Floats

    @property
    def reached(self) -> int:
        """How many leaves have rows above it."""
        return self.whole + (1 if self.part else 0)


@dataclass(frozen=True, eq=False)
class RankedLeaves:
    """What a tree's segments have in common, whichever rows are counted."""

    model: Model
    # The class whose rate is given; None for a numeric target.
    event: int | None

    @cached_property
    def leaves(self) -> Ints:
        return ranked_leaves(self.model, self.event)

    @cached_property
    def training(self) -> Totals:
        return node_totals(self.model, self.leaves, Role.TRAIN, self.event)

    @cached_property
    def holdout(self) -> Totals | None:
        if self.model.holdout is None:
            return None
        return node_totals(self.model, self.leaves, Role.HOLDOUT, self.event)


@dataclass(frozen=True, eq=False)
class Segments:
    """Arrays follow `leaves`. The order is always that of the training rows, whichever are counted."""

    ranked: RankedLeaves
    source: OwnRows | ScoredRows

    @staticmethod
    def of(
        model: Model, source: OwnRows | ScoredRows = OwnRows.TRAINING, event: str | None = None
    ) -> Segments:
        """`event` names a class to take the place of the model's."""
        chosen = leading_class(model) if event is None else class_position(model.target_spec, event)
        return Segments(RankedLeaves(model, chosen), source)

    @property
    def model(self) -> Model:
        return self.ranked.model

    @property
    def event(self) -> int | None:
        return self.ranked.event

    @property
    def leaves(self) -> Ints:
        return self.ranked.leaves

    @cached_property
    def sample(self) -> ScoredRows:
        """The counted rows themselves."""
        if isinstance(self.source, ScoredRows):
            return self.source
        problem, roles = self.model.data, [role.value for role in self.source.roles(self.model)]
        rows = np.flatnonzero(np.isin(problem.roles, roles)).astype(np.int32)
        origin = Origin(RowSet.TRAINING, self.source, problem.settings.weight)
        return ScoredRows(origin, problem.table, rows, problem.groups)

    @cached_property
    def row_ranks(self) -> Ints:
        """For each of the sample's rows, its leaf's place in `leaves`."""
        tree = self.model.tree
        ranks = np.zeros(len(tree.shape), np.int64)
        ranks[self.leaves] = np.arange(len(self.leaves))
        sample, tally = self.sample, self.sample.tally
        if tally is None:
            return ranks[tree.leaf_of(sample.table, sample.rows)]
        # The tree may have been pruned since it was counted.
        position = tree.shape.position
        leaves = tree.leaves[np.argsort(position[tree.leaves])]
        above = np.searchsorted(position[leaves], position[tally.leaves[sample.rows]], side="right") - 1
        return ranks[leaves[above]]

    @cached_property
    def totals(self) -> Totals:
        if isinstance(self.source, ScoredRows):
            return row_totals(self.model, self.source, self.row_ranks, len(self.leaves), self.event)
        first, *others = map(self._own_totals, self.source.roles(self.model))
        return sum(others, first)

    @property
    def training(self) -> Totals:
        return self.ranked.training

    @property
    def holdout(self) -> Totals | None:
        return self.ranked.holdout

    @property
    def beside(self) -> Totals | None:
        """What the counted rows are set against: the holdout or, for the holdout, the training rows."""
        return self.training if self.source is OwnRows.HOLDOUT else self.holdout

    def _own_totals(self, role: Role) -> Totals:
        return self.holdout if role is Role.HOLDOUT and self.holdout is not None else self.training

    @property
    def event_name(self) -> str | None:
        return None if self.event is None else self.model.classes[self.event]

    @property
    def shown_event(self) -> str | None:
        return None if self.event is None else self.model.shown_classes[self.event]

    @property
    def rate_style(self) -> NumberStyle:
        return NumberStyle.NUMBER if self.event is None else NumberStyle.SHARE

    @property
    def weight(self) -> str | None:
        """The column by which the counted rows are weighted."""
        return (
            self.source.origin.weight if isinstance(self.source, ScoredRows) else self.model.settings.weight
        )

    @property
    def subject(self) -> str:
        """Such as "rate of bad"."""
        return (
            f"mean of {self.model.target_spec.shown_name}"
            if self.event is None
            else f"rate of {self.shown_event}"
        )

    @property
    def whole_words(self) -> str:
        """What shares are of."""
        return "weight" if self.weight else "rows"

    @property
    def source_words(self) -> str:
        return (
            f"rows of {self.source.table.name}" if isinstance(self.source, ScoredRows) else self.source.words
        )

    @cached_property
    def whole_outcome(self) -> float:
        """NaN where parts of it say nothing: there are no events, or means have both signs."""
        outcome = self.totals.outcome
        return float(outcome.sum()) if outcome.min() >= 0 and outcome.any() else np.nan

    def lift_of(self, totals: Totals) -> Floats:
        return np.asarray(totals.rate * self.totals.weight.sum() / self.whole_outcome)

    @cached_property
    def cumulative_rows(self) -> Floats:
        """The share of the weight in each leaf and those before it."""
        reached = np.cumsum(self.totals.weight)
        return ratio(reached, reached[-1:])

    @cached_property
    def cumulative_events(self) -> Floats:
        """For a numeric target, the share of its sum."""
        return np.minimum(np.cumsum(self.totals.outcome) / self.whole_outcome, 1.0)

    def cut_off(self, share: float | None = None) -> CutOff:
        """Without a share, it takes the leaves whose training rate is above that of all rows."""
        shares = np.append(0.0, self.cumulative_rows)
        if share is None:
            overall = self.training.outcome.sum() / self.training.weight.sum()
            share = float(shares[max(1, int((self.training.rate > overall).sum()))])
        whole = int(np.searchsorted(shares, share + _ROUNDING, side="right")) - 1
        parts = (np.arange(len(self.leaves)) < whole).astype(np.float64)
        part = 0.0
        if whole < len(parts) and share - shares[whole] > _ROUNDING:
            part = parts[whole] = float((share - shares[whole]) / (shares[whole + 1] - shares[whole]))
        return CutOff(share, whole, part, parts)

    def cut_off_words(self, cut_off: CutOff) -> str:
        """Such as "26% of rows: 50% of bad"."""
        held = float((self.totals.outcome * cut_off.parts).sum()) / self.whole_outcome
        taken = f"{percent(cut_off.share, 0)} of {self.whole_words}"
        if np.isnan(held):
            return taken
        return f"{taken}: {percent(held, 0)} of {self.shown_event or self.model.target_spec.shown_name}"

    def pooled_by_action(self, totals: Totals) -> Totals:
        """Other totals of the same leaves, in the order of `by_action`."""
        actions, groups = self._action_groups
        return totals.pooled(groups, len(actions)) if actions else totals.taken(groups)

    @cached_property
    def _action_groups(self) -> tuple[list[int | None], Ints]:
        if not self.model.tree.actions:
            return [], np.zeros(0, np.intp)
        own = self.model.tree.action_index[self.leaves]
        # The last entry serves NO_ACTION.
        first = np.full(len(self.model.tree.actions) + 1, len(own))
        np.minimum.at(first, own, np.arange(len(own)))
        order = np.append(np.argsort(first[:-1]), len(first) - 1)
        used = order[first[order] < len(own)]
        places = np.zeros(len(first), np.intp)
        places[used] = np.arange(len(used))
        return [None if action == len(first) - 1 else action for action in used.tolist()], places[own]

    @cached_property
    def by_action(self) -> ActionTotals:
        """Empty if no leaf has an action."""
        actions, _ = self._action_groups
        names = [WITHOUT_ACTION if at is None else self.model.tree.actions[at].name for at in actions]
        return ActionTotals(actions, names, self.pooled_by_action(self.totals))

    def telling_columns(self, leaf: int) -> list[int]:
        """Those of the leaf's rule, from that whose splits move its training rate most."""
        shape, moved = self.model.tree.shape, dict[int, float]()
        path = np.array(shape.path(leaf))
        labels = None if self.event is None else np.full(len(path), self.event)
        steps = np.nan_to_num(np.diff(node_levels(self.model.train, path, labels)))
        for column, step in zip(shape.column[path[:-1]].tolist(), steps.tolist(), strict=True):
            moved[column] = moved.get(column, 0.0) + step
        return sorted(moved, key=lambda column: -abs(moved[column]))

    def rate_words(self, rate: float) -> str:
        """Such as "14.0% bad" or "mean 3,210"."""
        text = self.rate_style.text(rate)
        return f"mean {text}" if self.event is None else f"{text} {self.shown_event}"


def tally_suits(counted: Model, model: Model) -> bool:
    """Whether what a database counted by one model gives the segments of another, as after a prune."""
    return (
        model.tree.shape is counted.tree.shape
        and bool(np.isin(model.tree.nodes, counted.tree.nodes).all())
        and set(model.measures) <= set(counted.measures)
        and (model.columns, model.settings.weight) == (counted.columns, counted.settings.weight)
    )


def action_phrases(model: Model, source: OwnRows = OwnRows.TRAINING) -> dict[str, str]:
    """For each action's name, such as "58% of rows, 14.0% bad". Empty if no leaf has an action."""
    if not model.tree.actions or model.lacks_figures:
        return {}
    segments = Segments.of(model, source)
    totals, whole = segments.by_action.totals, segments.whole_words
    return {
        name: f"{percent(share, 0)} of {whole}, {segments.rate_words(rate)}"
        for name, share, rate in zip(segments.by_action.names, totals.share, totals.rate, strict=True)
    }
