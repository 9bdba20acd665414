"""Pictures of cards and labels, kept from one frame to the next."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

_MOST_PIXELS = 16_000_000
_SECONDS_IN_A_HURRY = 0.004


class _Sprite(NamedTuple):
    image: QImage
    zoom: float
    # From the centre to the image's corner, in device pixels.
    left: int
    top: int


class Sprites:
    """Cached pictures of cards and labels, so that a frame repaints few of them."""

    def __init__(self) -> None:
        self.ratio = 1.0
        # Whether the last frame scaled a picture from another zoom, or left one out.
        self.is_rough = False
        self._style: Hashable = None
        # The least recently used come first.
        self._kept: dict[Hashable, _Sprite] = {}
        self._pixels = 0
        self._deadline = math.inf

    def begin_frame(self, style: Hashable, ratio: float, hurried: bool) -> None:
        """`style` is whatever changes the look of every picture."""
        if (style, ratio) != (self._style, self.ratio):
            self._style, self.ratio, self._kept, self._pixels = style, ratio, {}, 0
        self._deadline = time.perf_counter() + _SECONDS_IN_A_HURRY if hurried else math.inf
        self.is_rough = False

    def raster_ratio(self) -> float:
        """In a hurry, thin edges and blocks have no more pixels than on a plain screen."""
        if not self.is_hurried or self.ratio <= 1:
            return self.ratio
        self.is_rough = True
        return 1.0

    @property
    def is_hurried(self) -> bool:
        return self._deadline < math.inf

    @property
    def is_late(self) -> bool:
        """Whether the frame has no time left for new pictures."""
        return time.perf_counter() > self._deadline

    def draw(
        self,
        painter: QPainter,
        key: Hashable,
        reach: QRectF,
        centre: QPointF,
        zoom: float,
        paint: Callable[[QPainter], None],
    ) -> bool:
        """False if the picture had to wait for a later frame."""
        sprite = self._kept.pop(key, None)
        if (sprite is None or sprite.zoom != zoom) and not self.is_late:
            self._pixels -= _area(sprite) if sprite else 0
            sprite = self._render(reach, zoom, paint)
            self._pixels += _area(sprite)
            while self._pixels > _MOST_PIXELS and self._kept:
                self._pixels -= _area(self._kept.pop(next(iter(self._kept))))
        self.is_rough |= sprite is None or sprite.zoom != zoom
        if sprite is None:
            return False
        self._kept[key] = sprite
        image, ratio = sprite.image, self.ratio
        if sprite.zoom == zoom:
            x, y = round(centre.x() * ratio) + sprite.left, round(centre.y() * ratio) + sprite.top
            painter.drawImage(QPointF(x / ratio, y / ratio), image)
            return True
        scale = zoom / sprite.zoom / ratio
        corner = centre + QPointF(sprite.left, sprite.top) * scale
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(corner, image.size().toSizeF() * scale), image)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        return True

    def _render(self, reach: QRectF, zoom: float, paint: Callable[[QPainter], None]) -> _Sprite:
        scale = zoom * self.ratio
        box = QRectF(reach.topLeft() * scale, reach.size() * scale).toAlignedRect()
        image = QImage(box.size(), QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
            painter.translate(-box.left(), -box.top())
            painter.scale(scale, scale)
            paint(painter)
        image.setDevicePixelRatio(self.ratio)
        return _Sprite(image, zoom, box.left(), box.top())


def _area(sprite: _Sprite) -> int:
    return sprite.image.width() * sprite.image.height()
