"""Giving a node a split that the user chose."""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from engine.arrays import Ints
from engine.data.text import percent, rounded_number
from engine.editing.annotating import check_node, check_unlocked
from engine.editing.assigning import check_one_action
from engine.editing.grafting import Skeleton
from engine.editing.growing import learn_within, room_at
from engine.errors import InputError
from engine.learning.growth.candidates import candidates
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, Criterion, Settings
from engine.tree.routing import branch_of
from engine.tree.split import Split
from engine.tree.tree import Tree
from engine.tree.words import branch_label, with_column_name


class Below(StrEnum):
    """What stands below a new split."""

    KEEP = "keep"
    REGROW = "regrow"
    LEAVES = "leaves"


def split_words(tree: Tree, split: Split, rows: Ints | None = None) -> str:
    """A two-way split by its first branch, such as "Age ≤ 6", and any other by its number of branches."""
    spec = tree.columns[split.column]
    if split.branches > 2:
        return f"{spec.shown_name}, {split.branches:,} ways"
    return with_column_name(spec, branch_label(spec, split, 0, 2, rows))


def candidate_words(model: Model, node: int, split: Split) -> str:
    """As `split_words`, with the categories that have most rows at the node first."""
    if split.branches > 2 or max(map(len, split.groups), default=0) < 2:
        return split_words(model.tree, split)
    column = model.data.table.columns[split.column]
    rows = np.bincount(column.codes[model.rows_in(node)] + 1, minlength=len(column.spec.labels) + 1)
    return split_words(model.tree, split, rows[1:])


def score_name(settings: Settings) -> tuple[str, str]:
    """What candidates are ranked by, and what that means."""
    if _scores_variance(settings):
        meaning = "The share of the node's variance that the split removes"
        if settings.algorithm is Algorithm.AUTO:
            return (
                "explained over chance",
                f"{meaning}, less what a column of as many values would by chance.",
            )
        return "variance explained", f"{meaning}."
    if settings.algorithm is Algorithm.AUTO:
        return "fair gain", "The gain, less what a column of as many values would gain by chance."
    if settings.algorithm is Algorithm.CHAID:
        return "−log p", "How unlikely the split is to be chance: the adjusted p-value is 10 to minus this."
    if settings.criterion is Criterion.GAIN_RATIO:
        return "gain ratio", "The gain, divided by how finely the split divides the rows."
    if settings.criterion is Criterion.CHI_SQUARE:
        return "chi-square", "How far the branches' classes are from what chance would give."
    return "gain", "The node's impurity, less the weighted mean of its branches'."


def score_text(model: Model, node: int, score: float) -> str:
    """A candidate's score, as `score_name` names it."""
    if _scores_variance(model.settings):
        return gain_text(model.tree, node, score)
    return f"{score:.3f}" if 0.001 <= score < 10 else rounded_number(score, 3 if score >= 10 else 2)


def gain_text(tree: Tree, node: int, gain: float) -> str:
    """For a number, the share of the node's variance, since the gain itself is in squared units."""
    return rounded_number(gain) if tree.classes else percent(gain / (tree.estimates.impurity[node] or 1.0))


def _scores_variance(settings: Settings) -> bool:
    return settings.criterion is Criterion.MSE and settings.algorithm is not Algorithm.CHAID


def check_column(model: Model, column: int) -> None:
    if column == model.tree.target:
        raise InputError(f"{model.tree.target_spec.name!r} is the target, so no split can ask about it.")


def best_split(model: Model, node: int, column: int) -> Split:
    """The learner's choice for any column. If the settings allow it none, the best two-way split."""
    check_column(model, column)
    free = replace(model.settings, algorithm=Algorithm.CART, min_leaf=1, min_gain=0.0)
    rows = model.rows_in(node)
    for settings in (model.settings, free):
        if found := candidates(replace(model.data, settings=settings, features=(column,)), rows):
            return found[0].split
    name = model.tree.columns[column].name
    raise InputError(f"No split on {name!r} tells the training rows of node {node} apart.")


def check_branches(model: Model, node: int, split: Split, branch_rows: Ints) -> None:
    """A branch without training rows would have nothing to predict from."""
    if not branch_rows.all():
        spec = model.tree.columns[split.column]
        words = with_column_name(spec, branch_label(spec, split, int(branch_rows.argmin()), most=5))
        raise InputError(f"Node {node} has no training row where {words}.")


def check_replaceable(tree: Tree, node: int, split: Split, below: Below) -> None:
    check_unlocked(tree, node, below_too=not _is_in_place(tree, node, split, below))
    if below is not Below.KEEP:
        check_one_action(tree, node)


def _is_in_place(tree: Tree, node: int, split: Split, below: Below) -> bool:
    return below is Below.KEEP and split.branches == len(tree.children(node))


def with_split(
    model: Model, node: int, split: Split, below: Below = Below.LEAVES, progress: Progress = SILENT
) -> Model:
    """Every figure is counted again. The split is marked as made by hand, so the size slider keeps it."""
    tree = model.tree
    check_column(model, split.column)
    check_node(tree, node)
    check_replaceable(tree, node, split, below)
    if below is Below.KEEP and tree.is_leaf[node]:
        below = Below.LEAVES
    rows = model.rows_in(node)
    branches = branch_of(split, model.data.table, rows)
    if split != tree.split(node):
        check_branches(model, node, split, np.bincount(branches, minlength=split.branches))

    whole = Skeleton.of(tree)
    if _is_in_place(tree, node, split, below):
        if split != tree.split(node):
            whole = whole.rerouted(tree.shape.with_split(node, split), tree.shape.subtree(node))
    else:
        skeleton = Skeleton.stump(split)
        if below is not Below.LEAVES:
            subtrees = _kept if below is Below.KEEP else _regrown
            for branch, subtree in subtrees(model, node, rows, branches, progress).items():
                skeleton = skeleton.grafted(branch + 1, subtree)
        whole = whole.grafted(node, skeleton)
    progress.check()
    annotations = {**whole.annotations, node: replace(tree.annotation(node), split_by_hand=True)}
    return replace(whole, annotations=annotations).counted_in(model)


def _kept(model: Model, node: int, rows: Ints, branches: Ints, _: Progress) -> dict[int, Skeleton]:
    """Each new branch gets a copy of the subtree that most of its rows were in."""
    split, whole = model.tree.split(node), Skeleton.of(model.tree)
    assert split is not None
    were, children = branch_of(split, model.data.table, rows), model.tree.children(node)
    return {
        branch: whole.below(children[int(np.bincount(were[branches == branch]).argmax())])
        for branch in np.unique(branches).tolist()
    }


def _regrown(model: Model, node: int, rows: Ints, branches: Ints, progress: Progress) -> dict[int, Skeleton]:
    """The branches share the leaves that the settings allow by their rows."""
    depth, leaves = room_at(model, node)
    filled, skeletons, done = np.unique(branches).tolist(), {}, 0.0
    for branch in filled:
        own = rows[branches == branch]
        share = len(own) / len(rows)
        own_depth = None if depth is None else max(depth - 1, 0)
        own_leaves = None if leaves is None else 1 + int(max(leaves - len(filled), 0) * share)
        grown = learn_within(model.data, own, own_depth, own_leaves, progress.part(done, done + share))
        skeletons[branch] = Skeleton.of(grown)
        done += share
    return skeletons
