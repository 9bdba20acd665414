"""What the canvas draws over the tree: the selection, and the card under the pointer."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gui.diagram.painting.camera import BRIEF_ZOOM, Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.scene import Scene

# More would take longer than a frame, and far out they cover one another.
_MOST_RINGS = 100


def fold_handle(scene: Scene, place: int, camera: Camera) -> QRectF:
    """Where a click folds or unfolds a node: the count under a folded card, a knob under an open one."""
    card, zoom = scene.card_rect(place, camera), camera.zoom
    if zoom < BRIEF_ZOOM or scene.tree.is_leaf[scene.drawn.nodes[place]]:
        return QRectF()
    if scene.drawn.folded[place]:
        return QRectF(card.center().x() - 45 * zoom, card.bottom(), 90 * zoom, 22 * zoom)
    beside = scene.layout.depth_axis == 0
    at = QPointF(card.right(), card.center().y()) if beside else QPointF(card.center().x(), card.bottom())
    radius = max(7.5 * zoom, 6)
    return QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius)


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
    if not card.adjusted(-9, -9, 9, 9).intersects(QRectF(painter.window())):
        return
    is_block = camera.zoom < BRIEF_ZOOM
    gap = 4.0 if is_block else 0.5
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for grow, width, alpha in ((gap + 2.5, 3.0, 0.2), (gap, 2.0, 1.0)):
        colour = QColor(drawing.theme.accent)
        colour.setAlphaF(alpha * strength)
        painter.setPen(QPen(colour, width))
        radius = 8 * camera.zoom + grow
        painter.drawRoundedRect(card.adjusted(-grow, -grow, grow, grow), radius, radius)


def paint_knob(painter: QPainter, drawing: Drawing, place: int, camera: Camera) -> None:
    knob = fold_handle(drawing.scene, place, camera)
    if knob.isNull() or drawing.scene.drawn.folded[place]:
        return
    painter.setPen(QPen(QColor(drawing.theme.accent), 1.3))
    painter.setBrush(QColor(drawing.theme.card))
    painter.drawEllipse(knob)
    arm = QPointF(knob.width() / 4, 0)
    painter.drawLine(QLineF(knob.center() - arm, knob.center() + arm))
