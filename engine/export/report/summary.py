"""What the report tells a reader who opens nothing: the top segments, the actions and the scores."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.analysis.explanation import class_words, rate_text
from engine.analysis.node_measures import MISSING, NumberStyle, leading_measure
from engine.analysis.segments import Segments
from engine.analysis.takeaway import top_segments
from engine.arrays import Ints
from engine.data.text import capitalised, counted, percent
from engine.learning.headline import Score
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.tree.conditions import rule_of
from engine.tree.names import node_name
from engine.tree.words import rule_sentence
from engine.validation.metrics import COST, R2

_MOST_NAMED = 4
_MOST_VALUES = 6
# Columns, each with its heading.
Table = list[tuple[str, list[str]]]


class Segment(NamedTuple):
    """A node, in words."""

    figure: str
    subject: str
    name: str
    rule: str
    size: str
    action: str


def segment(model: Model, node: int) -> Segment:
    tree, measure = model.tree, leading_measure(model)
    text = rate_text if model.classes else NumberStyle.NUMBER.text
    shown = model.shown_event or tree.prediction_text(node)
    subject = class_words(shown) if model.classes else f"mean {model.target_spec.heading}"
    size = counted(int(model.train.rows[node]), "row")
    if model.holdout is not None and model.holdout.weight[node] > 0:
        held = counted(int(model.holdout.rows[node]), "held-out row")
        size += f" · {text(measure.value(model, node, Role.HOLDOUT))} on {held}"
    rule = rule_sentence(tree, rule_of(tree, node), _MOST_VALUES)
    action = tree.action_name(node) if tree.is_leaf[node] else ""
    return Segment(text(measure.value(model, node)), subject, node_name(tree, node), rule, size, action)


def listed_leaves(segments: Segments) -> Ints:
    """Best first or, where no class is the event, largest first."""
    model, leaves = segments.model, segments.leaves
    is_ranked = model.event is not None or not model.classes
    return leaves if is_ranked else leaves[np.argsort(-segments.totals.weight, kind="stable")]


def leading_segments(segments: Segments) -> tuple[str, list[int]]:
    """A heading, and the leaves that the proposed title speaks of."""
    model, leaves = segments.model, listed_leaves(segments)
    leaves = leaves[model.train.weight[leaves] > 0]
    if len(leaves) < 2:
        return "", []
    if not model.classes:
        return "The highest and the lowest", leaves[[0, -1]].tolist()
    if model.event is None:
        return "The largest segments", leaves[:_MOST_NAMED].tolist()
    count = top_segments(segments)
    # The very best of many are often a handful of rows.
    largest = np.sort(np.argsort(-segments.totals.outcome[:count], kind="stable")[:_MOST_NAMED])
    which = "The largest of them" if count > _MOST_NAMED else "Where it is commonest"
    overall = segments.rate_words(model.baseline[model.event])
    return f"{which}, against {overall} overall", leaves[largest].tolist()


def action_table(segments: Segments) -> Table:
    """Empty if no leaf has an action."""
    names, totals = segments.by_action.names, segments.by_action.totals
    figures = [
        ("Rows", totals.rows, NumberStyle.COUNT),
        (f"Share of {segments.whole_words}", totals.share, NumberStyle.SHARE),
        (capitalised(segments.subject), totals.rate, segments.rate_style),
        *((name, values, NumberStyle.NUMBER) for name, values in totals.measures.items()),
    ]
    columns = [("Action", names), *((name, list(map(style.text, own))) for name, own, style in figures)]
    return columns if names else []


def verdict(model: Model, scores: list[Score]) -> str:
    """The fairest of the scores, beside what guessing would give."""
    score = next((each for each in scores if each.source == "holdout"), scores[0])
    rows, name = counted(score.rows, "row"), model.target_spec.shown_name
    where = f"On {rows} that were held out" if score is not scores[0] else f"On its own {rows}"
    where += f" and weighted by {score.weight}" if score.weight else ""
    if score.metric is R2:
        gain = f"explains {percent(score.value, 0)} of" if score.value > 0 else "explains none of"
        words = f"the tree {gain} the variation in {name}. Always predicting the mean explains none."
    else:
        assert score.baseline is not None
        guessed, guess = score.metric.figure(score.baseline[0]), class_words(score.baseline[1])
        words = f"the tree gets {name} right for {score.figure}. Always saying {guess} would get {guessed}."
        if score.metric is COST:
            words = f"the tree costs {score.figure} a row. Always saying {guess} would cost {guessed}."
    if score is scores[0]:
        return f"{where}, {words} Expect it to do worse on new rows."
    doubt = f" The holdout was {score.caveat}, so it may flatter the tree." if score.caveat else ""
    return f"{where}, {words}{doubt}"


def score_table(scores: list[Score]) -> Table:
    """The main metric, its baseline, and then the others."""
    first = scores[0]
    columns = [
        (
            "Score",
            [
                ", ".join(filter(None, [capitalised(each.source), each.choice, each.caveat]))
                for each in scores
            ],
        ),
        (capitalised(first.measure), [each.figure for each in scores]),
    ]
    if first.baseline is not None:
        guesses = [each.metric.figure(each.baseline[0]) if each.baseline else MISSING for each in scores]
        columns.append((f"Always {class_words(first.baseline[1])}", guesses))
    for at, (metric, _) in enumerate(first.others):
        cells = [metric.figure(each.others[at][1]) if each.others else MISSING for each in scores]
        columns.append((capitalised(metric.short_name), cells))
    return columns
