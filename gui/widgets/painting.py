"""Strokes that the hand-painted panels share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPaintEngine, QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from gui.widgets import theme

_CUT_NUMBER = re.compile(r"-?\d[-+\d.,:e]*…$")


def elided(metrics: QFontMetrics, text: str, room: int) -> str:
    """Shortened to the room, but never within a number."""
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
    return shown if shown == text else without_cut_number(shown)


def without_cut_number(shortened: str) -> str:
    return _CUT_NUMBER.sub("…", shortened)


def paint_text(painter: QPainter, room: QRectF, text: str, colour: str, side: Qt.AlignmentFlag) -> None:
    """One line, shortened to the room."""
    painter.setPen(QColor(colour))
    shown = elided(painter.fontMetrics(), text, int(room.width()) + 1)
    painter.drawText(room, int(side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine), shown)


def paint_lines(painter: QPainter, room: QRectF, lines: Sequence[str], colour: str) -> None:
    painter.setPen(QColor(colour))
    painter.drawText(room, int(Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip), "\n".join(lines))


def paint_rounded(painter: QPainter, box: QRectF, colour: str | QColor, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)


def paint_handle(
    painter: QPainter, strip: QRectF, x: float, text: str, ink: QColor, padding: float = 16
) -> None:
    """A pill with the words of a line that is dragged. It is centred on `x`, but stays within the strip."""
    width = min(painter.fontMetrics().horizontalAdvance(text) + padding, strip.width())
    left = min(max(x - width / 2, strip.left()), strip.right() - width)
    pill = QRectF(left, strip.top(), width, strip.height())
    paint_rounded(painter, pill, ink, pill.height() / 2)
    paint_text(painter, pill, text, theme.current().panel, Qt.AlignmentFlag.AlignHCenter)


def is_vector(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.SVG


class Backdrop:
    """The part of a chart that is slow to paint and seldom changes, kept as pixels."""

    def __init__(self, widget: QWidget, paint: Callable[[QPainter], None]) -> None:
        self._widget, self._paint = widget, paint
        self._pixels, self._painted_for = QPixmap(), tuple[object, ...]()

    def draw(self, painter: QPainter, *subject: object) -> None:
        """It is painted anew when the subject, the size or the theme is another."""
        size, ratio = self._widget.size(), self._widget.devicePixelRatio()
        if is_vector(painter) or painter.deviceTransform().m11() > ratio:
            # A saved picture is finer than the screen.
            self._paint(painter)
            return
        wanted = (*subject, size, ratio, theme.current())
        if wanted != self._painted_for:
            self._pixels, self._painted_for = QPixmap(size * ratio), wanted
            self._pixels.setDevicePixelRatio(ratio)
            with QPainter(self._pixels) as keeping:
                self._paint(keeping)
        painter.drawPixmap(0, 0, self._pixels)
