"""The whole tree in small, with the part that is in view."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from gui.diagram.canvas.framing import fitting_camera
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.painter import overview

_BORDER = 5


class Minimap(QWidget):
    """The whole tree in small, with a frame around what is in view."""

    # A point of the layout that the user wants in the middle.
    pointed = Signal(QPointF)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._drawing: Drawing | None = None
        self._seen = QRectF()
        self._camera = Camera()
        self._image: QImage | None = None
        self.setFixedSize(152, 96)
        self.setAccessibleName("Minimap")
        self.setToolTip("The whole tree. Click or drag to move the view.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def follow(self, drawing: Drawing | None, seen: QRectF) -> None:
        """`seen` is in the layout's coordinates."""
        if drawing is not self._drawing:
            self._drawing, self._image = drawing, None
        self._seen = seen

    @property
    def _room(self) -> QSizeF:
        return QSizeF(self.width() - 2 * _BORDER, self.height() - 2 * _BORDER)

    def paintEvent(self, event: QPaintEvent) -> None:

        if self._drawing is None:
            return
        theme, ratio, inside = self._drawing.theme, self.devicePixelRatioF(), QRectF(QPointF(), self._room)
        if self._image is None or self._image.devicePixelRatio() != ratio:
            self._camera = fitting_camera(self._drawing.scene, inside)
            self._image = overview(self._drawing, self._camera, self._room, ratio, theme.panel)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.border))
            painter.setBrush(QColor(theme.panel))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            painter.translate(_BORDER, _BORDER)
            painter.setOpacity(0.6)
            painter.drawImage(0, 0, self._image)
            painter.setOpacity(1.0)
            seen = self._camera.to_screen_rect(self._seen).adjusted(-2.5, -2.5, 2.5, 2.5)
            tint = QColor(theme.accent)
            painter.setPen(QPen(tint, 1.5))
            tint.setAlpha(28)
            painter.setBrush(tint)
            painter.drawRoundedRect(seen.intersected(inside.adjusted(-2, -2, 2, 2)), 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pointed.emit(self._camera.to_world(event.position() - QPointF(_BORDER, _BORDER)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()
