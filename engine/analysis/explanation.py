"""One node in words and figures: its counts, why it is a leaf, and where odd values go."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from engine.analysis.node_measures import MISSING, Listing, NodeMeasure, leading_measure, listed_measures
from engine.data.table import Kind
from engine.data.text import counted, percent, rounded_number, value_text
from engine.learning.growth.candidates import Candidate
from engine.learning.maker import UNNAMED, gaps_of
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.settings import ABOUT, Algorithm, Pruning
from engine.tree.cuts import written
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Stop, Tree
from engine.tree.words import edge_label, edge_words

# A branch's label names this many values. Longer groups are listed apart.
SHORT_GROUP = 3
_MOST_CLASSES = 7


@dataclass(frozen=True)
class FigureLine:
    """A measure or a class of one node, written out for the inspector and the tooltip."""

    name: str
    meaning: str
    # For the training rows, and for the holdout if there is one. Two spaces part a count from its share.
    values: tuple[str, ...]
    # The position of the class that this line counts, if the diagram has a colour for each class.
    of_class: int | None = None


def rate_text(rate: float) -> str:
    """Below 1% it keeps two digits, so that the rates of a rare event can be told apart."""
    if math.isnan(rate):
        return MISSING
    return percent(rate, min(-math.floor(math.log10(rate)) - 1, 5) if 1e-12 < rate < 0.01 else 1)


def class_words(name: str) -> str:
    """A class as it stands beside a figure, of which a bare 1 would seem a part."""
    return f"class {name}" if name.lstrip("+-−.")[:1].isdigit() else name


def lead_words(model: Model, node: int) -> tuple[str, str]:
    """The node's rate or mean, and how it compares with that of all rows. Empty if it has neither."""
    if (model.classes and model.event is None) or not model.train.weight[node] > 0:
        return "", ""
    value, overall = leading_measure(model).values(model, [node, 0]).tolist()
    text = rate_text if model.classes else rounded_number
    lead = f"{text(value)} {class_words(model.shown_event)}" if model.shown_event else f"Mean {text(value)}"
    return lead, f"against {text(overall)} in all rows" if node else ""


def node_figures(model: Model, node: int) -> list[FigureLine]:
    """The rows first, then the classes with the event at their head, then the other measures."""
    counts = {Role.TRAIN: model.train}
    if model.holdout is not None:
        counts[Role.HOLDOUT] = model.holdout

    def text(measure: NodeMeasure, role: Role) -> str:
        value = measure.value(model, node, role)
        if measure.key == "rows":
            return f"{measure.style.text(value)}  {_percent(value / max(counts[role].rows[0], 1))}"
        return measure.style.text(value) if counts[role].weight[node] > 0 else MISSING

    lines = []
    for measure in listed_measures(model, Listing.DETAILS):
        lines.append(
            FigureLine(measure.heading, measure.meaning, tuple(text(measure, role) for role in counts))
        )
        if measure.key == "rows" and model.tree.classes and not model.lacks_figures:
            lines += _class_lines(model, node, list(counts.values()))
    return lines


def _class_lines(model: Model, node: int, counts: list[NodeStatistics]) -> list[FigureLine]:
    whole = "rows" if model.settings.weight is None else "weight"

    def text(statistics: NodeStatistics, classes: list[int]) -> str:
        if not statistics.weight[node] > 0:
            return MISSING
        share = statistics.class_weights([node])[0, classes].sum() / statistics.weight[node]
        return f"{statistics.class_rows([node])[0, classes].sum():,}  {_percent(share)}"

    def line(name: str, classes: list[int]) -> FigureLine:
        meaning = f"Rows of {name}, and their share of the node's {whole}."
        values = tuple(text(statistics, classes) for statistics in counts)
        return FigureLine(
            name, meaning, values, classes[0] if len(classes) == 1 and model.event is None else None
        )

    ranked = np.argsort(-model.train.class_weights([node])[0], kind="stable").tolist()
    ranked.sort(key=lambda place: place != model.event)
    named = ranked if len(ranked) <= _MOST_CLASSES + 1 else ranked[:_MOST_CLASSES]
    lines = [
        line(model.tree.shown_classes[place], [place])
        for place in sorted(named, key=lambda place: (place != model.event, place))
    ]
    if rest := ranked[len(named) :]:
        lines.append(line(f"{len(rest):,} other classes", rest))
    return lines


def _percent(share: float) -> str:
    """Never 0% or 100% unless that is exact."""
    return ">99.9%" if 0.999 < share < 1 - 1e-12 else rate_text(share)


def prediction_remark(model: Model, node: int) -> str:
    """Why the prediction may not be what the counts suggest."""
    tree, settings = model.tree, model.settings
    if tree.is_overridden(node):
        fitted = float(tree.estimates.value[node])
        text = tree.shown_classes[int(fitted)] if tree.classes else rounded_number(fitted)
        return f"Set by hand. The rows alone give {text}."
    if model.maker and model.lacks_figures:
        return f"The file from {model.maker.name} lacks some figures. Open the table to count them."
    if tree.estimates.stated is not None and model.maker:
        counts = "The counts are this table's." if model.has_rows else ""
        return f"The prediction, the impurity and the gain are from {model.maker.name}. {counts}".rstrip()
    if tree.train.weight[node] == 0:
        return "No training row comes here, so it predicts as the node above does."
    if settings.balance:
        return "The prediction, the impurity and the gain use balanced classes. Counts and shares do not."
    if tree.estimates.costs is not None and tree.classes:
        weights = tree.train.class_weights([node])[0]
        if weights[int(tree.prediction[node])] < weights.max():
            return "Not the commonest class, but the one whose mistakes cost least."
    return ""


def weighting_words(model: Model) -> str:
    """For the figures of `node_figures`."""
    if model.settings.weight is None:
        return ""
    figures = "The classes' shares" if model.tree.classes else "The mean and the spread"
    return f"{figures} are weighted by {model.settings.weight}. Counts are rows."


def exclusion_words(model: Model, node: int) -> str:
    split = model.tree.split(node)
    if split is None or split.column not in model.excluded:
        return ""
    name = model.tree.columns[split.column].shown_name
    return f"{name} is left out, but this split stays until you prune or replace it."


def barred_words(model: Model, barred: Candidate) -> str:
    name, rows = model.tree.columns[barred.split.column].shown_name, counted(min(barred.rows), "row")
    limit = f"“{ABOUT['min_leaf'].label}” is {model.settings.min_leaf:,}"
    return f"{name} has a useful split, but it leaves {rows} in a branch, and {limit}."


def is_stopped_by_barring(model: Model, node: int) -> bool:
    """Whether a barred split, if the node has one, is the reason that it is a leaf."""
    stop, could_split = model.tree.stop[node], model.train.rows[node] >= (model.settings.min_split or 2)
    return bool(stop == Stop.NO_GAIN or (stop == Stop.TOO_FEW_ROWS and could_split))


def stop_reason(model: Model, node: int, barred: Candidate | None = None) -> str:
    """`barred` is the node's split that only the minimum rows in a leaf forbid, if a search found one."""
    if barred and is_stopped_by_barring(model, node):
        return f"Too few rows: {barred_words(model, barred)}"
    tree, settings = model.tree, model.settings
    least = f"at least {counted(settings.min_leaf or 1, 'row')}"
    within = f" with {least} in a branch" if (settings.min_leaf or 1) > 1 else ""
    match Stop(tree.stop[node]):
        case Stop.PURE:
            return f"Pure: every training row here has the same {'class' if tree.classes else 'value'}."
        case Stop.TOO_FEW_ROWS if tree.train.rows[node] < (settings.min_split or 2):
            return f"Too few rows: a node needs {counted(settings.min_split or 2, 'row')} to be split."
        case Stop.NO_GAIN if settings.algorithm is Algorithm.CHAID:
            return f"No gain: no split{within} is significant at the level {settings.significance:g}."
        case Stop.NO_GAIN if settings.min_gain:
            return (
                f"No gain: no split{within} lowers the impurity by the minimum gain, {settings.min_gain:g}."
            )
        case Stop.NO_GAIN:
            return f"No gain: no split{within} separates these rows any better."
        case Stop.TOO_DEEP:
            return f"Too deep: the maximum depth is {settings.max_depth}."
        case Stop.TOO_FEW_ROWS:
            return f"Too few rows: no split leaves enough in its branches, which need {least}."
        case Stop.LEAF_LIMIT:
            return f"Leaf limit: other splits gained more, and the limit is {settings.max_leaves} leaves."
        case Stop.IMPORTED:
            return "Imported: the tool that made the tree stopped here."
        case Stop.PRUNED_BY_HAND:
            return "Pruned by hand. What was below is kept, and can be restored."
        case Stop.PRUNED:
            kept = " What was below is kept, and can be restored." if tree.shape.branches[node] else ""
            if settings.algorithm is Algorithm.AUTO and model.is_as_grown:
                return f"Pruned: a split here could be chance, or adds too little to be worth a leaf.{kept}"
            causes = {
                Pruning.CV: "a split here gains too little for the size of tree that was chosen",
                Pruning.REDUCED_ERROR: "the splits below did not help on the rows set apart for pruning",
                Pruning.PESSIMISTIC: "the splits below did not lower the estimated error",
            }
            is_known = settings.prune in causes and model.is_as_grown
            cause = causes[settings.prune if settings.prune and is_known else Pruning.CV]
            return f"Pruned: {cause}.{kept}"
        case _:
            return "Not grown yet. Take one of the candidates, or grow from here."


def question_words(tree: Tree, node: int) -> str:
    split = tree.split(node)
    assert split is not None
    spec = tree.columns[split.column]
    if split.branches == 2:
        return edge_words(tree, tree.children(node)[0], SHORT_GROUP)
    if (
        split.cuts
        and not spec.kind.has_labels
        and not any(written(spec, cut).is_strict for cut in split.cuts)
    ):
        cuts = (value_text(spec, written(spec, cut).value) for cut in split.cuts)
        return f"{spec.heading}, cut at {', '.join(cuts)}"
    return f"{spec.shown_name}, in {split.branches:,} branches"


def odd_values(model: Model, node: int) -> str:
    """Where blanks go, and values that the node did not see."""
    tree = model.tree
    split = tree.split(node)
    assert split is not None
    spec = tree.columns[split.column]

    def branch(place: int) -> str:
        return f"“{edge_label(tree, tree.children(node)[place], SHORT_GROUP)}”"

    blanks = f"Blanks {'go' if split.saw_blanks else '(none here) would go'} with {branch(split.blank)}."
    causes = {gap.is_blank: gap.cause for gap in gaps_of(model.maker, tree).get(node, ())}
    if cause := causes.get(True):
        blanks = f"A blank is refused here, since the tree's maker uses {cause}."
    if cause := causes.get(False):
        return f"{blanks} {UNNAMED.capitalize()} is refused, since the tree's maker uses {cause}."
    if spec.kind is Kind.CATEGORY and split.unseen == split.blank and not causes:
        return f"Blanks and unseen values go with {branch(split.blank)}."
    if spec.kind is Kind.CATEGORY:
        return f"{blanks} Unseen values go with {branch(split.unseen)}."
    if spec.kind is Kind.ORDERED:
        return f"{blanks} Unseen values go by their place on the scale."
    return blanks


def long_groups(tree: Tree, node: int) -> list[str]:
    """Every value of each branch, if a label had to leave some out."""
    whole = [edge_label(tree, child) for child in tree.children(node)]
    if whole == [edge_label(tree, child, SHORT_GROUP) for child in tree.children(node)]:
        return []
    return [f"Node {child}: {label}" for child, label in zip(tree.children(node), whole, strict=True)]
