"""The gains chart, on which the cut-off is dragged."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from engine.analysis.segments import CutOff, OwnRows, Segments
from engine.arrays import Floats
from gui.widgets import theme
from gui.widgets.controls import plain_tip
from gui.widgets.painting import paint_handle, paint_text
from gui.widgets.pictured import Pictured

Curve = tuple[Floats, Floats]

_LEFT, _HEAD, _RIGHT, _FOOT = 44, 30, 16, 32
_MOST_POINTS, _MOST_DOTS = 400, 30
# Within this many pixels of a leaf's end or of a decile, the cut-off rests on it.
_SNAP = 4
_DECILES = np.arange(11) / 10
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_ABOUT = (
    "Drag the cut-off to light the best leaves and see their totals. The arrow keys move it by a leaf, "
    "or with Shift by 1%. Escape puts the light out. The dashed curve is the holdout's."
)


def _curve(segments: Segments) -> Curve | None:
    if np.isnan(segments.whole_outcome):
        return None
    across, up = np.append(0.0, segments.cumulative_rows), np.append(0.0, segments.cumulative_events)
    if len(across) <= _MOST_POINTS:
        return across, up
    few = np.linspace(0, 1, _MOST_POINTS)
    return few, np.interp(few, across, up)


class GainsChart(Pictured):
    """The share of the events against the share of the rows, best leaves first."""

    # The user put the cut-off at this share.
    moved = Signal(float)
    dismissed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Gains", parent)
        self.setMinimumSize(190, 110)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setToolTip(plain_tip(_ABOUT))
        self.share, self.words, self._title = 0.0, "", ""
        self._ends = np.array([0.0, 1.0])
        self._own: Curve | None = None
        self._holdout: Curve | None = None

    def show_segments(self, segments: Segments, cut_off: CutOff) -> None:
        has_holdout = segments.source is OwnRows.TRAINING and segments.holdout is not None
        self._own = _curve(segments)
        self._holdout = _curve(replace(segments, source=OwnRows.HOLDOUT)) if has_holdout else None
        self._ends = np.unique(np.append(0.0, segments.cumulative_rows))
        self._title = f"{segments.whole_words}, highest {'mean' if segments.event is None else 'rate'} first"
        self.show_cut_off(segments, cut_off)

    def show_cut_off(self, segments: Segments, cut_off: CutOff) -> None:
        self.share, self.words = cut_off.share, segments.cut_off_words(cut_off)
        self.setAccessibleDescription(self.words)
        self.update()

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_LEFT, _HEAD, -_RIGHT, -_FOOT)

    def point(self, across: float, up: float) -> QPointF:
        area = self._area
        return QPointF(area.left() + across * area.width(), area.bottom() - up * area.height())

    def _points(self, curve: Curve) -> list[QPointF]:
        area = self._area
        across, up = area.left() + curve[0] * area.width(), area.bottom() - curve[1] * area.height()
        return list(map(QPointF, across.tolist(), up.tolist()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            share = min(max((event.position().x() - _LEFT) / self._area.width(), 0.0), 1.0)
            rests = np.append(self._ends, _DECILES)
            nearest = float(rests[np.abs(rests - share).argmin()])
            self.moved.emit(
                nearest if abs(nearest - share) * self._area.width() <= _SNAP else round(share, 2)
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _STEPS.get(Qt.Key(event.key()))
        if event.key() == Qt.Key.Key_Escape:
            self.dismissed.emit()
        elif step is None:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.moved.emit(min(max(round(self.share + step / 100, 2), 0.0), 1.0))
        elif step > 0:
            self.moved.emit(float(self._ends[self._ends > self.share].min(initial=1.0)))
        else:
            self.moved.emit(float(self._ends[self._ends < self.share].max(initial=0.0)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_axes(painter)
            self._paint_curves(painter)
            self._paint_handle(painter)

    def _paint_axes(self, painter: QPainter) -> None:
        colours, sides, area = theme.current(), Qt.AlignmentFlag, self._area
        painter.setFont(theme.font(11))
        for share in (0.0, 0.5, 1.0):
            left, below = self.point(0, share), self.point(share, 0)
            painter.setPen(QPen(QColor(colours.border), 1))
            painter.drawLine(left, self.point(1, share))
            text = f"{share:.0%}"
            paint_text(painter, QRectF(0, left.y() - 8, _LEFT - 6, 16), text, colours.muted, sides.AlignRight)
            paint_text(
                painter,
                QRectF(below.x() - 18, below.y() + 2, 36, 14),
                text,
                colours.muted,
                sides.AlignHCenter,
            )
        title = QRectF(area.left() - _RIGHT, area.bottom() + 16, area.width() + 2 * _RIGHT, 15)
        paint_text(painter, title, self._title, colours.muted, sides.AlignHCenter)
        painter.setPen(QPen(QColor(colours.faint), 1, Qt.PenStyle.DotLine))
        painter.drawLine(self.point(0, 0), self.point(1, 1))

    def _paint_curves(self, painter: QPainter) -> None:
        colours = theme.current()
        if self._own is None:
            paint_text(painter, self._area, "No gains curve", colours.muted, Qt.AlignmentFlag.AlignHCenter)
            return
        points = self._points(self._own)
        reached = self.point(self.share, float(np.interp(self.share, *self._own)))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.accent_soft))
        painter.drawPolygon(
            QPolygonF(
                [*(each for each in points if each.x() < reached.x()), reached, self.point(self.share, 0)]
            )
        )
        if self._holdout is not None:
            painter.setPen(QPen(QColor(colours.muted), 1.2, Qt.PenStyle.DashLine))
            painter.drawPolyline(QPolygonF(self._points(self._holdout)))
            painter.drawLine(self.point(1, 0) + QPointF(-62, -10), self.point(1, 0) + QPointF(-46, -10))
            key = QRectF(self.point(1, 0) + QPointF(-44, -18), self.point(1, 0) + QPointF(0, -2))
            paint_text(painter, key, "holdout", colours.muted, Qt.AlignmentFlag.AlignRight)
        painter.setPen(QPen(QColor(colours.accent), 2))
        painter.drawPolyline(QPolygonF(points))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.accent))
        for point in points[1:] if len(points) <= _MOST_DOTS else ():
            painter.drawEllipse(point, 2.6, 2.6)

    def _paint_handle(self, painter: QPainter) -> None:
        colours, foot = theme.current(), self.point(self.share, 0)
        ink = QColor(colours.accent if self.hasFocus() else colours.text)
        painter.setPen(QPen(ink, 1.6))
        painter.drawLine(QPointF(foot.x(), 20), foot)
        painter.setFont(theme.font(12, strong=True))
        words = f"‹ {self.words} ›"
        if painter.fontMetrics().horizontalAdvance(words) > self.width():
            # A long name is left out, and not cut.
            words = f"‹ {self.words.rpartition('% of ')[0]}% ›"
        paint_handle(painter, QRectF(0, 1, self.width(), 21), foot.x(), words, ink)
