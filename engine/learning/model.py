"""A tree together with the rows, settings and scores that belong to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.formulas.columns import with_sources
from engine.data.formulas.measures import Measure, sums_by_group
from engine.data.table import ColumnSpec, Table
from engine.errors import InputError
from engine.jit import kernel
from engine.learning.maker import NEEDS_FIGURES, Maker, check_gaps, gaps_of
from engine.learning.predictor import Predictions, Predictor
from engine.learning.problem import Problem, Role, essential_columns
from engine.learning.pruning.curve import SizeCurve
from engine.notes import Note
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, Settings, choice_name
from engine.tree.column_use import gain_importance, split_counts
from engine.tree.shape import Shape
from engine.tree.statistics import NodeStatistics, node_statistics
from engine.tree.tree import Annotation, Tree
from engine.validation.outcomes import tree_outcomes
from engine.validation.scores import Outcomes

SEEN_WHILE_EDITING = "seen while editing"
MAYBE_SEEN_BY_MAKER = "perhaps seen by its maker"


@dataclass(frozen=True, eq=False)
class NodeSums:
    """One measure on one set of rows. Edits that keep the shape keep it."""

    measure: Measure
    # Of shape (nodes, parts).
    sums: Floats

    @cached_property
    def values(self) -> Floats:
        return self.measure.value(self.sums)


# For the training rows and any holdout, by the measure's name.
MeasureSums = Mapping[Role, Mapping[str, NodeSums]]


@dataclass(frozen=True, eq=False)
class Model(Predictor):
    """A tree as a predictor, with its settings, its scores and perhaps its rows."""

    kind: ClassVar[str] = "tree"
    tree: Tree
    # Resolved, as in Problem.
    settings: Settings
    # None if the project was saved without its rows.
    problem: Problem | None
    # What scores are made from. They have the user's weights, where `tree.train` may be balanced too.
    train: NodeStatistics
    holdout: NodeStatistics | None
    curve: SizeCurve | None = None
    # Once true, the holdout was "seen while editing", and cross-validation describes only the settings.
    edited: bool = False
    # The learner that made the splits, once the settings have gone on to another learner or another pruning.
    grown_by: Algorithm | None = None
    notes: tuple[Note, ...] = ()
    # The same object in models whose node ids mean the same: those that were edited from one another.
    lineage: object = field(default_factory=object, repr=False)
    # The user's own figures. They change nothing in the tree.
    measures: tuple[Measure, ...] = ()
    measure_sums: MeasureSums = field(default_factory=dict, repr=False)
    # The tool that an imported tree came from.
    maker: Maker | None = None
    # The splits of the tree that the size slider set out from, and so leads back to. Other edits forget them.
    resized_from: tuple[int, ...] | None = field(default=None, repr=False)
    # Only without rows: how far weights and groups widen each node's variances.
    design_effects: Floats | None = field(default=None, repr=False)

    @staticmethod
    def of(problem: Problem, tree: Tree, curve: SizeCurve | None = None) -> Model:
        """For a tree whose figures are from the problem's training rows."""
        train, holdout = _scoring_statistics(problem, tree)
        return Model(tree, problem.settings, problem, train, holdout, curve, notes=problem.notes)

    @cached_property
    def columns(self) -> tuple[ColumnSpec, ...]:
        return self.tree.columns

    @cached_property
    def target(self) -> int:
        return self.tree.target

    @cached_property
    def costs(self) -> Floats | None:
        return self.tree.estimates.costs

    @cached_property
    def baseline(self) -> tuple[float, ...]:
        train = self.train
        figures = train.class_weights([0])[0] / train.weight[0] if train.classes else train.mean[:1]
        return tuple(figures.tolist())

    @cached_property
    def gain(self) -> Floats:
        return gain_importance(self.tree)

    @cached_property
    def holdout_rows(self) -> int:
        return 0 if self.holdout is None else int(self.holdout.rows[0])

    @property
    def holdout_caveat(self) -> str:
        """Why the holdout may flatter the tree, if it may."""
        return MAYBE_SEEN_BY_MAKER if self.maker else SEEN_WHILE_EDITING if self.edited else ""

    @property
    def lacks_figures(self) -> bool:
        """If so, only its predictions may be shown and, unless it `lacks_counts`, its nodes' rows."""
        return self.maker is not None and self.maker.lacks_figures

    @property
    def lacks_counts(self) -> bool:
        return self.maker is not None and self.maker.lacks_figures and self.maker.lacks_counts

    @property
    def probable_classes(self) -> tuple[str, ...]:
        """The classes that it has a probability for: all, or none."""
        is_lacking = self.maker is not None and self.maker.lacks_figures and self.maker.lacks_probabilities
        return () if is_lacking else self.classes

    def check_figures(self, what: str) -> None:
        if self.lacks_figures:
            raise InputError(NEEDS_FIGURES(what=what))

    @property
    def event(self) -> int | None:
        return None if self.lacks_figures else super().event

    @property
    def learner_name(self) -> str:
        return self.maker.name if self.maker else choice_name(self.grown_by or self.settings.algorithm)

    @property
    def is_as_grown(self) -> bool:
        """Whether the learner that the settings name accounts for every split and leaf."""
        return not self.edited and self.grown_by is None

    @property
    def size_words(self) -> str:
        return self.tree.size_words

    @property
    def splits(self) -> Ints:
        return split_counts(self.tree)

    @property
    def row_check(self) -> Callable[[Table], None] | None:
        return partial(check_gaps, self.maker, self.tree) if gaps_of(self.maker, self.tree) else None

    def predict(self, table: Table, rows: Ints | None = None, progress: Progress = SILENT) -> Predictions:
        leaves, probabilities = self.tree.leaf_of(table, rows), None
        if self.probable_classes:
            is_reached = np.bincount(leaves) > 0
            shares = self.tree.probabilities(np.flatnonzero(is_reached).astype(np.int32))
            # Each class's column lies together in memory, so that a table can take it without a copy.
            probabilities = shares.T.take((np.cumsum(is_reached) - 1)[leaves], axis=1).T
        return Predictions(self.tree.prediction.take(leaves), probabilities, leaves)

    def outcomes(
        self, table: Table, rows: Ints, weights: Floats | None = None, progress: Progress = SILENT
    ) -> Outcomes:
        return tree_outcomes(self.tree, table, rows, weights)

    @cached_property
    def excluded(self) -> frozenset[int]:
        """The columns that the learner may not split on, though splits that are there stay."""
        columns, ignored = self.tree.columns, set(self.settings.ignore)
        if not self.has_rows:
            return frozenset(at for at, spec in enumerate(columns) if spec.name in ignored)
        return frozenset(range(len(columns))).difference(self.data.features)

    def rows_in(self, node: int, role: Role = Role.TRAIN) -> Ints:
        """Positions in the table, in no set order."""
        return self.data.placement(self.tree.shape, role).rows_in(node)

    @property
    def measure_columns(self) -> list[str]:
        """The names of the columns that the measures read."""
        return list(dict.fromkeys(name for each in self.measures for name in each.columns(self.columns)))

    @cached_property
    def needed_columns(self) -> list[str]:
        """Those that the splits, the settings or the measures name, and all that they are made from."""
        asked = [self.columns[at].name for at in self.used_columns]
        names = {*asked, *essential_columns(self.columns, self.settings), *self.measure_columns}
        return [spec.name for spec in with_sources(self.columns, names)]

    @property
    def listed_columns(self) -> list[int]:
        """Those worth showing: all but the parts of dates that no split asks about."""
        asked = self.used_columns
        return [at for at, spec in enumerate(self.columns) if not spec.is_automatic or at in asked]

    @property
    def derived_columns(self) -> list[str]:
        """Those of the needed columns that formulas make."""
        derived = [spec.name for spec in self.columns if spec.formula]
        return [name for name in derived if name in self.needed_columns]

    def with_measures(self, measures: Sequence[Measure]) -> Model:
        """It is no edit by hand. Only new measures need the rows. One that does not suit them is blank."""
        if tuple(measures) == self.measures:
            return self
        if not set(measures) <= set(self.measures):
            return replace(self, measures=tuple(measures))._summed()
        sums = {
            role: {each.name: own[each.name] for each in measures} for role, own in self.measure_sums.items()
        }
        return replace(self, measures=tuple(measures), measure_sums=sums)

    def changed_sums(self, change: Callable[[Floats], Floats]) -> MeasureSums:
        """For a change to the nodes that is made without the rows."""
        return {
            role: {name: replace(each, sums=change(each.sums)) for name, each in own.items()}
            for role, own in self.measure_sums.items()
        }

    def _summed(self) -> Model:
        if not self.measures:
            return self
        roles = [Role.TRAIN] if self.holdout is None else [Role.TRAIN, Role.HOLDOUT]
        return replace(self, measure_sums=_node_sums(self.measures, self.data, self.tree.shape, roles))

    def with_event(self, name: str | None) -> Model:
        """Leading with this one of its classes, or for None with the default. It is no edit by hand."""
        settings = replace(self.settings, event=name)
        problem = self.problem and replace(self.problem, settings=replace(self.problem.settings, event=name))
        return replace(self, settings=settings, problem=problem)

    def with_tree(self, tree: Tree) -> Model:
        """After an edit by hand that left the shape alone, such as pruning. It needs no rows."""
        assert tree.estimates is self.tree.estimates
        return replace(self, tree=tree, edited=True, resized_from=None)

    def with_shape(self, shape: Shape, stop: Ints, annotations: Mapping[int, Annotation]) -> Model:
        """After an edit by hand that changed splits. Every figure is counted again."""
        tree = replace(self.tree, estimates=self.data.estimates(shape), stop=stop, annotations=annotations)
        train, holdout = _scoring_statistics(self.data, tree)
        made = replace(self, tree=tree, train=train, holdout=holdout, edited=True, resized_from=None)
        if shape.first_child[0] != self.tree.shape.first_child[0]:
            # The tree is begun again from its root, under the present settings.
            made = replace(made, grown_by=None)
        return made._summed()


def _node_sums(measures: Sequence[Measure], problem: Problem, shape: Shape, roles: list[Role]) -> MeasureSums:
    """One pass over the rows serves every role: each has a block of groups, one for each node."""
    nodes, group_of_row = len(shape), np.full(problem.table.rows, -1, np.int32)
    ends = shape.preorder[shape.branches[shape.preorder] == 0]
    for block, role in enumerate(roles):
        placed = problem.placement(shape, role)
        _mark(placed.rows, placed.start[ends], placed.end[ends], ends + block * nodes, group_of_row)
    sums = sums_by_group(measures, problem.table, group_of_row, nodes * len(roles), problem.row_weights)

    def upwards(own: Floats, block: int) -> Floats:
        return np.column_stack([shape.subtree_sums(part) for part in own[block * nodes :][:nodes].T])

    return {
        role: {each.name: NodeSums(each, upwards(sums[each.name], block)) for each in measures}
        for block, role in enumerate(roles)
    }


@kernel
def _mark(rows: Ints, starts: Ints, ends: Ints, groups: Ints, group_of_row: Ints) -> None:
    for index in range(len(groups)):
        for row in rows[starts[index] : ends[index]]:
            group_of_row[np.uint32(row)] = groups[index]


def _scoring_statistics(problem: Problem, tree: Tree) -> tuple[NodeStatistics, NodeStatistics | None]:
    def count(role: Role) -> NodeStatistics:
        return node_statistics(
            tree.shape, problem.placement(tree.shape, role), problem.target, problem.row_weights
        )

    is_reweighted = problem.settings.balance or tree.estimates.stated is not None
    train = count(Role.TRAIN) if is_reweighted else tree.train
    return train, count(Role.HOLDOUT) if (problem.roles == Role.HOLDOUT.value).any() else None
