"""The curves of error against size. Every prune redraws them, so they are painted directly."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterStateGuard, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QWidget

from engine.arrays import Floats, Ints
from engine.data.text import rounded_number
from engine.editing.sizing import Sizes
from engine.learning.pruning.curve import SizeCurve
from engine.tree.distribution import round_step
from gui.panels.size.slider import FOOT, HEAD, SizeSlider
from gui.widgets import theme
from gui.widgets.controls import plain_tip
from gui.widgets.painting import Backdrop
from gui.widgets.pictured import Pictured

# With more leaves than this the axis is logarithmic, as what matters happens among the small trees.
_MOST_LINEAR = 40
_PIXELS_A_POINT = 6
_LEGEND_HEIGHT = 14
_TIP = (
    "Drag, or use the arrow keys, to resize the tree. Both curves give the {measure}. Training error always "
    "falls as the tree grows. Cross-validated error is measured on rows that each trial tree did not see; "
    "the band is one standard error, and the dot is the advised size."
)


class SizeChart(Pictured):
    """Training and cross-validated error against the number of leaves, under the slider."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Error against size", parent)
        self.sizes: Sizes | None = None
        self.curve: SizeCurve | None = None
        self._measure = ""
        # The axes' ranges, and the room that the errors' labels take.
        self._most, self._low, self._high, self._margin = 2, 0.0, 1.0, 0
        self._backdrop = Backdrop(self, self._paint)
        self.slider = SizeSlider(self._x_of, self)
        self.setMinimumSize(280, 104)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_curves(self, sizes: Sizes, curve: SizeCurve | None, measure: str) -> None:
        """Without a measure there are no errors to show, and only the slider and its axis."""
        if measure != self._measure:
            self.slider.setToolTip(plain_tip(_TIP.format(measure=measure.lower())) if measure else "")
        self.sizes, self.curve, self._measure = sizes, curve, measure
        errors = [sizes.train_error]
        if curve is not None:
            errors += [curve.cv_error - curve.cv_standard_error, curve.cv_error + curve.cv_standard_error]
        low, high = (
            max(min(float(each.min()) for each in errors), 0.0),
            max(float(each.max()) for each in errors),
        )
        room = 0.12 * (high - low or high or 1.0)
        self._low, self._high = max(low - room, 0.0), high + room / 3
        self._most = max(int(sizes.leaves[-1]), int(curve.leaves[-1]) if curve else 0, 2)
        self._margin = 26 + 7 * max(len(rounded_number(tick)) for tick in self._error_ticks())
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.slider.setGeometry(self.rect())

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(self._margin + 6, HEAD, -16, -FOOT)

    def _xs(self, leaves: Ints | list[int]) -> Floats:
        area, counts = self._area(), np.asarray(leaves, np.float64)
        is_linear = self._most <= _MOST_LINEAR
        shares = (counts - 1) / (self._most - 1) if is_linear else np.log(counts) / math.log(self._most)
        return np.asarray(area.left() + area.width() * shares)

    def _x_of(self, leaves: int) -> float:
        return float(self._xs([max(leaves, 1)])[0])

    def _ys(self, errors: Floats | list[float]) -> Floats:
        area, shares = self._area(), (np.asarray(errors) - self._low) / (self._high - self._low)
        return np.asarray(area.bottom() - area.height() * np.maximum(shares, 0))

    def _lines(self, leaves: Ints, *curves: Floats) -> list[list[QPointF]]:
        """No more points than can be told apart."""
        xs = self._xs(leaves)
        kept = np.append(np.flatnonzero(np.diff(xs[:-1] // _PIXELS_A_POINT, prepend=-1)), len(xs) - 1)
        return [list(map(QPointF, xs[kept].tolist(), self._ys(curve[kept]).tolist())) for curve in curves]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._backdrop.draw(painter, self.sizes, self.curve)

    def _paint(self, painter: QPainter) -> None:
        colours, sizes, curve = theme.current(), self.sizes, self.curve
        painter.fillRect(self.rect(), QColor(colours.panel))
        if sizes is None:
            return
        painter.setFont(theme.font(11))
        self._paint_axes(painter)
        if not self._measure:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        (train,) = self._lines(sizes.leaves[sizes.steps], sizes.train_error[sizes.steps])
        names = {"training error": colours.muted}
        if curve is not None:
            errors, spread = curve.cv_error, curve.cv_standard_error
            lower, middle, upper = self._lines(curve.leaves, errors - spread, errors, errors + spread)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent_soft))
            painter.drawPolygon(QPolygonF(upper + lower[::-1]))
            self._paint_curve(painter, middle, colours.accent)
            names["cross-validated error"] = colours.accent
            painter.setPen(QPen(QColor(colours.panel), 1.5))
            painter.setBrush(QColor(colours.accent))
            advised = QPointF(self._x_of(curve.leaves[curve.chosen]), self._ys(errors)[curve.chosen])
            painter.drawEllipse(advised, 4.5, 4.5)
        self._paint_curve(painter, train, colours.muted)
        self._paint_legend(painter, names)

    def _paint_curve(self, painter: QPainter, points: list[QPointF], colour: str) -> None:
        # Separate strokes take a fraction of the time of one joined line.
        painter.setPen(QPen(QColor(colour), 1.8, c=Qt.PenCapStyle.SquareCap))
        painter.drawLines(list(map(QLineF, points, points[1:] or points)))

    def _paint_legend(self, painter: QPainter, names: dict[str, str]) -> None:
        """Below the axis, where neither a curve nor the handle can come."""
        left, middle = self._area().left(), self.height() - _LEGEND_HEIGHT / 2
        for name, colour in names.items():
            self._paint_curve(painter, [QPointF(left, middle), QPointF(left + 14, middle)], colour)
            painter.drawText(QPointF(left + 20, middle + 4), name)
            left += 40 + painter.fontMetrics().horizontalAdvance(name)

    def _paint_axes(self, painter: QPainter) -> None:
        area, colours, middle = self._area(), theme.current(), Qt.AlignmentFlag.AlignCenter
        painter.setPen(QColor(colours.muted))
        errors, counts = self._error_ticks() if self._measure else [], self._leaf_ticks()
        for tick, y in zip(errors, self._ys(errors).tolist(), strict=True):
            painter.fillRect(QRectF(area.left(), round(y), area.width(), 1), QColor(colours.canvas))
            side = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(QRectF(0, y - 8, self._margin, 16), side, rounded_number(tick))
        painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), QColor(colours.border))
        for count, x in zip(counts, self._xs(counts).tolist(), strict=True):
            painter.drawText(
                QRectF(x - 40, area.bottom() + 2, 80, FOOT - _LEGEND_HEIGHT - 2), middle, f"{count:,}"
            )
        with QPainterStateGuard(painter):
            painter.rotate(-90)
            painter.drawText(QRectF(-self.height(), 0, self.height(), 15), middle, self._measure)

    def _error_ticks(self) -> list[float]:
        step = round_step((self._high - self._low) / 5)
        return [
            count * step for count in range(math.ceil(self._low / step), math.floor(self._high / step) + 1)
        ]

    def _leaf_ticks(self) -> list[int]:
        if self._most <= _MOST_LINEAR:
            return sorted({1, *range(0, self._most + 1, 1 if self._most <= 12 else 5)} - {0})
        factors = (1, 2, 5) if self._most <= 2000 else (1,)
        ticks = (factor * 10**power for power in range(len(str(self._most))) for factor in factors)
        return [tick for tick in ticks if tick <= self._most]
