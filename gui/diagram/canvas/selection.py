"""What the canvas draws over the tree: the selection, and the card under the pointer."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterStateGuard, QPen

from gui.diagram.cards.card import paint_badges
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing

# More would take longer than a frame, and far out they cover one another.
_MOST_RINGS = 100


def paint_rings(painter: QPainter, drawing: Drawing, nodes: tuple[int, ...], camera: Camera) -> None:
    """Around the selected cards that are in view."""
    scene = drawing.scene
    if len(nodes) > _MOST_RINGS:
        in_view, _ = scene.in_view(camera, QRectF(painter.window()))
        seen = scene.drawn.nodes[in_view]
        seen = seen[np.isin(seen, nodes)]
        nodes = (*seen[:: 1 + len(seen) // _MOST_RINGS].tolist(), nodes[-1])
    for node in nodes:
        if (place := scene.drawn.place_of(node)) is not None:
            paint_ring(painter, drawing, place, camera, 1.0)


def paint_ring(painter: QPainter, drawing: Drawing, place: int, camera: Camera, strength: float) -> None:
    card = drawing.scene.card_rect(place, camera)
    view = QRectF(painter.window())
    if not card.adjusted(-9, -9, 9, 9).intersects(view):
        return
    # An icicle's box may be far higher than can be painted.
    card.setTop(max(card.top(), -99))
    card.setBottom(min(card.bottom(), view.bottom() + 99))
    is_block = not drawing.scene.is_legible(place, camera)
    gap = 4.0 if is_block else 0.5
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for grow, width, alpha in ((gap + 2.5, 3.0, 0.2), (gap, 2.0, 1.0)):
        colour = QColor(drawing.theme.accent)
        colour.setAlphaF(alpha * strength)
        painter.setPen(QPen(colour, width))
        radius = (8 * camera.zoom if drawing.scene.layout.has_cards else 3) + grow
        painter.drawRoundedRect(card.adjusted(-grow, -grow, grow, grow), radius, radius)
    if drawing.scene.layout.has_cards and not is_block:
        # They sit on the card's edge, where the ring has just struck them through.
        with QPainterStateGuard(painter):
            painter.translate(camera.to_screen(drawing.scene.centre(place)))
            painter.scale(camera.zoom, camera.zoom)
            paint_badges(painter, drawing.card(place), drawing.scene.metrics, drawing.theme)


def paint_knob(painter: QPainter, drawing: Drawing, place: int, camera: Camera) -> None:
    knob = drawing.scene.fold_handle(place, camera)
    if knob.isNull() or drawing.scene.drawn.folded[place]:
        return
    painter.setPen(QPen(QColor(drawing.theme.accent), 1.3))
    painter.setBrush(QColor(drawing.theme.card))
    painter.drawEllipse(knob)
    arm = QPointF(knob.width() / 4, 0)
    painter.drawLine(QLineF(knob.center() - arm, knob.center() + arm))
