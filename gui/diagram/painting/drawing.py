"""A scene in colour: what each card and band shows."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.colourings import lead_scale
from engine.analysis.explanation import class_words, rate_text
from engine.analysis.node_measures import (
    EXPLAINED,
    MISSING,
    NodeMeasure,
    NumberStyle,
    leading_measure,
    node_measures,
)
from engine.analysis.node_plots import ColumnSpread, NodePlot, TargetSpread, has_plot, node_plot
from engine.arrays import Ints
from engine.data.text import percent
from engine.export.pictures import CardPart, CardStyle
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.tree.distribution import round_step
from engine.tree.names import node_name
from engine.tree.scale import NodeScale
from engine.tree.tree import Annotation, NodeEstimates, Stop
from gui.diagram.cards.badges import badges_of, has_scissors
from gui.diagram.cards.card import Card
from gui.diagram.cards.sizes import (
    WEIGHTED,
    counted_classes,
    explained_words,
    further_measures,
    measure_lines,
    question,
    shows_impurity,
)
from gui.diagram.colours import Rgbs, class_colours, rgb, scale_colours
from gui.diagram.layouts.words import share_text
from gui.diagram.painting.labels import Label, label_of
from gui.diagram.painting.scene import Scene
from gui.diagram.plots.split import SplitPlot
from gui.diagram.plots.target import ClassBar, ClassPlot, TargetPlot
from gui.widgets.theme import Theme

# Classes with a smaller share of a node are drawn together, in grey.
_LEAST_SHARE = 0.005
_RARE = 0.2
_MOST_CLASS_BARS = 4
PlotSource = Callable[[Model, int], NodePlot | None]


class State(IntEnum):
    """How a card stands out, or fades."""

    PLAIN = 0
    LIT = 1
    DIMMED = 2
    # A preview would remove it, or add or change it.
    GHOST = 3
    ADDED = 4


OPACITY = np.array([1.0, 1.0, 0.3, 0.36, 0.85])


class _Facts(NamedTuple):
    """With the tree's estimates and the style, all that decides a card."""

    node: int
    stop: Stop
    annotation: Annotation
    colour: int
    lead_colour: int
    state: int
    hidden: int
    is_fold_doomed: bool
    scale_value: str
    asks_excluded: bool
    lines: tuple[tuple[str, str], ...]
    action: tuple[str, int] | None
    is_broken: bool
    plot: NodePlot | None


class _Memory(NamedTuple):
    style: object
    cards: dict[_Facts, Card]
    labels: dict[tuple[int, float, bool], Label]


# Pruning keeps the estimates, and most cards with it.
_memories: WeakKeyDictionary[NodeEstimates, _Memory] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Drawing:
    """All that a painter needs. Cards are made only when they come into view."""

    model: Model
    scene: Scene
    theme: Theme
    # Values of State, by place.
    states: Ints
    colouring: NodeScale | None = None
    # Folded nodes whose hidden subtree a preview would remove.
    doomed_folds: frozenset[int] = frozenset()
    # The columns that are left out, whose splits are marked.
    excluded: frozenset[int] = frozenset()
    # Gives a data card's plot if that has been counted. Without it, plots are counted as cards are made.
    plots: PlotSource | None = None
    # Stands for the drawing in caches, which must not keep its model alive.
    key: object = field(default_factory=object, init=False, repr=False)
    _cards: dict[int, Card] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def lead(self) -> NodeScale:
        """What the cards lead with."""
        return lead_scale(self.model)

    @property
    def scale(self) -> NodeScale:
        """What the colours stand for."""
        return self.colouring or self.lead

    @cached_property
    def bar_end(self) -> float:
        """The rate that fills a bar. A rare event would not show on one that ran to 100%."""
        return round_step(self.lead.high) if 0 < self.lead.high <= _RARE else 1.0

    @cached_property
    def colours(self) -> Rgbs:
        return scale_colours(self.theme, self.scale, self.scale.values[self.scene.drawn.nodes])

    @cached_property
    def _lead_colours(self) -> Rgbs:
        if self.theme.is_grey and not self.lead.of_classes:
            # A pale bar would be lost on its track.
            return np.full_like(self.colours, rgb(self.theme.muted))
        if self.colouring is None:
            return self.colours
        return scale_colours(self.theme, self.lead, self.lead.values[self.scene.drawn.nodes])

    def stripes(self, place: int) -> tuple[tuple[float, int], ...]:
        """The share and colour of each part of the band that leads to a node."""
        if not self.scale.of_classes or self.model.lacks_figures:
            return ((1.0, int(self.colours[place])),)
        return self._class_shares(int(self.scene.drawn.nodes[place]), by_weight=False)

    def label(self, place: int, brief: bool) -> Label:
        scene, labels = self.scene, self._memory.labels
        key = int(scene.drawn.nodes[place]), scene.metrics.label_room(scene.layout), brief
        if key not in labels:
            labels[key] = label_of(scene.tree, *key, scene.metrics.is_compact)
        return labels[key]

    def figure(self, place: int) -> str:
        """What the node's colour stands for."""
        node = int(self.scene.drawn.nodes[place])
        return self._scale_value(node) or self._head(node)[0]

    def card(self, place: int) -> Card:
        if place not in self._cards:
            scene, cards = self.scene, self._memory.cards
            node = int(scene.drawn.nodes[place])
            facts = _Facts(
                node,
                Stop(scene.tree.stop[node]),
                scene.tree.annotation(node),
                int(self.colours[place]),
                int(self._lead_colours[place]),
                int(self.states[place]),
                scene.hidden_below(place) if scene.drawn.folded[place] else 0,
                node in self.doomed_folds,
                self._scale_value(node),
                not scene.tree.is_leaf[node] and int(scene.tree.shape.column[node]) in self.excluded,
                tuple(
                    (words, "" if line else each.style.short_text(each.value(self.model, node)))
                    for each, name in self._further_measures
                    for line, words in enumerate(name)
                ),
                self._action(node),
                node in self.broken,
                self.plots(self.model, node) if self.plots and self._is_data else None,
            )
            if facts not in cards:
                cards[facts] = self._card(facts)
            self._cards[place] = cards[facts]
        return self._cards[place]

    @property
    def _is_data(self) -> bool:
        return self.scene.metrics.style is CardStyle.DATA

    @cached_property
    def _measures(self) -> dict[str, NodeMeasure]:
        return node_measures(self.model)

    @cached_property
    def _further_measures(self) -> list[tuple[NodeMeasure, list[str]]]:
        """With their names' lines. They may depend on anything, so they are among a card's facts."""
        metrics = self.scene.metrics
        return [
            (each, measure_lines(each, metrics.width))
            for each in further_measures(self.model, metrics.figures)
        ]

    @cached_property
    def broken(self) -> Mapping[int, str]:
        """The splits that run against a monotone column, each with a sentence."""
        return broken_splits(self.model)

    def _action(self, node: int) -> tuple[str, int] | None:
        tree = self.scene.tree
        action = tree.action(node) if tree.is_leaf[node] else None
        return None if action is None else (action.name, rgb(action.colour))

    def _scale_value(self, node: int) -> str:
        """The figure that a card is coloured by, unless it leads with that."""
        scale = self.scale
        return (
            ""
            if scale.of_classes or scale.title == self.lead.title
            else scale_value_text(scale, scale.values[node])
        )

    @cached_property
    def _memory(self) -> _Memory:
        tree = self.scene.tree
        bar = (self.model.event, self.bar_end) if tree.classes else self._span
        plotted = (self.lead.low, self.lead.high, self.plots is None) if self._is_data else None
        style = tree.columns, self.theme, self.scene.metrics, bar, plotted
        memory = _memories.get(tree.estimates)
        if memory is None or memory.style != style:
            memory = _memories[tree.estimates] = _Memory(style, {}, {})
        return memory

    def _class_shares(self, node: int, by_weight: bool) -> tuple[tuple[float, int], ...]:
        train = self.model.train
        own = slice(train.entry_start[node], train.entry_start[node + 1])
        amounts = (train.entry_weight if by_weight else train.entry_rows)[own].tolist()
        colours = class_colours(self.theme, train.classes)[train.entry_class[own]].tolist()
        total = sum(amounts) or 1.0
        least = _LEAST_SHARE * total if len(amounts) > 12 else 0.0
        shares = [
            (part / total, colour) for part, colour in zip(amounts, colours, strict=True) if part >= least
        ]
        rest = 1 - sum(share for share, _ in shares)
        return (*shares, (rest, rgb(self.theme.border))) if rest > 1e-9 else tuple(shares)

    @cached_property
    def _span(self) -> tuple[float, float]:
        """The range of a numeric target that the cards' bars cover. Every node's spread lies within it."""
        tree = self.scene.tree
        means, deviations = tree.estimates.value[tree.nodes], np.sqrt(self.model.train.variance[tree.nodes])
        return float(np.nanmin(means - deviations)), float(np.nanmax(means + deviations))

    def _on_bar(self, value: float) -> float:
        low, high = (0.0, self.bar_end) if self.scene.tree.classes else self._span
        return min(max((float(value) - low) / (high - low), 0.0), 1.0) if high > low else 0.5

    def _spread(self, node: int) -> tuple[float, float, float]:
        mean, deviation = self.scene.tree.estimates.value[node], math.sqrt(self.model.train.variance[node])
        return self._on_bar(mean - deviation), self._on_bar(mean), self._on_bar(mean + deviation)

    def _head(self, node: int) -> tuple[str, str]:
        """What a card leads with, and what stands beside that."""
        model, tree, has_share = self.model, self.scene.tree, CardPart.SHARE in self.scene.metrics.figures
        is_compact = self.scene.metrics.is_compact
        if model.shown_event is not None and (has_share or is_compact):
            return rate_text(self.lead.values[node]), "" if is_compact else class_words(model.shown_event)
        measure = self._measures["confidence" if tree.classes else "spread"]
        text = measure.style.short_text(measure.value(model, node)) if has_share else MISSING
        if not tree.classes:
            return tree.prediction_text(node), "" if text == MISSING or is_compact else f"± {text}"
        name = class_words(tree.prediction_text(node))
        if text == MISSING:
            return name, ""
        return name, text if is_compact else f"· {text}"

    def _counts(self, node: int) -> tuple[tuple[str, str], ...]:
        lines = counted_classes(self.model, self.scene.metrics.figures)
        return tuple((name, rows) for name, rows, _ in self._class_groups(node, lines)) if lines else ()

    def _class_groups(self, node: int, most: int) -> list[tuple[str, str, list[int]]]:
        """Names, rows and classes, the event first. Of many classes, the node's commonest and the rest."""
        names, rows = self.model.shown_classes, self.model.train.class_rows([node])[0]
        order = list(range(len(names))) if len(names) <= most else np.argsort(-rows, kind="stable").tolist()
        order.sort(key=lambda place: place != self.model.event)
        groups = [*([place] for place in order[: most - 1]), order[most - 1 :]]
        return [
            (
                class_words(names[group[0]]) if len(group) == 1 else f"{len(group):,} others",
                f"{rows[group].sum():,}",
                group,
            )
            for group in groups
            if group
        ]

    def _plot(self, facts: _Facts, has_foot: bool) -> SplitPlot | TargetPlot | ClassPlot | None:
        model, node, rect = self.model, facts.node, self.scene.metrics.plot_rect
        if not has_foot:
            rect.adjust(0, 0, 0, self.scene.metrics.foot - 4)
        if not has_plot(model, node):
            return ClassPlot(
                self._class_bars(facts), self.bar_end if model.event is not None else 1.0, self.theme, rect
            )
        counted = facts.plot if self.plots else node_plot(model, node)
        if isinstance(counted, TargetSpread):
            return TargetPlot(counted, float(model.train.mean[node]), facts.lead_colour, self.theme, rect)
        if not isinstance(counted, ColumnSpread):
            return None
        children = np.asarray(model.tree.children(node))
        steps = () if self.lead.of_classes else tuple(leading_measure(model).values(model, children).tolist())
        split = model.tree.split(node)
        return SplitPlot(counted.column, split, self.lead, self.theme, rect, True, steps, counted.target)

    def _class_bars(self, facts: _Facts) -> tuple[ClassBar, ...]:
        train, event, bars = self.model.train, self.model.event, []
        weights = train.class_weights([facts.node, 0])
        shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        for name, rows, group in self._class_groups(facts.node, _MOST_CLASS_BARS):
            colour = facts.lead_colour if group == [event] else rgb(self.theme.faint)
            if event is None and len(group) == 1:
                colour = int(class_colours(self.theme, train.classes)[group[0]])
            own, overall = shares[:, group].sum(axis=1).tolist()
            bars.append(ClassBar(name, rows, own, overall, colour))
        return tuple(bars)

    def _gain(self, node: int) -> str:
        if self.model.classes:
            return self._measures["gain"].short_phrase(self.model, node)
        share = EXPLAINED.value(self.model, node)
        return "" if math.isnan(share) else explained_words(share)

    def _aside(self, node: int) -> str:
        if self.scene.metrics.weighted:
            return WEIGHTED
        if node == 0 or self.model.event is None:
            return ""
        return self._measures["lift"].short_phrase(self.model, node)

    def _card(self, facts: _Facts) -> Card:
        model, metrics, node = self.model, self.scene.metrics, facts.node
        tree, shown, has_event = model.tree, metrics.figures, model.event is not None
        is_leaf, overridden = facts.stop is not Stop.NONE, tree.is_overridden(node)
        count, impurity = model.train.rows[node], self._measures["impurity"]
        rows = f"n={count:,}" if metrics.is_compact else self._measures["rows"].phrase(count)
        lead, beside = self._head(node)
        reason = "set by hand" if overridden else facts.stop.words if CardPart.REASON in shown else ""
        has_bar, has_rows, rate = CardPart.BAR in shown, CardPart.ROWS in shown, self.lead.values[node]
        has_share = CardPart.SHARE in shown
        has_verdict = is_leaf and has_event and has_share
        card = Card(
            lead=lead,
            beside=beside,
            number=f"#{node}",
            colour=facts.colour,
            lead_colour=facts.lead_colour,
            classes=self._class_shares(node, by_weight=True) if has_bar and self.lead.of_classes else (),
            spread=self._spread(node) if has_bar and not tree.classes else None,
            rate=self._on_bar(rate) if has_bar and has_event and not math.isnan(rate) else None,
            overall=self._on_bar(self.lead.middle) if has_bar and self.lead.middle is not None else None,
            rows=rows if has_rows else "",
            rows_share=share_text(count / model.train.rows[0]) if has_rows and has_share else "",
            aside=self._aside(node) if has_share else "",
            lines=self._counts(node) + (() if metrics.is_compact else facts.lines),
            impurity=impurity.short_phrase(model, node) if shows_impurity(model, shown) else "",
            gain=self._gain(node) if CardPart.GAIN in shown and not is_leaf else "",
            foot=reason if is_leaf else question(tree, tree.shape.column[node]),
            verdict=f"→ {class_words(tree.prediction_text(node))}" if has_verdict else "",
            action=facts.action,
            scale_value=facts.scale_value,
            name=node_name(tree, node),
            badges=badges_of(tree, node, shown, facts.asks_excluded, facts.is_broken),
            is_leaf=is_leaf,
            is_pruned=has_scissors(tree, node, shown),
            hidden=facts.hidden,
            is_fold_doomed=facts.is_fold_doomed,
            is_dashed=facts.state in (State.GHOST, State.ADDED),
            is_outlined=facts.state in (State.LIT, State.ADDED),
        )
        return card._replace(plot=self._plot(facts, card.has_foot)) if self._is_data else card


def scale_value_text(scale: NodeScale, value: float) -> str:
    if math.isnan(value) or not scale.is_share:
        return NumberStyle.NUMBER.short_text(value)
    text = (rate_text(abs(value)) if scale.high < 0.01 else percent(abs(value))).replace(".0%", "%")
    return f"-{text}" if value < 0 and text != "0%" else text
