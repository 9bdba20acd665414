"""Growing a forest: each tree from its own draw of the training rows, and each split from some columns."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, weights_of
from engine.errors import Cancelled, InputError
from engine.learning.forest.forest import Forest, decide, no_votes, voted_outcomes
from engine.learning.forest.member import Member
from engine.learning.growth.grower import grow, usual_columns
from engine.learning.monotone import checked_signs, obeying
from engine.learning.problem import Problem, Role
from engine.learning.workers.pool import workers_for
from engine.learning.workers.tasks import WorkerContext
from engine.notes import Wording
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, Criterion, Pruning, Settings
from engine.tree.column_use import gain_importance
from engine.validation.metrics import COST, usual_score
from engine.validation.outcomes import in_groups
from engine.validation.scores import Outcomes
from engine.validation.splitter import Bootstrap, Purpose

MOST_TREES = 5000
_MOST_BYTES = 4e9
# Every leaf is checked against its neighbours, which would take minutes for one full tree.
_MONOTONE_LEAVES = 100
# For `columns_per_split`, this makes the forest a bagging.
EVERY_COLUMN = 2**31 - 1
_TREES = Wording("forest-size", "A forest has from 1 to {most} trees: {trees}.", command="--trees sets it.")
_NO_COLUMNS = Wording(
    "no-columns-per-split", "A split needs a column: {count}.", command="--columns-per-split sets it."
)


@dataclass(frozen=True)
class ForestPlan:
    """How many trees to grow, and how."""

    trees: int = 100
    # None takes the usual number.
    columns_per_split: int | None = None
    # As the user left them, since unpruned trees have other defaults. None takes the problem's.
    settings: Settings | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.trees <= MOST_TREES:
            raise InputError(_TREES(most=f"{MOST_TREES:,}", trees=self.trees))
        if self.columns_per_split is not None and self.columns_per_split < 1:
            raise InputError(_NO_COLUMNS(count=self.columns_per_split))


def full_trees(settings: Settings, min_leaf: int, max_depth: int | None) -> Settings:
    """The same target, rows and columns, without the limits that keep a single tree readable."""
    is_cart = settings.algorithm is Algorithm.CART
    return replace(
        settings,
        algorithm=Algorithm.CART,
        criterion=settings.criterion if is_cart or settings.criterion is Criterion.MSE else None,
        max_depth=max_depth,
        max_leaves=None,
        min_split=None,
        min_leaf=min_leaf,
        min_leaf_share=None,
        min_gain=0.0,
        prune=Pruning.NONE,
    )


def draw_of(problem: Problem, number: int) -> Bootstrap:
    """The training rows that the forest's tree of this number drew."""
    return problem.splitter.bootstrap(problem.rows(), Purpose.FOREST, number)


@dataclass(frozen=True, eq=False)
class _Grown:
    member: Member
    gain: Floats
    # Places among the training rows, as a cluster's table has no others, and the node at which each ends.
    left_out: Ints
    ends: Ints


def _places(problem: Problem, rows: Ints) -> Ints:
    """Of some training rows, among them all."""
    return np.cumsum(problem.roles == Role.TRAIN.value, dtype=np.int32)[rows] - 1


def _grow_member(context: WorkerContext, order: tuple[int, int]) -> _Grown:
    problem, (number, columns_per_split) = context.problem, order
    draw = draw_of(problem, number)
    seed = int(np.random.SeedSequence([problem.settings.seed, 5, number]).generate_state(1)[0] >> 1)
    # Ties go to the earlier column. Small nodes tie often, so each tree has its own order.
    features = tuple(np.random.default_rng(seed).permutation(problem.features).tolist())
    own = replace(problem, settings=replace(problem.settings, seed=seed), features=features)
    # The order is kept among the real rows' rates, so a row that was drawn twice then counts once.
    weights = None if problem.settings.monotone else draw.weights(problem.weights)
    tree = grow(own, draw.train, context.progress, weights=weights, columns_per_split=columns_per_split)
    if problem.settings.monotone:
        tree = obeying(own, tree, draw.train, context.progress)[0]
    left_out = _places(problem, draw.test)
    return _Grown(Member.of(tree), gain_importance(tree), left_out, tree.leaf_of(problem.table, draw.test))


class _Ballot:
    """The votes so far on some rows of a problem."""

    def __init__(self, problem: Problem, role: Role) -> None:
        self.problem, self.rows = problem, problem.rows(role)
        self._sums = no_votes(len(self.rows), len(problem.classes))
        self._voters = np.zeros(len(self.rows), np.int32)
        self._actual = problem.target.values[self.rows]
        self._weights = weights_of(problem.row_weights, self.rows)

    def add(self, member: Member, ends: Ints, places: Ints | None = None) -> None:
        member.add_votes(ends, self._sums, places)
        self._voters[slice(None) if places is None else places] += 1

    @property
    def counted(self) -> int:
        return int(np.count_nonzero(self._voters))

    @property
    def voted_rows(self) -> Ints:
        return self.rows[self._voters > 0]

    def outcomes(self) -> Outcomes:
        arrays = self._sums, self._voters, self._actual, self._weights
        sums, voters, actual, weights = (each.compress(self._voters > 0, axis=0) for each in arrays)
        return voted_outcomes(
            actual, sums / voters[:, None], bool(self.problem.classes), self.problem.costs, weights
        )

    def score(self) -> float:
        """Asked for after every tree, so it leaves out what only other metrics need."""
        if not self.counted:
            return math.nan
        if not self.problem.classes:
            return usual_score(self.outcomes())
        weights = self._weights * (self._voters > 0)
        votes = self._sums / np.maximum(self._voters, 1.0)[:, None]
        is_right = decide(votes, True, self.problem.costs) == self._actual
        return float((weights * is_right).sum() / weights.sum())

    def cost(self) -> float | None:
        return COST.of(self.outcomes()) if self.problem.costs is not None and self.counted else None


def grow_forest(
    problem: Problem, plan: ForestPlan, progress: Progress = SILENT, cluster: str | None = None
) -> Forest:
    """Publishes the out-of-bag scores as trees are added. If cancelled, it returns the trees so far."""
    settings = (plan.settings or problem.settings).without_auto()
    if settings.monotone and settings.max_leaves is None:
        settings = replace(settings, max_leaves=_MONOTONE_LEAVES)
    problem = problem.with_settings(replace(settings, prune=Pruning.NONE, optimise=False))
    if checked_signs(problem) and settings.balance and len(problem.classes) > 2:
        raise InputError("A forest cannot both balance more than two classes and keep a column monotone.")
    columns_per_split = min(plan.columns_per_split or usual_columns(problem), max(1, len(problem.features)))
    out_of_bag, holdout = _Ballot(problem, Role.TRAIN), _Ballot(problem, Role.HOLDOUT)
    members: list[Member] = []
    scores: list[float] = []
    gain = np.zeros(len(problem.table.columns))

    def take(_: object, grown: _Grown) -> None:
        if not members:
            _check_size(grown.member, plan.trees)
        out_of_bag.add(grown.member, grown.ends, grown.left_out)
        if len(holdout.rows):
            holdout.add(grown.member, grown.member.ends(problem.table, holdout.rows))
        members.append(grown.member)
        scores.append(out_of_bag.score())
        gain[:] += grown.gain
        progress.publish(np.array(scores))
        progress.report(len(members) / plan.trees, f"Tree {len(members):,} of {plan.trees:,}")

    with suppress(Cancelled), workers_for(problem, cluster, progress) as workers:
        workers.run(_grow_member, [(number, columns_per_split) for number in range(plan.trees)], take)
    if not members:
        raise Cancelled
    return Forest(
        columns=problem.table.specs,
        target=problem.table.position(problem.settings.target),
        members=tuple(members),
        settings=problem.settings,
        problem=problem,
        columns_per_split=columns_per_split,
        costs=problem.costs,
        baseline=_baseline(problem),
        out_of_bag=np.array(scores),
        out_of_bag_rows=out_of_bag.counted,
        holdout=holdout.score() if len(holdout.rows) else None,
        holdout_rows=len(holdout.rows),
        holdout_cost=holdout.cost(),
        gain=gain / (gain.sum() or 1.0),
    )


def _check_size(first: Member, trees: int) -> None:
    if first.size * trees > _MOST_BYTES:
        raise InputError(
            f"{trees:,} such trees would take {first.size * trees / 1e9:,.1f} GB; the limit is "
            f"{_MOST_BYTES / 1e9:g}. Grow fewer, or raise their minimum rows in a leaf."
        )


def _baseline(problem: Problem) -> tuple[float, ...]:
    rows = problem.rows()
    weights = None if problem.row_weights is None else problem.row_weights[rows]
    if not problem.classes:
        return (float(np.average(problem.target.values[rows], weights=weights)),)
    totals = np.bincount(problem.target.codes[rows], weights, len(problem.classes))
    return tuple((totals / totals.sum()).tolist())


def out_of_bag_outcomes(forest: Forest, progress: Progress = SILENT) -> Outcomes:
    """Each training row as predicted by the trees that did not draw it."""
    problem = forest.data
    ballot = _Ballot(problem, Role.TRAIN)
    for number, member in enumerate(forest.members):
        progress.report(number / len(forest.members), "Scoring")
        left_out = draw_of(problem, number).test
        ballot.add(member, member.ends(problem.table, left_out), _places(problem, left_out))
    if not ballot.counted:
        raise InputError("Every tree drew every training row, so there is no out-of-bag score.")
    return in_groups(ballot.outcomes(), problem.groups, ballot.voted_rows, problem.row_weights)
