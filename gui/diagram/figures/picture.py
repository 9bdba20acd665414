"""A diagram made up for a slide or a page: the tree under its title and legend, over its scores and notes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from engine.errors import InputError
from engine.export.captions import costs_words
from engine.export.pictures import CardPart, Colours, PictureOptions, Scope, TooLargeError
from engine.export.privacy import with_named_labels
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.tree.conditions import rule_of
from engine.tree.names import node_name
from engine.tree.scale import NodeScale
from engine.tree.tree import Tree
from engine.tree.words import rule_sentence
from gui.diagram.cards.sizes import metrics_of
from gui.diagram.colours import GREYS, PAPER
from gui.diagram.layouts.drawn import drawn_part, fold_mask
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.legend import Legend
from gui.diagram.painting.painter import paint_tree
from gui.diagram.painting.scene import Scene
from gui.diagram.painting.sprites import Sprites
from gui.diagram.text import face
from gui.widgets.theme import DARK

MOST_CARDS = 20_000
_THEMES = {Colours.LIGHT: PAPER, Colours.DARK: DARK, Colours.GREYS: GREYS}
_MOST_COSTS = 6
_MARGIN, _NARROWEST, _LONGEST_LINE = 20.0, 380.0, 1100.0


class _Line(NamedTuple):
    text: str
    y: float
    is_title: bool

    @property
    def pixels(self) -> int:
        return 18 if self.is_title else 11


class Picture:
    """Plain data, which any thread may make and paint. Units are pixels at 96 to the inch."""

    def __init__(
        self,
        model: Model,
        options: PictureOptions,
        folded: frozenset[int] = frozenset(),
        colouring: Callable[[Model], NodeScale | None] | None = None,
    ) -> None:
        self.options = options
        scene = _scene(model, options, folded)
        states = np.zeros(len(scene.drawn), np.int8)
        self.drawing = Drawing(
            model, scene, _THEMES[options.colours], states, colouring(model) if colouring else None
        )
        width = max(scene.bounds.width(), _NARROWEST)
        self._room = min(width, _LONGEST_LINE)
        self._lines: list[_Line] = []
        self._y = _MARGIN - 4

        # A rule must not give away values that no split names.
        named = with_named_labels(model).tree
        self._write(options.title, is_title=True)
        if top := int(scene.drawn.nodes[0]):
            self._write(f"Rows where {_rule(named, top, None)}")
        self._legend = Legend(self.drawing, self._room) if options.legend else None
        self._legend_corner = QPointF(_MARGIN, self._y)
        self._y += self._legend.size.height() + 4 if self._legend else 0
        self.camera = Camera(
            x=_MARGIN + width / 2 - scene.bounds.center().x(), y=self._y - scene.bounds.top()
        )
        self._y += scene.bounds.height()
        if CardPart.NOTES in scene.metrics.figures:
            for node, annotation in sorted(model.tree.annotations.items()):
                if annotation.note and scene.drawn.place_of(node) is not None:
                    self._write(
                        f"Note on {node_name(model.tree, node) or _rule(named, node, 3)}: {annotation.note}"
                    )
        # They explain a card that predicts the rarer class.
        if options.legend and model.settings.costs:
            self._write(costs_words(model.settings.costs, _MOST_COSTS) + ".")
        if options.scores:
            whose = "The whole tree's " if top else ""
            for score in headline_scores(model):
                words = whose + score.words
                self._write(words[0].upper() + words[1:])
            if model.settings.weight:
                self._write(f"Shares and scores are weighted by {model.settings.weight}.")
        self.size = QSizeF(math.ceil(width + 2 * _MARGIN), math.ceil(self._y + _MARGIN - 4))

    @property
    def rect(self) -> QRectF:
        return QRectF(QPointF(), self.size)

    def paint(self, painter: QPainter, part: QRectF | None = None, progress: Progress = SILENT) -> None:
        part = self.rect if part is None else part
        paint_tree(painter, self.drawing, self.camera, part, progress=progress)
        self._paint_words(painter)

    def sketch(self, painter: QPainter, zoom: float, ratio: float) -> None:
        """In small and with less detail, as the canvas would show it."""
        sprites = Sprites()
        sprites.begin_frame(None, ratio, hurried=False)
        view = QRectF(QPointF(), (self.size * zoom).expandedTo(QSizeF(1, 1)))
        camera = Camera(zoom, zoom, zoom, self.camera.x * zoom, self.camera.y * zoom)
        paint_tree(painter, self.drawing, camera, view, sprites)
        painter.scale(zoom, zoom)
        self._paint_words(painter)

    def has_ink(self, part: QRectF) -> bool:
        """Whether anything may be drawn in this part."""
        cards, edges = self.drawing.scene.in_view(self.camera, part)
        heights = [self._legend_corner.y(), *(line.y for line in self._lines)]
        has_words = part.left() < _MARGIN + self._room and any(
            part.top() <= y <= part.bottom() for y in heights
        )
        return bool(len(cards) or len(edges) or has_words)

    def _write(self, text: str, is_title: bool = False) -> None:
        line = _Line(text, 0.0, is_title)
        for words in face(line.pixels, is_title).wrapped(text, self._room):
            self._lines.append(line._replace(text=words, y=self._y + line.pixels * 0.75))
            self._y += line.pixels * 1.5

    def _paint_words(self, painter: QPainter) -> None:
        theme = self.drawing.theme
        for line in self._lines:
            ink = QColor(theme.text if line.is_title else theme.muted)
            face(line.pixels, line.is_title).draw(painter, line.text, _MARGIN, line.y, self._room + 1, ink)
        if self._legend is not None:
            self._legend.paint(painter, self._legend_corner)


def _rule(tree: Tree, node: int, most: int | None) -> str:
    return rule_sentence(tree, rule_of(tree, node), most=most)


def _scene(model: Model, options: PictureOptions, folded: frozenset[int]) -> Scene:
    tree = model.tree
    top = 0 if options.scope is Scope.WHOLE else options.node
    if top not in tree:
        raise InputError(f"The tree has no node {top}.")
    hidden = folded if options.scope is Scope.UNFOLDED else frozenset()
    drawn = drawn_part(tree, fold_mask(hidden, len(tree.shape)), top)
    if len(drawn) > MOST_CARDS:
        raise TooLargeError(
            f"A picture holds up to {MOST_CARDS:,} nodes, and this has {len(drawn):,}. "
            "Choose what is unfolded or one subtree, or export the HTML report."
        )
    return Scene.of(tree, drawn, options.layout, metrics_of(model, options.figures, options.cards))
