"""The outline's right side: the figure that each row leads with, its plot on one axis, and the columns."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from engine.analysis.box_plots import BoxPlot, box_plots
from engine.analysis.explanation import class_words, rate_text
from engine.analysis.node_measures import NodeMeasure, leading_measure, node_measures
from engine.arrays import Floats
from engine.data.text import capitalised
from engine.export.pictures import CardPart
from engine.learning.model import Model
from engine.tree.distribution import round_step
from gui.diagram.cards.sizes import further_measures
from gui.diagram.layouts.drawn import DrawnTree
from gui.diagram.layouts.words import CHIP_HEIGHT, TEXT, share_text, whole_words
from gui.diagram.plots.axes import share_tick
from gui.diagram.text import face, printable

# The text of a tree with more nodes is not measured, but given the room that the longest might need.
MOST_MEASURED = 400
_UNITS = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


class Column(NamedTuple):
    """Figures that stand one under another."""

    heading: tuple[str, ...]
    text: Callable[[int], str]
    width: float


class OutlineColumns:
    """What the rows say, by node. It does not depend on the room."""

    def __init__(self, model: Model, drawn: DrawnTree, figures: frozenset[CardPart]) -> None:
        self.model, self._drawn, self._figures = model, drawn, figures
        self._measure = leading_measure(model)
        self._boxes: dict[int, BoxPlot | None] = {}
        self.of_classes = bool(model.tree.classes) and model.event is None
        ends = drawn.nodes[drawn.span == 1]
        self._is_sample = len(drawn) > MOST_MEASURED
        self._measured: list[int] = [int(drawn.nodes[0]), *ends[:: 1 + len(ends) // MOST_MEASURED].tolist()]

    @cached_property
    def levels(self) -> Floats:
        """By place: the rate, the mean, or the share of the predicted class."""
        return self._measure.values(self.model, self._drawn.nodes)

    def lead(self, node: int) -> str:
        tree, level = self.model.tree, float(self.levels[self._drawn.places[node]])
        if self.model.event is not None:
            return rate_text(level)
        if self.of_classes and CardPart.SHARE in self._figures:
            return f"{tree.prediction_text(node)} ({self._measure.style.short_text(level)})"
        return tree.prediction_text(node)

    @cached_property
    def lead_width(self) -> float:
        texts = [self.lead(node) for node in self._measured]
        if self._is_sample and self.of_classes:
            texts += [f"{name} (100.0%)" for name in self.model.shown_classes]
        return self._widest(texts, bold=True)

    @cached_property
    def heading(self) -> str:
        model, name = self.model, self.model.target_spec.heading
        if model.lacks_figures:
            words = f"predicted {name}"
        elif self.of_classes:
            words = f"prediction, and shares of {name}"
        elif model.event is not None:
            words = f"rate of {class_words(model.shown_event or '')}, with 95% interval"
        else:
            words = f"mean {name}, with {'box plot' if model.has_rows else 'std. deviation'}"
        return capitalised(words) if model.settings.weight is None else f"Weighted {words}"

    @cached_property
    def columns(self) -> list[Column]:
        """The rows, their share of all, and the user's measures."""
        if CardPart.ROWS not in self._figures:
            return []
        rows, further = node_measures(self.model)["rows"], further_measures(self.model, self._figures)
        counts = self.model.train.rows
        share = self._column("Share", lambda node: share_text(counts[node] / max(counts[0], 1), True))
        first, *others = (
            self._column(each.heading, partial(_measure_text, self.model, each)) for each in (rows, *further)
        )
        return [first, share, *others] if CardPart.SHARE in self._figures else [first, *others]

    def _column(self, name: str, text: Callable[[int], str]) -> Column:
        width = self._widest([text(node) for node in self._measured], bold=False)
        heading = whole_words(printable(name), max(width, face(TEXT).width(name) * 0.6))
        return Column(heading, text, max(width, *map(face(TEXT).width, heading)))

    @cached_property
    def action_width(self) -> float:
        """0 if no leaf has an action."""
        tree = self.model.tree
        used = set(np.unique(tree.action_index[self._drawn.nodes[self._drawn.span == 1]]).tolist())
        names = [action.name for position, action in enumerate(tree.actions) if position in used]
        widths = [face(TEXT, True).width(name) + CHIP_HEIGHT for name in names]
        return max(*widths, face(TEXT).width("Action")) if widths else 0.0

    def _widest(self, texts: list[str], bold: bool) -> float:
        return max(map(face(TEXT, bold).width, set(texts))) + (12 if self._is_sample else 0)

    @cached_property
    def interval(self) -> Callable[[int], tuple[float, float]]:
        """Of the rate in a leaf or a folded node, as the segments give it."""
        from engine.analysis.certainty import end_intervals

        return end_intervals(self.model, self._drawn.nodes[self._drawn.folded])

    def box(self, node: int) -> BoxPlot | None:
        if node not in self._boxes:
            self._boxes[node] = box_plots(self.model, [node])[0]
        return self._boxes[node]

    def whiskers(self, node: int) -> tuple[float, float]:
        """Of a numeric target. A project without its rows has only the standard deviation."""
        if box := self.box(node):
            return box.low, box.high
        mean, deviation = float(self.model.train.mean[node]), math.sqrt(self.model.train.variance[node])
        return mean - deviation, mean + deviation

    @cached_property
    def span(self) -> tuple[float, float]:
        """What the axis covers."""
        nodes = [node for node in self._measured if self.model.train.rows[node]]
        if not self.model.tree.classes:
            ends = [end for node in nodes for end in self.whiskers(node)] or [0.0]
            known = self.levels[np.isfinite(self.levels)]
            low, high = float(known.min(initial=min(ends))), float(known.max(initial=max(ends)))
            step = round_step((high / 12 - low / 12) or abs(high) or 1.0)
            first = math.floor(low / step)
            return first * step, max(math.ceil(high / step), first + 1) * step
        if self.of_classes or self._is_sample:
            return 0.0, 1.0
        highs = [self.interval(node)[1] for node in self._measured[1:] if self.model.train.rows[node]]
        high = max(highs, default=1.0)
        step = round_step(high / 5)
        return 0.0, min(math.ceil(high / step - 1e-9) * step, 1.0)

    def ticks(self, width: float) -> list[tuple[float, str]]:
        """Round values along an axis of this width, with room for their words. Or else its ends."""
        low, high = self.span
        step = round_step((high - low) / max(width / 30, 1.0))
        while True:
            counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
            values = [count * step for count in counts] if len(counts) > 1 else [low, high]
            texts = self._tick_texts(values)
            room = (values[1] - values[0]) / (high - low) * width
            if self._widest(texts, False) + 10 < room:
                return list(zip(values, texts, strict=True))
            if len(counts) < 2:
                return [(high, texts[1])]
            step = round_step(step * 1.01)

    def _tick_texts(self, values: list[float]) -> list[str]:
        if self.model.tree.classes:
            return list(map(share_tick, values))
        step = values[1] - values[0]
        size, suffix = next((unit for unit in _UNITS if step >= unit[0]), (1.0, ""))
        return [f"{value / size:,.12g}{suffix}" if value else "0" for value in values]


def _measure_text(model: Model, measure: NodeMeasure, node: int) -> str:
    return measure.style.short_text(measure.value(model, node))
