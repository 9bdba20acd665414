"""A fitted scikit-learn tree. Only its arrays are read: its compiled code would trust their indexes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.names import free_names
from engine.data.table import ColumnSpec, Kind
from engine.data.text import exact_number, quoted
from engine.errors import InputError
from engine.importers.foreign import (
    EXPLAIN_INSTEAD,
    LARGEST,
    LARGEST_FIGURE,
    Foreign,
    Fork,
    Node,
    category_spec,
    check_size,
    damaged,
    last_passing,
    not_reproduced,
)
from engine.importers.scikit.features import UNSEEN, Feature, column_names, through
from engine.importers.scikit.loading import load_estimator
from engine.progress import Progress
from engine.settings import Criterion

_LEAF = -1


def read_scikit(content: bytes, progress: Progress) -> Foreign:
    whole = estimator = load_estimator(content)
    steps = []
    while type(estimator).__name__ == "Pipeline":
        *before, estimator = (step for _, step in estimator.steps)
        steps += before
    if "Tree" not in type(estimator).__name__:
        raise InputError(f"It is a {type(estimator).__name__}, not a decision tree. {EXPLAIN_INSTEAD}")
    if not hasattr(estimator, "tree_"):
        raise InputError("Its tree has not been fitted.")
    names = column_names(whole)
    features = [Feature(at) for at in range(len(names))]
    for step in steps:
        features = through(step, features)
    tree, classes = estimator.tree_, getattr(estimator, "classes_", ())
    _check(tree, len(features), len(classes))

    nodes, lacks_figures = _class_nodes(tree) if len(classes) else (_number_nodes(estimator), False)
    asking = np.flatnonzero(tree.children_left != _LEAF)
    by_feature = {
        int(at): asking[tree.feature[asking] == at]
        for at in np.flatnonzero(np.bincount(tree.feature[asking]))
    }
    encoded = _categories(features, [features[at] for at in by_feature], names)
    keys = sum(len(own) * len(encoded.get(features[at].column, ())) for at, own in by_feature.items())
    check_size(len(nodes), categories=keys)
    specs = [ColumnSpec(name, Kind.NUMBER, as_stored=False) for name in names]
    for column, categories in encoded.items():
        specs[column], order = category_spec(names[column], list(map(_label, categories)))
        encoded[column] = tuple(categories[at] for at in order)
    for at, own in by_feature.items():
        progress.check()
        _add_forks(tree, nodes, own, features[at], encoded.get(features[at].column))

    target = ColumnSpec(free_names(["target"], names)[0][0], Kind.NUMBER, as_stored=False)
    criterion = Criterion.MSE
    if len(classes):
        target = replace(target, kind=Kind.CATEGORY, labels=tuple(map(_label, classes)))
        criterion = Criterion.GINI if estimator.criterion == "gini" else Criterion.ENTROPY
    return Foreign("scikit-learn", [*specs, target], nodes[0], criterion, lacks_figures)


def _label(value: Any) -> str:
    return exact_number(float(value)) if isinstance(value, float | np.floating) else str(value)


def _check(tree: Any, features: int, classes: int) -> None:
    count = tree.node_count
    if not 0 < count <= tree.capacity:
        raise damaged("its number of nodes is wrong")
    check_size(count, classes)
    if tree.n_features != features or tree.max_n_classes != max(classes, 1):
        raise damaged("its tree does not match its columns or its classes")
    asking = np.flatnonzero(tree.children_left != _LEAF)
    children = np.stack([tree.children_left[asking], tree.children_right[asking]])
    if (children <= asking).any() or not np.array_equal(np.sort(children.ravel()), np.arange(1, count)):
        raise damaged("its nodes do not form a tree, as a child is missing, shared or above its parent")
    if not ((tree.feature[asking] >= 0) & (tree.feature[asking] < features)).all():
        raise damaged("a split asks about a missing column")
    figures = np.append(tree.value, tree.weighted_n_node_samples)
    if np.isnan(tree.threshold[asking]).any() or not (np.abs(figures) <= LARGEST_FIGURE).all():
        raise damaged("a threshold, a weight or a prediction is too large, or is not a number")


def _categories(features: list[Feature], used: list[Feature], names: list[str]) -> dict[int, tuple[Any, ...]]:
    """By column, for those that the splits take as categories."""
    as_numbers = {each.column for each in used if each.categories is None and not each.is_indicator}
    if both := as_numbers & {each.column for each in used if each.categories is not None}:
        raise not_reproduced(f"{quoted(names[min(both)])} both as a number and as categories")
    encoded: dict[int, tuple[Any, ...]] = {}
    # The outputs of one encoded column share its tuple of categories.
    for each in {id(each.categories): each for each in features}.values():
        if each.categories and each.column not in as_numbers:
            encoded[each.column] = tuple(dict.fromkeys((*encoded.get(each.column, ()), *each.categories)))
    return encoded


def _class_nodes(tree: Any) -> tuple[list[Node], bool]:
    values, rows = tree.value[:, 0], tree.n_node_samples.astype(np.float64)
    totals = values.sum(axis=1, keepdims=True)
    shares = values / np.where(totals > 0, totals, 1.0)
    weights = shares * tree.weighted_n_node_samples[:, None]
    # Where only the classes were weighted, one factor for each turns the weights back into rows.
    counts = weights * np.linalg.lstsq(weights, rows)[0] if (weights.sum(axis=1) != rows).any() else weights
    is_exact = np.allclose(counts, np.rint(counts), 0, 1e-4) and (np.rint(counts).sum(axis=1) == rows).all()
    counts = np.abs(np.rint(counts)) if is_exact else shares * rows[:, None]
    weights = np.where(np.isclose(weights, counts, 1e-13, 0), counts, weights)
    predicted = values.argmax(axis=1).astype(np.float64)
    return list(map(Node, predicted.tolist(), rows.tolist(), counts, weights)), not is_exact


def _number_nodes(estimator: Any) -> list[Node]:
    tree = estimator.tree_
    # Under any other criterion the impurity is no variance.
    has_spread = estimator.criterion in ("squared_error", "friedman_mse")
    figures = tree.value[:, 0, 0], tree.n_node_samples, tree.weighted_n_node_samples, tree.impurity
    return [
        Node(value, rows, weight=weight, variance=max(impurity, 0.0) if has_spread else None)
        for value, rows, weight, impurity in zip(*(figure.tolist() for figure in figures), strict=True)
    ]


def _add_forks(
    tree: Any, nodes: list[Node], asking: Ints, feature: Feature, categories: tuple[Any, ...] | None
) -> None:
    thresholds, blanks_left = tree.threshold[asking], tree.missing_go_to_left[asking].astype(bool)

    def goes_left(values: Floats) -> Bools:
        """The tree rounds its inputs to 32 bits, and compares them with thresholds of 64."""
        return np.asarray(np.where(np.isnan(values), blanks_left, values.astype(np.float32) <= thresholds))

    outputs = [feature.of(value) for value in (None, *(() if categories is None else (UNSEEN, *categories)))]
    is_left = goes_left(np.array(outputs, np.float64)[:, None]).T.tolist()
    cuts = [LARGEST] * len(asking)
    if categories is None:
        cuts = last_passing(lambda values: goes_left(np.asarray(feature.of(values))), len(asking)).tolist()
    gap = feature.refuser if feature.refuses_blanks else ""
    pairs = zip(tree.children_right[asking].tolist(), tree.children_left[asking].tolist(), strict=True)
    for node, pair, sides, cut in zip(asking.tolist(), pairs, is_left, cuts, strict=True):
        right, left = sided = [nodes[child] for child in pair]
        blank, *others = (sided[side] for side in sides)
        if categories is not None:
            nodes[node].fork = Fork(
                feature.column, others[1:], blank, others[0], (), gap, unknown=feature.refuser
            )
        elif -LARGEST <= cut < LARGEST:
            nodes[node].fork = Fork(feature.column, [left, right], blank, cuts=[cut])
        else:
            nodes[node].fork = Fork(feature.column, [left if cut > 0 else right], blank)
