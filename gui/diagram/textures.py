"""Textures that tell classes apart in greys. They are plain lines, which every format can hold."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, qGray

from gui.diagram.colours import texture_of
from gui.widgets.theme import Theme

_TOOTH, _LEAST = 3.0, 2.5


def paint_texture(painter: QPainter, part: QRectF, colour: int, theme: Theme) -> None:
    """Over a class's part of a bar: nothing, a stripe, a zigzag, or two zigzags that cross."""
    texture = texture_of(theme, colour)
    if not texture or min(part.width(), part.height()) < _LEAST:
        return
    middle, path = part.center().y(), QPainterPath()
    teeth = 1 if texture == 1 else max(round(part.width() / _TOOTH), 1)
    reach = min(part.height() / 2 - 1, _TOOTH)
    for rise in ((0.0,), (reach,), (reach, -reach))[texture - 1]:
        path.moveTo(part.left(), middle + rise)
        for tooth in range(1, teeth + 1):
            path.lineTo(QPointF(part.left() + part.width() * tooth / teeth, middle + rise * (-1) ** tooth))
    ink = QColor("black" if qGray(colour) > 135 else "white")
    painter.strokePath(path, QPen(ink, 1.5 if texture == 1 else 0.8))
