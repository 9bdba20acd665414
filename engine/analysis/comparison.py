"""Where two trees differ, on how many rows they disagree, and which does better."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.analysis.forest_comparison import are_same_rows
from engine.analysis.swap_set import tree_leaves
from engine.arrays import Bools, Floats, Ints, weights_of
from engine.data.formulas.columns import with_sources
from engine.data.table import Kind
from engine.data.text import counted, percent, value_text
from engine.errors import InputError
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.learning.predictor import rows_needed
from engine.learning.problem import Role
from engine.learning.sealing import have_same_rows, seen_rows
from engine.progress import SILENT, Progress
from engine.tree.tree import Tree
from engine.tree.words import edge_label, with_column_name
from engine.validation.intervals import paired_interval
from engine.validation.metrics import AUC
from engine.validation.scores import ClassOutcomes, Clusters

# The same rows, added up in another order, can differ in the last digits.
_ROUNDING = 1e-12


class DifferenceKind(StrEnum):
    """How two nodes at the same place differ."""

    COLUMN = "Asks about another column"
    BRANCHES = "Divides the column differently"
    FIRST_SPLITS = "Only the left tree splits"
    SECOND_SPLITS = "Only the right tree splits"
    PREDICTION = "Predicts differently"


@dataclass(frozen=True)
class Difference:
    """A place where two trees part ways."""

    # A node of each tree, at the same place.
    first: int
    second: int
    change: DifferenceKind


@dataclass(frozen=True, eq=False)
class Comparison:
    """All that differs between two trees."""

    # Nearest the root first.
    differences: list[Difference]
    # The nodes that differ, and those below them that have no counterpart.
    first_differing: Ints
    second_differing: Ints


def compare(first: Tree, second: Tree, progress: Progress = SILENT) -> Comparison:
    """Nodes are matched by their place, and columns and values by name, so any two trees will do."""
    differences = []
    alike = np.zeros(len(first.shape), bool), np.zeros(len(second.shape), bool)
    waiting = deque([(0, 0)])
    while waiting:
        progress.check()
        one, other = waiting.popleft()
        change = _change(first, one, second, other)
        if change is None:
            alike[0][one] = alike[1][other] = True
        else:
            differences.append(Difference(one, other, change))
        below = first.children(one), second.children(other)
        if change in (None, DifferenceKind.BRANCHES) and len(below[0]) == len(below[1]):
            waiting.extend(zip(*below, strict=True))
    return Comparison(differences, first.nodes[~alike[0][first.nodes]], second.nodes[~alike[1][second.nodes]])


def _change(first: Tree, one: int, second: Tree, other: int) -> DifferenceKind | None:
    if first.is_leaf[one] != second.is_leaf[other]:
        return DifferenceKind.SECOND_SPLITS if first.is_leaf[one] else DifferenceKind.FIRST_SPLITS
    if first.is_leaf[one]:
        ours, theirs = first.predicted(one), second.predicted(other)
        if isinstance(ours, float) and isinstance(theirs, float):
            return None if abs(ours - theirs) <= _ROUNDING * abs(ours) else DifferenceKind.PREDICTION
        return None if ours == theirs else DifferenceKind.PREDICTION
    ours_asked, theirs_asked = _question(first, one), _question(second, other)
    if ours_asked[0] != theirs_asked[0]:
        return DifferenceKind.COLUMN
    return None if ours_asked == theirs_asked else DifferenceKind.BRANCHES


def _question(tree: Tree, node: int) -> tuple[object, ...]:
    split = tree.split(node)
    assert split is not None
    spec = tree.columns[split.column]
    groups = [{spec.labels[code] for code in group} for group in split.groups]
    cuts = [value_text(spec, cut) for cut in split.cuts] if spec.kind is Kind.ORDERED else split.cuts
    formulas = {each.formula for each in with_sources(tree.columns, [spec.name])} if spec.formula else set()
    return (spec.name, formulas), split.branches, cuts, groups, split.blank if split.saw_blanks else None


def node_words(tree: Tree, node: int) -> str:
    """What a node does: its first branches, or its prediction."""
    split = tree.split(node)
    if split is None:
        return f"predicts {tree.prediction_text(node)}"
    spec = tree.columns[split.column]
    labels = [edge_label(tree, child, most=4) for child in tree.children(node)[:4]]
    if split.branches > len(labels):
        labels.append("…")
    return " | ".join([with_column_name(spec, labels[0]), *labels[1:]])


def disagreement(first: Model, second: Model) -> str:
    """On how many rows the two predict differently, in a sentence. Sealed rows stay unseen."""
    owners = [model for model in (first, second) if model.has_rows]
    if not owners:
        return rows_needed("Counting where they disagree")
    if first.target_spec.name != second.target_spec.name or bool(first.classes) != bool(second.classes):
        return "They predict different things."
    problem, last = owners[0].data, owners[-1].data
    is_counted = seen_rows(problem)
    if have_same_rows(last.table, problem.table):
        is_counted &= last.roles != Role.SEALED.value
    rows = np.flatnonzero(is_counted)
    try:
        leaves = [tree_leaves(model, problem.table)[rows] for model in (first, second)]
    except InputError as error:
        return f"Their rows cannot be compared: {error.note.text}"
    trees = first.tree, second.tree
    ours, theirs = (tree.prediction[own] for tree, own in zip(trees, leaves, strict=True))
    if first.classes:
        differ = _differ_by_name(first.classes, ours, second.classes, theirs)
    else:
        differ = ~np.isclose(ours, theirs, rtol=_ROUNDING, atol=0)
    words = f"They disagree on {differ.sum():,} of {counted(len(rows), 'row')}"
    words += f" ({percent(float(differ.mean()))})" if differ.any() else ""
    if first.tree.actions or second.tree.actions:
        names = [[action.name for action in tree.actions] for tree in trees]
        one, other = (tree.action_index[own] for tree, own in zip(trees, leaves, strict=True))
        words += f", and their actions on {_differ_by_name(names[0], one, names[1], other).sum():,}"
    return f"{words}."


def holdout_verdict(first: Model, second: Model) -> str:
    """Which scores better on the holdout, and whether by more than chance. Empty unless they share one."""
    if not _are_scored_alike(first, second):
        return ""
    left, right = (
        next(score for score in headline_scores(model) if score.source == "holdout")
        for model in (first, second)
    )
    words = f"Their holdout {left.measure} is the same."
    if left.figure != right.figure:
        side = "left" if left.metric.sign * (left.value - right.value) > 0 else "right"
        margin = "by more than chance" if _differ_beyond_chance(first, second) else "but within chance"
        words = f"The {side} tree has the better holdout {left.measure}, {margin}."
    # With a rare event both may predict one class throughout, and differ only in how they rank.
    ours, theirs = (dict(score.others).get(AUC, np.nan) for score in (left, right))
    if AUC.figure(ours) != AUC.figure(theirs):
        words += f" The {'left' if ours > theirs else 'right'} one has the higher AUC."
    return words


def _are_scored_alike(first: Model, second: Model) -> bool:
    return (
        all(model.has_rows and model.holdout_rows for model in (first, second))
        and (first.settings.weight, first.settings.costs) == (second.settings.weight, second.settings.costs)
        and are_same_rows(first.data, second.data)
    )


def _differ_beyond_chance(first: Model, second: Model) -> bool:
    problem = first.data
    rows = problem.rows(Role.HOLDOUT)
    groups = np.arange(len(rows)) if problem.groups is None else problem.groups.of(rows)
    clusters = Clusters(groups, weights_of(problem.row_weights, rows))
    ends = paired_interval(_losses(first, rows) - _losses(second, rows), clusters)
    return ends is not None and not ends[0] <= 0 <= ends[1]


def _losses(model: Model, rows: Ints) -> Floats:
    """Each row's part in the main score: the cost of its mistake, or its squared error."""
    outcomes = model.outcomes(model.data.table, rows)
    if isinstance(outcomes, ClassOutcomes):
        return outcomes.entry_costs[outcomes.row_entry]
    return outcomes.squares_about(outcomes.predicted)


def _differ_by_name(
    names: Sequence[str], chosen: Floats | Ints, others: Sequence[str], theirs: Floats | Ints
) -> Bools:
    """Each side has positions among its own names, or -1 for none."""
    places = {name: at for at, name in enumerate(names)}
    as_ours = np.array([*(places.get(name, len(names)) for name in others), -1])
    return np.asarray(as_ours[theirs.astype(np.intp)] != chosen)
