"""The size of a tree's cards, and the room around them. Units are pixels at a zoom of 1."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from engine.analysis.explanation import class_words, rate_text
from engine.analysis.node_measures import Listing, NodeMeasure, NumberStyle, listed_measures, node_measures
from engine.arrays import Floats
from engine.data.text import percent, rounded_number
from engine.errors import InputError
from engine.export.pictures import CardPart, CardStyle, Layout
from engine.learning.model import Model
from engine.tree.names import node_name
from engine.tree.tree import Tree
from gui.diagram.text import face, printable

PADDING = 9.0
HEAD, BAR, LINE, SMALL_LINE, FOOT, NAME = 25.0, 10.0, 15.0, 13.0, 22.0, 19.0
# The size of the letters that a card leads with.
LEAD = 15
# What a fold takes below its card.
TAIL = 22.0
PLOT = 104.0
# A compact card's one size of letters, and the height of its lines.
COMPACT, COMPACT_LINE = 12, 13.0
# Twelve leaves fit across a slide, and their labels have room.
_COMPACT_PITCH = 82.0
# For labels that end in "2 more or blank".
_WORDY_PITCH = 104.0
# Beyond the widest, a class's name is shortened and a column's name takes more lines.
_NARROWEST, _NARROWEST_WITH_PLOT, _NARROWEST_COMPACT, _WIDEST = 132.0, 208.0, 48.0, 236.0
_MOST_COUNTS, _MOST_MEASURED = 4, 40
_FIGURE_ROOM = 56.0
_BROAD_DIGITS = str.maketrans("012356789", "4" * 9)
WEIGHTED = "weighted"


@dataclass(frozen=True)
class CardMetrics:
    """All cards of a tree have one size, so that 100,000 are laid out without measuring their text."""

    width: float
    height: float
    # The room above a card for a name; 0 if no node has one.
    crown: float
    weighted: bool
    figures: frozenset[CardPart]
    style: CardStyle = CardStyle.RATE
    leads_with_class: bool = False
    # The height of the strip that holds the question; 0 on a compact card, whose question has a tab.
    foot: float = FOOT
    # How far such a question may reach beyond each side.
    overhang: float = 0.0
    # Between cards that stand side by side.
    gap: float = 12.0

    @property
    def is_compact(self) -> bool:
        return self.style is CardStyle.COMPACT

    @property
    def plot_rect(self) -> QRectF:
        """About a data card's centre."""
        top = self.height / 2 - self.foot - PLOT
        return QRectF(PADDING - self.width / 2, top + 1, self.width - 2 * PADDING, PLOT - 2)

    @property
    def label_gap(self) -> float:
        """Between a card and the label above it."""
        return 2.0 if self.is_compact else 7.0

    def label_room(self, layout: Layout) -> float:
        return {1: self.width + self.gap - 6, 0: 124.0, None: 92.0}[layout.depth_axis]

    def pitch(self, layout: Layout) -> tuple[float, float]:
        """The least distance between cards' centres, along x and along y."""
        height = self.height + self.crown
        if layout.depth_axis == 1:
            return self.width + self.gap, height + (44 if self.is_compact else 54)
        width = self.width + 2 * self.overhang + self.label_room(layout)
        if layout.depth_axis == 0:
            return width + 20, height + (12 if self.is_compact else TAIL + 4)
        return width + 12, height * 1.3 + 50


def further_measures(model: Model, figures: frozenset[CardPart]) -> list[NodeMeasure]:
    """Those that have a line each under the rows: the weight, and what the user added."""
    return listed_measures(model, Listing.CARD)[1:] if CardPart.ROWS in figures else []


def measure_lines(measure: NodeMeasure, card_width: float) -> list[str]:
    """Its name, which is often a column's, beside its figure."""
    return face(11).wrapped(printable(measure.label), card_width - 2 * PADDING - _FIGURE_ROOM) or [""]


def counted_classes(model: Model, figures: frozenset[CardPart]) -> int:
    """How many lines the classes' counts take."""
    return min(len(model.classes), _MOST_COUNTS) if CardPart.COUNTS in figures else 0


def metrics_of(
    model: Model, figures: frozenset[CardPart] | None = None, style: CardStyle = CardStyle.RATE
) -> CardMetrics:
    """Every figure and every column's name has room. Pruned nodes count, so pruning changes no size."""
    if style is CardStyle.DATA and not model.has_rows:
        raise InputError("Data cards plot the training rows, and this project has none. Choose other cards.")
    tree = model.tree
    figures = style.parts if figures is None else figures & style.possible_parts
    if model.lacks_figures:
        figures &= {CardPart.REASON, CardPart.NOTES, *([] if model.lacks_counts else [CardPart.ROWS])}
    questions = [question(tree, column) for column in tree.estimates.split_columns]
    crown = NAME if any(node_name(tree, node) for node in tree.remarks) else 0.0
    is_weighted, leads_with_class = (
        model.settings.weight is not None,
        bool(tree.classes) and model.event is None,
    )
    facts = crown, is_weighted, figures, style, leads_with_class
    if style is CardStyle.COMPACT:
        width, height = _compact_size(model, figures)
        widest = _widest(questions, COMPACT, True) + 10
        overhang = max((widest - width) / 2, 0.0)
        pitch = _WORDY_PITCH if _lists_blanks(tree) else _COMPACT_PITCH
        # Two questions are at least two cards apart, so each has to clear only a plain card.
        gap = max(pitch - width, overhang + 4, 8)
        return CardMetrics(width, height, *facts, foot=0.0, overhang=overhang, gap=gap)
    names = max(_widest(questions, 12, True), _names_width(model, figures))
    least = _NARROWEST_WITH_PLOT if style is CardStyle.DATA else _NARROWEST
    edges = 2 * PADDING + 2
    width = 2 * math.ceil(max(_figures_width(model, figures) + edges, min(names + edges, _WIDEST), least) / 2)
    lines = max((len(face(12, True).wrapped(text, width - 2 * PADDING)) for text in questions), default=1)
    foot = FOOT + LINE * (lines - 1)
    measures = sum(len(measure_lines(each, width)) for each in further_measures(model, figures))
    heights = (
        (PLOT, style is CardStyle.DATA),
        (BAR, CardPart.BAR in figures),
        (LINE, CardPart.ROWS in figures),
        (LINE * (measures + counted_classes(model, figures)), True),
        (SMALL_LINE, bool(figures & {CardPart.IMPURITY, CardPart.GAIN})),
    )
    height = HEAD + sum(part for part, is_shown in heights if is_shown) + 2 + foot
    return CardMetrics(width, height, *facts, foot=foot)


def _lists_blanks(tree: Tree) -> bool:
    """Whether a branch may have several categories and the blanks."""
    shape = tree.shape
    columns = np.unique(shape.column[shape.saw_blanks & (shape.branches > 0)])
    return any(len(tree.columns[column].labels) > 2 for column in columns)


def question(tree: Tree, column: int) -> str:
    return f"{tree.columns[column].shown_name}?"


def _widest(texts: Iterable[str], pixels: int, bold: bool = False) -> float:
    longest = sorted(texts, key=len)[-_MOST_MEASURED:]
    return max((face(pixels, bold).width(printable(text)) for text in longest), default=0.0)


def _samples(values: Floats, text: Callable[[float], str]) -> list[str]:
    """Texts as wide as those of any of the values: broad digits, at each size that they come in."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    least, most = np.log10([sizes.min(), sizes.max()]).tolist() if len(sizes) else (0.0, 0.0)
    sign = -1 if (values < 0).any() else 1
    return [
        text(sign * 0.4444444 * 10.0 ** min(power + 1, 308))
        for power in range(math.floor(least), math.floor(most) + 1)
    ]


def _lead_texts(model: Model) -> list[str]:
    """The figures that cards may lead with. The smallest rate is one row in all."""
    if not model.classes:
        return _samples(model.tree.prediction, rounded_number)
    return [] if model.event is None else ["44.4%", rate_text(0.44 / model.train.rows[0])]


def _class_names(model: Model) -> list[str]:
    return [class_words(name) for name in model.shown_classes]


def _compact_size(model: Model, figures: frozenset[CardPart]) -> tuple[float, float]:
    has_classes, actions = bool(model.classes) and model.event is None, model.tree.actions
    rows = [f"n={model.train.rows[0]:,}".translate(_BROAD_DIGITS)] if CardPart.ROWS in figures else []
    learning, counts = _learning_texts(model, figures), counted_classes(model, figures)
    numbers = max(_widest(_lead_texts(model), COMPACT, True), _widest([*rows, *learning], COMPACT))
    if counts:
        most = f": {model.train.rows[0]:,}".translate(_BROAD_DIGITS)
        others = [f"{len(model.classes):,} others"] if counts < len(model.classes) else []
        numbers = max(numbers, _widest((name + most for name in (*_class_names(model), *others)), COMPACT))
    names = max(
        _widest(_class_names(model) if has_classes else [], COMPACT, True),
        _widest((f"{action.name} " for action in actions), COMPACT, True) + 4,
        _widest((node_name(model.tree, node) for node in model.tree.remarks), COMPACT, True),
    )
    # A question takes the place of the rows or the action.
    last = max(len(rows) + bool(actions), 1)
    lines = 1 + (has_classes and CardPart.SHARE in figures) + counts + len(learning) + last
    width = max(numbers, min(names, _WIDEST / 2), _NARROWEST_COMPACT)
    return 2 * math.ceil(width / 2) + 10, lines * COMPACT_LINE + 6


def _number_width(model: Model) -> float:
    return face(10).width(f"#{'4' * len(str(len(model.tree.shape)))}") + 4


def _names_width(model: Model, figures: frozenset[CardPart]) -> float:
    """What the lines need that hold a class's or a measure's name, which may be shortened or wrapped."""
    if model.shown_event is not None and CardPart.SHARE in figures:
        head = _widest(_lead_texts(model), LEAD, True) + 4 + face(12).width(class_words(model.shown_event))
    else:
        head = _widest(_class_names(model), LEAD, True) + face(12).width("· 44.4%") + 4
    names = [measure.label for measure in further_measures(model, figures)]
    names += _class_names(model) if counted_classes(model, figures) else []
    verdict = _widest((f"→ {name}" for name in _class_names(model)), 11, True)
    action = _widest((action.name for action in model.tree.actions), 11, True) + 8
    return max(head + _number_width(model), _widest(names, 11) + _FIGURE_ROOM, verdict, action)


def _figures_width(model: Model, figures: frozenset[CardPart]) -> float:
    """What the lines need whose numbers must be whole."""
    small, has_share = face(10), CardPart.SHARE in figures
    head = _widest(_lead_texts(model), LEAD, True) + _number_width(model)
    if has_share and not model.classes:
        spreads = _samples(np.sqrt(model.train.variance), NumberStyle.NUMBER.short_text)
        head += _widest((f"± {text}" for text in spreads), 12) + 4
    rows = 0.0
    if CardPart.ROWS in figures:
        rows = face(11).width(f"{model.train.rows[0]:,} rows · 44%".translate(_BROAD_DIGITS)) + 4
        if has_share and model.settings.weight is not None:
            rows += small.width(WEIGHTED) + 4
        elif has_share and model.event is not None:
            lift = 1 / max(model.baseline[model.event], 1e-9)
            rows += small.width(f"lift {lift:.2f}".translate(_BROAD_DIGITS)) + 4
    return max(head, rows, small.width(" ".join(_learning_texts(model, figures))) + 2)


def _learning_texts(model: Model, figures: frozenset[CardPart]) -> list[str]:
    """As wide as the impurity and the gain can be, of those that are shown."""
    texts = []
    if shows_impurity(model, figures):
        texts.append(f"{node_measures(model)['impurity'].label} {'<0.444' if model.classes else '<0.444444'}")
    if CardPart.GAIN in figures:
        texts.append("gain <0.444" if model.classes else explained_words(0.444))
    return texts


def shows_impurity(model: Model, figures: frozenset[CardPart]) -> bool:
    """For a number, the share of the variance that is explained takes its place."""
    return CardPart.IMPURITY in figures and (bool(model.classes) or CardPart.GAIN not in figures)


def explained_words(share: float) -> str:
    return f"explains {percent(share)} of variance"
