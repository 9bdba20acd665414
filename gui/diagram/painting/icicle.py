"""Painting the icicle."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPainterStateGuard, QRegion

from engine.progress import Progress
from gui.diagram.cards.card import Card, paint_action
from gui.diagram.layouts.icicle import INSET, BoxLabel, Ink
from gui.diagram.layouts.words import CHIP_HEIGHT, TEXT
from gui.diagram.painting.blocks import Blocks, blocks_image, faded
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import OPACITY, Drawing, State
from gui.diagram.painting.scenes import IcicleScene
from gui.diagram.painting.signs import paint_signs, paint_state, write
from gui.diagram.painting.sprites import Sprites
from gui.diagram.text import LEFT
from gui.widgets.theme import Theme

_GAP, _STRENGTH = 1.2, 0.52
# In a picture, a box lower than this stands for all that is below it, so any tree makes a small file.
_FINEST = 0.5
# Words that have scrolled off the screen stay this far below its top, clear of the legend.
_PINNED = 34.0
# A pan paints this far beyond the view.
_AHEAD = 160
# Qt's whole pixels have 32 bits.
_FARTHEST = 1e6


def icicle_blocks(drawing: Drawing, scene: IcicleScene) -> list[Blocks]:
    strengths = _STRENGTH * OPACITY[drawing.states]
    return [Blocks(scene.boxes, faded(drawing.theme.canvas, drawing.colours, strengths))]


def paint_icicle(
    painter: QPainter,
    drawing: Drawing,
    scene: IcicleScene,
    blocks: Blocks,
    camera: Camera,
    view: QRectF,
    sprites: Sprites | None,
    progress: Progress,
) -> None:
    if sprites is not None:
        page = _pages.get(sprites)
        if page is None or not page.serves(drawing, camera, sprites):
            page = _pages[sprites] = _Page(drawing, camera, sprites.ratio)
        page.paint(painter, _Frame(drawing, scene, blocks, sprites), camera, view)
        return
    places = scene.in_view(camera, view)[0]
    is_fine = scene.heights * camera.scale_y < _FINEST
    shown = places[~is_fine[scene.drawn.parent[places]]]
    for done, place in enumerate(shown.tolist()):
        progress.report(done / len(shown))
        box = scene.card_rect(place, camera)
        if is_fine[place]:
            box.setRight(camera.to_screen_rect(scene.extent).right())
        box.adjust(0, 0, -min(_GAP, box.width() / 12), -_GAP if box.height() > 3 else 0)
        painter.fillRect(box, QColor(int(blocks.colours[place])))
    for place in scene.large_in_view(camera, view).tolist():
        box, card = scene.card_rect(place, camera), drawing.card(place)
        with QPainterStateGuard(painter):
            painter.setOpacity(OPACITY[drawing.states[place]])
            _paint_edge(painter, card, box, view, drawing.theme)
            painter.translate(box.topLeft())
            _paint_label(painter, scene.label(place, box.size() / min(camera.zoom, 1.0)), card, drawing.theme)


class _Frame(NamedTuple):
    drawing: Drawing
    scene: IcicleScene
    blocks: Blocks
    sprites: Sprites


class _Words(NamedTuple):
    """A box's label, ready to be stamped. `box` is on the page."""

    box: QRectF
    label: BoxLabel
    card: Card
    reach: QRectF
    opacity: float
    paint: Callable[[QPainter], None]


class _Page:
    """The icicle at one zoom, kept as pixels around the view, so that a pan paints only what is new.

    Its corner is that of the first view. It holds nothing of the model, which would outlive its project.
    """

    def __init__(self, drawing: Drawing, camera: Camera, ratio: float) -> None:
        self._key, self._camera, self._ratio = drawing.key, camera, ratio
        # Whether a piece was painted with no time for some of its words.
        self._is_rough = False
        # In device pixels.
        self._pieces: list[tuple[QRect, QImage]] = []
        self._seen = QRect()
        self._words: dict[int, _Words] = {}

    def serves(self, drawing: Drawing, camera: Camera, sprites: Sprites) -> bool:
        own = self._camera
        is_alike = (self._key, self._ratio, replace(camera, x=own.x, y=own.y)) == (
            drawing.key,
            sprites.ratio,
            own,
        )
        is_near = abs(camera.x - own.x) + abs(camera.y - own.y) < _FARTHEST
        return is_alike and is_near and (sprites.is_hurried or not self._is_rough)

    def paint(self, painter: QPainter, frame: _Frame, camera: Camera, view: QRectF) -> None:
        ratio, on_page = self._ratio, self._camera
        corner = (QPointF(on_page.x - camera.x, on_page.y - camera.y) * ratio).toPoint()
        self._cover(QRect(corner, (view.size() * ratio).toSize()), frame, on_page)
        frame.sprites.is_rough |= self._is_rough
        with QPainterStateGuard(painter):
            painter.translate(-corner.toPointF() / ratio)
            for rect, image in self._pieces:
                painter.drawImage(rect.topLeft().toPointF() / ratio, image)
            self._paint_at_edges(painter, frame, on_page, view.translated(corner.toPointF() / ratio))

    def _cover(self, seen: QRect, frame: _Frame, camera: Camera) -> None:
        """Paints what is missing, and some more in the direction of the pan."""
        before, self._seen = self._seen, seen
        kept = QRegion()
        for rect, _ in self._pieces:
            kept += rect
        if (QRegion(seen) - kept).isEmpty():
            return
        step = seen.topLeft() - before.topLeft() if before.intersects(seen) else QPoint()
        ahead = (int(np.sign(each) * _AHEAD * frame.sprites.ratio) for each in (step.x(), step.y()))
        wanted = seen.united(seen.translated(*ahead))
        rects: list[QRect] = list(QRegion(wanted) - kept)  # type: ignore[call-overload]
        self._pieces += [(rect, self._piece(rect, frame, camera)) for rect in rects]
        self._pieces = [piece for piece in self._pieces if piece[0].intersects(wanted)]
        near = _on_page(wanted, frame.sprites.ratio)
        self._words = {place: words for place, words in self._words.items() if words.box.intersects(near)}
        self._is_rough |= frame.sprites.is_rough

    def _piece(self, rect: QRect, frame: _Frame, camera: Camera) -> QImage:
        drawing, scene, blocks, sprites = frame
        part, is_lit = _on_page(rect, sprites.ratio), drawing.states == State.LIT.value
        places, own = scene.in_view(camera, part.adjusted(0, -2, 0, 2))[0], camera.moved(-part.topLeft())
        image = blocks_image([blocks], places, is_lit, own, part.size(), sprites.ratio, drawing.theme.canvas)
        with QPainter(image) as painter:
            painter.translate(-part.topLeft())
            for place in scene.large_in_view(camera, part.adjusted(-4, -4, 0, 0)).tolist():
                words = self._words_of(place, frame, camera)
                if words.reach.translated(words.box.topLeft()).intersects(part):
                    _stamp(painter, words, words.box.topLeft(), sprites, camera)
        return image

    def _words_of(self, place: int, frame: _Frame, camera: Camera) -> _Words:
        if place not in self._words:
            drawing, box = frame.drawing, frame.scene.card_rect(place, camera)
            label, card = frame.scene.label(place, box.size() / min(camera.zoom, 1.0)), drawing.card(place)
            paint = partial(_paint_label, label=label, card=card, theme=drawing.theme)
            reach = QRectF(0, 0, label.width, label.height)
            self._words[place] = _Words(box, label, card, reach, OPACITY[drawing.states[place]], paint)
        return self._words[place]

    def _paint_at_edges(self, painter: QPainter, frame: _Frame, camera: Camera, view: QRectF) -> None:
        """The words of boxes that have partly left the view, and the edges of lit ones."""
        left, top, zoom = view.left(), view.top(), min(camera.zoom, 1.0)
        for place in frame.scene.large_in_view(camera, view).tolist():
            words = self._words_of(place, frame, camera)
            box = words.box
            x, y = box.left(), box.top()
            if (x < left or y < top) and words.label.lines:
                size = words.reach.size() * zoom
                painter.setOpacity(1.0)
                painted = QRectF(QPointF(x, y), size).intersected(box.adjusted(0, 0, -1, -1))
                painter.fillRect(painted.intersected(view).toRect(), QColor(int(frame.blocks.colours[place])))
                if y < top:
                    y = min(top + min(top - y, _PINNED), box.bottom() - size.height())
                x = max(x, min(left, box.right() - size.width()))
                _stamp(painter, words, QPointF(x, y), frame.sprites, camera)
            if words.card.is_dashed or words.card.is_outlined:
                painter.setOpacity(words.opacity)
                _paint_edge(painter, words.card, box, view, frame.drawing.theme)


_pages: WeakKeyDictionary[Sprites, _Page] = WeakKeyDictionary()


def _on_page(pixels: QRect, ratio: float) -> QRectF:
    return QRectF(pixels.topLeft().toPointF() / ratio, pixels.size().toSizeF() / ratio)


def _stamp(painter: QPainter, words: _Words, corner: QPointF, sprites: Sprites, camera: Camera) -> None:
    painter.setOpacity(words.opacity)
    sprites.draw(painter, (words.label, words.card), words.reach, corner, min(camera.zoom, 1.0), words.paint)


def _paint_edge(painter: QPainter, card: Card, box: QRectF, view: QRectF, theme: Theme) -> None:
    seen = box.intersected(view.adjusted(-9, -9, 9, 9))
    paint_state(painter, card, seen.adjusted(0.6, 0.6, -1.6, -1.6), theme, tints=False)


def _paint_label(painter: QPainter, label: BoxLabel, card: Card, theme: Theme) -> None:
    for text, x, y, ink in label.lines:
        if ink is Ink.ACTION and card.action:
            room = QRectF(x, y - 7.5, label.width - x - INSET + CHIP_HEIGHT, 15)
            paint_action(painter, card.action, room, TEXT, LEFT, theme)
        elif ink is Ink.SIGNS:
            paint_signs(painter, card, x, y, theme)
        else:
            write(painter, text, x, y, QColor(theme.text), bold=ink is Ink.BOLD)
