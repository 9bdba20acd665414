"""Node measures: every figure that is shown about a node, defined once.

Cards, tooltips, the inspector, colourings, rules and exports take theirs from `node_measures`.
Counts and rates are those of the real rows: they have the user's weights, and no balancing.
Impurity and gain explain the learner's choices, so they alone see balanced classes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Flag, StrEnum, auto
from functools import partial

import numpy as np

from engine.analysis.totals import node_levels
from engine.arrays import Floats, Ints
from engine.data.formulas.measures import Measure
from engine.data.names import free_names
from engine.data.text import capitalised, counted, percent, rounded_number
from engine.editing.typed import class_position
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.tree.impurity import impurity, impurity_meaning, impurity_name
from engine.tree.statistics import NodeStatistics
from engine.validation.scores import ratio

MISSING = "–"
_MOST_CLASS_COLUMNS = 10
# A user's measure has its name as its key, with a suffix if that is the key of a built-in one.
_TAKEN_KEYS = (
    "rows",
    "weight",
    "share",
    "events",
    "rate",
    "lift",
    "confidence",
    "mean",
    "spread",
    "impurity",
    "gain",
    "variance explained",
)


class NumberStyle(StrEnum):
    """How a measure's values are written."""

    COUNT = "count"
    SHARE = "share"
    RATIO = "ratio"
    NUMBER = "number"
    # Gini impurity, entropy, or a gain in either.
    IMPURITY = "impurity"

    def text(self, value: float) -> str:
        """For a table."""
        if math.isnan(value):
            return MISSING
        if self is NumberStyle.NUMBER:
            return rounded_number(value)
        if self is NumberStyle.IMPURITY and 0 < abs(value) < 0.001:
            return rounded_number(value, 2)
        return format(value, {"count": ",.0f", "share": ".1%", "ratio": ".2f", "impurity": ".4f"}[self])

    def short_text(self, value: float) -> str:
        """For a card, where room is scarce."""
        if math.isnan(value):
            return MISSING
        if self is NumberStyle.SHARE and 0 <= value <= 1 + 1e-12:
            return percent(value)
        if self is NumberStyle.IMPURITY:
            return "<0.001" if 1e-12 < value < 0.0005 else f"{value:.3f}"
        if self is not NumberStyle.NUMBER:
            return self.text(value)
        for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
            if max(size * 0.9995, 1e4) <= abs(value) < size * 999.5:
                return f"{value / size:.3g}{suffix}"
        return rounded_number(value, 3)


class Listing(Flag):
    """The places that list measures. One that has a set place for a measure also asks for it by key."""

    # A line each on a card, and the brackets of `show`.
    CARD = auto()
    # DOT and Mermaid.
    GRAPH = auto()
    # The inspector and the tooltip.
    DETAILS = auto()
    # A column beside the rules, for the training rows and for the holdout.
    RULES = auto()
    HOLDOUT_RULES = auto()
    # JSON and GraphML.
    RECORDS = auto()
    EVERYWHERE = CARD | GRAPH | DETAILS | RULES | HOLDOUT_RULES | RECORDS


@dataclass(frozen=True, eq=False)
class NodeRows:
    """The training or holdout rows of some nodes: what a measure is worked out from."""

    model: Model
    role: Role
    nodes: Ints

    @property
    def statistics(self) -> NodeStatistics:
        """Indexed by node id."""
        statistics = self.model.holdout if self.role is Role.HOLDOUT else self.model.train
        assert statistics is not None
        return statistics

    def where_reached(self, values: Floats) -> Floats:
        return np.where(self.statistics.weight[self.nodes] > 0, values, np.nan)


@dataclass(frozen=True, eq=False)
class NodeMeasure:
    """A figure that each node has for each set of rows. Only the nodes asked for are worked out."""

    # Its name in files, which programs rely on.
    key: str
    # Its name for people, as it stands inside a sentence.
    label: str
    meaning: str
    style: NumberStyle
    # Gives one value for each of the nodes; NaN where there is nothing to say.
    compute: Callable[[NodeRows], Floats | Ints]
    listed: Listing = Listing.EVERYWHERE
    # What it counts, if it reads better as "14 rows" than as "rows 14".
    unit: str = ""
    # Only a measure that the user added has one. Its label is then the name that they gave it.
    formula: str = ""

    @property
    def heading(self) -> str:
        return capitalised(self.label)

    def values(self, model: Model, nodes: Ints | Sequence[int], role: Role = Role.TRAIN) -> Floats:
        return np.asarray(self.compute(NodeRows(model, role, np.asarray(nodes, np.intp))), np.float64)

    def value(self, model: Model, node: int, role: Role = Role.TRAIN) -> float:
        return float(self.values(model, [node], role)[0])

    def phrase(self, value: float) -> str:
        """Such as "14 rows" or "weight 6.5"."""
        if self.unit and not math.isnan(value):
            return counted(int(value), self.unit)
        return f"{self.label} {self.style.text(value)}"

    def short_phrase(self, model: Model, node: int) -> str:
        """Such as "gain 0.031", for a corner of a card."""
        return f"{self.label} {self.style.short_text(self.value(model, node))}"


def node_measures(model: Model, event: str | None = None) -> dict[str, NodeMeasure]:
    """By key, in the order of listing. `event` names a class to take the place of the model's event."""
    position = model.event if event is None else class_position(model.tree.target_spec, event)
    measures = [_ROWS]
    if model.settings.weight is not None:
        meaning = f"The sum of {model.settings.weight} over the node's rows."
        listed = Listing.CARD | Listing.DETAILS | Listing.RULES
        measures.append(NodeMeasure("weight", "weight", meaning, NumberStyle.NUMBER, _weight, listed))
    measures.append(_SHARE)
    measures += _class_measures(model, position) if model.tree.classes else _NUMBER_MEASURES
    measures += added_measures(model)
    measures += _learner_measures(model)
    if model.lacks_figures:
        known = ["mean"] if model.lacks_counts else ["mean", "rows"]
        measures = [each if each.key in known else _unknown(each) for each in measures]
    return {measure.key: measure for measure in measures}


def _unknown(measure: NodeMeasure) -> NodeMeasure:
    """Files keep its key, with no value."""
    listed = measure.listed & Listing.RECORDS
    return replace(measure, compute=lambda at: np.full(len(at.nodes), np.nan), listed=listed)


def leading_measure(model: Model, event: str | None = None) -> NodeMeasure:
    """The event's rate, or a numeric target's mean, or else the share of each node's predicted class."""
    measures = node_measures(model, event)
    return next(measures[key] for key in ("rate", "mean", "confidence") if key in measures)


def added_measures(model: Model) -> list[NodeMeasure]:
    """One for each of `model.measures`."""
    if not model.measures:
        return []
    keys, _ = free_names([measure.name for measure in model.measures], [*_TAKEN_KEYS, *_class_keys(model)])
    weighted = "" if model.settings.weight is None else f", weighted by {model.settings.weight}"
    return [
        NodeMeasure(
            key,
            measure.name,
            f"{measure.formula}{weighted}.",
            NumberStyle.COUNT if measure.term.operation == "COUNT" and not weighted else NumberStyle.NUMBER,
            partial(_added, measure),
            Listing.CARD | Listing.GRAPH | Listing.DETAILS | Listing.RULES,
            formula=measure.formula,
        )
        for key, measure in zip(keys, model.measures, strict=True)
    ]


def _added(measure: Measure, at: NodeRows) -> Floats:
    return at.model.measure_sums[at.role][measure.name].values[at.nodes]


def listed_measures(model: Model, listing: Listing, event: str | None = None) -> list[NodeMeasure]:
    return [measure for measure in node_measures(model, event).values() if listing in measure.listed]


def phrases(model: Model, listing: Listing, nodes: Ints | Sequence[int]) -> list[tuple[str, ...]]:
    """For each node, the listed measures of its training rows, such as ("14 rows", "weight 6.5")."""
    measures = listed_measures(model, listing)
    columns = [map(each.phrase, each.values(model, nodes).tolist()) for each in measures]
    return list(zip(*columns, strict=True)) if columns else [()] * len(nodes)


def _rows(at: NodeRows) -> Ints:
    return at.statistics.rows[at.nodes]


def _weight(at: NodeRows) -> Floats:
    return at.statistics.weight[at.nodes]


def _share(at: NodeRows) -> Floats:
    return ratio(_weight(at), at.statistics.weight[:1])


_ROWS = NodeMeasure("rows", "rows", "The rows that reach the node.", NumberStyle.COUNT, _rows, unit="row")
_SHARE = NodeMeasure(
    "share", "share", "The node's part of all rows, by weight.", NumberStyle.SHARE, _share, Listing.RULES
)


def _class_measures(model: Model, event: int | None) -> list[NodeMeasure]:
    """The confidence is listed nowhere, since its column would mix classes."""
    whole = "rows" if model.settings.weight is None else "weight"
    in_both = Listing.RULES | Listing.HOLDOUT_RULES

    def rate(key: str, whose: str, compute: Callable[[NodeRows], Floats], listed: Listing) -> NodeMeasure:
        meaning = f"The share of {whose} in the node's {whole}."
        return NodeMeasure(key, key, meaning, NumberStyle.SHARE, compute, listed)

    def named(position: int) -> str:
        return f"the class {model.tree.shown_classes[position]!r}"

    confidence = rate("confidence", "the predicted class", _confidence, Listing(0))
    if event is None:
        own = _listed_classes(model)
        keys = _class_keys(model)
        rates = [
            replace(
                rate(key, named(position), partial(_rate, position), in_both),
                label=f"rate of {model.tree.shown_classes[position]}",
            )
            for key, position in zip(keys, own, strict=False)
        ]
        others = [rate(key, "the other classes", partial(_rest, own), in_both) for key in keys[len(own) :]]
        return [*rates, *others, confidence]
    events, listed = f"The node's rows that have {named(event)}.", Listing.RULES | Listing.RECORDS
    lift = f"How many times commoner {named(event)} is here than overall."
    return [
        NodeMeasure("events", "events", events, NumberStyle.COUNT, partial(_events, event), listed),
        rate("rate", named(event), partial(_rate, event), in_both | Listing.RECORDS),
        NodeMeasure("lift", "lift", lift, NumberStyle.RATIO, partial(_lift, event), Listing.RULES),
        confidence,
    ]


def _listed_classes(model: Model) -> list[int]:
    """Those whose rates get a column each where there is no event: all, or else the commonest."""
    if len(model.classes) <= _MOST_CLASS_COLUMNS:
        return list(range(len(model.classes)))
    commonest = np.argsort(-np.asarray(model.baseline), kind="stable")[: _MOST_CLASS_COLUMNS - 1]
    return sorted(commonest.tolist())


def _class_keys(model: Model) -> list[str]:
    """Of those columns, and then of the one that any other classes share."""
    names = [model.classes[position] for position in _listed_classes(model)]
    others = ["other classes"] if len(names) < len(model.classes) else []
    return free_names([f"rate of {name}" for name in (*names, *others)], ())[0]


def _events(event: int, at: NodeRows) -> Floats:
    return at.statistics.rows_of(at.nodes, np.full(len(at.nodes), event))


def _confidence(at: NodeRows) -> Floats:
    return node_levels(at.statistics, at.nodes, at.model.tree.prediction[at.nodes].astype(np.int64))


def _rate(position: int, at: NodeRows) -> Floats:
    return node_levels(at.statistics, at.nodes, np.full(len(at.nodes), position, np.int64))


def _rest(listed: list[int], at: NodeRows) -> Floats:
    statistics = at.statistics
    weights = np.where(np.isin(statistics.entry_class, listed), 0.0, statistics.entry_weight)
    return ratio(statistics.per_node(weights)[at.nodes], _weight(at))


def _lift(event: int, at: NodeRows) -> Floats:
    return ratio(_rate(event, at), _rate(event, replace(at, nodes=np.zeros(1, np.intp))))


def _mean(at: NodeRows) -> Floats:
    return node_levels(at.statistics, at.nodes, None)


def _deviation(at: NodeRows) -> Floats:
    return at.where_reached(np.sqrt(at.statistics.variance[at.nodes]))


def _lift_of_mean(at: NodeRows) -> Floats:
    # A ratio of means says nothing where they have both signs.
    if at.statistics.mean[at.model.tree.leaves].min() < 0:
        return np.full(len(at.nodes), np.nan)
    return ratio(_mean(at), at.statistics.mean[:1])


_NUMBER_MEASURES = (
    NodeMeasure(
        "mean",
        "mean",
        "The target's mean in the node.",
        NumberStyle.NUMBER,
        _mean,
        Listing.DETAILS | Listing.HOLDOUT_RULES,
    ),
    NodeMeasure(
        "spread",
        "std. deviation",
        "The standard deviation: how far the target typically lies from its mean in the node.",
        NumberStyle.NUMBER,
        _deviation,
        Listing.DETAILS | Listing.RULES,
    ),
    NodeMeasure(
        "lift",
        "lift",
        "The mean here, as a multiple of the overall mean.",
        NumberStyle.RATIO,
        _lift_of_mean,
        Listing.RULES,
    ),
)


def _learner_measures(model: Model) -> list[NodeMeasure]:
    criterion = model.tree.estimates.criterion
    name, meaning = impurity_name(criterion), impurity_meaning(criterion)
    style = NumberStyle.IMPURITY if model.tree.classes else NumberStyle.NUMBER
    measures = [
        NodeMeasure("impurity", name, meaning, style, _impurity, Listing.DETAILS | Listing.RECORDS),
        NodeMeasure("gain", "gain", f"How much the split lowers the {name}.", style, _gain, Listing.RECORDS),
    ]
    return measures if model.tree.classes else [*measures, EXPLAINED]


def _impurity(at: NodeRows) -> Floats:
    """An empty node has none, which the formulas give as 0."""
    tree = at.model.tree
    if at.role is Role.TRAIN:
        return tree.estimates.impurity[at.nodes]
    if not tree.classes:
        return at.statistics.variance[at.nodes]
    # The holdout's classes are scaled as the learner's were, so that the two can be compared.
    balancing = np.nan_to_num(
        ratio(tree.train.class_weights([0]), at.model.train.class_weights([0])), nan=1.0
    )
    return impurity(at.statistics.class_weights(at.nodes) * balancing, tree.estimates.criterion)


def _gain(at: NodeRows) -> Floats:
    tree = at.model.tree
    if at.role is not Role.TRAIN:
        return np.full(len(at.nodes), np.nan)
    return np.where(tree.is_leaf[at.nodes], 0.0, tree.estimates.gain[at.nodes])


def _explained(at: NodeRows) -> Floats:
    return np.full(len(at.nodes), np.nan) if at.model.lacks_figures else ratio(_gain(at), _impurity(at))


EXPLAINED = NodeMeasure(
    "variance explained",
    "variance explained",
    "The share of the node's variance that the split removes.",
    NumberStyle.SHARE,
    _explained,
    Listing(0),
)
