"""Figures to colour the diagram by. Each is None where the model cannot give it."""

from __future__ import annotations

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.node_measures import (
    NodeMeasure,
    NumberStyle,
    added_measures,
    leading_measure,
    node_measures,
)
from engine.arrays import Floats
from engine.learning.model import Model
from engine.tree.scale import NodeScale
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Tree
from engine.validation.outcomes import leaf_losses
from engine.validation.scores import ratio

# Smaller nodes do not stretch a scale, or one pure leaf of a few rows would wash out all the others.
_LEAST_SHARE = 0.01
# By the event. A prune changes no rate, and the diagram and the inspector ask after each.
_rates: WeakKeyDictionary[NodeStatistics, dict[int, Floats]] = WeakKeyDictionary()


def scale_by(key: str, model: Model) -> NodeScale | None:
    """`key` is one of COLOURINGS or the name of a measure. The empty key leaves it to `lead_scale`."""
    if key in COLOURINGS:
        return COLOURINGS[key](model)
    named = [measure for measure in added_measures(model) if key in (measure.label, measure_key(measure))]
    return added_measure_scale(model, named[0]) if named else None


def measure_key(measure: NodeMeasure) -> str:
    """A measure may be called "gap"."""
    return f"measure:{measure.label}"


def lead_scale(model: Model) -> NodeScale:
    """What the cards lead with: the event's rate, a numeric target's mean, or else the predicted class."""
    if model.event is None:
        return prediction_scale(model)
    title = f"{'Rate' if model.settings.weight is None else 'Weighted rate'} of {model.shown_event}"
    known = _rates.setdefault(model.train, {})
    if model.event not in known:
        known[model.event] = _values(model, leading_measure(model))
    rates = known[model.event]
    return _around(model, title, rates, float(rates[0]), is_share=True)


def prediction_scale(model: Model) -> NodeScale:
    tree, name = model.tree, model.target_spec.heading
    if tree.classes:
        return NodeScale(name, tree.prediction, 0, len(tree.classes) - 1, of_classes=True)
    return _around(model, f"Mean of {name}", tree.prediction, model.baseline[0])


def added_measure_scale(model: Model, measure: NodeMeasure) -> NodeScale:
    """A mean or a ratio runs both ways from that of all rows. A total covers the leaves, and turns at 0."""
    values, title = _values(model, measure), measure.label
    is_share = measure.style is NumberStyle.SHARE
    overall, of_leaves = float(values[0]), np.nan_to_num(values[model.tree.leaves])
    low, high = float(of_leaves.min(initial=0)), float(of_leaves.max(initial=0))
    if np.isfinite(overall) and not np.isclose(of_leaves.sum(), overall, atol=0):
        return _around(model, title, values, overall, is_share)
    reach = max(-low, high) or 1.0
    if low < 0:
        return NodeScale(title, values, -reach, reach, is_share, 0.0, overall < -reach, overall > reach)
    return NodeScale(title, values, 0.0, reach, is_share, passes_high=overall > reach)


def _around(model: Model, title: str, values: Floats, overall: float, is_share: bool = False) -> NodeScale:
    tree, weight = model.tree, model.train.weight
    is_shown = tree.is_current & np.isfinite(values)
    is_large = (weight >= _LEAST_SHARE * weight[0]) | (tree.shape.depth <= 1)
    shown, large = values[is_shown], values[is_shown & is_large]
    below, above = overall - float(large.min(initial=overall)), float(large.max(initial=overall)) - overall
    # A side on which nothing strays far stays pale.
    low, high = overall - max(below, above / 3), overall + max(above, below / 3)
    least, most = float(shown.min(initial=overall)), float(shown.max(initial=overall))
    low = max(low, 0.0) if least >= 0 else low
    high = min(high, 1.0) if is_share and most <= 1 else high
    slack = (high - low) * 1e-9
    return NodeScale(
        title,
        values,
        low,
        high,
        is_share,
        overall,
        passes_low=least < low - slack,
        passes_high=most > high + slack,
    )


def _values(model: Model, measure: NodeMeasure) -> Floats:
    return np.where(model.train.rows > 0, measure.values(model, np.arange(len(model.tree.shape))), np.nan)


def measure_scale(model: Model, measure: NodeMeasure) -> NodeScale:
    """Any measure of the training rows, rising to its largest value."""
    tree, values = model.tree, _values(model, measure)
    least = float(np.nan_to_num(values[tree.nodes]).min(initial=0))
    title, is_share = f"{measure.heading} in training", measure.style is NumberStyle.SHARE
    return NodeScale(title, values, least, _largest(tree, values), is_share)


def impurity_scale(model: Model) -> NodeScale:
    return measure_scale(model, node_measures(model)["impurity"])


def gap_scale(model: Model) -> NodeScale | None:
    """How much worse the tree does on a node's holdout rows than on its training rows."""
    if model.holdout is None:
        return None
    tree = model.tree
    gaps = _errors(tree, model.holdout) - _errors(tree, model.train)
    title = "Training less holdout accuracy" if tree.classes else "Holdout less training RMSE"
    if model.holdout_caveat:
        title += f" ({model.holdout_caveat})"
    reach = _largest(tree, np.abs(gaps))
    return NodeScale(title, gaps, -reach, reach, is_share=bool(tree.classes), middle=0.0)


COLOURINGS: dict[str, Callable[[Model], NodeScale | None]] = {
    "prediction": prediction_scale,
    "impurity": impurity_scale,
    "gap": gap_scale,
}


def _errors(tree: Tree, statistics: NodeStatistics) -> Floats:
    """The error rate, or RMSE, of each current node's rows, as the leaves below it predict them."""
    losses = np.zeros(len(tree.shape))
    losses[tree.leaves] = leaf_losses(tree, statistics)
    means = np.where(tree.is_current, ratio(tree.shape.subtree_sums(losses), statistics.weight), np.nan)
    return means if tree.classes else np.sqrt(means)


def _largest(tree: Tree, values: Floats) -> float:
    return float(np.nan_to_num(values[tree.nodes]).max()) or 1.0
