"""One view of a tree made up as a figure: under its title and legend, over its notes and scores."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter, QPainterStateGuard

from engine.errors import InputError
from engine.export.pictures import (
    CardStyle,
    Colours,
    Layout,
    PictureOptions,
    Scope,
    TooLargeError,
    usual_cards,
)
from engine.export.sizes import POINTS_A_MM
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.tree.scale import NodeScale
from gui.diagram.cards.sizes import metrics_of
from gui.diagram.colours import GREYS, PAPER, with_palette
from gui.diagram.figures.captions import Captions, Proofreading, key_to_signs, proofread
from gui.diagram.layouts.drawn import DrawnTree, drawn_part, fold_mask
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.legend import Legend
from gui.diagram.painting.painter import paint_tree
from gui.diagram.painting.scenes import scene_of
from gui.diagram.painting.sprites import Sprites
from gui.diagram.text import face
from gui.widgets.theme import DARK

MOST_CARDS = 20_000
POINTS_A_PIXEL = 72 / 96
THEMES = {Colours.LIGHT: PAPER, Colours.DARK: DARK, Colours.GREYS: GREYS}
_MARGIN, _NARROWEST, _LONGEST_LINE = 20.0, 380.0, 1100.0
# The size of captions. At a final size, units are scaled so that this is the least text that suits it.
_TEXT = 12
# A PDF rounds its numbers, which must not take text under that size.
SAFETY = 1.001
_LEADING, _GAP = 1.35, 6.0
# A view with less room is laid out for this, and scaled down.
_LEAST_ROOM = QSizeF(100, 60)
_MOST_ROUNDS = 5
_OVERLEAF = "The notes follow on the next page."


class Fit(NamedTuple):
    """How a view is fitted to a final size."""

    # The most that the tree is magnified. An outline or an icicle lays itself out for this.
    zoom: float = 1.0
    # The size of the notes against that of the other captions. None sends them to pages of their own.
    notes: float | None = 1.0


_AS_IT_IS = Fit()


class Line(NamedTuple):
    """A line of a caption. `y` is its middle."""

    text: str
    y: float
    pixels: int
    is_title: bool = False
    zoom: float = 1.0


@dataclass(frozen=True, eq=False)
class Subject:
    """What every view of one figure shares."""

    model: Model
    drawn: DrawnTree
    colouring: NodeScale | None
    captions: Captions

    @staticmethod
    def of(
        model: Model,
        options: PictureOptions,
        folded: frozenset[int] = frozenset(),
        colouring: Callable[[Model], NodeScale | None] | None = None,
    ) -> Subject:
        tree, top = model.tree, options.top
        if top not in tree:
            raise InputError(f"The tree has no node {top}.")
        hidden = folded if options.scope is Scope.UNFOLDED else frozenset()
        drawn = drawn_part(tree, fold_mask(hidden, len(tree.shape)), top)
        captions = Captions(model, options, drawn.nodes[drawn.folded].tolist())
        return Subject(model, drawn, colouring(model) if colouring else None, captions)


class Picture:
    """Plain data, which any thread may make and paint. `fitting.picture_of` chooses the view."""

    def __init__(self, subject: Subject, options: PictureOptions, fit: Fit = _AS_IT_IS) -> None:
        self.options, self._subject, self._fit = options, subject, fit
        # Tiles are cut from a picture that is as large as its tree.
        self.final_size = final = None if options.tiled else options.size
        self.layout, self.cards = options.layout or Layout.DOWN, options.cards or usual_cards(final)
        if not self.layout.has_cards:
            self.cards = CardStyle.RATE
        if len(subject.drawn) > MOST_CARDS and self.layout is not Layout.ICICLE:
            raise TooLargeError(
                f"A picture holds up to {MOST_CARDS:,} nodes, and this has {len(subject.drawn):,}. "
                "Choose the icicle, what is unfolded or one subtree, or export the HTML report."
            )
        self.theme = with_palette(THEMES[options.colours], options.palette)
        self.title = subject.captions.title
        # Points to one of its units. Without a final size, those are pixels at 96 to the inch.
        self.points = POINTS_A_PIXEL if final is None else final.least_text / _TEXT * SAFETY
        self._pixels = _TEXT - 1 if final is None else _TEXT
        if final is None:
            self._draw(None)
            width, self._margin = max(self.drawing.scene.bounds.width(), _NARROWEST), _MARGIN
            self._room = min(width, _LONGEST_LINE)
            self._set_words()
            self.zoom = 1.0
            self._place(math.ceil(width + 2 * _MARGIN), None)
            return
        units = POINTS_A_MM / self.points
        self._margin = final.margin * units
        self._room, height = final.width * units - 2 * self._margin, final.height * units
        # A figure that ends with its content has no height to fill.
        self._draw(QSizeF(self._room, math.inf if final.is_trimmed else height) / fit.zoom)
        self._set_words()
        is_short = (
            final.is_trimmed and self.drawing.scene.bounds.height() * fit.zoom <= self._free(height).height()
        )
        if not (self.layout.has_cards or is_short):
            self._settle(height)
        free, bounds = self._free(height), self.drawing.scene.bounds
        self.zoom = min(fit.zoom, free.width() / bounds.width(), free.height() / bounds.height())
        self._place(final.width * units, height)

    @property
    def rect(self) -> QRectF:
        return QRectF(QPointF(), self.size)

    @property
    def smallest_text(self) -> float:
        """In units."""
        captions = (line.pixels * line.zoom for line in self.lines)
        return min([self.proof.smallest * self.zoom, *captions, *([_TEXT] if self._legend else [])])

    @property
    def title_rect(self) -> QRectF:
        return QRectF(self._margin, self._margin, self._room, self._title_height)

    @cached_property
    def further_pages(self) -> list[list[Line]]:
        """The notes that had no room under the tree."""
        lines = self._lines_of(self.overleaf, self._margin, self._pixels)
        most = max(int((self.size.height() - 2 * self._margin) / (self._pixels * _LEADING)), 1)
        return [
            [line._replace(y=line.y - lines[first].y + lines[0].y) for line in lines[first : first + most]]
            for first in range(0, len(lines), most)
        ]

    def paint(
        self,
        painter: QPainter,
        part: QRectF | None = None,
        progress: Progress = SILENT,
        with_title: bool = True,
    ) -> None:
        part = self.rect if part is None else part
        with QPainterStateGuard(painter):
            painter.scale(self.zoom, self.zoom)
            view = QRectF(part.topLeft() / self.zoom, part.size() / self.zoom)
            paint_tree(painter, self.drawing, self.camera, view, progress=progress)
        self._paint_words(painter, with_title)

    def sketch(self, painter: QPainter, zoom: float, ratio: float) -> None:
        """In small and with less detail, as the canvas would show it."""
        sprites, both = Sprites(), zoom * self.zoom
        sprites.begin_frame(None, ratio, hurried=False)
        view = QRectF(QPointF(), (self.size * zoom).expandedTo(QSizeF(1, 1)))
        camera = Camera(both, both, both, self.camera.x * both, self.camera.y * both)
        paint_tree(painter, self.drawing, camera, view, sprites)
        painter.scale(zoom, zoom)
        self._paint_words(painter, with_title=True)

    def paint_lines(self, painter: QPainter, lines: Iterable[Line]) -> None:
        for line in lines:
            with QPainterStateGuard(painter):
                painter.translate(self._margin, line.y)
                painter.scale(line.zoom, line.zoom)
                ink = QColor(self.theme.text if line.is_title else self.theme.muted)
                face(line.pixels, line.is_title).draw(painter, line.text, 0, 0, math.inf, ink)

    def has_ink(self, part: QRectF) -> bool:
        """Whether anything may be drawn in this part of a picture that is as large as its tree."""
        cards, edges = self.drawing.scene.in_view(self.camera, part)
        heights = [self._legend_corner.y(), *(line.y for line in self.lines)]
        has_words = part.left() < self._margin + self._room and any(
            part.top() <= y <= part.bottom() for y in heights
        )
        return bool(len(cards) or len(edges) or has_words)

    def _draw(self, room: QSizeF | None) -> None:
        model, drawn = self._subject.model, self._subject.drawn
        metrics = metrics_of(model, self.options.figures, self.cards)
        scene = scene_of(model, drawn, self.layout, metrics, room, self.options.aligns_leaves)
        states = np.zeros(len(drawn), np.int8)
        self.drawing = Drawing(model, scene, self.theme, states, self._subject.colouring)
        self.proof: Proofreading = proofread(self.drawing)

    def _settle(self, height: float) -> None:
        """What a view shortens depends on its room, and its room on the notes that this takes."""
        for _ in range(_MOST_ROUNDS):
            free = self._free(height)
            self._draw(free.expandedTo(_LEAST_ROOM) / self._fit.zoom)
            self._set_words()
            if self._free(height).height() >= free.height():
                return

    def _set_words(self) -> None:
        """Those above the tree from the top of the picture, and those below from the top of their block."""
        captions, pixels = self._subject.captions, self._pixels
        sizes = (18,) if self.final_size is None else (24, 22, 20) if self._room > 600 else (16,)
        self.title_pixels = next(
            (size for size in sizes if face(size, True).width(self.title) <= self._room), sizes[-1]
        )
        title = self._lines_of([self.title], self._margin, self.title_pixels, is_title=True)
        self._title_height = _height(title)
        top = self._margin + self._title_height + (4 if title else 0)
        self._head = title + self._lines_of(captions.above, top, pixels)
        # An outline's axis and figures say what its colours do.
        is_plain = self.layout is Layout.OUTLINE and self._is_coloured_by_its_figures
        self._legend = Legend(self.drawing, self._room) if self.options.legend and not is_plain else None
        self._legend_corner = QPointF(self._margin, top + _height(self._head[len(title) :]))
        self._top = self._legend_corner.y() + (self._legend.size.height() + 4 if self._legend else 0)

        self.notes = [*self.proof.footnotes, *captions.on_nodes(self.drawing.scene)]
        self.overleaf = self.notes if self._fit.notes is None or self.options.notes_apart else []
        below = [] if self.options.notes_apart else [_OVERLEAF] if self.overleaf else self.notes
        self._foot = self._lines_of(below, 0, pixels, zoom=self._fit.notes or 1.0)
        key = key_to_signs(self.drawing) if self.options.legend else []
        self._foot += self._lines_of([*key, *captions.below], _height(self._foot), pixels)

    @property
    def _is_coloured_by_its_figures(self) -> bool:
        scale = self.drawing.scale
        return scale.title == self.drawing.lead.title and not scale.of_classes

    def _free(self, height: float) -> QSizeF:
        return QSizeF(self._room, max(height - self._top - _height(self._foot) - self._margin - _GAP, 1.0))

    def _place(self, width: float, height: float | None) -> None:
        bounds, zoom, foot = self.drawing.scene.bounds, self.zoom, _height(self._foot) + self._margin
        needed = self._top + bounds.height() * zoom + _GAP + foot
        if height is None or (self.final_size and self.final_size.is_trimmed):
            height = min(math.ceil(needed), height or math.inf)
        self.size = QSizeF(width, height)
        top = self._top + min(max(height - needed, 0) / 2, width / 10)
        self.camera = Camera(x=width / 2 / zoom - bounds.center().x(), y=top / zoom - bounds.top())
        self.lines = self._head + [line._replace(y=line.y + height - foot) for line in self._foot]

    def _lines_of(
        self, texts: Iterable[str], top: float, pixels: int, is_title: bool = False, zoom: float = 1.0
    ) -> list[Line]:
        letters, step = face(pixels, is_title), pixels * zoom * _LEADING
        lines = (line for text in texts for line in letters.wrapped(text, self._room / zoom))
        return [Line(text, top + (at + 0.5) * step, pixels, is_title, zoom) for at, text in enumerate(lines)]

    def _paint_words(self, painter: QPainter, with_title: bool) -> None:
        self.paint_lines(painter, (line for line in self.lines if with_title or not line.is_title))
        if self._legend is not None:
            self._legend.paint(painter, self._legend_corner)


def _height(lines: Iterable[Line]) -> float:
    return sum(line.pixels * line.zoom * _LEADING for line in lines)
