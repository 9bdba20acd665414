"""A widget that shows a drawing, and pans and zooms over it."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QInputDevice,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from gui.diagram.canvas.framing import fitting_camera, fitting_zoom, held_in_view
from gui.diagram.canvas.minimap import Minimap
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.legend import Legend
from gui.diagram.painting.outline import paint_pinned_heading
from gui.diagram.painting.painter import paint_tree
from gui.diagram.painting.scenes import OutlineScene
from gui.diagram.painting.sprites import Sprites
from gui.widgets import theme

ZOOM_STEP = 1.25
_MARGIN = 12.0
_SETTLE_MILLISECONDS = 120


class Viewport(QWidget):
    """Holds the camera, the legend and the minimap. It knows nothing of the document."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.drawing: Drawing | None = None
        self.camera = Camera()
        # Whether the view keeps all of the tree in sight, as it does until the user moves it.
        self.is_fitted = True
        self._least_zoom = 0.0
        self.shows_minimap = True
        self.minimap = Minimap(self)
        self.minimap.pointed.connect(self._centre_on)
        self.sprites = Sprites()
        self._legend: Legend | None = None
        self._heading_height = 0.0
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settling.timeout.connect(self.rest)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 140)

    def sizeHint(self) -> QSize:
        return QSize(800, 520)

    @property
    def stage(self) -> QRectF:
        """The part that a fitted tree fills."""
        top = self._heading_height + (self._legend.size.height() if self._legend else 0) + 10
        return QRectF(self.rect()).adjusted(_MARGIN / 2, top, -_MARGIN / 2, -_MARGIN / 2)

    def show_drawing(self, drawing: Drawing | None, heading_height: float) -> None:
        """`heading_height` is kept free above the legend."""
        self.drawing, self._heading_height = drawing, heading_height
        self._lay_out_legend()
        self._look_through(self.camera)

    def fit(self, least_zoom: float = 0.0) -> None:
        self._least_zoom, self.is_fitted = least_zoom, True
        if self.drawing is not None:
            self._look_through(fitting_camera(self.drawing.scene, self.stage, least_zoom))

    def fit_by_scrolling(self) -> None:
        """For a tree that fits at the present zoom."""
        assert self.drawing is not None
        scene = self.drawing.scene
        self._least_zoom, self.is_fitted = 0.0, True
        self._scroll_to(scene.around(self.camera.to_screen_rect(scene.extent), self.camera.zoom))

    def zoom_to(self, zoom: float, about: QPointF | None = None) -> None:
        """The point `about`, or else the middle, stays where it is."""
        if self.drawing is not None:
            about = self.stage.center() if about is None else about
            least = min(fitting_zoom(self.drawing.scene, self.stage) * 0.7, self.camera.zoom)
            self.hurry()
            self.place(
                self.camera.to_world(about), about, min(max(zoom, least), self.drawing.scene.most_zoom)
            )

    def place(self, world: QPointF, screen: QPointF, zoom: float | None = None) -> None:
        """Puts a point of the layout at a point of the widget."""
        assert self.drawing is not None
        self.is_fitted = False
        camera = self.drawing.scene.camera_at(self.stage, zoom or self.camera.zoom)
        self._look_through(camera.placing(world, screen))

    def pan(self, by: QPointF) -> None:
        """Stops before the tree's last cards leave the view."""
        if self.drawing is None:
            return
        tree, view = self.camera.to_screen_rect(self.drawing.scene.extent), self.stage
        x = min(max(by.x(), min(view.left() - tree.right(), 0)), max(view.right() - tree.left(), 0))
        y = min(max(by.y(), min(view.top() - tree.bottom(), 0)), max(view.bottom() - tree.top(), 0))
        self.is_fitted = False
        self.hurry()
        self._look_through(self.camera.moved(QPointF(x, y)))

    def reveal(self, place: int, zoom_in: bool = False) -> None:
        """Scrolls as little as shows a card, or centres one that is far off. May zoom in to read it."""
        assert self.drawing is not None
        scene, view = self.drawing.scene, self.stage
        card = scene.card_rect(place, self.camera)
        if zoom_in and not scene.is_legible(place, self.camera):
            self.place(scene.centre(place), view.center(), scene.reading_zoom(place))
        elif not scene.layout.has_cards and view.contains(
            card.topLeft() + QPointF(9, min(card.height(), 14))
        ):
            return
        elif not scene.layout.has_cards:
            self.is_fitted = False
            self._scroll_to(
                QRectF(card.topLeft(), card.size().boundedTo(view.size() / 3)).adjusted(-24, -70, 24, 32)
            )
        elif not view.adjusted(-200, -200, 200, 200).contains(card.center()):
            self.place(scene.centre(place), view.center())
        elif not view.contains(card):
            self.is_fitted = False
            self._scroll_to(card.adjusted(-24, -32, 24, 32))

    def hurry(self) -> None:
        """More frames will follow at once, so the next may be a little soft."""
        self._settling.start()

    def rest(self) -> None:
        """The hurry is over, so whatever was left soft is drawn again."""
        self._settling.stop()
        if self.sprites.is_rough:
            self.update()

    def toggle_minimap(self) -> None:
        self.shows_minimap = not self.shows_minimap
        self._look_through(self.camera)

    def paint_overlay(self, painter: QPainter) -> None:
        """For subclasses: whatever goes over the tree and under the legend."""

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = self.drawing.theme if self.drawing else theme.current()
        with QPainter(self) as painter:
            if self.drawing is None or self._legend is None:
                painter.fillRect(self.rect(), QColor(colours.canvas))
                return

            style = colours, self.drawing.scene.metrics
            self.sprites.begin_frame(style, self.devicePixelRatioF(), self._settling.isActive())
            paint_tree(painter, self.drawing, self.camera, QRectF(self.rect()), self.sprites)
            self.paint_overlay(painter)
            if isinstance(self.drawing.scene, OutlineScene):
                paint_pinned_heading(painter, self.drawing, self.drawing.scene, self.camera, self.stage.top())
            corner, backing = QPointF(_MARGIN, self._heading_height + 6), QColor(colours.canvas)
            backing.setAlpha(235)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(backing)
            painter.drawRoundedRect(QRectF(corner, self._legend.size).adjusted(-6, -2, 6, 0), 6, 6)
            self._legend.paint(painter, corner)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out_legend()
        if self.is_fitted:
            self.fit(self._least_zoom)
        elif self.drawing is not None:
            self.place(self.camera.to_world(self.stage.topLeft()), self.stage.topLeft())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers on a touchpad pan, unless Ctrl is held."""
        keys, turn = event.modifiers(), event.angleDelta()
        is_touchpad = (
            event.deviceType() == QInputDevice.DeviceType.TouchPad and not event.pixelDelta().isNull()
        )
        if is_touchpad and not keys & Qt.KeyboardModifier.ControlModifier:
            self.pan(QPointF(event.pixelDelta()))
        elif keys & Qt.KeyboardModifier.ShiftModifier or not turn.y():
            self.pan(QPointF(turn.x() or turn.y(), 0))
        else:
            self.zoom_to(self.camera.zoom * ZOOM_STEP ** (turn.y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_to(self.camera.zoom * (1 + event.value()), event.position())
            return True
        return super().event(event)

    def _lay_out_legend(self) -> None:
        self._legend = None
        if self.drawing is not None:
            self._legend = Legend(self.drawing, self.width() - 2 * _MARGIN)

    def _look_through(self, camera: Camera) -> None:
        if self.drawing is not None and not self.drawing.scene.layout.has_cards:
            camera = held_in_view(self.drawing.scene, camera, self.stage)
        self.camera = camera
        view, drawing = QRectF(self.rect()), self.drawing
        # By its corners, since Qt holds that nothing contains the empty extent of a lone card.
        extent = camera.to_screen_rect(drawing.scene.extent) if drawing else view
        is_lost = not (view.contains(extent.topLeft()) and view.contains(extent.bottomRight()))
        self.minimap.follow(drawing, camera.to_world_rect(view), self.rect())
        self.minimap.setVisible(drawing is not None and is_lost and self.shows_minimap)
        self.update()

    def _scroll_to(self, rect: QRectF) -> None:
        view = self.stage
        x = max(view.left() - rect.left(), 0) + min(view.right() - rect.right(), 0)
        y = max(view.top() - rect.top(), 0) + min(view.bottom() - rect.bottom(), 0)
        self._look_through(self.camera.moved(QPointF(x, y)))

    def _centre_on(self, world: QPointF) -> None:
        self.pan(QRectF(self.rect()).center() - self.camera.to_screen(world))
