"""What must hold of a loaded project. The compiled loops trust their indexes, so it is checked first."""

from __future__ import annotations

import numpy as np

from engine.arrays import Bools, Ints, ranges
from engine.data.formulas.columns import are_sound
from engine.data.formulas.measures import Measure
from engine.data.limits import MOST_ROWS
from engine.data.options import ReadOptions
from engine.data.table import Column, ColumnSpec, Kind
from engine.errors import InputError
from engine.learning.forest.forest import Forest
from engine.learning.forest.member import Member
from engine.learning.model import Model
from engine.learning.problem import MOST_CLASSES, Problem, Role
from engine.settings import Criterion, Settings
from engine.tree.shape import CUT, NO_NODE, Shape
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Stop, Tree


class Damaged(Exception):
    """The message says what is wrong, to follow "the file is damaged:"."""


def require(holds: bool | np.bool_ | Bools, fault: str) -> None:
    if not np.all(holds):
        raise Damaged(fault)


def _within(values: Ints, low: int | Ints, high: int | Ints) -> Bools:
    return (low <= values) & (values < high)


def check_spec(spec: ColumnSpec) -> None:
    require(spec.kind.has_labels or not spec.labels, f"the {spec.kind} column {spec.name!r} has labels")


def check_formulas(specs: tuple[ColumnSpec, ...]) -> None:
    try:
        require(are_sound(specs), "a column's formula does not suit the columns before it")
    except InputError as error:
        raise Damaged("a column's formula cannot be read") from error


def check_column(column: Column) -> None:
    values, fault = column.values, f"the column {column.name!r} has an impossible value"
    if column.kind.has_labels:
        wrong = (values < 0) | (values >= len(column.spec.labels)) | (values > np.floor(values))
    else:
        wrong = np.isinf(values)
    require(not wrong.any(), fault)


def check_resolved(settings: Settings) -> None:
    filled = (settings.criterion, settings.min_split, settings.min_leaf, settings.prune, settings.prune_by)
    require(None not in (*filled, settings.holdout), "a tree's settings are incomplete")


def check_options(options: ReadOptions) -> None:
    require(all(kind in list(Kind) for _, kind in options.kinds), "a column has an unknown kind")


def check_problem(problem: Problem) -> None:
    table, settings, roles = problem.table, problem.settings, problem.roles
    require(len(roles) == table.rows, "the rows and their roles differ in number")
    require(_within(roles, 0, len(Role)), "a row has an unknown role")
    require((roles == Role.TRAIN.value).any(), "a tree has no training rows")
    check_resolved(settings)
    if problem.groups is not None:
        require(_within(problem.groups.ids, 0, table.rows), "a row has an impossible group")
    used = roles < Role.UNUSABLE.value
    require(~np.isnan(problem.target.values[used]), "a row that is used has no target")
    if problem.row_weights is not None:
        require(problem.row_weights[used] > 0, "a row that is used has no weight")
    require(all(at < len(table.columns) for at in problem.features), "a column to split on is missing")


def check_shape(shape: Shape) -> None:
    count = len(shape)
    require(count > 0 and shape.parent[0] == NO_NODE, "a tree has no root")
    require(_within(shape.parent[1:], 0, np.arange(1, count)), "a node comes before its parent")
    require((shape.branches >= 0).all() and shape.branches.sum() < count, "a node has too many branches")
    internal_nodes = np.flatnonzero(shape.branches)
    branches, first = shape.branches[internal_nodes], shape.first_child[internal_nodes]
    require(_within(first, internal_nodes + 1, count + 1 - branches), "a node's children are missing")
    require(
        shape.parent[shape.children_of(internal_nodes)] == np.repeat(internal_nodes, branches),
        "a node has two parents",
    )
    for named in (shape.blank, shape.unseen):
        require(_within(named[internal_nodes], 0, branches), "a split names a branch that it lacks")
    starts, sizes, keys = shape.key_start[internal_nodes], shape.key_count[internal_nodes], len(shape.keys)
    fits = (shape.key_count >= 0).all() and shape.key_count.sum() <= keys
    require(fits and _within(starts, 0, keys + 1 - sizes).all(), "a split's cuts or categories are missing")


def _check_splits(shape: Shape, columns: tuple[ColumnSpec, ...]) -> None:
    internal_nodes = np.flatnonzero(shape.branches)
    column, branches, sizes = (
        shape.column[internal_nodes],
        shape.branches[internal_nodes],
        shape.key_count[internal_nodes],
    )
    require(_within(column, 0, len(columns)), "a split asks about a missing column")
    groups = np.array([spec.kind is Kind.CATEGORY for spec in columns], bool)[column]
    labels = np.array([len(spec.labels) for spec in columns], np.int64)[column]
    require(np.where(groups, sizes > 0, _within(branches - sizes, 1, 3)), "a split's branches do not add up")
    own, split = (
        ranges(shape.key_start[internal_nodes], sizes),
        np.repeat(np.arange(len(internal_nodes)), sizes),
    )
    keys, key_branch = shape.keys[own], shape.key_branch[own]
    require(np.isfinite(keys), "a cut is not a number")
    require(
        (keys[1:] > keys[:-1]) | (split[1:] > split[:-1]), "a split's cuts or categories are out of order"
    )
    is_label = (keys == np.floor(keys)) & (keys >= 0) & (keys < labels[split])
    is_grouped = is_label & _within(key_branch, 0, branches[split])
    require(np.where(groups[split], is_grouped, key_branch == CUT), "a split does not suit its column")


def check_statistics(statistics: NodeStatistics, nodes: int) -> None:
    fault = "a tree's counts do not match its nodes"
    require(len(statistics.rows) == nodes and statistics.rows[0] > 0 and statistics.weight[0] > 0, fault)
    entries = np.diff(statistics.entry_start)
    require(
        _within(entries, 0, statistics.classes + 1).all() and entries.sum() == len(statistics.entry_class),
        fault,
    )
    require(_within(statistics.entry_class, 0, statistics.classes), fault)
    require((np.diff(statistics.entry_class) > 0) | (np.diff(statistics.entry_node) > 0), fault)
    for amounts in (
        statistics.rows,
        statistics.weight,
        statistics.variance,
        statistics.entry_rows,
        statistics.entry_weight,
    ):
        require(np.isfinite(amounts) & (amounts >= 0), "a count is negative or not a number")
    require(np.isfinite(statistics.mean), "a mean is not a number")


def check_tree(tree: Tree) -> None:
    """For a tree whose shape and statistics have passed."""
    shape, classes = tree.shape, len(tree.classes)
    _check_splits(shape, tree.columns)
    is_number = tree.target_spec.kind is Kind.NUMBER
    suits = is_number == (classes == 0) == (tree.estimates.criterion is Criterion.MSE)
    require(suits and classes <= MOST_CLASSES, "a tree does not suit its target")
    require(len(tree.stop) == len(shape), "a tree's leaves do not match its nodes")
    require(_within(tree.stop, 0, len(Stop)), "a leaf has an unknown reason")
    require((tree.is_leaf | (shape.branches > 0))[shape.preorder], "a node is neither a leaf nor a split")
    if (stated := tree.estimates.stated) is not None:
        require(len(stated) == len(shape), "a tree's predictions do not match its nodes")
        is_possible = np.isin(stated, range(classes)) if classes else np.isfinite(stated)
        require(is_possible, "a node has an impossible prediction")
    for node, annotation in tree.annotations.items():
        require(node < len(shape), "a name or note belongs to a missing node")
        is_valid = annotation.override is None or not classes or annotation.override in range(classes)
        require(is_valid, "a leaf predicts an unknown class")


def check_counts(model: Model) -> None:
    if model.maker and not model.has_rows:
        # Its maker's table may have been of any size.
        return
    most = model.data.table.rows if model.has_rows else MOST_ROWS
    for statistics in filter(None, (model.tree.train, model.train, model.holdout)):
        require(statistics.rows <= most, "a node counts more rows than its table has")


def check_measures(measures: tuple[Measure, ...]) -> None:
    require(len({measure.name for measure in measures}) == len(measures), "two measures have one name")
    for measure in measures:
        try:
            measure.value(np.ones((1, len(measure.parts))))
        except InputError as error:
            raise Damaged(f"the formula of the measure {measure.name!r} cannot be read") from error


def check_member(member: Member, columns: tuple[ColumnSpec, ...], classes: int) -> None:
    fault, branches, votes = "a tree of the forest does not add up", member.branches, member.vote_count
    require((branches >= 0).all() and branches.sum() == len(branches) - 1, fault)
    by_split = (member.column, member.blank, member.unseen, member.saw_blanks, member.key_count)
    require({len(array) for array in by_split} == {np.count_nonzero(branches)}, fault)
    require(len(member.keys) == len(member.key_branch), fault)
    require(len(member.stop) == len(votes) == len(branches) - len(member.column), fault)
    require((votes > 0).all() and votes.sum() == len(member.vote_class) == len(member.vote_value), fault)
    require(_within(member.stop, 1, len(Stop)), "a leaf has an unknown reason")
    require(_within(member.vote_class, 0, max(classes, 1)) & np.isfinite(member.vote_value), fault)
    shape = member.shape()
    check_shape(shape)
    _check_splits(shape, columns)


def check_forest(forest: Forest) -> None:
    check_resolved(forest.settings)
    lengths = len(forest.baseline), len(forest.out_of_bag), len(forest.gain)
    expected = max(len(forest.classes), 1), len(forest.members), len(forest.columns)
    require(bool(forest.members) and lengths == expected, "the forest's figures do not match its trees")


def check_belonging(columns: tuple[ColumnSpec, ...], target: int, problem: Problem) -> None:
    """A tree's positions must mean the same in the table that its rows are in."""
    fault = "a tree does not match its table"
    require(len(columns) == len(problem.table.columns), fault)
    for own, other in zip(columns, problem.table.specs, strict=True):
        is_alike = own is other or (own.name, own.kind, own.labels) == (other.name, other.kind, other.labels)
        require(is_alike, fault)
    require(columns[target].name == problem.settings.target, fault)
