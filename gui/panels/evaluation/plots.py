"""ROC, precision-recall, gains, lift and calibration, and predicted against actual."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtGui import QColor

from engine.data.text import rounded_number
from engine.validation.assessment import Evaluation, shown_entries
from engine.validation.curves import DECILES, Curve, curve_line
from engine.validation.ranking import Ranking
from engine.validation.scores import ClassOutcomes, NumberOutcomes
from gui.widgets import theme
from gui.widgets.plots import Plot

_MOST_POINTS = 4000
_LINE_HEIGHT = 14
_LONGEST_NAME = 24


@dataclass(frozen=True)
class CurveWords:
    """What a curve's tab and axes are called."""

    name: str
    about: str
    bottom: str
    left: str
    # For a tab, where the name is too long for a small screen.
    short_name: str = ""


CURVES = {
    Curve.ROC: CurveWords(
        "ROC",
        "How much of a class is found as more false alarms are allowed. The dashed line is guessing.",
        "False positive rate",
        "Recall",
    ),
    Curve.PRECISION_RECALL: CurveWords(
        "Precision-recall",
        "Precision-recall: how pure the rows taken stay as more of a class is found. Dashes are guessing.",
        "Recall",
        "Precision",
        "PR",
    ),
    Curve.GAINS: CurveWords(
        "Gains",
        "The share of a class that lies in the likeliest rows. The dashed line is guessing.",
        "Share of rows taken",
        "Share of class",
    ),
    Curve.LIFT: CurveWords(
        "Lift",
        "How many times richer in a class the likeliest rows are than all rows.",
        "Share of rows taken",
        "Lift",
    ),
    Curve.CALIBRATION: CurveWords(
        "Calibration",
        "Whether the predicted rates come true, in each tenth of the rows. The dashed line is perfect.",
        "Predicted rate",
        "Actual rate",
    ),
}


def _summary(ranking: Ranking, curve: Curve) -> str:
    match curve:
        case Curve.ROC:
            return f"area {ranking.roc_area:.3f}"
        case Curve.PRECISION_RECALL:
            return f"average {ranking.average_precision:.3f}"
        case Curve.GAINS:
            return f"{ranking.gains_at(DECILES)[1]:.0%} in the top 20%"
        case Curve.LIFT:
            return f"lift {ranking.lift_at(DECILES)[0]:.2f} in the top 10%"
        case Curve.CALIBRATION:
            predicted = np.average(ranking.thresholds, weights=ranking.positive + ranking.negative)
            return f"{predicted:.1%} predicted, {ranking.prevalence:.1%} actual"


def _readout(curve: Curve, x: float, y: float) -> str:
    words, height = CURVES[curve], f"{y:.2f}" if curve is Curve.LIFT else f"{y:.1%}"
    return f"{words.bottom} {x:.1%}\n{words.left} {height}"


def draw_curves(
    plot: Plot, evaluation: Evaluation, outcomes: ClassOutcomes, curve: Curve, labels: Sequence[int]
) -> None:
    colours, words, top = theme.current(), CURVES[curve], 0.01 if curve is Curve.CALIBRATION else 1.0
    plot.clear()
    plot.set_titles(words.bottom, words.left)
    legend = []
    for label in labels:
        ranking, colour = outcomes.ranking(label), colours.class_colour(label)
        name = evaluation.target.shown_labels[label]
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        line = curve_line(ranking, curve)
        if line is None:
            cause = "every row is of it" if outcomes.class_rows[label] else "no rows"
            legend.append((f"Class {name}: {cause}", QColor(colours.muted)))
            continue
        plot.line(
            [0, 1], line.guessing, colour if curve is Curve.PRECISION_RECALL else colours.faint, 1, True
        )
        plot.line(line.x, line.y, colour)
        plot.read_out(line.x, line.y, partial(_readout, curve))
        if curve is Curve.CALIBRATION:
            plot.dots(line.x, line.y, 7, QColor(colour))
            top = max(top, float(line.x.max()))
        legend.append((f"Class {name}: {_summary(ranking, curve)}", colour))
        top = max(top, float(line.y.max()))
    right = top if curve is Curve.CALIBRATION else 1
    plot.item.setRange(xRange=(0, right), yRange=(0, top), padding=0.03)
    # Each legend takes the corner that its curves leave empty.
    x, is_high = (0 if curve is Curve.PRECISION_RECALL else 1), curve is Curve.LIFT
    for place, (text, colour) in enumerate(legend):
        note = plot.note(text, x * right, top if is_high else 0, colour)
        step = _LINE_HEIGHT / note.textItem.boundingRect().height()
        note.setAnchor((x, -place * step if is_high else 1 + (len(legend) - 1 - place) * step))


def draw_numbers(plot: Plot, outcomes: NumberOutcomes) -> None:
    colours, shown = theme.current(), shown_entries(outcomes, _MOST_POINTS)
    actual, predicted = outcomes.actual[shown], outcomes.predicted[shown]
    plot.clear()
    are_leaves = outcomes.variance is not None
    plot.set_titles("Actual mean of each leaf" if are_leaves else "Actual", "Predicted")
    low, high = min(actual.min(), predicted.min()), max(actual.max(), predicted.max())
    plot.line([low, high], [low, high], colours.faint, 1, dashed=True)
    ink = QColor(colours.accent)
    ink.setAlphaF(0.6 if len(shown) < 500 else 0.25)
    plot.dots(actual, predicted, 6 if len(shown) < 500 else 4, ink)
    plot.read_out(
        actual, predicted, lambda x, y: f"Actual {rounded_number(x)}\nPredicted {rounded_number(y)}"
    )
    plot.item.setRange(xRange=(low, high), yRange=(low, high), padding=0.04)
    if len(shown) < len(outcomes.actual):
        drawn = f"{len(shown):,} {'leaves' if are_leaves else 'rows'} drawn at random"
        plot.note(drawn, high, low, colours.muted, (1, 1))
