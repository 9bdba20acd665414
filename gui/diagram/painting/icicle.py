"""Painting the icicle."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from engine.progress import Progress
from gui.diagram.cards.card import Card, paint_action
from gui.diagram.layouts.icicle import INSET, BoxLabel, Ink
from gui.diagram.layouts.words import CHIP_HEIGHT, TEXT
from gui.diagram.painting.blocks import Blocks, faded
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import OPACITY, Drawing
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
    """On the screen, the blocks have been drawn as pixels."""
    zoom, theme = min(camera.zoom, 1.0), drawing.theme
    if sprites is None:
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
        box = scene.card_rect(place, camera)
        label = scene.label(place, box.size() / zoom)
        card, corner = drawing.card(place), box.topLeft()
        size = QSizeF(label.width, label.height)
        painter.setOpacity(OPACITY[drawing.states[place]])
        if drawing.states[place]:
            seen = box.intersected(view.adjusted(-9, -9, 9, 9))
            paint_state(painter, card, seen.adjusted(0.6, 0.6, -1.6, -1.6), theme, tints=False)
        if not label.lines:
            continue
        paint = partial(_paint_label, label=label, card=card, theme=theme)
        if sprites is None:
            painter.translate(corner)
            paint(painter)
            painter.translate(-corner)
            continue
        if corner.y() < 0:
            corner.setY(min(-corner.y(), _PINNED, box.bottom() - size.height() * zoom))
        corner.setX(max(corner.x(), min(0.0, box.right() - size.width() * zoom)))
        sprites.draw(painter, (label, card), QRectF(QPointF(), size), corner, zoom, paint)
    painter.setOpacity(1.0)


def _paint_label(painter: QPainter, label: BoxLabel, card: Card, theme: Theme) -> None:
    for text, x, y, ink in label.lines:
        if ink is Ink.ACTION and card.action:
            room = QRectF(x, y - 7.5, label.width - x - INSET + CHIP_HEIGHT, 15)
            paint_action(painter, card.action, room, TEXT, LEFT, theme)
        elif ink is Ink.SIGNS:
            paint_signs(painter, card, x, y, theme)
        else:
            write(painter, text, x, y, QColor(theme.text), bold=ink is Ink.BOLD)
