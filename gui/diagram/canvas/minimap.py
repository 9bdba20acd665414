"""The whole tree in small, with the part that is in view."""

from __future__ import annotations

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.export.pictures import Layout
from gui.diagram.canvas.framing import fitting_camera
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.painter import overview

_BORDER, _INSET, _BAR_WIDTH, _LEAST_THUMB = 5, 10, 11, 24
_SIZE = QSize(152, 96)


class Minimap(QWidget):
    """The whole tree in small, with a frame around what is in view. Beside an outline, a scroll bar."""

    # A point of the layout that the user wants in the middle.
    pointed = Signal(QPointF)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._drawing: Drawing | None = None
        self._seen = QRectF()
        self._camera = Camera()
        self._image: QImage | None = None
        self.setAccessibleName("Minimap")
        self.setToolTip("The whole tree. Click or drag to move the view.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def follow(self, drawing: Drawing | None, seen: QRectF, view: QRect) -> None:
        """`seen` is in the layout's coordinates, and `view` in the parent's."""
        if drawing is not self._drawing:
            self._drawing, self._image = drawing, None
        self._seen = seen
        if self._is_bar:
            self.setGeometry(view.adjusted(view.width() - _BAR_WIDTH, _INSET, 0, -_INSET))
        else:
            corner = QPoint(view.width() - _SIZE.width() - _INSET, view.height() - _SIZE.height() - _INSET)
            self.setGeometry(QRect(corner, _SIZE))

    @property
    def _is_bar(self) -> bool:
        """An outline fills the view's width, so a map would cover its last columns."""
        return self._drawing is not None and self._drawing.scene.layout is Layout.OUTLINE

    @property
    def _room(self) -> QSizeF:
        return QSizeF(self.width() - 2 * _BORDER, self.height() - 2 * _BORDER)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._drawing is not None:
            (self._paint_bar if self._is_bar else self._paint_map)(self._drawing)

    def _paint_bar(self, drawing: Drawing) -> None:
        page = drawing.scene.extent
        seen, scale = self._seen.intersected(page), self.height() / page.height()
        height = max(seen.height() * scale, _LEAST_THUMB)
        top = min((seen.top() - page.top()) * scale, self.height() - height)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(drawing.theme.faint))
            painter.drawRoundedRect(QRectF(3, top, 5, height), 2.5, 2.5)

    def _paint_map(self, drawing: Drawing) -> None:
        theme, ratio, inside = drawing.theme, self.devicePixelRatioF(), QRectF(QPointF(), self._room)
        if self._image is None or self._image.devicePixelRatio() != ratio:
            self._camera = fitting_camera(drawing.scene, inside)
            self._image = overview(drawing, self._camera, self._room, ratio, theme.panel)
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
        if self._drawing is not None and self._is_bar:
            page, share = self._drawing.scene.extent, event.position().y() / self.height()
            self.pointed.emit(QPointF(self._seen.center().x(), page.top() + share * page.height()))
        else:
            self.pointed.emit(self._camera.to_world(event.position() - QPointF(_BORDER, _BORDER)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()
